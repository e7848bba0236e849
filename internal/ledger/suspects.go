package ledger

import (
	"context"

	"github.com/lodge/lodge/internal/record"
)

// Suspects returns, by SID, the roots that held up a create in the period's runs since its last
// whole plan. Some may appear in no list, so only a run that ran into them knows of them.
func (l *Ledger) Suspects(ctx context.Context, period record.Period) (map[string][]record.Lookalike, error) {
	subjects, err := collect(ctx, l.pool, func(s *record.Subject) []any { return []any{&s.SID, &s.Terms} }, `
		WITH planned AS (SELECT * FROM lodge.runs WHERE scope_id = $1 AND period = $2 AND submitted_through IS NOT NULL)
		SELECT s.sid, t.terms FROM planned r
		JOIN lodge.tasks t ON t.run_id = r.id JOIN lodge.subjects s ON s.id = t.subject_id
		WHERE r.started_at >= (SELECT coalesce(max(started_at), '-infinity') FROM planned WHERE sids IS NULL)
			AND s.remote_id IS NULL AND t.terms -> 'lookalikes' IS NOT NULL`, l.id, period)
	suspects := map[string][]record.Lookalike{}
	for _, s := range subjects {
		suspects[s.SID] = append(suspects[s.SID], s.Terms.Lookalikes...)
	}
	return suspects, wrap("load possible matches", err)
}
