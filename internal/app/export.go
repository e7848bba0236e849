package app

import (
	"context"
	"slices"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// Export gives a header and one result for each row of the source as it is now. Only sending
// can show that the register refuses a row, so those come from the period's last run.
func (a *App) Export(ctx context.Context, period record.Period, offline bool) ([][]string, error) {
	plan, err := a.Plan(ctx, record.Request{Period: period}, offline, true)
	if err != nil {
		return nil, err
	}
	runs, err := a.Engine.Ledger.Runs(ctx, recentRuns)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(runs, func(r ledger.Run) bool { return r.Period == period && r.Planned && len(r.SIDs) == 0 }); i >= 0 {
		changes, err := a.Engine.Ledger.Changes(ctx, runs[i].ID)
		if err != nil {
			return nil, err
		}
		var refused []record.Change
		for _, change := range changes {
			if change.State == record.StateRefused {
				refused = append(refused, change.Change)
			}
		}
		plan.AddRefusals(refused)
	}
	return plan.Rows(), nil
}
