package collect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/hindspan/hindspan/internal/base/bundle"
	"github.com/hindspan/hindspan/internal/base/scratch"
)

// longestObject bounds a JSON reply, which is held in memory. The list of 5,000 nodes, the most that Kubernetes supports, fits.
const longestObject = 128 << 20

// fetched is what came of a request.
type fetched struct {
	bundle.Piece
	// reply is an object as it came. kept is what goes into the bundle, if anything does.
	reply []byte
	kept  io.ReadCloser
}

func (k *Kubectl) fetch(ctx context.Context, r request) fetched {
	f := fetched{Piece: bundle.Piece{About: r.about, Command: k.show(r.arguments), File: r.file, Vital: r.vital}}
	if r.arguments == nil {
		f.Command = "" // a URL may hold a password
	}
	fetch := k.fetchText
	if r.kind == object || r.kind == listing {
		fetch = k.fetchObject
	}
	err := context.Cause(ctx)
	if err == nil {
		err = fetch(ctx, r, &f)
	}
	switch {
	case err == nil:
		f.State = bundle.Whole
		return f
	case f.Bytes > 0:
		f.State = bundle.Cut
	default:
		f.State = bundle.Missing
	}
	f.Problem = strings.ReplaceAll(err.Error(), "\n", "; ") // joined errors have a line each
	return f
}

func (k *Kubectl) fetchObject(ctx context.Context, r request, f *fetched) error {
	var reply bytes.Buffer
	keepWithinLimit := func(p []byte) (int, error) {
		if reply.Len()+len(p) > longestObject {
			return 0, fmt.Errorf("it is larger than the limit of %d MiB for JSON", longestObject>>20)
		}
		return reply.Write(p)
	}
	if err := k.copyReply(ctx, r, writerFunc(keepWithinLimit)); err != nil {
		return err
	}
	if r.kind == listing {
		f.reply = reply.Bytes()
		return nil
	}
	kept, err := r.keep(reply.Bytes())
	if err != nil {
		return err
	}
	f.reply, f.kept, f.Bytes = reply.Bytes(), io.NopCloser(bytes.NewReader(kept)), int64(len(kept))
	return nil
}

// fetchText goes through a temporary file, since a tar needs the size first.
func (k *Kubectl) fetchText(ctx context.Context, r request, f *fetched) error {
	file, err := scratch.File()
	if err != nil {
		return err
	}
	fetchErr := k.copyReply(ctx, r, file)
	if r.kind == nodeFile {
		whole := file
		defer whole.Close()
		if file, err = scratch.File(); err != nil {
			return err
		}
		fetchErr = cmp.Or(fetchErr, r.trim(file, io.NewSectionReader(whole, 0, math.MaxInt64)))
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err == nil && r.kind == log {
		err = excuseIn(file)
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil || size == 0 {
		return errors.Join(fetchErr, err, file.Close())
	}
	f.kept, f.Bytes = file, size
	if fetchErr == nil && !endsWithALine(file, size) {
		// The API server hides a broken stream from the kubelet, and ends its own reply as if all were well.
		return errors.New("the reply ended in the middle of a line")
	}
	return fetchErr
}

// excuseIn returns what a kubelet sends in place of a log that it has lost. It comes with a good status, but no timestamp.
func excuseIn(log *os.File) error {
	const longestExcuse = 300
	head := make([]byte, longestExcuse)
	n, _ := log.ReadAt(head, 0) // a short log is no fault
	if n == 0 || head[0] >= '0' && head[0] <= '9' {
		return nil
	}
	line, _, _ := bytes.Cut(head[:n], []byte("\n"))
	return errors.New("the kubelet said: " + string(line))
}

func endsWithALine(file *os.File, size int64) bool {
	var last [1]byte
	_, err := file.ReadAt(last[:], size-1)
	return err == nil && last[0] == '\n'
}
