// Package database connects to PostgreSQL and migrates it, for the ledger and the aggregator alike.
package database

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	connectTimeout = 10 * time.Second
	minConnections = 8
	// A worker frozen inside a transaction must not keep its locks from the others for ever.
	idleInTransactionTimeout = "30s"
)

// Connect opens a pool on the database, and brings the schema's tables up to date.
func Connect(ctx context.Context, url string, schema Schema) (*pgxpool.Pool, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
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
	if err := schema.migrate(ctx, stdlib.OpenDBFromPool(pool), math.MaxInt64); err != nil {
		pool.Close()
		return nil, fmt.Errorf("prepare the database: %w", err)
	}
	return pool, nil
}

// ConnectOnce opens one connection, and leaves the tables as they are.
func ConnectOnce(ctx context.Context, url string) (*pgx.Conn, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	conn, err := pgx.ConnectConfig(ctx, config.ConnConfig)
	if err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	return conn, nil
}

func parse(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read database.url: %w", err)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	return config, nil
}
