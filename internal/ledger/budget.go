package ledger

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// boundaryMargin is the time either side of each minute in which nothing is sent. The register
// counts by its own clock, so a request drawn from one minute could otherwise land in another.
const boundaryMargin = time.Second

// Budget is the allowance of requests to one host, shared through the database by every worker,
// run and institution. Each minute's allowance can be spent at once.
type Budget struct {
	ledger *Ledger
	limit  int
	// blockedUntil is when the last Retry-After that this process saw ends, in Unix nanoseconds.
	blockedUntil atomic.Int64
	// line has room for the one caller in this process who is at its head.
	line chan struct{}
}

// Budget returns the budget of limit requests a minute. With 0 only Retry-After slows requests.
func (l *Ledger) Budget(limit int) *Budget {
	return &Budget{ledger: l, limit: limit, line: make(chan struct{}, 1)}
}

// Limited reports whether there is a limit.
func (b *Budget) Limited() bool { return b.limit > 0 }

// Queue waits for a turn at drawing requests that belong together, such as a read and the write
// built on it. If many callers each drew their read first, a small allowance would run out, and
// every read would be too old by the next. With no limit nobody waits.
func (b *Budget) Queue(ctx context.Context) (leave func(), err error) {
	if !b.Limited() {
		return func() {}, nil
	}
	select {
	case b.line <- struct{}{}:
		return func() { <-b.line }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// Take waits until one request may be made, and counts it. The request must follow at once.
func (b *Budget) Take(ctx context.Context) error {
	_, err := b.Reserve(ctx)
	return err
}

// Reserve is Take for a request that will not follow at once. One that has not started by the
// time returned would count against the next minute, and must not be made. With no limit it is zero.
func (b *Budget) Reserve(ctx context.Context) (lapses time.Time, err error) {
	for {
		wait := b.Blocked()
		if wait <= 0 && b.Limited() {
			began := time.Now()
			if wait, err = b.draw(ctx); err != nil {
				return time.Time{}, wrap("draw on the rate limit", err)
			}
			lapses = began.Add(-wait - boundaryMargin/2)
		}
		if wait <= 0 {
			return lapses, nil
		}
		select {
		case <-time.After(wait):
			b.countWait(ctx, wait)
		case <-ctx.Done():
			return time.Time{}, ctx.Err()
		}
	}
}

// draw returns how long to wait before trying again. Or it counts one request, and returns what
// is left of the minute as a negative wait.
func (b *Budget) draw(ctx context.Context) (wait time.Duration, err error) {
	pool, host := b.ledger.pool, b.ledger.Host
	err = pool.QueryRow(ctx, `
		INSERT INTO lodge.rate_budgets AS b (host, minute, spent)
		SELECT $1, date_trunc('minute', now()), 1
		WHERE date_trunc('minute', now() - $3::interval) = date_trunc('minute', now() + $3::interval)
		ON CONFLICT (host) DO UPDATE
		SET minute = greatest(b.minute, excluded.minute), spent = CASE WHEN b.minute < excluded.minute THEN 1 ELSE b.spent + 1 END
		WHERE (b.minute < excluded.minute OR b.spent < $2) AND b.blocked_until <= now()
		RETURNING now() - date_trunc('minute', now()) - interval '1 minute'`, host, b.limit, boundaryMargin).Scan(&wait)
	if !errors.Is(err, pgx.ErrNoRows) {
		return wait, err
	}
	err = pool.QueryRow(ctx, `
		SELECT greatest(
			date_trunc('minute', now() + $3::interval) + $3::interval,
			(SELECT greatest(blocked_until, CASE WHEN spent >= $2 THEN minute + interval '1 minute' + $3::interval END)
				FROM lodge.rate_budgets WHERE host = $1)
		) - now()`, host, b.limit, boundaryMargin).Scan(&wait)
	return max(wait, time.Millisecond), err
}

// countWait records a wait that has just ended. It is only for the metrics, so a failure holds nothing up.
func (b *Budget) countWait(ctx context.Context, wait time.Duration) {
	_, _ = b.ledger.pool.Exec(ctx, `
		INSERT INTO lodge.rate_waits AS w VALUES ($1, $2, now()) ON CONFLICT (scope_id) DO UPDATE
		SET total = w.total + least(excluded.total, now() - w.counted_to), counted_to = now() WHERE w.counted_to < now()`, b.ledger.id, wait)
}

// Block honours a Retry-After.
func (b *Budget) Block(ctx context.Context, wait time.Duration) {
	b.blockedUntil.Store(max(b.blockedUntil.Load(), time.Now().Add(wait).UnixNano()))
	if b.Limited() {
		// If this fails, other workers each learn the same from a 429 of their own.
		_, _ = b.ledger.pool.Exec(ctx, `
			UPDATE lodge.rate_budgets SET blocked_until = greatest(blocked_until, now() + $2::interval) WHERE host = $1`, b.ledger.Host, wait)
	}
}

// Blocked returns what is left of the last Retry-After that this process saw.
func (b *Budget) Blocked() time.Duration { return time.Until(time.Unix(0, b.blockedUntil.Load())) }
