package ledger

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/testenv"
)

// waitingForLocks waits until that many transactions are queued behind another.
func (f fixture) waitingForLocks(want int) {
	f.t.Helper()
	testenv.Eventually(f.t, "the commits to wait for a lock", func() bool {
		var waiting int
		must(f.t, f.pool.QueryRow(f.t.Context(),
			`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`).Scan(&waiting))
		return waiting == want
	})
}

func TestOnlyOneOfTheCommitsRacingForASubjectWins(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	// Holding the row makes sure that they all overlap.
	gate, err := f.pool.Begin(t.Context())
	must(t, err)
	defer gate.Rollback(t.Context())
	_, err = gate.Exec(t.Context(), `SELECT FROM lodge.subjects FOR UPDATE`)
	must(t, err)

	const racers = 4
	var winners atomic.Int32
	var all sync.WaitGroup
	for range racers {
		step := claim(f.task(run))
		step.Versions = []record.Version{version("S1", "a")}
		all.Go(func() {
			if won, err := f.commit(run, step); err != nil {
				t.Error(err)
			} else if won {
				winners.Add(1)
			}
		})
	}
	f.waitingForLocks(racers)
	must(t, gate.Rollback(t.Context()))
	all.Wait()

	var versions int
	must(t, f.pool.QueryRow(t.Context(), `SELECT count(*) FROM lodge.submitted`).Scan(&versions))
	if winners.Load() != 1 || f.inFlight() != 1 || versions != 1 {
		t.Errorf("%d won, %d writes in flight, %d versions; want one of each", winners.Load(), f.inFlight(), versions)
	}
}

func TestALateOutcomeCannotEndItsSuccessorsClaim(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	slow := f.task(run)
	f.mustWin(run, claim(slow))
	f.mustWin(run, &Step{Task: f.task(run)})
	f.mustWin(run, claim(f.task(run)))

	won, err := f.commit(run, &Step{Task: slow, Versions: []record.Version{version("S1", "late")}})
	must(t, err)
	if won || f.inFlight() != 1 || f.email(Now) != "" {
		t.Errorf("won %t, %d in flight, email %q; want the late outcome to change nothing", won, f.inFlight(), f.email(Now))
	}
}

func TestAStoppedRunClaimsNothingButRecordsWhatItSent(t *testing.T) {
	halt := func(state record.RunState) func(fixture, *Run) {
		return func(f fixture, run *Run) {
			_, err := f.Halt(f.t.Context(), run.ID, state, "", "")
			must(f.t, err)
		}
	}
	for name, stop := range map[string]func(fixture, *Run){
		"superseded": func(f fixture, _ *Run) { f.plan() },
		"cancelled":  halt(record.RunCancelled),
		"paused":     halt(record.RunPaused),
		"turn lost": func(f fixture, _ *Run) {
			other := f.planFor(record.Request{Period: period + 1})
			if f.takeTurn(other) {
				f.t.Fatal("a second run took the turn before the lease had ended")
			}
			f.exec(`UPDATE lodge.scopes SET turn_until = now() - interval '1 second'`)
			if !f.takeTurn(other) {
				f.t.Fatal("a lapsed turn was not handed on")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			run := f.sending()
			task := f.task(run)
			f.mustWin(run, claim(task))
			stop(f, run)

			f.mustWin(run, &Step{Task: task, Versions: []record.Version{version("S1", "sent")}})
			if _, err := f.commit(run, claim(task)); !errors.Is(err, ErrNotItsTurn) {
				t.Errorf("claim: %v, want ErrNotItsTurn", err)
			}
			if f.inFlight() != 0 || f.email(Now) != "sent" {
				t.Errorf("%d in flight, email %q; want none, and the outcome kept", f.inFlight(), f.email(Now))
			}
		})
	}
}

func TestAClaimCannotSlipInBehindACancellation(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	step := claim(f.task(run))
	cancelling, err := f.pool.Begin(t.Context())
	must(t, err)
	defer cancelling.Rollback(t.Context())
	must(t, f.lockScope(t.Context(), cancelling))
	_, err = cancelling.Exec(t.Context(), `UPDATE lodge.runs SET state = 'cancelled'`)
	must(t, err)

	result := make(chan error, 1)
	go func() {
		_, err := f.commit(run, step)
		result <- err
	}()
	f.waitingForLocks(1)
	must(t, cancelling.Commit(t.Context()))
	if err := <-result; !errors.Is(err, ErrNotItsTurn) {
		t.Errorf("claim: %v, want ErrNotItsTurn", err)
	}
}

func TestARunForSomeSIDsOrAnotherPeriodSupersedesNothing(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	f.planFor(record.Request{Period: period, SIDs: []string{"S1"}})
	f.planFor(record.Request{Period: period + 1})
	f.mustWin(run, claim(f.task(run)))
}

func TestAStoppedRunIsNotGivenTheTurn(t *testing.T) {
	f := newFixture(t)
	stopped := f.plan()
	f.plan()
	if f.takeTurn(stopped) {
		t.Error("a superseded run took the turn")
	}
}

func TestARulingWaitsForAWriteInFlightAndOutdatesALoadedTask(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	ruling := Ruling{SID: "S1", By: "test", Link: &record.Link{New: true}}
	loaded := f.task(run)
	must(t, f.Rule(t.Context(), ruling))
	if won, err := f.commit(run, claim(loaded)); won || err != nil {
		t.Errorf("a claim planned before the ruling: won %t, error %v; want it to lose", won, err)
	}

	f.mustWin(run, claim(f.task(run)))
	if err := f.Rule(t.Context(), ruling); !errors.Is(err, ErrSubjectBusy) {
		t.Errorf("ruling: %v, want ErrSubjectBusy", err)
	}
	if intent := f.task(run).Intent; intent.Overdue >= 0 || intent.Overdue < -time.Minute {
		t.Errorf("the intent is overdue by %s, want a deadline within the coming minute", intent.Overdue)
	}
}
