package database

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// ErrNewer refuses tables that this program does not know.
var ErrNewer = errors.New("a newer Lodge has used the database; upgrade this one")

// Check reports whether a pool from Connect can still be used. It gives ErrNewer if a newer program has migrated it since.
func (s Schema) Check(ctx context.Context, pool *pgxpool.Pool) error {
	var version int64
	if err := pool.QueryRow(ctx, `SELECT max(version_id) FROM `+s.versionTable()).Scan(&version); err != nil {
		return fmt.Errorf("check the database: %w", err)
	}
	// It is 0 for a moment in a restore.
	if version > 0 && !s.Knows(version) {
		return ErrNewer
	}
	return nil
}

const watchInterval = 2 * time.Second

// Watch is for a process that stays up. It returns ErrNewer as soon as check does, or nil when ctx ends.
// An outage is waited out.
func Watch(ctx context.Context, check func(context.Context) error) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchInterval):
		}
		if err := check(ctx); errors.Is(err, ErrNewer) {
			return err
		}
	}
}
