package ledger

import (
	"context"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// Linked is a subject's root, with what the register last said of it.
type Linked struct {
	SID, RemoteID string
	Facts         record.Values

	id, revision int64
	// digest stands for the root as it is here, and for what it was loaded for.
	digest string
}

func (l *Ledger) linkedWhere(ctx context.Context, purpose, condition string, args ...any) ([]Linked, error) {
	return collect(ctx, l.pool, func(r *Linked) []any { return []any{&r.SID, &r.RemoteID, &r.Facts, &r.id, &r.revision, &r.digest} }, `
		SELECT sid, remote_id, facts, id, revision, digest
		FROM lodge.subjects, encode(sha224(convert_to(concat($2::text, remote_id, facts), 'UTF8')), 'base64') AS digest
		WHERE scope_id = $1 AND remote_id IS NOT NULL AND `+condition+` ORDER BY sid`, append([]any{l.id, purpose}, args...)...)
}

// CollectionDue reports whether it is time to ask the register for the facts that it owes.
// It says so to one caller in each interval.
func (l *Ledger) CollectionDue(ctx context.Context, every time.Duration) (bool, error) {
	tag, err := l.pool.Exec(ctx, `UPDATE lodge.scopes SET collect_at = now() + $2::interval
		WHERE id = $1 AND collect_at NOT BETWEEN now() AND now() + $2::interval`, l.id, every)
	return tag.RowsAffected() == 1, wrap("plan collection", err)
}

// Lacking lists the linked roots that the register has yet to give a fact.
func (l *Ledger) Lacking(ctx context.Context, fact string) ([]Linked, error) {
	roots, err := l.linkedWhere(ctx, "", `facts -> $3::text IS NULL`, fact)
	return roots, wrap("list roots that await "+fact, err)
}

// Learn stores roots' facts, except where a run has dealt with one since it was loaded, and so may know better.
func (l *Ledger) Learn(ctx context.Context, roots []Linked) error {
	ids, revisions, facts := make([]int64, len(roots)), make([]int64, len(roots)), make([]record.Values, len(roots))
	for i, root := range roots {
		ids[i], revisions[i], facts[i] = root.id, root.revision, root.Facts
	}
	// Rows that a run has locked are skipped: it takes them in another order.
	_, err := l.pool.Exec(ctx, `
		UPDATE lodge.subjects s SET facts = seen.facts
		FROM unnest($1::bigint[], $2::bigint[], $3::jsonb[]) AS seen (id, revision, facts)
		WHERE s.id = seen.id AND s.revision = seen.revision AND s.id IN (`+unlockedSubjects+`)`, ids, revisions, facts)
	return wrap("store facts", err)
}

const unlockedSubjects = `SELECT id FROM lodge.subjects WHERE id = ANY ($1) FOR NO KEY UPDATE SKIP LOCKED`

// NotWrittenBack lists the linked roots that a statement has not yet been run for, as they are now.
func (l *Ledger) NotWrittenBack(ctx context.Context, statement string) ([]Linked, error) {
	roots, err := l.linkedWhere(ctx, statement, `written_back IS DISTINCT FROM digest`)
	return roots, wrap("list what to write back", err)
}

// WrittenBack records that the statement has been run for roots that NotWrittenBack gave, and whether it failed for any.
func (l *Ledger) WrittenBack(ctx context.Context, roots []Linked, failing bool) error {
	ids, digests := make([]int64, len(roots)), make([]string, len(roots))
	for i, root := range roots {
		ids[i], digests[i] = root.id, root.digest
	}
	_, err := l.pool.Exec(ctx, `
		UPDATE lodge.subjects s SET written_back = done.digest FROM unnest($1::bigint[], $2::text[]) AS done (id, digest)
		WHERE s.id = done.id AND s.id IN (`+unlockedSubjects+`)`, ids, digests)
	if err == nil {
		_, err = l.pool.Exec(ctx, `UPDATE lodge.scopes SET write_back_failing = $2 WHERE id = $1 AND write_back_failing <> $2`, l.id, failing)
	}
	return wrap("record write-back", err)
}

// WriteBackFailing reports whether the last attempt to write back failed.
func (l *Ledger) WriteBackFailing(ctx context.Context) (failing bool, err error) {
	err = l.pool.QueryRow(ctx, `SELECT write_back_failing FROM lodge.scopes WHERE id = $1`, l.id).Scan(&failing)
	return failing, wrap("look up write-back", err)
}
