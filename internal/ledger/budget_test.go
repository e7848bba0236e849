package ledger

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// holdMinute dates the budget's minute ahead, so that it cannot end during a test.
func (f fixture) holdMinute() {
	f.t.Helper()
	f.exec(`INSERT INTO lodge.rate_budgets (host, minute, spent) VALUES ($1, now() + interval '1 hour', 0)`, f.Host)
}

func TestEveryInstitutionDrawsOnOneBudgetForAHost(t *testing.T) {
	const limit, takers = 10, 24
	f := newFixture(t)
	f.holdMinute()
	south := testScope
	south.Institution = "south"
	budgets := []*Budget{f.Budget(limit), openFixture(t, f.pool, south).Budget(limit)}

	var granted atomic.Int32
	var all sync.WaitGroup
	for i := range takers {
		all.Go(func() {
			if f.granted(budgets[i%2]) {
				granted.Add(1)
			}
		})
	}
	all.Wait()
	if granted.Load() != limit {
		t.Errorf("%d of %d requests were allowed, want %d", granted.Load(), takers, limit)
	}

	elsewhere := Scope{Institution: "east", Return: "register", Host: "other.example:443"}
	if !f.granted(openFixture(t, f.pool, elsewhere).Budget(limit)) {
		t.Error("another host's budget was spent too")
	}
	f.exec(`UPDATE lodge.rate_budgets SET minute = now() - interval '2 minutes'`)
	if !f.granted(budgets[1]) {
		t.Error("a new minute brought no allowance")
	}
}

func TestAReservationLapsesJustBeforeItsMinuteEnds(t *testing.T) {
	f := newFixture(t)
	lapses, err := f.Budget(10).Reserve(t.Context())
	must(t, err)
	var minute time.Time
	must(t, f.pool.QueryRow(t.Context(), `SELECT minute FROM lodge.rate_budgets`).Scan(&minute))
	if into := lapses.Sub(minute); into < 30*time.Second || into >= time.Minute {
		t.Errorf("it lapses %s into its minute, want shortly before the end", into)
	}
}

func TestRetryAfterHoldsBackEveryWorker(t *testing.T) {
	f := newFixture(t)
	f.holdMinute()
	f.Budget(10).Block(t.Context(), time.Hour)
	if f.granted(f.Budget(10)) {
		t.Error("another worker was allowed a request")
	}
}

func TestRetryAfterIsHonouredWithNoLimit(t *testing.T) {
	f := newFixture(t)
	budget := f.Budget(0)
	budget.Block(t.Context(), time.Hour)
	budget.Block(t.Context(), time.Second)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := budget.Take(ended); !errors.Is(err, context.Canceled) || budget.Blocked() < time.Minute {
		t.Errorf("take: %v, blocked for %s; want it to wait out the longer", err, budget.Blocked())
	}
}

// granted draws once, sitting out only the quiet seconds around a minute's end.
func (f fixture) granted(b *Budget) bool {
	for {
		wait, err := b.draw(f.t.Context())
		if err != nil {
			f.t.Error(err)
			return false
		}
		if wait <= 0 || wait > time.Minute {
			return wait <= 0
		}
		<-time.After(wait)
	}
}

func TestOnlyALimitedBudgetHasAQueue(t *testing.T) {
	f := newFixture(t)
	for limit, want := range map[int]error{0: nil, 2: context.Canceled} {
		budget := f.Budget(limit)
		leave, err := budget.Queue(t.Context())
		must(t, err)
		impatient, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := budget.Queue(impatient); !errors.Is(err, want) {
			t.Errorf("with a limit of %d the second in the queue got %v, want %v", limit, err, want)
		}
		leave()
		_, err = budget.Queue(t.Context())
		must(t, err)
	}
}
