package register

import (
	"fmt"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/register/rules"
)

const (
	sendOurs   = "Send the source’s"
	keepTheirs = "Keep Register’s"
)

var wording = func() *record.Wording {
	w := &record.Wording{
		Title: "Register", Register: "Register", Subject: "trainee", Subjects: "trainees", Secret: "token",
		Identity:     []string{"first_names", "last_name", "date_of_birth", "email", "provider_trainee_id", "hesa_id", plan.FactTRN, "itt_start_date", "training_route"},
		Facts:        []string{plan.FactTRN, plan.FactState},
		SearchFields: []string{"middle_names", "previous_last_name", plan.FactTRN},
		SearchFacts:  []string{plan.FactTRN}, SearchHint: "Name, SID or TRN",
		ToDo: "website", Unlinked: "The next run treats them as new, and holds them if anyone looks like them.",
		Names: map[string]string{
			string(fields.Student): "trainee", "non_uk_degree": "Non-UK degree", "ni_number": "National Insurance number",
			"hesa": "HESA", "id": "ID", "iqts": "iQTS", "itt": "ITT", "pg": "postgraduate", "qts": "QTS", "trn": "TRN", "uk": "UK", "ukprn": "UKPRN", "urn": "URN",
		},
		Causes: map[record.Code]record.CauseWording{
			plan.CodeConflict:         {Title: "Changed both in the source and in Register", Ours: sendOurs, Theirs: keepTheirs},
			plan.CodeDrift:            {Title: "Changed in Register", Ours: sendOurs, Theirs: keepTheirs},
			plan.CodeGone:             {Title: "Removed from Register", Ours: "Create it again", Theirs: "Leave it out"},
			plan.CodeLocked:           {Title: "Locked in Register", Theirs: "Leave it unchanged"},
			plan.CodeEarlierSpell:     {Title: "Same school as an earlier placement", Ours: "It is another spell there", Theirs: "It is that one, with a corrected date"},
			plan.CodePossibleMatch:    {Title: "May already be in Register"},
			plan.CodeReinstate:        {Title: "To reinstate on Register’s website", Theirs: "Leave them deferred"},
			plan.CodeUndoOutcome:      {Title: "Outcome to undo on Register’s website", Theirs: keepTheirs},
			plan.CodeOutcomeDiffers:   {Title: "Outcome differs in Register", Theirs: keepTheirs},
			plan.CodeOutcomeInvalid:   {Title: "Outcome cannot be sent as it stands"},
			plan.CodeAwaitingTRN:      {Title: "Outcome waiting for a TRN"},
			plan.CodeTooFewPlacements: {Title: "Too few placements for an award"},
			record.CodeUnsent:         {Title: "Outcome waiting for other changes"},
			plan.CodeDegreeError:      {Title: "Waiting for a valid degree"},
			plan.CodeDegreeRequired:   {Title: "Needs a degree"},
			plan.CodeNoStudent:        {Title: "Belongs to no trainee"},
			plan.CodeCannotClear:      {Title: "Cannot be emptied in Register"},
			plan.CodeUnlinked:         {Title: "In Register, but not in the source"},
			plan.CodeDraft:            {Title: "Still a draft in Register"},
			plan.CodeLaterPeriod:      {Title: "Looked after by a later period"},
			CodeInvalid:               {Title: "Refused by Register"},
			record.CodeRequired:       {Title: "Missing"},
		},
		Flags: map[record.Flag]string{
			plan.FlagStudentAbsent:  "Trainee not in the source",
			plan.FlagPlacementError: "Placement rows have errors",
			plan.FlagMassDelete:     "Unusually many deletes",
		},
	}
	for i, field := range rules.DisabilityFields {
		w.Names[field] = fmt.Sprint("Disability ", i+1)
	}
	w.FactOf = map[string]string{}
	for _, field := range fields.OutcomeColumns() {
		w.FactOf[field] = fields.ShownAs(field)
	}
	return w
}()

// Wording implements engine.Speaker.
func (*Return) Wording() *record.Wording { return wording }

// CodeBook implements engine.Speaker.
func (r *Return) CodeBook(reference []byte) (book record.CodeBook, err error) {
	lists := rules.BuiltinCodeLists()
	if reference != nil {
		if lists, err = r.codes.parse(reference); err != nil {
			return nil, err
		}
	}
	return func(entity record.Entity, field string) []record.Label { return fields.Labels(lists, entity, field) }, nil
}
