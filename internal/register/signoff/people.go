package signoff

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/register/rules"
)

// The three places that have a view of a trainee.
const (
	inSource = iota
	inSubmitted
	inRegister
	places
)

// A person is a student, a trainee in Register, or the two together.
type person struct {
	sid, name, remoteID string
	// views has nil for a place that does not have them.
	views [places]*view
	// subject is nil if the period's plan does not cover them, and remote if Register lacks them.
	subject *record.Subject
	remote  *record.Remote
	changes []record.Change
}

// A view is what one place says of a trainee. Dates are YYYY-MM-DD, and empty if there is none.
type view struct {
	route, subject, start, end string
	outcomes
}

type outcomes struct{ deferred, returned, withdrawn, awarded string }

// A standing is where a trainee stood on some date.
type standing string

const (
	training  standing = "in training"
	deferred  standing = "deferred"
	withdrawn standing = "withdrawn"
	awarded   standing = "awarded"
)

var standings = []standing{training, deferred, withdrawn, awarded}

func (o outcomes) on(date string) standing {
	by := func(event string) bool { return event != "" && event <= date }
	switch {
	case by(o.withdrawn):
		return withdrawn
	case by(o.awarded):
		return awarded
	case by(o.deferred) && !by(o.returned):
		return deferred
	}
	return training
}

// viewOf reads a student's values, in the source or as submitted. A date that cannot be read counts as none.
func viewOf(values record.Values) *view {
	date := func(field string) string {
		if _, err := time.Parse(time.DateOnly, values[field]); err != nil {
			return ""
		}
		return values[field]
	}
	v := &view{
		route: values["training_route"], subject: values["course_subject_1"],
		start: cmp.Or(date("trainee_start_date"), date("itt_start_date")), end: date("itt_end_date"),
		outcomes: outcomes{deferred: date(fields.DeferDate), withdrawn: date(fields.WithdrawalDate), awarded: date(fields.AwardDate)},
	}
	if returned := date(fields.ReinstateDate); returned >= v.deferred {
		v.returned = returned
	}
	return v
}

// registerView takes an outcome's date only with its state, as dates outlast a failed or undone one.
func registerView(trainee *record.Remote) *view {
	v, facts := viewOf(trainee.Values), trainee.Facts
	v.outcomes = outcomes{}
	shown := plan.OutcomeShown(facts)
	if shown != nil || facts[fields.ReinstateDate] != "" {
		v.deferred, v.returned = facts[fields.DeferDate], facts[fields.ReinstateDate]
	}
	switch shown {
	case fields.Deferral:
		v.deferred, v.returned = cmp.Or(v.deferred, v.start), ""
	case fields.Withdrawal:
		v.withdrawn = cmp.Or(facts[fields.WithdrawalDate], v.start)
	case fields.Award:
		v.awarded = cmp.Or(facts[fields.ShownAs(fields.AwardDate)], v.end)
	}
	return v
}

// gather brings the three views of each trainee together, by SID and then those that only Register has.
func gather(situation *record.Situation, planned record.Plan) (people []*person) {
	bySID := map[string]*person{}
	student := func(sid string) *person {
		if bySID[sid] == nil {
			bySID[sid] = &person{sid: sid}
		}
		return bySID[sid]
	}
	for sid, submitted := range situation.Submitted {
		if version := submitted.Live(record.Ref{Entity: fields.Student, SID: sid}); version != nil {
			// A field that was adopted and never sent is as Register had it then.
			values := version.Echo.Clone()
			maps.Copy(values, version.Reported)
			p := student(sid)
			p.name, p.remoteID, p.views[inSubmitted] = nameIn(values), version.RemoteID, viewOf(values)
		}
	}
	for _, s := range planned.Subjects {
		p := student(s.SID)
		p.subject, p.remoteID = s, cmp.Or(p.remoteID, s.Terms.Adopt)
		switch row := s.Record(record.Ref{Entity: fields.Student, SID: s.SID}); {
		case row == nil || s.SID == "":
		case s.Terms.ChildrenOnly && p.views[inSubmitted] != nil:
			// A later period's source has the last word on them.
			p.views[inSource] = new(*p.views[inSubmitted])
		default:
			p.name, p.views[inSource] = nameIn(row.Values), viewOf(row.Values)
			// So that a row with a broken date is counted, and missed in the other two.
			p.views[inSource].start = cmp.Or(p.views[inSource].start, day(situation.Period.Start()))
		}
	}
	for _, change := range planned.Changes {
		student(change.SID).changes = append(student(change.SID).changes, change)
	}

	byID := map[string]*person{}
	for _, sid := range slices.Sorted(maps.Keys(bySID)) {
		people, byID[bySID[sid].remoteID] = append(people, bySID[sid]), bySID[sid]
	}
	erased := situation.Forgotten.RemoteIDs()
	for _, trainee := range situation.Observed {
		p := byID[trainee.ID]
		if p == nil && erased[trainee.ID] {
			continue
		}
		if p == nil {
			p = &person{name: nameIn(trainee.Values), remoteID: trainee.ID}
			people = append(people, p)
		}
		if p.remote = trainee; trainee.Facts[plan.FactState] != "draft" {
			p.views[inRegister] = registerView(trainee)
		}
	}
	return people
}

// borrowOutcomes gives Lodge's two views what only Register can know: a deferral that has ended
// there, and with all set every outcome.
func (p *person) borrowOutcomes(all bool) {
	theirs := p.views[inRegister]
	if theirs == nil {
		return
	}
	for _, ours := range p.views[:inRegister] {
		switch {
		case ours == nil:
		case all:
			ours.outcomes = theirs.outcomes
		case theirs.deferred != "" && plan.OutcomeShown(p.remote.Facts) != fields.Deferral &&
			(ours.deferred == "" || plan.DeferralOver(p.remote.Facts, ours.deferred)):
			ours.deferred, ours.returned = theirs.deferred, theirs.returned
		}
	}
}

// lacksPlacements returns how many placements Register has and an award needs, if that is too few.
func (p *person) lacksPlacements() (has, needs int, tooFew bool) {
	has, needs = p.remote.Count(fields.Placement), rules.PlacementsForAward(p.views[inRegister].route)
	shown := plan.OutcomeShown(p.remote.Facts)
	return has, needs, has < needs && shown != fields.Withdrawal && shown != fields.Deferral
}

func nameIn(values record.Values) string {
	return strings.TrimSpace(values["first_names"] + " " + values["last_name"])
}

func day(t time.Time) string { return t.Format(time.DateOnly) }
