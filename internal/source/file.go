package source

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// stamp is the state of a file just before it was read.
type stamp struct {
	path string
	info fs.FileInfo
}

// check fails if the file has since been written to, replaced or removed.
func (s stamp) check() error {
	now, err := os.Stat(s.path)
	if err != nil || !os.SameFile(s.info, now) || now.Size() != s.info.Size() || !now.ModTime().Equal(s.info.ModTime()) {
		return fmt.Errorf("%s changed while it was being read: try again once whatever writes it has finished", s.path)
	}
	return nil
}

// file is a file as it was at one moment: a workbook, or else text.
type file struct {
	stamp
	name string
	book *workbook
	text string
}

func openFile(path, table string) (*file, error) {
	data, read, err := load(path, table)
	if err != nil {
		return nil, err
	}
	// A file caught half written is better reported as that than by what is wrong with the half.
	if err := read.check(); err != nil {
		return nil, err
	}
	f := &file{stamp: read, name: filepath.Base(path)}
	if isWorkbook(data) {
		f.book, err = openWorkbook(f.name, data)
	} else {
		f.text, err = decode(f.name, data)
	}
	return f, err
}

func (f *file) table(request Request) (*Table, error) {
	switch {
	case f.book != nil:
		return f.book.table(request)
	case request.Spec.Sheet != "" && f.text != "":
		return nil, fmt.Errorf("%s is not an Excel workbook, so it has no sheet %q: remove the sheet setting of the %s", f.name, request.Spec.Sheet, request.Name)
	}
	return parseCSV(f.name, f.text, request)
}

func load(path, table string) ([]byte, stamp, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, stamp{}, fmt.Errorf("the %s file %s does not exist: put it there, or correct the setting that names it", table, path)
	case err != nil:
		return nil, stamp{}, fmt.Errorf("read the %s file: %w", table, err)
	case !info.Mode().IsRegular():
		return nil, stamp{}, fmt.Errorf("the %s file %s is not an ordinary file: name a CSV file or a workbook", table, path)
	case info.Size() > MaxFileBytes:
		return nil, stamp{}, fmt.Errorf("the %s file %s is larger than the limit of %d MB: narrow it to one reporting period", table, path, MaxFileBytes>>20)
	}

	file, err := os.Open(path) //nolint:gosec // The path is the user's own setting.
	if err != nil {
		return nil, stamp{}, fmt.Errorf("read the %s file: %w", table, err)
	}
	defer func() { _ = file.Close() }()
	data := make([]byte, info.Size())
	// A file that has shrunk ends early, which its stamp reveals.
	n, err := io.ReadFull(file, data)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, io.EOF) {
		return nil, stamp{}, fmt.Errorf("read the %s file: %w", table, err)
	}
	return data[:n], stamp{path, info}, nil
}

// decode returns a file's text, with every line ending in \n.
func decode(name string, data []byte) (string, error) {
	decoded, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	text := strings.ReplaceAll(strings.ReplaceAll(string(decoded), "\r\n", "\n"), "\r", "\n")
	if err != nil {
		return "", fmt.Errorf("%s line %d is not UTF-8, as happens when a file with accents or curly quotes is saved as Windows-1252 (Excel's plain CSV): save it as CSV UTF-8",
			name, strings.Count(text, "\n")+1)
	}
	// Some Windows tools end a file with Ctrl-Z.
	return strings.TrimSuffix(text, "\x1a"), nil
}
