package histories

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/register"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/source"
	"github.com/lodge/lodge/internal/testenv"
)

const (
	timeout = 30 * time.Second
	settle  = 2 * time.Minute
	// wipesPerVacuum keeps dead rows from slowing the later histories.
	wipesPerVacuum = 25
)

// A rig is what is too dear to make for each history: a database, a listener and a directory.
type rig struct {
	dir     string
	pool    *pgxpool.Pool
	ret     *register.Return
	current atomic.Pointer[history]
	wipes   int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{dir: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.current.Load().serve(w, request)
	}))
	t.Cleanup(server.Close)

	file := func(name string) source.Spec { return source.Spec{File: filepath.Join(r.dir, name)} }
	settings := config.Register{
		URL: server.URL + sandbox.BasePath, TokenFile: r.tokenFile(), Timeout: timeout, Settle: settle,
		Source: config.Source{Trainees: file("trainees.csv"), Degrees: file("degrees.csv"), Placements: file("placements.csv")},
	}
	settings.MassDelete.Count, settings.MassDelete.Percent = 10, 10
	var err error
	if r.ret, err = register.New(settings); err != nil {
		t.Fatal(err)
	}
	if r.pool, err = ledger.Connect(t.Context(), testenv.Database(t)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.pool.Close)
	return r
}

func (r *rig) tokenFile() string { return filepath.Join(r.dir, "register.token") }

func (r *rig) setToken(token string) error { return os.WriteFile(r.tokenFile(), []byte(token), 0o600) }

// wipe empties the ledger, but for the rate budget, which is the host's. On tables this small, deleting is many times quicker than truncating.
func (r *rig) wipe(ctx context.Context) error {
	var deletes, vacuum string
	err := r.pool.QueryRow(ctx, `
		SELECT 'WITH ' || string_agg(format('%1$I AS (DELETE FROM lodge.%1$I)', tablename), ', ') || ' SELECT',
			'VACUUM (TRUNCATE false) ' || string_agg(format('lodge.%I', tablename), ', ')
		FROM pg_tables WHERE schemaname = 'lodge' AND tablename <> 'rate_budgets'`).Scan(&deletes, &vacuum)
	if err == nil {
		_, err = r.pool.Exec(ctx, deletes)
	}
	if r.wipes++; err == nil && r.wipes%wipesPerVacuum == 0 {
		_, err = r.pool.Exec(ctx, vacuum)
	}
	return err
}

// age makes the ledger see time pass, by moving back every moment that it waits on.
func (r *rig) age(ctx context.Context, d time.Duration) error {
	_, err := r.pool.Exec(ctx, `
		WITH a AS (UPDATE lodge.intents SET deadline = deadline - $1::interval),
			b AS (UPDATE lodge.tasks SET read_at = read_at - $1::interval WHERE read_revision >= 0),
			c AS (UPDATE lodge.proposals SET expires_at = expires_at - $1::interval WHERE open)
		UPDATE lodge.scopes SET turn_until = turn_until - $1::interval`, d)
	return err
}
