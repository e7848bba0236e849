// Package extract turns rows of text into records, as a return's field table directs.
// It gives each value one spelling, so that saving a file another way amends nothing.
package extract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

// The codes of the problems that an extract finds, besides record.CodeRequired.
const (
	CodeMalformedRow      record.Code = "malformed_row"
	CodeDuplicateKey      record.Code = "duplicate_key"
	CodeBadCharacter      record.Code = "bad_character"
	CodeTooLong           record.Code = "too_long"
	CodeSpreadsheetDamage record.Code = "spreadsheet_damage"
	CodeNotWholeNumber    record.Code = "not_whole_number"
	CodeInvalidDate       record.Code = "invalid_date"
	CodeTwoDigitYear      record.Code = "two_digit_year"
	CodeMonthFirstDate    record.Code = "month_first_date"
	CodeAmbiguousDate     record.Code = "ambiguous_date"
	CodeUnmapped          record.Code = "unmapped_code"
	CodeUnusedColumns     record.Code = "unused_columns"
)

// Kind says how a field's text is read.
type Kind int

// The kinds of field.
const (
	// Text is taken as it is.
	Text Kind = iota
	// Name has each run of white space made one space.
	Name
	// Code is a code or reference number: upper-cased, and rid of a spreadsheet's number formatting.
	Code
	// Number is a whole number, not negative.
	Number
	// Date comes out as YYYY-MM-DD.
	Date
	// Year comes out as YYYY, and may be given as a date.
	Year
	// Postcode is upper-cased, with one space before its inward half.
	Postcode
	// Prose may be long, and have line breaks.
	Prose
)

// Field is one line of a field table.
type Field struct {
	Name string
	// Column is where it is read from. Empty means the column called Name.
	Column string
	Kind   Kind
	// Required makes a missing column fail the extract, and a missing value an error.
	Required bool
	// Borrowed marks a column that belongs to another record of the same row, so
	// that a value there is no sign that this record exists.
	Borrowed bool

	// The rest is set by Mapping.Apply.
	heading, constant, fallback string
	codes                       *translation
}

// isSupplied reports whether the field has a value even with no column.
func (f Field) isSupplied() bool { return f.constant != "" || f.fallback != "" }

func (f Field) column() string {
	if f.Column != "" {
		return f.Column
	}
	return f.Name
}

// Layout says how each row of a table gives one record.
type Layout struct {
	Table *record.Table
	// SIDColumn holds the root record's identifier.
	SIDColumn string
	Fields    []Field
	// Optional means that a row with nothing but a SID, as an outer join leaves, is no record.
	Optional bool
	// DuplicateAdvice is another way out for rows that share a key, besides removing one.
	DuplicateAdvice string
}

// Columns lists the columns that the layout reads.
func (l Layout) Columns() []string {
	columns := []string{l.SIDColumn}
	for _, field := range l.Fields {
		columns = append(columns, field.column())
	}
	return columns
}

// check fails if the table lacks a required column.
func (l Layout) check(table *source.Table) error {
	required := []string{l.SIDColumn}
	for _, field := range l.Fields {
		if field.Required && !field.isSupplied() && field.column() != l.SIDColumn {
			required = append(required, field.column())
		}
	}
	missing := slices.DeleteFunc(required, func(column string) bool { return slices.Contains(table.Columns, column) })
	if len(missing) == 0 {
		return nil
	}
	for _, heading := range table.Unused {
		if nearest, likely := source.Nearest(heading, missing); likely {
			return fmt.Errorf("%s has no %s column: add what is missing, and map or rename %q if it is meant to be %s", table.Name, list(missing, "or"), heading, nearest)
		}
	}
	return fmt.Errorf("%s has no %s column: add what is missing, name your own heading for it under columns in the settings, or give it a value under constants", table.Name, list(missing, "or"))
}

// UnusedColumns returns one warning that names every column the table has and nothing reads,
// or none. known are the columns that could have been read.
func UnusedColumns(table *source.Table, known []string) []record.Problem {
	if len(table.Unused) == 0 {
		return nil
	}
	absent := slices.DeleteFunc(slices.Clone(known), func(column string) bool { return slices.Contains(table.Columns, column) })
	names := make([]string, len(table.Unused))
	for i, heading := range table.Unused {
		names[i] = strconv.Quote(heading)
		if nearest, likely := source.Nearest(heading, absent); likely {
			names[i] += " (did you mean " + nearest + "?)"
		}
	}
	return []record.Problem{{
		Code: CodeUnusedColumns, Severity: record.SeverityWarning,
		Message: fmt.Sprintf("%s: nothing is read from %s; map or rename any column that holds a field, and list the rest under ignore in the settings", table.Name, list(names, "or")),
	}}
}

// list joins items as a sentence does: "a, b or c".
func list(items []string, conjunction string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
