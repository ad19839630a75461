package outfile

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/evidence"
)

// Stater is an open file.
type Stater interface{ Stat() (fs.FileInfo, error) }

// Inputs is what a command reads, and so must not write to. Files are compared by identity, so a link or a redirection is caught too.
type Inputs struct {
	Paths []string
	Stdin io.Reader
}

// IncludeName reports whether the named file is an input.
func (in Inputs) IncludeName(name string) bool {
	info, err := os.Stat(name)
	return err == nil && in.Include(info)
}

// Include reports whether a file is an input, by whatever name or link. In a
// folder only evidence counts, so that an earlier result there may be replaced.
func (in Inputs) Include(file fs.FileInfo) bool {
	if !file.Mode().IsRegular() {
		return false // a terminal, for one, is both input and output
	}
	for _, path := range in.Paths {
		info, err := in.stat(path)
		if err != nil {
			continue
		}
		if os.SameFile(file, info) || info.IsDir() && isEvidenceIn(path, file) {
			return true
		}
	}
	return false
}

func (in Inputs) stat(path string) (fs.FileInfo, error) {
	if path != "-" {
		return os.Stat(path)
	}
	if stdin, ok := in.Stdin.(Stater); ok {
		return stdin.Stat()
	}
	return nil, fs.ErrInvalid
}

func isEvidenceIn(folder string, file fs.FileInfo) bool {
	found := ""
	// What cannot be walked here will not be read either.
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, _ error) error {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && os.SameFile(file, info) {
			found = path
			return fs.SkipAll
		}
		return nil
	})
	return found != "" && isEvidence(found)
}

// isEvidence reports a file from which a run would take anything: a log, a metrics dump, a status or a bundle's list.
// Spans are not, since those in a folder are passed over.
func isEvidence(path string) bool {
	// Only the summary matters, so the first spans end the reading.
	endAtOnce := func(context.Context, ptrace.Traces) error { return io.EOF }
	options := converter.Options{Signals: func(context.Context, []evidence.Signal) error { return nil }}
	summary, _ := converter.Convert(context.Background(), []string{path}, options, endAtOnce)
	isList := func(f converter.OtherFile) bool { return f.Content == converter.ContentBundleList }
	return summary.Files > 0 && summary.Lines > 0 || slices.ContainsFunc(summary.OtherFiles, isList)
}
