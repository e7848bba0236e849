package source

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"
)

// packed returns a workbook whose first sheet has this XML, with styles 1 and up in these formats.
func packed(t *testing.T, sheetXML string, date1904 bool, formats ...string) []byte {
	t.Helper()
	book := excelize.NewFile()
	err := book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904})
	for _, format := range formats {
		style := &excelize.Style{CustomNumFmt: &format}
		if format == "short date" {
			style = &excelize.Style{NumFmt: 14}
		}
		_, errStyle := book.NewStyle(style)
		err = errors.Join(err, errStyle)
	}
	plain, errWrite := book.WriteToBuffer()
	archive, errRead := zip.NewReader(bytes.NewReader(plain.Bytes()), int64(plain.Len()))
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, part := range archive.File {
		if part.Name != "xl/worksheets/sheet1.xml" {
			err = errors.Join(err, w.Copy(part))
		}
	}
	part, errCreate := w.Create("xl/worksheets/sheet1.xml")
	_, errPart := io.WriteString(part, `<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">`+sheetXML+`</worksheet>`)
	if err := errors.Join(err, errWrite, errRead, errCreate, errPart, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func textCell(ref, text string) string {
	return fmt.Sprintf(`<c r="%s" t="inlineStr"><is><t>%s</t></is></c>`, ref, text)
}

var sheetHeader = `<row r="1">` + textCell("A1", "sid") + textCell("B1", "value") + `</row>`

func readWorkbook(t *testing.T, content []byte, sheet string) (*Table, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "book.xlsx")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	tables, err := Read(t.Context(), "", 2026, Request{Name: "trainees", Spec: Spec{File: path, Sheet: sheet}, Columns: []string{"sid", "value"}})
	if err != nil {
		return nil, err
	}
	return tables[0], nil
}

func TestWorkbookCells(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cell, format string
		date1904     bool
		want         string
	}{
		"date":                       {`s="1"><v>46272</v>`, "short date", false, "2026-09-07"},
		"date shown month first":     {`s="1"><v>46272.75</v>`, "mm/dd/yy h:mm", false, "2026-09-07"},
		"date in the 1904 system":    {`s="1"><v>44810</v>`, `[$-809]d\ mmmm\ yyyy`, true, "2026-09-07"},
		"digits in a date column":    {`s="1" t="inlineStr"><is><t>20260907</t></is>`, "short date", false, "20260907"},
		"code with a number format":  {`s="1"><v>100425</v>`, `[Red]#,##0.00" days"`, false, "100425"},
		"identifier padded by style": {`s="1"><v>12345</v>`, "0000000", false, "0012345"},
		"13 digits":                  {`><v>2.610001234567E+12</v>`, "0", false, "2610001234567"},
		"17 digits as a number":      {`s="1"><v>26112400000000012</v>`, "0", false, "2.61124E+16"},
		"17 digits as text":          {`t="inlineStr"><is><t>26112400000000012</t></is>`, "0", false, "26112400000000012"},
		"formula":                    {`><f>0.1*110</f><v>11.000000000000002</v>`, "0", false, "11"},
		"formula giving no text":     {`t="str"><f>""</f><v></v>`, "0", false, ""},
		"error":                      {`t="e"><f>NA()</f><v>#N/A</v>`, "0", false, "#N/A"},
		"truth value":                {`t="b"><v>1</v>`, "0", false, "TRUE"},
		"formula never calculated":   {`><f>1+1</f>`, "0", false, "value is a formula that has never been calculated: open the workbook in Excel and save it"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sheet := `<sheetData>` + sheetHeader + `<row r="2">` + textCell("A2", "S1") + `<c r="B2" ` + c.cell + `</c></row></sheetData>`
			table, err := readWorkbook(t, packed(t, sheet, c.date1904, c.format), "")
			if err != nil {
				t.Fatal(err)
			}
			if got := table.Rows[0].Cells[1] + table.Rows[0].Fault; got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestWorkbookTitlesMergesAndHiddenRows(t *testing.T) {
	t.Parallel()
	table, err := readWorkbook(t, packed(t, `<sheetData>
		<row r="1">`+textCell("A1", "Cohort 2026")+`</row>
		<row r="2">`+textCell("A2", "Value")+textCell("B2", "Student")+`</row>
		<row r="3">`+textCell("B3", "SID")+`</row>
		<row r="4">`+textCell("A4", "a")+textCell("B4", "S1")+`</row>
		<row r="5" hidden="1">`+textCell("A5", "b")+`</row>
		<row r="9">`+textCell("B9", " S2")+`</row>
		</sheetData><mergeCells><mergeCell ref="A1:B1"/><mergeCell ref="A2:A3"/><mergeCell ref="B4:B5"/></mergeCells>`, false), "")
	if err != nil {
		t.Fatal(err)
	}
	want := []Row{{Number: 4, Cells: []string{"a", "S1"}}, {Number: 5, Cells: []string{"b", "S1"}}, {Number: 9, Cells: []string{"", "S2"}}}
	if diff := cmp.Diff(want, table.Rows); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
	if got := table.Origin(table.Rows[2]); got != "book.xlsx sheet Sheet1 row 9" {
		t.Errorf("origin = %q", got)
	}
}

func TestWorkbookSheetChoice(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ sheets, setting, want string }{
		{"2025 2026", "2026", "book.xlsx sheet 2026"},
		{"2025 TRAINEES", "", "book.xlsx sheet TRAINEES"},
		{"Students", "", "book.xlsx sheet Students"},
		{"2025 2026", "", `book.xlsx does not show which sheet holds the trainees: beside its file setting, set sheet to one of "Sheet1", "2025", "2026"`},
		{"2025", "2026", `book.xlsx has no sheet "2026": set the sheet of the trainees to one of "Sheet1", "2025"`},
	} {
		book := excelize.NewFile()
		err := book.SetCellStr("Sheet1", "A1", "sid")
		for name := range strings.FieldsSeq(c.sheets) {
			_, errSheet := book.NewSheet(name)
			err = errors.Join(err, errSheet, book.SetSheetRow(name, "A1", &[]string{"sid", "value"}))
		}
		content, errWrite := book.WriteToBuffer()
		if err := errors.Join(err, errWrite); err != nil {
			t.Fatal(err)
		}
		table, err := readWorkbook(t, content.Bytes(), c.setting)
		got := fmt.Sprint(err)
		if err == nil {
			got = table.Name
		}
		if got != c.want {
			t.Errorf("sheets %s, setting %q: got %s, want %s", c.sheets, c.setting, got, c.want)
		}
	}
}

func TestWorkbookRefusals(t *testing.T) {
	t.Parallel()
	archive := func(name string, size uint64) []byte {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		_, err := w.CreateRaw(&zip.FileHeader{Name: name, UncompressedSize64: size})
		if err := errors.Join(err, w.Close()); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	var sparse strings.Builder
	for row := 2; row < 1000; row++ {
		fmt.Fprintf(&sparse, `<row r="%d"><c r="XFD%d"/></row>`, row, row)
	}
	whole := packed(t, `<sheetData>`+sheetHeader+`</sheetData>`, false)
	for name, c := range map[string]struct {
		content []byte
		want    string
	}{
		"xls or encrypted": {[]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), "old .xls workbook, or one protected by a password"},
		"ods":              {archive("content.xml", 0), "but an .ods"},
		"huge unpacked":    {archive("xl/workbook.xml", 1<<40), "unpacks to more than the limit of 256 MB"},
		"huge grid":        {packed(t, `<sheetData>`+sheetHeader+sparse.String()+`</sheetData>`, false), "limit of 10000000 cells"},
		"cut short":        {whole[:len(whole)/2], "not a readable Excel workbook"},
		"bad XML midway":   {packed(t, `<sheetData>`+sheetHeader+`<row r="2">`+textCell("A2", "A & B")+`</row></sheetData>`, false), "not a readable Excel workbook"},
		"no header":        {packed(t, `<sheetData/>`, false), "book.xlsx sheet Sheet1 has no header row"},
		"CSV with a sheet": {[]byte("sid\nS1\n"), "is not an Excel workbook, so it has no sheet"},
	} {
		if _, err := readWorkbook(t, c.content, "Sheet1"); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: error = %v, want %q", name, err, c.want)
		}
	}
}
