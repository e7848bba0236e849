package ledger

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/record"
)

// Situation loads the ledger's part of what a planner needs.
func (l *Ledger) Situation(ctx context.Context, request record.Request) (*record.Situation, Proposals, error) {
	situation, proposals, err := l.Circumstances(ctx, request)
	if err == nil {
		situation.Submitted, err = l.Submitted(ctx, nil, Now)
	}
	return situation, proposals, err
}

// Circumstances is Situation without the submitted data.
func (l *Ledger) Circumstances(ctx context.Context, request record.Request) (*record.Situation, Proposals, error) {
	situation := &record.Situation{Request: request, Later: map[string]bool{}}
	var later []string
	// A period takes nobody over before its 1 August. Otherwise one run of it, by mistake or on the
	// same files, would stop the current period from sending anything but placements.
	err := l.pool.QueryRow(ctx, `
		SELECT has_created, (SELECT array_agg(sid) FROM lodge.cohorts, unnest(sids) AS sid WHERE scope_id = $1 AND period > $2
			AND period <= extract(year FROM now() AT TIME ZONE 'Europe/London' - interval '7 months'))
		FROM lodge.scopes WHERE id = $1`, l.id, request.Period).Scan(&situation.HasCreated, &later)
	if err != nil {
		return nil, nil, wrap("load later periods", err)
	}
	for _, sid := range later {
		situation.Later[sid] = true
	}
	if situation.Links, err = l.LinkRulings(ctx); err != nil {
		return nil, nil, err
	}
	if situation.Forgotten, err = l.Forgotten(ctx); err != nil {
		return nil, nil, err
	}
	if situation.Doubts, err = l.doubts(ctx); err != nil {
		return nil, nil, err
	}
	proposals, err := l.Proposals(ctx, request.Period)
	situation.Proposals = proposals.States()
	return situation, proposals, err
}

// Plan is a run's plan, ready to store.
type Plan struct {
	record.Plan
	Counts record.Counts
	// Through is the last submitted version that it saw.
	Through int64
	// ReadAt is when the read of the register began.
	ReadAt time.Time
	// Standings are nil if the plan is no true picture, as when it did not compare.
	Standings []record.Standing
}

// SavePlan stores a run's plan, once: if an earlier attempt has stored one, that one stands.
func (l *Ledger) SavePlan(ctx context.Context, run *Run, plan *Plan) error {
	changesOf := map[string][]record.Change{}
	for _, change := range plan.Changes {
		changesOf[change.SID] = append(changesOf[change.SID], change)
	}
	var kept []*record.Subject
	var unchanged []int64
	for _, s := range plan.Subjects {
		if len(changesOf[s.SID]) > 0 || slices.ContainsFunc(s.Records, record.Record.Notable) {
			kept = append(kept, s)
			continue
		}
		for _, r := range s.Records {
			unchanged = append(unchanged, s.Submitted.Live(r.Ref).ID)
		}
	}

	return wrap("store plan", pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
		if err := l.lockScope(ctx, tx); err != nil {
			return err
		}
		if err := l.checkNoneForgotten(ctx, tx, plan.Subjects); err != nil {
			return err
		}
		tag, err := tx.Exec(ctx, `
			UPDATE lodge.runs SET observed_at = now(), submitted_through = $3, counts = $4, notices = $5, unchanged = $6
			WHERE scope_id = $1 AND id = $2 AND state = 'running' AND submitted_through IS NULL`,
			l.id, run.ID, plan.Through, plan.Counts, plan.Notices, spansOf(unchanged))
		if err != nil || tag.RowsAffected() == 0 {
			return err
		}
		rows, err := l.subjectRows(ctx, tx, kept)
		if err != nil {
			return err
		}
		var changes []*Change
		for _, change := range plan.Changes {
			changes = append(changes, NewChange(change, rows[change.SID].id))
		}
		if err := l.enrol(ctx, tx, run.Period, changes, lapsedIn(run, plan)); err != nil {
			return err
		}
		if err := copyWork(ctx, tx, run.ID, plan.ReadAt, kept, rows, changesOf); err != nil {
			return err
		}
		if err := l.saveLook(ctx, tx, run.Request, plan, run.ID, rows); err != nil {
			return err
		}
		batch := &pgx.Batch{}
		for chunk := range slices.Chunk(changes, 10_000) {
			queueChanges(batch, run.ID, chunk)
		}
		l.queueFacts(batch, plan.Subjects)
		l.queueLeft(batch, plan.Left)
		l.queueCohort(batch, run, plan)
		return tx.SendBatch(ctx, batch).Close()
	}))
}

// spansOf gives the first and last of each run of consecutive IDs. Versions that were stored
// together mostly stay current together, so a quiet night's take almost no room.
func spansOf(ids []int64) (spans [][]int64) {
	slices.Sort(ids)
	for i, id := range ids {
		if i == 0 || id > ids[i-1]+1 {
			spans = append(spans, []int64{id, id})
		}
		spans[len(spans)-1][1] = id
	}
	return spans
}

// lapsedIn says which proposals the plan had the last word on. It had none on a record in Error.
// Nor does a record's absence from one extract undo the rejection of a change to it.
func lapsedIn(run *Run, plan *Plan) func(proposal) bool {
	statuses := map[record.Ref]record.Status{}
	for _, s := range plan.Subjects {
		for i := range s.Records {
			statuses[s.Records[i].Ref] = s.Records[i].Status
		}
	}
	return func(p proposal) bool {
		status := statuses[p.Ref]
		absent := status == "" || status == record.StatusDelete
		if run.NoCompare || status == record.StatusError || absent && p.state == record.StateRejected && p.Kind != record.KindDelete {
			return false
		}
		return len(run.SIDs) == 0 || slices.Contains(run.SIDs, p.SID)
	}
}

type subjectRow struct {
	sid          string
	id, revision int64
}

// subjectRows finds the subjects' rows, making those that are missing.
func (l *Ledger) subjectRows(ctx context.Context, tx pgx.Tx, subjects []*record.Subject) (map[string]subjectRow, error) {
	sids := make([]string, len(subjects))
	for i, s := range subjects {
		sids[i] = s.SID
	}
	found, err := collect(ctx, tx, func(r *subjectRow) []any { return []any{&r.sid, &r.id, &r.revision} }, `
		WITH added AS (
			INSERT INTO lodge.subjects (scope_id, sid) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING RETURNING sid, id, revision
		)
		SELECT * FROM added UNION ALL SELECT sid, id, revision FROM lodge.subjects WHERE scope_id = $1 AND sid = ANY ($2)`, l.id, sids)
	if err == nil && len(found) != len(sids) {
		err = errors.New("a subject was added at the same moment")
	}
	rows := make(map[string]subjectRow, len(found))
	for _, row := range found {
		rows[row.sid] = row
	}
	return rows, err
}

func copyWork(ctx context.Context, tx pgx.Tx, run string, readAt time.Time, subjects []*record.Subject,
	rows map[string]subjectRow, changesOf map[string][]record.Change,
) error {
	var now time.Time
	if err := tx.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&now); err != nil {
		return err
	}
	readAt = now.Add(-time.Since(readAt)) // by the database's clock

	var extracted, tasks [][]any
	for _, s := range subjects {
		row := rows[s.SID]
		extracted = append(extracted, []any{run, row.id, s.Records})
		if changes := changesOf[s.SID]; len(changes) > 0 {
			ready := slices.ContainsFunc(changes, func(c record.Change) bool { return c.State == record.StateReady })
			tasks = append(tasks, []any{run, row.id, ready, s.Terms, s.Remote, readAt, row.revision})
		}
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"lodge", "extracted"}, []string{"run_id", "subject_id", "records"}, pgx.CopyFromRows(extracted))
	if err != nil {
		return err
	}
	_, err = tx.CopyFrom(ctx, pgx.Identifier{"lodge", "tasks"},
		[]string{"run_id", "subject_id", "pending", "terms", "remote", "read_at", "read_revision"}, pgx.CopyFromRows(tasks))
	return err
}

// queueFacts records what the register now says of each subject's root, where that has changed.
func (l *Ledger) queueFacts(batch *pgx.Batch, subjects []*record.Subject) {
	facts := map[string]record.Values{}
	for _, s := range subjects {
		if s.Remote != nil {
			facts[s.SID] = s.Remote.Facts
		}
	}
	batch.Queue(`
		UPDATE lodge.subjects s SET facts = f.value FROM jsonb_each($2) AS f
		WHERE s.scope_id = $1 AND s.sid = f.key AND s.facts IS DISTINCT FROM f.value`, l.id, facts)
}

// queueCohort records who is in the period's latest extract, so that earlier periods leave them alone.
func (l *Ledger) queueCohort(batch *pgx.Batch, run *Run, plan *Plan) {
	sids := []string{}
	for _, s := range plan.Subjects {
		if s.SID != "" && s.Record(record.Ref{Entity: l.Root, SID: s.SID}) != nil {
			sids = append(sids, s.SID)
		}
	}
	merged := "excluded.sids"
	if len(run.SIDs) > 0 {
		merged = "ARRAY(SELECT DISTINCT unnest(c.sids || excluded.sids))"
	}
	batch.Queue(`
		INSERT INTO lodge.cohorts AS c VALUES ($1, $2, $3)
		ON CONFLICT (scope_id, period) DO UPDATE SET sids = `+merged+` WHERE c.sids <> excluded.sids`, l.id, run.Period, sids)
}

// StoredPlan loads a run's subjects as it compared them, and its notices. Subjects that had
// nothing to report are rebuilt from submitted data, and only if all is set.
func (l *Ledger) StoredPlan(ctx context.Context, run *Run, all bool) (subjects []*record.Subject, notices []record.Problem, err error) {
	if run.Pruned {
		return nil, []record.Problem{{Code: CodePruned, Severity: record.SeverityWarning,
			Message: "This run's extract has been pruned. Its counts, and the changes that it sent or proposed, remain."}}, nil
	}
	if err := l.pool.QueryRow(ctx, `SELECT notices FROM lodge.runs WHERE id = $1`, run.ID).Scan(&notices); err != nil {
		return nil, nil, wrap("load notices", err)
	}
	stored, err := collect(ctx, l.pool, func(s *record.Subject) []any { return []any{&s.SID, &s.Records} }, `
		SELECT s.sid, e.records FROM lodge.extracted e JOIN lodge.subjects s ON s.id = e.subject_id WHERE e.run_id = $1`, run.ID)
	if err != nil {
		return nil, nil, wrap("load extract", err)
	}
	sids := make([]string, len(stored))
	for i := range stored {
		sids[i] = stored[i].SID
	}
	submitted, err := l.Submitted(ctx, sids, run.Through)
	if err != nil {
		return nil, nil, err
	}
	for i := range stored {
		stored[i].Submitted = submitted[stored[i].SID]
		subjects = append(subjects, &stored[i])
	}
	if !all {
		return subjects, notices, nil
	}

	versions, err := collect(ctx, l.pool, versionFields, `
		SELECT `+versionColumns+` FROM lodge.submitted
		WHERE id IN (
			SELECT generate_series(unchanged[i][1], unchanged[i][2]) FROM lodge.runs, generate_subscripts(unchanged, 1) AS i WHERE id = $1)
		ORDER BY sid, entity, key`, run.ID)
	for i, v := range versions {
		if i == 0 || versions[i-1].SID != v.SID {
			subjects = append(subjects, &record.Subject{SID: v.SID})
		}
		s := subjects[len(subjects)-1]
		s.Submitted = append(s.Submitted, v)
		s.Records = append(s.Records, record.Record{Ref: v.Ref, Values: v.Reported, Status: record.StatusUnchanged, RemoteID: v.RemoteID})
	}
	return subjects, notices, wrap("load unchanged records", err)
}
