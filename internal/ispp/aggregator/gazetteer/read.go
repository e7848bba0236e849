package gazetteer

import (
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Entry is a row of a gazetteer: the position of a postcode, sector or outcode, or an outcode's names.
type Entry struct {
	Code string
	Point
	Town, Region, Country string
}

// IsPlace reports whether the entry names an outcode.
func (e Entry) IsPlace() bool { return e.Town != "" || e.Region != "" }

// Reader reads gazetteer files, and counts what it finds.
type Reader struct {
	// NorthernIreland keeps BT postcodes, whose commercial use needs a licence of its own.
	NorthernIreland bool

	Postcodes, Sectors, Outcodes, Places int
	// Unpositioned and Unlicensed count the rows left out.
	Unpositioned, Unlicensed int

	yield func(Entry, error) bool
}

// FileError is a file that cannot be imported as it is.
type FileError struct{ error }

var (
	errStopped = errors.New("stopped")
	// errOtherFormat means that a file is in neither publisher's format.
	errOtherFormat = errors.New("is neither Code-Point Open nor an ONS postcode directory")
)

// Read yields the files' entries, in order. It ends at the first error, which is a FileError.
func (r *Reader) Read(ctx context.Context, paths ...string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		r.yield = yield
		for _, name := range paths {
			before := r.rows()
			err := r.file(ctx, name)
			if err == nil && r.rows() == before {
				err = fmt.Errorf("%s has no rows: check that it was downloaded whole", name)
			}
			if err != nil {
				if !errors.Is(err, errStopped) {
					yield(Entry{}, FileError{err})
				}
				return
			}
		}
	}
}

func (r *Reader) rows() int {
	return r.Postcodes + r.Sectors + r.Outcodes + r.Places + r.Unpositioned + r.Unlicensed
}

func (r *Reader) add(e Entry) error {
	switch accuracy := accuracyOf(e.Code); {
	case strings.HasPrefix(e.Code, "BT") && !r.NorthernIreland:
		r.Unlicensed++
		return nil
	case e.IsPlace():
		r.Places++
	case accuracy == ByPostcode:
		r.Postcodes++
	case accuracy == BySector:
		r.Sectors++
	default:
		r.Outcodes++
	}
	if !r.yield(e, nil) {
		return errStopped
	}
	return nil
}

func (r *Reader) file(ctx context.Context, name string) error {
	file, err := os.Open(name) //nolint:gosec // The operator names the file.
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return fmt.Errorf("%s is a folder: name the files in it, as in %s", name, filepath.Join(name, "*.csv"))
	}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".zip":
		return r.archive(name, file, info.Size())
	case ".gz":
		unpacked, err := gzip.NewReader(file)
		if err != nil {
			return fmt.Errorf("%s cannot be unpacked (%w): download it again", name, err)
		}
		if err = r.published(name, unpacked); errors.Is(err, errOtherFormat) {
			err = fmt.Errorf("%s %w: if it is a table of your own, unpack it first", name, err)
		}
		return err
	}
	if err := r.published(name, file); !errors.Is(err, errOtherFormat) {
		return err
	}
	return r.table(ctx, name)
}

// archive reads a publisher's download as it comes, passing over its documents.
func (r *Reader) archive(name string, file io.ReaderAt, size int64) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("%s cannot be unpacked (%w): download it again", name, err)
	}
	before := r.rows()
	for _, member := range archive.File {
		// The ONS gives its whole directory a second time, area by area, in multi_csv.
		if !strings.EqualFold(path.Ext(member.Name), ".csv") || path.Base(path.Dir(member.Name)) == "multi_csv" {
			continue
		}
		content, err := member.Open()
		if err == nil {
			err = errors.Join(r.published(name+" "+member.Name, content), content.Close())
		}
		if err != nil && !errors.Is(err, errOtherFormat) {
			return err
		}
	}
	if r.rows() == before {
		return fmt.Errorf("%s %w: if it holds a table of your own, unpack it first", name, errOtherFormat)
	}
	return nil
}
