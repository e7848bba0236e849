package database

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// A Querier is a pool, a connection or a transaction.
type Querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Collect runs a query and scans each row into the places that fields gives for a new T.
func Collect[T any](ctx context.Context, db Querier, fields func(*T) []any, sql string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (item T, err error) {
		err = row.Scan(fields(&item)...)
		return item, err
	})
}
