package report

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/sheet"
)

func (d *Document) heading() string {
	if d.Period == record.NoPeriod {
		return d.Title
	}
	return fmt.Sprintf("%s, %d to %d", d.Title, d.Period, d.Period+1)
}

// titled gives a header of column titles, then the rows, then any total.
func (s *Section) titled(rows [][]string) [][]string {
	header := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		header[i] = column.Title
	}
	table := append([][]string{header}, rows...)
	if s.Total != nil {
		table = append(table, s.Total)
	}
	return table
}

// WriteText writes the document for a person. A list of people is cut short unless they block it.
func (d *Document) WriteText(w io.Writer, style Style) error {
	p := &page{Style: style}
	p.line(0, p.paint(bold, d.heading()))
	for _, note := range d.Notes {
		p.line(0, p.paint(faint, note))
	}
	p.line(0)
	for _, s := range d.Sections {
		rows := s.Rows
		switch {
		case len(rows) == 0:
			continue
		case s.Total != nil:
			p.line(0, p.paint(bold, s.Title))
		default:
			if p.heading(s.Title, len(rows)); !s.Blocking {
				rows = shorten(p, rows, sectionLimit)
			}
		}
		p.grid(s.Columns, s.titled(rows))
		if s.Advice != "" {
			p.line(2, p.paint(faint, s.Advice))
		}
		p.more(len(s.Rows) - len(rows))
	}
	p.line(0, p.paint(map[bool]colour{true: green, false: red}[d.Ready], d.Verdict))
	_, err := io.WriteString(w, p.String())
	return err
}

// wideCell is the width past which a column of sentences goes under its row, and not beside it.
const wideCell = 60

func (p *page) grid(columns []Column, table [][]string) {
	widths := make([]int, len(columns))
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	for n, row := range table {
		var beside, under []string
		for i, cell := range row {
			switch {
			case widths[i] > wideCell && n > 0:
				under = append(under, cell)
			case widths[i] > wideCell:
			case columns[i].Kind == CountColumn:
				beside = append(beside, fmt.Sprintf("%*s", widths[i], cell))
			default:
				beside = append(beside, fmt.Sprintf("%-*s", widths[i], cell))
			}
		}
		p.line(2, p.paint(map[bool]colour{true: faint}[n == 0], strings.TrimRight(strings.Join(beside, "  "), " ")))
		for _, cell := range under {
			p.line(6, p.paint(plain, cell))
		}
	}
}

// WriteExcel writes a workbook with the verdict on its first sheet, and a sheet for each section.
func (d *Document) WriteExcel(w io.Writer) error {
	summary := sheet.Sheet{Name: "Summary", Rows: [][]string{{d.heading(), ""}, {"Verdict", d.Verdict}, {"Made", d.MadeAt.In(record.London).Format(timeLayout)}}}
	for _, note := range d.Notes {
		summary.Rows = append(summary.Rows, []string{"Note", note})
	}
	var sheets []sheet.Sheet
	for _, s := range d.Sections {
		if s.Total == nil {
			summary.Rows = append(summary.Rows, []string{s.Title, strings.TrimSpace(Plural(len(s.Rows), "row") + ". " + s.Advice)})
		}
		next := sheet.Sheet{Name: s.Title, Rows: s.titled(s.Rows)}
		for i, column := range s.Columns {
			if column.Kind == CountColumn {
				next.Counts = append(next.Counts, i)
			}
		}
		sheets = append(sheets, next)
	}
	return sheet.WriteWorkbook(w, slices.Insert(sheets, 0, summary)...)
}

// ForScripts returns the document as --json prints it: each row an object keyed by its columns' names, with counts as numbers.
func (d *Document) ForScripts() any {
	type object map[string]any
	type section struct {
		*Section
		Rows  []object `json:"rows"`
		Total object   `json:"total,omitempty"`
	}
	sections := make([]section, len(d.Sections))
	for i, s := range d.Sections {
		objectOf := func(row []string) object {
			o := make(object, len(row))
			for j, cell := range row {
				switch column := s.Columns[j]; {
				case column.Kind != CountColumn:
					o[column.Name] = cell
				case cell == "":
					o[column.Name] = nil
				default:
					o[column.Name] = json.Number(cell)
				}
			}
			return o
		}
		sections[i] = section{s, make([]object, len(s.Rows)), objectOf(s.Total)}
		for j, row := range s.Rows {
			sections[i].Rows[j] = objectOf(row)
		}
	}
	return struct {
		*Document
		Sections []section `json:"sections"`
	}{d, sections}
}
