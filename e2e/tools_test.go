package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
)

func TestCheck(t *testing.T) {
	t.Parallel()
	s := newSite(t, 8, sandbox.Options{})
	check := func(status int, want string) report.Check {
		t.Helper()
		var c report.Check
		s.must(json.Unmarshal([]byte(s.start("check", "--json").wait(status).stdout.String()), &c))
		var results []string
		for _, test := range c.Tests {
			if test.Result != report.Passed {
				results = append(results, fmt.Sprint(test.Name, " ", test.Result))
			}
		}
		if got := strings.Join(results, ", "); got != want || len(c.Tests) != 6 {
			t.Errorf("check gives %q, want %q: %+v", got, want, c.Tests)
		}
		s.env = map[string]string{}
		return c
	}
	check(0, "")
	s.env["LODGE_REGISTER_TOKEN"] = "expired"
	check(1, "token failed, api skipped")
	s.env["LODGE_REGISTER_SOURCE_DEGREES_FILE"] = "absent.csv"
	s.sandbox.SetFaults(sandbox.Faults{SwitchedOff: true})
	check(1, "token skipped, api failed, source failed")
	s.sandbox.SetFaults(sandbox.Faults{})
	database, err := url.Parse(testenv.Database(t))
	s.must(err)
	database.User = url.UserPassword(database.User.Username(), "hunter2")
	s.env["LODGE_DATABASE_URL"] = database.String()
	if c := check(1, "database failed, temporal skipped, token skipped, api skipped, source skipped"); strings.Contains(fmt.Sprint(c), "hunter2") {
		t.Errorf("the password is shown: %+v", c)
	}

	for i, sex := range []string{"Femail", "Femail", "Femail", "Femail", "Femail", "Z"} {
		s.source[i].Values["sex"] = sex
	}
	s.source[7].Values["email"] = "nowhere"
	s.save()
	causes := check(3, "").Causes
	if len(causes) != 2 || causes[0].Field != "sex" || causes[0].Count != 6 || len(causes[0].Cases) != 2 || len(causes[0].Cases[0].Places) != 5 {
		t.Errorf("causes are %+v", causes)
	}
	for _, command := range []string{"check", "plan"} {
		text := s.start(command).wait(3).stdout.String()
		if strings.Count(strings.ToLower(text), "femail") != 1 || !strings.Contains(text, "5 rows: trainees.csv line 2") || !strings.Contains(text, "Female") {
			t.Errorf("%s should give the code once, with its count and the nearest label:\n%s", command, text)
		}
	}
	if writes := s.writes(); writes != 0 {
		t.Errorf("%d writes", writes)
	}
}

func TestOverride(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2, sandbox.Options{})
	sid, values := s.source[0].SID, s.source[0].Values
	born := values["date_of_birth"]
	values["date_of_birth"] = "unknown"
	s.save()
	s.lodge(3, "plan")
	for _, wrong := range [][]string{
		{sid, "date_of_birth", born}, {sid, "date_of_birth", "2099-01-01", "--reason", "r"}, {sid, "birthday", born, "--reason", "r"},
		{"nobody", "email", "a@example.org", "--reason", "r"}, {sid, "urn", "100000", "--reason", "r"}, {sid, "postcode", "AB1 2CD", "--reason", "r"},
	} {
		s.start(append([]string{"override"}, wrong...)...).wait(2)
	}
	s.start("override", sid, "date_of_birth", "25/12/1990", "--reason", "From the passport").wait(0)
	s.start("override", sid, "postcode", "ab12cd", "--key", s.source[0].Placements[1]["urn"], "--reason", "Moved").wait(0)

	first := s.lodge(0, "run")
	want := compare.Field{Status: record.StatusNew, Derived: "unknown", Reported: "1990-12-25"}
	if diff := cmp.Diff(want, first.Records[0].Fields["date_of_birth"]); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	s.checkDiffering(s.lodge(0, "run"))
	if listed := s.start("override").wait(0).stdout.String(); !strings.Contains(listed, "From the passport") || !strings.Contains(listed, `"AB1 2CD"`) {
		t.Errorf("the list is:\n%s", listed)
	}

	values["date_of_birth"] = born
	s.save()
	if r := s.lodge(0, "run"); len(r.Changes) != 0 || len(r.Records) != 1 || r.Records[0].Problems[0].Code != "override_outdated" {
		t.Errorf("once the source changes, the run has %+v and %+v", r.Changes, r.Records)
	}
	s.start("override", sid, "date_of_birth", "--remove").wait(0)
	s.start("override", sid, "date_of_birth", "--remove").wait(0)
	s.checkDiffering(s.lodge(0, "run"), sid+" student amended date_of_birth:amended")
	s.checkInStep()
}

func TestExport(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{})
	s.source[0].SID, s.source[0].Values["provider_trainee_id"], s.source[0].Values["first_names"] = "007", "007", "=1+1"
	s.source[1].Values["email"], s.source[2].Values["employing_school_urn"] = "nowhere", "123456"
	for i := range s.source {
		s.source[i].Placements = s.source[i].Placements[:1]
	}
	s.save()
	s.lodge(3, "run")

	s.start("export", "trainees.csv").wait(2)
	s.start("export", "results.xlsx").wait(0)
	book, err := excelize.OpenFile(filepath.Join(s.dir, "results.xlsx"))
	s.must(err)
	defer book.Close()
	rows, err := book.GetRows("Results")
	s.must(err)
	var got []string
	for _, row := range slices.DeleteFunc(rows, func(row []string) bool { return row[0] == "degrees.csv" }) {
		got = append(got, strings.Join([]string{row[0], row[1], row[2], row[6], row[7]}, " "))
	}
	second, third := s.source[1].SID, s.source[2].SID
	want := []string{
		"source row sid result status",
		"placements.csv 2 007 passed unchanged", "placements.csv 3 " + second + " held new", "placements.csv 4 " + third + " passed new",
		"trainees.csv 2 007 passed unchanged", "trainees.csv 3 " + second + " error error", "trainees.csv 4 " + third + " refused new",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if text := s.start("export", "-", "--offline").wait(0).stdout.String(); !strings.Contains(text, "trainees.csv,2,'007,'=1+1 ") {
		t.Errorf("the CSV is:\n%s", text)
	}
}
