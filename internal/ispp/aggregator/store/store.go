// Package store keeps the aggregator's records, accounts, gazetteer and vocabularies in PostgreSQL.
// It decides nothing. Several copies of the server may share one database.
package store

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lodge/lodge/internal/database"
)

//go:embed migrations/*.sql
var migrations embed.FS

// byIndex keeps every query on its index. A plan that was made while the tables were small, and is
// kept until they are next analysed, would otherwise read every record for each upload of a first load.
const byIndex = `SET enable_seqscan = off; SET enable_sort = off`

// Schema is the aggregator's tables.
var Schema = database.Schema{Name: "ispp", Files: migrations, Session: byIndex,
	InUse: `SELECT EXISTS (SELECT FROM ispp.records) OR greatest(accounts, gazetteer, vocabulary) > 1 FROM ispp.versions`}

// Store is a pool of connections to the database.
type Store struct {
	pool    *pgxpool.Pool
	salt    string
	waiting sync.Mutex
}

// Open connects, and brings the aggregator's tables up to date.
func Open(ctx context.Context, url string) (*Store, error) {
	pool, err := database.Connect(ctx, url, Schema)
	if err != nil {
		return nil, err
	}
	s := &Store{pool: pool}
	if err := pool.QueryRow(ctx, `SELECT salt FROM ispp.salt`).Scan(&s.salt); err != nil {
		pool.Close()
		return nil, wrap("open the aggregator's tables", err)
	}
	return s, nil
}

// Check reports whether the database can still be used.
func (s *Store) Check(ctx context.Context) error { return Schema.Check(ctx, s.pool) }

// Close waits for the connections in use, and closes them all.
func (s *Store) Close() { s.pool.Close() }

// A Stamp is when a record last changed, in microseconds since 1970 by the database's clock. No two
// changes share one, and a later commit has later stamps. So whoever has read up to a stamp has
// missed nothing before it, which is what both the index and a harvest rely on.
type Stamp int64

// StampOf returns the stamp of an instant.
func StampOf(t time.Time) Stamp { return Stamp(t.UnixMicro()) }

// Time returns the instant, in UTC.
func (s Stamp) Time() time.Time { return time.UnixMicro(int64(s)).UTC() }

// ScanTimestamptz lets pgx read a timestamptz into a Stamp. NULL is zero.
func (s *Stamp) ScanTimestamptz(v pgtype.Timestamptz) error {
	*s = 0
	if v.Valid {
		*s = StampOf(v.Time)
	}
	return nil
}

// TimestamptzValue is the inverse of ScanTimestamptz.
func (s Stamp) TimestamptzValue() (pgtype.Timestamptz, error) {
	return pgtype.Timestamptz{Time: s.Time(), Valid: true}, nil
}

// Head says how far each part of the database has got.
type Head struct {
	// Era changes whenever the database may have gone back in time: at a restore, a failover or a restart.
	// The rest can be compared only within one era.
	Era                             string
	Records                         Stamp
	Accounts, Gazetteer, Vocabulary int64
}

const headSQL = `
	SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), pg_relation_filenode('ispp.records')),
		(SELECT max(changed) FROM ispp.records), accounts, gazetteer, vocabulary
	FROM ispp.versions, ispp.salt WHERE salt = $1`

func (h *Head) scan(row pgx.Row) error {
	err := row.Scan(&h.Era, &h.Records, &h.Accounts, &h.Gazetteer, &h.Vocabulary)
	if errors.Is(err, pgx.ErrNoRows) {
		// Under another salt, each update would be stored as a new record.
		return errors.New("the database is being restored, or now holds another aggregator's records: if this lasts, restart the server")
	}
	return err
}

// Head returns what has been committed so far.
func (s *Store) Head(ctx context.Context) (head Head, err error) {
	err = head.scan(s.pool.QueryRow(ctx, headSQL, s.salt))
	return head, wrap("read the latest change", err)
}

// revise runs a change to one of the tables that ispp.versions counts, and moves its number.
func (s *Store) revise(ctx context.Context, version string, change func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
		if err := change(tx); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `UPDATE ispp.versions SET `+version+` = `+version+` + 1`)
		return err
	})
}

func wrap(action string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", action, err)
}
