package plan

import "github.com/lodge/lodge/internal/record"

// Why a change is proposed.
const (
	CodeObsolete       record.Code = "obsolete"
	CodeEmptied        record.Code = "emptied"
	CodeAdoptedDiffers record.Code = "adopted_differs"
	CodeFirstUse       record.Code = "first_use"
	CodeOutcome        record.Code = "outcome"
)

// Why a change is held.
const (
	CodeStudentError   record.Code = "student_error"
	CodeDegreeError    record.Code = "degree_error"
	CodeDegreeRequired record.Code = "degree_required"
	CodeNoStudent      record.Code = "no_student"
	CodeWithStudent    record.Code = "with_student"
	CodePossibleMatch  record.Code = "possible_match"
	CodeConflict       record.Code = "conflict"
	CodeEarlierSpell   record.Code = "earlier_spell"
	CodeGone           record.Code = "gone"

	CodeOutcomeInvalid   record.Code = "outcome_invalid"
	CodeAwaitingTRN      record.Code = "awaiting_trn"
	CodeTooFewPlacements record.Code = "too_few_placements"
)

// Why a change is held for Register's website.
const (
	CodeLocked         record.Code = "locked"
	CodeReinstate      record.Code = "reinstate"
	CodeUndoOutcome    record.Code = "undo_outcome"
	CodeOutcomeDiffers record.Code = "outcome_differs"
)

// Why a change costs no request.
const (
	CodeAdopted     record.Code = "adopted"
	CodeRekeyed     record.Code = "rekeyed"
	CodeAlreadyHeld record.Code = "already_in_register"
)

// What is reported but needs no change.
const (
	CodeDrift       record.Code = "drift"
	CodeCannotClear record.Code = "cannot_clear"
	CodeUnlinked    record.Code = "unlinked"
	CodeDraft       record.Code = "draft"
	CodeLaterPeriod record.Code = "later_period"
)

// Reasons to look twice at a delete: each is what a broken export looks like.
const (
	FlagStudentAbsent  record.Flag = "student_absent"
	FlagPlacementError record.Flag = "placement_error"
	FlagEdited         record.Flag = "edited_in_register"
	FlagMassDelete     record.Flag = "mass_delete"
)

// The facts that Register gives about a record, as keys of record.Remote.Facts. A trainee also
// has the fields of their outcomes, under fields.ShownAs.
const (
	FactState = "state"
	FactTRN   = "trn"
	// FactTRNRequested is the date on which the trainee was submitted for a TRN.
	FactTRNRequested = "submitted_for_trn_at"
	// FactKnownSchool is set on a placement whose name and postcode are from Register's own list.
	FactKnownSchool = "known_school"
)
