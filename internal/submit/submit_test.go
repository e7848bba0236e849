package submit_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/submit"
	"github.com/lodge/lodge/internal/testenv"
)

const (
	ready   = record.StateReady
	sending = record.StateSending
	done    = record.StateConfirmed
)

func TestAWriteIsClaimedBeforeItIsSentAndEndsByTheClaimsDeadline(t *testing.T) {
	f := newFixture(t, ready, "A")
	f.onSend = func(ctx context.Context, _ int, write *record.Write) submit.Outcome {
		var claimed time.Time
		err := f.pool.QueryRow(ctx, `SELECT deadline FROM lodge.intents`).Scan(&claimed)
		if deadline, ok := ctx.Deadline(); err != nil || !ok || deadline.After(claimed) {
			t.Errorf("the request may run until %s, and its claim until %s (error %v)", deadline, claimed, err)
		}
		return f.store(write)
	}
	f.submit()
	f.submit()
	f.want(1, done)
}

func TestAnUnknownWriteIsSentAgainOnlyAfterTheSettleWait(t *testing.T) {
	f := newFixture(t, ready, "A")
	f.loseFirst()
	f.submit()
	f.overdue(settle - time.Minute)
	if left := f.settle(); left.Count != 1 || left.Wait <= 0 || left.Wait > 2*time.Minute {
		t.Errorf("left %+v, want one write, and a wait of about a minute", left)
	}
	if f.settle(); f.readBacks != 1 {
		t.Errorf("%d read-backs, want no second until it can be final", f.readBacks)
	}
	f.submit()
	f.want(1, sending)

	f.overdue(settle)
	f.settle()
	f.submit()
	f.want(2, done)
}

func TestAbsenceCountsOnlyInAReadBegunAfterTheSettleWait(t *testing.T) {
	f := newFixture(t, ready, "A")
	f.loseFirst()
	f.submit()
	f.onReadBack = func() {
		f.held = []string{"A"}
		f.overdue(2 * settle)
	}
	f.settle()
	f.want(1, sending)
	f.settle()
	f.want(1, done)
}

func TestOneReadBackConfirmsManyLostReplies(t *testing.T) {
	f := newFixture(t, ready, "A", "B", "C")
	f.onSend = func(_ context.Context, _ int, write *record.Write) submit.Outcome {
		f.store(write)
		return submit.Outcome{Result: submit.Unknown}
	}
	f.submit()
	if left := f.settle(); left.Count != 0 || f.readBacks != 1 {
		t.Errorf("%d left after %d read-backs, want none after one", left.Count, f.readBacks)
	}
	f.want(3, done, done, done)
}

func TestAWriteThatNeverTakesEffectIsGivenUp(t *testing.T) {
	f := newFixture(t, ready, "A")
	f.onSend = func(context.Context, int, *record.Write) submit.Outcome { return submit.Outcome{Result: submit.Absent} }
	f.submit()
	if f.want(12, record.StateRefused); f.changes()[0].Code != submit.CodeNoAnswer {
		t.Errorf("code %q, want %q", f.changes()[0].Code, submit.CodeNoAnswer)
	}
}

func TestARefusalStopsNobodyElse(t *testing.T) {
	f := newFixture(t, ready, "A", "B")
	f.onSend = func(_ context.Context, _ int, write *record.Write) submit.Outcome {
		if write.SID == "A" {
			return submit.Outcome{Result: submit.Refused}
		}
		return f.store(write)
	}
	f.submit()
	f.submit()
	f.want(2, record.StateRefused, done)
}

func TestAStopReleasesTheClaimAndFailsNoRecord(t *testing.T) {
	f := newFixture(t, ready, "A")
	expired := errors.New("token expired")
	f.onSend = func(context.Context, int, *record.Write) submit.Outcome {
		return submit.Outcome{Result: submit.NotSent, Stop: expired}
	}
	if err := f.Submit(t.Context(), f.run, f.subjects); !errors.Is(err, expired) {
		t.Errorf("submit: %v, want the stop", err)
	}
	f.want(1, ready)
	f.onSend = nil
	f.submit()
	f.want(2, done)
}

func TestCancellingFinishesAndRecordsTheWriteInFlight(t *testing.T) {
	f := newFixture(t, ready, "A")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f.onSend = func(sendCtx context.Context, _ int, write *record.Write) submit.Outcome {
		if cancel(); sendCtx.Err() != nil {
			return submit.Outcome{Result: submit.Unknown}
		}
		return f.store(write)
	}
	if err := f.Submit(ctx, f.run, f.subjects); !errors.Is(err, context.Canceled) {
		t.Errorf("submit: %v, want it cancelled", err)
	}
	f.want(1, done)
}

func TestASupersededRunSendsNothing(t *testing.T) {
	f := newFixture(t, ready, "A")
	f.plan(record.Request{})
	if err := f.Submit(t.Context(), f.run, f.subjects); !errors.Is(err, ledger.ErrNotItsTurn) || f.sends != 0 {
		t.Errorf("submit: %v after %d requests, want ErrNotItsTurn after none", err, f.sends)
	}
}

func TestAProposalIsSentOnlyOnceApproved(t *testing.T) {
	f := newFixture(t, record.StateProposed, "A")
	f.submit()
	f.want(0, record.StateProposed)
	f.answer(f.run, record.Approve)
	f.submit()
	f.want(1, done)
}

func TestAWriteRejectedWhileInFlightIsNotSentAgain(t *testing.T) {
	f := newFixture(t, record.StateProposed, "A")
	other := f.plan(record.Request{SIDs: []string{"A"}}, "A")
	f.answer(f.run, record.Approve)
	f.loseFirst()
	f.submit()
	f.answer(other, record.Reject)

	f.overdue(settle)
	f.settle()
	f.submit()
	f.want(1, record.StateRejected)
}

func TestCancellingDuringAClaimsCommitReleasesIt(t *testing.T) {
	f := newFixture(t, ready, "A")
	// The trigger runs as part of COMMIT, and holds it there, deaf to cancellation, until the gate opens.
	_, err := f.pool.Exec(t.Context(), `
		CREATE FUNCTION wait_at_gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			LOOP BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; EXCEPTION WHEN query_canceled THEN END; END LOOP;
		END $$;
		CREATE CONSTRAINT TRIGGER gate AFTER INSERT ON lodge.intents INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION wait_at_gate()`)
	f.must(err)
	gate, err := f.pool.Begin(t.Context())
	f.must(err)
	defer gate.Rollback(t.Context())
	_, err = gate.Exec(t.Context(), `SELECT pg_advisory_xact_lock(1)`)
	f.must(err)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() { result <- f.Submit(ctx, f.run, f.subjects) }()
	testenv.Eventually(t, "the claim to reach its commit", func() (waiting bool) {
		f.must(f.pool.QueryRow(t.Context(),
			`SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory')`).Scan(&waiting))
		return waiting
	})
	cancel()
	f.must(gate.Rollback(t.Context()))
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("submit: %v, want it cancelled", err)
	}
	_, err = f.pool.Exec(t.Context(), `SELECT pg_advisory_xact_lock(1)`) // waits for the commit to end
	f.must(err)
	f.want(0, ready)
}

func TestARootThatWasAlreadyThereDoesNotCountAsCreated(t *testing.T) {
	for name, found := range map[string]bool{"created": false, "found": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, ready, "A")
			f.onSend = func(_ context.Context, _ int, write *record.Write) submit.Outcome {
				outcome := f.store(write)
				outcome.Found = found
				return outcome
			}
			f.submit()
			f.want(1, done)
			situation, _, err := f.Ledger.Situation(t.Context(), record.Request{})
			if f.must(err); situation.HasCreated == found {
				t.Errorf("HasCreated is %t, want %t", situation.HasCreated, !found)
			}
		})
	}
}

func TestTheClaimsOfAWorkerThatDiedAreNotAttempts(t *testing.T) {
	f := newFixture(t, ready, "A")
	for range 15 {
		tasks, err := f.Ledger.Tasks(t.Context(), f.run.ID, f.subjects)
		f.must(err)
		change := tasks[0].Changes[0]
		change.State = sending
		claim := &ledger.Step{Task: tasks[0], Changes: []*ledger.Change{change}, Claim: &record.Write{Slot: change.Slot}}
		_, err = f.Ledger.Commit(t.Context(), f.run, []*ledger.Step{claim}, timeout)
		f.must(err)
		f.want(0, sending)
		f.overdue(settle)
		f.settle()
		f.want(0, ready)
	}
	f.submit()
	f.want(1, done)
}

func TestAWriteThatIsNeverAnsweredOrFoundIsGivenUp(t *testing.T) {
	f := newFixture(t, ready, "A")
	f.onSend = func(context.Context, int, *record.Write) submit.Outcome {
		return submit.Outcome{Result: submit.Unknown}
	}
	for range 13 {
		f.submit()
		f.overdue(settle)
		f.settle()
	}
	f.want(12, record.StateRefused)
}
