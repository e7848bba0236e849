package ledger

import (
	"context"
	"errors"
	"slices"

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

// checkNoneForgotten refuses a plan that was begun before one of its subjects was erased. With their
// submitted data gone, its changes would create them again.
func (l *Ledger) checkNoneForgotten(ctx context.Context, db querier, subjects []*record.Subject) error {
	forgotten, err := l.forgotten(ctx, db)
	if err == nil && slices.ContainsFunc(subjects, func(s *record.Subject) bool { return forgotten.Has(s.SID) }) {
		return errors.New("somebody was erased while it was being made")
	}
	return err
}

// Remember lets runs read an erased subject's rows again, and has the next adopt the root that they
// were linked to. It reports whether they had been erased.
func (l *Ledger) Remember(ctx context.Context, sid, by string) (was bool, err error) {
	err = l.pool.QueryRow(ctx, `
		WITH lifted AS (
			DELETE FROM lodge.forgotten WHERE scope_id = $1 AND sid_digest = $2 RETURNING remote_id
		), linked AS (
			INSERT INTO lodge.decisions (id, scope_id, kind, sid, detail, decided_by)
			SELECT $3, $1, 'link', $4, json_build_object('remote_id', remote_id), $5 FROM lifted WHERE remote_id <> ''
		)
		SELECT EXISTS (SELECT FROM lifted)`, l.id, record.SIDDigest(sid), newID(decisionIDLength), sid, by).Scan(&was)
	return was, wrap("undo erasure", err)
}
