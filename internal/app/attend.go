package app

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/lodge/lodge/activities"
	"github.com/lodge/lodge/internal/chores"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/worker"
)

// BySchedule is who starts a scheduled run.
const BySchedule = "the schedule"

// Attend is Work for a process that stays up. It also starts scheduled runs and does the chores.
func (a *App) Attend(ctx context.Context) error {
	if err := a.Work(ctx); err != nil {
		return err
	}
	stop, err := worker.StartScheduled(a.client, &activities.Scheduled{Start: a.startScheduled}, a.fail)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var keeping sync.WaitGroup
	keeping.Go(func() { a.chores().Keep(ctx, a.logger) })
	a.closers = append(a.closers, stop, keeping.Wait, cancel)
	return nil
}

// FollowUp does the chores that are owed after a run, for a process that will not stay up.
// Its error is worth showing, but the run has not failed.
func (a *App) FollowUp(ctx context.Context) error { return a.chores().FollowUp(ctx) }

// Alerts says what is wrong with the work between runs. It reads only the ledger and the settings.
func (a *App) Alerts(ctx context.Context) ([]string, error) { return a.chores().Alerts(ctx) }

// ConsolePath is where the return's pages are in the console. It is empty for the first return.
func (a *App) ConsolePath() string {
	if name := a.Engine.Ledger.Return; name != a.settings.Returns()[0] {
		return "/" + name
	}
	return ""
}

func (a *App) chores() *chores.Chores {
	return &chores.Chores{
		Engine: a.Engine, Notify: a.settings.Notify, ConsoleURL: a.settings.Console.Address() + a.ConsolePath(),
		KeepExtracts: time.Duration(a.settings.KeepExtractsDays) * 24 * time.Hour,
	}
}

// startScheduled starts a night's run, unless the schedule has started one since that night was due.
func (a *App) startScheduled(ctx context.Context, night activities.Night) (activities.Started, error) {
	l := a.Engine.Ledger
	// Each night makes sure of next year's schedule, so a worker can stay up for years.
	if err := a.AddSchedules(ctx); err != nil {
		a.logger.Warn("next period not scheduled", "error", err)
	}
	run, err := l.StartedSince(ctx, night.Period, BySchedule, night.Due)
	switch {
	case err != nil:
		return activities.Started{}, err
	case run != nil && run.State == record.RunRunning:
		// The attempt that recorded it may not have lived to start its workflow.
		return activities.Started{Run: run.ID}, a.client.Start(ctx, run.ID, run.Period)
	case run != nil:
		return activities.Started{Run: run.ID}, nil
	}

	err = a.Engine.PreflightUnattended(ctx, night.Period, a.settings.Schedule.MaxSourceAge)
	// Trouble with the token or the register is left to the run, which pauses and can be retried.
	if stop := (*engine.Stop)(nil); errors.As(err, &stop) && stop.Kind == engine.Failure {
		id, err := l.FailRun(ctx, night.Period, BySchedule, stop.Code, stop.Message)
		if err == nil {
			// It has no workflow, so no activity will say so.
			a.logger.Error("run stopped", "run", id, "state", record.RunFailed, "code", stop.Code)
		}
		return activities.Started{Run: id, Code: stop.Code}, err
	}
	id, err := a.launch(ctx, record.Request{Period: night.Period}, BySchedule)
	return activities.Started{Run: id}, err
}
