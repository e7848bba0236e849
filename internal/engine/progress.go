package engine

import (
	"context"
	"errors"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/submit"
)

// Progress is what a step has to say. It is stored in Temporal, so it holds only opaque IDs,
// codes and counts.
type Progress struct {
	State record.RunState `json:"state"`
	// Code says why the run is paused or has failed.
	Code record.Code `json:"code,omitempty"`
	// Queued is set when the step did nothing, because another run has the turn to send.
	Queued bool `json:"queued,omitempty"`
	// Wait is how long to leave it before the next step.
	Wait time.Duration `json:"wait,omitempty"`
	// Batches are the subjects to submit next.
	Batches [][]int64 `json:"batches,omitempty"`
	// Unknown counts writes whose outcome is not yet known.
	Unknown int `json:"unknown,omitempty"`
	// Totals is left out by Submit, which is called too often to count.
	Totals *Totals `json:"totals,omitempty"`
}

// Totals are a run's counts.
type Totals struct {
	Records record.Counts        `json:"records,omitempty"`
	Changes map[record.State]int `json:"changes,omitempty"`
	// Seen is the number of its newest change.
	Seen int64 `json:"seen"`
}

const (
	// turnLease is how long a run keeps the turn after its last sign of life.
	turnLease = 30 * time.Second
	turnPoll  = 2 * time.Second
)

// A turn is what a step has while its run is the one that may send.
type turn struct {
	run      *ledger.Run
	session  Session
	sender   *submit.Sender
	progress *Progress
}

// inTurn calls step if the run is running and can have the turn to send.
func (e *Engine) inTurn(ctx context.Context, id string, step func(context.Context, turn) error) (Progress, error) {
	run, err := e.Ledger.Run(ctx, id)
	if err != nil {
		return Progress{}, err
	}
	progress := Progress{State: run.State, Code: run.Code}
	if run.State != record.RunRunning {
		return progress, nil
	}
	queued := Progress{State: run.State, Queued: true, Wait: turnPoll}
	if held, err := e.Ledger.TakeTurn(ctx, id, turnLease); err != nil {
		return progress, err
	} else if !held {
		return queued, e.Ledger.SetStage(ctx, id, record.StageQueued)
	}
	session, err := e.Connect()
	if err != nil {
		return progress, err
	}

	ctx, stopRenewing := context.WithCancel(ctx)
	defer stopRenewing()
	go e.renewTurn(ctx, id)
	settings := e.Return.Settings()
	sender := &submit.Sender{Ledger: e.Ledger, Budget: e.budget, Register: session, Timeout: settings.Timeout, Settle: settings.Settle, Repeatable: settings.Repeatable}
	err = step(ctx, turn{run, session, sender, &progress})

	reads, writes := session.Requests()
	// The count is only for show, so failing to keep it does not fail the step.
	_ = e.Ledger.CountRequests(context.WithoutCancel(ctx), id, reads, writes)
	if errors.Is(err, ledger.ErrNotItsTurn) {
		return queued, nil
	}
	if errors.Is(err, submit.ErrStalled) {
		err = &Stop{Pause, CodeOutage, err.Error()}
	}
	if err == nil && progress.Wait > turnLease {
		_, err = e.Ledger.TakeTurn(ctx, id, progress.Wait)
	}
	return progress, err
}

func (e *Engine) renewTurn(ctx context.Context, id string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(turnLease / 3):
			// A lease that lapses costs only a wait: every claim checks the turn for itself.
			_, _ = e.Ledger.TakeTurn(ctx, id, turnLease)
		}
	}
}

// withTotals brings a step's progress up to date with the ledger.
func (e *Engine) withTotals(ctx context.Context, id string, progress Progress, err error) (Progress, error) {
	if err != nil {
		return progress, err
	}
	run, err := e.Ledger.Run(ctx, id)
	if err != nil {
		return progress, err
	}
	tally, err := e.Ledger.Tally(ctx, id)
	progress.State, progress.Code = run.State, run.Code
	progress.Totals = &Totals{Records: run.Counts, Changes: tally.Changes, Seen: tally.LastSeq}
	return progress, err
}

// Halt pauses or fails a run for the error that a step returned.
func (e *Engine) Halt(ctx context.Context, id string, cause error) (Progress, error) {
	stop := &Stop{Outage, CodeOutage, cause.Error()}
	errors.As(cause, &stop)
	state := record.RunPaused
	if stop.Kind == Failure {
		state = record.RunFailed
	}
	_, err := e.Ledger.Halt(ctx, id, state, stop.Code, stop.Message)
	return e.withTotals(ctx, id, Progress{}, err)
}

// Resume sets a paused run running again.
func (e *Engine) Resume(ctx context.Context, id string) (Progress, error) {
	return e.withTotals(ctx, id, Progress{}, e.Ledger.Resume(ctx, id))
}

// Cancel stops a run for good. A write in flight is still recorded, or settled by the next run.
func (e *Engine) Cancel(ctx context.Context, id string) (Progress, error) {
	_, err := e.Ledger.Halt(ctx, id, record.RunCancelled, "", "")
	return e.withTotals(ctx, id, Progress{}, err)
}
