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
func findHeader(name, text string, request Request) (header, error) {
	if strings.TrimSpace(text) == "" {
		return header{}, fmt.Errorf("%s is empty: it needs a header row, even when it has no other rows", name)
	}
	best, above := bestHeader(text, request.vocabulary().count)
	if best.cells == nil {
		return header{}, noHeader(name, text, request)
	}
	return best, best.checkAbove(name, above)
}

// bestHeader returns the first row with the best score, if any scores, and the text above it.
func bestHeader(text string, score func(cells []string) int) (best header, above string) {
	separators := declaredSeparators(text)
	most := 0
	rest := text
	for line := 1; line <= headerSearchLines && rest != ""; line++ {
		for _, separator := range separators {
			s := scanner{rest: rest, separator: separator, line: line}
			row, err := s.next()
			if n := score(row.cells); err == nil && n > most {
				best, most, above = header{slices.Clone(row.cells), s}, n, text[:len(text)-len(rest)]
			}
		}
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return best, above
}

// declaredSeparators honours Excel's "sep=;" first line, and otherwise lists the usual ones.
func declaredSeparators(text string) []byte {
	first, _, _ := strings.Cut(text, "\n")
	if declared, ok := strings.CutPrefix(strings.ToLower(strings.Trim(first, `" `)), "sep="); ok && declared != "" {
		return []byte{declared[0]}
	}
	return []byte{',', ';', '\t', '|'}
}

func noHeader(name, text string, request Request) error {
	first := scanner{rest: text, separator: ','}
	if _, err := first.next(); err != nil {
		return fmt.Errorf("%s line 1 %w", name, err)
	}
	return fmt.Errorf("%s has no header row: one of its first %d lines must name the columns (%s and so on), separated by commas, semicolons or tabs",
		name, headerSearchLines, request.firstHeadings())
}

// checkAbove refuses data above the header, where sorting a whole sheet leaves it.
func (h header) checkAbove(name, above string) error {
	number := 0
	for line := range strings.Lines(above) {
		number++
		s := scanner{rest: line, separator: h.body.separator}
		row, err := s.next()
		if err == nil && len(row.cells) == len(h.cells) && looksLikeData(row.cells, h.cells) {
			return fmt.Errorf("%s line %d looks like data but is above the header: move the header to the top", name, number)
		}
	}
	return nil
}

// looksLikeData tells a row from a title, which fills few of the header's cells, and fewer with digits.
func looksLikeData(cells, header []string) bool {
	withDigits := 0
	for _, cell := range cells {
		if strings.ContainsAny(cell, "0123456789") {
			withDigits++
		}
	}
	const longestTitle = 6
	filled := filledCells(cells)
	return filled >= 3 && withDigits >= 2 && filled > min(longestTitle, filledCells(header)/2)
}

func filledCells(cells []string) int {
	n := 0
	for _, cell := range cells {
		if Tidy(cell) != "" {
			n++
		}
	}
	return n
}
