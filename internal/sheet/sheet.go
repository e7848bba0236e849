// Package sheet writes a table of text for a spreadsheet to open. Every cell stays the text it
// is: none becomes a formula or a date, or a number unless it is marked as a count.
package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
)

var (
	// convertible matches what Excel would not keep as typed: a formula, or anything that starts
	// like a number, a date or a truth value. It matches a leading apostrophe too, so that removing
	// one always gives the text back.
	convertible = regexp.MustCompile(`(?i)^(\s*[=+\-@＝＋－＠]|[\t\r\n']|\s*[\d.,(£$€][\d\s.,/:()%e+-]*(am|pm)?$|` +
		`(\d+[\s/-]*)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s/-]*\d[\d\s,/-]*$|` +
		`\d+[\s/-]*(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*$|(true|false)$)`)
	// plainNumber is the one such kind that Excel shows unchanged.
	plainNumber = regexp.MustCompile(`^(0|[1-9]\d{0,10})$`)
)

// WriteCSV writes UTF-8 with the mark that Excel needs to read it so. A cell that Excel would
// convert gets a leading apostrophe, as in DfE's own files.
func WriteCSV(w io.Writer, rows [][]string) error {
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return err
	}
	writer := csv.NewWriter(w)
	writer.UseCRLF = true
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = cell; convertible.MatchString(cell) && !plainNumber.MatchString(cell) {
				cells[i] = "'" + cell
			}
		}
		if err := writer.Write(cells); err != nil {
			return err
		}
	}
	writer.Flush()
	return writer.Error()
}

const (
	textFormat     = 49 // Excel's built-in "@"
	maxColumnWidth = 60
)

// Sheet is one table of a workbook. Its first row is a header that stays in view.
type Sheet struct {
	Name string
	Rows [][]string
	// Counts are the indexes of columns whose whole numbers are stored as numbers, so that they can be summed.
	Counts []int
}

// WriteWorkbook writes a workbook of one or more sheets.
func WriteWorkbook(w io.Writer, sheets ...Sheet) (err error) {
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	if err := book.SetSheetName(book.GetSheetName(0), sheets[0].Name); err != nil {
		return err
	}
	text, err := book.NewStyle(&excelize.Style{NumFmt: textFormat})
	if err != nil {
		return err
	}
	header, err := book.NewStyle(&excelize.Style{NumFmt: textFormat, Font: &excelize.Font{Bold: true}})
	if err != nil {
		return err
	}
	for _, sheet := range sheets {
		if err := sheet.addTo(book, header, text); err != nil {
			return err
		}
	}
	return book.Write(w)
}

func (s Sheet) addTo(book *excelize.File, headerStyle, textStyle int) error {
	if _, err := book.NewSheet(s.Name); err != nil {
		return err
	}
	stream, err := book.NewStreamWriter(s.Name)
	if err != nil {
		return err
	}
	if err := layOut(stream, s.Rows); err != nil {
		return err
	}
	for i, row := range s.Rows {
		style := textStyle
		if i == 0 {
			style = headerStyle
		}
		cells := make([]any, len(row))
		for j, value := range row {
			cells[j] = excelize.Cell{StyleID: style, Value: value}
			if slices.Contains(s.Counts, j) && plainNumber.MatchString(value) {
				cells[j], _ = strconv.ParseInt(value, 10, 64) // the pattern allows only what fits
			}
		}
		first, err := excelize.CoordinatesToCellName(1, i+1)
		if err == nil {
			err = stream.SetRow(first, cells)
		}
		if err != nil {
			return err
		}
	}
	return stream.Flush()
}

func layOut(stream *excelize.StreamWriter, rows [][]string) error {
	for column := range rows[0] {
		width := 0
		for _, row := range rows {
			width = max(width, utf8.RuneCountInString(row[column]))
		}
		if err := stream.SetColWidth(column+1, column+1, float64(min(width+2, maxColumnWidth))); err != nil {
			return err
		}
	}
	return stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"})
}
