package activities

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"go.temporal.io/sdk/temporal"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
)

func TestErrorsReachTemporalWithoutTheirText(t *testing.T) {
	const name = "Lovelace"
	stopping, stop := context.WithCancelCause(t.Context())
	stop(errWorkerStopping)
	for _, test := range []struct {
		ctx     context.Context
		err     error
		kind    string
		retried bool
	}{
		{t.Context(), errors.New(name), "interrupted", true},
		{t.Context(), &engine.Stop{Code: engine.CodeOutage, Message: name}, "outage", true},
		{t.Context(), &pgconn.PgError{Code: "23505", Message: name}, "database", true},
		{t.Context(), fmt.Errorf("%s: %w", name, ledger.ErrNoRun), "no_run", false},
		{stopping, fmt.Errorf("%s: %w", name, context.Canceled), "worker_stopping", true},
	} {
		var got *temporal.ApplicationError
		if !errors.As(withoutText(test.ctx, test.err), &got) {
			t.Fatalf("%s: not an application error", test.kind)
		}
		if got.Type() != test.kind || got.NonRetryable() == test.retried || strings.Contains(got.Error(), name) {
			t.Errorf("got %v; want type %s, retried %t, and no name", got, test.kind, test.retried)
		}
	}
}

func TestOnlyTheRegistersSilenceCutsPlanningShort(t *testing.T) {
	for err, want := range map[error]int32{
		&engine.Stop{Kind: engine.Pause, Message: "token refused"}:    1,
		&engine.Stop{Kind: engine.Failure, Message: "source missing"}: 1,
		&engine.Stop{Kind: engine.Outage, Message: "no answer"}:       attemptsToPlan,
		errors.New("database restarting"):                             attemptsToSubmit,
	} {
		if got := attemptsFor(err, attemptsToPlan); got != want {
			t.Errorf("%v: %d attempts, want %d", err, got, want)
		}
	}
}
