package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

func TestASupersededRunSendsNothingMore(t *testing.T) {
	t.Parallel()
	s, v := newValvedSite(t, 10)
	o := s.operate()
	oldCommand, old := v.stallRun()

	// Only the old run still has the last trainee, and Register cannot delete one.
	s.source = s.source[:9]
	s.save()
	newCommand, successor := s.launchRun()
	v.open()

	if r := oldCommand.wait(1).report(); r.State != record.RunSuperseded || r.Successor != successor {
		t.Errorf("the old run is %s, succeeded by %q; want superseded by %s", r.State, r.Successor, successor)
	}
	if r := newCommand.wait(0).report(); r.Requests.Write != 9-writesAtOnce {
		t.Errorf("the new run made %d writes, want all but the %d that were in flight", r.Requests.Write, writesAtOnce)
	}
	o.awaitClosed(old, "superseded")
	s.lodge(1, "retry", old)
	s.wantWritesEver(9)
	s.checkInStep()
}

func TestApprovingMondaysRunReachesOnlyItsOwnProposalsOnTuesday(t *testing.T) {
	t.Parallel()
	s := newSite(t, 4, sandbox.Options{})
	o := s.operate()
	s.lodge(0, "run")
	putBack := s.source[1].Placements
	monday := s.runToProposals(0, 1)

	// A waiting run blocks nothing, and a run for one student takes the place of none.
	s.source[3].Values["email"] = "changed@example.org"
	s.save()
	s.wantRunToBe(s.lodge(0, "run", "--sid", s.source[3].SID), record.RunCompleted, changeTally{record.StateConfirmed: 1})
	s.wantRunToBe(s.status(monday.Run), record.RunAwaitingApproval, changeTally{record.StateProposed: 2})

	s.source[1].Placements = putBack
	tuesday := s.runToProposals(2)
	o.awaitClosed(monday.Run, "superseded")
	if tuesday.Changes[0].ID != monday.Changes[0].ID {
		t.Errorf("the same proposal has ID %s, then %s", monday.Changes[0].ID, tuesday.Changes[0].ID)
	}

	s.lodge(2, "approve", monday.Run, tuesday.Changes[1].ID)
	r := s.lodge(3, "approve", monday.Run, "--force")
	s.wantRunToBe(r, record.RunAwaitingApproval, changeTally{record.StateConfirmed: 1, record.StateProposed: 1})
	if r.Run != tuesday.Run || r.Changes[0].State != record.StateConfirmed {
		t.Errorf("got run %s with %+v, want %s with Monday's delete confirmed", r.Run, r.Changes, tuesday.Run)
	}
	s.wantDeletesEver(1)

	s.lodge(0, "approve", tuesday.Run)
	s.checkInStep()
}

func TestTwoPeriodsTakeTurns(t *testing.T) {
	t.Parallel()
	s, v := newValvedSite(t, 8)
	earlier := period - 1
	lastYear := sample.Generate(1, 12, earlier, sandbox.BuiltinSchools())[8:]
	s.must(sample.WriteCSV(filepath.Join(s.dir, period.String()), s.source))
	s.must(sample.WriteCSV(filepath.Join(s.dir, earlier.String()), lastYear))
	s.env["LODGE_REGISTER_SOURCE_TRAINEES_FILE"] = "{period}/trainees.csv"
	s.env["LODGE_REGISTER_SOURCE_DEGREES_FILE"] = "{period}/degrees.csv"
	s.env["LODGE_REGISTER_SOURCE_PLACEMENTS_FILE"] = "{period}/placements.csv"
	o := s.operate()

	first, _ := v.stallRun()
	requests := len(s.sandbox.Requests())
	second, queued := s.launchRun("--period", earlier.String())
	o.awaitRest(queued, "queued")
	if made := s.sandbox.Requests()[requests:]; len(made) > 0 {
		t.Errorf("the queued run made requests: %+v", made)
	}
	v.open()
	first.wait(0)
	second.wait(0)

	arrivals := s.sandbox.Trainees()
	s.must(sample.Check(s.source, arrivals[:len(s.source)]))
	s.source = slices.Concat(s.source, lastYear)
	s.checkInStep()
	s.checkNothingLeft("--period", earlier.String())
}
