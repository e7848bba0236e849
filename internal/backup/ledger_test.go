package backup_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sandbox"
)

func writes(w *registertest.World) int {
	_, n, _ := w.Sandbox.Counts()
	return n
}

func wantWrites(t *testing.T, w *registertest.World, want int) {
	t.Helper()
	if got := writes(w); got != want {
		t.Errorf("Register has had %d writes, want %d", got, want)
	}
}

func TestNothingIsSentTwiceAfterABackupOfARunUnderWay(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		// fault leaves a write in flight at the backup. wasted is 1 if Register did not apply it.
		fault  sandbox.Fault
		wasted int
	}{{"", 0}, {sandbox.FaultLostReply, 0}, {sandbox.FaultLateWrite, 0}, {sandbox.FaultErrorBefore, 1}} {
		for _, carriedOn := range []bool{false, true} {
			t.Run(fmt.Sprintf("fault %q, carried on %t", c.fault, carriedOn), func(t *testing.T) {
				t.Parallel()
				w := registertest.New(t, 4)
				all := w.Source
				w.Source = all[:2]
				w.Run()
				// Register would duplicate a placement that was sent again.
				for i := range 2 {
					all[i].Placements = append(all[i].Placements, record.Values{"name": "Sample Nursery", "start_date": fmt.Sprintf("%d-04-06", registertest.Period+1)})
				}
				w.Source = all
				want := writes(w) + 4 + c.wasted

				run := w.Start(record.Request{})
				_, err := w.Engine.Plan(t.Context(), run)
				must(t, err)
				next, err := w.Engine.Next(t.Context(), run)
				must(t, err)
				if c.fault != "" {
					w.Sandbox.FailNext(c.fault)
					_, err = w.Engine.Submit(t.Context(), run, next.Batches[0][:1])
					must(t, err)
				}
				file := ledgerOf(t, w).backUp(ledger.Schema)
				if carriedOn {
					w.Drive(run)
				}

				if stopped := restoreLedger(t, w, file).Stopped; !slices.Equal(stopped, []string{run}) {
					t.Errorf("it stopped %q, want %s", stopped, run)
				}
				// An outside Temporal may still have the workflow.
				if old := w.Drive(run); old.State != record.RunCancelled || old.Code != ledger.CodeRestored {
					t.Errorf("the run is %s (%s)", old.State, old.Code)
				}
				w.Run()
				w.CheckInStep()
				wantWrites(t, w, want)
			})
		}
	}
}

func waitingToDelete(t *testing.T) (w *registertest.World, run string) {
	w = registertest.New(t, 2)
	w.Run()
	w.Source[0].Placements = w.Source[0].Placements[:1]
	return w, w.Run().ID
}

func TestAWaitingProposalIsSentOnceWhicheverLedgerApprovesIt(t *testing.T) {
	t.Parallel()
	for _, approvedSince := range []bool{false, true} {
		w, run := waitingToDelete(t)
		file, want := ledgerOf(t, w).backUp(ledger.Schema), writes(w)+1
		if approvedSince {
			w.Answer(run, record.Approve, record.Selection{})
		}
		restoreLedger(t, w, file)
		if outcome := w.Answer(run, record.Approve, record.Selection{}); outcome.State != record.RunCompleted {
			t.Errorf("the run is %s: %+v", outcome.State, outcome.Changes)
		}
		wantWrites(t, w, want)
		w.Run()
		w.CheckInStep()
		wantWrites(t, w, want)
	}
}

func TestAnApprovalNotYetCarriedOutMustBeGivenAgain(t *testing.T) {
	t.Parallel()
	for _, taken := range []bool{false, true} {
		w, run := waitingToDelete(t)
		proposal, before := w.Outcome(run).Changes[0].ID, writes(w)
		answer := &ledger.Answer{Run: run, Verdict: record.Approve, By: "test"}
		must(t, w.Engine.Ledger.RecordAnswer(t.Context(), answer))
		signal := func() {
			_, err := w.Engine.Decide(t.Context(), run, engine.Signal{ID: answer.ID, Verdict: record.Approve, Recorded: true})
			must(t, err)
		}
		if taken {
			signal()
		}
		// The person may have taken it back after this.
		restoreLedger(t, w, ledgerOf(t, w).backUp(ledger.Schema))
		signal()
		w.Drive(run)
		again := w.Run()
		if c := again.Changes[0]; c.State != record.StateProposed || c.ID != proposal {
			t.Errorf("taken %t: change %s is %s, want %s proposed", taken, c.ID, c.State, proposal)
		}
		wantWrites(t, w, before)
		w.Answer(again.ID, record.Approve, record.Selection{})
		w.CheckInStep()
	}
}
