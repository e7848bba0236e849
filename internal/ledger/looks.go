package ledger

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// ErrOvertaken refuses a preview that a run or an erasure may already have made untrue.
var ErrOvertaken = errors.New("a run has been at work on these records; try again once it has finished or been cancelled")

// Look is the latest plan or preview of a whole period.
type Look struct {
	Period record.Period
	At     time.Time
	// Run is empty for a preview.
	Run    string
	Counts record.Counts
}

// Looks returns each period's latest look, the latest period first.
func (l *Ledger) Looks(ctx context.Context) ([]Look, error) {
	looks, err := collect(ctx, l.pool, func(k *Look) []any { return []any{&k.Period, &k.At, &k.Run, &k.Counts} },
		`SELECT period, looked_at, coalesce(run_id, ''), counts FROM lodge.looks WHERE scope_id = $1 ORDER BY period DESC`, l.id)
	return looks, wrap("list periods", err)
}

// SavePreview keeps a preview's standings. Erasures is what Forgotten counted when it began.
func (l *Ledger) SavePreview(ctx context.Context, request record.Request, plan *Plan, began time.Time, erasures int) error {
	return pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if err := l.lockScope(ctx, tx); err != nil {
			return wrap("store preview", err)
		}
		var overtaken bool
		err := tx.QueryRow(ctx, `
			SELECT (SELECT count(*) FROM lodge.forgotten WHERE scope_id = $1) <> $4 OR EXISTS (
				SELECT FROM lodge.runs WHERE scope_id = $1 AND period = $2 AND ($5::text[] IS NULL OR sids IS NULL OR sids && $5)
				AND (state IN ('running', 'paused') OR greatest(observed_at, finished_at) > clock_timestamp() - $3::interval))`,
			l.id, request.Period, time.Since(began), erasures, request.SIDs).Scan(&overtaken)
		if overtaken {
			return ErrOvertaken
		}
		if err == nil {
			err = l.saveLook(ctx, tx, request, plan, "", nil)
		}
		return wrap("store preview", err)
	})
}

// A standingRow is what decides whether a stored standing is rewritten.
type standingRow struct {
	sid, digest string
	run         *string
	subjectID   *int64
}

// saveLook replaces the standings that a request covers, writing only those that differ. Run is
// empty for a preview; otherwise subjects has the row of each subject that has changes.
func (l *Ledger) saveLook(ctx context.Context, tx pgx.Tx, request record.Request, plan *Plan, run string, subjects map[string]subjectRow) error {
	if plan.Standings == nil {
		return nil
	}
	stored, err := collect(ctx, tx, func(r *standingRow) []any { return []any{&r.sid, &r.digest, &r.run, &r.subjectID} }, `
		SELECT sid, digest, run_id, subject_id FROM lodge.standings
		WHERE scope_id = $1 AND period = $2 AND (coalesce(cardinality($3::text[]), 0) = 0 OR sid = ANY ($3))`, l.id, request.Period, request.SIDs)
	if err != nil {
		return err
	}
	outdated := make(map[string]standingRow, len(stored))
	for _, row := range stored {
		outdated[row.sid] = row
	}

	var standings, findings [][]any
	for i := range plan.Standings {
		s := &plan.Standings[i]
		old, previewed := outdated[s.SID], s.Changes
		var row standingRow
		if len(s.Changes) > 0 && run != "" {
			row.run, row.subjectID, previewed = &run, new(subjects[s.SID].id), nil
		} else if len(s.Changes) > 0 {
			// Only sending can show that the register refuses them, so the last run still has a say.
			row = old
		}
		values, err := l.standingValues(s, row, previewed)
		if err != nil {
			return err
		}
		if values[0] == old.digest {
			delete(outdated, s.SID)
			continue
		}
		standings = append(standings, append(values, l.id, s.SID, request.Period))
		for seq, f := range s.Findings {
			findings = append(findings, []any{l.id, s.SID, request.Period, seq, f.Kind, f.Entity, f.Field, f.Code, f})
		}
	}

	batch := &pgx.Batch{}
	for _, table := range []string{"standings", "findings"} {
		batch.Queue(`DELETE FROM lodge.`+table+` WHERE scope_id = $1 AND period = $2 AND sid = ANY ($3)`, l.id, request.Period, slices.Collect(maps.Keys(outdated)))
	}
	if len(request.SIDs) == 0 {
		batch.Queue(`
			INSERT INTO lodge.looks VALUES ($1, $2, now(), nullif($3, ''), $4) ON CONFLICT (scope_id, period)
			DO UPDATE SET looked_at = excluded.looked_at, run_id = excluded.run_id, counts = excluded.counts`, l.id, request.Period, run, plan.Counts)
	}
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"lodge", "standings"},
		[]string{"digest", "name", "search", "run_id", "subject_id", "held", "states", "waiting", "changes", "seen", "scope_id", "sid", "period"}, pgx.CopyFromRows(standings))
	if err != nil {
		return err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"lodge", "findings"},
		[]string{"scope_id", "sid", "period", "seq", "kind", "entity", "field", "code", "detail"}, pgx.CopyFromRows(findings))
	return err
}

// standingValues gives a standing's columns but for its key, with the digest of the rest first.
func (l *Ledger) standingValues(s *record.Standing, row standingRow, previewed []record.Change) (values []any, err error) {
	var changes, seen []byte
	var states []record.State
	var waiting bool
	for _, c := range record.Leading(l.Root, previewed) {
		states, waiting = append(states, c.State), waiting || c.ID == ""
	}
	if len(previewed) > 0 {
		changes, err = json.Marshal(previewed, json.Deterministic(true))
	}
	if s.Seen != nil && err == nil {
		seen, err = json.Marshal(s.Seen, json.Deterministic(true))
	}
	run := ""
	if row.run != nil {
		run = *row.run
	}
	held := slices.ContainsFunc(s.Changes, func(c record.Change) bool { return c.State == record.StateHeld })
	digest := record.Fingerprint(s.Name, s.Search, run, string(changes), string(seen), fmt.Sprint(s.Findings))
	return []any{digest, s.Name, s.Search, row.run, row.subjectID, held, states, waiting, changes, seen}, err
}

// queueDismissal drops the findings that a ruling settles, without waiting for the next look.
func (l *Ledger) queueDismissal(batch *pgx.Batch, ruling Ruling) {
	batch.Queue(`
		WITH dismissed AS (
			DELETE FROM lodge.findings WHERE scope_id = $1 AND sid = $2 AND (detail ->> 'seal' = ANY ($3) OR $4 AND kind = 'match') RETURNING period
		)
		UPDATE lodge.standings SET digest = '' WHERE scope_id = $1 AND sid = $2 AND period IN (SELECT period FROM dismissed)`,
		l.id, ruling.SID, ruling.Seals, ruling.Link != nil)
}

// queueLookErasure removes a subject's standings, and whatever those of others say of it. Word
// matches its SID in a sentence. The next look makes good what the others lose.
func (l *Ledger) queueLookErasure(batch *pgx.Batch, sid, word, remoteID string) {
	mentions := func(text string) string {
		return fmt.Sprintf(`(%[1]s ~ $3 OR strpos(%[1]s, to_json($2::text)::text) > 0 OR $4 <> '' AND strpos(%[1]s, $4) > 0)`, text)
	}
	batch.Queue(`DELETE FROM lodge.standings WHERE scope_id = $1 AND sid = $2`, l.id, sid)
	batch.Queue(`
		WITH others AS (
			UPDATE lodge.standings SET changes = NULL, states = NULL, seen = (seen::jsonb - 'remote')::json, digest = ''
			WHERE scope_id = $1 AND `+mentions("concat(changes, seen -> 'remote')")+` RETURNING sid
		), dropped AS (
			DELETE FROM lodge.findings WHERE scope_id = $1 AND (sid = $2 OR sid IN (SELECT sid FROM others) OR `+mentions("detail::text")+`) RETURNING sid
		)
		UPDATE lodge.standings SET digest = '' WHERE scope_id = $1 AND sid IN (SELECT sid FROM dropped EXCEPT SELECT sid FROM others)`,
		l.id, sid, word, remoteID)
}
