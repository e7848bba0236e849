// Package workflows holds the run: one workflow for one institution, return and reporting period.
//
// The ledger holds a run's data and has the last word on its state. The workflow decides only
// what to do next and when, so it is always safe to reset or terminate.
package workflows

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/lodge/lodge/activities"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

const (
	// parallelBatches is how many calls to Submit are open at once.
	parallelBatches = 4
	// outageRetry is how often a run that an outage paused tries again by itself.
	outageRetry = 5 * time.Minute
	// firstLook is how soon a run first looks again at a write whose outcome is unknown. The wait
	// then doubles. Such a write is often only on its way, sent by a run that was just superseded
	// or reset, and that run is about to record it.
	firstLook = time.Second
	lastLook  = time.Minute
)

// Input starts a run, or carries it into a fresh history. The workflow's ID is the run's.
type Input struct {
	// Searchable is set if the server has Lodge's search attributes.
	Searchable bool `json:"searchable"`
	// Inbox and Status are empty at first.
	Inbox  Inbox  `json:"inbox,omitzero"`
	Status Status `json:"status,omitzero"`
}

// Run sends one reporting period's changes to the register.
func Run(ctx workflow.Context, input Input) (Status, error) {
	r := &run{Input: input}
	if info := workflow.GetInfo(ctx); info.OriginalRunID != info.WorkflowExecution.RunID {
		// This history has been reset, so the signals waiting at its start are old ones.
		r.Inbox.Seen = 0
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 24 * time.Hour,
		HeartbeatTimeout:    activities.HeartbeatTimeout,
		WaitForCancellation: true,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second},
	})
	if err := workflow.SetQueryHandler(ctx, QueryStatus, func() (Status, error) { return r.Status, nil }); err != nil {
		return r.Status, err
	}
	return r.finish(ctx, r.process(ctx))
}

// steps names the activities. It is never called through.
var steps *activities.Activities

type run struct {
	Input
	// shown is the status that Temporal's visibility last had.
	shown string
	// received counts signals, to name them.
	received int
}

func (r *run) process(ctx workflow.Context) error {
	if err := r.settle(ctx); err != nil {
		return err
	}
	// Extract, observe, compare, and plan the changes, deletes included.
	if _, err := r.step(onAnyWorker(ctx), record.StagePlan, steps.Plan); err != nil {
		return err
	}
	for {
		// Ready changes go first. On later turns, these are the approved ones.
		if err := r.submit(ctx); err != nil {
			return err
		}
		progress, err := r.step(ctx, record.StageReconcile, steps.Reconcile)
		if err != nil {
			return err
		}
		if progress.State == record.RunCompleted && len(r.Inbox.Signals) == 0 {
			return nil
		}
		if progress.State == record.RunAwaitingApproval {
			// Silence never approves: when the time is up, Reconcile expires the proposals.
			if err := r.awaitSignal(ctx, progress.Wait+time.Second); err != nil {
				return err
			}
		}
	}
}

// onAnyWorker stops Temporal from always giving an activity to the worker that has the workflow,
// which may not be the one that has the run's settings.
func onAnyWorker(ctx workflow.Context) workflow.Context {
	options := workflow.GetActivityOptions(ctx)
	options.DisableEagerExecution = true
	return workflow.WithActivityOptions(ctx, options)
}

// settle waits until nothing that an earlier run sent is in doubt.
func (r *run) settle(ctx workflow.Context) error {
	for look := firstLook; ; look = min(2*look, lastLook) {
		progress, err := r.step(ctx, record.StageSettle, steps.Settle)
		if err != nil || progress.Unknown == 0 {
			return err
		}
		if err := workflow.Sleep(ctx, min(look, progress.Wait)); err != nil {
			return err
		}
	}
}

// submit sends until nothing is ready and no outcome is unknown.
func (r *run) submit(ctx workflow.Context) error {
	for look := firstLook; ; {
		if err := r.decide(ctx); err != nil {
			return err
		}
		progress, err := r.step(ctx, record.StageSubmit, steps.Next)
		switch {
		case err != nil:
			return err
		case len(progress.Batches) > 0:
			err = r.submitBatches(ctx, progress.Batches)
		case progress.Unknown > 0:
			err = r.awaitSignal(ctx, min(look, progress.Wait))
			look = min(2*look, lastLook)
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// submitBatches stops early if the run may no longer send. The next step finds out why.
func (r *run) submitBatches(ctx workflow.Context, batches [][]int64) (err error) {
	selector := workflow.NewSelector(ctx)
	for open := 0; len(batches) > 0 || open > 0; {
		if len(batches) == 0 || open == parallelBatches {
			selector.Select(ctx)
			open--
			continue
		}
		future := workflow.ExecuteActivity(ctx, steps.Submit, batches[0])
		batches, open = batches[1:], open+1
		selector.AddFuture(future, func(f workflow.Future) {
			var progress engine.Progress
			if failure := f.Get(ctx, &progress); failure != nil {
				batches, err = nil, failure
			} else if progress.State != record.RunRunning || progress.Queued {
				batches = nil
			}
		})
	}
	return err
}

var (
	errOver         = errors.New("the run is over")
	errHistoryGrown = errors.New("the history is long")
)

// step runs an activity to a result, waiting out pauses and other runs' turns.
func (r *run) step(ctx workflow.Context, stage record.Stage, activity any) (engine.Progress, error) {
	for {
		if historyGrown(ctx) {
			return engine.Progress{}, errHistoryGrown
		}
		r.show(ctx, stage)
		progress, err := r.call(ctx, activity)
		switch {
		case err != nil:
		case progress.State == record.RunPaused:
			err = r.pause(ctx)
		case progress.Queued:
			stage = record.StageQueued
			err = workflow.Sleep(ctx, progress.Wait)
		case progress.State.Unfinished() || progress.State == record.RunCompleted:
			return progress, nil
		default:
			err = errOver
		}
		if err != nil {
			return progress, err
		}
	}
}

func (r *run) call(ctx workflow.Context, activity any) (progress engine.Progress, err error) {
	if err = workflow.ExecuteActivity(ctx, activity).Get(ctx, &progress); err == nil {
		r.update(ctx, progress)
	}
	return progress, err
}

// pause waits for the retry signal. Verdicts that arrive meanwhile are recorded, to be sent after it.
func (r *run) pause(ctx workflow.Context) error {
	var patience time.Duration
	if r.Status.Code == engine.CodeOutage {
		patience = outageRetry
	}
	for {
		if err := r.decide(ctx); err != nil {
			return err
		}
		if err := r.awaitSignal(ctx, patience); err != nil {
			return err
		}
		if r.Inbox.Retry || len(r.Inbox.Signals) == 0 {
			r.Inbox.Retry = false
			_, err := r.call(ctx, steps.Resume)
			return err
		}
	}
}

// finish ends the workflow in the way that matches how the run ended.
func (r *run) finish(ctx workflow.Context, err error) (Status, error) {
	if ctx.Err() != nil {
		ctx, _ = workflow.NewDisconnectedContext(ctx)
		if _, err := r.call(ctx, steps.Cancel); err != nil {
			return r.Status, err
		}
		r.show(ctx, "")
		return r.Status, temporal.NewCanceledError(r.Status)
	}
	if errors.Is(err, errHistoryGrown) {
		r.receive(ctx)
		return r.Status, workflow.NewContinueAsNewError(ctx, Run, r.Input)
	}
	r.show(ctx, "")
	if r.Status.State == record.RunFailed {
		return r.Status, temporal.NewNonRetryableApplicationError("the run failed; `lodge status` gives the cause", string(r.Status.Code), nil)
	}
	if errors.Is(err, errOver) {
		return r.Status, nil
	}
	return r.Status, err
}

// maxHistory keeps a history quick to replay and to read in the UI.
const maxHistory = 2000

func historyGrown(ctx workflow.Context) bool {
	info := workflow.GetInfo(ctx)
	return info.GetCurrentHistoryLength() > maxHistory || info.GetContinueAsNewSuggested()
}
