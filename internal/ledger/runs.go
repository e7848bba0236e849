package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// ErrNoRun reports an ID that names no run of this institution and return.
var ErrNoRun = errors.New("no such run")

// Run is one run as the ledger has it.
type Run struct {
	ID string
	record.Request
	State record.RunState
	Stage record.Stage
	// Code and Message say why it paused or failed.
	Code    record.Code
	Message string
	// Successor is the next whole run of its period, if there has been one.
	Successor  string
	StartedBy  string
	StartedAt  time.Time
	FinishedAt *time.Time
	// Planned is set once its plan is stored. The plan saw submitted versions up to Through.
	Planned bool
	Through int64
	Counts  record.Counts
	// Pruned is set once its extract, and the changes that it neither sent nor proposed, have been removed.
	Pruned bool
	// Reads and Writes count its requests to the register.
	Reads, Writes int
}

const runColumns = `id, period, sids, no_compare, settings, state, stage, code, message, coalesce(successor, ''), started_by,
	started_at, finished_at, submitted_through IS NOT NULL, coalesce(submitted_through, 0), counts, pruned, reads, writes`

func runFields(r *Run) []any {
	return []any{&r.ID, &r.Period, &r.SIDs, &r.NoCompare, &r.Settings, &r.State, &r.Stage, &r.Code, &r.Message, &r.Successor, &r.StartedBy,
		&r.StartedAt, &r.FinishedAt, &r.Planned, &r.Through, &r.Counts, &r.Pruned, &r.Reads, &r.Writes}
}

const unfinished = `('running', 'awaiting_approval', 'paused')`

// StartRun records a new run. Unless it covers only some SIDs, it supersedes the unfinished runs
// of its period, which can claim nothing from then on. It returns their IDs too.
func (l *Ledger) StartRun(ctx context.Context, request record.Request, by string) (id string, superseded []string, err error) {
	id = newRunID()
	err = pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if err := l.claimHost(ctx, tx); err != nil {
			return err
		}
		batch := &pgx.Batch{}
		if len(request.SIDs) == 0 {
			batch.Queue(`
				WITH succeeded AS (
					UPDATE lodge.runs SET successor = $3, finished_at = coalesce(finished_at, now()),
						state = CASE WHEN state IN `+unfinished+` THEN 'superseded' ELSE state END
					WHERE scope_id = $1 AND period = $2 AND successor IS NULL RETURNING id, state
				)
				SELECT array_agg(id) FROM succeeded WHERE state = 'superseded'`, l.id, request.Period, id,
			).QueryRow(func(row pgx.Row) error { return row.Scan(&superseded) })
		}
		batch.Queue(`
			INSERT INTO lodge.runs (id, scope_id, period, sids, no_compare, settings, state, started_by)
			VALUES ($1, $2, $3, $4, $5, $6, 'running', $7)`, id, l.id, request.Period, request.SIDs, request.NoCompare, request.Settings, by)
		return tx.SendBatch(ctx, batch).Close()
	})
	return id, superseded, wrap("start run", err)
}

func newRunID() string { return time.Now().Format("20060102-") + newID(6) }

// lockScope makes the transaction wait for, and then shut out, claims and changes of a run's state.
func (l *Ledger) lockScope(ctx context.Context, tx pgx.Tx) error {
	_, err := tx.Exec(ctx, `SELECT FROM lodge.scopes WHERE id = $1 FOR NO KEY UPDATE`, l.id)
	return err
}

// claimHost locks the scope, and ties whatever is submitted from now on to this ledger's host.
func (l *Ledger) claimHost(ctx context.Context, tx pgx.Tx) error {
	if err := l.lockScope(ctx, tx); err != nil {
		return err
	}
	if err := l.checkHost(ctx, tx); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `UPDATE lodge.scopes SET host = $2 WHERE id = $1`, l.id, l.Host)
	return err
}

// Run returns one run, or ErrNoRun.
func (l *Ledger) Run(ctx context.Context, id string) (*Run, error) { return l.run(ctx, l.pool, id) }

func (l *Ledger) run(ctx context.Context, db querier, id string) (*Run, error) {
	var run Run
	err := db.QueryRow(ctx, `SELECT `+runColumns+` FROM lodge.runs WHERE scope_id = $1 AND id = $2`, l.id, id).Scan(runFields(&run)...)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrNoRun
	}
	if err != nil {
		return nil, fmt.Errorf("load run %s: %w", id, err)
	}
	return &run, nil
}

// Runs returns the most recent runs and every unfinished one, the newest first.
func (l *Ledger) Runs(ctx context.Context, recent int) ([]Run, error) {
	runs, err := collect(ctx, l.pool, runFields, `
		SELECT `+runColumns+` FROM lodge.runs WHERE scope_id = $1 AND (state IN `+unfinished+`
			OR id IN (SELECT id FROM lodge.runs WHERE scope_id = $1 ORDER BY started_at DESC LIMIT $2))
		ORDER BY started_at DESC`, l.id, recent)
	return runs, wrap("list runs", err)
}

// TakeTurn gives a running run the sole right to send, for at least the lease, unless another
// running run has it. A terminated workflow cannot say so, which is why the right lapses.
func (l *Ledger) TakeTurn(ctx context.Context, id string, lease time.Duration) (bool, error) {
	var held bool
	err := l.pool.QueryRow(ctx, `
		SELECT turn_run IS NOT DISTINCT FROM $2 AND turn_until > now() + $3::interval AND host = $4 FROM lodge.scopes WHERE id = $1`,
		l.id, id, lease, l.Host).Scan(&held)
	if err != nil || held {
		return held, wrap("take turn", err)
	}
	// Twice the lease spares most calls a write.
	tag, err := l.pool.Exec(ctx, `
		UPDATE lodge.scopes SET turn_run = $2, turn_until = now() + 2 * $3::interval
		WHERE id = $1 AND host = $4 AND EXISTS (SELECT FROM lodge.runs WHERE scope_id = $1 AND id = $2 AND state = 'running')
		AND (turn_run IS NULL OR turn_run = $2 OR turn_until < now()
			OR NOT EXISTS (SELECT FROM lodge.runs WHERE id = turn_run AND state = 'running'))`, l.id, id, lease, l.Host)
	return tag.RowsAffected() == 1, wrap("take turn", err)
}

// SetStage records what a run is doing.
func (l *Ledger) SetStage(ctx context.Context, id string, stage record.Stage) error {
	_, err := l.pool.Exec(ctx, `UPDATE lodge.runs SET stage = $3 WHERE scope_id = $1 AND id = $2 AND stage <> $3`, l.id, id, stage)
	return wrap("record stage", err)
}

// CountRequests adds to a run's count of requests.
func (l *Ledger) CountRequests(ctx context.Context, id string, reads, writes int) error {
	if reads+writes == 0 {
		return nil
	}
	_, err := l.pool.Exec(ctx, `UPDATE lodge.runs SET reads = reads + $3, writes = writes + $4 WHERE scope_id = $1 AND id = $2`, l.id, id, reads, writes)
	return wrap("count requests", err)
}

// Halt pauses, cancels or fails an unfinished run, and reports whether it was unfinished.
// Cancelling withdraws the approvals that the run had not yet acted on.
func (l *Ledger) Halt(ctx context.Context, id string, state record.RunState, code record.Code, message string) (halted bool, err error) {
	err = pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if err := l.lockScope(ctx, tx); err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `
			UPDATE lodge.runs SET state = $3, code = $4, message = $5, rests = rests + 1, finished_at = CASE WHEN $3 <> 'paused' THEN now() END
			WHERE scope_id = $1 AND id = $2 AND state IN `+unfinished, l.id, id, state, code, message)
		if halted = tag.RowsAffected() == 1; err != nil || !halted || state != record.RunCancelled {
			return err
		}
		_, err = tx.Exec(ctx, `
			UPDATE lodge.proposals SET state = 'proposed'
			WHERE open AND state = 'approved' AND id IN (SELECT id FROM lodge.changes WHERE run_id = $1 AND approved)`, id)
		return err
	})
	return halted, wrap("stop run", err)
}

// Resume sets a paused or waiting run running. Time has passed, so approved changes that are
// still unsent must be checked against the source again.
func (l *Ledger) Resume(ctx context.Context, id string) error {
	_, err := l.pool.Exec(ctx, `
		WITH resumed AS (
			UPDATE lodge.runs SET state = 'running', code = '', message = ''
			WHERE scope_id = $1 AND id = $2 AND state IN ('paused', 'awaiting_approval') RETURNING id
		)
		UPDATE lodge.changes SET state = 'approved' WHERE run_id IN (SELECT id FROM resumed) AND approved AND state = 'ready'`, l.id, id)
	return wrap("resume run", err)
}

// Tally is how far a run has got.
type Tally struct {
	// Changes counts its changes by state, and LastSeq is the number of the newest.
	Changes map[record.State]int
	LastSeq int64
	// Subjects counts those that have changes, and Pending those that it has yet to finish with.
	Subjects, Pending int
}

// Tally counts a run's changes.
func (l *Ledger) Tally(ctx context.Context, id string) (Tally, error) { return tally(ctx, l.pool, id) }

func tally(ctx context.Context, db querier, id string) (t Tally, err error) {
	err = db.QueryRow(ctx, `
		SELECT coalesce(json_object_agg(state, n), '{}'), coalesce(max(seq), 0),
			(SELECT count(*) FROM lodge.tasks WHERE run_id = $1), (SELECT count(*) FROM lodge.tasks WHERE run_id = $1 AND pending)
		FROM (SELECT state, count(*) AS n, max(seq) AS seq FROM lodge.changes WHERE run_id = $1 GROUP BY state) AS states`,
		id).Scan(&t.Changes, &t.LastSeq, &t.Subjects, &t.Pending)
	return t, wrap("count changes", err)
}

// Rest ends a spell of sending. It expires the run's overdue proposals, and leaves it waiting for
// the rest, or completed if there are none. A run stays running until every change has an outcome.
// It returns the time until the next proposal expires.
func (l *Ledger) Rest(ctx context.Context, id string) (untilExpiry time.Duration, err error) {
	err = pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if err := l.lockScope(ctx, tx); err != nil {
			return err
		}
		if err := expire(ctx, tx, id); err != nil {
			return err
		}
		t, err := tally(ctx, tx, id)
		if err != nil || t.Pending > 0 || t.Changes[record.StateApproved] > 0 {
			return err
		}
		if t.Changes[record.StateReady]+t.Changes[record.StateSending] > 0 {
			// An attempt that outlived its retry can close a task just after an approval reopened it.
			_, err := tx.Exec(ctx, `
				UPDATE lodge.tasks SET pending = true WHERE run_id = $1
				AND subject_id IN (SELECT subject_id FROM lodge.changes WHERE run_id = $1 AND state IN ('ready', 'sending'))`, id)
			return err
		}
		state := record.RunCompleted
		if t.Changes[record.StateProposed] > 0 {
			state = record.RunAwaitingApproval
		}
		return tx.QueryRow(ctx, `
			WITH rested AS (
				UPDATE lodge.runs SET state = $3, rests = rests + 1, finished_at = CASE WHEN $3 = 'completed' THEN now() END,
					succeeded_at = coalesce(succeeded_at, now()),
					unconfirmed = (SELECT ids FROM coalesce((SELECT array_agg(DISTINCT subject_id) FROM lodge.changes
						WHERE run_id = $2 AND state <> 'confirmed'), '{}') AS ids WHERE cardinality(ids) <= 1000)
				WHERE scope_id = $1 AND id = $2 AND state IN ('running', 'awaiting_approval')
			)
			SELECT coalesce(min(p.expires_at) - now(), '0') FROM lodge.changes c JOIN lodge.proposals p USING (id)
			WHERE c.run_id = $2 AND c.state = 'proposed'`, l.id, id, state).Scan(&untilExpiry)
	})
	return untilExpiry, wrap("reconcile run", err)
}
