package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/lodge/lodge/internal/record"
)

const (
	connectTimeout = 15 * time.Second
	closeTimeout   = 5 * time.Second
)

// beginSnapshot starts a read-only transaction, in which every query sees the same data.
// PostgreSQL prints every value itself, so the settings that shape its text are fixed here.
// Day-first order applies only to dates that a query parses from text. A query that never ended
// would keep every later run waiting.
const beginSnapshot = `
begin isolation level repeatable read, read only;
set local lock_timeout = '5min';
set local statement_timeout = '1h';
set local client_encoding = 'UTF8';
set local datestyle = 'ISO, DMY';
set local timezone = 'Europe/London'`

// A connection is one to the user's own database.
type connection struct {
	conn *pgconn.PgConn
}

// connect opens a connection, and runs the statements that set it up.
func connect(ctx context.Context, url, setUp string) (*connection, error) {
	config, err := pgconn.ParseConfig(url)
	if err != nil || url == "" {
		// pgx's error quotes the URL, and cannot always find the password in a malformed one.
		return nil, errors.New("the source database's URL is not valid: write it as postgres://user:password@host:5432/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	// Without this, an abandoned query would carry on in someone else's database.
	config.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: closeTimeout}
	}
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to the source database %q at %s: %w", config.Database, config.Host, rootCause(err))
	}
	db := &connection{conn}
	if err := conn.Exec(ctx, setUp).Close(); err != nil {
		db.close(ctx)
		return nil, fmt.Errorf("start a session in the source database: %w", err)
	}
	return db, nil
}

// rootCause picks the last attempt out of pgx's report, which has a line for each address and TLS mode.
func rootCause(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal
	}
	var attempts interface{ Unwrap() []error }
	if errors.As(err, &attempts) {
		all := attempts.Unwrap()
		return all[len(all)-1]
	}
	return err
}

// close ends any transaction by ending its connection, even if ctx has been cancelled.
func (s *connection) close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	_ = s.conn.Close(ctx) // Whatever was meant to last has been committed.
}

func (s *connection) query(ctx context.Context, period record.Period, request Request) (*Table, error) {
	table := &Table{Name: request.Name + " query", unit: "row"}
	sql, values, err := bindQuery(request.Spec.Query, period)
	if err != nil {
		return nil, fmt.Errorf("%s %w", table.Name, err)
	}
	types := slices.Repeat([]uint32{pgtype.DateOID}, len(values))

	// On a refusal the result is left unread: draining a runaway query could take hours,
	// and the caller closes the connection.
	result := s.conn.ExecParams(ctx, sql, values, types, nil, nil)
	described := result.FieldDescriptions()
	headings := make([]string, len(described))
	for i, field := range described {
		headings[i] = field.Name
	}
	positions, err := table.bind(headings, request)
	if err != nil {
		return nil, err
	}
	for result.NextRow() {
		row := Row{Number: len(table.Rows) + 1, Cells: make([]string, len(positions))}
		for i, position := range positions {
			value := result.Values()[position]
			if len(value) > MaxCellBytes {
				return nil, fmt.Errorf("%s has a %s longer than the limit of %d KB: shorten it", table.Origin(row), table.Columns[i], MaxCellBytes>>10)
			}
			row.Cells[i] = queryCell(string(value), described[position].DataTypeOID)
		}
		if err := table.add(row); err != nil {
			return nil, err
		}
	}
	if _, err := result.Close(); err != nil {
		return nil, fmt.Errorf("run the %s: %w", table.Name, cmp.Or(ctx.Err(), err))
	}
	return table, nil
}

func queryCell(text string, oid uint32) string {
	switch {
	case oid == pgtype.NumericOID && strings.Contains(text, "."):
		// A column's scale is no part of its value: 11.00 is the code 11.
		return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	case len(text) > 1 && text[0] == '\'' && '0' <= text[1] && text[1] <= '9':
		// A table loaded from a file keeps the apostrophes that protected its numbers.
		return Tidy(text[1:])
	}
	return Tidy(text)
}
