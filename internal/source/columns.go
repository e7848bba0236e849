package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// vocabulary finds requested columns by their folded headings. One heading may serve several.
type vocabulary map[string][]string

func (r Request) vocabulary() vocabulary {
	words := make(vocabulary, len(r.Columns))
	for _, column := range r.Columns {
		heading := Fold(r.heading(column))
		words[heading] = append(words[heading], column)
	}
	return words
}

func (r Request) heading(column string) string { return cmp.Or(r.Headings[column], column) }

// firstHeadings gives a message a few examples of what the header should hold.
func (r Request) firstHeadings() string {
	var headings []string
	for _, column := range r.Columns[:min(3, len(r.Columns))] {
		headings = append(headings, r.heading(column))
	}
	return strings.Join(headings, ", ")
}

// count is the number of headings that name a requested column.
func (v vocabulary) count(headings []string) int {
	n := 0
	for _, heading := range headings {
		if v[Fold(heading)] != nil {
			n++
		}
	}
	return n
}

// Fold makes "Date of Birth", "dateOfBirth" and "date_of_birth" the same name.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, Tidy(name))
}

// bind sets the table's columns from its headings, and returns the position of each one kept.
func (t *Table) bind(headings []string, request Request) ([]int, error) {
	words := request.vocabulary()
	var positions []int
	for position, heading := range headings {
		columns := words[Fold(heading)]
		if heading = Tidy(heading); columns == nil && heading != "" {
			t.Unused = append(t.Unused, heading)
		}
		for _, column := range columns {
			if earlier := slices.Index(t.Columns, column); earlier >= 0 {
				return nil, fmt.Errorf("%s has two %s columns (columns %d and %d): remove or rename one",
					t.Name, request.heading(column), positions[earlier]+1, position+1)
			}
			t.Columns = append(t.Columns, column)
			positions = append(positions, position)
		}
	}
	// A query that failed has no headings, and an error of its own.
	if len(headings) == 0 {
		return nil, nil
	}
	return positions, t.checkMapped(request)
}

// checkMapped fails for a mapped column that is absent, even an optional one: every value in it would look cleared.
func (t *Table) checkMapped(request Request) error {
	for _, column := range request.Columns {
		heading, mapped := request.Headings[column]
		if !mapped || slices.Contains(t.Columns, column) {
			continue
		}
		hint := ""
		if nearest, _ := Nearest(heading, t.Unused); nearest != "" && 2*Distance(heading, nearest) <= len(heading) {
			hint = fmt.Sprintf(" (its nearest is %q)", nearest)
		}
		return fmt.Errorf("%s has no %q column%s, from which %s is mapped: restore the column, or correct columns.%s in the settings for %s",
			t.Name, heading, hint, column, column, request.Name)
	}
	return nil
}

// add appends a row, within the limit on rows.
func (t *Table) add(row Row) error {
	if len(t.Rows) == MaxRows {
		return fmt.Errorf("%s has more than the limit of %d rows: narrow it to one reporting period", t.Name, MaxRows)
	}
	t.Rows = append(t.Rows, row)
	return nil
}
