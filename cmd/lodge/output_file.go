package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// An outputFile is one that a command has been asked to write. Its path is empty if there is none.
type outputFile struct {
	path  string
	force bool
}

// check refuses to replace a file unasked, since it could be the source itself.
func (f outputFile) check() error {
	switch info, err := os.Lstat(f.path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return usageError("%v", err)
	case !info.Mode().IsRegular():
		return usageError("%s is a folder, link or device; give the name of a file", f.path)
	case !f.force:
		return usageError("%s exists; give another name, or --force to replace it", f.path)
	}
	return nil
}

// write gives the file its name only once it is whole and on disk. It holds personal data, so only
// its owner can read it.
func (f outputFile) write(content func(io.Writer) error) error {
	dir := filepath.Dir(f.path)
	partial, err := os.CreateTemp(dir, ".lodge-partial-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", f.path, errors.Unwrap(err))
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	if err = content(partial); err == nil {
		err = partial.Sync()
	}
	if err := errors.Join(err, partial.Close()); err != nil {
		return err
	}
	// A link cannot replace a file that has appeared meanwhile, but not every disk has links.
	if f.force || os.Link(partial.Name(), f.path) != nil {
		if err := f.check(); err != nil {
			return err
		}
		if err := os.Rename(partial.Name(), f.path); err != nil {
			return err
		}
	}
	// Nor can every disk flush a folder.
	if folder, err := os.Open(dir); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
	return nil
}
