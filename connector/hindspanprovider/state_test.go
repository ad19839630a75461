package hindspanprovider

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"go.etcd.io/bbolt"
	"go.uber.org/zap"
)

func TestOnlyDamagedStateFilesAreSetAside(t *testing.T) {
	folder := t.TempDir()
	db, err := bbolt.Open(filepath.Join(folder, "receiver_whole"), 0o600, nil)
	if err != nil {
		t.Fatal(err)
	}
	garbage := make([]byte, 1<<16)
	err = errors.Join(db.Close(),
		os.WriteFile(filepath.Join(folder, "connector_zeroed"), garbage, 0o600),
		os.WriteFile(filepath.Join(folder, "notes"), garbage, 0o600))
	if err = errors.Join(err, setDamagedAside(folder, zap.NewNop())); err != nil {
		t.Fatal(err)
	}
	var names []string
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if want := []string{"damaged-connector_zeroed", "notes", "receiver_whole"}; !slices.Equal(names, want) {
		t.Errorf("the folder has %q, want %q", names, want)
	}
}
