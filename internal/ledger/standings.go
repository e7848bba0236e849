package ledger

import (
	"context"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
)

// Window is one page of a list.
type Window struct{ Offset, Limit int }

// A reach is a way to pair standings, st, with the changes, c, of the runs that speak for them. Both ways give
// the same pairs. OFFSET 0 keeps a subquery a look-up by key, and so does min: with EXISTS, PostgreSQL reads
// every standing for each run once most standings are of one run.
type reach string

const (
	// bySubject suits a query that names a few subjects.
	bySubject reach = `lodge.standings st,
		LATERAL (SELECT * FROM lodge.changes WHERE (run_id, subject_id) = (st.run_id, st.subject_id) OFFSET 0) AS c`
	// byRun suits a query of them all.
	byRun reach = `(
		WITH speakers AS MATERIALIZED (
			SELECT id, unconfirmed FROM lodge.runs r
			WHERE scope_id = $1 AND id = (SELECT min(run_id) FROM lodge.standings WHERE scope_id = $1 AND run_id >= r.id))
		SELECT c.* FROM speakers r, LATERAL (SELECT * FROM lodge.changes WHERE run_id = r.id AND subject_id = ANY (r.unconfirmed) OFFSET 0) AS c
		UNION ALL SELECT * FROM lodge.changes WHERE run_id = ANY (ARRAY(SELECT id FROM speakers WHERE unconfirmed IS NULL))
	) AS c JOIN lodge.standings st USING (run_id, subject_id)`
)

// outstanding is the changes that runs have yet to make, or could not. A proposal that another run carried out is done.
func (r reach) outstanding() string {
	return `outstanding AS (
		SELECT st.period, st.sid, st.previewed, st.held, c.seq, c.entity, c.key, c.state, c.fingerprint, c.code, c.message, c.problems
		FROM ` + string(r) + `
		WHERE st.scope_id = $1 AND c.state NOT IN ('confirmed', 'rejected') AND c.code <> 'sent_by_another_run')`
}

// conditions is the subjects that are not in step. After a preview, a run speaks only for its proposals and refusals.
func (r reach) conditions() string {
	return r.outstanding() + `, conditions AS (
		SELECT period, sid, CASE WHEN bool_or(wrong) THEN 'in_error' ELSE 'waiting' END AS condition FROM (
			SELECT period, sid, true AS wrong FROM lodge.findings WHERE scope_id = $1 AND kind = 'error'
			UNION ALL SELECT period, sid, false FROM lodge.standings WHERE scope_id = $1 AND previewed AND waiting
			UNION ALL SELECT period, sid, state = 'refused' FROM outstanding WHERE state = 'refused' OR fingerprint <> '' OR NOT previewed
		) AS troubles WHERE sid <> '' GROUP BY period, sid)`
}

// Census counts each period's subjects by their condition.
func (l *Ledger) Census(ctx context.Context) (map[record.Period]map[record.Condition]int, error) {
	type row struct {
		period    record.Period
		condition record.Condition
		n         int
	}
	rows, err := collect(ctx, l.pool, func(r *row) []any { return []any{&r.period, &r.condition, &r.n} }, `
		WITH `+byRun.conditions()+`
		SELECT period, 'in_step', count(*) FROM lodge.standings WHERE scope_id = $1 AND sid <> '' GROUP BY period
		UNION ALL SELECT period, condition, count(*) FROM conditions GROUP BY period, condition`, l.id)
	census := map[record.Period]map[record.Condition]int{}
	for _, r := range rows {
		if census[r.period] == nil {
			census[r.period] = map[record.Condition]int{}
		}
		if census[r.period][r.condition] += r.n; r.condition != record.InStep {
			census[r.period][record.InStep] -= r.n
		}
	}
	return census, wrap("count subjects", err)
}

// Condition sums up one subject.
func (l *Ledger) Condition(ctx context.Context, period record.Period, sid string) (record.Condition, error) {
	one := []Listed{{SID: sid, Period: period}}
	err := l.addConditions(ctx, one)
	return one[0].Condition, err
}

func (l *Ledger) addConditions(ctx context.Context, subjects []Listed) error {
	sids := make([]string, len(subjects))
	for i := range subjects {
		sids[i], subjects[i].Condition = subjects[i].SID, record.InStep
	}
	troubled, err := collect(ctx, l.pool, func(s *Listed) []any { return []any{&s.SID, &s.Period, &s.Condition} },
		`WITH `+bySubject.conditions()+` SELECT sid, period, condition FROM conditions WHERE sid = ANY ($2)`, l.id, sids)
	for _, t := range troubled {
		if i := slices.Index(sids, t.SID); subjects[i].Period == t.Period {
			subjects[i].Condition = t.Condition
		}
	}
	return wrap("load conditions", err)
}

// Query picks subjects.
type Query struct {
	Period record.Period
	// Text is words that must all occur, or else exactly a remote ID or one of the Facts.
	Text  string
	Facts []string
	// Condition is the one that they have in Period, and empty for any.
	Condition record.Condition
	// AllPeriods finds each subject once, in the latest period that has it.
	AllPeriods bool
}

// Listed is a subject in a list.
type Listed struct {
	SID, Name string
	Period    record.Period
	Condition record.Condition
	Facts     record.Values
	// Left is set if it was submitted, and no period's source has it now. Only an exact search finds it, and it has no Name.
	Left bool
}

// Find lists subjects in order of SID, and says how many there are in all.
func (l *Ledger) Find(ctx context.Context, q Query, window Window) (found []Listed, total int, err error) {
	var patterns []string
	for _, word := range record.SearchWords(q.Text) {
		patterns = append(patterns, "%"+word+"%")
	}
	found, err = collect(ctx, l.pool, func(s *Listed) []any { return []any{&s.SID, &s.Name, &s.Period, &s.Left, &s.Facts, &total} }, `
		WITH `+byRun.conditions()+`, exact AS (
			SELECT sid, remote_id FROM lodge.subjects WHERE scope_id = $1 AND $4 <> '' AND $4 !~ '\s'
				AND (remote_id = $4 OR sid = $4 OR facts @> ANY (ARRAY(SELECT jsonb_build_object(fact, $4::text) FROM unnest($6::text[]) AS fact)))
		), page AS (
			SELECT sid, max(period) AS period, count(*) OVER () AS total FROM (
				SELECT sid, period FROM lodge.standings
				WHERE scope_id = $1 AND sid <> '' AND ($3 OR period = $2) AND ($4 = '' OR search LIKE ALL ($5) OR sid = ANY (ARRAY(SELECT sid FROM exact)))
					AND ($7 = '' OR (sid IN (SELECT sid FROM conditions WHERE period = $2 AND $7 IN (condition, 'in_step'))) = ($7 <> 'in_step'))
				UNION ALL SELECT sid, NULL FROM exact WHERE $3 AND $7 = '' AND remote_id IS NOT NULL
			) AS matches GROUP BY sid ORDER BY sid OFFSET $8 LIMIT $9
		)
		SELECT sid, coalesce((SELECT name FROM lodge.standings st WHERE (st.scope_id, st.sid, st.period) = ($1, page.sid, page.period)), ''),
			coalesce(period, $2), period IS NULL,
			(SELECT facts FROM lodge.subjects s WHERE (s.scope_id, s.sid) = ($1, page.sid)), total
		FROM page ORDER BY sid`,
		l.id, q.Period, q.AllPeriods, strings.TrimSpace(q.Text), patterns, q.Facts, q.Condition, window.Offset, window.Limit)
	if err != nil {
		return nil, 0, wrap("find subjects", err)
	}
	return found, total, l.addConditions(ctx, found)
}

// Stood is a subject's standing in one period.
type Stood struct {
	record.Standing
	Period record.Period
	// Run is the last that had changes for it. If Changes are a preview's, they are the newer.
	Run       string
	Previewed bool
}

// Standings returns a subject's standings without their findings, the latest period first.
func (l *Ledger) Standings(ctx context.Context, sid string) ([]Stood, error) {
	standings, err := collect(ctx, l.pool, func(s *Stood) []any {
		return []any{&s.SID, &s.Period, &s.Name, &s.Seen, &s.Changes, &s.Run, &s.Previewed}
	}, `SELECT sid, period, name, seen, changes, coalesce(run_id, ''), previewed
		FROM lodge.standings WHERE scope_id = $1 AND sid = $2 AND sid <> '' ORDER BY period DESC`, l.id, sid)
	return standings, wrap("load standings", err)
}

// Names gives the subjects' names, where they are known.
func (l *Ledger) Names(ctx context.Context, sids []string) (map[string]string, error) {
	pairs, err := collect(ctx, l.pool, func(pair *[2]string) []any { return []any{&pair[0], &pair[1]} },
		`SELECT sid, name FROM lodge.standings WHERE scope_id = $1 AND sid = ANY ($2) ORDER BY period`, l.id, sids)
	names := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		names[pair[0]] = pair[1]
	}
	return names, wrap("load names", err)
}
