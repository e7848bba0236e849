package backup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/database"
)

// Why a database cannot take a backup.
const (
	ErrNotEmpty Refusal = "the database already holds Lodge's data, and a restore replaces nothing; " +
		"set data_dir to a new directory, or database.url to an empty database"
	ErrConnected Refusal = "something else is connected to the database; stop `lodge serve`, `lodge worker` and `lodge ispp serve`, and try again"
)

// hangUpTime is how long the connections of a command that has just ended are given to close.
const hangUpTime = 2 * time.Second

// Restored is what a restore has to say.
type Restored struct {
	// Stopped are the runs that were under way when the backup was taken.
	Stopped []string
	// Skipped are the tables that somebody had added beside Lodge's own.
	Skipped []string
}

// Restore loads the backup into a database that Lodge has not used, in one transaction. The tables
// are left at the backup's version, for the next command to migrate as it would after any upgrade.
func (b *Backup) Restore(ctx context.Context, url string, schemas []database.Schema) (*Restored, error) {
	wanted, err := b.schemasAmong(schemas)
	if err != nil {
		return nil, err
	}
	conn, err := connect(ctx, url)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)

	// Migrations have transactions of their own. All that a later failure leaves is their empty tables.
	err = whileVacant(ctx, conn, schemas, func() error {
		for i, schema := range wanted {
			if err := schema.DropIfPast(ctx, conn, b.Parts[i].Version); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, schema := range wanted {
		if err := schema.MigrateTo(ctx, conn.Config(), b.Parts[i].Version); err != nil {
			return nil, fmt.Errorf("make the tables: %w", err)
		}
	}

	var restored Restored
	err = whileVacant(ctx, conn, schemas, func() error {
		for i, schema := range wanted {
			if err := b.restorePart(ctx, conn, schema, &b.Parts[i], &restored); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &restored, nil
}

// schemasAmong returns the schema of each part.
func (b *Backup) schemasAmong(known []database.Schema) (schemas []database.Schema, err error) {
	for _, part := range b.Parts {
		i := slices.IndexFunc(known, func(s database.Schema) bool { return s.Name == part.Schema })
		if i < 0 || !known[i].Knows(part.Version) {
			return nil, b.tooNew()
		}
		schemas = append(schemas, known[i])
	}
	return schemas, nil
}

// whileVacant runs change in a transaction that has the database to itself, and has found it unused.
func whileVacant(ctx context.Context, conn *pgx.Conn, schemas []database.Schema, change func() error) error {
	// Asked first too, so as not to lock a database that is at work.
	if err := checkVacant(ctx, conn, schemas); err != nil {
		return err
	}
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(pgx.Tx) error {
		parts, err := describeAll(ctx, conn, schemas)
		if err == nil && len(parts) > 0 {
			_, err = conn.Exec(ctx, "LOCK "+tableNames(parts...))
		}
		if err == nil {
			err = checkVacant(ctx, conn, schemas)
		}
		if err != nil {
			return err
		}
		return change()
	})
}

// checkVacant also refuses a database that a process has open. That process would go on using IDs
// which, after the restore, might be another institution's.
func checkVacant(ctx context.Context, conn *pgx.Conn, schemas []database.Schema) error {
	if used, err := inUse(ctx, conn, schemas); err != nil {
		return err
	} else if used {
		return ErrNotEmpty
	}
	for deadline := time.Now().Add(hangUpTime); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := conn.Exec(ctx, `SELECT pg_stat_clear_snapshot()`); err != nil {
			return err
		}
		var others bool
		err := conn.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND usename = session_user
				AND backend_type = 'client backend' AND pid <> pg_backend_pid())`).Scan(&others)
		if err != nil || !others {
			return err
		}
	}
	return ErrConnected
}

func (b *Backup) restorePart(ctx context.Context, conn *pgx.Conn, schema database.Schema, part *Part, restored *Restored) error {
	target, err := describe(ctx, conn, schema)
	if err != nil {
		return err
	}
	// As pg_restore does, check references once, at the end, so that the tables can come in any order.
	var unlink, relink string
	err = conn.QueryRow(ctx, `
		SELECT coalesce(string_agg(format('ALTER TABLE %s DROP CONSTRAINT %I;', conrelid::regclass, conname), ''), ''),
			coalesce(string_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s;', conrelid::regclass, conname, pg_get_constraintdef(oid)), ''), '')
		FROM pg_constraint WHERE contype = 'f' AND connamespace = to_regnamespace($1)`, schema.Name).Scan(&unlink, &relink)
	if err != nil {
		return err
	}
	if _, err := conn.Exec(ctx, unlink+"TRUNCATE "+tableNames(*target)); err != nil {
		return err
	}
	for i := range target.Tables {
		if err := b.load(ctx, conn, part, &target.Tables[i]); err != nil {
			return fmt.Errorf("table %s.%s: %w", schema.Name, target.Tables[i].Name, err)
		}
	}
	for _, table := range part.Tables {
		if target.table(table.Name) == nil {
			restored.Skipped = append(restored.Skipped, schema.Name+"."+table.Name)
		}
	}

	var finish strings.Builder
	for name := range target.Sequences {
		// Unlike setval, this is undone with the transaction.
		fmt.Fprintf(&finish, "ALTER SEQUENCE %s RESTART %d;", quote(schema.Name, name), part.Sequences[name])
	}
	if _, err := conn.Exec(ctx, finish.String()+relink+"ANALYZE "+tableNames(*target)); err != nil || schema.AfterRestore == "" {
		return err
	}
	stopped, err := database.Collect(ctx, conn, func(run *string) []any { return []any{run} }, schema.AfterRestore)
	restored.Stopped = append(restored.Stopped, stopped...)
	return err
}

func (p *Part) table(name string) *Table {
	if i := slices.IndexFunc(p.Tables, func(t Table) bool { return t.Name == name }); i >= 0 {
		return &p.Tables[i]
	}
	return nil
}

func (b *Backup) load(ctx context.Context, conn *pgx.Conn, part *Part, want *Table) error {
	table := part.table(want.Name)
	if table == nil || !slices.Equal(table.Columns, want.Columns) || !slices.Equal(table.Types, want.Types) {
		return refuse("the backup does not have it as version %d of the migrations makes it; restore with the Lodge that made it, which is %s", part.Version, b.Lodge)
	}
	rows, err := b.files.Open(part.fileOf(table))
	if err != nil {
		return err
	}
	defer rows.Close()
	copied, err := conn.PgConn().CopyFrom(ctx, rows, "COPY "+part.copyTarget(table)+" FROM STDIN")
	if err == nil && copied.RowsAffected() != table.Rows {
		err = damaged(fmt.Errorf("%d rows of %d", copied.RowsAffected(), table.Rows))
	}
	return err
}
