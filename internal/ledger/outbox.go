package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/notify"
)

// News is what there is to say on one topic now.
type News struct {
	Topic string
	// Items are digests of its parts. One that has been told is not news again.
	Items []string
	// Whole is set if nothing else on the topic still holds, so that whatever comes back is news.
	Whole bool
	// Compose writes the message, given the items that are new. It is not called if none is.
	Compose func(isNew func(item string) bool) *notify.Message
}

// Tell queues a message on each channel if any of the news is new, once however many workers have it.
func (l *Ledger) Tell(ctx context.Context, news News, channels []notify.Channel) error {
	return wrap("queue notification", pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `INSERT INTO lodge.told VALUES ($1, $2, '{}') ON CONFLICT DO NOTHING`, l.id, news.Topic); err != nil {
			return err
		}
		var told []string
		err := tx.QueryRow(ctx, `SELECT items FROM lodge.told WHERE scope_id = $1 AND topic = $2 FOR UPDATE`, l.id, news.Topic).Scan(&told)
		if err != nil {
			return err
		}
		isNew := func(item string) bool {
			_, found := slices.BinarySearch(told, item)
			return !found
		}
		items := append([]string{}, news.Items...)
		if !news.Whole {
			items = append(items, told...)
		}
		slices.Sort(items)

		batch := &pgx.Batch{}
		batch.Queue(`UPDATE lodge.told SET items = $3 WHERE scope_id = $1 AND topic = $2 AND items <> $3`, l.id, news.Topic, slices.Compact(items))
		if slices.ContainsFunc(news.Items, isNew) {
			message := news.Compose(isNew)
			message.ID = newID(decisionIDLength)
			batch.Queue(`INSERT INTO lodge.outbox (scope_id, channel, message) SELECT $1, unnest($2::text[]), $3`, l.id, channels, message)
		}
		return tx.SendBatch(ctx, batch).Close()
	}))
}

// Letter is a message on its way by one channel.
type Letter struct {
	ID      int64
	Message notify.Message
}

// LetterLife is how long a message is tried for. After that it is no longer news.
const LetterLife = 7 * 24 * time.Hour

// NextLetter returns the channel's oldest message that is due, or nil. Unless it is reported
// delivered, it falls due again after as long as it has already waited: a minute at least, and an
// hour at most.
func (l *Ledger) NextLetter(ctx context.Context, channel notify.Channel) (*Letter, error) {
	var letter Letter
	err := l.pool.QueryRow(ctx, `
		WITH given_up AS (DELETE FROM lodge.outbox WHERE scope_id = $1 AND queued_at <= now() - $3::interval)
		UPDATE lodge.outbox SET due_at = now() + least(greatest(now() - queued_at, '1 minute'), '1 hour')
		WHERE id = (
			SELECT id FROM lodge.outbox WHERE scope_id = $1 AND channel = $2 AND due_at <= now() AND queued_at > now() - $3::interval
			ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
		RETURNING id, message`, l.id, channel, LetterLife).Scan(&letter.ID, &letter.Message)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	return &letter, wrap("load notification", err)
}

// Posted records an attempt to deliver a message, which succeeded if failure is nil.
func (l *Ledger) Posted(ctx context.Context, letter *Letter, failure error) (err error) {
	if failure == nil {
		_, err = l.pool.Exec(ctx, `DELETE FROM lodge.outbox WHERE id = $1`, letter.ID)
	} else {
		_, err = l.pool.Exec(ctx, `UPDATE lodge.outbox SET failure = $2 WHERE id = $1`, letter.ID, failure.Error())
	}
	return wrap("record notification", err)
}

// Undelivered returns why each message that is still being tried on a channel last failed, the oldest first.
func (l *Ledger) Undelivered(ctx context.Context, channel notify.Channel) ([]string, error) {
	failures, err := collect(ctx, l.pool, single[string],
		`SELECT failure FROM lodge.outbox WHERE scope_id = $1 AND channel = $2 AND failure <> '' ORDER BY id`, l.id, channel)
	return failures, wrap("list notifications", err)
}
