package ledger

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

const changeIDLength = 10

// Change is a planned change with its progress in one run.
type Change struct {
	record.Change
	SubjectID int64 `json:"subject_id"`
	Seq       int64 `json:"-"`
	// Content is the fingerprint of what was proposed, and empty for other changes.
	Content string `json:"fingerprint"`
	// Approved is set once a person has approved that content.
	Approved bool `json:"approved"`
	// Attempts counts the writes for it that had no answer or came to nothing. Only their sender counts
	// them, as a worker that died may never have sent what it claimed.
	Attempts int `json:"attempts"`
}

// NewChange gives a planned change an ID. A proposal's may be replaced when it is stored.
func NewChange(change record.Change, subjectID int64) *Change {
	c := &Change{Change: change, SubjectID: subjectID}
	c.ID = newID(changeIDLength)
	if change.State == record.StateProposed {
		c.Content = change.Fingerprint()
	}
	return c
}

const changeColumns = `c.subject_id, c.id, c.seq, s.sid, c.entity, c.key, c.kind, c.part, c.state,
	c.fingerprint, c.approved, c.attempts, c.remote_id, c.fields, c.flags, c.code, c.message, c.problems`

func changeFields(c *Change) []any {
	return []any{&c.SubjectID, &c.ID, &c.Seq, &c.SID, &c.Entity, &c.Key, &c.Kind, &c.Part, &c.State,
		&c.Content, &c.Approved, &c.Attempts, &c.RemoteID, &c.Fields, &c.Flags, &c.Code, &c.Message, &c.Problems}
}

// changesWhere returns a run's changes that meet the condition, in the order planned. The
// condition's arguments start at $3.
func (l *Ledger) changesWhere(ctx context.Context, db querier, run, condition string, args ...any) ([]Change, error) {
	changes, err := collect(ctx, db, changeFields, `
		SELECT `+changeColumns+` FROM lodge.changes c JOIN lodge.subjects s ON s.id = c.subject_id
		WHERE s.scope_id = $1 AND c.run_id = $2 AND `+condition+` ORDER BY c.seq`, append([]any{l.id, run}, args...)...)
	return changes, wrap("load changes", err)
}

// Changes returns all of a run's changes, in the order planned.
func (l *Ledger) Changes(ctx context.Context, run string) ([]Change, error) {
	return l.changesWhere(ctx, l.pool, run, "true")
}

// Proposed returns the changes that a run proposed, whatever has become of them.
func (l *Ledger) Proposed(ctx context.Context, run string) ([]Change, error) {
	return l.changesWhere(ctx, l.pool, run, "c.fingerprint <> ''")
}

// Approved returns the run's changes that are approved, but not yet checked against the source.
func (l *Ledger) Approved(ctx context.Context, run string) ([]Change, error) {
	return l.changesWhere(ctx, l.pool, run, "c.fingerprint <> '' AND c.state = 'approved'")
}

// queueChanges stores new changes, and the progress of stored ones.
func queueChanges(batch *pgx.Batch, run string, changes []*Change) {
	if len(changes) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO lodge.changes (run_id, subject_id, id, entity, key, kind, part, state, fingerprint, approved,
			attempts, remote_id, fields, flags, code, message, problems)
		SELECT $1, subject_id, id, entity, coalesce(key, ''), kind, coalesce(part, ''), state, fingerprint, approved,
			attempts, coalesce(remote_id, ''), fields, flags, coalesce(code, ''), coalesce(message, ''), problems
		FROM json_to_recordset($2) AS c (subject_id bigint, id text, entity text, key text, kind text, part text, state text,
			fingerprint text, approved boolean, attempts integer, remote_id text, fields json, flags text[],
			code text, message text, problems json)
		ON CONFLICT (run_id, subject_id, id) DO UPDATE
		SET (state, attempts, remote_id, fields, code, message, problems) =
			(excluded.state, excluded.attempts, excluded.remote_id, excluded.fields, excluded.code, excluded.message, excluded.problems)`,
		run, changes)
}

// CountAttempts adds one to the Attempts of changes whose writes had no answer. One that is being settled is skipped.
func (l *Ledger) CountAttempts(ctx context.Context, run string, changes []*Change) error {
	if len(changes) == 0 {
		return nil
	}
	subjects, ids := make([]int64, len(changes)), make([]string, len(changes))
	for i, c := range changes {
		subjects[i], ids[i] = c.SubjectID, c.ID
	}
	_, err := l.pool.Exec(ctx, `
		UPDATE lodge.changes SET attempts = attempts + 1 WHERE run_id = $1 AND (subject_id, id) IN (
			SELECT subject_id, id FROM lodge.changes
			WHERE run_id = $1 AND subject_id = ANY ($2) AND id = ANY ($3) AND state = 'sending' FOR UPDATE SKIP LOCKED)`, run, subjects, ids)
	return wrap("count attempts", err)
}

// Release makes approved changes ready, except those that the source has since overtaken.
func (l *Ledger) Release(ctx context.Context, run string, ready, overtaken []string, code record.Code, message string) error {
	_, err := l.pool.Exec(ctx, `
		WITH released AS (
			UPDATE lodge.changes SET state = 'ready' WHERE run_id = $1 AND state = 'approved' AND id = ANY ($2) RETURNING subject_id
		), dropped AS (
			UPDATE lodge.changes SET state = 'stale', code = $4, message = $5
			WHERE run_id = $1 AND state = 'approved' AND id = ANY ($3) RETURNING id
		), closed AS (
			UPDATE lodge.proposals SET open = false WHERE id IN (SELECT id FROM dropped)
		)
		UPDATE lodge.tasks SET pending = true WHERE run_id = $1 AND subject_id IN (SELECT subject_id FROM released)`,
		run, ready, overtaken, code, message)
	return wrap("release approved changes", err)
}
