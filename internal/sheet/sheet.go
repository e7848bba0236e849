// Package sheet writes a table of text for a spreadsheet to open. Every cell stays the text it
// is: none becomes a formula, a number or a date.
package sheet

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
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

// WriteExcel writes a workbook of one sheet, whose first row is a header that stays in view.
func WriteExcel(w io.Writer, name string, rows [][]string) (err error) {
	book := excelize.NewFile()
	defer func() { err = errors.Join(err, book.Close()) }()
	if err := book.SetSheetName(book.GetSheetName(0), name); err != nil {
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
	stream, err := book.NewStreamWriter(name)
	if err != nil {
		return err
	}
	if err := layOut(stream, rows); err != nil {
		return err
	}
	for i, row := range rows {
		style := text
		if i == 0 {
			style = header
		}
		cells := make([]any, len(row))
		for j, value := range row {
			cells[j] = excelize.Cell{StyleID: style, Value: value}
		}
		first, err := excelize.CoordinatesToCellName(1, i+1)
		if err == nil {
			err = stream.SetRow(first, cells)
		}
		if err != nil {
			return err
		}
	}
	if err := stream.Flush(); err != nil {
		return err
	}
	return book.Write(w)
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
