package database

import (
	"context"
	"database/sql"
	"io/fs"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
)

// Schema is a set of tables that is migrated apart from any other in the database.
type Schema struct {
	// Name is the schema's, and names the table that records its version: public.NAME_migrations.
	Name string
	// Files has the numbered SQL files in a folder called migrations.
	Files fs.FS
	// Session is SQL for each new connection to run, such as settings that suit the schema's queries.
	Session string

	// These two queries are for backups, which may be of any version, so must suit them all.
	// InUse says whether the tables hold anything that would be missed.
	InUse string
	// AfterRestore, if set, ends a restore's transaction. It returns the IDs of the runs that it stopped.
	AfterRestore string
}

// versionTable is named in full, as a role called lodge would look first in the schema that the migrations make.
func (s Schema) versionTable() string { return "public." + s.Name + "_migrations" }

// migrate closes db. Many processes may call it at once: goose lets in one at a time, and each migration is a transaction.
func (s Schema) migrate(ctx context.Context, db *sql.DB, version int64) error {
	defer func() { _ = db.Close() }()
	files, err := fs.Sub(s.Files, "migrations")
	if err != nil {
		return err
	}
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, db, files, goose.WithTableName(s.versionTable()), goose.WithSessionLocker(locker))
	if err != nil {
		return err
	}
	if current, target, err := provider.GetVersions(ctx); err != nil {
		return err
	} else if current > target {
		return ErrNewer
	}
	if _, err := provider.UpTo(ctx, version); err != nil {
		return err
	}
	// A newer program may have had the lock first.
	current, target, err := provider.GetVersions(ctx)
	if err == nil && current > target {
		return ErrNewer
	}
	return err
}

// MigrateTo brings the tables up to a version, and no further.
func (s Schema) MigrateTo(ctx context.Context, config *pgx.ConnConfig, version int64) error {
	return s.migrate(ctx, stdlib.OpenDB(*config), version)
}

// Knows reports whether a version is one of the migrations.
func (s Schema) Knows(version int64) bool {
	names, _ := fs.Glob(s.Files, "migrations/*.sql") // it fails only on a bad pattern
	return slices.ContainsFunc(names, func(name string) bool {
		number, err := goose.NumericComponent(name)
		return err == nil && number == version
	})
}

// Version returns the number of the last migration that the database has had, or 0.
func (s Schema) Version(ctx context.Context, conn *pgx.Conn) (version int64, err error) {
	var migrated bool
	if err = conn.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL`, s.versionTable()).Scan(&migrated); migrated {
		err = conn.QueryRow(ctx, `SELECT coalesce(max(version_id), 0) FROM `+s.versionTable()).Scan(&version)
	}
	return version, err
}

// DropIfPast removes the tables, with all that they hold, if they have been migrated past a version.
func (s Schema) DropIfPast(ctx context.Context, conn *pgx.Conn, version int64) error {
	current, err := s.Version(ctx, conn)
	if err == nil && current > version {
		_, err = conn.Exec(ctx, "DROP SCHEMA "+s.Name+" CASCADE; DROP TABLE "+s.versionTable())
	}
	return err
}
