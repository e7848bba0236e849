package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
)

// turnLock is the advisory lock that writers of records take in turn: "ISPP" in ASCII.
const turnLock = 0x49535050

// Turn is a transaction that no other writer of records overlaps, on any copy of the server.
type Turn struct {
	// Head is as it will stay, for records, until the turn ends.
	Head Head
	// Positions are those of the codes that Begin was given.
	Positions gazetteer.Positions

	conn   *pgxpool.Conn
	last   Stamp
	writes pgx.Batch
}

// Begin waits for the turn to write. PostgreSQL frees the lock only once a commit is visible, and
// a turn's stamps start after the last turn's, so stamps are in the order of commits.
// A turn costs two round trips and one flush to disk, however many records it writes.
func (s *Store) Begin(ctx context.Context, codes []string) (*Turn, error) {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return nil, wrap("begin writing", err)
	}
	t := &Turn{conn: conn}
	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	batch.Queue(`SELECT pg_advisory_xact_lock($1)`, turnLock)
	batch.Queue(`SELECT clock_timestamp()`).QueryRow(func(row pgx.Row) error { return row.Scan(&t.last) })
	batch.Queue(headSQL, s.salt).QueryRow(t.Head.scan)
	batch.Queue(positionsSQL, codes).Query(func(rows pgx.Rows) (err error) {
		t.Positions, err = scanPositions(rows)
		return err
	})
	if err := conn.SendBatch(ctx, &batch).Close(); err != nil {
		t.End()
		return nil, wrap("begin writing", err)
	}
	t.last = max(t.last, t.Head.Records)
	return t, nil
}

// Stamp returns the next stamp.
func (t *Turn) Stamp() Stamp {
	t.last++
	return t.last
}

const recordValues = `$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, coalesce($17::text[], '{}'), $18`

// Insert queues a new record.
func (t *Turn) Insert(r *Stored) {
	t.writes.Queue(`INSERT INTO ispp.records (`+recordColumns+`, document) VALUES (`+recordValues+`, $19)`, r.values()...)
}

// Update queues a change to a record that exists.
func (t *Turn) Update(r *Stored) {
	t.writes.Queue(`UPDATE ispp.records SET (`+recordColumns+`, document) = (`+recordValues+`, coalesce($19, document)) WHERE id = $1`, r.values()...)
}

func (s *Stored) values() []any {
	return []any{s.ID, s.Source, string(s.Kind), string(s.State), s.Published, s.Authoritative, s.Checksum, s.Received, s.Changed,
		string(s.Position.Accuracy), s.Position.Lat, s.Position.Lon,
		s.Match.ID, s.Match.Checksum, s.Match.Reason, s.Match.Reviewed, s.DistinctFrom, []byte(s.Summary), []byte(s.Document)}
}

// Decision is something that an administrator did to a record.
type Decision struct {
	RecordID, Action string
	// OtherID is the other record of a pair of duplicates.
	OtherID string
	By      string
	At      time.Time
}

// Log queues a decision, which is timed by the database.
func (t *Turn) Log(d Decision) {
	t.writes.Queue(`INSERT INTO ispp.decisions (record_id, action, other_id, decided_by) VALUES ($1, $2, $3, $4)`,
		d.RecordID, d.Action, d.OtherID, d.By)
}

// Commit makes what was queued durable.
func (t *Turn) Commit(ctx context.Context) error {
	t.writes.Queue(`COMMIT`)
	return wrap("store records", t.conn.SendBatch(ctx, &t.writes).Close())
}

// End gives up the turn. The pool closes a connection that is still in a transaction, which rolls it back.
func (t *Turn) End() { t.conn.Release() }

// Now returns a time such that every change stamped before it has been committed. It waits for the
// turn in progress, whose stamps are already in the past.
func (s *Store) Now(ctx context.Context) (now time.Time, err error) {
	// One waits at a time. Many could take every connection, while the writer they wait for needs a second.
	s.waiting.Lock()
	defer s.waiting.Unlock()
	err = s.pool.QueryRow(ctx, `SELECT clock_timestamp() FROM pg_advisory_xact_lock_shared($1)`, turnLock).Scan(&now)
	return now.UTC(), wrap("read the time", err)
}

// Decisions returns what administrators have done to a record, earliest first.
func (s *Store) Decisions(ctx context.Context, id string) ([]Decision, error) {
	decisions, err := database.Collect(ctx, s.pool,
		func(d *Decision) []any { return []any{&d.RecordID, &d.Action, &d.OtherID, &d.By, &d.At} },
		`SELECT record_id, action, other_id, decided_by, decided_at FROM ispp.decisions WHERE record_id = $1 ORDER BY id`, id)
	return decisions, wrap("read decisions", err)
}
