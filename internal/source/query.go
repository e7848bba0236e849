package source

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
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
	_, _, err := bindQuery(query, 0)
	return err
}

// UsesPeriod reports whether the table is a different one for each period.
func (s Spec) UsesPeriod() bool {
	_, parameters, _ := bindQuery(s.Query, 0)
	return len(parameters) > 0 || strings.Contains(s.File, "{period}")
}

// bindQuery returns the query with numbered parameters, and their values as text.
func bindQuery(query string, period record.Period) (string, [][]byte, error) {
	sql, names, err := numberParameters(query, []string{parameterStart, parameterEnd})
	dates := map[string]time.Time{parameterStart: period.Start(), parameterEnd: period.End()}
	values := make([][]byte, len(names))
	for i, name := range names {
		values[i] = []byte(dates[name].Format(time.DateOnly))
	}
	return sql, values, err
}

// numberParameters replaces each @name with a number, and returns the names in that order.
func numberParameters(text string, allowed []string) (sql string, names []string, err error) {
	if strings.ContainsRune(text, utf8.RuneError) {
		// pgx takes this character for the end of the query, and would run only the part before it.
		return "", nil, errors.New("holds a damaged character (U+FFFD): type that part of it again")
	}
	// Binding every candidate to its own name lets pgx's lexer say which are outside literals and comments.
	candidates := pgx.NamedArgs{}
	for _, match := range possibleParameter.FindAllStringSubmatch(text, -1) {
		candidates[match[1]] = match[1]
	}
	sql, used, err := candidates.RewriteQuery(context.Background(), nil, text, nil)
	if err != nil {
		return "", nil, fmt.Errorf("cannot be parsed: %w", err)
	}
	for _, parameter := range used {
		name := fmt.Sprint(parameter)
		if last := len(allowed) - 1; !slices.Contains(allowed, name) {
			return "", nil, fmt.Errorf("uses @%s, but the only parameters are @%s and @%s", name, strings.Join(allowed[:last], ", @"), allowed[last])
		}
		names = append(names, name)
	}
	return sql, names, nil
}
