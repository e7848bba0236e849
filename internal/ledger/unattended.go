package ledger

import (
	"context"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// FailRun records a run that could not begin. Unlike one that starts, it supersedes nothing.
func (l *Ledger) FailRun(ctx context.Context, period record.Period, by string, code record.Code, message string) (string, error) {
	id := newRunID()
	_, err := l.pool.Exec(ctx, `
		INSERT INTO lodge.runs (id, scope_id, period, no_compare, state, code, message, started_by, finished_at, rests)
		VALUES ($1, $2, $3, false, 'failed', $4, $5, $6, clock_timestamp(), 1)`, id, l.id, period, code, message, by)
	return id, wrap("record failed run", err)
}

// StartedSince returns the period's latest run that someone has started since a time, or nil.
func (l *Ledger) StartedSince(ctx context.Context, period record.Period, by string, since time.Time) (*Run, error) {
	runs, err := collect(ctx, l.pool, runFields, `
		SELECT `+runColumns+` FROM lodge.runs WHERE scope_id = $1 AND period = $2 AND started_by = $3 AND started_at >= $4
		ORDER BY started_at DESC LIMIT 1`, l.id, period, by, since)
	if len(runs) == 0 {
		return nil, wrap("list runs", err)
	}
	return &runs[0], nil
}

// HasPlanned reports whether any run of the period has got as far as a plan.
func (l *Ledger) HasPlanned(ctx context.Context, period record.Period) (planned bool, err error) {
	err = l.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM lodge.cohorts WHERE scope_id = $1 AND period = $2)`, l.id, period).Scan(&planned)
	return planned, wrap("list periods", err)
}

// Cohort lists the SIDs in the period's latest extract.
func (l *Ledger) Cohort(ctx context.Context, period record.Period) ([]string, error) {
	sids, err := collect(ctx, l.pool, single[string], `SELECT unnest(sids) FROM lodge.cohorts WHERE scope_id = $1 AND period = $2`, l.id, period)
	return sids, wrap("load cohort", err)
}

// Rested is a run that has stopped running since it was last followed up.
type Rested struct {
	Run
	rests int
}

// Rested lists the runs to follow up, the oldest first.
func (l *Ledger) Rested(ctx context.Context) ([]Rested, error) {
	runs, err := collect(ctx, l.pool, func(r *Rested) []any { return append(runFields(&r.Run), &r.rests) }, `
		SELECT `+runColumns+`, rests FROM lodge.runs WHERE scope_id = $1 AND followed_up < rests AND state <> 'running' ORDER BY started_at`, l.id)
	return runs, wrap("list runs to follow up", err)
}

// FollowedUp takes a run off that list, unless it has stopped again meanwhile.
func (l *Ledger) FollowedUp(ctx context.Context, run *Rested) error {
	_, err := l.pool.Exec(ctx, `UPDATE lodge.runs SET followed_up = $2 WHERE id = $1 AND followed_up < $2`, run.ID, run.rests)
	return wrap("record follow-up", err)
}

// CodePruned is the notice on a run whose extract has been removed.
const CodePruned record.Code = "pruned"

// Prune removes the extracts of runs that ended more than keep ago, with the changes that they
// neither sent nor proposed. It spares each period's last whole plan and all that came after, and
// a run with a write in doubt.
func (l *Ledger) Prune(ctx context.Context, keep time.Duration) error {
	_, err := l.pool.Exec(ctx, `
		WITH old AS (
			UPDATE lodge.runs r SET pruned = true, unchanged = NULL, notices = NULL
			WHERE scope_id = $1 AND NOT pruned AND submitted_through IS NOT NULL AND finished_at < now() - $2::interval
				AND EXISTS (SELECT FROM lodge.runs later WHERE later.scope_id = $1 AND later.period = r.period
					AND later.started_at > r.started_at AND later.sids IS NULL AND later.submitted_through IS NOT NULL)
				AND NOT EXISTS (SELECT FROM lodge.intents WHERE run_id = r.id)
			RETURNING id
		), extracts AS (
			DELETE FROM lodge.extracted WHERE run_id IN (SELECT id FROM old)
		), tasks AS (
			DELETE FROM lodge.tasks WHERE run_id IN (SELECT id FROM old)
		)
		DELETE FROM lodge.changes WHERE run_id IN (SELECT id FROM old) AND fingerprint = '' AND state NOT IN ('confirmed', 'refused')`,
		l.id, keep)
	return wrap("prune old extracts", err)
}
