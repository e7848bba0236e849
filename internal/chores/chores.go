// Package chores is the work between runs: collecting what the register owes, writing it back,
// pruning, and telling people. Each chore works from what the ledger holds now, so any process may
// do it, at any time and any number of times, and none can fail a run.
package chores

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/notify"
	"github.com/lodge/lodge/internal/record"
)

// interval is how soon a worker notices that a run has stopped.
const interval = 2 * time.Second

// Chores are those of one institution's return.
type Chores struct {
	Engine *engine.Engine
	Notify notify.Settings
	// ConsoleURL is where messages link to.
	ConsoleURL string
	// KeepExtracts is how long a finished run's extract is kept.
	KeepExtracts time.Duration
}

// Keep does the chores until ctx ends.
func (c *Chores) Keep(ctx context.Context, logger *slog.Logger) {
	for {
		if err := errors.Join(c.Collect(ctx), c.FollowUp(ctx)); err != nil && ctx.Err() == nil {
			logger.Warn("work between runs not finished; `lodge check` gives the cause", "code", codeOf(err))
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
	}
}

// Collect fetches the facts that the register owes and writes them back, if that is due.
func (c *Chores) Collect(ctx context.Context) error {
	settings := c.Engine.Return.Settings()
	if settings.AwaitedFact == "" {
		return nil
	}
	if due, err := c.Engine.Ledger.CollectionDue(ctx, settings.CollectEvery); !due {
		return err
	}
	_, err := c.Engine.Collect(ctx)
	return errors.Join(err, c.writeBack(ctx), c.warnOfExpiry(ctx))
}

// FollowUp does what is owed after each run that has stopped, and delivers notifications.
func (c *Chores) FollowUp(ctx context.Context) error {
	l := c.Engine.Ledger
	rested, err := l.Rested(ctx)
	if err != nil {
		return err
	}
	for i := range rested {
		if err := c.tellOf(ctx, &rested[i].Run); err != nil {
			return err
		}
		if err := l.FollowedUp(ctx, &rested[i]); err != nil {
			return err
		}
	}
	if len(rested) > 0 {
		err = errors.Join(c.writeBack(ctx), c.warnOfExpiry(ctx), l.Prune(ctx, c.KeepExtracts))
	}
	return errors.Join(err, c.deliver(ctx))
}

// Why a chore failed, apart from the reasons that stop a run.
const (
	CodeWriteBack   record.Code = "write_back_failed"
	CodeUndelivered record.Code = "notification_undelivered"
)

// codeOf is all of an error that may be logged, since its text can name people.
func codeOf(err error) record.Code {
	var stop *engine.Stop
	var database *pgconn.PgError
	switch {
	case errors.As(err, &stop):
		return stop.Code
	case errors.As(err, &database):
		return record.Code("database_" + database.Code)
	}
	return engine.CodeOutage
}
