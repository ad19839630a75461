package outfile

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, name, text string, direct bool) *File {
	t.Helper()
	f, err := Create(name, direct)
	must(t, err)
	t.Cleanup(f.Abort)
	_, err = f.Write([]byte(text))
	must(t, err)
	return f
}

func TestOnlyCommitReplacesAFile(t *testing.T) {
	folder := t.TempDir()
	name := filepath.Join(folder, "out.txt")
	expect := func(want string) {
		t.Helper()
		got, err := os.ReadFile(name)
		must(t, err)
		files, err := os.ReadDir(folder)
		must(t, err)
		if string(got) != want || len(files) != 1 {
			t.Errorf("got %q in a folder of %d files, want %q alone", got, len(files), want)
		}
	}
	must(t, os.WriteFile(name, []byte("old"), 0o600))

	begin(t, name, "half", false).Abort()
	expect("old")

	must(t, begin(t, name, "new", false).Commit())
	expect("new")
}

func TestLiveOutputCanBeReadThoughItWasNeverClosed(t *testing.T) {
	name := filepath.Join(t.TempDir(), "live.jsonl.gz")
	begin(t, name, "before the kill, ", true)
	begin(t, name, "and after", true)

	file, err := os.Open(name)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	unpacked, err := gzip.NewReader(file)
	must(t, err)
	if got, err := io.ReadAll(unpacked); err != nil || string(got) != "before the kill, and after" {
		t.Errorf("got %q, %v", got, err)
	}
}
