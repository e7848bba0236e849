package ledger

import (
	"context"
	"fmt"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// Task is one run's work on one subject, as it stood at one revision of the subject.
type Task struct {
	record.Subject
	Root         record.Ref
	ID, Revision int64
	// ReadAt is when Remote was read. It is zero if the subject has been written to since.
	ReadAt  time.Time
	Changes []*Change
	// Intent is the write in flight for the subject, if any. It may be another run's.
	Intent *Intent
}

// Intent is a write that may have been sent.
type Intent struct {
	Run   string
	Write record.Write
	// Overdue is how long ago its deadline passed. It is negative until then.
	Overdue time.Duration
}

// Tasks loads a run's tasks for the given subjects.
func (l *Ledger) Tasks(ctx context.Context, run string, subjectIDs []int64) ([]*Task, error) {
	type row struct {
		Task
		age       *time.Duration
		intentRun *string
		write     *record.Write
		overdue   *time.Duration
	}
	// The revision is read first. If anything read afterwards is newer, a commit from this task fails.
	began := time.Now()
	rows, err := collect(ctx, l.pool, func(r *row) []any {
		return []any{&r.ID, &r.SID, &r.Revision, &r.Records, &r.Terms, &r.Remote, &r.age, &r.intentRun, &r.write, &r.overdue}
	}, `
		SELECT s.id, s.sid, s.revision, e.records, t.terms, t.remote,
			CASE WHEN t.read_revision = s.revision THEN now() - t.read_at END, i.run_id, i.write, now() - i.deadline
		FROM lodge.tasks t
		JOIN lodge.extracted e USING (run_id, subject_id)
		JOIN lodge.subjects s ON s.id = t.subject_id
		LEFT JOIN lodge.intents i ON i.subject_id = s.id
		WHERE s.scope_id = $1 AND t.run_id = $2 AND `+among("t.subject_id", "$3")+` ORDER BY s.id`, l.id, run, subjectIDs)
	if err != nil {
		return nil, wrap("load tasks", err)
	}

	tasks := make([]*Task, len(rows))
	byID := make(map[int64]*Task, len(rows))
	sids := make([]string, len(rows))
	for i := range rows {
		r := &rows[i]
		r.Root = record.Ref{Entity: l.Root, SID: r.SID}
		if r.age != nil {
			r.ReadAt = began.Add(-*r.age)
		}
		if r.write != nil {
			r.Intent = &Intent{Run: *r.intentRun, Write: *r.write, Overdue: *r.overdue}
		}
		tasks[i], byID[r.ID], sids[i] = &r.Task, &r.Task, r.SID
	}
	submitted, err := l.Submitted(ctx, sids, Now)
	if err != nil {
		return nil, err
	}
	for _, task := range tasks {
		task.Submitted = submitted[task.SID]
	}
	changes, err := l.changesWhere(ctx, l.pool, run, among("c.subject_id", "$3"), subjectIDs)
	for i := range changes {
		if task := byID[changes[i].SubjectID]; task != nil {
			task.Changes = append(task.Changes, &changes[i])
		}
	}
	return tasks, err
}

// among is the condition that a subject is one of an array. PostgreSQL has no statistics for a new
// run, and without the bounds would read all of its rows for each batch.
func among(column, ids string) string {
	return fmt.Sprintf(`%[1]s = ANY (%[2]s) AND %[1]s BETWEEN (SELECT min(id) FROM unnest(%[2]s::bigint[]) id) AND (SELECT max(id) FROM unnest(%[2]s::bigint[]) id)`, column, ids)
}

// Progress counts the subjects that a run has changes for, those that it has yet to finish with, and its writes in flight.
func (l *Ledger) Progress(ctx context.Context, run string) (planned, pending, inFlight int, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT count(*), count(*) FILTER (WHERE pending), (SELECT count(*) FROM lodge.intents WHERE run_id = $1) FROM lodge.tasks WHERE run_id = $1`,
		run).Scan(&planned, &pending, &inFlight)
	return planned, pending, inFlight, wrap("count work", err)
}

// Pending returns up to limit subjects that a run has work for and that have no write in flight.
func (l *Ledger) Pending(ctx context.Context, run string, limit int) ([]int64, error) {
	ids, err := collect(ctx, l.pool, single[int64], `
		SELECT subject_id FROM lodge.tasks t
		WHERE run_id = $1 AND pending AND NOT EXISTS (SELECT FROM lodge.intents i WHERE i.subject_id = t.subject_id)
		ORDER BY subject_id LIMIT $2`, run, limit)
	return ids, wrap("list pending work", err)
}

// InFlight describes a write whose outcome is not yet known.
type InFlight struct {
	SubjectID int64
	Run       string
	Overdue   time.Duration
	// LookedFor is set once a read of the register has failed to find it.
	LookedFor bool
}

// InFlight lists the writes in flight, whichever run claimed them.
func (l *Ledger) InFlight(ctx context.Context) ([]InFlight, error) {
	writes, err := collect(ctx, l.pool, func(w *InFlight) []any { return []any{&w.SubjectID, &w.Run, &w.Overdue, &w.LookedFor} },
		`SELECT subject_id, run_id, now() - deadline, looked_for FROM lodge.intents WHERE scope_id = $1`, l.id)
	return writes, wrap("list writes in flight", err)
}

// MarkLookedFor records that these subjects' writes were not found, too early to call them absent.
func (l *Ledger) MarkLookedFor(ctx context.Context, subjectIDs []int64) error {
	_, err := l.pool.Exec(ctx, `UPDATE lodge.intents SET looked_for = true WHERE scope_id = $1 AND subject_id = ANY ($2)`, l.id, subjectIDs)
	return wrap("record read-back", err)
}
