package ledger

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// Figures are how a scope stands, in counts and times that say nothing of any person.
type Figures struct {
	// Unfinished counts the runs that may yet send something, by state.
	Unfinished map[record.RunState]int
	// Proposals counts those that wait for an answer. NextExpiry is nil if none does.
	Proposals  int
	NextExpiry *time.Time
	// Unknown counts the subjects with a write that may or may not have landed.
	Unknown int
	// RateWait is all the time for which requests have been held back.
	RateWait time.Duration
	// Undelivered counts the notifications that have failed, and are still being tried.
	Undelivered int
	Periods     []PeriodFigures
}

// PeriodFigures are of a period's whole runs. One for only some SIDs says nothing of the rest.
type PeriodFigures struct {
	Period record.Period
	// Succeeded is when a run last got as far as having only proposals left, or nil if none has.
	Succeeded *time.Time
	// State is the latest run's.
	State record.RunState
	// Records and Changes are those of the latest run that has a plan.
	Records record.Counts
	Changes map[record.State]int
}

// Figures returns the scope's, with those of each of the periods that has been run.
func (l *Ledger) Figures(ctx context.Context, periods []record.Period) (f Figures, err error) {
	err = pgx.BeginTxFunc(ctx, l.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		err := tx.QueryRow(ctx, `
			WITH `+offers+`
			SELECT count(*), min(expires_at),
				(SELECT json_object_agg(state, n) FROM (
					SELECT state, count(*) AS n FROM lodge.runs WHERE scope_id = $1 AND state IN `+unfinished+` GROUP BY state) AS states),
				(SELECT count(*) FROM (
					SELECT subject_id FROM lodge.intents WHERE scope_id = $1 AND (looked_for OR deadline < now())
					UNION SELECT id FROM lodge.subjects WHERE scope_id = $1 AND doubt = $3) AS unknown),
				coalesce((SELECT total FROM lodge.rate_waits WHERE scope_id = $1), '0'),
				(SELECT count(*) FROM lodge.outbox WHERE scope_id = $1 AND failure <> '')
			FROM offers WHERE tray <> 'rejected'`, l.id, record.IrreversibleKinds, record.DoubtUnanswered,
		).Scan(&f.Proposals, &f.NextExpiry, &f.Unfinished, &f.Unknown, &f.RateWait, &f.Undelivered)
		if err != nil {
			return err
		}
		f.Periods, err = collect(ctx, tx, func(p *PeriodFigures) []any { return []any{&p.Period, &p.Succeeded, &p.State, &p.Records, &p.Changes} }, `
			SELECT period, succeeded, state, (SELECT counts FROM lodge.runs WHERE id = planned),
				(SELECT json_object_agg(state, n) FROM (SELECT state, count(*) AS n FROM lodge.changes WHERE run_id = planned GROUP BY state) AS states)
			FROM (
				SELECT period, max(succeeded_at) AS succeeded, (array_agg(state ORDER BY started_at DESC))[1] AS state,
					(array_agg(id ORDER BY started_at DESC) FILTER (WHERE submitted_through IS NOT NULL))[1] AS planned
				FROM lodge.runs WHERE scope_id = $1 AND period = ANY ($2) AND coalesce(cardinality(sids), 0) = 0 GROUP BY period
			) AS latest ORDER BY period`, l.id, periods)
		return err
	})
	return f, wrap("read the ledger's figures", err)
}
