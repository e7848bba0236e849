package fields

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/record"
)

// mapped loads settings in which lines, from line 6 on, follow the file of trainees.
func mapped(t *testing.T, lines string, content map[string]string) (config.Source, error) {
	t.Helper()
	dir := t.TempDir()
	content["lodge.yaml"] = "institution: x\nregister:\n  url: http://127.0.0.1:8600/api/v2026.1\n  source:\n    trainees: {file: t.csv,\n" + lines + "\n"
	for name, text := range content {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	settings, err := config.Load(filepath.Join(dir, "lodge.yaml"))
	if err != nil {
		return config.Source{}, err
	}
	return settings.Register.Source, CheckMappings(t.Context(), settings.Register.Source)
}

func mustMap(t *testing.T, lines string, content map[string]string) record.Extract {
	t.Helper()
	src, err := mapped(t, lines, content)
	if err != nil {
		t.Fatal(err)
	}
	got := mustExtract(t, src)
	Validate(got.Records, testChecker)
	Validate(got.Records, testChecker)
	return got
}

func TestMappedValues(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mapping     string
		row         cells
		field, want string
	}{
		"column":                      {`columns: {last_name: family NAME}`, cells{"Family name": "King"}, "last_name", "King"},
		"column that serves twice":    {`columns: {previous_last_name: last_name}`, nil, "previous_last_name", "Byron"},
		"ignored column":              {`ignore: [Nationality]`, cells{"nationality": "FR"}, "nationality", ""},
		"constant before source":      {`constants: {study_mode: 02}`, nil, "study_mode", "02"},
		"constant with no column":     {`constants: {itt_end_date: 1 July 2027}`, cells{"itt_end_date": absent}, "itt_end_date", "2027-07-01"},
		"source before default":       {`defaults: {sex: 99}`, nil, "sex", "10"},
		"default":                     {`defaults: {sex: 99}`, cells{"sex": ""}, "sex", "99"},
		"no value":                    {`defaults: {course_year: 1}`, cells{"sex": ""}, "sex", " [required sex]"},
		"code in another case":        {`codes: {sex: {No: 11}}`, cells{"sex": "NO"}, "sex", "11"},
		"code is translated once":     {`codes: {sex: {10: 11, 11: 10}}`, nil, "sex", "11"},
		"code that lost its zero":     {`codes: {sex: {010: 11}}`, nil, "sex", "11"},
		"zeros that matter":           {`codes: {sex: {010: 11, 0010: 12}}`, nil, "sex", "10 [unmapped_code sex]"},
		"code to a label":             {`codes: {sex: {M: male}}`, cells{"sex": "M"}, "sex", "11"},
		"code to nothing":             {`codes: {sex: {U: ""}}, defaults: {sex: 99}`, cells{"sex": "U"}, "sex", "99"},
		"code from a file":            {`codes: {sex: codes.csv}`, cells{"sex": "W"}, "sex", "10"},
		"no value from a file":        {`codes: {nationality: codes.csv}`, cells{"nationality": "Z"}, "nationality", ""},
		"unfinished row of a file":    {`codes: {sex: codes.csv}`, cells{"sex": "Q"}, "sex", "Q [unmapped_code sex]"},
		"unlisted code of Register's": {`codes: {sex: {M: 11}}`, nil, "sex", "10 [unmapped_code sex]"},
		"empty table":                 {`codes: {sex: }`, nil, "sex", "10 [unmapped_code sex]"},
		"open table":                  {`codes: {sex: {M: 11, "*": "*"}}`, nil, "sex", "10"},
		"label beside a table":        {`codes: {sex: {M: 11}}`, cells{"sex": "Female"}, "sex", "10"},
		"label with no mapping":       {``, cells{"course_subject_1": "physics"}, "course_subject_1", "100425"},
		"shared label":                {``, cells{"nationality": "British"}, "nationality", "BRITISH [unknown_code nationality]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got := mustMap(t, "      "+c.mapping+"}", map[string]string{"t.csv": text(trainee(c.row)), "codes.csv": "From;To;Note\nW;10;woman\nZ;(none);\nQ;;\n"})
			check(t, c.want, got.Records[0].Values[c.field]+strings.TrimPrefix(outline(got.Records)[0], "student S1"))
		})
	}
}

func TestEveryRowWithAnUnmappedCodeHasTheSameMessage(t *testing.T) {
	t.Parallel()
	row := func(sid, course string) cells {
		return trainee(cells{"sid": sid, "course_subject_1": absent, "Course": course})
	}
	got := mustMap(t, "      columns: {course_subject_1: Course}, codes: {course_subject_1: {PHY: 100425}}}", map[string]string{"t.csv": text(row("S1", "Maths"), row("S2", "MATHS"))})
	check(t, 2, len(got.Records))
	for _, rec := range got.Records {
		const want = `: course_subject_1 (column "Course") is "MATHS", which is not mapped; add it to codes.course_subject_1, or correct it in the source. The nearest are 100403 (Mathematics), `
		if len(rec.Problems) != 1 || !strings.HasPrefix(rec.Problems[0].Message, rec.Origin+want) || strings.Count(rec.Problems[0].Message, "nearest") != 1 {
			t.Errorf("problems = %v, want one that starts %q", rec.Problems, rec.Origin+want)
		}
	}
}

func TestConstantsMakeNoRecordOfAnEmptyRow(t *testing.T) {
	t.Parallel()
	got := mustMap(t, "      }\n    placements: {file: p.csv, constants: {start_date: 2026-10-01}}", map[string]string{"t.csv": text(trainee(nil)), "p.csv": "sid,urn\nS1,100000\nS2,\n"})
	check(t, []string{"student S1", "placement S1 100000||2026-10-01"}, outline(got.Records))
}

func TestMistakesInAMapping(t *testing.T) {
	t.Parallel()
	for mapping, want := range map[string]string{
		`colums: {}`:                      "line 6: register.source.trainees.colums is not a setting: the nearest is register.source.trainees.columns",
		`columns: {emial: Mail}`:          "lodge.yaml line 6: register.source.trainees.columns.emial is not a field: the nearest is email",
		`columns: {Surname: last_name}`:   "the field comes first, as in last_name: Surname",
		`columns: {sex: A, sex: B}`:       "columns.sex is set twice",
		`columns: [sex]`:                  "columns must hold pairs",
		`constants: {sid: S1}`:            "cannot hold sid",
		`defaults: {itt_start_date: TBC}`: `line 6: register.source.trainees.defaults.itt_start_date is "TBC", which is not a date`,
		`codes: {sex: {F: }}`:             `codes.sex maps "F" to nothing`,
		`codes: {sex: {F: 10, f: 11}}`:    `the sex code "f" is mapped differently at lodge.yaml line 6`,
		`codes: {sex: {"*": 99}}`:         `"*" can be mapped only to "*"`,
		`codes: {sex: absent.csv}`:        "absent.csv does not exist",
		`codes: {sex: half.csv}`:          "half.csv needs a from column",
		`ignore: Tutor`:                   "ignore must be a list",
	} {
		if _, err := mapped(t, "      "+mapping+"}", map[string]string{"half.csv": "from,code\n"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error = %v, want %q", mapping, err, want)
		}
	}
}

func TestAMappedColumnMustBeThere(t *testing.T) {
	t.Parallel()
	src, err := mapped(t, "      columns: {ethnicity: Ethnic origin}, defaults: {ethnicity: 997}}", map[string]string{"t.csv": text(trainee(cells{"Ethnic orig": "160"}))})
	if err == nil {
		_, err = Extract(t.Context(), src, 2026)
	}
	if want := `t.csv has no "Ethnic origin" column (its nearest is "Ethnic orig"), from which ethnicity is mapped`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
}

func TestACodeThatRegisterLacksIsTracedToTheMapping(t *testing.T) {
	t.Parallel()
	src, err := mapped(t, "      codes: {sex: {F: Femail, M: 11}}}", map[string]string{})
	if err != nil {
		t.Fatal(err)
	}
	notices, err := UnknownTargets(t.Context(), src, testChecker.Codes)
	const want = `lodge.yaml line 6: sex is given "Femail", which is not one of Register's codes; correct it there. The nearest are 10 (Female)`
	if err != nil || len(notices) != 1 || !strings.HasPrefix(notices[0].Message, want) {
		t.Errorf("got %v, %v; want one notice that starts %q", notices, err, want)
	}
}
