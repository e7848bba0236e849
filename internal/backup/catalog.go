package backup

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/database"
)

// session makes values read back as they were written, whatever either server's defaults, and lets
// a large table take its time.
const session = `
	SET client_encoding = 'UTF8'; SET datestyle = 'ISO'; SET intervalstyle = 'postgres'; SET timezone = 'UTC';
	SET extra_float_digits = 3; SET row_security = off; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0`

func connect(ctx context.Context, url string) (*pgx.Conn, error) {
	conn, err := database.ConnectOnce(ctx, url)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, session); err != nil {
		conn.Close(ctx)
		return nil, err
	}
	return conn, nil
}

func quote(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

// copyTarget names a table and its columns for COPY.
func (p *Part) copyTarget(t *Table) string {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = quote(column)
	}
	return quote(p.Schema, t.Name) + " (" + strings.Join(columns, ", ") + ")"
}

// describe reads a schema as it is. Its Version is 0 if it has never been migrated.
func describe(ctx context.Context, conn *pgx.Conn, schema database.Schema) (*Part, error) {
	part := &Part{Schema: schema.Name, Sequences: map[string]int64{}}
	var err error
	if part.Version, err = schema.Version(ctx, conn); err != nil || part.Version == 0 {
		return part, err
	}
	part.Tables, err = database.Collect(ctx, conn, func(t *Table) []any { return []any{&t.Name, &t.Columns, &t.Types} }, `
		SELECT c.relname, array_agg(a.attname::text ORDER BY a.attnum), array_agg(format_type(a.atttypid, a.atttypmod) ORDER BY a.attnum)
		FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
		WHERE c.relnamespace = to_regnamespace($1) AND c.relkind = 'r' AND a.attnum > 0 AND NOT a.attisdropped AND a.attgenerated = ''
		GROUP BY c.relname ORDER BY c.relname`, schema.Name)
	if err != nil {
		return nil, err
	}
	sequences, err := database.Collect(ctx, conn, func(name *string) []any { return []any{name} },
		`SELECT relname FROM pg_class WHERE relnamespace = to_regnamespace($1) AND relkind = 'S'`, schema.Name)
	for _, name := range sequences {
		var next int64
		// pg_sequences would give NULL for one that has been restored and not used since.
		if err := conn.QueryRow(ctx, `SELECT last_value + is_called::int FROM `+quote(schema.Name, name)).Scan(&next); err != nil {
			return nil, err
		}
		part.Sequences[name] = next
	}
	return part, err
}

// describeAll leaves out the schemas that the database does not have.
func describeAll(ctx context.Context, conn *pgx.Conn, schemas []database.Schema) (parts []Part, err error) {
	for _, schema := range schemas {
		part, err := describe(ctx, conn, schema)
		if err != nil {
			return nil, err
		}
		if part.Version > 0 {
			parts = append(parts, *part)
		}
	}
	return parts, nil
}

func tableNames(parts ...Part) string {
	var names []string
	for _, part := range parts {
		for _, table := range part.Tables {
			names = append(names, quote(part.Schema, table.Name))
		}
	}
	return strings.Join(names, ", ")
}

// inUse reports whether any of the schemas holds something that would be missed.
func inUse(ctx context.Context, conn *pgx.Conn, schemas []database.Schema) (used bool, err error) {
	for _, schema := range schemas {
		version, err := schema.Version(ctx, conn)
		if err == nil && version > 0 {
			err = conn.QueryRow(ctx, schema.InUse).Scan(&used)
		}
		if err != nil || used {
			return used, err
		}
	}
	return false, nil
}
