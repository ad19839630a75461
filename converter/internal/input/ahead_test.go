package input

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func gzipped(t *testing.T, text string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// walk returns each stream's length and hash, each failure, and the bytes that were counted.
func walk(t *testing.T, folder string, isExpected bool) (told []string) {
	t.Helper()
	w := &Walker{Failed: func(f File, err error) { told = append(told, f.Path+": "+err.Error()) }}
	defer w.Close()
	w.Visit = func(f File, r io.Reader) error {
		for _, e := range w.ahead.begun {
			if e != nil && strings.HasSuffix(f.Path, "1.gz") {
				e.running.Wait() // so that some files are decompressed whole before their turn
			}
		}
		text, err := io.ReadAll(r)
		told = append(told, fmt.Sprint(f.Path, len(text), crc32.ChecksumIEEE(text)))
		if err != nil {
			return ReadError{err}
		}
		return nil
	}
	if isExpected {
		w.Expect([]string{folder})
	}
	if err := w.Walk(folder); err != nil {
		t.Fatal(err)
	}
	return append(told, fmt.Sprint(w.BytesRead.Load()))
}

func TestDecompressingAheadChangesNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var log strings.Builder
	for n := range 100000 {
		fmt.Fprintln(&log, "line", n)
	}
	whole, folder := gzipped(t, log.String()), t.TempDir()
	for n, content := range [][]byte{whole, whole, whole[:len(whole)/2], whole, []byte("not compressed\n"), whole[:5], gzipped(t, ""), whole, whole} {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprint(n, ".gz")), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want := walk(t, folder, false)
	if got := walk(t, folder, true); !slices.Equal(got, want) || len(want) != 11 {
		t.Errorf("got %q, want %q", got, want)
	}
	t.Setenv("TMPDIR", filepath.Join(folder, "missing"))
	if got := walk(t, folder, true); !slices.Equal(got, want) {
		t.Errorf("with no temporary files: got %q, want %q", got, want)
	}
}
