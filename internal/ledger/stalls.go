package ledger

import "context"

// PassOver records that a worker has left a run's plan to another, and returns how often that has happened.
func (l *Ledger) PassOver(ctx context.Context, run string) (times int, err error) {
	err = l.pool.QueryRow(ctx, `UPDATE lodge.runs SET passed_over = passed_over + 1 WHERE scope_id = $1 AND id = $2 RETURNING passed_over`,
		l.id, run).Scan(&times)
	return times, wrap("leave run to another worker", err)
}

// CountMisses adds to a running run's writes that came to nothing, and reports whether there have
// been limit of them with no answer to any other. If so the fault is the register's, and the
// attempts made so far are not held against their changes.
func (l *Ledger) CountMisses(ctx context.Context, run string, misses, limit int) (stalled bool, err error) {
	err = l.pool.QueryRow(ctx, `
		WITH counted AS (
			UPDATE lodge.runs SET answered = tally.n, misses = CASE WHEN answered = tally.n AND misses < $4 THEN misses + $3 ELSE 0 END
			FROM (SELECT count(*) AS n FROM lodge.changes WHERE run_id = $2 AND state IN ('confirmed', 'refused')) AS tally
			WHERE scope_id = $1 AND id = $2 AND state = 'running' RETURNING misses >= $4 AS stalled
		), forgiven AS (
			UPDATE lodge.changes SET attempts = 0 WHERE run_id = $2 AND state = 'ready' AND attempts > 0 AND (SELECT stalled FROM counted)
		)
		SELECT coalesce((SELECT stalled FROM counted), false)`, l.id, run, misses, limit).Scan(&stalled)
	return stalled, wrap("count lost writes", err)
}
