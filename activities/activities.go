// Package activities puts the engine's steps on Temporal. Identifiers go in and counts come out:
// nothing here may return or log a person's details, an error's text or a token.
package activities

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// HeartbeatTimeout is how soon Temporal notices that a worker has died.
const HeartbeatTimeout = 8 * time.Second

// How many attempts an outage gets before the run pauses. Before there is a plan the likeliest
// cause is a wrong URL, and someone is waiting to hear so.
const (
	attemptsToPlan   = 3
	attemptsToSubmit = 8
)

// Activities are the steps of a run. Each takes the run's ID from its workflow's.
type Activities struct {
	Engine *engine.Engine
	Logger *slog.Logger
}

// Settle finds out what became of writes that earlier runs left in flight.
func (a *Activities) Settle(ctx context.Context) (engine.Progress, error) {
	return a.step(ctx, attemptsToPlan, a.Engine.Settle)
}

// Plan extracts the source, observes the register, compares, and stores the plan, deletes included.
func (a *Activities) Plan(ctx context.Context) (engine.Progress, error) {
	progress, err := a.step(ctx, attemptsToPlan, a.Engine.Plan)
	if err == nil && progress.State == record.RunRunning && progress.Totals != nil && !progress.Queued && progress.Wait == 0 {
		a.Logger.Info("run planned", "run", runID(ctx), "changes", progress.Totals.Changes)
	}
	return progress, err
}

// Next says which subjects to submit.
func (a *Activities) Next(ctx context.Context) (engine.Progress, error) {
	return a.step(ctx, attemptsToSubmit, a.Engine.Next)
}

// Submit sends the ready changes of some subjects: each root, with its children.
func (a *Activities) Submit(ctx context.Context, subjectIDs []int64) (engine.Progress, error) {
	return a.step(ctx, attemptsToSubmit, func(ctx context.Context, run string) (engine.Progress, error) {
		return a.Engine.Submit(ctx, run, subjectIDs)
	})
}

// Reconcile checks that every change has an outcome, and completes the run or leaves it waiting.
func (a *Activities) Reconcile(ctx context.Context) (engine.Progress, error) {
	return a.step(ctx, attemptsToSubmit, a.Engine.Reconcile)
}

// Resume sets a paused run running.
func (a *Activities) Resume(ctx context.Context) (engine.Progress, error) {
	return a.step(ctx, attemptsToSubmit, a.Engine.Resume)
}

// Cancel records that the run was cancelled, unless it was already over.
func (a *Activities) Cancel(ctx context.Context) (engine.Progress, error) {
	return a.step(ctx, attemptsToSubmit, a.Engine.Cancel)
}

// Decide applies an approve or reject signal.
func (a *Activities) Decide(ctx context.Context, signal engine.Signal) (engine.Decision, error) {
	ctx, stop := keepAlive(ctx)
	defer stop()
	decision, err := a.Engine.Decide(ctx, runID(ctx), signal)
	if err == nil {
		a.Logger.Info("answer taken", "run", runID(ctx), "verdict", signal.Verdict, "covered", decision.Covered)
	}
	return decision, withoutText(ctx, err)
}

// step leaves an error that may pass to Temporal's retries. Any other, or one that has outlasted
// its attempts, halts the run in the ledger, which is where its text is kept.
func (a *Activities) step(ctx context.Context, attempts int32, do func(context.Context, string) (engine.Progress, error)) (engine.Progress, error) {
	ctx, stop := keepAlive(ctx)
	defer stop()
	progress, err := do(ctx, runID(ctx))
	if err != nil && ctx.Err() == nil && activity.GetInfo(ctx).Attempt >= attemptsFor(err, attempts) {
		progress, err = a.Engine.Halt(ctx, runID(ctx), err)
	}
	if err == nil && progress.State != record.RunRunning && progress.Totals != nil {
		a.logStop(ctx, progress)
	}
	return progress, withoutText(ctx, err)
}

func (a *Activities) logStop(ctx context.Context, progress engine.Progress) {
	level := slog.LevelInfo
	if progress.State == record.RunPaused || progress.State == record.RunFailed {
		level = slog.LevelError
	}
	a.Logger.Log(ctx, level, "run stopped", "run", runID(ctx), "state", progress.State, "code", progress.Code, "changes", progress.Totals.Changes)
}

// attemptsFor says how many attempts an error gets, in a step that gives an outage the number given.
func attemptsFor(err error, outage int32) int32 {
	var stop *engine.Stop
	switch {
	case !errors.As(err, &stop):
		// Most likely the database is restarting, which is no sign of a wrong URL.
		return attemptsToSubmit
	case stop.Kind == engine.Outage:
		return outage
	}
	return 1
}

func runID(ctx context.Context) string { return activity.GetInfo(ctx).WorkflowExecution.ID }

// withoutText replaces an error with its kind, since Temporal stores and logs errors verbatim.
func withoutText(ctx context.Context, err error) error {
	var stop *engine.Stop
	var database *pgconn.PgError
	switch {
	case err == nil:
		return nil
	case errors.Is(context.Cause(ctx), errWorkerStopping):
		// Benign keeps an orderly stop out of the log's errors.
		return temporal.NewApplicationErrorWithOptions("the worker is stopping", "worker_stopping",
			temporal.ApplicationErrorOptions{Category: temporal.ApplicationErrorCategoryBenign})
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ledger.ErrNoRun):
		return temporal.NewNonRetryableApplicationError("this worker's database has no such run", "no_run", nil)
	case errors.As(err, &stop):
		return temporal.NewApplicationError("the register is not answering", string(stop.Code))
	case errors.As(err, &database):
		return temporal.NewApplicationError("the database gave error "+database.Code, "database")
	}
	return temporal.NewApplicationError("the step was interrupted; if this lasts, the run pauses and `lodge status` gives the cause", "interrupted")
}

var errWorkerStopping = errors.New("worker stopping")

// keepAlive heartbeats until stop is called. Its context ends when the worker is told to stop,
// which makes a step finish what is in flight and start nothing more.
func keepAlive(parent context.Context) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	done := make(chan struct{})
	go func() {
		stopping := activity.GetWorkerStopChannel(parent)
		ticker := time.NewTicker(HeartbeatTimeout / 8)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				activity.RecordHeartbeat(parent)
			case <-stopping:
				stopping = nil
				cancel(errWorkerStopping)
				activity.GetLogger(parent).Info("finishing what is in flight")
			case <-done:
				return
			}
		}
	}()
	return ctx, func() {
		close(done)
		cancel(nil)
	}
}
