package ledger

import (
	"maps"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
)

const day = 24 * time.Hour

func (f fixture) pass(d time.Duration) {
	f.t.Helper()
	f.exec(`UPDATE lodge.proposals SET expires_at = expires_at - $1::interval`, d)
}

func (f fixture) rest(run *Run) time.Duration {
	f.t.Helper()
	untilExpiry, err := f.Rest(f.t.Context(), run.ID)
	must(f.t, err)
	return untilExpiry
}

func (f fixture) wantState(run *Run, want record.State) {
	f.t.Helper()
	if got := f.change(run).State; got != want {
		f.t.Errorf("the change is %s, want %s", got, want)
	}
}

func TestAProposalKeepsItsIDAndAgeWhileItsContentIsTheSame(t *testing.T) {
	f := newFixture(t)
	first := f.change(f.plan(deletion("S1", "p1"))).ID
	f.pass(10 * day)

	same := f.plan(deletion("S1", "p1"))
	if id, left := f.change(same).ID, f.rest(same).Round(time.Hour); id != first || left != 4*day {
		t.Errorf("repeated: ID %s with %s left, want %s with four days", id, left, first)
	}
	altered := f.plan(deletion("S1", "p2"))
	if id, left := f.change(altered).ID, f.rest(altered).Round(time.Hour); id == first || left != ProposalLife {
		t.Errorf("altered: ID %s with %s left, want a new one with its whole life", id, left)
	}
	if id := f.change(f.plan(deletion("S1", "p1"))).ID; id == first {
		t.Error("a proposal that had lapsed came back with its old ID")
	}
}

func TestSilenceExpiresAProposalAndTheNextRunAsksAfresh(t *testing.T) {
	f := newFixture(t)
	run := f.plan(deletion("S1", "p1"))
	f.rest(run)
	f.pass(ProposalLife)

	if answer := f.answer(run, record.Approve, record.Selection{}); len(answer.Covered) != 0 || answer.Refusal == "" {
		t.Errorf("a late approval covered %v, refusal %q", answer.Covered, answer.Refusal)
	}
	f.wantState(run, record.StateExpired)
	if f.rest(run); f.reload(run.ID).State != record.RunCompleted {
		t.Errorf("the run is %s, want completed", f.reload(run.ID).State)
	}
	next := f.plan(deletion("S1", "p1"))
	if f.wantState(next, record.StateProposed); f.change(next).ID == f.change(run).ID {
		t.Error("the new proposal has the expired one's ID")
	}
}

func TestARejectionOutlastsExpiryAndIsApprovedOnlyByName(t *testing.T) {
	f := newFixture(t)
	f.answer(f.plan(deletion("S1", "p1")), record.Reject, record.Selection{})
	f.pass(2 * ProposalLife)
	run := f.plan(deletion("S1", "p1"))
	f.answer(run, record.Approve, record.Selection{Force: true})
	f.wantState(run, record.StateRejected)
	f.answer(run, record.Approve, record.Selection{Changes: []string{f.change(run).ID}})
	f.wantState(run, record.StateApproved)
}

func TestWhatBecomesOfAnUnusedApproval(t *testing.T) {
	for name, c := range map[string]struct {
		between func(fixture, *Run)
		flags   []record.Flag
		want    record.State
	}{
		"it reaches the successor":       {between: func(fixture, *Run) {}, want: record.StateApproved},
		"it lapses when a flag is added": {between: func(fixture, *Run) {}, flags: []record.Flag{"mass_delete"}, want: record.StateProposed},
		"it expires":                     {between: func(f fixture, _ *Run) { f.pass(ProposalLife) }, want: record.StateProposed},
		"cancelling withdraws it": {want: record.StateProposed, between: func(f fixture, run *Run) {
			_, err := f.Halt(f.t.Context(), run.ID, record.RunCancelled, "", "")
			must(f.t, err)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			run := f.plan(deletion("S1", "p1"))
			f.answer(run, record.Approve, record.Selection{})
			f.wantState(run, record.StateApproved)
			c.between(f, run)
			f.wantState(f.plan(deletion("S1", "p1", c.flags...)), c.want)
		})
	}
}

func TestAnAnswerCoversOnlyWhatItsRunHadSeenAndIsTakenOnce(t *testing.T) {
	f := newFixture(t)
	run := f.plan(deletion("S1", "p1"), deletion("S2", "p2"))
	first := f.change(run)
	answer := &Answer{Run: run.ID, Verdict: record.Approve, By: "test"}
	must(t, f.RecordAnswer(t.Context(), answer))
	for _, seen := range []int64{first.Seq, Now} {
		taken, err := f.TakeAnswer(t.Context(), run.ID, answer.ID, record.Approve, seen)
		if err != nil || len(taken.Covered) != 1 || taken.Covered[0] != first.ID {
			t.Errorf("covered %v, error %v; want only %s", taken.Covered, err, first.ID)
		}
	}
}

func TestARejectionStopsAnotherRunsApprovalThatIsStillUnsent(t *testing.T) {
	for _, inFlight := range []bool{false, true} {
		t.Run(map[bool]string{false: "about to be claimed", true: "sent in vain"}[inFlight], func(t *testing.T) {
			f := newFixture(t)
			whole := f.plan(deletion("S1", "p1"))
			single := f.planFor(record.Request{Period: period, SIDs: []string{"S1"}}, deletion("S1", "p1"))
			f.answer(whole, record.Approve, record.Selection{})
			must(t, f.Release(t.Context(), whole.ID, []string{f.change(whole).ID}, nil, "", ""))
			f.takeTurn(whole)
			task := f.task(whole)
			step := claim(task)
			task.Changes[0].State, step.Changes = record.StateSending, task.Changes
			if inFlight {
				f.mustWin(whole, step)
			}

			f.answer(single, record.Reject, record.Selection{})
			if won, err := f.commit(whole, step); won || err != nil {
				t.Errorf("a claim planned before the rejection: won %t, error %v; want it to lose", won, err)
			}
			if c := f.change(whole); c.Approved || !inFlight && c.State != record.StateRejected {
				t.Errorf("the change is %s, approved %t; want the approval withdrawn", c.State, c.Approved)
			}
		})
	}
}

func TestARunsStatesAreCountedAlikeBeforeAndAfterItRests(t *testing.T) {
	f := newFixture(t)
	held := record.Change{Entity: "placement", SID: "S3", Kind: record.KindCreate, State: record.StateHeld}
	run := f.plan(creation("S1"), deletion("S2", "p1"), held)
	f.exec(`UPDATE lodge.changes SET state = 'confirmed' WHERE state = 'ready'`)
	f.exec(`UPDATE lodge.tasks SET pending = false`)
	want := map[record.State]int{record.StateConfirmed: 1, record.StateProposed: 1, record.StateHeld: 1}
	for _, state := range []record.RunState{record.RunRunning, record.RunAwaitingApproval} {
		got, err := f.States(t.Context(), run.ID)
		must(t, err)
		if is := f.reload(run.ID).State; is != state || !maps.Equal(got, want) {
			t.Errorf("while %s: %v, want %v while %s", is, got, want, state)
		}
		f.rest(run)
	}
}
