package ledger

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMigrationsStartedTogetherAllSucceedAndApplyOnce(t *testing.T) {
	t.Parallel()
	url := testenv.Database(t)
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			pool, err := Connect(t.Context(), url)
			if err != nil {
				t.Error(err)
				return
			}
			defer pool.Close()
			var times int
			err = pool.QueryRow(t.Context(), `SELECT count(*) FROM public.lodge_migrations WHERE version_id = 1`).Scan(&times)
			if err != nil || times != 1 {
				t.Errorf("the first migration was applied %d times, error %v", times, err)
			}
		})
	}
	all.Wait()
}

func TestADatabaseThatANewerLodgeHasUsedIsRefused(t *testing.T) {
	f := newFixture(t)
	f.exec(`INSERT INTO public.lodge_migrations (version_id, is_applied) VALUES (9999, true)`)
	if _, err := Connect(t.Context(), f.pool.Config().ConnString()); err == nil || !strings.Contains(err.Error(), "newer Lodge") {
		t.Errorf("connect: %v, want it refused", err)
	}
}

func TestDataSentToOneHostCannotBePointedAtAnother(t *testing.T) {
	production := testScope
	production.Host = "production.example:443"
	for name, step := range map[string]func(*Task) *Step{
		"submitted": func(task *Task) *Step { return &Step{Task: task, Versions: []record.Version{version("S1", "a")}} },
		"in flight": claim,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			openedEarly := openFixture(t, f.pool, production)
			run := f.sending()
			f.mustWin(run, step(f.task(run)))

			_, openErr := Open(t.Context(), f.pool, production)
			_, _, startErr := openedEarly.StartRun(t.Context(), record.Request{Period: period}, "test")
			for _, err := range []error{openErr, startErr} {
				if got, ok := errors.AsType[*HostError](err); !ok || got.Stored != testScope.Host || got.Configured != production.Host {
					t.Errorf("got %v, want a HostError that names both hosts", err)
				}
			}
		})
	}
}

func TestTheHostCanChangeUntilSomethingIsSent(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	production := testScope
	production.Host = "production.example:443"
	moved := openFixture(t, f.pool, production)
	next := moved.planFor(record.Request{Period: period + 1}, creation("S1"))

	if _, err := f.commit(run, claim(f.task(run))); !errors.Is(err, ErrNotItsTurn) {
		t.Errorf("a claim for the old host: %v, want ErrNotItsTurn", err)
	}
	f.exec(`UPDATE lodge.scopes SET turn_until = now() - interval '1 second'`)
	if f.takeTurn(next) || !moved.takeTurn(next) {
		t.Fatal("want the turn given only to a worker that has the new host")
	}
	moved.mustWin(next, claim(moved.task(next)))
}
