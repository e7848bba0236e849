package engine

import (
	"context"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/record"
)

const (
	// batchSize is how many subjects share a call to Submit, and its transactions, with no rate limit.
	// Under a limit each has its own, so that it can be watched.
	batchSize = 100
	// batchesPerRound bounds the work between two looks at signals and unknown outcomes.
	batchesPerRound = 50
	// maxListAge is how long after listing the register a run goes on creating roots without looking again.
	maxListAge = 10 * time.Minute
)

// Settle finds out what became of writes that earlier runs left in flight. Until Unknown is zero
// it must be called again, after Wait: a plan made sooner could not know what the register holds.
func (e *Engine) Settle(ctx context.Context, id string) (Progress, error) {
	progress, err := e.inTurn(ctx, id, func(ctx context.Context, t turn) error {
		if t.run.Planned {
			return nil
		}
		if err := e.Ledger.SetStage(ctx, id, record.StageSettle); err != nil {
			return err
		}
		left, err := t.sender.SettleWrites(ctx, true)
		t.progress.Unknown, t.progress.Wait = left.Count, left.Wait
		return err
	})
	return e.withTotals(ctx, id, progress, err)
}

// Plan extracts, compares, observes and plans, and stores the result unless the run already has a
// plan. They are one step so that only what differs is ever stored.
func (e *Engine) Plan(ctx context.Context, id string) (Progress, error) {
	progress, err := e.inTurn(ctx, id, func(ctx context.Context, t turn) error {
		if t.run.Planned {
			return nil
		}
		if leave, err := e.leaveToAnother(ctx, t); leave {
			return err
		}
		if err := e.Ledger.SetStage(ctx, id, record.StageExtract); err != nil {
			return err
		}
		s, err := e.compare(ctx, t.session, t.run.Request)
		if err != nil {
			return err
		}
		if err := e.Ledger.SetStage(ctx, id, record.StageObserve); err != nil {
			return err
		}
		if err := s.observe(ctx, t.session); err != nil {
			return err
		}
		if err := e.Ledger.SetStage(ctx, id, record.StagePlan); err != nil {
			return err
		}
		plan := e.plan(s)
		if !t.run.NoCompare {
			plan.Standings = e.standings(s, plan.Plan)
		}
		return e.Ledger.SavePlan(ctx, t.run, plan)
	})
	return e.withTotals(ctx, id, progress, err)
}

// Next says which subjects to submit. First it checks approved changes against the source, and
// settles unknown outcomes. With no batches and nothing unknown, the run has nothing left to send.
func (e *Engine) Next(ctx context.Context, id string) (Progress, error) {
	progress, err := e.inTurn(ctx, id, func(ctx context.Context, t turn) error {
		if err := e.Ledger.SetStage(ctx, id, record.StageSubmit); err != nil {
			return err
		}
		if err := e.releaseApproved(ctx, t.run); err != nil {
			return err
		}
		// A process that has started since the last look cannot tell what has happened to the ledger.
		if err := t.sender.LookAgain(ctx, t.run, min(maxListAge, time.Since(e.started))); err != nil {
			return err
		}
		size := batchSize
		if e.budget.Limited() {
			size = 1
		}
		pending, err := e.Ledger.Pending(ctx, id, 1)
		if err != nil {
			return err
		}
		// While there is other work, lost replies are left to gather, so that one read settles many.
		left, err := t.sender.SettleWrites(ctx, len(pending) == 0)
		if err != nil {
			return err
		}
		pending, err = e.Ledger.Pending(ctx, id, size*batchesPerRound)
		t.progress.Batches, t.progress.Unknown = slices.Collect(slices.Chunk(pending, size)), left.Count
		if len(pending) == 0 {
			t.progress.Wait = left.Wait
		}
		return err
	})
	return e.withTotals(ctx, id, progress, err)
}

// Submit sends the run's ready changes for some subjects.
func (e *Engine) Submit(ctx context.Context, id string, subjectIDs []int64) (Progress, error) {
	return e.inTurn(ctx, id, func(ctx context.Context, t turn) error { return t.sender.Submit(ctx, t.run, subjectIDs) })
}

// Reconcile checks that every change has an outcome, and leaves the run completed, or waiting for
// approval until Wait has passed. IDs and states are stored with each outcome, so none can be lost.
func (e *Engine) Reconcile(ctx context.Context, id string) (Progress, error) {
	untilExpiry, err := e.Ledger.Rest(ctx, id)
	return e.withTotals(ctx, id, Progress{Wait: untilExpiry}, err)
}
