package report

import (
	"bufio"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/assay-dq/assay/checks/result"
)

// File is written whole or not at all: it takes its name only when it is closed without an error.
type File struct {
	*bufio.Writer
	path      string
	temporary *os.File
}

// Create starts a file. Its folder must exist.
func Create(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return nil, fmt.Errorf("cannot write %s: it is a folder", path)
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".assay-*")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	return &File{bufio.NewWriter(temporary), path, temporary}, err
}

// Close keeps the file, unless it is given an error or meets one.
func (f *File) Close(err error) error {
	if err = errors.Join(err, f.Flush(), f.temporary.Chmod(0o644), f.temporary.Close()); err == nil {
		err = os.Rename(f.temporary.Name(), f.path)
	}
	if err != nil {
		_ = os.Remove(f.temporary.Name()) // the first error is the one to report
	}
	return err
}

// Writable tries the path, and leaves nothing behind.
func Writable(path string) error {
	trial, err := Create(path)
	if err == nil {
		_ = trial.Close(os.ErrClosed) // this discards it
	}
	return err
}

// Write saves results in the format that the path's ending names.
func Write(path string, jobs []*result.Job) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	file, err := Create(path)
	if err != nil {
		return err
	}
	if err := file.Close(format(file, jobs)); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
