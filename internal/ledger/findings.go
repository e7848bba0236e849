package ledger

import (
	"context"

	"github.com/lodge/lodge/internal/record"
)

// findings adds to what was found in planning what came to light only in sending: refusals, and
// holds on a root that had none. $2 is the root entity.
func (r reach) findings() string {
	return r.outstanding() + `, found AS (
	SELECT period, sid, seq::bigint, kind, entity, field, code, detail FROM lodge.findings WHERE scope_id = $1
	UNION ALL
	SELECT period, sid, seq, CASE state WHEN 'refused' THEN 'refusal' ELSE 'hold' END, entity, coalesce(problem ->> 'field', ''), code,
		json_build_object('key', key, 'message', coalesce(problem ->> 'message', message))
	FROM outstanding LEFT JOIN LATERAL json_array_elements(problems) AS problem ON true
	WHERE state = 'refused' OR state = 'held' AND entity = $2 AND NOT previewed AND NOT held)`
}

// CauseCount is how many findings of a period have one cause.
type CauseCount struct {
	Period record.Period
	record.Cause
	Count int
}

// Causes counts findings by period and cause, the commonest first.
func (l *Ledger) Causes(ctx context.Context) ([]CauseCount, error) {
	causes, err := collect(ctx, l.pool, func(c *CauseCount) []any { return []any{&c.Period, &c.Kind, &c.Entity, &c.Field, &c.Code, &c.Count} }, `
		WITH `+byRun.findings()+`
		SELECT period, kind, entity, field, code, count(*) FROM found GROUP BY 1, 2, 3, 4, 5 ORDER BY 6 DESC, 1, 2, 3, 4, 5`, l.id, l.Root)
	return causes, wrap("count problems", err)
}

// FindingQuery picks some of a period's findings. What is left empty picks all.
type FindingQuery struct {
	Period record.Period
	SID    string
	Kinds  []record.FindingKind
	Cause  *record.Cause
}

// Findings lists findings in order of SID, and says how many there are in all. With no limit it lists them all.
func (l *Ledger) Findings(ctx context.Context, q FindingQuery, window Window) (findings []record.Finding, total int, err error) {
	var cause []string
	if c := q.Cause; c != nil {
		cause = []string{string(c.Kind), string(c.Entity), c.Field, string(c.Code)}
	}
	via, whose := byRun, "$4 = ''"
	if q.SID != "" {
		via, whose = bySubject, "sid = $4"
	}
	type row struct {
		record.Finding
		sid   string
		cause record.Cause
	}
	rows, err := collect(ctx, l.pool, func(r *row) []any {
		return []any{&r.sid, &r.cause.Kind, &r.cause.Entity, &r.cause.Field, &r.cause.Code, &r.Finding, &total}
	}, `
		WITH `+via.findings()+`
		SELECT sid, kind, entity, field, code, detail, count(*) OVER () FROM found
		WHERE period = $3 AND `+whose+` AND ($5::text[] IS NULL OR kind = ANY ($5)) AND ($6::text[] IS NULL OR ARRAY[kind, entity, field, code] = $6)
		ORDER BY sid, seq OFFSET $7 LIMIT nullif($8, 0)`, l.id, l.Root, q.Period, q.SID, q.Kinds, cause, window.Offset, window.Limit)
	for _, r := range rows {
		r.SID, r.Cause = r.sid, r.cause
		findings = append(findings, r.Finding)
	}
	return findings, total, wrap("load problems", err)
}

// LastRefused lists the changes that the register refused in the period's last whole run that had a plan.
func (l *Ledger) LastRefused(ctx context.Context, period record.Period) (refused []record.Change, err error) {
	runs, err := collect(ctx, l.pool, single[string], `
		SELECT id FROM lodge.runs WHERE scope_id = $1 AND period = $2 AND sids IS NULL AND submitted_through IS NOT NULL
		ORDER BY started_at DESC LIMIT 1`, l.id, period)
	if len(runs) == 0 {
		return nil, wrap("list runs", err)
	}
	changes, err := l.changesWhere(ctx, l.pool, runs[0], "c.state = $3", record.StateRefused)
	for i := range changes {
		refused = append(refused, changes[i].Change)
	}
	return refused, err
}
