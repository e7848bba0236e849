package ledger

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// SaveSnapshot keeps a view that is slow to make, as JSON, in place of the last of that name.
// Erasures is what Forgotten counted before the view was begun. If anyone has been erased since,
// the view may hold their data, and is not kept.
func (l *Ledger) SaveSnapshot(ctx context.Context, period record.Period, name string, view any, erasures int) error {
	return wrap("store "+name, pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		batch.Queue(`SELECT FROM lodge.scopes WHERE id = $1 FOR SHARE`, l.id)
		batch.Queue(`
			INSERT INTO lodge.snapshots SELECT $1, $2, $3, $4 WHERE (SELECT count(*) FROM lodge.forgotten WHERE scope_id = $1) = $5
			ON CONFLICT (scope_id, period, name) DO UPDATE SET body = excluded.body`, l.id, period, name, view, erasures)
		return tx.SendBatch(ctx, batch).Close()
	}))
}

// Snapshot decodes the last view of that name into view, and reports whether there was one.
func (l *Ledger) Snapshot(ctx context.Context, period record.Period, name string, view any) (bool, error) {
	err := l.pool.QueryRow(ctx, `SELECT body FROM lodge.snapshots WHERE scope_id = $1 AND period = $2 AND name = $3`, l.id, period, name).Scan(view)
	if errors.Is(err, pgx.ErrNoRows) {
		return false, nil
	}
	return err == nil, wrap("load "+name, err)
}

// MovedSince reports whether the period has been planned or previewed, or anything submitted, since a time.
func (l *Ledger) MovedSince(ctx context.Context, period record.Period, since time.Time) (moved bool, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT coalesce($3 < greatest(
			(SELECT looked_at FROM lodge.looks WHERE scope_id = $1 AND period = $2),
			(SELECT recorded_at FROM lodge.submitted WHERE scope_id = $1 ORDER BY id DESC LIMIT 1)), false)`, l.id, period, since).Scan(&moved)
	return moved, wrap("look for later work", err)
}
