package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/workflows"
)

// pauseByExpiredToken makes a run whose token stops working after its first few writes.
func (v *valve) pauseByExpiredToken() (run string) {
	v.site.t.Helper()
	p, run := v.stallRun()
	v.site.sandbox.SetToken(renewedToken)
	v.open()
	if r := p.wait(1).report(); r.State != record.RunPaused || r.Code != "unauthorized" {
		v.site.t.Fatalf("the run is %s for %q, want paused for its token", r.State, r.Code)
	}
	return run
}

var renewedToken = strings.ReplaceAll(token, "0", "9")

func TestAPausedRunIsFoundInTemporalAndFinishesOnARetrySignal(t *testing.T) {
	t.Parallel()
	const n = 10
	s, v := newValvedSite(t, n)
	o := s.operate()
	run := v.pauseByExpiredToken()

	// This finds nothing unless the workflow and the embedded server agree on all four names.
	query := fmt.Sprintf("LodgeInstitution = 'test-university' AND LodgeReturn = 'register' AND LodgePeriod = '%s' AND LodgeStage = 'paused'", period)
	var found []struct {
		Execution struct{ WorkflowID string }
		Memo      struct{ Fields map[string]workflows.Status }
	}
	testenv.Eventually(t, "the search to find the run", func() bool {
		return json.Unmarshal([]byte(o.cli("list", "--query", query, "--output", "json")), &found) == nil && len(found) > 0
	})
	if len(found) != 1 || found[0].Execution.WorkflowID != run {
		t.Fatalf("the search found %+v, want only %s", found, run)
	}
	listed, r := found[0].Memo.Fields[workflows.QueryStatus], s.status(run)
	if listed.Code != "unauthorized" || listed.Records["student"][record.StatusNew] != n ||
		listed.Changes[record.StateConfirmed] != r.Count(record.StateConfirmed) || listed.Changes[record.StateReady] != r.Count(record.StateReady) {
		t.Errorf("Temporal lists it as %+v, unlike `lodge status`", listed)
	}
	// The UI's page for the run shows the answer to this query.
	if page := o.cli("metadata", "--workflow-id", run); !strings.Contains(page, fmt.Sprintf("student: %d new", n)) {
		t.Errorf("the run's details lack its counts:\n%s", page)
	}

	o.signal(run, "retry")
	o.awaitRest(run, "paused")
	s.write("register.token", renewedToken)
	o.signal(run, "retry")
	o.awaitClosed(run, "completed")
	s.checkInStep()
}

func TestResettingARunSendsNothingTwice(t *testing.T) {
	t.Parallel()
	const n = 3 * writesAtOnce
	s, v := newValvedSite(t, n)
	o := s.operate()

	// While it is paused.
	run := v.pauseByExpiredToken()
	before := o.awaitRest(run, "paused")
	refused := s.writes() - writesAtOnce
	o.resetToStart(run)
	if after := o.awaitRest(run, "paused"); fmt.Sprint(after.Status) != fmt.Sprint(before.Status) {
		t.Errorf("after a reset Temporal shows %+v, want %+v", after.Status, before.Status)
	}

	// While it has writes in flight.
	s.write("register.token", renewedToken)
	v.holdWrites()
	o.signal(run, "retry")
	v.awaitHeld(writesAtOnce)
	o.resetToStart(run)
	v.open()
	o.awaitClosed(run, "completed")

	// When it is over.
	o.resetToStart(run)
	o.awaitClosed(run, "completed")
	s.wantWritesEver(n + refused)
	s.checkInStep()
}

func TestResettingARunApprovesNothingNew(t *testing.T) {
	t.Parallel()
	s, v := newValvedSite(t, 3)
	o := s.operate()
	s.lodge(0, "run")
	// The two placements of a trainee who has gone are flagged.
	absent := s.source[2]
	s.source = s.source[:2]
	s.obsoleteLastPlacements(0)

	v.holdEverything()
	p, run := s.launchRun()
	v.awaitHeld(1)
	o.signal(run, "approve")
	o.signal(run, "approve", `{"force": true}`)
	v.open()
	p.wait(3)

	resetLeaves := func(want changeTally) {
		t.Helper()
		o.awaitRest(run, "awaiting_approval")
		o.resetToStart(run)
		if seen := o.awaitRest(run, "awaiting_approval"); seen.Refused == "" {
			t.Error("no old signal was refused, so none can have been reapplied")
		}
		s.wantRunToBe(s.status(run), record.RunAwaitingApproval, want)
		s.wantDeletesEver(want[record.StateConfirmed])
	}
	resetLeaves(changeTally{record.StateProposed: 3})
	o.signal(run, "approve")
	resetLeaves(changeTally{record.StateConfirmed: 1, record.StateProposed: 2})

	s.source = append(s.source, absent)
	s.save()
	s.lodge(0, "run")
	o.awaitClosed(run, "superseded")
	o.resetToStart(run)
	o.awaitClosed(run, "superseded")
	s.wantDeletesEver(1)
	s.checkInStep()
}
