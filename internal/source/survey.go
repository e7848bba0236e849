package source

import (
	"strings"
	"unicode"
)

// Survey reads a file whose columns are not yet known: one table for a CSV file, or one for each
// visible sheet that has a header. Columns are the file's own headings; any that repeat are Unused.
func Survey(path string) ([]*Table, error) {
	f, err := openFile(path, "source")
	if err != nil {
		return nil, err
	}
	if f.book == nil {
		head, _ := bestHeader(f.text, countWords)
		table, err := parseCSV(f.name, f.text, requestAll(head.cells))
		return []*Table{table}, err
	}

	sheets, err := f.book.visibleSheets()
	if err != nil {
		return nil, err
	}
	var tables []*Table
	for _, s := range sheets {
		if top, words := bestRow(s.rows, countWords); words > 1 {
			table, err := s.table(requestAll(s.rows[top]))
			if err != nil {
				return nil, err
			}
			tables = append(tables, table)
		}
	}
	return tables, nil
}

// countWords scores a header, in which every cell is a word. No row under it can have more.
func countWords(cells []string) int {
	n := 0
	for _, cell := range cells {
		if strings.ContainsFunc(cell, unicode.IsLetter) {
			n++
		}
	}
	return n
}

func requestAll(headings []string) Request {
	counts := map[string]int{}
	for _, heading := range headings {
		counts[Fold(heading)]++
	}
	var request Request
	for _, heading := range headings {
		if folded := Fold(heading); folded != "" && counts[folded] == 1 {
			request.Columns = append(request.Columns, strings.Join(strings.Fields(Tidy(heading)), " "))
		}
	}
	return request
}
