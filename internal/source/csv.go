package source

import (
	"fmt"
	"slices"
	"strings"
)

func parseCSV(name, text string, request Request) (*Table, error) {
	if start := text[:min(len(text), 8)]; strings.Contains(start, "\x00") {
		return nil, fmt.Errorf("%s is not UTF-8 text, and has no byte-order mark to say that it is UTF-16: save it as CSV UTF-8", name)
	}
	head, err := findHeader(name, text, request)
	if err != nil {
		return nil, err
	}
	table := &Table{Name: name, unit: "line"}
	positions, err := table.bind(head.cells, request)
	if err != nil {
		return nil, err
	}

	table.Rows = make([]Row, 0, min(strings.Count(text, "\n"), MaxRows))
	named, width := filledWidth(head.cells), len(head.cells)
	// Some exports end every row but the header with a separator. In only some rows, that
	// is the mark of a separator inside a cell.
	allOneOver := true
	for s := &head.body; s.more(); {
		raw, err := s.next()
		if err == nil && raw.swallowsRows(s.separator, named, width) {
			err = errUnclosedQuote
		}
		if err != nil {
			return nil, fmt.Errorf("%s line %d %w", name, raw.line, err)
		}
		filled := filledWidth(raw.cells)
		if filled == 0 || raw.repeats(head.cells) {
			continue
		}
		allOneOver = allOneOver && len(raw.cells) == width+1 && filled <= width && !raw.strayQuote

		row := Row{Number: raw.line, Cells: make([]string, len(positions)), Fault: raw.fault(named, width)}
		for i, position := range positions {
			if position < len(raw.cells) {
				row.Cells[i] = fileCell(raw.cells[position])
			}
		}
		if err := table.add(row); err != nil {
			return nil, err
		}
	}
	if allOneOver && len(table.Rows) > 1 {
		for i := range table.Rows {
			table.Rows[i].Fault = ""
		}
	}
	return table, nil
}

// filledWidth is the number of cells up to the last that is not blank.
func filledWidth(cells []string) int {
	n := len(cells)
	for n > 0 && Tidy(cells[n-1]) == "" {
		n--
	}
	return n
}

// fault checks a row against a header of width cells, of which the first named have names.
func (r rawRow) fault(named, width int) string {
	switch n := len(r.cells); {
	case r.strayQuote:
		return `the row has text after a closing quotation mark: put the whole cell in quotation marks, and double any inside it`
	case n < named:
		return fmt.Sprintf("the row has only %d of the header's %d cells: give it a cell, even an empty one, for every column", n, named)
	case n > width:
		return fmt.Sprintf("the row has %d cells but the header has %d: put quotation marks round any cell that holds the separator", n, width)
	}
	return ""
}

// swallowsRows reports whether a row that spans lines is really several, joined by two stray
// quotation marks: it is ragged, or its first line and another would each pass for a whole row.
func (r rawRow) swallowsRows(separator byte, named, width int) bool {
	first, others, spansLines := strings.Cut(r.text, "\n")
	if !spansLines {
		return false
	}
	whole := func(line string) bool { return strings.Count(line, string(rune(separator))) >= named-1 }
	return len(r.cells) < named || len(r.cells) > width ||
		whole(first) && slices.ContainsFunc(strings.Split(others, "\n"), whole)
}

// repeats reports whether the row is the header again, as in exports that were joined together.
func (r rawRow) repeats(header []string) bool {
	return slices.EqualFunc(r.cells, header, func(a, b string) bool { return Tidy(a) == Tidy(b) })
}
