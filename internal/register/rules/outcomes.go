package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const reasonSafeguarding = "safeguarding_concerns"

var (
	withdrawalTriggers = []string{"provider", "trainee"}
	futureInterests    = []string{"yes", "no", "unknown"}
)

func needsAnotherReason(reason string) bool { return strings.Contains(reason, "another_reason") }

// Deferral checks defer_date and defer_reason. Any readable date will do.
func (Checker) Deferral(v Values) []Violation {
	var r report
	r.require("defer_date", v["defer_date"])
	r.date("defer_date", v["defer_date"])
	r.limit("defer_reason", v["defer_reason"], 500)
	return r
}

// Withdrawal checks the fields and reasons of a request to withdraw trainee.
func (c Checker) Withdrawal(v Values, reasons []string, trainee Values) []Violation {
	var r report
	const field = "withdrawal_date"
	switch date, ok := ParseDate(v[field]); {
	case IsBlank(v[field]):
		r.add(field, "required", "Choose a withdrawal date")
	case !ok:
		r.add(field, "invalid_date", "Choose a valid withdrawal date")
	default:
		r.notBeforeCourse(field, date, trainee)
	}

	trigger := v["trigger"]
	if !slices.Contains(withdrawalTriggers, trigger) {
		r.add("trigger", "unknown_code", "is not included in the list")
		trigger = "trainee"
	}
	if !slices.Contains(futureInterests, v["future_interest"]) {
		r.add("future_interest", "unknown_code", "is not included in the list")
	}
	if len(reasons) == 0 {
		r.add("reasons", "required", "Choose one or more reasons why the trainee withdrew from the course")
	}
	if c.Codes.list(listWithdrawalReasons) != nil && slices.ContainsFunc(reasons, func(reason string) bool {
		return !slices.ContainsFunc(c.Codes.reasons[trigger], func(e Entry) bool { return e.Code == reason })
	}) {
		r.add("reasons", "unknown_code", "entered not valid for selected trigger eg unacceptable_behaviour for a trainee trigger")
	}
	if slices.ContainsFunc(reasons, needsAnotherReason) && IsBlank(v["another_reason"]) {
		r.add("another_reason", "required", "Enter another reason")
	}
	if slices.Contains(reasons, reasonSafeguarding) && IsBlank(v["safeguarding_concern_reasons"]) {
		r.add("safeguarding_concern_reasons", "required", "Enter the concerns")
	}
	return r
}

// AwardDate checks the one field of a request to award QTS or EYTS to trainee.
func (c Checker) AwardDate(v, trainee Values) []Violation {
	var r report
	const field = "qts_standards_met_date"
	if IsBlank(v[field]) {
		r.add(field, "required", "can't be blank. Enter a date the trainee met the QTS or EYTS requirements.")
	}
	if date, ok := r.date(field, v[field]); ok {
		if date.After(c.Now) {
			r.add(field, "date_in_future", "must not be in the future")
		}
		r.notBeforeCourse(field, date, trainee)
	}
	return r
}

// Award checks the whole request, for a trainee who holds so many degrees and placements.
func (c Checker) Award(v, trainee Values, degrees, placements int) []Violation {
	r := report(c.AwardDate(v, trainee))
	route := trainee["training_route"]
	if degrees == 0 && NeedsDegree(route) {
		r.add("degree_id", "degree_required", "must be completed before qts_standards_met_date")
	}
	if needed := PlacementsForAward(route); placements < needed {
		r.add("placements", "too_few_placements", fmt.Sprintf("must be at least %d for the %s training route", needed, routeName(route)))
	}
	return r
}

// notBeforeCourse lets the start date itself pass, despite its message.
func (r *report) notBeforeCourse(field string, date time.Time, trainee Values) {
	if start, ok := ParseDate(trainee["itt_start_date"]); ok && date.Before(start) {
		r.add(field, "date_before_start", "must be after itt_start_date")
	}
}
