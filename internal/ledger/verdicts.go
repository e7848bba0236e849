package ledger

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// Answer is a person's verdict on some of a run's proposals.
type Answer struct {
	ID        string
	Run       string
	Verdict   record.Verdict
	Selection record.Selection
	By        string
	// Taken is set once the run has acted on it. Covered then lists the changes it reached.
	Taken   bool
	Covered []string
	// Refusal says why it was not acted on, if it was not.
	Refusal string
}

// ErrNoAnswer reports an ID that names no recorded answer to that run.
var ErrNoAnswer = errors.New("no such answer")

func answerFields(a *Answer) []any {
	return []any{&a.ID, &a.Run, &a.Verdict, &a.Selection, &a.By, &a.Taken, &a.Covered, &a.Refusal}
}

const answerColumns = `id, run_id, kind, detail, decided_by, covered IS NOT NULL, covered, refusal`

// RecordAnswer stores an answer for its run to take, giving it an ID if it has none.
// Recording the same ID again changes nothing.
func (l *Ledger) RecordAnswer(ctx context.Context, answer *Answer) error {
	if answer.ID == "" {
		answer.ID = newID(decisionIDLength)
	}
	_, err := l.pool.Exec(ctx, `
		INSERT INTO lodge.decisions (id, scope_id, run_id, kind, detail, decided_by, refusal)
		VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
		answer.ID, l.id, answer.Run, answer.Verdict, answer.Selection, answer.By, answer.Refusal)
	return wrap("record answer", err)
}

// Answers lists the answers given to a run, the oldest first.
func (l *Ledger) Answers(ctx context.Context, run string) ([]Answer, error) {
	answers, err := collect(ctx, l.pool, answerFields,
		`SELECT `+answerColumns+` FROM lodge.decisions WHERE scope_id = $1 AND run_id = $2 ORDER BY decided_at`, l.id, run)
	return answers, wrap("load answers", err)
}

// TakeAnswer applies a recorded answer, once, to the run's proposals numbered up to seen. An
// approval sets a waiting run going again, and a completed one too if none has followed it.
func (l *Ledger) TakeAnswer(ctx context.Context, runID, id string, verdict record.Verdict, seen int64) (answer Answer, err error) {
	err = pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if err := l.lockScope(ctx, tx); err != nil {
			return err
		}
		err := tx.QueryRow(ctx, `SELECT `+answerColumns+` FROM lodge.decisions WHERE scope_id = $1 AND run_id = $2 AND id = $3 AND kind = $4`,
			l.id, runID, id, verdict).Scan(answerFields(&answer)...)
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrNoAnswer
		}
		if err != nil || answer.Taken {
			return err
		}
		if err := l.cover(ctx, tx, &answer, seen); err != nil {
			return err
		}

		batch := &pgx.Batch{}
		batch.Queue(`UPDATE lodge.decisions SET covered = $2, refusal = $3 WHERE id = $1`, id, answer.Covered, answer.Refusal)
		if len(answer.Covered) > 0 {
			state := map[record.Verdict]record.State{record.Approve: record.StateApproved, record.Reject: record.StateRejected}[verdict]
			batch.Queue(`
				UPDATE lodge.proposals SET state = $2, expires_at = CASE WHEN state = 'rejected' THEN now() + $3::interval ELSE expires_at END
				WHERE id = ANY ($1)`, answer.Covered, state, ProposalLife)
			if verdict == record.Reject {
				queueRejection(batch, answer.Covered)
			} else {
				// An approval is this run's to act on.
				batch.Queue(`UPDATE lodge.changes SET state = 'approved', approved = true WHERE run_id = $1 AND id = ANY ($2)`, runID, answer.Covered)
			}
			batch.Queue(`
				UPDATE lodge.runs SET state = 'running', finished_at = NULL WHERE id = $1 AND state IN ('awaiting_approval', 'completed')`, runID)
		}
		return tx.SendBatch(ctx, batch).Close()
	})
	return answer, wrap("take answer", err)
}

// queueRejection applies a rejection to every run that has the proposals, even one that was
// approved earlier. An attempt that has already loaded that approval loses its next commit. A
// write in flight cannot be recalled, but is not sent again.
func queueRejection(batch *pgx.Batch, ids []string) {
	batch.Queue(`
		UPDATE lodge.subjects SET revision = revision + 1 WHERE id IN (
			SELECT subject_id FROM lodge.changes WHERE id = ANY ($1) AND fingerprint <> '' AND state IN ('ready', 'sending'))`, ids)
	batch.Queue(`
		UPDATE lodge.changes SET approved = false, state = CASE WHEN state = 'sending' THEN state ELSE 'rejected' END
		WHERE id = ANY ($1) AND fingerprint <> '' AND state IN ('proposed', 'approved', 'ready', 'sending')`, ids)
}

// cover works out which changes the answer reaches, or why it reaches none.
func (l *Ledger) cover(ctx context.Context, tx pgx.Tx, answer *Answer, seen int64) error {
	answer.Taken, answer.Covered = true, []string{}
	run, err := l.run(ctx, tx, answer.Run)
	switch {
	case err != nil || answer.Refusal != "":
		return err
	case run.Successor != "" || !run.State.Unfinished() && run.State != record.RunCompleted:
		answer.Refusal = "the run is over"
		return nil
	}
	if err := expire(ctx, tx, run.ID); err != nil {
		return err
	}
	changes, err := l.changesWhere(ctx, tx, run.ID, "c.fingerprint <> '' AND c.seq <= $3", seen)
	for i := range changes {
		if answer.Selection.Covers(answer.Verdict, &changes[i].Change) {
			answer.Covered = append(answer.Covered, changes[i].ID)
		}
	}
	if len(answer.Covered) == 0 {
		answer.Refusal = "it covers no proposal that was waiting when it was sent; a flagged one must be named or forced"
	}
	return err
}
