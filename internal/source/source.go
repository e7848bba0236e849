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
	tables, errs := make([]*Table, len(requests)), make([]error, len(requests))
	bySupply := map[string][]int{} // a file's path, or "" for the database
	for i, request := range requests {
		if !request.Spec.IsZero() {
			path := request.Spec.Path(period)
			bySupply[path] = append(bySupply[path], i)
		}
	}
	files := make([]*file, len(requests))
	var readers sync.WaitGroup
	for path, wanted := range bySupply {
		readers.Go(func() {
			from := supply{ctx: ctx, url: url, path: path, period: period}
			defer from.close()
			for _, i := range wanted {
				if tables[i], errs[i] = from.table(requests[i]); errs[i] != nil {
					return
				}
				files[i] = from.file
			}
		})
	}
	readers.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	for _, f := range files {
		if f == nil {
			continue
		}
		if err := f.check(); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

// A supply is one file, or else the database. It is opened once, so that its tables are of one moment.
type supply struct {
	ctx       context.Context // it lives for one Read
	url, path string
	period    record.Period
	file      *file
	db        *connection
}

func (s *supply) table(request Request) (_ *Table, err error) {
	switch {
	case s.ctx.Err() != nil:
		return nil, fmt.Errorf("read %s: %w", request.Name, s.ctx.Err())
	case s.path != "":
		if s.file == nil {
			if s.file, err = openFile(s.path, request.Name); err != nil {
				return nil, err
			}
		}
		return s.file.table(request)
	case s.db == nil:
		if s.db, err = connect(s.ctx, s.url, beginSnapshot); err != nil {
			return nil, err
		}
	}
	return s.db.query(s.ctx, s.period, request)
}

func (s *supply) close() {
	if s.db != nil {
		s.db.close(s.ctx)
	}
}
