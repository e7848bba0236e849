package ledger

import (
	"context"

	"github.com/lodge/lodge/internal/record"
)

// Forgotten returns the subjects who have been erased.
func (l *Ledger) Forgotten(ctx context.Context) (record.Forgotten, error) {
	return l.forgotten(ctx, l.pool)
}

func (l *Ledger) forgotten(ctx context.Context, db querier) (record.Forgotten, error) {
	pairs, err := collect(ctx, db, func(pair *[2]string) []any { return []any{&pair[0], &pair[1]} },
		`SELECT sid_digest, remote_id FROM lodge.forgotten WHERE scope_id = $1`, l.id)
	forgotten := make(record.Forgotten, len(pairs))
	for _, pair := range pairs {
		forgotten[pair[0]] = pair[1]
	}
	return forgotten, wrap("load erasures", err)
}
