package app

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/database"
)

// Supervise waits for ctx to end. It returns sooner, with the cause, if the app must not or cannot
// work on: a process that only looked alive would never be restarted.
func (a *App) Supervise(ctx context.Context) error {
	watching, ctx := errgroup.WithContext(ctx)
	watching.Go(func() error { return database.Watch(ctx, a.Engine.Ledger.Check) })
	watching.Go(func() error {
		select {
		case <-ctx.Done():
			return nil
		case err := <-a.fatal:
			return fmt.Errorf("work on runs for %s: Temporal has turned the worker away: %w", a.settings.Institution, err)
		}
	})
	return watching.Wait()
}

// fail tells Supervise of the first error that stops a worker.
func (a *App) fail(err error) {
	select {
	case a.fatal <- err:
	default:
	}
}
