// Package database connects to PostgreSQL and migrates it, for the ledger and the aggregator alike.
package database

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

const (
	connectTimeout = 10 * time.Second
	minConnections = 8
	// A worker frozen inside a transaction must not keep its locks from the others for ever.
	idleInTransactionTimeout = "30s"
)

// Schema is a set of tables that is migrated apart from any other in the database.
type Schema struct {
	// Name names the table that records its version: public.NAME_migrations.
	Name string
	// Files has the numbered SQL files in a folder called migrations.
	Files fs.FS
	// Session is SQL for each new connection to run, such as settings that suit the schema's queries.
	Session string
}

// Connect opens a pool on the database, and brings the schema's tables up to date.
func Connect(ctx context.Context, url string, schema Schema) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read database.url: %w", err)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.MaxConns = max(config.MaxConns, minConnections)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		useFastJSON(conn.TypeMap())
		// Every query here is a look-up by key or one plain scan, which compiling only slows.
		_, err := conn.Exec(ctx, "SET jit = off; SET idle_in_transaction_session_timeout = '"+idleInTransactionTimeout+"'; "+schema.Session)
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	if err := pool.Ping(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	if err := schema.migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, fmt.Errorf("prepare the database: %w", err)
	}
	return pool, nil
}

func (s Schema) migrate(ctx context.Context, pool *pgxpool.Pool) error {
	files, err := fs.Sub(s.Files, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	db := stdlib.OpenDBFromPool(pool)
	defer func() { _ = db.Close() }()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files,
		// Named in full, as a role called lodge would look first in the schema that the migrations make.
		goose.WithTableName("public."+s.Name+"_migrations"), goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, target, err := provider.GetVersions(ctx)
	if err == nil && current > target {
		return errors.New("a newer Lodge has used it; upgrade this one")
	}
	return err
}
