package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// Trail returns a subject's submitted versions, refusals and decisions, the oldest first. With
// asOf, a date, it stops at the end of that day in London.
func (l *Ledger) Trail(ctx context.Context, sid string, asOf *time.Time) ([]record.Entry, error) {
	var trail []record.Entry
	// A decision and the versions it wrote share one time, and the decision is to come first.
	for _, load := range []func(context.Context, string, *time.Time) ([]record.Entry, error){l.rulingsOn, l.verdictsOn, l.versionsOf, l.refusalsOf} {
		entries, err := load(ctx, sid, asOf)
		if err != nil {
			return nil, wrap("load history", err)
		}
		trail = append(trail, entries...)
	}
	for i := range trail {
		trail[i].Change.SID = sid
	}
	slices.SortStableFunc(trail, func(a, b record.Entry) int { return a.At.Compare(b.At) })
	return trail, nil
}

// onOrBefore is the condition that a time falls on or before the date in $3, if there is one.
func onOrBefore(column string) string {
	return `($3::date IS NULL OR (` + column + ` AT TIME ZONE 'Europe/London')::date <= $3)`
}

func (l *Ledger) versionsOf(ctx context.Context, sid string, asOf *time.Time) ([]record.Entry, error) {
	entries, err := collect(ctx, l.pool, func(e *record.Entry) []any {
		e.Version = &record.Version{}
		c := &e.Change
		return append(versionFields(e.Version), &e.At, &e.By, &e.ApprovedBy, &c.ID, &c.Kind, &c.Code, &c.Message)
	}, `
		SELECT `+versionColumns+`, max(recorded_at) OVER (ORDER BY id), by, approved_by, change, kind, code, message FROM (
			SELECT v.*, coalesce(v.change_id, '') AS change, coalesce(c.kind, '') AS kind, coalesce(c.code, '') AS code, coalesce(c.message, '') AS message,
				coalesce(r.started_by, (SELECT min(decided_by) FROM lodge.decisions d
					WHERE d.scope_id = $1 AND d.kind IN ('link', 'resolve') AND d.sid = $2 AND d.decided_at = v.recorded_at), '') AS by,
				coalesce((SELECT decided_by FROM lodge.decisions d
					WHERE c.approved AND d.kind = 'approve' AND d.covered @> ARRAY[c.id] ORDER BY decided_at DESC LIMIT 1), '') AS approved_by
			FROM lodge.submitted v
			JOIN lodge.subjects s USING (scope_id, sid)
			LEFT JOIN lodge.runs r ON r.id = v.run_id
			LEFT JOIN lodge.changes c ON (c.run_id, c.subject_id, c.id) = (v.run_id, s.id, v.change_id)
			WHERE v.scope_id = $1 AND v.sid = $2 AND ($3::date IS NULL OR v.effective_date <= $3)
		) AS versions ORDER BY id`, l.id, sid, asOf)
	for i := range entries {
		entries[i].Change.Ref, entries[i].Run = entries[i].Version.Ref, entries[i].Version.Run
	}
	return entries, err
}

func (l *Ledger) refusalsOf(ctx context.Context, sid string, asOf *time.Time) ([]record.Entry, error) {
	return collect(ctx, l.pool, func(e *record.Entry) []any {
		c := &e.Change
		return []any{&e.At, &e.Run, &e.By, &c.ID, &c.Entity, &c.Key, &c.Kind, &c.RemoteID, &c.Fields, &c.Code, &c.Message}
	}, `
		SELECT r.started_at, r.id, r.started_by, c.id, c.entity, c.key, c.kind, c.remote_id, c.fields, c.code, c.message
		FROM lodge.subjects s JOIN lodge.changes c ON c.subject_id = s.id JOIN lodge.runs r ON r.id = c.run_id
		WHERE s.scope_id = $1 AND s.sid = $2 AND c.state = 'refused' AND `+onOrBefore("r.started_at")+` ORDER BY c.seq`, l.id, sid, asOf)
}

func (l *Ledger) verdictsOn(ctx context.Context, sid string, asOf *time.Time) ([]record.Entry, error) {
	return collect(ctx, l.pool, func(e *record.Entry) []any {
		c := &e.Change
		return []any{&e.At, &e.Decision, &e.Run, &e.By, &c.ID, &c.Entity, &c.Key, &c.Kind, &c.RemoteID, &c.Fields}
	}, `
		SELECT d.decided_at, d.kind, d.run_id, d.decided_by, c.id, c.entity, c.key, c.kind, c.remote_id, c.fields
		FROM lodge.subjects s JOIN lodge.changes c ON c.subject_id = s.id
		JOIN lodge.decisions d ON d.run_id = c.run_id AND d.covered @> ARRAY[c.id]
		WHERE s.scope_id = $1 AND s.sid = $2 AND c.fingerprint <> '' AND `+onOrBefore("d.decided_at")+` ORDER BY c.seq`, l.id, sid, asOf)
}

func (l *Ledger) rulingsOn(ctx context.Context, sid string, asOf *time.Time) ([]record.Entry, error) {
	type row struct {
		record.Entry
		detail []byte
	}
	rows, err := collect(ctx, l.pool, func(r *row) []any { return []any{&r.At, &r.Decision, &r.By, &r.detail} }, `
		SELECT decided_at, kind, decided_by, detail FROM lodge.decisions
		WHERE scope_id = $1 AND kind IN ('link', 'resolve', 'override') AND sid = $2 AND `+onOrBefore("decided_at")+`
		UNION ALL
		SELECT forgotten_at, 'forget', forgotten_by, json_build_object('remote_id', remote_id) FROM lodge.forgotten
		WHERE scope_id = $1 AND sid_digest = $4`, l.id, sid, asOf, record.SIDDigest(sid))
	entries := make([]record.Entry, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		entries[i] = rows[i].Entry
		entries[i].Change.Entity = l.Root
		err = describeRuling(&entries[i], rows[i].detail)
	}
	return entries, err
}

func describeRuling(e *record.Entry, detail []byte) error {
	c := &e.Change
	switch e.Decision {
	case "override":
		var o record.Override
		err := json.Unmarshal(detail, &o)
		c.Ref, c.Message = o.Ref, o.Reason
		if o.Removed {
			c.Message = fmt.Sprintf("Went back to the source's %s.", o.Field)
		} else {
			c.Fields = []record.FieldChange{{Field: o.Field, From: o.Derived, To: o.Value}}
		}
		return err
	case "resolve":
		var r record.Resolution
		err := json.Unmarshal(detail, &r)
		c.Message = "Took " + string(r.Side)
		if scope := strings.TrimSpace(string(r.Entity) + " " + strings.Join(r.Fields, ", ")); scope != "" {
			c.Message += " for " + scope
		}
		c.Message += "."
		return err
	}
	var link record.Link
	err := json.Unmarshal(detail, &link)
	switch c.RemoteID = link.RemoteID; {
	case e.Decision == "forget":
		c.Message = "Everything else that Lodge held was erased."
	case link.Unlinked != "":
		e.Decision, c.RemoteID, c.Message = "unlink", link.Unlinked, "Parted from "+link.Unlinked+"."
	case link.New:
		c.Message = "Said to be nobody in the register."
	default:
		c.Message = "Said to be " + link.RemoteID + "."
	}
	return err
}

// Facts returns what the register last said of each linked subject's root, by SID. With nil sids it returns all.
func (l *Ledger) Facts(ctx context.Context, sids []string) (map[string]record.Values, error) {
	filter, args := "", []any{l.id}
	if sids != nil {
		filter, args = "AND sid = ANY ($2)", append(args, sids)
	}
	type row struct {
		sid   string
		facts record.Values
	}
	rows, err := collect(ctx, l.pool, func(r *row) []any { return []any{&r.sid, &r.facts} },
		`SELECT sid, facts FROM lodge.subjects WHERE scope_id = $1 AND remote_id IS NOT NULL `+filter, args...)
	facts := make(map[string]record.Values, len(rows))
	for _, r := range rows {
		facts[r.sid] = r.facts
	}
	return facts, wrap("load facts", err)
}
