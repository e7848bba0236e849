package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lodge/lodge/internal/record"
)

// NewHistory describes a subject's trail, which is in order of time.
func NewHistory(namer Namer, sid string, trail []record.Entry) *History {
	h := &History{SID: sid, Records: []SubmittedRecord{}, Events: make([]Event, len(trail))}
	schema := namer.Schema()
	root := record.Ref{Entity: schema.Root(), SID: sid}
	var submitted record.Submitted
	for i, entry := range trail {
		change := &entry.Change
		event := Event{
			At: entry.At, Type: EventType(entry.Decision), Subject: subjectOf(namer, change.Ref, ""),
			Kind: change.Kind, Change: change.ID, Run: entry.Run, By: entry.By, ApprovedBy: entry.ApprovedBy,
			RemoteID: change.RemoteID, Fields: change.Fields, Code: change.Code, Message: change.Message,
		}
		if v := entry.Version; v != nil {
			event.Type, event.RemoteID, event.Ended, event.Submitted, event.Reply = EventSubmitted, v.RemoteID, v.Deleted, v.Reported, v.Echo
			event.Fields = amendments(schema.Table(v.Entity), submitted.Live(v.Ref), v)
			submitted = submitted.With(*v)
			if v.Ref == root && !v.Deleted {
				h.Name = cmp.Or(namer.Title(&record.Record{Ref: root, Values: v.Reported}), h.Name)
			}
		} else if entry.Decision == "" {
			event.Type = EventRefused
		}
		h.Events[i] = event
	}

	for i := range schema {
		for _, v := range submitted {
			if v.Entity != schema[i].Entity || v.Deleted {
				continue
			}
			r := SubmittedRecord{Subject: subjectOf(namer, v.Ref, ""), RemoteID: v.RemoteID}
			for _, field := range fieldOrder(&schema[i], v.Reported) {
				r.Values = append(r.Values, Value{field, v.Reported[field]})
			}
			if h.Records = append(h.Records, r); v.Ref == root {
				h.RemoteID = v.RemoteID
			}
		}
	}
	return h
}

// amendments lists what a version changed. Before is nil for a record's first.
func amendments(table *record.Table, before, after *record.Version) (changes []record.FieldChange) {
	if after.Deleted {
		return nil
	}
	was := record.Values{}
	if before != nil {
		was = before.Reported
	}
	either := was.Clone()
	maps.Copy(either, after.Reported)
	for _, field := range fieldOrder(table, either) {
		if was[field] != after.Reported[field] {
			changes = append(changes, record.FieldChange{Field: field, From: was[field], To: after.Reported[field]})
		}
	}
	return changes
}

// fieldOrder lists the fields that have values: the table's in its order, and then any others.
func fieldOrder(table *record.Table, values record.Values) []string {
	known := slices.DeleteFunc(slices.Clone(table.Fields), func(field string) bool { return values[field] == "" })
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(field string) bool { return slices.Contains(known, field) })
	return append(known, others...)
}
