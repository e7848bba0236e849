package source

import (
	"fmt"
	"slices"
	"strings"
)

// headerSearchLines is how far down a file its header may be.
const headerSearchLines = 50

// header is the row that names a file's columns.
type header struct {
	cells []string
	// body is positioned at the row after it.
	body scanner
}

// findHeader takes the line and separator that name the most requested columns, so that a
// title above the header and a comma inside a semicolon file both lose to the real thing.
func findHeader(name, text string, columns []string) (header, error) {
	if strings.TrimSpace(text) == "" {
		return header{}, fmt.Errorf("%s is empty: it needs a header row, even when it has no other rows", name)
	}
	words := newVocabulary(columns)
	separators := declaredSeparators(text)

	var best header
	var most, offset int
	rest := text
	for line := 1; line <= headerSearchLines && rest != ""; line++ {
		for _, separator := range separators {
			s := scanner{rest: rest, separator: separator, line: line}
			row, err := s.next()
			if n := words.count(row.cells); err == nil && n > most {
				best, most, offset = header{slices.Clone(row.cells), s}, n, len(text)-len(rest)
			}
		}
		_, rest, _ = strings.Cut(rest, "\n")
	}
	if most == 0 {
		return header{}, noHeader(name, text, columns)
	}
	return best, best.checkAbove(name, text[:offset])
}

// declaredSeparators honours Excel's "sep=;" first line, and otherwise lists the usual ones.
func declaredSeparators(text string) []byte {
	first, _, _ := strings.Cut(text, "\n")
	if declared, ok := strings.CutPrefix(strings.ToLower(strings.Trim(first, `" `)), "sep="); ok && declared != "" {
		return []byte{declared[0]}
	}
	return []byte{',', ';', '\t', '|'}
}

func noHeader(name, text string, columns []string) error {
	first := scanner{rest: text, separator: ','}
	if _, err := first.next(); err != nil {
		return fmt.Errorf("%s line 1 %w", name, err)
	}
	return fmt.Errorf("%s has no header row: one of its first %d lines must name the columns (%s and so on), separated by commas, semicolons or tabs",
		name, headerSearchLines, strings.Join(columns[:min(3, len(columns))], ", "))
}

// checkAbove refuses data above the header, where sorting a whole sheet leaves it. A title
// may be padded to the header's width, but does not have several cells with digits in.
func (h header) checkAbove(name, above string) error {
	number := 0
	for line := range strings.Lines(above) {
		number++
		s := scanner{rest: line, separator: h.body.separator}
		row, err := s.next()
		if err != nil || len(row.cells) != len(h.cells) {
			continue
		}
		filled, withDigits := 0, 0
		for _, cell := range row.cells {
			if Tidy(cell) != "" {
				filled++
			}
			if strings.ContainsAny(cell, "0123456789") {
				withDigits++
			}
		}
		if filled >= 3 && withDigits >= 2 {
			return fmt.Errorf("%s line %d looks like data but is above the header: move the header to the top", name, number)
		}
	}
	return nil
}
