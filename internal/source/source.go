// Package source reads tables of text from CSV files, Excel workbooks and PostgreSQL queries.
//
// A row that is silently missed looks like a record that no longer applies, so anything
// that could lose rows fails the whole read. Damage confined to one row is that row's Fault.
package source

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/lodge/lodge/internal/record"
)

// Limits on one table, far above real use.
const (
	MaxFileBytes = 256 << 20
	MaxRows      = 2_000_000
	MaxColumns   = 16_384
	MaxCellBytes = 64 << 10

	// These two are limits on a whole workbook.
	MaxUnpackedBytes = 256 << 20
	MaxWorkbookCells = 10_000_000
)

// Spec says where a table comes from. At most one of File and Query is set.
type Spec struct {
	// File is the path of a CSV file or a workbook, in which {period} stands for the reporting period.
	File string
	// Sheet is the workbook's sheet. Empty means the one named after the table, or the only one that fits.
	Sheet string
	// Query is one SQL statement, which may use @period_start and @period_end.
	Query string
}

// IsZero reports whether the table has no source.
func (s Spec) IsZero() bool { return s.File == "" && s.Query == "" }

// Path is the file to read for a period.
func (s Spec) Path(period record.Period) string {
	return strings.ReplaceAll(s.File, "{period}", period.String())
}

// Request asks for one table.
type Request struct {
	// Name is what messages call the table, such as "placements".
	Name string
	Spec Spec
	// Columns are the columns worth keeping. They also tell a file's header from a title above it.
	Columns []string
	// Headings gives the source's own name for some of the Columns. The source must have each.
	Headings map[string]string
}

// Table is the result of a Request.
type Table struct {
	// Name is the file's base name, with any sheet, or the request's name followed by "query".
	Name string
	// Sheet is empty unless the table is from a workbook.
	Sheet string
	// Columns are the requested columns that the source has, spelt as they were requested.
	Columns []string
	// Unused are the source's other columns, spelt as it has them.
	Unused []string
	Rows   []Row

	// unit is what a row's number counts: "line" or "row".
	unit string
}

// Row is one row of a table.
type Row struct {
	// Number is the line of the file that the row starts on, or its place in the sheet or the query's result.
	Number int
	// Cells line up with the table's Columns. They are trimmed, and a null is "".
	Cells []string
	// Fault, if set, says why the cells cannot be trusted and what to do about it.
	Fault string
}

// Origin says where a row was read, such as "trainees.csv line 12".
func (t *Table) Origin(row Row) string {
	return t.Name + " " + t.unit + " " + strconv.Itoa(row.Number)
}

// Cell returns the row's first value in any of the columns, or "" if it has none.
func (t *Table) Cell(row Row, columns ...string) string {
	for _, column := range columns {
		if i := slices.Index(t.Columns, column); i >= 0 && row.Cells[i] != "" {
			return row.Cells[i]
		}
	}
	return ""
}

// Read returns one table for each request, or nil where the request has no source. The tables
// are one snapshot: queries share a transaction in the database at url, a file is read once however
// many tables it holds, and one that changes before the last table has been read is an error.
func Read(ctx context.Context, url string, period record.Period, requests ...Request) ([]*Table, error) {
	tables := make([]*Table, len(requests))
	// Files come first, so that a fault in one is not kept waiting by a long query.
	stamps, err := readFiles(ctx, period, requests, tables)
	if err != nil {
		return nil, err
	}
	var db *connection
	for i, request := range requests {
		if request.Spec.Query == "" {
			continue
		}
		if db == nil {
			if db, err = connect(ctx, url, beginSnapshot); err != nil {
				return nil, err
			}
			defer db.close(ctx)
		}
		if tables[i], err = db.query(ctx, period, request); err != nil {
			return nil, err
		}
	}
	for _, read := range stamps {
		if err := read.check(); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// readFiles fills in the tables that come from files, reading the files side by side.
func readFiles(ctx context.Context, period record.Period, requests []Request, tables []*Table) ([]stamp, error) {
	byPath := map[string][]int{}
	for i, request := range requests {
		if path := request.Spec.Path(period); path != "" {
			byPath[path] = append(byPath[path], i)
		}
	}
	stamps, errs := make([]stamp, len(requests)), make([]error, len(requests))
	var readers sync.WaitGroup
	for path, wanted := range byPath {
		readers.Go(func() {
			i := wanted[0]
			defer func() {
				// One institution's file must not end a worker that others share.
				if cause := recover(); cause != nil {
					errs[i] = fmt.Errorf("%s could not be read (%v): save it again, or as CSV UTF-8", path, cause)
				}
			}()
			f, err := openFile(path, requests[i].Name)
			for n := 0; err == nil && n < len(wanted); n++ {
				i = wanted[n]
				if err = ctx.Err(); err == nil {
					stamps[i] = f.stamp
					tables[i], err = f.table(requests[i])
				}
			}
			errs[i] = err
		})
	}
	readers.Wait()
	return slices.DeleteFunc(stamps, func(s stamp) bool { return s.info == nil }), cmp.Or(errs...)
}
