package plan

import "github.com/lodge/lodge/internal/record"

// Why a change is proposed.
const (
	CodeObsolete       record.Code = "obsolete"
	CodeEmptied        record.Code = "emptied"
	CodeAdoptedDiffers record.Code = "adopted_differs"
	CodeFirstUse       record.Code = "first_use"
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
	CodeLocked         record.Code = "locked"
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
	FlagMassDelete     record.Flag = "mass_delete"
)

// The facts that Register gives about a record, as keys of record.Remote.Facts.
const (
	FactState = "state"
	FactTRN   = "trn"
	// FactKnownSchool is set on a placement whose name and postcode are from Register's own list.
	FactKnownSchool = "known_school"
)
