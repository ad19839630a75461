// Package scratch makes temporary files that only this process can reach and
// that the operating system removes however the process ends. It also sorts records by time in them, in bounded memory.
//
// On Unix the file's name is removed as soon as it is open. On Windows it is opened to be deleted on closing.
package scratch

import (
	"fmt"
	"os"
)

// File returns an empty file for reading and writing. Closing it removes it.
func File() (*os.File, error) {
	file, err := create()
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file; set TMPDIR to a writable folder: %w", err)
	}
	return file, nil
}
