package hindspanprovider

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"go.uber.org/zap"
)

// setDamagedAside renames the files of file_storage that a power cut has damaged.
//
// That must be done before the extension opens them. It reads their pages in a goroutine of
// its own, whose panic nothing can catch, so its setting "recreate" does not help.
func setDamagedAside(folder string, logger *zap.Logger) error {
	entries, _ := os.ReadDir(folder) // the extension makes the folder, or says why it cannot
	for _, entry := range entries {
		file := filepath.Join(folder, entry.Name())
		lost, isState := lossOf(entry.Name())
		if !isState || !entry.Type().IsRegular() {
			continue
		}
		damage := walk(file)
		if damage == nil {
			continue
		}
		aside := filepath.Join(folder, "damaged-"+entry.Name())
		if err := os.Rename(file, aside); err != nil {
			return fmt.Errorf("%s is damaged (%w); move it out of its folder: %w", file, damage, err)
		}
		logger.Error("A state file was damaged, and has been set aside: "+lost, zap.String("file", aside), zap.Error(damage))
	}
	return nil
}

func lossOf(name string) (lost string, isState bool) {
	if isConnectors, _ := filepath.Match("connector_*", name); isConnectors {
		return "the spans that waited in it are lost, as are the last minutes' lines and the ids of open incidents", true
	}
	isState, _ = filepath.Match("receiver_*", name) // the patterns are valid
	return "the logs are read again from their beginnings, and a converter leaves out the lines that it has had", isState
}

// walk visits every key. A file that it may not open, or that another process holds, is not known to be damaged.
func walk(file string) (damage error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // a file that was cut short faults where it is mapped
	defer func() {
		if reason := recover(); reason != nil {
			damage = fmt.Errorf("%v", reason)
		}
	}()
	db, err := bbolt.Open(file, 0, &bbolt.Options{ReadOnly: true, Timeout: time.Second})
	if errors.Is(err, bolterrors.ErrTimeout) || errors.Is(err, os.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) error {
		return tx.ForEach(func(_ []byte, bucket *bbolt.Bucket) error {
			return bucket.ForEach(func(_, _ []byte) error { return nil })
		})
	})
}
