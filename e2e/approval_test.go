package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
)

// obsoleteLastPlacements takes one placement from each of the given trainees in the source.
func (s *site) obsoleteLastPlacements(trainees ...int) {
	s.t.Helper()
	for _, i := range trainees {
		s.source[i].Placements = s.source[i].Placements[:len(s.source[i].Placements)-1]
	}
	s.save()
}

// runToProposals does the same, and returns the run that waits to delete them.
func (s *site) runToProposals(trainees ...int) *report.Report {
	s.t.Helper()
	s.obsoleteLastPlacements(trainees...)
	r := s.lodge(3, "run")
	if r.State != record.RunAwaitingApproval || r.Count(record.StateProposed) < len(trainees) {
		s.t.Fatalf("run is %s with changes %+v, want it waiting with proposals", r.State, r.Changes)
	}
	return r
}

func TestNoDeleteIsSentBeforeApproval(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{})
	o := s.operate()
	s.lodge(0, "run")

	for i, approve := range []func(run string){
		func(run string) { s.lodge(0, "approve", run) },
		func(run string) { o.signal(run, "approve") },
		func(run string) { o.signalFromUI(run, "approve") },
	} {
		// A ready change does not wait for a proposal, even the same trainee's.
		s.source[i].Values["email"] = fmt.Sprintf("changed.%d@example.org", i)
		r := s.runToProposals(i)
		s.wantRunToBe(r, record.RunAwaitingApproval, changeTally{record.StateConfirmed: 1, record.StateProposed: 1})
		o.awaitRest(r.Run, "awaiting_approval")
		s.wantDeletesEver(i)

		approve(r.Run)
		o.awaitClosed(r.Run, "completed")
		s.wantDeletesEver(i + 1)
		// Saying so again is safe.
		s.wantRunToBe(s.lodge(0, "approve", r.Run), record.RunCompleted, changeTally{record.StateConfirmed: 2})
		s.checkInStep()
	}
}

func TestARejectedProposalStaysRejectedUntilApprovedByName(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{})
	o := s.operate()
	s.lodge(0, "run")
	first := s.runToProposals(0, 1)
	one, other := first.Changes[0].ID, first.Changes[1].ID

	s.wantRunToBe(s.lodge(3, "reject", first.Run, one), record.RunAwaitingApproval, changeTally{record.StateRejected: 1, record.StateProposed: 1})
	o.signal(first.Run, "reject")
	o.awaitClosed(first.Run, "completed")

	second := s.lodge(0, "run")
	s.wantRunToBe(second, record.RunCompleted, changeTally{record.StateRejected: 2})
	s.wantRunToBe(s.lodge(0, "approve", second.Run, "--force"), record.RunCompleted, changeTally{record.StateRejected: 2})
	o.awaitClosed(second.Run, "completed")
	s.wantDeletesEver(0)

	s.wantRunToBe(s.lodge(0, "approve", second.Run, one), record.RunCompleted, changeTally{record.StateRejected: 1, record.StateConfirmed: 1})
	s.wantDeletesEver(1)
	s.wantRunToBe(s.lodge(0, "approve", first.Run, other), record.RunCompleted, changeTally{record.StateConfirmed: 2})
	s.checkInStep()
}

func TestAFlaggedProposalNeedsNamingOrForce(t *testing.T) {
	t.Parallel()
	s := newSite(t, 4, sandbox.Options{})
	s.env["LODGE_REGISTER_MASS_DELETE_COUNT"] = "4"
	o := s.operate()
	s.lodge(0, "run")
	r := s.runToProposals(0, 1, 2, 3)

	s.lodge(3, "approve", r.Run)
	s.lodge(3, "approve", r.Run, "--kind", "delete")
	s.lodge(2, "approve", r.Run, "nosuchid")
	o.signal(r.Run, "approve")
	if seen := o.awaitRest(r.Run, "awaiting_approval"); !strings.Contains(seen.Refused, "flagged") {
		t.Errorf("Temporal explains the bare signal with %q, want a word on flags", seen.Refused)
	}
	s.wantDeletesEver(0)

	s.lodge(3, "approve", r.Run, r.Changes[0].ID)
	s.wantDeletesEver(1)
	o.signal(r.Run, "approve", fmt.Sprintf(`{"changes": [%q]}`, r.Changes[1].ID))
	if seen := o.awaitRest(r.Run, "awaiting_approval"); seen.Refused != "" {
		t.Errorf("after a good signal, Temporal still says %q", seen.Refused)
	}
	s.wantDeletesEver(2)
	s.wantRunToBe(s.lodge(0, "approve", r.Run, "--force"), record.RunCompleted, changeTally{record.StateConfirmed: 4})
	s.checkInStep()
}

func TestAnEarlyOrMalformedSignalIsRefusedVisibly(t *testing.T) {
	t.Parallel()
	s, v := newValvedSite(t, 2)
	o := s.operate()
	s.lodge(0, "run")
	s.obsoleteLastPlacements(0)

	v.holdEverything()
	p, run := s.launchRun()
	v.awaitHeld(1)
	o.signal(run, "approve")
	s.lodge(1, "approve", run)
	v.open()
	p.wait(3)
	if seen := o.awaitRest(run, "awaiting_approval"); !strings.Contains(seen.Refused, "when it was sent") {
		t.Errorf("Temporal explains the early signal with %q", seen.Refused)
	}

	malformed := [][]string{{`"yes"`}, {`{"changes": []}`}, {`{"change": ["abc"]}`}, {`{}`, `{"changes": ["abc"]}`}}
	for _, inputs := range malformed {
		o.signal(run, "approve", inputs...)
		if seen := o.awaitRest(run, "awaiting_approval"); !strings.Contains(seen.Refused, "payload") {
			t.Errorf("Temporal explains the payload %s with %q", inputs, seen.Refused)
		}
	}
	o.signal(run, "approve", `{"answer": "madeup"}`)
	if seen := o.awaitRest(run, "awaiting_approval"); !strings.Contains(seen.Refused, "no answer") {
		t.Errorf("Temporal explains a made-up answer with %q", seen.Refused)
	}
	s.wantDeletesEver(0)
	status := s.start("status", run).wait(3).stdout.String()
	if got, want := strings.Count(status, "Refused approve"), 1+len(malformed); got != want {
		t.Errorf("`lodge status` shows %d refusals, want %d:\n%s", got, want, status)
	}

	s.lodge(0, "approve", run)
	s.checkInStep()
}

func TestAWaitingRunSurvivesARestartOfEverything(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{})
	worker := s.serve("worker")
	s.lodge(0, "run")
	r := s.runToProposals(0, 1)

	stopped := s.liveStack(0)
	worker.signal(syscall.SIGTERM)
	worker.wait(0)
	if out := s.start("stack", "stop").wait(0).stdout.String(); strings.Contains(out, "using it") {
		t.Fatal(out)
	}
	// A signal, unlike `lodge approve`, reaches only a workflow that has itself survived.
	o := s.operate()
	o.signal(r.Run, "approve", fmt.Sprintf(`{"changes": [%q]}`, r.Changes[0].ID))
	o.awaitRest(r.Run, "awaiting_approval")
	s.wantDeletesEver(1)

	killed := s.liveStack(stopped.HostPID)
	o.server.signal(syscall.SIGKILL)
	<-o.server.exited
	s.must(syscall.Kill(killed.PostgresPID, syscall.SIGKILL))
	_ = syscall.Kill(killed.HostPID, syscall.SIGKILL) // it may already have followed PostgreSQL
	s.wantRunToBe(s.status(r.Run), record.RunAwaitingApproval, changeTally{record.StateConfirmed: 1, record.StateProposed: 1})

	o = s.operate()
	o.awaitRest(r.Run, "awaiting_approval")
	s.wantDeletesEver(1)
	o.signal(r.Run, "approve")
	o.awaitClosed(r.Run, "completed")
	s.wantDeletesEver(2)
	s.checkInStep()
}

func TestProposalsExpireAfterFourteenDays(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2, sandbox.Options{})
	o := s.operate()
	db, err := pgx.Connect(t.Context(), s.stackDatabaseURL(s.liveStack(0).PostgresPort, "lodge"))
	s.must(err)
	defer db.Close(t.Context())
	age := func(by string) {
		_, err := db.Exec(t.Context(), `UPDATE lodge.proposals SET expires_at = expires_at - $1::text::interval`, by)
		s.must(err)
	}
	expired := changeTally{record.StateExpired: 1}
	s.lodge(0, "run")

	// A later run does not make a proposal any younger, and an approval can come too late.
	first := s.runToProposals(0)
	age("335 hours")
	second := s.runToProposals()
	s.wantRunToBe(second, record.RunAwaitingApproval, changeTally{record.StateProposed: 1})
	age("1 hour")
	s.lodge(3, "approve", second.Run)
	o.awaitClosed(second.Run, "completed")
	s.wantRunToBe(s.status(second.Run), record.RunCompleted, expired)

	// The signal only makes the run read its deadline again. Its own timer does the rest.
	third := s.runToProposals()
	_, err = db.Exec(t.Context(), `UPDATE lodge.proposals SET expires_at = now() + interval '2 seconds'`)
	s.must(err)
	s.must(o.client.SignalWorkflow(t.Context(), third.Run, "", "retry", nil))
	o.awaitClosed(third.Run, "completed")
	s.wantRunToBe(s.status(third.Run), record.RunCompleted, expired)
	s.wantDeletesEver(0)

	ids := []string{first.Changes[0].ID, second.Changes[0].ID, third.Changes[0].ID}
	if ids[0] != ids[1] || slices.Contains(ids[:2], ids[2]) {
		t.Errorf("the proposal's IDs were %v, want a new one only after it expired", ids)
	}
	s.lodge(0, "approve", s.runToProposals().Run)
	s.checkInStep()
}
