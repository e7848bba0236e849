package ledger

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// Why a subject cannot be erased.
var (
	ErrUnknownSubject = errors.New("nothing is held under that SID")
	ErrWriteInFlight  = errors.New("a write for them may be on its way to the register, and without its outcome they could be created twice; " +
		"`lodge run` settles it")
	ErrRunning = errors.New("a run is under way and may hold their data; try again when `lodge status` shows that it has stopped, or cancel it")
)

// erasedMark stands for a SID in what is kept about other subjects and about runs.
const erasedMark = "(erased)"

// Forget erases a subject from every table, and keeps a digest of their SID with their root's ID.
// It reports false if that had been done already.
func (l *Ledger) Forget(ctx context.Context, sid, by string) (erased bool, err error) {
	// The empty SID stands for every row that has none, and for what is said of the source as a whole.
	if sid == "" {
		return false, ErrUnknownSubject
	}
	err = pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		// No run can start, store a plan or claim a write until this commits.
		if err := l.lockScope(ctx, tx); err != nil {
			return err
		}
		var already, known, inFlight, running bool
		var remoteID string
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM lodge.forgotten WHERE scope_id = $1 AND sid_digest = $3),
				s.id IS NOT NULL OR EXISTS (SELECT FROM lodge.decisions WHERE scope_id = $1 AND sid = $2)
					OR EXISTS (SELECT FROM lodge.standings WHERE scope_id = $1 AND sid = $2)
					OR EXISTS (SELECT FROM lodge.runs WHERE scope_id = $1 AND $2 = ANY (sids))
					OR EXISTS (SELECT FROM lodge.snapshots WHERE scope_id = $1 AND jsonb_path_exists(body::jsonb,
						'$.sections[*] ? (@.columns[0].kind == "sid").rows[*][0] ? (@ == $sid)', jsonb_build_object('sid', $2::text))),
				EXISTS (SELECT FROM lodge.intents WHERE subject_id = s.id),
				EXISTS (SELECT FROM lodge.runs WHERE scope_id = $1 AND state = 'running'),
				coalesce(s.remote_id, (SELECT detail ->> 'remote_id' FROM lodge.decisions
					WHERE scope_id = $1 AND kind = 'link' AND sid = $2 ORDER BY decided_at DESC LIMIT 1), '')
			FROM (SELECT) AS one LEFT JOIN lodge.subjects s ON s.scope_id = $1 AND s.sid = $2`, l.id, sid, record.SIDDigest(sid),
		).Scan(&already, &known, &inFlight, &running, &remoteID)
		switch {
		case err != nil || already && !known:
			return err
		case !known:
			return ErrUnknownSubject
		case inFlight:
			return ErrWriteInFlight
		case running:
			return ErrRunning
		}

		batch := &pgx.Batch{}
		l.queueFormerHolders(batch, sid, remoteID)
		if err := l.queueMentions(ctx, tx, batch, sid, remoteID); err != nil {
			return err
		}
		l.queueErasure(batch, sid)
		batch.Queue(`INSERT INTO lodge.forgotten VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, l.id, record.SIDDigest(sid), remoteID, by)
		erased = true
		return tx.SendBatch(ctx, batch).Close()
	})
	return erased && err == nil, wrap("erase", err)
}

// queueErasure removes the subject's own rows.
func (l *Ledger) queueErasure(batch *pgx.Batch, sid string) {
	for _, table := range []string{"extracted", "tasks", "changes"} {
		batch.Queue(`DELETE FROM lodge.`+table+` WHERE subject_id = (SELECT id FROM lodge.subjects WHERE scope_id = $1 AND sid = $2)`, l.id, sid)
	}
	for _, table := range []string{"submitted", "proposals", "decisions", "subjects"} {
		batch.Queue(`DELETE FROM lodge.`+table+` WHERE scope_id = $1 AND sid = $2`, l.id, sid)
	}
	batch.Queue(`UPDATE lodge.cohorts SET sids = array_remove(sids, $2) WHERE scope_id = $1 AND $2 = ANY (sids)`, l.id, sid)
	// A run with no SIDs would cover everyone.
	batch.Queue(`UPDATE lodge.runs SET sids = array_replace(sids, $2, $3) WHERE scope_id = $1 AND $2 = ANY (sids)`, l.id, sid, erasedMark)
	batch.Queue(`DELETE FROM lodge.snapshots WHERE scope_id = $1`, l.id)
}

// queueFormerHolders removes the register's copy of the subject from any other that was once linked to it by mistake.
func (l *Ledger) queueFormerHolders(batch *pgx.Batch, sid, remoteID string) {
	batch.Queue(`
		WITH former AS (
			SELECT s.id, s.sid, min(v.id) AS since, max(v.id) AS until FROM lodge.submitted v JOIN lodge.subjects s USING (scope_id, sid)
			WHERE v.scope_id = $1 AND v.sid <> $2 AND v.remote_id = $3 AND s.remote_id IS DISTINCT FROM $3 GROUP BY s.id
		), versions AS (
			UPDATE lodge.submitted v SET echo = NULL FROM former f
			WHERE v.scope_id = $1 AND v.sid = f.sid AND v.id BETWEEN f.since AND f.until RETURNING f.id AS subject_id, v.remote_id
		), changes AS (
			UPDATE lodge.changes SET fields = NULL WHERE (subject_id, remote_id) IN (SELECT * FROM versions)
		), facts AS (
			UPDATE lodge.subjects SET facts = NULL WHERE id IN (SELECT id FROM former)
		), extracts AS (
			UPDATE lodge.extracted SET records = (SELECT json_agg(r::jsonb - 'problems') FROM json_array_elements(records) AS r)
			WHERE subject_id IN (SELECT id FROM former)
		)
		UPDATE lodge.tasks SET remote = NULL, read_revision = -1
		WHERE subject_id IN (SELECT id FROM lodge.subjects WHERE scope_id = $1) AND remote ->> 'id' = $3`, l.id, sid, remoteID)
}

// queueMentions takes the subject out of what is said of other subjects and of runs.
func (l *Ledger) queueMentions(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, sid, remoteID string) error {
	// The SID as a word of a sentence. Go and PostgreSQL read the pattern alike.
	word := `(^|[\s"'(])` + regexp.QuoteMeta(sid) + `(?:([\s"'),:;.` + "`" + `])|$)`
	l.queueLookErasure(batch, sid, word, remoteID)
	const ours = `subject_id IN (SELECT id FROM lodge.subjects WHERE scope_id = $1)`
	batch.Queue(`UPDATE lodge.changes SET message = regexp_replace(message, $2, '\1' || $3 || '\2', 'g') WHERE `+ours+` AND message ~ $2`, l.id, word, erasedMark)
	batch.Queue(`UPDATE lodge.runs SET message = regexp_replace(message, $2, '\1' || $3 || '\2', 'g') WHERE scope_id = $1 AND message ~ $2`, l.id, word, erasedMark)
	// A lookalike keeps its place, and so goes on holding up a create that a stored plan has not made.
	for _, list := range []struct{ table, column, key, scope string }{
		{"tasks", "terms", "lookalikes", ours}, {"decisions", "detail", "ruled_out", "scope_id = $1"},
	} {
		batch.Queue(`
			UPDATE lodge.`+list.table+` SET `+list.column+` = jsonb_set(`+list.column+`::jsonb, ARRAY[$4], (
				SELECT jsonb_agg(CASE WHEN other ->> 'sid' = $2 THEN other || jsonb_build_object('sid', $3::text) ELSE other END)
				FROM jsonb_array_elements(`+list.column+`::jsonb -> $4) AS other))::json
			WHERE `+list.scope+` AND `+list.column+`::jsonb -> $4 @> jsonb_build_array(jsonb_build_object('sid', $2::text))`, l.id, sid, erasedMark, list.key)
	}

	type row struct {
		run     string
		notices []record.Problem
	}
	rows, err := collect(ctx, tx, func(r *row) []any { return []any{&r.run, &r.notices} },
		`SELECT id, notices FROM lodge.runs WHERE scope_id = $1 AND notices IS NOT NULL`, l.id)
	names := regexp.MustCompile(word)
	mentions := func(notice record.Problem) bool {
		return names.MatchString(notice.Message) || remoteID != "" && strings.Contains(notice.Message, remoteID)
	}
	for _, r := range rows {
		if slices.ContainsFunc(r.notices, mentions) {
			batch.Queue(`UPDATE lodge.runs SET notices = $2 WHERE id = $1`, r.run, slices.DeleteFunc(r.notices, mentions))
		}
	}
	return err
}
