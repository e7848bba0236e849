package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/testenv"
)

func TestInitWorksAtOnceAgainstTheSandbox(t *testing.T) {
	t.Parallel()
	s := newBareSite(t)
	printed := s.start("init").wait(0).stdout.String()
	command := regexp.MustCompile(`lodge (sandbox --token \S+)`).FindStringSubmatch(printed)
	if command == nil {
		t.Fatalf("init did not say how to start the sandbox:\n%s", printed)
	}
	register := s.start(append(strings.Fields(command[1]), "--listen", "127.0.0.1:0")...)
	testenv.Eventually(t, "the sandbox to listen", func() bool { return strings.HasSuffix(register.stdout.String(), "\n") })
	s.env = map[string]string{"LODGE_REGISTER_URL": strings.TrimSpace(register.stdout.String())}

	if created := s.lodge(0, "run").Requests.Write; created < 5 {
		t.Errorf("the run made %d writes, want one for each of 5 trainees", created)
	}
	s.checkNothingLeft()
}

func TestInitOverwritesNothing(t *testing.T) {
	t.Parallel()
	s := newBareSite(t)
	s.write("placements.csv", "mine")
	s.write("register.token", "mine too")
	if got := s.start("init").wait(2).stderr.String(); !strings.Contains(got, "placements.csv already exists") {
		t.Errorf("the refusal does not name the file: %s", got)
	}
	if entries, _ := os.ReadDir(s.dir); len(entries) != 2 || s.read("placements.csv") != "mine" {
		t.Errorf("init changed the folder, which now holds %v", entries)
	}

	s.must(os.Remove(filepath.Join(s.dir, "placements.csv")))
	if printed := s.start("init").wait(0).stdout.String(); s.read("register.token") != "mine too" || strings.Contains(printed, "mine too") {
		t.Errorf("init replaced or showed the token:\n%s", printed)
	}
}

func TestInitFromTheMessyWorkbookReachesTheCleanPlan(t *testing.T) {
	t.Parallel()
	s := newBareSite(t)
	s.useExample("clean")
	want := s.lodge(0, "plan", "--period", "2026")
	s.useExample("workbook")
	s.must(os.Remove(filepath.Join(s.dir, "lodge.yaml")))
	s.start("init", "--from", "records.xlsx").wait(3)

	// What a person does: accept each suggestion, and supply the two things that the workbook does not say.
	accepted := regexp.MustCompile(`(?m)^( +)# (.+: ".+") +# TODO.*$`).ReplaceAllString(s.read("lodge.yaml"), "$1$2")
	s.write("lodge.yaml", strings.NewReplacer("# itt_aim:", "itt_aim: 202", "# funding_method:", "funding_method: 6").Replace(accepted))
	checkSamePlan(t, want, s.lodge(0, "plan", "--period", "2026"))
}
