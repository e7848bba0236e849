package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// vocabulary finds requested columns by their folded names.
type vocabulary map[string]string

func newVocabulary(columns []string) vocabulary {
	words := make(vocabulary, len(columns))
	for _, column := range columns {
		words[fold(column)] = column
	}
	return words
}

// count is the number of headings that name a requested column.
func (v vocabulary) count(headings []string) int {
	n := 0
	for _, heading := range headings {
		if v[fold(heading)] != "" {
			n++
		}
	}
	return n
}

// fold makes "Date of Birth", "dateOfBirth" and "date_of_birth" the same name.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// bind sets the table's columns from its headings, and returns the position of each one kept.
func (t *Table) bind(headings []string, words vocabulary) ([]int, error) {
	var positions []int
	for position, heading := range headings {
		column := words[fold(heading)]
		if column == "" {
			if heading = Tidy(heading); heading != "" {
				t.Unused = append(t.Unused, heading)
			}
			continue
		}
		if earlier := slices.Index(t.Columns, column); earlier >= 0 {
			return nil, fmt.Errorf("%s has two %s columns (columns %d and %d): remove or rename one",
				t.Name, column, positions[earlier]+1, position+1)
		}
		t.Columns = append(t.Columns, column)
		positions = append(positions, position)
	}
	return positions, nil
}

// add appends a row, within the limit on rows.
func (t *Table) add(row Row) error {
	if len(t.Rows) == MaxRows {
		return fmt.Errorf("%s has more than the limit of %d rows: narrow it to one reporting period", t.Name, MaxRows)
	}
	t.Rows = append(t.Rows, row)
	return nil
}
