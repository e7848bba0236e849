package ledger

import (
	"context"
	"time"
)

// Unobserved lists the unlinked subjects that a run has work for, if it last looked for them in the
// register more than maxAge ago.
func (l *Ledger) Unobserved(ctx context.Context, run string, maxAge time.Duration) ([]int64, error) {
	ids, err := collect(ctx, l.pool, single[int64], `
		SELECT t.subject_id FROM lodge.tasks t JOIN lodge.subjects s ON s.id = t.subject_id
		WHERE t.run_id = $2 AND t.pending AND s.remote_id IS NULL
			AND (SELECT observed_at FROM lodge.runs WHERE scope_id = $1 AND id = $2) < now() - $3::interval`, l.id, run, maxAge)
	return ids, wrap("list creates", err)
}

// MarkObserved records that a run has just looked for them.
func (l *Ledger) MarkObserved(ctx context.Context, run string) error {
	_, err := l.pool.Exec(ctx, `UPDATE lodge.runs SET observed_at = now() WHERE scope_id = $1 AND id = $2`, l.id, run)
	return wrap("record observation", err)
}
