package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
)

// newBareSite returns a site with no files, whose Register's address is in the environment.
func newBareSite(t *testing.T) *site {
	t.Helper()
	s := newSite(t, 0, sandbox.Options{})
	_, rest, _ := strings.Cut(s.read("lodge.yaml"), "url: ")
	s.env["LODGE_REGISTER_URL"], _, _ = strings.Cut(rest, "\n")
	s.env["LODGE_REGISTER_TOKEN"] = token
	for _, name := range []string{"lodge.yaml", "register.token", "trainees.csv", "degrees.csv", "placements.csv"} {
		s.must(os.Remove(filepath.Join(s.dir, name)))
	}
	return s
}

func (s *site) read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.dir, name))
	s.must(err)
	return string(content)
}

// useExample replaces the site's settings with an example's, and keeps its ledger.
func (s *site) useExample(name string) {
	s.t.Helper()
	s.must(os.RemoveAll(filepath.Join(s.dir, "lodge.yaml")))
	s.must(os.CopyFS(s.dir, os.DirFS(filepath.Join(testenv.ModuleRoot(s.t), "examples", name))))
}

// checkSamePlan compares everything but where each record was read.
func checkSamePlan(t *testing.T, want, got *report.Report) {
	t.Helper()
	options := cmp.Options{cmpopts.IgnoreUnexported(report.Subject{}, report.Change{}), cmpopts.IgnoreFields(report.Record{}, "Origin"), cmpopts.IgnoreFields(report.Change{}, "ID")}
	if diff := cmp.Diff(want.Records, got.Records, options) + cmp.Diff(want.Changes, got.Changes, options) + cmp.Diff(want.Notices, got.Notices); diff != "" {
		t.Errorf("the plan differs from that of the clean files (-clean +got):\n%s", diff)
	}
}

func TestExampleSourcesGiveThePlanOfTheCleanFiles(t *testing.T) {
	t.Parallel()
	for _, example := range []string{"database", "workbook"} {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			s := newBareSite(t)
			s.useExample("clean")
			clean := s.read("lodge.yaml")
			want := s.lodge(0, "plan", "--period", "2026")
			if len(want.Records) != 14 {
				t.Fatalf("the clean files give %d records, want 4 trainees, 4 degrees and 6 placements", len(want.Records))
			}

			s.useExample(example)
			if example == "database" {
				url := testenv.Database(t)
				conn, err := pgx.Connect(t.Context(), url)
				s.must(err)
				defer conn.Close(t.Context())
				_, err = conn.Exec(t.Context(), s.read("records.sql"))
				s.must(err)
				s.env["LODGE_REGISTER_SOURCE_URL"] = url
			}
			checkSamePlan(t, want, s.lodge(0, "plan", "--period", "2026"))

			s.lodge(0, "run", "--period", "2026")
			if held := len(s.sandbox.Trainees()); held != 4 {
				t.Errorf("Register holds %d trainees, want 4", held)
			}
			s.checkNothingLeft("--period", "2026")
			s.write("lodge.yaml", clean)
			s.checkNothingLeft("--period", "2026")
		})
	}
}

func TestAnUnmappedCodeIsReportedOnce(t *testing.T) {
	t.Parallel()
	s := newBareSite(t)
	s.useExample("workbook")
	s.write("lodge.yaml", strings.Replace(s.read("lodge.yaml"), ", Primary: 100511", "", 1))
	printed := strings.Join(strings.Fields(s.start("plan", "--period", "2026").wait(3).stdout.String()), " ")
	if strings.Count(printed, `"PRIMARY", which is not mapped`) != 1 || !strings.Contains(printed, "100511 (") {
		t.Errorf("want the code once, with its nearest label:\n%s", printed)
	}
}

func TestAMistakeInAMappingIsASettingsError(t *testing.T) {
	t.Parallel()
	s := newBareSite(t)
	s.useExample("workbook")
	s.write("lodge.yaml", strings.Replace(s.read("lodge.yaml"), "last_name:", "lastname:", 1))
	const want = "lodge.yaml line 13: register.source.trainees.columns.lastname is not a field: the nearest is last_name"
	if got := s.start("plan").wait(2).stderr.String(); !strings.Contains(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
