package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// Terms returns the terms of every list.
func (s *Store) Terms(ctx context.Context) ([]vocabulary.Term, error) {
	terms, err := database.Collect(ctx, s.pool, func(t *vocabulary.Term) []any {
		return []any{&t.InternalID, &t.List, &t.ID, &t.Name, &t.Top, &t.Active, &t.Broader, &t.Preferred}
	}, `SELECT internal_id, list, id, name, top, active, broader, preferred FROM ispp.terms ORDER BY lower(name), id`)
	return terms, wrap("read vocabularies", err)
}

// ReplaceTerms makes a list hold just these terms. One that it held already keeps its InternalID.
func (s *Store) ReplaceTerms(ctx context.Context, list vocabulary.List, terms []vocabulary.Term) error {
	var batch pgx.Batch
	batch.Queue(`LOCK ispp.terms IN SHARE ROW EXCLUSIVE MODE`)
	var ids []string
	for _, t := range terms {
		ids = append(ids, t.ID)
		batch.Queue(`
			INSERT INTO ispp.terms (list, id, name, top, active, broader, preferred) VALUES ($1, $2, $3, $4, $5, coalesce($6::text[], '{}'), $7)
			ON CONFLICT (list, id) DO UPDATE SET (name, top, active, broader, preferred) = ($3, $4, $5, excluded.broader, $7)`,
			list, t.ID, t.Name, t.Top, t.Active, t.Broader, t.Preferred)
	}
	batch.Queue(`DELETE FROM ispp.terms WHERE list = $1 AND id <> ALL($2)`, list, ids)
	return wrap("import the vocabulary", s.revise(ctx, "vocabulary", func(tx pgx.Tx) error { return tx.SendBatch(ctx, &batch).Close() }))
}
