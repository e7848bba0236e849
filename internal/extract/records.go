package extract

import (
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

// Reading is a table, bound to the layouts of one entity.
type Reading struct {
	table   *source.Table
	readers []reader
}

// Bind fails only if the table lacks a column that a layout needs.
func Bind(table *source.Table, layouts ...Layout) (*Reading, error) {
	reading := &Reading{table: table}
	for _, layout := range layouts {
		if err := layout.check(table); err != nil {
			return nil, err
		}
		reading.readers = append(reading.readers, newReader(table, layout))
	}
	return reading, nil
}

// Records returns the records of each of an extract's readings, in the order of its rows.
// A bad row gives a record with an error.
func Records(readings ...*Reading) [][]record.Record {
	doubtDates(readings)
	records := make([][]record.Record, len(readings))
	for i, reading := range readings {
		records[i] = reading.records()
	}
	return records
}

func (reading *Reading) records() []record.Record {
	table, readers := reading.table, reading.readers
	records := make([]record.Record, 0, len(table.Rows))
	for _, row := range table.Rows {
		for i := range readers {
			if r := &readers[i]; r.holdsRecord(row) {
				records = append(records, r.read(table.Origin(row), row))
			}
			if row.Fault != "" {
				break
			}
		}
	}
	MarkDuplicates(records, readers[0].Layout)
	return records
}

// reader is a layout bound to one table's columns.
type reader struct {
	Layout
	sid     int
	columns []column
}

// column is a field that the table has, or that the mapping supplies.
type column struct {
	Field
	// position is negative if the table lacks the column.
	position int
	doubt    doubt
}

func (c *column) cell(row source.Row) string {
	if c.position < 0 {
		return ""
	}
	return row.Cells[c.position]
}

func newReader(table *source.Table, layout Layout) reader {
	r := reader{Layout: layout, sid: slices.Index(table.Columns, layout.SIDColumn)}
	for _, field := range layout.Fields {
		if position := slices.Index(table.Columns, field.column()); position >= 0 || field.isSupplied() {
			r.columns = append(r.columns, column{Field: field, position: position})
		}
	}
	return r
}

// holdsRecord counts a malformed row, since what it seems to lack may be in the wrong cell.
func (r *reader) holdsRecord(row source.Row) bool {
	if !r.Optional || row.Fault != "" {
		return true
	}
	for i := range r.columns {
		if c := &r.columns[i]; !c.Borrowed && c.cell(row) != "" {
			return true
		}
	}
	return false
}

func (r *reader) read(origin string, row source.Row) record.Record {
	rec := record.Record{Ref: record.Ref{Entity: r.Table.Entity}, Origin: origin}
	sid, sidFault := readCell(row.Cells[r.sid], Text, doubt{})
	rec.SID = sid
	if row.Fault != "" {
		rec.Values = record.Values{}
		rec.Key = r.Table.Key(rec.Values)
		AddError(&rec, CodeMalformedRow, "", row.Fault)
		return rec
	}
	if sid == "" && sidFault == nil {
		sidFault = &fault{record.CodeRequired, "has no value, so Lodge cannot tell whose row this is; fill it in, or remove the row"}
	}
	if sidFault != nil {
		AddError(&rec, sidFault.code, r.SIDColumn, r.SIDColumn+" "+sidFault.text)
	}

	filled := 0
	for _, cell := range row.Cells {
		if cell != "" {
			filled++
		}
	}
	rec.Values = make(record.Values, min(filled, len(r.columns)))
	for i := range r.columns {
		c := &r.columns[i]
		value, problem := c.read(c.cell(row))
		if value != "" {
			rec.Values[c.Name] = value
		} else if problem == nil && c.Required {
			problem = &fault{record.CodeRequired, "is required but has no value; fill it in"}
		}
		if problem != nil && c.position != r.sid {
			AddError(&rec, problem.code, c.Name, c.label()+" "+problem.text)
		}
	}
	rec.Key = r.Table.Key(rec.Values)
	return rec
}

// IsMalformed reports whether a record's row could not be split into its cells. It then has no values.
func IsMalformed(rec *record.Record) bool {
	return slices.ContainsFunc(rec.Problems, func(p record.Problem) bool { return p.Code == CodeMalformedRow })
}

// AddError puts a record in error. The text gives the field, the rule and the next step.
func AddError(rec *record.Record, code record.Code, field, text string) {
	addProblem(rec, record.SeverityError, code, field, text)
}

// AddWarning is AddError for a problem that does not stop the record from being sent.
func AddWarning(rec *record.Record, code record.Code, field, text string) {
	addProblem(rec, record.SeverityWarning, code, field, text)
}

func addProblem(rec *record.Record, severity record.Severity, code record.Code, field, text string) {
	if rec.Origin != "" {
		text = rec.Origin + ": " + text
	}
	rec.Problems = append(rec.Problems, record.Problem{Code: code, Severity: severity, Field: field, Message: text})
}

// MarkDuplicates puts in error every record that shares its key, as nothing says which is right.
// Records has done so within each table.
func MarkDuplicates(records []record.Record, layout Layout) {
	entity, advice := string(layout.Table.Entity), "remove or correct one of them"
	if layout.DuplicateAdvice != "" {
		advice += ", or, " + layout.DuplicateAdvice
	}
	mark := func(rec, other *record.Record) {
		if IsMalformed(rec) || slices.ContainsFunc(rec.Problems, func(p record.Problem) bool { return p.Code == CodeDuplicateKey }) {
			return
		}
		where := "the " + entity + " at " + other.Origin
		if other.Origin == rec.Origin {
			where = "another " + entity + " in the same row"
		}
		key := []string{layout.SIDColumn}
		for _, field := range layout.Table.KeyFields {
			if rec.Values[field] != "" {
				key = append(key, field)
			}
		}
		AddError(rec, CodeDuplicateKey, "", "this "+entity+" has the same "+list(key, "and")+" as "+where+", and there can be only one; "+advice)
	}

	first := make(map[record.Ref]int, len(records))
	marked := map[int]bool{}
	for i := range records {
		rec := &records[i]
		if rec.SID == "" {
			continue
		}
		earlier, repeated := first[rec.Ref]
		if !repeated {
			first[rec.Ref] = i
			continue
		}
		mark(rec, &records[earlier])
		if !marked[earlier] {
			mark(&records[earlier], rec)
			marked[earlier] = true
		}
	}
}
