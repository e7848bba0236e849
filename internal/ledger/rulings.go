package ledger

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

const decisionIDLength = 16

// ErrSubjectBusy refuses a ruling on a subject that has changed since the person's view of it was
// read, or that has a write in flight.
var ErrSubjectBusy = errors.New("a run is changing this record; try again when `lodge status` shows that it has finished")

// Ruling is a person's decision about one subject: either a link or a resolution.
type Ruling struct {
	SID        string
	By         string
	Link       *record.Link
	Resolution *record.Resolution
	// Seals are those of the differences that a resolution settles.
	Seals []string
	// Versions carry the decision into submitted data.
	Versions []record.Version
	// Through is the last submitted version that the decision took into account.
	Through int64
}

// Rule records rulings, all or none.
func (l *Ledger) Rule(ctx context.Context, rulings ...Ruling) error {
	return pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if err := l.claimHost(ctx, tx); err != nil {
			return wrap("record decision", err)
		}
		batch := &pgx.Batch{}
		for _, ruling := range rulings {
			batch.Queue(`
				INSERT INTO lodge.subjects AS s (scope_id, sid) VALUES ($1, $2)
				ON CONFLICT (scope_id, sid) DO UPDATE SET revision = s.revision + 1
				RETURNING EXISTS (SELECT FROM lodge.intents WHERE subject_id = s.id)
					OR EXISTS (SELECT FROM lodge.submitted v WHERE v.scope_id = $1 AND v.sid = $2 AND v.id > $3)`,
				l.id, ruling.SID, ruling.Through,
			).QueryRow(func(row pgx.Row) error {
				var busy bool
				if err := row.Scan(&busy); err != nil || !busy {
					return err
				}
				return ErrSubjectBusy
			})
			kind, detail := "link", any(ruling.Link)
			if ruling.Link == nil {
				kind, detail = "resolve", ruling.Resolution
			}
			batch.Queue(`INSERT INTO lodge.decisions (id, scope_id, kind, sid, detail, decided_by) VALUES ($1, $2, $3, $4, $5, $6)`,
				newID(decisionIDLength), l.id, kind, ruling.SID, detail, ruling.By)
			l.queueVersions(batch, ruling.Versions)
			l.queueDismissal(batch, ruling)
		}
		return wrap("record decision", tx.SendBatch(ctx, batch).Close())
	})
}

// LinkRulings returns each subject's latest link ruling, unless the subject has been linked since.
func (l *Ledger) LinkRulings(ctx context.Context) (map[string]record.Link, error) {
	type row struct {
		sid  string
		link record.Link
	}
	rows, err := collect(ctx, l.pool, func(r *row) []any { return []any{&r.sid, &r.link} }, `
		SELECT sid, detail FROM (
			SELECT DISTINCT ON (sid) sid, detail, decided_at FROM lodge.decisions
			WHERE scope_id = $1 AND kind = 'link' ORDER BY sid, decided_at DESC
		) AS d
		WHERE NOT EXISTS (
			SELECT FROM lodge.submitted v WHERE v.scope_id = $1 AND v.sid = d.sid AND NOT v.deleted AND v.recorded_at >= d.decided_at)`, l.id)
	links := make(map[string]record.Link, len(rows))
	for _, r := range rows {
		links[r.sid] = r.link
	}
	return links, wrap("load link decisions", err)
}
