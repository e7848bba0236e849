package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// Start begins a run. It first tries the token and the source, so that a run which could only
// fail does not supersede one that is waiting.
func (a *App) Start(ctx context.Context, request record.Request, by string) (id string, err error) {
	if request.Settings, err = a.Engine.Return.Reload(); err != nil {
		return "", engine.RequestError(err.Error())
	}
	checked := make(chan error, 1)
	go func() { checked <- a.Engine.Preflight(ctx, request) }()
	if err := cmp.Or(a.connect(ctx), <-checked); err != nil {
		return "", err
	}
	return a.launch(ctx, request, by)
}

// launch records a run and starts its workflow.
func (a *App) launch(ctx context.Context, request record.Request, by string) (string, error) {
	l := a.Engine.Ledger
	id, superseded, err := l.StartRun(ctx, request, by)
	if err != nil {
		return "", err
	}
	// Interrupted here, the ledger would have a run that Temporal never heard of.
	ctx = context.WithoutCancel(ctx)
	if err := a.client.Start(ctx, id, request.Period); err != nil {
		_, haltErr := l.Halt(ctx, id, record.RunFailed, engine.CodeOutage, err.Error())
		return "", errors.Join(err, haltErr)
	}
	for _, old := range superseded {
		// The ledger has already stopped it. This only tidies Temporal's list.
		if err := a.client.Cancel(ctx, old); err != nil {
			a.logger.Warn("superseded run not closed", "run", old, "error", err)
		}
	}
	return id, nil
}

// Answered is a verdict on its way to a run.
type Answered struct {
	// Run is the run that has the proposals now, which may have succeeded the one named.
	Run string
	// ID names the answer, and is empty if nothing was waiting for one.
	ID string
}

// Answer approves or rejects proposals. It covers only those that the named run made, so one
// that a later run has added is never decided unseen.
func (a *App) Answer(ctx context.Context, id string, verdict record.Verdict, selection record.Selection, by string) (Answered, error) {
	l := a.Engine.Ledger
	shown, err := l.Proposed(ctx, id)
	if err != nil {
		return Answered{}, err
	}
	run, err := a.latest(ctx, id)
	if err != nil {
		return Answered{}, err
	}
	current, err := l.Proposed(ctx, run.ID)
	if err != nil {
		return Answered{}, err
	}
	for _, named := range selection.Changes {
		if !slices.ContainsFunc(shown, func(c ledger.Change) bool { return c.ID == named }) {
			return Answered{}, engine.RequestErrorf("run %s has no proposal %s; `lodge status %s` lists them", id, named, id)
		}
	}
	switch {
	case run.State == record.RunCancelled || run.State == record.RunFailed:
		return Answered{}, fmt.Errorf("run %s is %s, and sends nothing more; start a new one with `lodge run`", run.ID, run.State)
	case !run.Planned:
		return Answered{}, fmt.Errorf("run %s has no plan yet; try again when `lodge status` shows it awaiting approval", run.ID)
	}

	seen := map[string]bool{}
	for i := range shown {
		seen[shown[i].ID] = true
	}
	answer := &ledger.Answer{Run: run.ID, Verdict: verdict, By: by}
	for i := range current {
		if seen[current[i].ID] && selection.Covers(verdict, &current[i].Change) {
			answer.Selection.Changes = append(answer.Selection.Changes, current[i].ID)
		}
	}
	if len(answer.Selection.Changes) == 0 {
		return Answered{Run: run.ID}, nil
	}
	if err := a.connect(ctx); err != nil {
		return Answered{}, err
	}
	if err := l.RecordAnswer(ctx, answer); err != nil {
		return Answered{}, err
	}
	return Answered{Run: run.ID, ID: answer.ID}, a.client.Answer(ctx, run.ID, run.Period, verdict, answer.ID)
}

// latest follows a run to the one that has taken its place.
func (a *App) latest(ctx context.Context, id string) (*ledger.Run, error) {
	for {
		run, err := a.Engine.Ledger.Run(ctx, id)
		if err != nil || run.Successor == "" {
			return run, err
		}
		id = run.Successor
	}
}

// Retry sets a paused run going, and takes up one whose workflow was terminated. It reports
// whether the run was unfinished.
func (a *App) Retry(ctx context.Context, id string) (bool, error) {
	run, err := a.Engine.Ledger.Run(ctx, id)
	if err != nil || !run.State.Unfinished() {
		return false, err
	}
	if err := a.connect(ctx); err != nil {
		return false, err
	}
	if err := a.Engine.Ledger.Resume(ctx, id); err != nil {
		return false, err
	}
	return true, a.client.Retry(ctx, id, run.Period)
}

// Cancel stops a run: it sends nothing that it has not already claimed. It reports whether the
// run was unfinished.
func (a *App) Cancel(ctx context.Context, id, by string) (bool, error) {
	run, err := a.Engine.Ledger.Run(ctx, id)
	if err != nil {
		return false, err
	}
	cancelled, err := a.Engine.Ledger.Halt(ctx, id, record.RunCancelled, "", "cancelled by "+by)
	// If it was cancelled already, that attempt may not have reached Temporal.
	if err != nil || !cancelled && run.State != record.RunCancelled {
		return false, err
	}
	if err = a.connect(ctx); err == nil {
		err = a.client.Cancel(ctx, id)
	}
	if err != nil {
		return cancelled, fmt.Errorf("run %s is cancelled and sends nothing more, but its workflow may still be open: %w", id, err)
	}
	return cancelled, nil
}

// Unlink is Engine.Unlink. It also reports whether what the register held was in doubt, as it now is not.
func (a *App) Unlink(ctx context.Context, sid, by string) (remoteID string, doubted bool, err error) {
	if remoteID, err = a.Engine.Unlink(ctx, sid, by); err == nil {
		doubted, err = a.Engine.Ledger.DropDoubt(ctx, sid)
	}
	return remoteID, doubted, err
}
