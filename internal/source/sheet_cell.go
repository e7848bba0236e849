package source

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
)

// keptDigits is how many significant digits a spreadsheet's numbers have.
const keptDigits = 15

var errNotCalculated = errors.New("the formula has no saved result")

// place is a cell's position, counted from zero.
type place struct{ row, column int }

func (s *sheet) stored(at place) string {
	if cells := s.rows[at.row]; at.column < len(cells) {
		return cells[at.column]
	}
	return ""
}

// text returns a cell's value, free of the display formats that would round it or hide its century.
func (s *sheet) text(at place) (string, error) {
	stored := s.stored(at)
	number, notNumber := strconv.ParseFloat(stored, 64)
	if isText := notNumber != nil && stored != ""; isText || at.column >= len(s.rows[at.row]) {
		return stored, nil
	}
	cell, err := excelize.CoordinatesToCellName(at.column+1, at.row+1)
	if err != nil {
		return "", err
	}
	switch kind, err := s.file.GetCellType(s.tab, cell); {
	case err != nil:
		return "", err
	case kind == excelize.CellTypeBool && stored != "":
		return strings.ToUpper(strconv.FormatBool(number != 0)), nil
	case kind != excelize.CellTypeNumber && kind != excelize.CellTypeUnset:
		return stored, nil
	case stored == "":
		return "", s.checkCalculated(cell)
	}

	format, err := s.format(cell)
	switch {
	case err != nil:
		return "", err
	case math.Abs(number) >= math.Pow10(keptDigits):
		// Written out, its lost digits would pass for zeros. This form is refused, with the cause.
		return strconv.FormatFloat(number, 'E', 5, 64), nil
	case format.date && number >= 1:
		date, err := excelize.ExcelDateToTime(number, s.date1904)
		return date.Format(time.DateOnly), err
	}
	// A formula's result carries binary noise beyond the digits that Excel shows.
	rounded, err := strconv.ParseFloat(strconv.FormatFloat(number, 'E', keptDigits-1, 64), 64)
	digits := strconv.FormatFloat(rounded, 'f', -1, 64)
	return strings.Repeat("0", max(0, format.width-len(digits))) + digits, err
}

// checkCalculated catches a formula written by a program, which would otherwise be read as null.
func (s *sheet) checkCalculated(cell string) error {
	formula, err := s.file.GetCellFormula(s.tab, cell)
	if err != nil || formula == "" {
		return err
	}
	// excelize answers for the whole of a merged range, whose first cell may have a result.
	result, err := s.file.GetCellValue(s.tab, cell, excelize.Options{RawCellValue: true})
	if err == nil && result == "" {
		return errNotCalculated
	}
	return err
}

// numberFormat is the part of a cell's display format that gives its number a meaning.
type numberFormat struct {
	date bool
	// width is the length to which a format such as 000000 pads an identifier.
	width int
}

// formatLiterals are the parts of a format code that are shown as they are, or set a colour or locale.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^]]*]|[\\_*].`)

func (s *sheet) format(cell string) (numberFormat, error) {
	id, err := s.file.GetCellStyle(s.tab, cell)
	format, known := s.formats[id]
	if known || id == 0 || err != nil {
		return format, err
	}
	style, err := s.file.GetStyle(id)
	if err != nil {
		return format, err
	}
	if style.CustomNumFmt == nil {
		// The formats that ECMA-376 builds in for dates, the East Asian ones among them.
		n := style.NumFmt
		format.date = 14 <= n && n <= 17 || n == 22 || 27 <= n && n <= 31 || n == 36 || 50 <= n && n <= 58
	} else if code := strings.ToLower(formatLiterals.ReplaceAllString(*style.CustomNumFmt, "")); strings.Trim(code, "0") == "" {
		format.width = len(code)
	} else {
		format.date = strings.ContainsAny(code, "dy") || strings.Contains(code, "mmm")
	}
	s.formats[id] = format
	return format, nil
}
