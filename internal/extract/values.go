package extract

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

// MaxValueLength is in characters. It keeps every key small enough for PostgreSQL to index.
const MaxValueLength = 255

// MaxProseLength is the limit for Prose, which is never part of a key.
const MaxProseLength = 20_000

// fault is what is wrong with a cell. Its text reads on from the column's name.
type fault struct {
	code record.Code
	text string
}

func faultf(code record.Code, format string, args ...any) *fault {
	return &fault{code, fmt.Sprintf(format, args...)}
}

var (
	scientific    = regexp.MustCompile(`^(\d)(?:[.,](\d+))?[Ee]\+(\d+)$`)
	formulaError  = regexp.MustCompile(`^(#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!|CALC!|FIELD!|BLOCKED!|CONNECT!|BUSY!|UNKNOWN!|GETTING_DATA)|#{3,})$`)
	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}([,. ]\d{3})+$`)
	emptyDecimals = regexp.MustCompile(`^(\d[\d,. ]*)[.,]0{1,2}$`)
	// Word's manual line break is a vertical tab.
	lineBreaks     = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n", "\t", " ")
	groupSeparator = strings.NewReplacer(",", "", ".", "", " ", "")
)

// Normalise gives text that a person typed the spelling it would have from a file. Its error reads on from the field's name.
func Normalise(text string, kind Kind) (string, error) {
	value, problem := readCell(source.Tidy(text), kind, doubt{})
	if problem != nil {
		return "", errors.New(problem.text)
	}
	return value, nil
}

// readCell returns a cell's value in its one spelling. A value with a fault is returned as
// written, for reports to show, unless it is not safe to store.
func readCell(cell string, kind Kind, doubt doubt) (string, *fault) {
	switch kind {
	case Name:
		cell = singleSpaced(cell)
	case Prose:
		cell = lineBreaks.Replace(cell)
	}
	if cell == "" {
		return "", nil
	}
	if problem := checkStorable(cell, kind); problem != nil {
		return "", problem
	}
	if kind == Code || kind == Number || kind == Year {
		cell = plainNumber(cell)
	}
	switch {
	case cell[0] == '#' && formulaError.MatchString(cell):
		return cell, faultf(CodeSpreadsheetDamage, "is %s, which a spreadsheet shows in place of a value; correct the formula or widen the column, and save again", cell)
	case strings.Contains(cell, "+") && scientific.MatchString(cell):
		return cell, faultf(CodeSpreadsheetDamage, "is %s: a spreadsheet has stored it as a number, in scientific notation, and lost digits; export it again, with the column formatted as text", cell)
	}

	switch kind {
	case Code:
		return strings.ToUpper(cell), nil
	case Number:
		return readNumber(cell)
	case Date:
		return readDate(cell, doubt)
	case Year:
		return readYear(cell)
	case Postcode:
		return standardPostcode(cell), nil
	default:
		return cell, nil
	}
}

// checkStorable keeps control characters out of every value: PostgreSQL cannot store NUL,
// and another separates the parts of a key.
func checkStorable(cell string, kind Kind) *fault {
	limit := MaxValueLength
	if kind == Prose {
		limit = MaxProseLength
	}
	for _, r := range cell {
		switch {
		case ' ' <= r && r <= '~', r == '\n' && kind == Prose:
		case r == '\n' || r == '\r':
			return &fault{CodeBadCharacter, "has a line break in it; put it on one line"}
		case unicode.IsControl(r):
			return faultf(CodeBadCharacter, "has the control character %U in it; type the value again", r)
		case r == utf8.RuneError:
			return &fault{CodeBadCharacter, "has a character that an earlier conversion lost (U+FFFD); export it again as UTF-8, or type it again"}
		}
	}
	if len(cell) > limit && utf8.RuneCountInString(cell) > limit {
		return faultf(CodeTooLong, "is longer than the limit of %d characters; shorten it", limit)
	}
	return nil
}

func singleSpaced(text string) string {
	if strings.Contains(text, "  ") || strings.ContainsFunc(text, func(r rune) bool { return r != ' ' && unicode.IsSpace(r) }) {
		return strings.Join(strings.Fields(text), " ")
	}
	return text
}

// plainNumber undoes a number format: 100,409, 100409.0 and 1.00409E+05 are all 100409.
func plainNumber(text string) string {
	if isDigits(text) || !isDigits(text[:1]) {
		return text
	}
	if parts := scientific.FindStringSubmatch(text); parts != nil {
		// Only if every digit is written out, and there are no more than a spreadsheet keeps.
		const keptDigits = 15
		if digits := parts[1] + parts[2]; len(digits) == number(parts[3], 2)+1 && len(digits) <= keptDigits {
			return digits
		}
		return text
	}
	whole := emptyDecimals.ReplaceAllString(text, "$1")
	switch {
	case isDigits(whole):
		return whole
	case groupedDigits.MatchString(whole):
		return groupSeparator.Replace(whole)
	}
	return text
}

func readNumber(cell string) (string, *fault) {
	if !isDigits(cell) {
		return cell, faultf(CodeNotWholeNumber, "is %q, which is not a whole number; give digits only", cell)
	}
	return cmp.Or(strings.TrimLeft(cell, "0"), "0"), nil
}

func standardPostcode(text string) string {
	const inward = len("1AA")
	text = strings.ToUpper(text)
	if i := strings.IndexByte(text, ' '); i >= 2 && i == len(text)-inward-1 && strings.LastIndexByte(text, ' ') == i {
		return text
	}
	compact := strings.ReplaceAll(text, " ", "")
	if split := len(compact) - inward; split >= 2 && isDigits(compact[split:split+1]) {
		return compact[:split] + " " + compact[split:]
	}
	return compact
}

func isDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return text != ""
}
