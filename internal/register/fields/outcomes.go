package fields

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
)

// The dates of outcomes, and the one field that is a list.
const (
	DeferDate      = "defer_date"
	ReinstateDate  = "reinstate_date"
	WithdrawalDate = "withdrawal_date"
	AwardDate      = "qts_standards_met_date"
	Reasons        = "reasons"
)

// ReasonSeparator joins a withdrawal's reasons, which are kept in alphabetical order.
const ReasonSeparator = ";"

// Outcome is a deferral, withdrawal or award. Its fields are read with the student, but are not in
// the Schema: they have requests of their own, and no bearing on the student's status.
type Outcome struct {
	Kind record.Kind
	// Name is what a sentence calls it.
	Name string
	// fields has the date first. The others count only when there is a date.
	fields []field
}

// The three outcomes.
var (
	Deferral = &Outcome{record.KindDefer, "deferral", []field{
		{name: DeferDate, kind: extract.Date, about: "Defers the trainee"},
		{name: "defer_reason"},
	}}
	Withdrawal = &Outcome{record.KindWithdraw, "withdrawal", []field{
		{name: WithdrawalDate, kind: extract.Date, about: "Withdraws the trainee. Not before `itt_start_date`"},
		{name: "trigger", required: withWithdrawal, shownAs: "withdrawal_trigger", about: "Who decided: `provider` or `trainee`"},
		{name: Reasons, required: withWithdrawal, shownAs: "withdrawal_reasons",
			about: "Codes or labels from the trigger's part of `withdrawal_reasons`, separated by semicolons"},
		{name: "future_interest", required: withWithdrawal, shownAs: "withdrawal_future_interest", about: "Whether they may train again: `yes`, `no` or `unknown`"},
		{name: "another_reason", required: "if a reason ends in `another_reason`", shownAs: "withdrawal_another_reason"},
		{name: "safeguarding_concern_reasons", required: "with the reason `safeguarding_concerns`", shownAs: "withdrawal_safeguarding_concern_reasons"},
	}}
	Award = &Outcome{record.KindAward, "award", []field{
		{name: AwardDate, kind: extract.Date, shownAs: "outcome_date", about: "Awards QTS or EYTS. From `itt_start_date` to today"},
	}}
)

const withWithdrawal = "with `withdrawal_date`"

// Outcomes has a deferral last, since either of the others can follow one.
var Outcomes = []*Outcome{Withdrawal, Award, Deferral}

var reinstateField = field{name: ReinstateDate, kind: extract.Date, about: "Ends a deferral. Never sent: it puts the trainee on the list for Register's website"}

var outcomeFields = slices.Concat(Deferral.fields, []field{reinstateField}, Withdrawal.fields, Award.fields)

// OutcomeColumns lists every column that concerns an outcome.
func OutcomeColumns() []string { return names(outcomeFields) }

// OutcomeOf returns the outcome that a kind of change makes, or nil.
func OutcomeOf(kind record.Kind) *Outcome {
	if i := slices.IndexFunc(Outcomes, func(o *Outcome) bool { return o.Kind == kind }); i >= 0 {
		return Outcomes[i]
	}
	return nil
}

// Date is the name of its date field.
func (o *Outcome) Date() string { return o.fields[0].name }

// Fields names its fields, the date first.
func (o *Outcome) Fields() []string { return names(o.fields) }

// In reports whether the student's row gives the outcome, even with a date that cannot be read.
func (o *Outcome) In(student *record.Record) bool {
	return student.Values[o.Date()] != "" || hasProblem(student, o.Date())
}

// Faults names its fields that have a problem in the student's row.
func (o *Outcome) Faults(student *record.Record) []string {
	return slices.DeleteFunc(o.Fields(), func(field string) bool { return !hasProblem(student, field) })
}

// ShownAs is the key under which Register's copy of a trainee has an outcome's field.
func ShownAs(name string) string {
	return cmp.Or(outcomeFields[slices.IndexFunc(outcomeFields, func(f field) bool { return f.name == name })].shownAs, name)
}

// JoinReasons gives a list of reasons its one spelling.
func JoinReasons(reasons []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(reasons))), ReasonSeparator)
}

func hasProblem(rec *record.Record, field string) bool {
	return slices.ContainsFunc(rec.Problems, func(p record.Problem) bool { return p.Field == field })
}

func dropField(rec *record.Record, field string) {
	delete(rec.Values, field)
	rec.Problems = slices.DeleteFunc(rec.Problems, func(p record.Problem) bool { return p.Field == field })
}
