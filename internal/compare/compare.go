// Package compare gives each extracted record and field its status against submitted data.
// It is pure: no database, clock or network.
package compare

import (
	"maps"
	"slices"

	"github.com/lodge/lodge/internal/record"
)

// Subjects groups an extract by SID, in order of SID, and sets each record's status and
// remote ID. Obsolete records are added with the status Delete, under subjects that the
// source no longer mentions too.
//
// Without compare every valid record is New, and none is obsolete.
func Subjects(schema record.Schema, extract record.Extract, submitted map[string]record.Submitted, request record.Request) []*record.Subject {
	bySID := make(map[string]*record.Subject, len(submitted))
	subject := func(sid string) *record.Subject {
		s := bySID[sid]
		if s == nil {
			s = &record.Subject{SID: sid, Submitted: submitted[sid]}
			bySID[sid] = s
		}
		return s
	}

	for _, r := range extract.Records {
		s := subject(r.SID)
		var version *record.Version
		if !request.NoCompare {
			version = s.Submitted.Live(r.Ref)
		}
		r.Status = entityStatus(schema.Table(r.Entity), &r, version)
		if version != nil {
			r.RemoteID = version.RemoteID
		}
		s.Records = append(s.Records, r)
	}

	if !request.NoCompare {
		for sid, versions := range submitted {
			for _, version := range versions {
				table := schema.Table(version.Entity)
				expected := table.Removable && !version.Deleted || InPeriod(table, version, request.Period)
				if !expected || !slices.Contains(extract.Sourced, version.Entity) {
					continue
				}
				if s := subject(sid); s.Record(version.Ref) == nil {
					s.Records = append(s.Records, obsolete(table, version))
				}
			}
		}
	}

	subjects := make([]*record.Subject, 0, len(bySID))
	for _, sid := range slices.Sorted(maps.Keys(bySID)) {
		subjects = append(subjects, bySID[sid])
	}
	return subjects
}

// InPeriod reports whether the version is of a live, dated record that started in the period.
func InPeriod(table *record.Table, version record.Version, period record.Period) bool {
	return table.PeriodField != "" && !version.Deleted && period.Contains(table.KeyValues(version.Key)[table.PeriodField])
}

func obsolete(table *record.Table, version record.Version) record.Record {
	values := table.KeyValues(version.Key)
	delete(values, table.PeriodField)
	return record.Record{Ref: version.Ref, Values: values, Status: record.StatusDelete, RemoteID: version.RemoteID}
}

// entityStatus takes a nil version for a record that was never submitted, or has been deleted.
func entityStatus(table *record.Table, r *record.Record, version *record.Version) record.Status {
	switch {
	case r.HasError():
		return record.StatusError
	case version == nil:
		return record.StatusNew
	}
	for _, field := range table.Fields {
		if status := valueStatus(r.Values[field], version.Reported[field]); status == record.StatusNew || status == record.StatusAmended {
			return record.StatusAmended
		}
	}
	return record.StatusUnchanged
}

// valueStatus is empty for a null field, which is not compared.
func valueStatus(reported, submitted string) record.Status {
	switch {
	case reported == "":
		return ""
	case submitted == "":
		return record.StatusNew
	case reported != submitted:
		return record.StatusAmended
	}
	return record.StatusUnchanged
}

// Count tallies the subjects' records by entity and status. Every pair has an entry.
func Count(schema record.Schema, subjects []*record.Subject) record.Counts {
	counts := record.Counts{}
	for _, table := range schema {
		counts[table.Entity] = map[record.Status]int{}
		for _, status := range record.Statuses {
			counts[table.Entity][status] = 0
		}
	}
	for _, s := range subjects {
		for i := range s.Records {
			counts[s.Records[i].Entity][s.Records[i].Status]++
		}
	}
	return counts
}
