// Package ledger keeps what Lodge knows in PostgreSQL: submitted data, runs, changes, decisions,
// and the claims that stop anything from being sent twice. Its clock is the database's, so
// workers need not agree on the time.
package ledger

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/lodge/lodge/internal/record"
)

//go:embed migrations/*.sql
var migrations embed.FS

const (
	connectTimeout = 10 * time.Second
	minConnections = 8
	// A worker frozen inside a transaction must not keep its locks from the others for ever.
	idleInTransactionTimeout = "30s"
)

// Connect opens a pool on the database, and brings its tables up to date.
func Connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("read database.url: %w", err)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.MaxConns = max(config.MaxConns, minConnections)
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// Every query here is a look-up by key or one plain scan, which compiling only slows.
		_, err := conn.Exec(ctx, "SET jit = off; SET idle_in_transaction_session_timeout = '"+idleInTransactionTimeout+"'")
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
	if err := migrate(ctx, pool); err != nil {
		pool.Close()
		return nil, fmt.Errorf("prepare the database: %w", err)
	}
	return pool, nil
}

func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	files, err := fs.Sub(migrations, "migrations")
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
		goose.WithTableName("public.lodge_migrations"), goose.WithSessionLocker(locker))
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

// Scope names one institution's dealings with one register.
type Scope struct {
	Institution, Return string
	// Host is the register's host and port.
	Host string
	// Root is the return's root entity.
	Root record.Entity
}

// Ledger reads and writes one scope. It sees nothing of any other.
type Ledger struct {
	Scope
	pool *pgxpool.Pool
	id   int32
}

// HostError reports settings that point submitted data at a register it was not sent to.
type HostError struct{ Institution, Stored, Configured string }

func (e *HostError) Error() string {
	return fmt.Sprintf("what Lodge has submitted for %s belongs to %s, but the settings name %s; "+
		"change the URL back, or give the other register an institution name or data_dir of its own",
		e.Institution, e.Stored, e.Configured)
}

// Open returns the scope's ledger. It fails with a *HostError if the scope has data from another host.
func Open(ctx context.Context, pool *pgxpool.Pool, scope Scope) (*Ledger, error) {
	l := &Ledger{Scope: scope, pool: pool}
	find := func() error {
		return pool.QueryRow(ctx, `SELECT id FROM lodge.scopes WHERE institution = $1 AND return_type = $2`,
			scope.Institution, scope.Return).Scan(&l.id)
	}
	err := find()
	if errors.Is(err, pgx.ErrNoRows) {
		_, err = pool.Exec(ctx, `INSERT INTO lodge.scopes (institution, return_type, host) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			scope.Institution, scope.Return, scope.Host)
		if err == nil {
			err = find()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open the ledger: %w", err)
	}
	return l, l.checkHost(ctx, pool)
}

// A querier is the pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

func (l *Ledger) checkHost(ctx context.Context, db querier) error {
	var stored string
	err := db.QueryRow(ctx, `
		SELECT host FROM lodge.scopes WHERE id = $1 AND host <> $2
		AND (EXISTS (SELECT FROM lodge.submitted WHERE scope_id = $1) OR EXISTS (SELECT FROM lodge.intents WHERE scope_id = $1))`,
		l.id, l.Host).Scan(&stored)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return fmt.Errorf("open the ledger: %w", err)
	}
	return &HostError{Institution: l.Institution, Stored: stored, Configured: l.Host}
}

// SaveReference caches the register's code lists.
func (l *Ledger) SaveReference(ctx context.Context, body []byte) error {
	_, err := l.pool.Exec(ctx, `UPDATE lodge.scopes SET reference = $2 WHERE id = $1 AND reference IS DISTINCT FROM $2`, l.id, body)
	return wrap("store code lists", err)
}

// Reference returns the cached code lists, or nil if the register has never been read.
func (l *Ledger) Reference(ctx context.Context) (body []byte, err error) {
	err = l.pool.QueryRow(ctx, `SELECT reference FROM lodge.scopes WHERE id = $1`, l.id).Scan(&body)
	return body, wrap("load code lists", err)
}

// collect runs a query and scans each row into the places that fields gives for a new T.
func collect[T any](ctx context.Context, db querier, fields func(*T) []any, sql string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (item T, err error) {
		err = row.Scan(fields(&item)...)
		return item, err
	})
}

func single[T any](item *T) []any { return []any{item} }

func wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, err)
}

// newID returns random letters and digits, which say nothing about the record they name.
func newID(length int) string { return strings.ToLower(rand.Text()[:length]) }
