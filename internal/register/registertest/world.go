// Package registertest gives tests the engine on a real ledger, with CSV files on one side and the
// sandbox over HTTP on the other. It calls a run's steps in the workflow's order, without
// Temporal, and can move time on, so a test of a two-minute wait takes milliseconds.
package registertest

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/source"
	"github.com/lodge/lodge/internal/testenv"
)

// Token is the sandbox's token at the start.
const Token = "test_token"

// Period is last year's, so that every date in it has passed.
var Period = record.PeriodOf(time.Now()) - 1

// World is one university and its Register.
type World struct {
	T       testing.TB
	Sandbox *sandbox.Server
	Engine  *engine.Engine
	Pool    *pgxpool.Pool
	// Settings take effect at the next Restart.
	Settings config.Register
	// Source is written to the files before each plan, run and decision.
	Source []sample.Trainee

	dir string
	// ahead is how far time has been moved, in nanoseconds.
	ahead atomic.Int64
	// travels is set if the database has a clock that TravelTo can move.
	travels bool
}

// New returns a world with n generated trainees in the source, and none in Register.
func New(t testing.TB, n int) *World {
	t.Helper()
	return newWorld(t, n, false)
}

func newWorld(t testing.TB, n int, travels bool) *World {
	t.Helper()
	w := &World{T: t, dir: t.TempDir(), Source: sample.Generate(1, n, Period, sandbox.BuiltinSchools()), travels: travels}
	w.Sandbox = sandbox.New(sandbox.Options{Token: Token, Seed: 1, TRNAfter: sandbox.Never, Now: w.Now})
	server := httptest.NewServer(w.Sandbox)
	t.Cleanup(server.Close)

	file := func(name string) source.Spec { return source.Spec{File: filepath.Join(w.dir, name)} }
	w.Settings = config.Register{
		URL: server.URL + sandbox.BasePath, TokenFile: filepath.Join(w.dir, "register.token"),
		Timeout: 30 * time.Second, Settle: 2 * time.Minute,
		Source: config.Source{Trainees: file("trainees.csv"), Degrees: file("degrees.csv"), Placements: file("placements.csv")},
	}
	w.Settings.MassDelete.Count, w.Settings.MassDelete.Percent = 10, 10
	w.SetToken(Token)
	w.LoseLedger()
	return w
}

// Must fails the test on an error.
func (w *World) Must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// LoseLedger replaces Lodge's database with an empty one.
func (w *World) LoseLedger() {
	w.T.Helper()
	url := testenv.Database(w.T)
	if w.travels {
		w.installClock(url)
	}
	pool, err := ledger.Connect(w.T.Context(), url)
	w.Must(err)
	w.T.Cleanup(pool.Close)
	w.Pool = pool
	w.Restart()
}

// Restart replaces the engine with a new one, as another process would have.
func (w *World) Restart() {
	w.T.Helper()
	r, err := register.New(w.Settings)
	w.Must(err)
	r.Now = w.Now
	l, err := ledger.Open(w.T.Context(), w.Pool, engine.ScopeOf("test-university", r))
	w.Must(err)
	w.Engine = engine.New(r, l)
}

// Advance moves time on for the sandbox and the ledger alike.
func (w *World) Advance(d time.Duration) {
	w.T.Helper()
	w.ahead.Add(int64(d))
	_, err := w.Pool.Exec(context.WithoutCancel(w.T.Context()), `
		WITH a AS (UPDATE lodge.intents SET deadline = deadline - $1::interval),
			b AS (UPDATE lodge.tasks SET read_at = read_at - $1::interval),
			r AS (UPDATE lodge.runs SET observed_at = observed_at - $1::interval WHERE finished_at IS NULL),
			c AS (UPDATE lodge.proposals SET expires_at = expires_at - $1::interval)
		UPDATE lodge.scopes SET turn_until = turn_until - $1::interval`, d)
	w.Must(err)
}

// SetToken replaces the token that Lodge has.
func (w *World) SetToken(token string) {
	w.T.Helper()
	w.Must(os.WriteFile(w.Settings.TokenFile, []byte(token), 0o600))
}

// Save writes the source's files.
func (w *World) Save() {
	w.T.Helper()
	w.Must(sample.WriteCSV(w.dir, w.Source))
}

// Trainee returns the sandbox's one copy of the source's i'th trainee.
func (w *World) Trainee(i int) sandbox.Trainee {
	w.T.Helper()
	var copies []sandbox.Trainee
	for _, held := range w.Sandbox.Trainees() {
		if !held.Deleted && held.Values["provider_trainee_id"] == w.Source[i].SID {
			copies = append(copies, held)
		}
	}
	if len(copies) != 1 {
		w.T.Fatalf("Register has %d copies of %s, want 1", len(copies), w.Source[i].SID)
	}
	return copies[0]
}
