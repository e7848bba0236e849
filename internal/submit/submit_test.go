package submit_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/submit"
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
