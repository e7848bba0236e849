// Package report describes a plan or a run for people and for scripts. Its JSON is a contract.
package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/record"
)

// Report is a plan, or a run as it stands.
type Report struct {
	Summary
	Records []Record `json:"records"`
	Changes []Change `json:"changes"`
	// Notices concern the source or the register as a whole.
	Notices []record.Problem `json:"notices"`
	// Answers are the approvals and rejections that the run has been sent.
	Answers []Answer `json:"answers,omitempty"`
}

// Summary is a run without its records.
type Summary struct {
	Run    string          `json:"run"`
	Return string          `json:"return"`
	Period string          `json:"period,omitempty"`
	State  record.RunState `json:"state"`
	// Stage is set while it is running.
	Stage record.Stage `json:"stage,omitempty"`
	// Code and Message say why it is paused or has failed. Message also says who cancelled it.
	Code       record.Code   `json:"code,omitempty"`
	Message    string        `json:"message,omitempty"`
	Successor  string        `json:"successor,omitempty"`
	StartedAt  *time.Time    `json:"started_at,omitempty"`
	StartedBy  string        `json:"started_by,omitempty"`
	FinishedAt *time.Time    `json:"finished_at,omitempty"`
	Entities   record.Counts `json:"entities"`
	Requests   Requests      `json:"requests"`
}

// Requests counts requests to the register.
type Requests struct {
	Read  int `json:"read"`
	Write int `json:"write"`
}

// Subject names a record in a report.
type Subject struct {
	Entity record.Entity `json:"entity"`
	SID    string        `json:"sid"`
	Key    record.Values `json:"key"`
	// Name is its root's title, and Title its own if it is a child.
	Name  string `json:"name,omitempty"`
	Title string `json:"title,omitempty"`

	ref record.Ref
}

// Record is one record's comparison.
type Record struct {
	Subject
	Status   record.Status            `json:"status"`
	RemoteID string                   `json:"remote_id"`
	Origin   string                   `json:"origin,omitempty"`
	Fields   map[string]compare.Field `json:"fields"`
	Problems []record.Problem         `json:"problems"`
}

// Change is one change and how far it has got.
type Change struct {
	ID string `json:"id"`
	Subject
	Kind     record.Kind          `json:"kind"`
	State    record.State         `json:"state"`
	Flags    []record.Flag        `json:"flags"`
	Code     record.Code          `json:"code"`
	Message  string               `json:"message"`
	RemoteID string               `json:"remote_id,omitempty"`
	Fields   []record.FieldChange `json:"fields,omitempty"`

	// follows is set on a child that is held only until its root is created. Its root speaks for it.
	follows bool
}

// Answer is one approval or rejection.
type Answer struct {
	Verdict record.Verdict `json:"verdict"`
	By      string         `json:"by"`
	Changes []string       `json:"changes"`
	// Refusal says why it was not acted on.
	Refusal string `json:"refusal,omitempty"`
}

// Namer is the part of a return that a report needs.
type Namer interface {
	Schema() record.Schema
	Title(r *record.Record) string
}

// Options say what a report holds.
type Options struct {
	// All includes records that are unchanged and have nothing to report.
	All bool
	// NoCompare is set if the records were not compared with submitted data.
	NoCompare bool
}

// New describes a plan's records and changes, by SID.
func New(summary Summary, namer Namer, plan record.Plan, options Options) *Report {
	report := &Report{Summary: summary, Records: []Record{}, Changes: []Change{}, Notices: orEmpty(plan.Notices)}
	if report.Entities == nil {
		report.Entities = compare.Count(namer.Schema(), nil)
	}
	changesOf := map[string][]record.Change{}
	for _, change := range plan.Changes {
		changesOf[change.SID] = append(changesOf[change.SID], change)
	}
	subjects := slices.SortedFunc(slices.Values(plan.Subjects), func(a, b *record.Subject) int { return cmp.Compare(a.SID, b.SID) })
	for _, s := range subjects {
		if changes := changesOf[s.SID]; options.All || len(changes) > 0 || slices.ContainsFunc(s.Records, record.Record.Notable) {
			report.add(namer, s, changes, options)
		}
	}
	return report
}

func (report *Report) add(namer Namer, s *record.Subject, changes []record.Change, options Options) {
	schema := namer.Schema()
	root := record.Ref{Entity: schema.Root(), SID: s.SID}
	var name string
	if r := s.Record(root); r != nil {
		name = namer.Title(r)
	} else if version := s.Submitted.Live(root); version != nil {
		name = namer.Title(&record.Record{Ref: root, Values: version.Reported})
	}

	for i := range s.Records {
		r := &s.Records[i]
		var version *record.Version
		if !options.NoCompare {
			version = s.Submitted.Live(r.Ref)
		}
		entry := Record{Status: r.Status, RemoteID: r.RemoteID, Origin: r.Origin, Problems: orEmpty(r.Problems)}
		for _, change := range changes {
			if change.Ref == r.Ref {
				entry.Problems = slices.Concat(entry.Problems, change.Problems)
				if change.State == record.StateConfirmed {
					entry.RemoteID = cmp.Or(change.RemoteID, entry.RemoteID)
				}
			}
		}
		if entry.Problems = orEmpty(entry.Problems); options.All || r.Notable() || len(entry.Problems) > 0 {
			entry.Subject, entry.Fields = subjectOf(namer, r.Ref, name), compare.Fields(schema.Table(r.Entity), r, version)
			report.Records = append(report.Records, entry)
		}
	}
	rootWaits := slices.ContainsFunc(changes, func(c record.Change) bool {
		return c.Ref == root && c.Kind == record.KindCreate && c.State != record.StateConfirmed
	})
	for _, c := range changes {
		report.Changes = append(report.Changes, Change{
			ID: c.ID, Subject: subjectOf(namer, c.Ref, name), Kind: c.Kind, State: c.State,
			Flags: orEmpty(c.Flags), Code: c.Code, Message: c.Message, RemoteID: c.RemoteID, Fields: c.Fields,
			follows: rootWaits && c.Ref != root && c.State == record.StateHeld,
		})
	}
}

func subjectOf(namer Namer, ref record.Ref, name string) Subject {
	schema := namer.Schema()
	subject := Subject{Entity: ref.Entity, SID: ref.SID, Key: schema.Table(ref.Entity).KeyValues(ref.Key), Name: name, ref: ref}
	subject.Key["sid"] = ref.SID
	if ref.Entity != schema.Root() {
		subject.Title = namer.Title(&record.Record{Ref: ref})
	}
	return subject
}

// orEmpty keeps a list from being null in JSON.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Count returns the number of changes in any of the states, without those that only wait for their root.
func (report *Report) Count(states ...record.State) int {
	n := 0
	for i := range report.Changes {
		if c := &report.Changes[i]; slices.Contains(states, c.State) && !c.follows {
			n++
		}
	}
	return n
}

// forPeriod is empty for a return that has no periods.
func (s *Summary) forPeriod() string {
	if s.Period == "" {
		return ""
	}
	return " for " + s.Period
}

// Errors returns the number of records in Error.
func (s *Summary) Errors() int { return s.Entities.Total(record.StatusError) }

// NeedsPerson reports whether there are errors, holds, refusals or unanswered proposals.
func (report *Report) NeedsPerson() bool {
	return report.Errors()+report.Count(record.StateHeld, record.StateProposed, record.StateRefused, record.StateExpired) > 0
}
