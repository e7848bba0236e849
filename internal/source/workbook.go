package source

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// workbook is an .xlsx file, held in memory so that no personal data reaches a temporary file.
type workbook struct {
	name     string
	file     *excelize.File
	date1904 bool
	formats  map[int]numberFormat
}

// The containers of workbooks, whatever the file is called. OLE holds both .xls and encrypted .xlsx.
var (
	zipSignature = []byte("PK\x03\x04")
	oleSignature = []byte("\xd0\xcf\x11\xe0")
)

func isWorkbook(data []byte) bool {
	return bytes.HasPrefix(data, zipSignature) || bytes.HasPrefix(data, oleSignature)
}

func openWorkbook(name string, data []byte) (*workbook, error) {
	if err := checkContainer(data); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	file, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{UnzipSizeLimit: MaxUnpackedBytes, UnzipXMLSizeLimit: MaxUnpackedBytes})
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, damaged(err))
	}
	if gridCells(file) > MaxWorkbookCells {
		return nil, fmt.Errorf("%s spans more than the limit of %d cells: delete the unused columns to the right of the data, and the sheets that are not needed", name, MaxWorkbookCells)
	}
	properties, err := file.GetWorkbookProps()
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, damaged(err))
	}
	return &workbook{name: name, file: file, date1904: properties.Date1904 != nil && *properties.Date1904, formats: map[int]numberFormat{}}, nil
}

func damaged(cause error) error {
	return fmt.Errorf("is not a readable Excel workbook (%w): open it in Excel and save it again as .xlsx, or export it afresh", cause)
}

// checkContainer refuses a file by its list of parts, before anything is unpacked. archive/zip
// fails a part that outgrows its declared size, so the list cannot understate it.
func checkContainer(data []byte) error {
	if bytes.HasPrefix(data, oleSignature) {
		return errors.New("is an old .xls workbook, or one protected by a password or a sensitivity label: save a copy as an .xlsx with no protection, or as CSV UTF-8")
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return damaged(err)
	}
	var unpacked uint64
	isExcel := false
	for _, part := range archive.File {
		if unpacked += min(part.UncompressedSize64, MaxUnpackedBytes+1); unpacked > MaxUnpackedBytes {
			return fmt.Errorf("unpacks to more than the limit of %d MB: remove the sheets that are not needed, or save each table as CSV UTF-8", MaxUnpackedBytes>>20)
		}
		isExcel = isExcel || strings.HasSuffix(strings.ToLower(part.Name), "workbook.xml")
	}
	if !isExcel {
		return errors.New("is not an .xlsx Excel workbook, but an .ods, .xlsb or other archive: save it as .xlsx or as CSV UTF-8")
	}
	return nil
}

// gridCells counts the cells up to the last of each row. excelize allocates them all, so a
// small file with a cell in each row's last column would exhaust memory.
func gridCells(file *excelize.File) int {
	total := 0
	for _, part := range file.Pkg.Range {
		content, _ := part.([]byte)
		for row := range bytes.SplitSeq(content, []byte("row>")) {
			if at := bytes.LastIndex(row, []byte(` r="`)); at >= 0 {
				cell, _, _ := bytes.Cut(row[at+len(` r="`):], []byte(`"`))
				if column, _, err := excelize.CellNameToCoordinates(string(cell)); err == nil {
					total += column
				}
			}
		}
	}
	return total
}

// table reads the sheet that the request names. With none named it takes the sheet called after
// the table, or else the only visible one that has the table's columns.
func (w *workbook) table(request Request) (*Table, error) {
	all := w.file.GetSheetList()
	wanted := request.Spec.Sheet
	if wanted == "" {
		wanted = request.Name
	}
	if i := slices.IndexFunc(all, func(name string) bool { return strings.EqualFold(Tidy(name), wanted) }); i >= 0 {
		s, err := w.sheet(all[i])
		if err != nil {
			return nil, err
		}
		return s.table(request)
	}
	if request.Spec.Sheet != "" {
		return nil, fmt.Errorf("%s has no sheet %q: set the sheet of the %s to one of %s", w.name, wanted, request.Name, quoted(all))
	}

	sheets, err := w.visibleSheets()
	if err != nil {
		return nil, err
	}
	if len(sheets) > 1 {
		sheets = slices.DeleteFunc(sheets, func(s *sheet) bool {
			// Every table's sheet has the column that identifies the student, so one is no evidence.
			_, named := bestRow(s.rows, request.vocabulary().count)
			return named < 2
		})
	}
	if len(sheets) != 1 {
		return nil, fmt.Errorf("%s does not show which sheet holds the %s: beside its file setting, set sheet to one of %s", w.name, request.Name, quoted(all))
	}
	return sheets[0].table(request)
}

func (w *workbook) visibleSheets() ([]*sheet, error) {
	var sheets []*sheet
	for _, name := range w.file.GetSheetList() {
		visible, err := w.file.GetSheetVisible(name)
		if err != nil {
			return nil, fmt.Errorf("%s %w", w.name, damaged(err))
		}
		if !visible {
			continue
		}
		s, err := w.sheet(name)
		if err != nil {
			return nil, err
		}
		sheets = append(sheets, s)
	}
	return sheets, nil
}

func quoted(names []string) string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = strconv.Quote(name)
	}
	return strings.Join(all, ", ")
}
