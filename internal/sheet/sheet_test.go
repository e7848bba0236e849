package sheet

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

var (
	altered = []string{
		"=1+1", "+44 20", "-x", "@SUM(A1)", " =1", "\t=1", "'tis", "007", "26112400000000001", "1e5", "1.50", "1,000",
		"24/25-1", "2026-09-01", "1-2", "MAR1", "1 Oct", "1-Oct-24", "10:30", "50%", "TRUE",
	}
	kept = []string{"", "0", "1042", "S1042", "Zoë O'Neil", "a, \"b\"\nc", "March", "May Smith", "3 errors", "_x0041_"}
)

func TestCSVProtectsOnlyWhatExcelWouldAlter(t *testing.T) {
	var file bytes.Buffer
	if err := WriteCSV(&file, [][]string{altered, kept}); err != nil {
		t.Fatal(err)
	}
	text, marked := strings.CutPrefix(file.String(), "\ufeff")
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	rows, err := reader.ReadAll()
	if err != nil || !marked {
		t.Fatalf("marked as UTF-8: %v; %v", marked, err)
	}
	for i, cell := range altered {
		if rows[0][i] != "'"+cell {
			t.Errorf("%q was written as %q", cell, rows[0][i])
		}
	}
	for i, cell := range kept {
		if rows[1][i] != cell {
			t.Errorf("%q was written as %q", cell, rows[1][i])
		}
	}
}

func TestExcelCellsAreText(t *testing.T) {
	cells := append(append([]string{}, altered...), kept[1:]...)
	var file bytes.Buffer
	if err := WriteWorkbook(&file, Sheet{Name: "Results", Rows: [][]string{cells, cells}}); err != nil {
		t.Fatal(err)
	}
	book, err := excelize.OpenReader(&file)
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	for i, want := range cells {
		name, _ := excelize.CoordinatesToCellName(i+1, 2)
		value, _ := book.GetCellValue("Results", name)
		kind, _ := book.GetCellType("Results", name)
		if formula, _ := book.GetCellFormula("Results", name); value != want || kind != excelize.CellTypeInlineString || formula != "" {
			t.Errorf("%q came back as %q, of type %d, with formula %q", want, value, kind, formula)
		}
	}
}
