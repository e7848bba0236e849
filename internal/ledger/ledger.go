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
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/record"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Schema is the ledger's tables.
var Schema = database.Schema{Name: "lodge", Files: migrations, InUse: inUse, AfterRestore: afterRestore}

// Connect opens a pool on the database, and brings the ledger's tables up to date.
func Connect(ctx context.Context, url string) (*pgxpool.Pool, error) {
	return database.Connect(ctx, url, Schema)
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

// Check reports whether the database can still be used.
func (l *Ledger) Check(ctx context.Context) error { return Schema.Check(ctx, l.pool) }

// Shared reports whether another institution has run in the same database.
func (l *Ledger) Shared(ctx context.Context) (shared bool, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT EXISTS (SELECT FROM lodge.scopes s JOIN lodge.runs r ON r.scope_id = s.id WHERE s.institution <> $1)`, l.Institution).Scan(&shared)
	return shared, wrap("look for other institutions", err)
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

func collect[T any](ctx context.Context, db querier, fields func(*T) []any, sql string, args ...any) ([]T, error) {
	return database.Collect(ctx, db, fields, sql, args...)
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
