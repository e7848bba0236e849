package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// ErrNotItsTurn refuses a claim by a run that has been stopped or has lost the turn to send.
var ErrNotItsTurn = errors.New("the run may no longer send")

// Step is a move forward in one task. Committing it ends the write in flight, if there is one.
type Step struct {
	Task     *Task
	Versions []record.Version
	// Changes are those that are new or have moved on.
	Changes []*Change
	// Removed are the IDs of held changes that no longer apply.
	Removed []string
	// Claim is the write about to be sent, if any.
	Claim *record.Write
	// Found is set when a create was confirmed by a root that the register already had.
	Found bool
	// Attempt is set for the outcome of a write that can be repeated.
	Attempt *Attempt
	// Done is set when the run has no more to do for the subject.
	Done bool
}

// Commit stores steps in one transaction, and returns those that won. A step loses, whole, if
// anyone has committed one for its subject since its task was loaded. That is what keeps a slow
// attempt and its retry from both sending, and from both recording an outcome.
//
// A winning claim may be sent for the given time, counted from before this call.
func (l *Ledger) Commit(ctx context.Context, run *Run, steps []*Step, sendWithin time.Duration) (won []*Step, err error) {
	if len(steps) == 0 {
		return nil, nil
	}
	err = pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if err := l.guard(ctx, tx, run.ID, steps); err != nil {
			return err
		}
		if won, err = contend(ctx, tx, steps); err != nil || len(won) == 0 {
			return err
		}
		var changes []*Change
		batch := &pgx.Batch{}
		for _, step := range won {
			changes = append(changes, step.Changes...)
			if len(step.Removed) > 0 {
				batch.Queue(`DELETE FROM lodge.changes WHERE run_id = $1 AND subject_id = $2 AND id = ANY ($3)`, run.ID, step.Task.ID, step.Removed)
			}
		}
		if slices.ContainsFunc(changes, isNewProposal) {
			if err := l.enrol(ctx, tx, run.Period, changes, func(proposal) bool { return false }); err != nil {
				return err
			}
		}
		queueChanges(batch, run.ID, changes)
		queueSpentProposals(batch, run.ID, changes)
		l.queueSteps(batch, run.ID, won, sendWithin)
		queueAttempts(batch, won)
		return tx.SendBatch(ctx, batch).Close()
	})
	if err != nil {
		return nil, wrap("record progress", err)
	}
	for _, step := range won {
		step.Task.Revision++
	}
	return won, l.noteCreation(ctx, won)
}

func isNewProposal(c *Change) bool { return c.State == record.StateProposed && c.Seq == 0 }

// guard takes the scope's lock, always before any subject's, and refuses claims by a run that may
// not send. Stopping a run takes that lock exclusively, so no claim slips in behind it.
func (l *Ledger) guard(ctx context.Context, tx pgx.Tx, run string, steps []*Step) error {
	lock := "FOR SHARE"
	if slices.ContainsFunc(steps, func(s *Step) bool { return slices.ContainsFunc(s.Changes, isNewProposal) }) {
		lock = "FOR NO KEY UPDATE"
	}
	var maySend bool
	batch := &pgx.Batch{}
	batch.Queue(`SELECT FROM lodge.scopes WHERE id = $1 `+lock, l.id)
	batch.Queue(`
		SELECT EXISTS (SELECT FROM lodge.scopes s JOIN lodge.runs r ON r.id = s.turn_run
			WHERE s.id = $1 AND r.id = $2 AND r.state = 'running' AND s.host = $3)`, l.id, run, l.Host,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&maySend) })
	if err := tx.SendBatch(ctx, batch).Close(); err != nil {
		return err
	}
	if !maySend && slices.ContainsFunc(steps, func(s *Step) bool { return s.Claim != nil }) {
		return ErrNotItsTurn
	}
	return nil
}

func contend(ctx context.Context, tx pgx.Tx, steps []*Step) ([]*Step, error) {
	ids, revisions := make([]int64, len(steps)), make([]int64, len(steps))
	facts := make([]record.Values, len(steps))
	for i, step := range steps {
		ids[i], revisions[i] = step.Task.ID, step.Task.Revision
		if step.Task.Remote != nil {
			facts[i] = step.Task.Remote.Facts
		}
	}
	winners, err := collect(ctx, tx, single[int64], `
		UPDATE lodge.subjects s SET revision = s.revision + 1, facts = coalesce(seen.facts, s.facts)
		FROM unnest($1::bigint[], $2::bigint[], $3::jsonb[]) AS seen (id, revision, facts)
		WHERE s.id = seen.id AND s.revision = seen.revision RETURNING s.id`, ids, revisions, facts)
	return slices.DeleteFunc(slices.Clone(steps), func(s *Step) bool { return !slices.Contains(winners, s.Task.ID) }), err
}

func (l *Ledger) queueSteps(batch *pgx.Batch, run string, steps []*Step, sendWithin time.Duration) {
	type taskRow struct {
		ID       int64          `json:"id"`
		Pending  bool           `json:"pending"`
		Terms    record.Terms   `json:"terms"`
		Remote   *record.Remote `json:"remote"`
		Age      float64        `json:"age"`
		Revision int64          `json:"revision"`
	}
	var ids, claimed []int64
	var claims []*record.Write
	var tasks []taskRow
	var versions []record.Version
	for _, step := range steps {
		task := step.Task
		ids, versions = append(ids, task.ID), append(versions, step.Versions...)
		if step.Claim != nil {
			claimed, claims = append(claimed, task.ID), append(claims, step.Claim)
			continue
		}
		// The copy of the register is kept only if it is current, and the task will be taken up again.
		row := taskRow{ID: task.ID, Pending: !step.Done, Terms: task.Terms, Revision: -1}
		if !step.Done && !task.ReadAt.IsZero() {
			row.Remote, row.Age, row.Revision = task.Remote, time.Since(task.ReadAt).Seconds(), task.Revision+1
		}
		tasks = append(tasks, row)
	}

	l.queueVersions(batch, versions)
	batch.Queue(`DELETE FROM lodge.intents WHERE subject_id = ANY ($1)`, ids)
	if len(claims) > 0 {
		batch.Queue(`
			INSERT INTO lodge.intents (subject_id, scope_id, run_id, write, deadline)
			SELECT id, $1, $2, write, now() + $5::interval FROM unnest($3::bigint[], $4::json[]) AS claim (id, write)`,
			l.id, run, claimed, claims, sendWithin)
	}
	if len(tasks) > 0 {
		batch.Queue(`
			UPDATE lodge.tasks t SET pending = n.pending, terms = n.terms, remote = n.remote,
				read_at = now() - n.age * interval '1 second', read_revision = n.revision
			FROM json_to_recordset($2) AS n (id bigint, pending boolean, terms json, remote json, age float8, revision bigint)
			WHERE t.run_id = $1 AND t.subject_id = n.id AND `+among("t.subject_id", "$3"), run, tasks, ids)
	}
}

// CodeSentElsewhere marks a proposal that another run has carried out.
const CodeSentElsewhere record.Code = "sent_by_another_run"

// queueSpentProposals closes proposals that have been carried out, so that an approval is used
// once, and takes them off any other run that is waiting with them.
func queueSpentProposals(batch *pgx.Batch, run string, changes []*Change) {
	var spent []string
	for _, c := range changes {
		if c.Content != "" && c.State == record.StateConfirmed {
			spent = append(spent, c.ID)
		}
	}
	if len(spent) == 0 {
		return
	}
	batch.Queue(`UPDATE lodge.proposals SET open = false WHERE id = ANY ($1)`, spent)
	batch.Queue(`
		UPDATE lodge.changes SET state = 'stale', code = $3, message = 'Run ' || $1 || ' has made this change.'
		WHERE id = ANY ($2) AND fingerprint <> '' AND run_id <> $1 AND state IN ('proposed', 'rejected')`, run, spent, CodeSentElsewhere)
}

// noteCreation records that Lodge has created a root here. Losing this note would only mean
// asking once more than need be, so it stays out of the transaction that senders share.
func (l *Ledger) noteCreation(ctx context.Context, steps []*Step) error {
	created := func(c *Change) bool {
		return c.Entity == l.Root && c.Kind == record.KindCreate && c.State == record.StateConfirmed
	}
	if !slices.ContainsFunc(steps, func(s *Step) bool { return !s.Found && slices.ContainsFunc(s.Changes, created) }) {
		return nil
	}
	_, err := l.pool.Exec(ctx, `UPDATE lodge.scopes SET has_created = true WHERE id = $1 AND NOT has_created`, l.id)
	return wrap("record first create", err)
}
