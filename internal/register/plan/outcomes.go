package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
)

// OutcomeShown returns the outcome that a trainee's state stands for, or nil.
func OutcomeShown(facts record.Values) *fields.Outcome {
	switch facts[FactState] {
	case "deferred":
		return fields.Deferral
	case "withdrawn":
		return fields.Withdrawal
	case "recommended_for_award", "awarded":
		return fields.Award
	}
	return nil
}

// outcomeWanted returns the outcome that the student's row calls for now, or nil.
func outcomeWanted(student *record.Record) *fields.Outcome {
	for _, o := range fields.Outcomes {
		if o.In(student) && (o != fields.Deferral || !returned(student.Values, student.Values[fields.DeferDate])) {
			return o
		}
	}
	return nil
}

// returned reports whether a row, or Register's facts, end the deferral that began on that date.
func returned(values record.Values, deferred string) bool {
	return values[fields.ReinstateDate] != "" && values[fields.ReinstateDate] >= deferred
}

// DeferralOver reports whether Register has reinstated the trainee since a deferral on that date.
// Many sources keep the date for good, which must not defer the trainee again.
func DeferralOver(facts record.Values, deferred string) bool {
	return facts[FactState] != "deferred" &&
		(returned(facts, deferred) || facts[fields.ReinstateDate] != "" && facts[fields.DeferDate] == deferred)
}

// planOutcome plans a linked student's deferral, withdrawal or award. It comes after all their other changes.
func (p *pass) planOutcome(student *record.Record) {
	if student == nil || p.Terms.ChildrenOnly {
		return
	}
	wanted, shown := outcomeWanted(student), OutcomeShown(p.Remote.Facts)
	switch offline := p.Remote.Facts[FactState] == ""; {
	case offline:
		if wanted != nil && student.Values[wanted.Date()] != p.submitted.Live(p.root).Reported[wanted.Date()] {
			p.proposeOutcome(student, wanted)
		}
	case student.Status != record.StatusError && p.planRetractions(student, wanted, shown):
	case wanted == nil:
	case wanted == shown:
		p.compareOutcome(student, wanted)
	case wanted == fields.Deferral && (shown != nil || DeferralOver(p.Remote.Facts, student.Values[fields.DeferDate])):
	case shown == nil, shown == fields.Deferral && wanted == fields.Withdrawal:
		p.proposeOutcome(student, wanted)
	case shown == fields.Deferral:
		p.holdForWebsite(p.outcomeChange(student, wanted), CodeReinstate, "Register has the trainee as deferred, and its API cannot reinstate them for the award. Reinstate them")
	default:
		p.holdForWebsite(p.outcomeChange(student, wanted), CodeUndoOutcome,
			fmt.Sprintf("Register has the trainee as %s, and its API cannot undo that. Undo the %s", p.Remote.Facts[FactState], shown.Name))
	}
}

// planRetractions deals with outcomes that the source has taken back. It reports whether Register still shows one.
func (p *pass) planRetractions(student *record.Record, wanted, shown *fields.Outcome) (pending bool) {
	for _, o := range fields.Outcomes {
		version := p.submitted.Live(p.root)
		date, held := version.Reported[o.Date()], p.Remote.Facts[fields.ShownAs(o.Date())]
		isBack := o == fields.Deferral && returned(student.Values, cmp.Or(student.Values[fields.DeferDate], held))
		retracted := date != "" && (!o.In(student) || isBack) || o == shown && isBack && returned(student.Values, held)
		if !retracted {
			continue
		}
		change := record.Change{
			Slot: slotOf(p.root, record.KindClear, o.Date()), RemoteID: p.Remote.ID,
			Fields: []record.FieldChange{{Field: o.Date(), From: cmp.Or(held, date)}},
		}
		switch {
		case o != shown:
			change.Code, change.Message = CodeAlreadyHeld, fmt.Sprintf("Register no longer has the %s either.", o.Name)
			p.settle(change, withOutcome(*version, o, nil, p.Remote))
		case o != fields.Deferral:
			p.holdForWebsite(change, CodeUndoOutcome, fmt.Sprintf("The source no longer has the %s, and Register's API cannot undo one. Undo it", o.Name))
			pending = true
		case wanted != fields.Withdrawal:
			p.holdForWebsite(change, CodeReinstate, "The source no longer has the trainee as deferred, and Register's API cannot reinstate them. Reinstate them")
			pending = true
		}
	}
	return pending
}

// compareOutcome deals with an outcome that Register already has. Only its date has to be valid in the source.
func (p *pass) compareOutcome(student *record.Record, o *fields.Outcome) {
	faults := o.Faults(student)
	if slices.Contains(faults, o.Date()) {
		p.proposeOutcome(student, o) // held for the fault
		return
	}
	p.moot = faults
	change, agreed := p.outcomeChange(student, o), record.Values{}
	change.Fields = nil
	version, isNews := p.submitted.Live(p.root), false
	for _, field := range o.Fields() {
		switch ours, theirs := student.Values[field], p.Remote.Facts[fields.ShownAs(field)]; {
		case ours == "" || slices.Contains(faults, field):
		case ours != theirs:
			change.Fields = append(change.Fields, record.FieldChange{Field: field, From: theirs, To: ours})
		default:
			agreed[field], isNews = ours, isNews || ours != version.Reported[field]
		}
	}
	if len(change.Fields) > 0 {
		p.holdForWebsite(change, CodeOutcomeDiffers, fmt.Sprintf("Register has the %s with a different %s, and its API cannot amend one. Correct it",
			o.Name, list(fieldNames(change.Fields))))
	} else if isNews {
		change.Code, change.Message = CodeAlreadyHeld, fmt.Sprintf("Register already has this %s.", o.Name)
		p.settle(change, withOutcome(*version, o, agreed, p.Remote))
	}
}

func (p *pass) holdForWebsite(change record.Change, code record.Code, instruction string) {
	p.holdUnlessAccepted(change, code, fmt.Sprintf("%s on Register's website, or leave it with `lodge resolve %s --theirs`.", instruction, record.ShellWord(p.SID)), nil)
}

var outcomeWarnings = map[*fields.Outcome]string{
	fields.Deferral:   "Only Register's website can reinstate a trainee.",
	fields.Withdrawal: "Register's API can then neither change the trainee nor undo it.",
	fields.Award:      "Register's API can then neither change the trainee nor undo it.",
}

func (p *pass) proposeOutcome(student *record.Record, o *fields.Outcome) {
	change := p.outcomeChange(student, o)
	// A rejection lasts only while each plan repeats the proposal. If it is approved after all, this is asked again.
	if code, message := p.outcomeObstacle(student, o); code != "" && (code != record.CodeUnsent || !slices.Contains(p.Terms.Rejected, change.Slot)) {
		p.hold(change, code, message)
		return
	}
	data, sent := payload{}, record.Values{}
	for _, field := range change.Fields {
		if data[field.Field], sent[field.Field] = field.To, field.To; field.Field == fields.Reasons {
			data[field.Field] = strings.Split(field.To, fields.ReasonSeparator)
		}
	}
	version := p.submitted.Live(p.root)
	change.Write = &record.Write{
		Slot: change.Slot, RootID: p.Remote.ID, RemoteID: p.Remote.ID, Body: data.body(),
		Sent: sent, Prior: version, Before: record.Values{FactState: p.Remote.Facts[FactState]},
	}
	change.State, change.Code = record.StateProposed, CodeOutcome
	change.Message = fmt.Sprintf("Approve to send this %s, or reject to leave it. %s", o.Name, outcomeWarnings[o])
	if version.Reported[o.Date()] == sent[o.Date()] {
		change.Message = "Register had this before, and it has been undone there. " + change.Message
	}
	p.changes = append(p.changes, change)
}

// outcomeObstacle says why the outcome cannot be proposed yet. The code is empty if nothing is in the way.
func (p *pass) outcomeObstacle(student *record.Record, o *fields.Outcome) (record.Code, string) {
	// Ready changes are no obstacle: they go first, and the sender holds the outcome if one fails.
	unsent := slices.ContainsFunc(p.changes, func(c record.Change) bool {
		return c.State != record.StateReady && !slices.Contains(p.Terms.Rejected, c.Slot)
	})
	route, state := student.Values["training_route"], p.Remote.Facts[FactState]
	switch faults := o.Faults(student); {
	case len(faults) > 0:
		return CodeOutcomeInvalid, fmt.Sprintf("The %s cannot be sent as it stands. See the warning on %s.", o.Name, list(faults))
	case slices.ContainsFunc(p.Records, func(r record.Record) bool { return r.Status == record.StatusError }):
		return record.CodeUnsent, fmt.Sprintf("The %s goes last, and some of the trainee's rows have errors. Correct the source, and run again.", o.Name)
	case unsent:
		return record.CodeUnsent, fmt.Sprintf("The %s goes last. It is proposed once the trainee's other changes have been sent, rejected or resolved.", o.Name)
	case state == "draft", state == "submitted_for_trn" && o != fields.Withdrawal:
		// Register's request for a TRN undoes a deferral made before it has run (v2026.1).
		return CodeAwaitingTRN, fmt.Sprintf("The %s needs the trainee's TRN. It is proposed once that has arrived.", o.Name)
	case o != fields.Award:
	case rules.NeedsDegree(route) && !p.willHaveDegree():
		return CodeDegreeRequired, "Register makes no award on this route without a degree. Add it to the source, and run again."
	case p.willHave(fields.Placement) < rules.PlacementsForAward(route):
		return CodeTooFewPlacements, fmt.Sprintf("An award on this route needs %d placements in Register, and the trainee has %d. Add the rest to the source, and run again.",
			rules.PlacementsForAward(route), p.willHave(fields.Placement))
	}
	return "", ""
}

// outcomeChange is the change that makes the outcome as the source has it, without its means.
func (p *pass) outcomeChange(student *record.Record, o *fields.Outcome) record.Change {
	change := record.Change{Slot: slotOf(p.root, o.Kind, "")}
	if p.Remote != nil {
		change.RemoteID = p.Remote.ID
	}
	for _, field := range o.Fields() {
		if value := student.Values[field]; value != "" {
			change.Fields = append(change.Fields, record.FieldChange{Field: field, To: value})
		}
	}
	return change
}

// withOutcome returns the student's next version, with these values for the outcome and Register's echo of it.
func withOutcome(version record.Version, o *fields.Outcome, values record.Values, trainee *record.Remote) record.Version {
	next := version.Next()
	next.Echo[FactState] = trainee.Facts[FactState]
	for _, field := range o.Fields() {
		next.Reported.Set(field, values[field])
		next.Echo.Set(fields.ShownAs(field), trainee.Facts[fields.ShownAs(field)])
	}
	return next
}

// OutcomeLanded reports whether Register's copy of a trainee shows the outcome that was sent.
// A withdrawal's fields without its state are from an attempt that stopped half-way.
func OutcomeLanded(write *record.Write, trainee *record.Remote) bool {
	for field, value := range write.Sent {
		if trainee.Facts[fields.ShownAs(field)] != value {
			return false
		}
	}
	return OutcomeShown(trainee.Facts) == fields.OutcomeOf(write.Kind)
}

// ConfirmOutcome returns the version that records an outcome which Register has taken.
func ConfirmOutcome(write *record.Write, trainee *record.Remote) record.Version {
	return withOutcome(*write.Prior, fields.OutcomeOf(write.Kind), write.Sent, trainee)
}
