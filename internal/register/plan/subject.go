package plan

import (
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
)

// Changes plans one student, in the order in which the changes are to be made. It runs for the
// plan, and again before each write with Register's copy as it then is.
func Changes(subject *record.Subject, period record.Period) []record.Change {
	return planSubject(subject, period).changes
}

// A pass is the planning of one student.
type pass struct {
	*record.Subject
	period record.Period
	root   record.Ref
	// submitted runs ahead of the subject's, as if each change that costs no request were made.
	submitted record.Submitted

	changes []record.Change
	notes   []note
	choices []choice
	// moot names fields of an outcome that Register already has, so that their faults no longer matter.
	moot []string
}

// A note is a warning to show against a record.
type note struct {
	ref     record.Ref
	problem record.Problem
}

func planSubject(subject *record.Subject, period record.Period) *pass {
	p := &pass{Subject: subject, period: period, submitted: subject.Submitted, root: rootOf(subject.SID)}
	student := p.Record(p.root)
	linked := p.submitted.Live(p.root) != nil
	switch {
	case subject.SID == "":
		// Rows with no SID are errors that belong to nobody.
	case !linked && p.Terms.Adopt == "":
		p.planCreate()
		if student != nil && !p.Terms.ChildrenOnly && outcomeWanted(student) != nil {
			p.hold(p.outcomeChange(student, outcomeWanted(student)), CodeWithStudent, "It is looked at once the trainee is in Register.")
		}
	case p.Remote == nil:
		p.holdGoneTrainee()
	default:
		if !linked {
			p.adopt(student, p.Remote)
		}
		p.planLinked(student)
	}
	return p
}

func rootOf(sid string) record.Ref { return record.Ref{Entity: fields.Student, SID: sid} }

func (p *pass) planLinked(student *record.Record) {
	children := p.children()
	p.rekeyDegrees(children)
	earlier := p.rekeyPlacements(children)
	p.adoptChildren(children)

	// Register checks stored degrees on every update of a trainee, so the degree goes first.
	for _, child := range children {
		if child.Entity == fields.Degree {
			p.planChild(child, nil)
		}
	}
	if p.handles(student) {
		p.planUpdate(student, p.Remote)
	}
	for _, child := range children {
		if child.Entity == fields.Placement {
			p.planChild(child, earlier)
		}
	}
	p.planDeletes()
	p.planOutcome(student)
	p.warnOfLeft()

	if p.Remote.Facts[FactState] == "draft" {
		p.warn(p.root, CodeDraft, "", "Register holds this trainee as a draft, which gets no TRN. Submit it on Register's website.")
	}
	for _, held := range p.unlinkedChildren() {
		p.warn(p.root, CodeUnlinked, "", fmt.Sprintf("Register also has %s %s, which is not in the source. "+
			"Lodge leaves it alone: add it to the source, or remove it on Register's website.", held.Entity, describe(held)))
	}
}

// handles reports whether this run may send the record.
func (p *pass) handles(r *record.Record) bool {
	if r == nil || r.Status == record.StatusError || r.Status == record.StatusDelete {
		return false
	}
	return !p.Terms.ChildrenOnly || r.Entity == fields.Placement && p.period.Contains(r.Values[startDate])
}

// warnOfLeft points out each difference that is left to a later period.
func (p *pass) warnOfLeft() {
	for _, r := range pointers(p.Records) {
		if (r.Status == record.StatusNew || r.Status == record.StatusAmended) && !p.handles(r) && !p.Terms.Resend {
			p.warn(r.Ref, CodeLaterPeriod, "", fmt.Sprintf("This is not sent, as a period after %s looks after the trainee. "+
				"If it is right, see that the later period's source has it, and run that with `lodge run --period %s`.", p.period, p.period+1))
		}
	}
}

// children lists the degree and placements that this run may send.
func (p *pass) children() []*record.Record {
	return slices.DeleteFunc(pointers(p.Records), func(r *record.Record) bool { return r.Ref == p.root || !p.handles(r) })
}

func (p *pass) unlinkedChildren() []*record.Remote {
	return slices.DeleteFunc(pointers(p.Remote.Children), func(held *record.Remote) bool {
		return slices.ContainsFunc(p.submitted, func(v record.Version) bool { return !v.Deleted && v.RemoteID == held.ID })
	})
}

// settle adds a change that costs no request.
func (p *pass) settle(change record.Change, versions ...record.Version) {
	change.State, change.Versions = record.StateReady, versions
	p.changes = append(p.changes, change)
	p.submitted = p.submitted.With(versions...)
}

// send adds a change that needs a request, unless Register is sure to refuse it.
func (p *pass) send(change record.Change) {
	switch shown := OutcomeShown(p.Remote.Facts); {
	case shown == fields.Withdrawal || shown == fields.Award:
		p.holdForWebsite(change, CodeLocked, fmt.Sprintf("The trainee is %s, so Register's API cannot change them. Make the change", p.Remote.Facts[FactState]))
	case change.Entity == fields.Student && rules.NeedsDegree(change.Write.Sent["training_route"]) && !p.willHaveDegree():
		p.hold(change, CodeDegreeRequired, "Register does not update a trainee on a postgraduate route who has no degree. "+
			"See that a valid one is in the source and is not held, and run again.")
	default:
		p.changes = append(p.changes, change)
	}
}

func (p *pass) propose(change record.Change, code record.Code, message string) {
	change.State, change.Code, change.Message = record.StateProposed, code, message
	p.send(change)
}

func (p *pass) hold(change record.Change, code record.Code, message string) {
	change.State, change.Code, change.Message = record.StateHeld, code, message
	change.Write, change.Nested, change.Flags = nil, false, nil
	p.changes = append(p.changes, change)
}

func (p *pass) warn(ref record.Ref, code record.Code, field, message string) {
	p.notes = append(p.notes, note{ref, record.Problem{Code: code, Severity: record.SeverityWarning, Field: field, Message: message}})
}

func slotOf(ref record.Ref, kind record.Kind, part string) record.Slot {
	return record.Slot{Ref: ref, Kind: kind, Part: part}
}

// creation is the change that creates a record, without its means.
func creation(r *record.Record) record.Change {
	return record.Change{Slot: slotOf(r.Ref, record.KindCreate, ""), State: record.StateReady}
}

// withValues spells out a create's content, for when a person is to decide on it.
func withValues(change record.Change, r *record.Record) record.Change {
	for _, field := range fields.Schema.Table(r.Entity).Fields {
		if value := r.Values[field]; value != "" {
			change.Fields = append(change.Fields, record.FieldChange{Field: field, To: value})
		}
	}
	return change
}

func describe(held *record.Remote) string {
	if held.Entity == fields.Placement {
		return fmt.Sprintf("%s at %q", held.ID, held.Values["name"])
	}
	return held.ID
}
