package ledger

import (
	"context"

	"github.com/lodge/lodge/internal/record"
)

// SetOverride records an override, or its removal. Earlier ones stay on record.
func (l *Ledger) SetOverride(ctx context.Context, override record.Override) error {
	_, err := l.pool.Exec(ctx, `INSERT INTO lodge.decisions (id, scope_id, kind, sid, detail, decided_by) VALUES ($1, $2, 'override', $3, $4, $5)`,
		newID(decisionIDLength), l.id, override.SID, override, override.By)
	return wrap("record override", err)
}

// Overrides returns the overrides in force, by SID.
func (l *Ledger) Overrides(ctx context.Context) ([]record.Override, error) {
	return l.OverridesOf(ctx, "")
}

// OverridesOf returns one subject's overrides in force, or with no SID everyone's.
func (l *Ledger) OverridesOf(ctx context.Context, sid string) ([]record.Override, error) {
	type row struct {
		detail, signed record.Override
	}
	rows, err := collect(ctx, l.pool, func(r *row) []any { return []any{&r.detail, &r.signed.By, &r.signed.At} }, `
		SELECT DISTINCT ON (sid, detail ->> 'entity', detail ->> 'key', detail ->> 'field') detail, decided_by, decided_at
		FROM lodge.decisions WHERE scope_id = $1 AND kind = 'override' AND $2 IN ('', sid)
		ORDER BY sid, detail ->> 'entity', detail ->> 'key', detail ->> 'field', decided_at DESC`, l.id, sid)
	var overrides []record.Override
	for _, r := range rows {
		if r.detail.By, r.detail.At = r.signed.By, r.signed.At; !r.detail.Removed {
			overrides = append(overrides, r.detail)
		}
	}
	return overrides, wrap("load overrides", err)
}
