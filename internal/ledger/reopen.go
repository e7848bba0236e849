package ledger

import (
	"context"

	"github.com/lodge/lodge/internal/record"
)

// ReopenBehind has a running run look again at irreversible changes that were held behind the given ones.
func (l *Ledger) ReopenBehind(ctx context.Context, run string, changeIDs []string) error {
	_, err := l.pool.Exec(ctx, `
		UPDATE lodge.tasks SET pending = true
		WHERE run_id = $2 AND EXISTS (SELECT FROM lodge.runs WHERE scope_id = $1 AND id = $2 AND state = 'running') AND subject_id IN (
			SELECT subject_id FROM lodge.changes WHERE run_id = $2 AND fingerprint <> '' AND id = ANY ($3)
			INTERSECT
			SELECT subject_id FROM lodge.changes WHERE run_id = $2 AND state = 'held' AND kind = ANY ($4))`,
		l.id, run, changeIDs, record.IrreversibleKinds)
	return wrap("reopen held changes", err)
}
