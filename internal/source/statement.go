package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lodge/lodge/internal/record"
)

// ParameterSID is the parameter by which a Statement finds its row.
const ParameterSID = "sid"

// Statement is the user's own SQL, which copies what a register says of one root into their database.
type Statement struct {
	// SQL has numbered parameters, and Parameters their names in that order.
	SQL        string
	Parameters []string
}

// ParseStatement allows @sid and the given parameters. Its error reads on from the statement's name.
func ParseStatement(text string, parameters []string) (*Statement, error) {
	sql, names, err := numberParameters(text, append([]string{ParameterSID}, parameters...))
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, ParameterSID) || len(names) < 2 {
		return nil, fmt.Errorf("must use @%s to pick its row, and at least one of @%s", ParameterSID, strings.Join(parameters, ", @"))
	}
	return &Statement{SQL: sql, Parameters: names}, nil
}

// WriteBack is a statement and the database to run it in. With a nil Statement there is none.
type WriteBack struct {
	URL       string
	Statement *Statement
}

// ErrNoRow reports a statement that ran, but wrote nothing.
var ErrNoRow = errors.New("it changed no row")

// A row that someone is editing in the student system is left for next time.
const writeSettings = `set client_encoding = 'UTF8'; set lock_timeout = '2s'; set statement_timeout = '30s'`

// Run runs the statement for each row, in a transaction of its own so that a failure stops no
// other, and returns each one's error. In a rehearsal every one is rolled back.
func (w WriteBack) Run(ctx context.Context, rows []record.Values, rehearse bool) (failures []error, err error) {
	db, err := connect(ctx, w.URL, writeSettings)
	if err != nil {
		return nil, err
	}
	defer db.close(ctx)
	// PostgreSQL infers each parameter's type, so a SID can be compared with a column of numbers.
	prepared, err := db.conn.Prepare(ctx, "", w.Statement.SQL, nil)
	if err != nil {
		return nil, fmt.Errorf("prepare the statement: %w", err)
	}
	for _, row := range rows {
		values := make([][]byte, len(w.Statement.Parameters))
		for i, name := range w.Statement.Parameters {
			values[i] = []byte(row[name])
		}
		if rehearse {
			if err := db.conn.Exec(ctx, "rollback; begin").Close(); err != nil {
				return failures, err
			}
		}
		tag, err := db.conn.ExecParams(ctx, w.Statement.SQL, values, prepared.ParamOIDs, nil, nil).Close()
		switch {
		case err != nil && !errors.As(err, new(*pgconn.PgError)):
			return failures, err
		// An insert may do nothing on a conflict, and a procedure does not say what it did.
		case err == nil && (tag.Update() || tag.Select()) && tag.RowsAffected() == 0:
			err = ErrNoRow
		}
		failures = append(failures, err)
	}
	return failures, nil
}
