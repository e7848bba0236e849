package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

const (
	pollInterval = 20 * time.Millisecond
	// lookInterval spaces the dearer looks: counting changes, and asking Temporal.
	lookInterval = 400 * time.Millisecond
	// patience is how long a watch outlasts a database that is restarting.
	patience = 2 * time.Minute
	// restPatience bounds the wait for the workflow to catch up with the ledger, which has the result.
	restPatience = 3 * time.Second
)

// Watch works on a run until it has finished, paused, or has only approvals left. If answer is
// set, it first waits for the run to take that answer.
func (a *App) Watch(ctx context.Context, id, answer string, show func(Progress)) error {
	if err := a.Work(ctx); err != nil {
		return err
	}
	w := watch{App: a, id: id, answer: answer, show: show, nextLook: time.Now().Add(lookInterval)}
	for lastHeard := time.Now(); ; {
		done, err := w.poll(ctx)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case done:
			a.AwaitRest(ctx, id, restPatience)
			return err
		case err == nil:
			lastHeard = time.Now()
		case time.Since(lastHeard) > patience:
			return err
		}
		time.Sleep(pollInterval)
	}
}

type watch struct {
	*App
	id, answer string
	show       func(Progress)
	nextLook   time.Time
	// closed counts looks in a row that found the run going and its workflow not.
	closed int
}

func (w *watch) poll(ctx context.Context) (done bool, err error) {
	l := w.Engine.Ledger
	if w.answer != "" {
		answers, err := l.Answers(ctx, w.id)
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(answers, func(a ledger.Answer) bool { return a.ID == w.answer && a.Taken }) {
			w.answer = ""
		}
	}
	run, err := l.Run(ctx, w.id)
	if err != nil {
		return false, err
	}
	over := !run.State.Unfinished() && run.State != record.RunCompleted
	if over || run.State != record.RunRunning && w.answer == "" {
		return true, nil
	}
	if time.Now().Before(w.nextLook) {
		return false, nil
	}

	began := time.Now()
	progress, err := w.ProgressOf(ctx, run)
	if err != nil {
		return false, err
	}
	// Counting takes longer as runs grow, and must stay a small part of the work.
	w.nextLook = time.Now().Add(lookInterval + min(30*time.Since(began), 2*time.Second))
	w.show(progress)
	execution, err := w.client.Describe(ctx, w.id)
	if err != nil || execution.Open {
		w.closed = 0
	} else if w.closed++; w.closed > 2 {
		return true, fmt.Errorf("run %s was ended in Temporal; `lodge retry %s` takes it up where it was", w.id, w.id)
	}
	return false, err
}

// AwaitRest waits, for at most the given time, until the run's workflow has ended or is waiting.
// Stopping the worker sooner would lose nothing, but Temporal would show the run a step behind.
func (a *App) AwaitRest(ctx context.Context, id string, within time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	for {
		if execution, err := a.client.Describe(ctx, id); err != nil || !execution.Busy {
			return
		}
		time.Sleep(pollInterval / 2)
	}
}
