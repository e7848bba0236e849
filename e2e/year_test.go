package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
)

func TestOutcomesReportsHistoryAndErasure(t *testing.T) {
	t.Parallel()
	s := newSite(t, 0, sandbox.Options{TRNAfter: sandbox.Never})
	// Last year's, so that their course has begun whatever the date is.
	last := (period - 1).String()
	s.source = sample.Generate(1, 3, period-1, sandbox.BuiltinSchools())
	for _, trainee := range s.source {
		trainee.Values["itt_end_date"] = (period - 1).End().Format(time.DateOnly)
	}
	s.source[2].Values["first_names"] = "=1+1"
	s.save()
	says := func(status int, want string, args ...string) {
		t.Helper()
		p := s.start(args...).wait(status)
		if text := p.stdout.String() + p.stderr.String(); !strings.Contains(text, want) {
			t.Errorf("lodge %v should say %q:\n%s", args, want, text)
		}
	}
	s.lodge(0, "run", "--period", last)

	held := s.sandbox.Trainees()
	trn, err := s.sandbox.IssueTRN(held[0].ID)
	s.must(err)
	says(3, "1 with a TRN and 2 without", "report", "trns", "--period", last)
	says(0, held[0].ID+","+trn+",trn_received", "export", "-", "--trns", "--period", last)
	says(0, ","+trn+",trn_received", "export", "-", "--period", last)
	for _, trainee := range held {
		_, err := s.sandbox.IssueTRN(trainee.ID)
		s.must(err)
	}

	var performance struct {
		Period   string
		Ready    bool
		Sections []struct {
			Name  string
			Rows  []struct{ SID string }
			Total struct{ Source, Submitted, Register int }
		}
	}
	s.must(json.Unmarshal([]byte(s.start("report", "performance", "--json", "--excel", "report.xlsx").wait(3).stdout.String()), &performance))
	overdue := performance.Sections[len(performance.Sections)-1]
	if performance.Period != last || performance.Ready || performance.Sections[0].Total.Register != 3 || overdue.Name != "no_outcome" || len(overdue.Rows) != 3 {
		t.Errorf("want last year's three trainees with no outcome, got %+v", performance)
	}
	book, err := excelize.OpenFile(filepath.Join(s.dir, "report.xlsx"))
	s.must(err)
	defer book.Close()
	rows, err := book.GetRows("End date passed, no outcome")
	s.must(err)
	if len(rows) != 4 || rows[3][0] != s.source[2].SID || !strings.HasPrefix(rows[3][1], "=1+1") {
		t.Errorf("the workbook has %q", rows)
	}
	says(2, "report.xlsx exists", "report", "--excel", "report.xlsx")
	says(2, "has no report", "report", "senses")

	ended := s.source[0].Values["itt_end_date"]
	s.source[0].Award(ended)
	s.source[1].Defer(ended)
	s.source[2].Withdraw(ended)
	s.save()
	run, writes := s.lodge(3, "run", "--period", last).Run, s.writes()
	if s.lodge(3, "approve", run, "--force"); s.writes() != writes {
		t.Fatal("an approval that named nothing sent an outcome")
	}
	if r := s.lodge(0, "approve", run, "--kind", "award,defer,withdraw"); r.Count(record.StateConfirmed) != 3 || s.writes() != writes+3 {
		t.Errorf("%d writes for %+v", s.writes()-writes, r.Changes)
	}
	s.must(sample.Check(s.source, s.sandbox.Trainees()))
	says(0, "Ready to sign off", "report", "performance")
	says(0, "nothing to do", "report", "website", "--period", last)

	sid := s.source[2].SID
	var history report.History
	s.must(json.Unmarshal([]byte(s.start("history", sid, "--json").wait(0).stdout.String()), &history))
	if sent := history.Events[len(history.Events)-1]; sent.Kind != record.KindWithdraw || sent.Run != run || sent.ApprovedBy == "" || sent.Reply["state"] != "withdrawn" {
		t.Errorf("the history ends with %+v", sent)
	}
	says(0, "submitted withdraw student", "history", sid)
	says(0, "Nothing stood submitted", "history", sid, "--as-of", "2001-01-01")
	says(0, "withdrawal_date:", "history", sid, "--as-of", "2099-01-01")
	says(2, "takes a date", "history", sid, "--as-of", "14/10/2026")
	says(2, "check the SID", "history", "nobody")

	says(2, "nothing to erase", "forget", "nobody")
	says(0, "Erased", "forget", sid)
	says(0, "already been erased", "forget", sid)
	says(0, "Everything else that Lodge held was erased", "history", sid)
	says(0, "[forgotten]", "run", "--period", last)
	says(0, "reads the rows", "forget", sid, "--undo")
	s.lodge(0, "run", "--period", last)
	if s.checkNothingLeft("--period", last); s.writes() != writes+3 {
		t.Errorf("erasing and undoing it cost %d writes", s.writes()-writes-3)
	}
}
