package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
)

// differing lists the report's records and fields that are not Unchanged.
func differing(r *report.Report) []string {
	var found []string
	for _, entry := range r.Records {
		text := fmt.Sprintf("%s %s %s", entry.SID, entry.Entity, entry.Status)
		for _, name := range slices.Sorted(maps.Keys(entry.Fields)) {
			if status := entry.Fields[name].Status; status != record.StatusUnchanged {
				text += fmt.Sprintf(" %s:%s", name, status)
			}
		}
		found = append(found, text)
	}
	return found
}

func (s *site) checkDiffering(r *report.Report, want ...string) {
	s.t.Helper()
	if diff := cmp.Diff(want, differing(r)); diff != "" {
		s.t.Errorf("records (-want +got):\n%s", diff)
	}
}

func (s *site) registerURL() string {
	settings, err := os.ReadFile(filepath.Join(s.dir, "lodge.yaml"))
	s.must(err)
	_, url, _ := strings.Cut(string(settings), "url: ")
	url, _, _ = strings.Cut(url, "\n")
	return url
}

func TestOnlyWhatChangedIsSent(t *testing.T) {
	t.Parallel()
	s := newSite(t, 6, sandbox.Options{})
	graduate := s.source[slices.IndexFunc(s.source, func(t sample.Trainee) bool { return t.Degree["uk_degree"] != "" })]
	costs := func(writes int, args ...string) *report.Report {
		t.Helper()
		s.save()
		before := s.writes()
		r := s.lodge(0, args...)
		if got := s.writes() - before; got != writes || r.Requests.Write != writes {
			t.Errorf("lodge %v made %d writes and reported %d, want %d", args, got, r.Requests.Write, writes)
		}
		return r
	}

	if r := costs(0, "plan", "--offline"); r.State != record.RunPlanned || r.Requests.Read != 0 || r.Entities["student"][record.StatusNew] != 6 {
		t.Errorf("the offline plan is %+v", r.Summary)
	}
	for _, entry := range costs(1, "run", "--sid", graduate.SID).Records {
		if entry.SID != graduate.SID || entry.Status != record.StatusNew || entry.RemoteID == "" {
			t.Errorf("the run has %s %s as %s, with ID %q", entry.SID, entry.Entity, entry.Status, entry.RemoteID)
		}
	}
	costs(5, "run")
	rerun := costs(0, "run")
	s.checkDiffering(rerun)
	stored, fresh := s.lodge(0, "status", rerun.Run, "--all"), s.lodge(0, "plan", "--all")
	if a, b := slices.Sorted(slices.Values(differing(stored))), slices.Sorted(slices.Values(differing(fresh))); len(a) < 18 || !slices.Equal(a, b) {
		t.Errorf("with --all, status lists %v and plan %v", a, b)
	}

	graduate.Values["email"] = "changed@example.org"
	s.checkDiffering(costs(0, "plan"), graduate.SID+" student amended email:amended")
	s.checkDiffering(costs(1, "run"), graduate.SID+" student amended email:amended")
	graduate.Degree["grade"] = "05"
	s.checkDiffering(costs(1, "run"), graduate.SID+" degree amended grade:amended")
	graduate.Placements[0]["postcode"] = "AB1 2CD"
	s.checkDiffering(costs(1, "run"), graduate.SID+" placement amended postcode:amended")

	costs(4, "run", "--no-compare", "--sid", graduate.SID)
	s.checkInStep()
}

func TestADeletedPlacementComesBackNewAndAnEarlierOneIsSpared(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2, sandbox.Options{})
	both := s.source[0].Placements
	both[0]["start_date"] = (period - 1).End().Format("2006-01-02")
	s.save()
	s.lodge(0, "run")

	s.source[0].Placements = nil
	s.save()
	waiting := s.lodge(3, "run")
	s.checkDiffering(waiting, s.source[0].SID+" placement delete name:delete urn:delete")
	if got := waiting.Records[0].Key["urn"]; got != both[1]["urn"] {
		t.Errorf("the placement at %s is proposed, want only this period's at %s", got, both[1]["urn"])
	}
	s.lodge(0, "approve", waiting.Run)

	s.source[0].Placements = both
	s.save()
	back := s.lodge(0, "run")
	s.checkDiffering(back, s.source[0].SID+" placement new name:new postcode:new start_date:new urn:new")
	if id := back.Records[0].RemoteID; id == "" || id == waiting.Records[0].RemoteID {
		t.Errorf("its ID went from %q to %q", waiting.Records[0].RemoteID, id)
	}
	s.checkInStep()
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	s := newSite(t, 4, sandbox.Options{})
	bad, good := s.source[2].Values, maps.Clone(s.source[2].Values)
	bad["sex"], bad["last_name"] = "3", ""
	s.save()

	r := s.lodge(3, "run")
	entry := r.Records[slices.IndexFunc(r.Records, func(r report.Record) bool { return r.Status == record.StatusError })]
	if len(entry.Problems) != 2 || entry.Fields["last_name"].Derived != "NULL ERROR" || entry.Fields["sex"].Status != record.StatusError {
		t.Errorf("the row in error is %+v", entry)
	}
	for _, problem := range entry.Problems {
		if !strings.Contains(problem.Message, "trainees.csv line 4") || !strings.Contains(problem.Message, problem.Field) || problem.Code == "" {
			t.Errorf("the problem does not give line, field and rule: %+v", problem)
		}
	}
	s.must(sample.Check(slices.Delete(slices.Clone(s.source), 2, 3), s.sandbox.Trainees()))

	s.source[2].Values, s.source[0].Placements = good, s.source[0].Placements[:1]
	s.save()
	waiting := s.lodge(3, "run")
	writes := s.writes()
	s.write("empty.csv", "")
	s.write("short.csv", "sid,urn\nS1,100000\n")
	s.write("typo.yaml", "institution: test-university\nregistr: {}\n")
	for name, c := range map[string]struct {
		setting, value string
		args           []string
		status         int
		says           string
	}{
		"a missing file":       {"LODGE_REGISTER_SOURCE_PLACEMENTS_FILE", "absent.csv", nil, 1, "absent.csv"},
		"an empty file":        {"LODGE_REGISTER_SOURCE_PLACEMENTS_FILE", "empty.csv", nil, 1, "empty.csv"},
		"a missing column":     {"LODGE_REGISTER_SOURCE_PLACEMENTS_FILE", "short.csv", nil, 1, "start_date"},
		"a missing token":      {"LODGE_REGISTER_TOKEN_FILE", "absent.token", nil, 2, "absent.token"},
		"a duration sans unit": {"LODGE_REGISTER_TIMEOUT", "30", nil, 2, "register.timeout"},
		"another Register":     {"LODGE_REGISTER_URL", "http://127.0.0.1:1/api/v2026.1", nil, 2, "belongs to"},
		"a retired version":    {"LODGE_REGISTER_URL", strings.Replace(s.registerURL(), sandbox.APIVersion, "v2019.1", 1), nil, 1, "register.url"},
		"an unknown key":       {"", "", []string{"--config", "typo.yaml"}, 2, "registr"},
		"a wrong period":       {"", "", []string{"--period", "26/27"}, 2, "--period"},
		"an empty SID":         {"", "", []string{"--sid", ""}, 2, "--sid"},
		"an unknown flag":      {"", "", []string{"--dry-run"}, 2, "--dry-run"},
	} {
		if s.env = map[string]string{}; c.setting != "" {
			s.env[c.setting] = c.value
		}
		p := s.start(append([]string{"run"}, c.args...)...).wait(c.status)
		if said := p.stderr.String(); strings.Count(said, "\n") != 1 || !strings.Contains(said, c.says) || p.stdout.String() != "" {
			t.Errorf("%s: want one line about %s, got %q and %q", name, c.says, said, &p.stdout)
		}
	}
	s.env = map[string]string{}
	if r := s.lodge(3, "status", waiting.Run); r.State != record.RunAwaitingApproval || s.writes() != writes {
		t.Errorf("the waiting run is %s, after %d more writes", r.State, s.writes()-writes)
	}
	s.lodge(0, "approve", waiting.Run)
	s.checkInStep()
}

// The keys are a contract, so they are checked by name and not through the report's own types.
func TestJSONHasTheDocumentedKeys(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1, sandbox.Options{})
	var top map[string]json.RawMessage
	s.must(json.Unmarshal([]byte(s.start("plan", "--json").wait(0).stdout.String()), &top))
	has := func(raw json.RawMessage, keys ...string) map[string]json.RawMessage {
		t.Helper()
		var list []json.RawMessage
		if json.Unmarshal(raw, &list) == nil {
			raw = list[0]
		}
		var object map[string]json.RawMessage
		s.must(json.Unmarshal(raw, &object))
		for _, key := range keys {
			if value := string(object[key]); value == "" || value == "null" {
				t.Errorf("%s is missing from %s", key, raw)
			}
		}
		return object
	}
	whole, err := json.Marshal(top)
	s.must(err)
	has(whole, "run", "return", "period", "state", "entities", "requests", "records", "changes")
	has(has(top["entities"], "student", "degree", "placement")["degree"], "new", "amended", "unchanged", "delete", "error")
	has(top["requests"], "read", "write")
	first := has(top["records"], "entity", "sid", "key", "status", "remote_id", "fields", "problems")
	has(first["key"], "sid")
	has(has(first["fields"], "email")["email"], "status", "derived", "reported", "submitted")
	has(top["changes"], "id", "entity", "sid", "kind", "state", "flags", "code", "message")
	s.lodge(0, "run")
	s.checkInStep()
}

func TestDecisionsFromTheCommandLine(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{})
	var ids []string
	for _, trainee := range s.source[:2] {
		values := rules.TraineeEcho(trainee.Values)
		delete(values, "provider_trainee_id")
		delete(values, "hesa_id")
		id, err := s.sandbox.CreateTrainee(sandbox.NewTrainee{Values: values})
		s.must(err)
		ids = append(ids, id)
	}
	if text := s.start("run").wait(3).stdout.String(); !strings.Contains(text, "lodge link "+s.source[0].SID) || s.writes() != 0 {
		t.Errorf("after %d writes the run says:\n%s", s.writes(), text)
	}
	s.start("link", s.source[0].SID, ids[1]).wait(0)
	s.start("link", s.source[1].SID, ids[1]).wait(1)
	s.start("unlink", s.source[0].SID).wait(0)
	s.write("links.csv", fmt.Sprintf("SID;Trainee ID\r\n%s;%s\r\n%s;%s\r\n%s;new\r\n", s.source[0].SID, ids[0], s.source[1].SID, ids[1], s.source[2].SID))
	s.start("link", "--from", "links.csv").wait(0)
	s.lodge(0, "run")
	s.checkInStep()

	s.must(s.sandbox.EditTrainee(ids[0], record.Values{"email": "theirs@example.org"}))
	s.source[0].Values["email"] = "ours@example.org"
	s.save()
	if r := s.lodge(3, "run"); len(r.Changes) != 1 || r.Changes[0].Code != "conflict" {
		t.Errorf("changes are %+v, want one conflict", r.Changes)
	}
	s.start("resolve", s.source[0].SID, "emial", "--ours").wait(2)
	s.lodge(0, "resolve", s.source[0].SID, "email", "--ours")
	s.checkInStep()
}

func TestDemo(t *testing.T) {
	t.Parallel()
	// The site's Register stands for a real one, which the environment names and the demo must not touch.
	s := newSite(t, 0, sandbox.Options{})
	scratch := filepath.Join(s.dir, "scratch")
	s.must(os.Mkdir(scratch, 0o700))
	s.env = map[string]string{"LODGE_REGISTER_URL": s.registerURL(), "LODGE_REGISTER_TOKEN": token, "TMPDIR": scratch}

	text := s.start("demo", "--exit", "--trainees", "5").wait(0).stdout.String()
	for _, want := range []string{"5 writes", "nothing to send", "~ amend student", "Needs approval (1)", "holds exactly what the source does"} {
		if !strings.Contains(text, want) {
			t.Errorf("the demo does not say %q:\n%s", want, text)
		}
	}
	left, err := os.ReadDir(scratch)
	if s.must(err); len(left) > 0 || len(s.sandbox.Requests()) > 0 {
		t.Errorf("the demo left %v, and made %d requests to the configured Register", left, len(s.sandbox.Requests()))
	}
}
