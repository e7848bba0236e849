package source

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

const (
	parameterStart = "period_start"
	parameterEnd   = "period_end"
)

var possibleParameter = regexp.MustCompile(`@([A-Za-z_]\w*)`)

// CheckQuery refuses a query that uses any parameter but @period_start and @period_end.
// pgx would make it NULL, the query would match nothing, and every row would look obsolete.
// The error reads on from the query's name.
func CheckQuery(query string) error {
	_, _, err := bindQuery(context.Background(), query, 0)
	return err
}

// bindQuery returns the query with numbered parameters, and their values as text.
func bindQuery(ctx context.Context, query string, period record.Period) (string, [][]byte, error) {
	if strings.ContainsRune(query, utf8.RuneError) {
		// pgx takes this character for the end of the query, and would run only the part before it.
		return "", nil, errors.New("holds a damaged character (U+FFFD): type that part of it again")
	}
	// Binding every candidate to its own name lets pgx's lexer say which are outside literals and comments.
	candidates := pgx.NamedArgs{}
	for _, match := range possibleParameter.FindAllStringSubmatch(query, -1) {
		candidates[match[1]] = match[1]
	}
	sql, names, err := candidates.RewriteQuery(ctx, nil, query, nil)
	if err != nil {
		return "", nil, fmt.Errorf("cannot be parsed: %w", err)
	}
	values := make([][]byte, len(names))
	for i, name := range names {
		switch name {
		case parameterStart:
			values[i] = []byte(period.Start().Format(time.DateOnly))
		case parameterEnd:
			values[i] = []byte(period.End().Format(time.DateOnly))
		default:
			return "", nil, fmt.Errorf("uses @%v, but the only parameters are @%s and @%s", name, parameterStart, parameterEnd)
		}
	}
	return sql, values, nil
}
