package app

import (
	"context"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// Export gives a header and one result for each row of the source as it is now. Only sending
// can show that the register refuses a row, so those come from the period's last run.
func (a *App) Export(ctx context.Context, period record.Period, offline bool) ([][]string, error) {
	preview, err := a.Engine.Preview(ctx, record.Request{Period: period}, offline)
	if err != nil {
		return nil, err
	}
	plan := report.New(report.Summary{}, a.Engine.Return, preview.Plan.Plan, report.Options{All: true})
	refused, err := a.Engine.Ledger.LastRefused(ctx, period)
	if err != nil {
		return nil, err
	}
	plan.AddRefusals(refused)
	return a.withFacts(ctx, plan.Rows(), preview.Subjects)
}

// withFacts adds what the register says of each row's root, or offline what it last said.
func (a *App) withFacts(ctx context.Context, rows [][]string, subjects []*record.Subject) ([][]string, error) {
	reporter, ok := a.Engine.Return.(report.Reporter)
	if !ok {
		return rows, nil
	}
	facts, err := a.Engine.Ledger.Facts(ctx, nil)
	for _, s := range subjects {
		if s.Remote == nil {
			delete(facts, s.SID)
		} else if s.Remote.Facts != nil {
			facts[s.SID] = s.Remote.Facts
		}
	}
	sid, names := slices.Index(rows[0], "sid"), reporter.ExportedFacts()
	rows[0] = append(rows[0], names...)
	for i := 1; i < len(rows); i++ {
		for _, name := range names {
			rows[i] = append(rows[i], facts[rows[i][sid]][name])
		}
	}
	return rows, err
}
