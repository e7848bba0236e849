package draft

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
)

// drafted saves the contents as a.csv, b.csv and so on, and drafts their configuration.
func drafted(t *testing.T, contents ...string) (d Draft, settings string) {
	t.Helper()
	dir := t.TempDir()
	save := func(name, content string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	var files []File
	for i, content := range contents {
		name := string(rune('a'+i)) + ".csv"
		files = append(files, File{save(name, content), name})
	}
	d, err := FromFiles(files, nil)
	if err != nil {
		t.Fatal(err)
	}
	return d, save("lodge.yaml", d.YAML)
}

// wantLines checks that each of the beginnings starts a line. A suggestion starts with "# ".
func wantLines(t *testing.T, d Draft, beginnings ...string) {
	t.Helper()
	for _, want := range beginnings {
		if !slices.ContainsFunc(strings.Split(d.YAML, "\n"), func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), want) }) {
			t.Errorf("no line starts %s", want)
		}
	}
	if t.Failed() {
		t.Log(d.YAML)
	}
}

const students = `Export of 4 January; all courses
Student ID;Ref 2;First Name;Family Name;Birth Date;Gender;Uni Email;Personal Email;Route;Subject;Mode;Nationality;"Odd: ""#"""
001;2610001234567;Zoë;Brontë;04/03/2001;F;a@example.org;a@example.com;10;Maths;FT;British;x
002;2610001234568;Tom;Smith;23/11/1998;U;b@example.org;b@example.com;7;Geog;PT;Latvian;y
`

func TestWhatIsSureIsSetAndTheRestIsOnlySuggested(t *testing.T) {
	t.Parallel()
	d, settings := drafted(t, "ID,Name,School,From\n001,Zoë Brontë,Alder High,05/10/2026\n", students, "Room,Seats\nA,4\n")
	wantLines(t, d,
		`sid: "Student ID"`, `last_name: "Family Name"`, `"Maths": "100403"`, `"FT": "01"`, `"British": "GB"`, `"*": "*"`,
		`# hesa_id: "Ref 2"`, `# sex: "Gender"`, `# email: "Uni Email"`, `# email: "Personal Email"`, `# itt_aim:`,
		`# "10": "10"`, `# "7":  `, `# "U": "99"`, `# "Geog":    # TODO 1 row: the nearest are 100409 (Geography)`,
		`sid: "ID"`, `name: "School"`, `ignore: ["Name"]`)
	if want := []string{
		"b.csv: trainees, 2 rows", "no separate table of degrees", "a.csv: placements, 1 row",
		"c.csv: not used, as it does not look like trainees, degrees or placements",
	}; !slices.Equal(d.Found, want) {
		t.Errorf("found %q, want %q", d.Found, want)
	}
	loaded, err := config.Load(settings)
	if err == nil {
		err = fields.CheckMappings(t.Context(), loaded.Register.Source)
	}
	if err != nil {
		t.Errorf("the draft is not valid: %v", err)
	}
}

func TestAnExportWithHESANamesNeedsNothingMore(t *testing.T) {
	t.Parallel()
	d, settings := drafted(t, `OWNSTU,HUSID,FNAMES,SURNAME,BIRTHDTE,SEXID,NQTEMAIL,ITTAIM,ENTRYRTE,SBJCA1,MODE,ITTCOMDATE,EXPECTEDENDDATE,ITTPHSC,YEARPRG,FUNDCODE,BURSLEV,DEGTYPE,DEGSBJ,DEGCLSS,DEGEST,DEGENDDT
S1,2610001234567,Ada,Byron,2000-12-10,10,ada@example.org,201,12,100403,Full time,2026-09-07,2027-06-30,13918,1,2,6,83,100403,2,1,2021-07-01
`)
	loaded, err := config.Load(settings)
	if err != nil || len(d.Open) > 0 {
		t.Fatalf("error %v, and left open %q", err, d.Open)
	}
	got, err := fields.Extract(t.Context(), loaded.Register.Source, 2026)
	if err != nil || len(got.Records) != 2 {
		t.Fatalf("got %v, %v; want a trainee and a degree", got, err)
	}
	fields.Validate(got.Records, rules.Checker{Codes: rules.BuiltinCodeLists(), Now: time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC)})
	if problems := slices.Concat(got.Notices, got.Records[0].Problems, got.Records[1].Problems); len(problems) > 0 || got.Records[1].Values["grade"] != "02" {
		t.Errorf("problems %v, degree %v", problems, got.Records[1].Values)
	}
}

func TestAChoiceBetweenExportsIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	d, settings := drafted(t, students, students)
	wantLines(t, d, `# TODO a.csv and b.csv both look like trainees`, `# file: "a.csv"`, `# file: "b.csv"`)
	if _, err := config.Load(settings); err == nil {
		t.Error("the draft loads before a file has been chosen")
	}
}

func TestEveryWordStandsForAFieldOrCode(t *testing.T) {
	t.Parallel()
	for _, k := range kinds {
		for word, s := range headings[string(k.entity)] {
			if !slices.ContainsFunc(fields.Columns(k.entity), func(c fields.Column) bool { return c.Name == s.meaning }) {
				t.Errorf("%s stands for %s, which %s do not have", word, s.meaning, k.name)
			}
		}
	}
	for list, words := range abbreviations {
		for word, s := range words {
			if !rules.BuiltinCodeLists().Has(list, s.meaning) {
				t.Errorf("%s stands for %s, which is not in %s", word, s.meaning, list)
			}
		}
	}
}

func TestOutcomeColumnsAreDrafted(t *testing.T) {
	t.Parallel()
	d, _ := drafted(t, "Student ID,First Name,Surname,DOB,Email,Deferral Date,Withdrawal Reason,QTS Date,Date Left\n001,Tom,Smith,23/11/1998,b@example.org,,,,\n",
		"Student ID,Degree Subject,Graduation Year,Class\n001,100403,2020,02\n")
	wantLines(t, d, `defer_date: "Deferral Date"`, `reasons: "Withdrawal Reason"`, `qts_standards_met_date: "QTS Date"`, `# withdrawal_date: "Date Left"`)
}
