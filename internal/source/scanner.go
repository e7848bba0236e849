package source

import (
	"errors"
	"fmt"
	"strings"
)

var (
	errUnclosedQuote = errors.New(`has a quotation mark that is not closed, which would swallow the rows after it: close or remove it`)
	errLongCell      = fmt.Errorf("has a cell longer than the limit of %d KB: shorten it, or look for a quotation mark that is not closed", MaxCellBytes>>10)
	errWideRow       = fmt.Errorf("has more than the limit of %d columns: remove the ones that are not needed", MaxColumns)
)

// scanner splits text into rows of cells. encoding/csv will not do: strict, it refuses padding
// after a quoted cell, and lazy, it lets a stray quotation mark swallow rows without a word.
type scanner struct {
	// rest is the unread text, whose lines end in \n.
	rest      string
	separator byte
	// line is the number of the line that rest starts on.
	line  int
	cells []string
}

// rawRow is a row as written. Its cells are valid until the scanner's next row.
type rawRow struct {
	line  int
	text  string
	cells []string
	// strayQuote is set if text follows the quotation mark that closes a cell.
	strayQuote bool
}

func (s *scanner) more() bool { return s.rest != "" }

// next reads one row. Its line is set even when there is an error.
func (s *scanner) next() (rawRow, error) {
	row := rawRow{line: s.line}
	start := s.rest
	s.cells = s.cells[:0]
	for last := false; !last; {
		cell, stray, err := s.cell()
		switch {
		case err != nil:
			return row, err
		case len(cell) > MaxCellBytes:
			return row, errLongCell
		case len(s.cells) == MaxColumns:
			return row, errWideRow
		}
		s.cells = append(s.cells, cell)
		row.strayQuote = row.strayQuote || stray
		last = s.rest == "" || s.rest[0] == '\n'
		if s.rest != "" {
			s.rest = s.rest[1:]
		}
	}
	row.cells = s.cells
	row.text = strings.TrimSuffix(start[:len(start)-len(s.rest)], "\n")
	s.line += strings.Count(row.text, "\n") + 1
	return row, nil
}

// cell reads up to the next separator or line end that is outside quotation marks.
func (s *scanner) cell() (cell string, strayQuote bool, err error) {
	plain := s.plain()
	if !strings.HasPrefix(strings.TrimSpace(plain), `"`) {
		s.rest = s.rest[len(plain):]
		return plain, false, nil
	}

	body := s.rest[strings.IndexByte(plain, '"')+1:]
	end := closingQuote(body)
	if end < 0 {
		return "", false, errUnclosedQuote
	}
	cell, s.rest = strings.ReplaceAll(body[:end], `""`, `"`), body[end+1:]
	after := s.plain()
	s.rest = s.rest[len(after):]
	if strings.TrimSpace(after) == "" {
		return cell, false, nil
	}
	if strings.Contains(cell, "\n") {
		// What closed the cell was really the opening of another, on a later line.
		return "", false, errUnclosedQuote
	}
	return cell + after, true, nil
}

// plain returns the unread text up to the next separator or line end.
func (s *scanner) plain() string {
	for i := range len(s.rest) {
		if c := s.rest[i]; c == s.separator || c == '\n' {
			return s.rest[:i]
		}
	}
	return s.rest
}

// closingQuote is the index of the first quotation mark that is not doubled, or -1.
func closingQuote(text string) int {
	for from := 0; ; {
		i := strings.IndexByte(text[from:], '"')
		if i < 0 {
			return -1
		}
		from += i
		if !strings.HasPrefix(text[from:], `""`) {
			return from
		}
		from += 2
	}
}
