package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

var testColumns = []string{"sid", "name", "start_date"}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readSpec(t *testing.T, url string, spec Spec) (*Table, error) {
	t.Helper()
	tables, err := Read(t.Context(), url, 2026, Request{Name: "placements", Spec: spec, Columns: testColumns})
	if err != nil {
		return nil, err
	}
	return tables[0], nil
}

func readText(t *testing.T, content string) (*Table, error) {
	t.Helper()
	return readSpec(t, "", Spec{File: writeFile(t, "p.csv", content)})
}

func cells(table *Table) [][]string {
	all := [][]string{table.Columns}
	for _, row := range table.Rows {
		if row.Fault != "" {
			all = append(all, []string{row.Cells[0], "fault"})
		} else {
			all = append(all, row.Cells)
		}
	}
	return all
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("error = %v, want one line containing %q", err, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const clean = "sid,name,start_date\n01,\"École, St Mary's\",2026-10-01\n02,,2026-10-02\n"
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	const semicolons = "sid;name;start_date\n01;École, St Mary's;2026-10-01\n02;;2026-10-02\n"
	want := [][]string{testColumns, {"01", "École, St Mary's", "2026-10-01"}, {"02", "", "2026-10-02"}}
	for name, content := range map[string]string{
		"clean":                 clean,
		"semicolons":            semicolons,
		"tabs":                  strings.ReplaceAll(semicolons, ";", "\t"),
		"declared separator":    "sep=^\n" + strings.ReplaceAll(semicolons, ";", "^"),
		"byte-order mark":       "\ufeff" + clean,
		"UTF-16 little-endian":  utf16(unicode.LittleEndian),
		"UTF-16 big-endian":     utf16(unicode.BigEndian),
		"Windows line ends":     strings.ReplaceAll(clean, "\n", "\r\n") + "\x1a",
		"old Mac line ends":     strings.ReplaceAll(clean, "\n", "\r"),
		"no last line end":      strings.TrimSuffix(clean, "\n"),
		"spaced headings":       strings.Replace(clean, "sid,name,start_date", " SID , Name,Start Date", 1),
		"title":                 "Placements, by \"name\n\nExported,2026-11-01,\n" + clean,
		"empty rows":            strings.ReplaceAll(clean, "\n", "\n\n,,\n \n"),
		"padding":               "sid,name,start_date\n 01 , \"École, St Mary's\" ,2026-10-01\u00a0\n\u200b02, ,2026-10-02\n",
		"no-break space":        strings.Replace(clean, "St Mary", "St\u00a0Mary", 1),
		"separate accent":       strings.Replace(clean, "É", "E\u0301", 1),
		"protected zeros":       strings.NewReplacer("\n01", "\n'01", "\n02", "\n=\"02\"").Replace(clean),
		"NULL":                  strings.Replace(clean, ",,", ",NULL,", 1),
		"COPY's null":           strings.Replace(clean, ",,", `,\N,`, 1),
		"empty last column":     strings.ReplaceAll(clean, "\n", ",\n"),
		"separator ending rows": strings.NewReplacer("-01\n", "-01,\n", "-02\n", "-02,\n").Replace(clean),
		"header repeated":       strings.Replace(clean, "\n02", "\n\ufeffsid,name,start_date\n02", 1),
		"notes over two lines":  "sid,name,start_date,notes\n01,\"École, St Mary's\",2026-10-01,\"a, \"\"b\"\"\nc\"\n02,,2026-10-02,5\" tall\n",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			table, err := readText(t, content)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(want, cells(table)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestFilesThatCouldLoseRowsAreRefused(t *testing.T) {
	t.Parallel()
	const head = "sid,name,start_date\n"
	for name, c := range map[string]struct{ content, want string }{
		"zero bytes":                  {"", "p.csv is empty"},
		"only a byte-order mark":      {"\ufeff\r\n", "p.csv is empty"},
		"no header":                   {"01,A,2026-10-01\n", "p.csv has no header row"},
		"header sorted into the data": {"01,A,2026-10-01\n" + head, "line 1 looks like data"},
		"duplicate column":            {"sid,name,Name\n", "two name columns (columns 2 and 3)"},
		"quote never closed":          {head + "01,A,x\n02,\"B,x\n03,C,x\n", "line 3 has a quotation mark"},
		"quote in the header":         {"sid,\"name\n01,A\n", "line 1 has a quotation mark"},
		"quote closed by an opening":  {head + "01,\"A,x\n02,\"B\",x\n", "line 2 has a quotation mark"},
		"quote closed by another":     {head + "01,\"A,x\n02,B\",x\n", "line 2 has a quotation mark"},
		"quote closed elsewhere":      {head + "01,\"A,x\n02,B,x\"\n", "line 2 has a quotation mark"},
		"Windows-1252 far down":       {head + strings.Repeat("01,A,x\r\n", 9000) + "02,\xc9cole,x\n", "line 9002 is not UTF-8"},
		"Windows-1252 after a mark":   {"\ufeff" + head + "02,Zo\xeb", "line 2 is not UTF-8"},
		"UTF-16 with no mark":         {"s\x00i\x00d\x00", "no byte-order mark"},
		"workbook":                    {"PK\x03\x04\x14\x00", "Excel workbook"},
		"long cell":                   {head + "01," + strings.Repeat("a", MaxCellBytes+1) + ",x\n", "line 2 has a cell longer"},
		"too many columns":            {head + strings.Repeat(",", MaxColumns), "line 2 has more than the limit"},
		"too many rows":               {"sid\n" + strings.Repeat("1\n", MaxRows+1), "limit of 2000000 rows"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, err := readText(t, c.content)
			wantRefusal(t, err, c.want)
		})
	}
}

func TestDamageToOneRowStaysInThatRow(t *testing.T) {
	t.Parallel()
	table, err := readText(t, "sid,name,start_date\n01,A\n02,B, Junior,\n03,\"C\" School,x\n04,Null,x\n")
	if err != nil {
		t.Fatal(err)
	}
	want := [][]string{testColumns, {"01", "fault"}, {"02", "fault"}, {"03", "fault"}, {"04", "Null", "x"}}
	if diff := cmp.Diff(want, cells(table)); diff != "" {
		t.Error(diff)
	}
}

func TestOriginIsTheLineAnEditorShows(t *testing.T) {
	t.Parallel()
	table, err := readText(t, "Title\r\nsid,Notes,name\r\n01,\"a\r\nb\",A\r\n\r\n02,,B\r\n")
	if err != nil {
		t.Fatal(err)
	}
	got := append([]string{table.Origin(table.Rows[0]), table.Origin(table.Rows[1])}, table.Unused...)
	if diff := cmp.Diff([]string{"p.csv line 3", "p.csv line 6", "Notes"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestFileNameTakesThePeriod(t *testing.T) {
	t.Parallel()
	dir := filepath.Dir(writeFile(t, "p-2026.csv", "sid\n"))
	table, err := readSpec(t, "", Spec{File: filepath.Join(dir, "p-{period}.csv")})
	if err != nil || table.Name != "p-2026.csv" || len(table.Rows) != 0 {
		t.Errorf("got %+v, %v; want p-2026.csv with no rows", table, err)
	}
}

func TestPathsThatAreNotSmallFilesAreRefused(t *testing.T) {
	t.Parallel()
	large := writeFile(t, "large.csv", "")
	if err := os.Truncate(large, MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{large: "limit of 256 MB", large + "x": "does not exist", t.TempDir(): "not an ordinary file"} {
		_, err := readSpec(t, "", Spec{File: path})
		wantRefusal(t, err, want)
	}
}

func TestStampNoticesEveryKindOfChange(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(path string) error{
		"truncated": func(path string) error { return os.Truncate(path, 4) },
		"touched":   func(path string) error { return os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)) },
		"replaced":  func(path string) error { return os.Rename(writeFile(t, "new.csv", "sid\n02\n"), path) },
		"removed":   os.Remove,
	} {
		path := writeFile(t, name+".csv", "sid\n01\n")
		_, read, err := load(path, "placements")
		if err != nil {
			t.Fatal(err)
		}
		if err := change(path); err != nil {
			t.Fatal(err)
		}
		wantRefusal(t, read.check(), name+".csv changed while it was being read")
	}
}

func FuzzParseCSV(f *testing.F) {
	f.Add("sid,name\n1,\"a\"\"\nb\" \n2")
	f.Add("sep=\"\nsid\"name\n=\"")
	f.Add("x\nsid;name;\n'1;=\"\";;\n")
	f.Fuzz(func(t *testing.T, content string) {
		text, err := decode("f.csv", []byte(content))
		if err != nil {
			return
		}
		table, err := parseCSV("f.csv", text, Request{Columns: testColumns})
		if err != nil {
			return
		}
		last := 1
		for _, row := range table.Rows {
			if len(row.Cells) != len(table.Columns) || row.Number <= last {
				t.Fatalf("row %+v after line %d, under columns %v", row, last, table.Columns)
			}
			last = row.Number
		}
	})
}
