package ledger

import (
	"context"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// RunsIn lists runs, the newest first, and says how many there are in all. A nil period means every one.
func (l *Ledger) RunsIn(ctx context.Context, period *record.Period, window Window) (runs []Run, total int, err error) {
	runs, err = collect(ctx, l.pool, func(r *Run) []any { return append(runFields(r), &total) }, `
		SELECT `+runColumns+`, count(*) OVER () FROM lodge.runs WHERE scope_id = $1 AND period = coalesce($2, period)
		ORDER BY started_at DESC OFFSET $3 LIMIT $4`, l.id, period, window.Offset, window.Limit)
	return runs, total, wrap("list runs", err)
}

// leading is record.Leading, for the change c of run $2. $3 is the root entity.
const leading = `(c.state <> 'held' OR c.entity = $3 OR c.subject_id NOT IN (
	SELECT subject_id FROM lodge.changes WHERE run_id = $2 AND entity = $3 AND kind = 'create' AND state <> 'confirmed'))`

// States counts a run's leading changes by state. Those known to be confirmed are counted without being read.
func (l *Ledger) States(ctx context.Context, run string) (states map[record.State]int, err error) {
	err = l.pool.QueryRow(ctx, `
		WITH run AS MATERIALIZED (SELECT unconfirmed FROM lodge.runs WHERE scope_id = $1 AND id = $2), unconfirmed AS (
			SELECT state, count(*) AS every, count(*) FILTER (WHERE `+leading+`) AS n FROM (
				SELECT state, entity, subject_id FROM lodge.changes WHERE run_id = $2 AND subject_id = ANY ((SELECT unconfirmed FROM run)::bigint[])
				UNION ALL SELECT state, entity, subject_id FROM lodge.changes WHERE run_id = $2 AND (SELECT unconfirmed IS NULL FROM run)
			) AS c WHERE state <> 'confirmed' GROUP BY state)
		SELECT coalesce(json_object_agg(state, n), '{}') FROM (
			SELECT state, n FROM unconfirmed
			UNION ALL SELECT 'confirmed', (SELECT count(*) FROM lodge.changes WHERE run_id = $2) - (SELECT coalesce(sum(every), 0) FROM unconfirmed) FROM run
		) AS states WHERE n > 0`, l.id, run, l.Root).Scan(&states)
	return states, wrap("count changes", err)
}

// ChangesIn returns a run's leading changes in the given states, for a window of its subjects.
func (l *Ledger) ChangesIn(ctx context.Context, run string, states []record.State, window Window) ([]Change, error) {
	return l.changesWhere(ctx, l.pool, run, `c.state = ANY ($4) AND `+leading+` AND c.subject_id = ANY (ARRAY(
		SELECT DISTINCT subject_id FROM lodge.changes c WHERE run_id = $2 AND state = ANY ($4) AND `+leading+`
		ORDER BY subject_id OFFSET $5 LIMIT $6))`, l.Root, states, window.Offset, window.Limit)
}

// ChangesOf returns a run's changes to one subject.
func (l *Ledger) ChangesOf(ctx context.Context, run, sid string) ([]Change, error) {
	return l.changesWhere(ctx, l.pool, run, "s.sid = $3", sid)
}

// PreviewStates counts the leading changes of a period's preview by state.
func (l *Ledger) PreviewStates(ctx context.Context, period record.Period) (states map[record.State]int, err error) {
	err = l.pool.QueryRow(ctx, `
		SELECT coalesce(json_object_agg(state, n), '{}') FROM (
			SELECT state, count(*) AS n FROM (
				SELECT unnest(states) AS state FROM lodge.standings WHERE scope_id = $1 AND period = $2 AND previewed
			) AS changes GROUP BY state) AS states`, l.id, period).Scan(&states)
	return states, wrap("count changes", err)
}

// PreviewChanges is ChangesIn for a period's preview.
func (l *Ledger) PreviewChanges(ctx context.Context, period record.Period, states []record.State, window Window) (changes []record.Change, err error) {
	subjects, err := collect(ctx, l.pool, single[[]record.Change], `
		SELECT changes FROM lodge.standings WHERE scope_id = $1 AND period = $2 AND previewed AND states && $3
		ORDER BY sid OFFSET $4 LIMIT $5`, l.id, period, states, window.Offset, window.Limit)
	for _, all := range subjects {
		changes = append(changes, slices.DeleteFunc(record.Leading(l.Root, all), func(c record.Change) bool { return !slices.Contains(states, c.State) })...)
	}
	return changes, wrap("load preview", err)
}

// Tray sorts the proposals that can be answered by the care that they need.
type Tray string

// A rejected proposal can still be approved.
const (
	TrayRoutine      Tray = "routine"
	TrayFlagged      Tray = "flagged"
	TrayIrreversible Tray = "irreversible"
	TrayRejected     Tray = "rejected"
)

// Offer is a proposal that can be answered, as the newest run that has it put it.
type Offer struct {
	Change
	Run     string
	Period  record.Period
	Tray    Tray
	Expires time.Time
}

// offering is the changes c that put the proposal p, as it now stands, in runs that can still act on it.
const offering = `lodge.changes c
	WHERE c.id = p.id AND c.run_id = ANY (ARRAY(SELECT id FROM live)) AND c.answerable = p.state AND c.flags IS NOT DISTINCT FROM p.flags`

// offers takes the irreversible kinds as $2.
const offers = `live AS MATERIALIZED (
	SELECT id, started_at FROM lodge.runs WHERE scope_id = $1 AND successor IS NULL AND (state IN ` + unfinished + ` OR state = 'completed')
), offers AS (
	SELECT id, period, sid, state, flags, expires_at,
		CASE WHEN state = 'rejected' THEN 'rejected' WHEN kind = ANY ($2) THEN 'irreversible' WHEN flags <> '{}' THEN 'flagged' ELSE 'routine' END AS tray
	FROM lodge.proposals p
	WHERE scope_id = $1 AND open AND (state = 'rejected' OR state = 'proposed' AND expires_at > now()) AND EXISTS (SELECT FROM ` + offering + `))`

// TrayCount is how many proposals of a period are in a tray.
type TrayCount struct {
	Period record.Period
	Tray   Tray
	Count  int
}

// Trays counts the proposals that can be answered.
func (l *Ledger) Trays(ctx context.Context) ([]TrayCount, error) {
	counts, err := collect(ctx, l.pool, func(t *TrayCount) []any { return []any{&t.Period, &t.Tray, &t.Count} },
		`WITH `+offers+` SELECT period, tray, count(*) FROM offers GROUP BY period, tray`, l.id, record.IrreversibleKinds)
	return counts, wrap("count proposals", err)
}

// Proposing counts the proposals that runs are waiting on. It is quicker than Trays, and may for a
// moment include one that has just expired or been answered through another run.
func (l *Ledger) Proposing(ctx context.Context) (byPeriod map[record.Period]int, err error) {
	err = l.pool.QueryRow(ctx, `
		WITH waiting AS MATERIALIZED (SELECT period, array_agg(id) AS runs FROM lodge.runs WHERE scope_id = $1 AND state IN `+unfinished+` GROUP BY period)
		SELECT coalesce(json_object_agg(period, (
			SELECT count(DISTINCT id COLLATE "C") FROM lodge.changes WHERE run_id = ANY (runs) AND answerable = 'proposed')), '{}')
		FROM waiting`, l.id).Scan(&byPeriod)
	return byPeriod, wrap("count proposals", err)
}

// Offers lists a tray's proposals, by period and SID.
func (l *Ledger) Offers(ctx context.Context, tray Tray, window Window) ([]Offer, error) {
	return l.offersWhere(ctx, `tray = $3 ORDER BY period, sid, id OFFSET $4 LIMIT $5`, tray, window.Offset, window.Limit)
}

// OffersNamed returns those of the proposals that can be answered.
func (l *Ledger) OffersNamed(ctx context.Context, ids []string) ([]Offer, error) {
	return l.offersWhere(ctx, `id = ANY ($3)`, ids)
}

func (l *Ledger) offersWhere(ctx context.Context, condition string, args ...any) ([]Offer, error) {
	found, err := collect(ctx, l.pool, func(o *Offer) []any { return append(changeFields(&o.Change), &o.Run, &o.Period, &o.Tray, &o.Expires) }, `
		WITH `+offers+`
		SELECT `+changeColumns+`, c.run_id, s.period, s.tray, s.expires_at
		FROM (SELECT * FROM offers WHERE `+condition+`) AS s, LATERAL (
			SELECT c.* FROM (SELECT s.*) AS p, `+offering+` ORDER BY (SELECT started_at FROM live WHERE id = c.run_id) DESC LIMIT 1
		) AS c
		ORDER BY s.period, s.sid, s.id`, append([]any{l.id, record.IrreversibleKinds}, args...)...)
	return found, wrap("load proposals", err)
}
