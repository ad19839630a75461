//go:build !windows

package scratch

import (
	"errors"
	"os"
)

func create() (*os.File, error) {
	file, err := os.CreateTemp("", "hindspan-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
