package registertest

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// NewOn is New for a world that starts on a date, as YYYY-MM-DD, and can TravelTo later ones.
func NewOn(t testing.TB, n int, date string) *World {
	t.Helper()
	w := newWorld(t, n, true)
	w.TravelTo(date)
	return w
}

// Now is the time for the sandbox and the return.
func (w *World) Now() time.Time { return time.Now().Add(time.Duration(w.ahead.Load())) }

// TravelTo sets every clock, the database's too, to noon on a date.
func (w *World) TravelTo(date string) {
	w.T.Helper()
	day, err := time.Parse(time.DateOnly, date)
	w.Must(err)
	ahead := time.Until(day.Add(12 * time.Hour))
	w.ahead.Store(int64(ahead))
	_, err = w.Pool.Exec(w.T.Context(), `UPDATE clock.setting SET ahead = $1`, ahead)
	w.Must(err)
}

// installClock hides PostgreSQL's functions for the time behind ones that can be moved. It comes
// before the migrations, so that columns' defaults use them too.
func (w *World) installClock(url string) {
	w.T.Helper()
	ctx := w.T.Context()
	conn, err := pgx.Connect(ctx, url)
	w.Must(err)
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, `
		CREATE SCHEMA clock;
		CREATE TABLE clock.setting AS SELECT interval '0' AS ahead;
		CREATE FUNCTION clock.now() RETURNS timestamptz STABLE RETURN pg_catalog.now() + (SELECT ahead FROM clock.setting);
		CREATE FUNCTION clock.clock_timestamp() RETURNS timestamptz RETURN pg_catalog.clock_timestamp() + (SELECT ahead FROM clock.setting);
		ALTER DATABASE `+pgx.Identifier{conn.Config().Database}.Sanitize()+` SET search_path = public, clock, pg_catalog`)
	w.Must(err)
}
