//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/hindspan/hindspan/internal/dev/logtest"
)

const recording = "testdata/recordings/k1.29-etcd3.5"

var recordedOn = time.Date(2026, 12, 25, 0, 0, 0, 0, time.UTC)

// input is a folder with a pair of logs. Sizes are bytes.
type input struct {
	folder, etcd, api string
	size, etcdSize    float64
}

// write makes a file and returns its size. fill need not check its writes, since the first failure shows at the end.
func write(name string, fill func(io.Writer)) float64 {
	check(os.MkdirAll(filepath.Dir(name), 0o755))
	file, err := os.Create(name)
	check(err)
	out := bufio.NewWriter(file)
	fill(out)
	check(out.Flush())
	size, err := file.Seek(0, io.SeekCurrent)
	check(errors.Join(err, file.Sync(), file.Close())) // so that writing back does not run beside a measurement
	return float64(size)
}

func grow(folder string, size float64, noise int) input {
	etcd, err := os.ReadFile(recording + "/etcd.log")
	check(err)
	api, err := os.ReadFile(recording + "/kube-apiserver.log")
	check(err)
	copies := int(size) / ((len(etcd) + len(api)) * (noise + 1))
	in := input{folder: folder, etcd: folder + "/etcd.log", api: folder + "/kube-apiserver.log"}
	in.etcdSize = write(in.etcd, func(w io.Writer) { check(logtest.Repeat(w, etcd, recordedOn, copies, noise)) })
	in.size = in.etcdSize + write(in.api, func(w io.Writer) { check(logtest.Repeat(w, api, recordedOn, copies, noise)) })
	return in
}

func (in input) eachLog(visit func(name string, log *bufio.Reader)) {
	for _, name := range []string{in.etcd, in.api} {
		file, err := os.Open(name)
		check(err)
		visit(filepath.Base(name), bufio.NewReader(file))
		check(file.Close())
	}
}

// asOnANode returns the same logs with the container runtime's prefix.
func (in input) asOnANode() input {
	folder := in.folder + "-cri"
	out := input{folder: folder, etcd: folder + "/etcd.log", api: folder + "/kube-apiserver.log"}
	in.eachLog(func(name string, log *bufio.Reader) {
		out.size += write(filepath.Join(folder, name), func(w io.Writer) { check(logtest.Stamp(w, log, recordedOn.Year(), " stderr F ")) })
	})
	check(os.RemoveAll(in.folder))
	return out
}

func (in input) gzipped() string {
	write(in.folder+".gz", func(w io.Writer) {
		compressed := gzip.NewWriter(w)
		in.eachLog(func(_ string, log *bufio.Reader) {
			_, err := log.WriteTo(compressed)
			check(err)
		})
		check(compressed.Close())
	})
	return in.folder + ".gz"
}

// split cuts the logs into rotated files, at line ends but in the middle of blocks.
func (in input) split(files int) string {
	folder := in.folder + "-rotated"
	check(os.MkdirAll(folder, 0o755))
	in.eachLog(func(name string, log *bufio.Reader) {
		for n := 0; ; n++ {
			piece := make([]byte, int(in.size)/files)
			size, _ := io.ReadFull(log, piece) // a short read is the last piece
			rest, _ := log.ReadBytes('\n')
			if size == 0 {
				return
			}
			check(os.WriteFile(fmt.Sprintf("%s/%s.%05d", folder, name, n), append(piece[:size], rest...), 0o644))
		}
	})
	return folder
}
