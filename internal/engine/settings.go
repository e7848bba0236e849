package engine

import (
	"context"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// CodeOtherSettings fails a run that no worker has the settings to plan.
const CodeOtherSettings record.Code = "other_settings"

// How often, and how many times, a run's plan is offered to the workers.
const (
	offerInterval = 200 * time.Millisecond
	maxOffers     = 150
)

// leaveToAnother reports whether the run was started with other settings than this process has,
// from the environment or another file. Planning it here would send what its starter never saw.
func (e *Engine) leaveToAnother(ctx context.Context, t turn) (bool, error) {
	if t.run.Settings == "" {
		return false, nil
	}
	if digest, err := e.Return.Reload(); err == nil && digest == t.run.Settings {
		return false, nil
	}
	offers, err := e.Ledger.PassOver(ctx, t.run.ID)
	if offers >= maxOffers {
		err = &Stop{Failure, CodeOtherSettings, "no worker has the settings that this run was started with; start it again"}
	}
	t.progress.Queued, t.progress.Wait = true, offerInterval
	return true, err
}
