package ledger

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// Attempt is what became of one write to a register that takes repeats.
type Attempt struct {
	// Digest stands for the write's body.
	Digest string
	// Stored is set if the register has said that it holds the write, and Again if it did so already.
	Stored, Again bool
	// MayLandFor is how long one that is not Stored may still be on its way.
	MayLandFor time.Duration
}

// queueAttempts keeps each subject's doubt. A write with no answer raises it. One that is stored
// lifts it, unless a different write may yet land on top.
func queueAttempts(batch *pgx.Batch, steps []*Step) {
	var ids []int64
	var digests []string
	var again []bool
	for _, step := range steps {
		switch a := step.Attempt; {
		case a == nil:
		case a.Stored:
			ids, digests, again = append(ids, step.Task.ID), append(digests, a.Digest), append(again, a.Again)
		default:
			batch.Queue(`
				UPDATE lodge.subjects SET doubt = coalesce(doubt, $4), unanswered_until = now() + $3::interval,
					unanswered = CASE WHEN unanswered_until > now() THEN unanswered END || $2::text
				WHERE id = $1`, step.Task.ID, a.Digest, a.MayLandFor, record.DoubtUnanswered)
		}
	}
	if len(ids) == 0 {
		return
	}
	// If the register already had the only write that went unanswered, that one has landed.
	batch.Queue(`
		UPDATE lodge.subjects s SET
			doubt = CASE WHEN unanswered_until > now() AND a.digest <> ANY (unanswered) THEN $4::text END,
			unanswered = CASE WHEN unanswered_until > now() AND NOT (a.again AND unanswered = ARRAY[a.digest]) THEN unanswered END
		FROM unnest($1::bigint[], $2::text[], $3::boolean[]) AS a (id, digest, again)
		WHERE s.id = a.id AND (doubt IS NOT NULL OR unanswered IS NOT NULL)`, ids, digests, again, record.DoubtUnanswered)
}

func (l *Ledger) queueLeft(batch *pgx.Batch, sids []string) {
	if len(sids) > 0 {
		batch.Queue(`UPDATE lodge.subjects SET doubt = $3 WHERE scope_id = $1 AND sid = ANY ($2) AND doubt IS DISTINCT FROM $3`, l.id, sids, record.DoubtLeft)
	}
}

func (l *Ledger) doubts(ctx context.Context) (doubts map[string]record.Doubt, err error) {
	err = l.pool.QueryRow(ctx, `SELECT json_object_agg(sid, doubt) FROM lodge.subjects WHERE scope_id = $1 AND doubt IS NOT NULL`, l.id).Scan(&doubts)
	return doubts, wrap("load doubts", err)
}

// DropDoubt takes a person's word that the register does not hold a subject. It reports whether that was in doubt.
func (l *Ledger) DropDoubt(ctx context.Context, sid string) (bool, error) {
	tag, err := l.pool.Exec(ctx, `UPDATE lodge.subjects SET doubt = NULL WHERE scope_id = $1 AND sid = $2 AND doubt IS NOT NULL`, l.id, sid)
	return tag.RowsAffected() == 1, wrap("record decision", err)
}
