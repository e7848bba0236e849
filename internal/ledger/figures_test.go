package ledger

import (
	"sync"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
)

func (f fixture) figures() Figures {
	f.t.Helper()
	figures, err := f.Figures(f.t.Context(), []record.Period{period})
	must(f.t, err)
	return figures
}

func TestAWriteIsUnknownOnlyOnceItsAnswerIsOverdue(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	f.mustWin(run, claim(f.task(run)))
	if got := f.figures(); got.Unknown != 0 || got.Unfinished[record.RunRunning] != 1 || got.Periods[0].Succeeded != nil {
		t.Errorf("with a write on its way: %+v", got)
	}
	f.exec(`UPDATE lodge.intents SET deadline = now() - interval '1 second'`)
	south := testScope
	south.Institution = "south"
	if ours, theirs := f.figures(), openFixture(t, f.pool, south).figures(); ours.Unknown != 1 || theirs.Unknown != 0 || len(theirs.Periods) != 0 {
		t.Errorf("ours are %+v, and another institution's %+v", ours, theirs)
	}
}

func TestOnlyAWholeRunsFirstRestIsASuccess(t *testing.T) {
	f := newFixture(t)
	rest := func(run *Run) {
		t.Helper()
		_, err := f.Rest(t.Context(), run.ID)
		must(t, err)
	}
	waiting := f.plan(deletion("S1", "p1"), deletion("S2", "p2"))
	rest(waiting)
	first := f.figures()
	if first.Proposals != 2 || first.Periods[0].Succeeded == nil || first.Periods[0].Changes[record.StateProposed] != 2 {
		t.Fatalf("with two proposals: %+v", first)
	}

	// None of these has read the whole source again.
	f.answer(waiting, record.Reject, record.Selection{})
	rest(waiting)
	_, err := f.FailRun(t.Context(), period, "test", "source_unreadable", "")
	must(t, err)
	rest(f.planFor(record.Request{Period: period, SIDs: []string{"S3"}}))
	got := f.figures()
	if p := got.Periods[0]; got.Proposals != 0 || got.NextExpiry != nil ||
		!p.Succeeded.Equal(*first.Periods[0].Succeeded) || p.State != record.RunFailed || p.Changes[record.StateRejected] != 2 {
		t.Errorf("got %+v, want the first success, the failure and the rejections", got)
	}
}

func TestWaitsOnTheRateLimitThatOverlapCountOnce(t *testing.T) {
	const wait = 400 * time.Millisecond
	f := newFixture(t)
	began := time.Now()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			budget := f.Budget(0)
			budget.Block(t.Context(), wait)
			if err := budget.Take(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if got, took := f.figures().RateWait, time.Since(began); got < wait/2 || got > took {
		t.Errorf("%s is counted of %s, in which eight waited %s", got, took, wait)
	}
}
