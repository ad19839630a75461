//go:build unix

// Command bench times bin/hindspan beside jq and grep, on input that it makes from testdata.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

const rounds = 5

// run is one measurement: the median wall time, and the peak memory.
type run struct {
	seconds   float64
	mebibytes int64
}

type command struct {
	words []string
	stdin string
}

func hindspan(words ...string) command {
	return command{words: append(append([]string{"bin/hindspan"}, words...), "--quiet")}
}

func (c command) once() run {
	process := exec.Command(c.words[0], c.words[1:]...)
	process.Stderr = os.Stderr
	if c.words[0] == "grep" {
		process.Stdout = io.Discard // a pipe, since grep stops at the first match when writing to /dev/null
	}
	if c.stdin != "" {
		file, err := os.Open(c.stdin)
		check(err)
		defer file.Close()
		process.Stdin = io.MultiReader(file) // a pipe, not the file itself
	}
	start := time.Now()
	check(process.Run())
	peak := process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
	if runtime.GOOS == "darwin" {
		peak >>= 10 // bytes there, kibibytes elsewhere
	}
	return run{time.Since(start).Seconds(), peak}
}

// race runs the commands in turn, several times, so that a busy machine slows them alike.
func race(commands ...command) []run {
	results := make([]run, len(commands))
	times := make([][]float64, len(commands))
	for range rounds {
		for i, c := range commands {
			r := c.once()
			times[i], results[i].mebibytes = append(times[i], r.seconds), max(results[i].mebibytes, r.mebibytes)
		}
	}
	for i := range results {
		slices.Sort(times[i])
		results[i].seconds = times[i][rounds/2]
	}
	return results
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func row(name string, r run, remark string) {
	fmt.Printf("%-36s %6.2f s %5d MiB  %s\n", name, r.seconds, r.mebibytes, remark)
}

func main() {
	large := flag.Bool("large", false, "also run at 2 GB")
	flag.Parse()
	root := filepath.Join("bin", "bench")
	check(errors.Join(os.RemoveAll(root), os.MkdirAll(root, 0o755)))
	defer func() { check(os.RemoveAll(root)) }()
	fmt.Printf("%d cores; the median of %d runs for ratios, one run for the rest\n", runtime.NumCPU(), rounds)

	dense, sparse := grow(filepath.Join(root, "dense"), 200e6, 0), grow(filepath.Join(root, "sparse"), 500e6, 50)
	r := race(command{words: []string{"jq", "-c", "select(.steps)|{msg,start,duration,steps}", dense.etcd}},
		hindspan("convert", "--format", "proto", dense.folder), hindspan("convert", dense.folder))
	jqRate := dense.etcdSize / r[0].seconds
	rate := func(r run) string {
		return fmt.Sprintf("%3.0f MB/s, %.2f times jq's rate", dense.size/r.seconds/1e6, dense.size/r.seconds/jqRate)
	}
	row("dense: jq, etcd's log only", r[0], fmt.Sprintf("%3.0f MB/s", jqRate/1e6))
	row("dense: convert --format proto", r[1], rate(r[1]))
	row("dense: convert --format jsonl", r[2], rate(r[2]))
	s := race(command{words: []string{"grep", "-c", "-F", "-e", "Trace[", "-e", "trace[", sparse.etcd, sparse.api}}, hindspan("convert", "--format", "proto", sparse.folder))
	row("sparse: grep", s[0], fmt.Sprintf("%3.0f MB/s", sparse.size/s[0].seconds/1e6))
	row("sparse: convert --format proto", s[1], fmt.Sprintf("%3.0f MB/s, %.2f times grep's rate", sparse.size/s[1].seconds/1e6, s[0].seconds/s[1].seconds))

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // hindspan reports a broken connection
		w.Header().Set("Content-Type", "application/x-protobuf")
	}))
	defer server.Close()
	shapes("200 MB", dense, server.URL)
	row("live: convert --follow", hindspan("convert", "--follow", "--format", "proto", dense.etcd, dense.api).once(), "the dense input, as fast as it can be read")
	row("50,000 requests in flight", hindspan("convert", "--format", "proto", storm(filepath.Join(root, "storm"))).once(), "half of them on one key")
	if *large {
		huge := grow(filepath.Join(root, "huge"), 2e9, 0)
		small, big := race(hindspan("convert", "--format", "proto", dense.folder))[0], hindspan("convert", "--format", "proto", huge.folder).once()
		row("2 GB: convert --format proto", big, fmt.Sprintf("%.1f times as long as 200 MB", big.seconds/small.seconds))
		shapes("2 GB", huge, server.URL)
	}
}

// shapes measures the other commands and the other ways for input to come.
func shapes(size string, in input, endpoint string) {
	row(size+": export", hindspan("export", "--endpoint", endpoint, in.folder).once(), "to a server that discards")
	row(size+": report --format html", hindspan("report", "--format", "html", in.folder).once(), "")
	compressed := in.gzipped()
	row(size+": gzip", hindspan("convert", "--format", "proto", compressed).once(), "")
	piped := hindspan("convert", "--format", "proto")
	piped.stdin = compressed
	row(size+": gzip on standard input", piped.once(), "")
	row(size+": 5,000 files", hindspan("convert", "--format", "proto", in.split(5000)).once(), "")
}
