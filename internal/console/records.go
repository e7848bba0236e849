package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// source returns the subject's records as the source last had them, with the overrides and errors that stand now.
func (d *dossier) source() (records []record.Record) {
	if d.Seen != nil {
		records = slices.Clone(d.Seen.Records)
	} else {
		for _, v := range d.submitted {
			if !v.Deleted {
				records = append(records, record.Record{Ref: v.Ref, Values: v.Reported})
			}
		}
	}
	for i := range records {
		r := &records[i]
		r.Values = r.Values.Clone()
		for field, derived := range r.Derived {
			r.Values.Set(field, derived)
		}
		r.Derived = nil
		for _, o := range d.overrides {
			if o.Ref == r.Ref {
				o.Apply(r)
			}
		}
		for _, f := range d.findings {
			if f.Ref() == r.Ref && f.Kind == record.FindingError {
				r.Problems = append(r.Problems, record.Problem{Code: f.Code, Severity: record.SeverityError, Field: f.Field})
			}
		}
	}
	return records
}

// held returns the register's values for a submitted record, as last seen or echoed.
func (d *dossier) held(v *record.Version) record.Values {
	if d.Seen == nil || v.ID > d.Seen.Through {
		return v.Echo
	}
	if remote := d.Seen.Remote.Find(v.RemoteID); remote != nil {
		return remote.Values
	}
	return nil
}

// A recordView is one record from all four points of view.
type recordView struct {
	Name, Title string
	// Absent says which side lacks the record, if one does.
	Absent string
	// Empty are the fields that have no value anywhere.
	Fields, Empty []valuesView
}

type valuesView struct {
	Name                                   string
	Status                                 tag
	Derived, Reported, Submitted, Register value
	// Overridden is set if the reported value is a person's, and Drifted if the register's is not what it echoed.
	Overridden, Drifted bool
	// Override leads to the form, if the field can be overridden.
	Override string
}

// Agreed reports whether the field has one value from every point of view.
func (v valuesView) Agreed() bool {
	return v.Derived == v.Reported && v.Reported == v.Submitted && v.Submitted == v.Register && !v.Overridden && !v.Drifted
}

func (d *describer) records(known *dossier) (views []recordView) {
	source := known.source()
	for _, table := range d.app.Engine.Return.Schema() {
		for i := range source {
			if r := &source[i]; r.Entity == table.Entity {
				views = append(views, d.record(known, &table, r, true))
			}
		}
		for _, v := range known.submitted {
			if v.Entity == table.Entity && !v.Deleted && !slices.ContainsFunc(source, func(r record.Record) bool { return r.Ref == v.Ref }) {
				views = append(views, d.record(known, &table, &record.Record{Ref: v.Ref}, false))
			}
		}
	}
	return views
}

func (d *describer) record(known *dossier, table *record.Table, r *record.Record, inSource bool) recordView {
	view := recordView{Name: d.wording.Name(string(r.Entity)), Title: d.title(r.Ref)}
	version := known.submitted.Live(r.Ref)
	compared := compare.Fields(table, r, version)
	var held record.Values
	switch {
	case version != nil:
		held = known.held(version)
	case r.Entity == d.ledger.Root && known.Seen != nil && known.Seen.Remote != nil:
		held = known.Seen.Remote.Values // about to be adopted
	}
	switch {
	case !inSource:
		view.Absent = "Not in the source"
	case version == nil:
		view.Absent, version = "Not yet submitted", &record.Version{Echo: held}
	case held == nil:
		view.Absent = "Gone from " + d.wording.Register
	}

	either := r.Values.Clone()
	maps.Copy(either, version.Reported)
	// A record may have fields that are not compared, and that the register answers with a fact.
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(either)), func(field string) bool { return slices.Contains(table.Fields, field) })
	for _, field := range slices.Concat(table.Fields, others) {
		_, overridden := r.Derived[field]
		row := valuesView{
			Name: d.wording.Name(field), Overridden: overridden, Drifted: held != nil && held[field] != version.Echo[field],
			Derived: d.value(r.Entity, field, cmp.Or(r.DerivedValue(field), compared[field].Derived)), Reported: d.value(r.Entity, field, r.Values[field]),
			Submitted: d.value(r.Entity, field, version.Reported[field]), Register: d.value(r.Entity, field, held[field]),
		}
		if slices.Contains(others, field) {
			fact := cmp.Or(d.wording.FactOf[field], field)
			row.Register, row.Drifted = d.value(r.Entity, field, cmp.Or(known.facts[fact], version.Echo[fact])), false
		}
		if status := compared[field].Status; status == record.StatusError || status != record.StatusUnchanged && version.Reported != nil {
			row.Status = statusTags[status]
		}
		if inSource && d.canOverride(r.Entity, field) {
			row.Override = overrideLink(known.Period, r.Ref, field)
		}
		if row.Derived.Text+row.Reported.Text+row.Submitted.Text+row.Register.Text == "" && !overridden && row.Status.Text == "" {
			view.Empty = append(view.Empty, row)
		} else {
			view.Fields = append(view.Fields, row)
		}
	}
	return view
}

// An eventView is one entry of a subject's history.
type eventView struct {
	At                  time.Time
	Heading, Title      string
	By, ApprovedBy, Run string
	Fields              []fieldView
	Message             string
	// Created is set if its fields are all of a new record's, and so of little interest.
	Created bool
}

// history puts the latest first.
func (d *describer) history(history *report.History) (views []eventView) {
	for _, e := range slices.Backward(history.Events) {
		view := eventView{
			At: e.At, Heading: d.wording.Name(string(e.Type)), Title: report.Printable(e.Title), By: e.By, ApprovedBy: e.ApprovedBy, Run: e.Run,
			Fields: d.fields(e.Entity, e.Fields, nil), Message: sentence(e.Message), Created: e.Kind == record.KindCreate && len(e.Fields) > 0,
		}
		view.Heading = cmp.Or(eventHeadings[e.Type], view.Heading)
		switch {
		case e.Kind != "":
			view.Heading += ": " + lowerFirst(d.action(e.Kind, e.Entity))
		case e.Type == report.EventSubmitted:
			view.Heading = "Submitted data updated: " + d.noun(e.Entity)
		}
		views = append(views, view)
	}
	return views
}

var eventHeadings = map[report.EventType]string{
	report.EventSubmitted: "Done", "approve": "Approved", "reject": "Rejected", "link": "Match settled", "unlink": "Unlinked", "resolve": "Difference settled",
}
