package fields

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

const (
	codeTwoOutcomes record.Code = "two_outcomes"
	codeNotStarted  record.Code = "course_not_started"
	codeNoDate      record.Code = "outcome_without_date"
)

// completeOutcomes drops the companions of a date that is not there, since a constant or a default
// puts them in every row. It makes what is left of the problems warnings: they hold the outcome,
// and need not stop the student's other changes.
func completeOutcomes(rec *record.Record, mapping extract.Mapping) {
	for _, o := range Outcomes {
		if o.In(rec) {
			continue
		}
		supplied := func(s extract.Setting) bool { return s.Key == Reasons }
		if o == Withdrawal && rec.Values[Reasons] != "" && !slices.ContainsFunc(mapping.Constants, supplied) && !slices.ContainsFunc(mapping.Defaults, supplied) {
			extract.AddWarning(rec, codeNoDate, "", "there are reasons for a withdrawal but no withdrawal_date, so none is proposed; give the date, or remove them")
		}
		for _, f := range o.fields {
			dropField(rec, f.name)
		}
	}
	for i := range rec.Problems {
		if slices.ContainsFunc(outcomeFields, func(f field) bool { return f.name == rec.Problems[i].Field }) {
			rec.Problems[i].Severity = record.SeverityWarning
		}
	}
}

// checkOutcomes applies the rules that need only the row. The planner checks the rest against Register.
func checkOutcomes(rec *record.Record, checker rules.Checker) {
	v, today := rec.Values, checker.Now.UTC().Format(time.DateOnly)
	if v[ReinstateDate] > today || hasProblem(rec, ReinstateDate) {
		delete(v, ReinstateDate) // one still to come is only an expectation
	}
	warn := func(code record.Code, field, text string) {
		if !hasProblem(rec, field) {
			extract.AddWarning(rec, code, field, text)
		}
	}

	var violations []rules.Violation
	if Deferral.In(rec) {
		violations = checker.Deferral(v)
	}
	if Award.In(rec) {
		violations = append(violations, checker.AwardDate(v, v)...)
	}
	if Withdrawal.In(rec) {
		reasons := tidyWithdrawal(v, checker.Codes)
		violations = append(violations, checker.Withdrawal(v, reasons, v)...)
		if Award.In(rec) {
			warn(codeTwoOutcomes, WithdrawalDate, "withdrawal_date and qts_standards_met_date both have a value, and a trainee can have only one of the two; remove the other")
		}
		if v["itt_start_date"] > today {
			warn(codeNotStarted, WithdrawalDate, "withdrawal_date cannot be sent before itt_start_date; wait until then, or delete the trainee on Register's website")
		}
	}
	for _, violation := range violations {
		code := record.Code(violation.Code)
		if v[violation.Field] == "" {
			code = record.CodeRequired
		}
		warn(code, violation.Field, outcomeAdvice(violation, v, checker.Codes))
	}
}

// tidyWithdrawal gives a withdrawal's codes Register's spelling, and returns its reasons.
func tidyWithdrawal(v record.Values, published *rules.CodeLists) (reasons []string) {
	v.Set("trigger", strings.ToLower(v["trigger"]))
	v.Set("future_interest", strings.ToLower(v["future_interest"]))
	if published == nil {
		published = rules.BuiltinCodeLists()
	}
	known := published.WithdrawalReasons(v["trigger"])
	code := func(text string) (string, bool) {
		folded := foldLabel(text)
		i := slices.IndexFunc(known, func(e rules.Entry) bool {
			return folded != "" && (foldLabel(e.Code) == folded || foldLabel(e.Label) == folded)
		})
		if i < 0 {
			return strings.TrimSpace(text), false
		}
		return known[i].Code, true
	}
	for part := range strings.FieldsFuncSeq(v[Reasons], func(r rune) bool { return r == ';' || r == '|' }) {
		// A comma may separate two reasons, or be part of one's label.
		pieces := []string{part}
		if _, whole := code(part); !whole {
			pieces = strings.Split(part, ",")
		}
		for _, piece := range pieces {
			if reason, _ := code(piece); reason != "" {
				reasons = append(reasons, reason)
			}
		}
	}
	v.Set(Reasons, JoinReasons(reasons))
	return reasons
}

// outcomeAdvice replaces Register's wording, which is written for the forms on its website.
func outcomeAdvice(violation rules.Violation, v record.Values, published *rules.CodeLists) string {
	field, value := violation.Field, v[violation.Field]
	choices := map[string]string{"trigger": "provider or trainee", "future_interest": "yes, no or unknown"}[field]
	if field == Reasons {
		var codes []string
		for _, entry := range published.WithdrawalReasons(v["trigger"]) {
			codes = append(codes, entry.Code)
		}
		choices = "one or more of Register's withdrawal_reasons for the trigger"
		if len(codes) > 0 {
			choices += ": " + strings.Join(codes, ", ")
		}
	}
	switch {
	case choices != "" && value == "":
		return fmt.Sprintf("%s is required for a withdrawal; give %s", field, choices)
	case choices != "":
		return fmt.Sprintf("%s is %q; give %s", field, value, choices)
	case value == "":
		return field + " is required with these reasons; fill it in"
	case violation.Code == "date_in_future":
		return fmt.Sprintf("%s (%q) is in the future; the award waits until then", field, value)
	}
	return fmt.Sprintf("%s (%q)%s; correct it in the source", field, value, strings.TrimPrefix(violation.Message, field))
}
