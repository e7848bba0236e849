package fields

import (
	"context"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/source"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// cells is a row by column name.
type cells = map[string]string

const absent = "(no such column)"

// trainee is a valid row with some cells changed.
func trainee(changes cells) cells {
	row := cells{
		"sid": "S1", "hesa_id": "2610001234567", "first_names": "Ada", "last_name": "Byron", "date_of_birth": "2000-12-10",
		"sex": "10", "email": "ada@example.org", "itt_aim": "201", "training_route": "12", "course_subject_1": "100403",
		"study_mode": "01", "itt_start_date": "2026-09-07", "itt_end_date": "2027-06-30", "course_age_range": "13918",
		"course_year": "1", "fund_code": "2", "funding_method": "6",
	}
	maps.Copy(row, changes)
	maps.DeleteFunc(row, func(_, cell string) bool { return cell == absent })
	return row
}

// text writes rows as CSV, under the first row's columns.
func text(rows ...cells) string {
	columns := slices.Sorted(maps.Keys(rows[0]))
	lines := []string{strings.Join(columns, ",")}
	for _, row := range rows {
		line := make([]string, len(columns))
		for i, column := range columns {
			line[i] = row[column]
		}
		lines = append(lines, strings.Join(line, ","))
	}
	return strings.Join(lines, "\n") + "\n"
}

// files saves the tables that are not empty.
func files(t *testing.T, trainees, degrees, placements string) config.Source {
	t.Helper()
	dir := t.TempDir()
	save := func(name, content string) source.Spec {
		if content == "" {
			return source.Spec{}
		}
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return source.Spec{File: path}
	}
	return config.Source{Trainees: save("trainees.csv", trainees), Degrees: save("degrees.csv", degrees), Placements: save("placements.csv", placements)}
}

func mustExtract(t *testing.T, src config.Source) record.Extract {
	t.Helper()
	got, err := Extract(t.Context(), src, 2026)
	if err != nil {
		t.Fatal(err)
	}
	return got
}

// outline gives each record as its entity, SID, key and problems.
func outline(records []record.Record) []string {
	lines := make([]string, len(records))
	for i, rec := range records {
		lines[i] = strings.TrimSpace(fmt.Sprint(rec.Entity, " ", rec.SID, " ", strings.ReplaceAll(string(rec.Key), "\x1f", "|")))
		for _, p := range rec.Problems {
			lines[i] += fmt.Sprintf(" [%s %s]", p.Code, p.Field)
		}
	}
	return lines
}

func check[T any](t *testing.T, want, got T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSchemaHasEveryFieldRegisterTakes(t *testing.T) {
	t.Parallel()
	check(t, rules.TraineeFields, Schema.Table(Student).Fields)
	check(t, rules.DegreeFields, Schema.Table(Degree).Fields)
}

func TestThreeTables(t *testing.T) {
	t.Parallel()
	got := mustExtract(t, files(t,
		text(trainee(cells{"last_name": " King  Noel ", "date_of_birth": "10/12/2000", "trn": "123456"})),
		"sid,subject,graduation_year\nS1,100403,2021-07-15\nS2,,\n",
		"sid,urn,name,start_date,postcode\nS1,100000,,1 Oct 2026,ec3a5de\nS2,NULL,NULL,NULL,NULL\n"))

	check(t, record.Extract{Sourced: []record.Entity{Student, Degree, Placement}, Records: []record.Record{
		{
			Ref: record.Ref{Entity: Student, SID: "S1"}, Origin: "trainees.csv line 2",
			Values: trainee(cells{"sid": absent, "provider_trainee_id": "S1", "last_name": "King Noel", "trn": "0123456"}),
		},
		{
			Ref: record.Ref{Entity: Degree, SID: "S1"}, Origin: "degrees.csv line 2",
			Values: record.Values{"subject": "100403", "graduation_year": "2021"},
		},
		{
			Ref: record.Ref{Entity: Placement, SID: "S1", Key: "100000\x1f\x1f2026-10-01"}, Origin: "placements.csv line 2",
			Values: record.Values{"urn": "100000", "start_date": "2026-10-01", "postcode": "EC3A 5DE"},
		},
	}}, got)
}

func TestBadRowsAreErrorsAndTheRestAreRead(t *testing.T) {
	t.Parallel()
	got := mustExtract(t, files(t,
		text(trainee(nil), trainee(cells{"sid": ""}), trainee(cells{"sid": "S\x002"}), trainee(nil), trainee(cells{"sid": "S3", "hesa_id": "2.61124E+16"})),
		"sid,subject,graduation_year\nS1,100403,2021\nS1,100425,2022\nS3,100403,\n",
		"sid,urn,name,start_date\nS1,,,2026-10-01\nS1,100000,,\nS2,100000\nS3,,A\x1fB,2026-10-01\nS4,,A,2026-10-01\nS4,,A,01/10/2026\nS4,,A,2027-01-04\n"))
	check(t, []string{
		"student S1 [duplicate_key ]",
		"student [required sid]",
		"student [bad_character sid]",
		"student S1 [duplicate_key ]",
		"student S3 [spreadsheet_damage hesa_id]",
		"degree S1 [duplicate_key ]",
		"degree S1 [duplicate_key ]",
		"degree S3 [required graduation_year]",
		"placement S1 ||2026-10-01 [required name]",
		"placement S1 100000|| [required start_date]",
		"placement S2 || [malformed_row ]",
		"placement S3 ||2026-10-01 [bad_character name]",
		"placement S4 |A|2026-10-01 [duplicate_key ]",
		"placement S4 |A|2026-10-01 [duplicate_key ]",
		"placement S4 |A|2027-01-04",
	}, outline(got.Records))
	check(t, []string{
		"trainees.csv line 2: this student has the same sid as the student at trainees.csv line 5, and there can be only one; remove or correct one of them",
		"trainees.csv line 5: this student has the same sid as the student at trainees.csv line 2, and there can be only one; remove or correct one of them",
	}, []string{got.Records[0].Problems[0].Message, got.Records[3].Problems[0].Message})
}

func TestMonthFirstDatesCastDoubtOnOthers(t *testing.T) {
	t.Parallel()
	row := func(sid, born string) cells {
		return trainee(cells{"sid": sid, "date_of_birth": born, "itt_start_date": "09/07/2026"})
	}
	t.Run("one slip affects only its column", func(t *testing.T) {
		t.Parallel()
		got := mustExtract(t, files(t, text(row("S1", "03/04/2000"), row("S2", "12/25/2000"), row("S3", "25/12/2000"), row("S4", "04/04/2000")), "", ""))
		check(t, []string{"student S1 [ambiguous_date date_of_birth]", "student S2 [month_first_date date_of_birth]", "student S3", "student S4"}, outline(got.Records))
	})
	t.Run("a month-first column affects the table", func(t *testing.T) {
		t.Parallel()
		got := mustExtract(t, files(t, text(row("S1", "04/04/2000"), row("S2", "12/25/2000")), "", ""))
		check(t, []string{"student S1 [ambiguous_date itt_start_date]", "student S2 [month_first_date date_of_birth] [ambiguous_date itt_start_date]"}, outline(got.Records))
	})
}

func TestMissingColumnsFailTheExtract(t *testing.T) {
	t.Parallel()
	good := text(trainee(nil))
	for want, src := range map[string]config.Source{
		"trainees.csv has no sid column":                files(t, text(trainee(cells{"sid": absent, "provider_trainee_id": "P1"})), "", ""),
		`rename "emial" if it is meant to be email`:     files(t, text(trainee(cells{"email": absent, "emial": "a@example.org"})), "", ""),
		"degrees.csv has no subject or graduation_year": files(t, good, "sid,grade\n", ""),
		"placements.csv has no start_date column":       files(t, good, "", "sid,urn\n"),
		"placements.csv has neither a urn nor a name":   files(t, good, "", "sid,school,start_date\n"),
		"there is no source of trainees":                {},
	} {
		if _, err := Extract(t.Context(), src, 2026); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestUnusedColumnsGiveOneNotice(t *testing.T) {
	t.Parallel()
	got := mustExtract(t, files(t, text(trainee(cells{"Tutor": "x", "Middle Name": "Augusta"})), "", ""))
	check(t, []record.Entity{Student}, got.Sourced)
	check(t, []record.Problem{{
		Code: "unused_columns", Severity: record.SeverityWarning,
		Message: `trainees.csv: nothing is read from "Middle Name" (did you mean middle_names?) or "Tutor"; map or rename any column that holds a field, and list the rest under ignore in the settings`,
	}}, got.Notices)
}

func TestBulkTemplate(t *testing.T) {
	t.Parallel()
	template := func(changes cells) string {
		row := cells{"sid": absent, "provider_trainee_id": "P1", "placement_1_urn": "100000", "placement_2_urn": "", "placement_3_urn": "100002"}
		maps.Copy(row, changes)
		return text(trainee(row))
	}
	degree := cells{"degree_subject": "100403", "degree_graduation_year": "2021"}
	for name, c := range map[string]struct {
		trainees, placements string
		records              []string
		sourced              []record.Entity
		notices              int
	}{
		"holds all three entities": {
			trainees: template(degree), sourced: []record.Entity{Student, Degree, Placement},
			records: []string{"student P1", "degree P1", "placement P1 100000||2026-09-07", "placement P1 100002||2026-09-07"},
		},
		"falls back on the HESA ID": {
			trainees: template(cells{"provider_trainee_id": absent, "placement_3_urn": ""}), sourced: []record.Entity{Student, Placement},
			records: []string{"student 2610001234567", "placement 2610001234567 100000||2026-09-07"},
		},
		"gives way to a table": {
			trainees: template(nil), placements: "sid,urn,start_date\nP1,100009,2026-10-01\n", sourced: []record.Entity{Student, Placement},
			records: []string{"student P1", "placement P1 100009||2026-10-01"}, notices: 1,
		},
		"puts a ragged row's placements in error": {
			trainees: template(cells{"training_route": "12,"}), sourced: []record.Entity{Student, Placement},
			records: []string{"student P1 [malformed_row ]", "placement P1 || [malformed_row ]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := mustExtract(t, files(t, c.trainees, "", c.placements))
			check(t, c.records, outline(got.Records))
			check(t, c.sourced, got.Sourced)
			check(t, c.notices, len(got.Notices))
		})
	}
}

func TestDfEExamplesAreValidFromFileAndFromQuery(t *testing.T) {
	t.Parallel()
	body, err := os.ReadFile(testenv.Shared(t, "register/reference-data.json"))
	if err != nil {
		t.Fatal(err)
	}
	codes, err := rules.ParseCodeLists(body)
	if err != nil {
		t.Fatal(err)
	}
	for name, count := range map[string]int{"five_trainees.csv": 5, "five_trainees_with_degree.csv": 10, "five_trainees_with_placement.csv": 12} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := testenv.Shared(t, "register/csv/examples/"+name)
			fromFile := mustExtract(t, config.Source{Trainees: source.Spec{File: path}})
			fromQuery := mustExtract(t, config.Source{URL: loadTable(t, path), Trainees: source.Spec{
				Query: "select * from trainees where itt_start_date < @period_start",
			}})
			for _, got := range []record.Extract{fromFile, fromQuery} {
				Validate(got.Records, rules.Checker{Codes: codes, Now: record.Period(2024).End()})
			}
			check(t, fromFile, fromQuery, cmpopts.IgnoreFields(record.Record{}, "Origin"))
			check(t, "trainees query row 1", fromQuery.Records[0].Origin)
			check(t, count, len(fromFile.Records))
			for _, rec := range fromFile.Records {
				check(t, nil, rec.Problems)
			}
		})
	}
}

// loadTable copies a file to a new database, in the column types a student system would use.
func loadTable(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	plain := strings.ReplaceAll(string(content), "'", "")
	columns, err := csv.NewReader(strings.NewReader(plain)).Read()
	if err != nil {
		t.Fatal(err)
	}
	types := cells{
		"date_of_birth": "date", "itt_start_date": "timestamp", "degree_graduation_year": "date", "training_route": "integer",
		"awarding_institution": "integer", "hesa_id": "numeric(19,2)", "last_name": "char(60)",
		"itt_end_date": "timestamptz",
	}
	for i, column := range columns {
		if columns[i] += " text"; types[column] != "" {
			columns[i] = column + " " + types[column]
		}
	}

	url := testenv.Database(t)
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(context.Background()) }()
	if _, err := conn.Exec(t.Context(), "set timezone = 'Europe/London'; create table trainees ("+strings.Join(columns, ", ")+")"); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.PgConn().CopyFrom(t.Context(), strings.NewReader(plain), "copy trainees from stdin (format csv, header)"); err != nil {
		t.Fatal(err)
	}
	return url
}
