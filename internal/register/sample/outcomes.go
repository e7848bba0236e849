package sample

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/register/sandbox"
)

// Defer gives the trainee a deferral on a date, as YYYY-MM-DD.
func (t Trainee) Defer(date string) {
	t.Values["defer_date"], t.Values["defer_reason"] = date, "Taking a year out"
}

// Withdraw gives the trainee a withdrawal, with all that Register asks of one.
func (t Trainee) Withdraw(date string) {
	t.Values["withdrawal_date"], t.Values["trigger"], t.Values["future_interest"] = date, "trainee", "unknown"
	t.Values["reasons"] = "does_not_want_to_become_a_teacher;trainee_workload_issues"
}

// Award records that the trainee met the standards.
func (t Trainee) Award(date string) { t.Values["qts_standards_met_date"] = date }

// checkOutcome passes a trainee who has no outcome in the source, as staff may record one in Register.
func (t Trainee) checkOutcome(held sandbox.Trainee) error {
	var states []string
	want := map[string]string{}
	switch v := t.Values; {
	case v["withdrawal_date"] != "":
		states = []string{sandbox.StateWithdrawn}
		want["withdrawal_date"], want["withdrawal_trigger"], want["withdrawal_future_interest"] = v["withdrawal_date"], v["trigger"], v["future_interest"]
		if reasons := strings.Split(v["reasons"], ";"); !slices.Equal(slices.Sorted(slices.Values(reasons)), slices.Sorted(slices.Values(held.WithdrawalReasons))) {
			return fmt.Errorf("withdrawn for %q, want %q", held.WithdrawalReasons, reasons)
		}
	case v["qts_standards_met_date"] != "":
		states, want["outcome_date"] = []string{sandbox.StateRecommended, sandbox.StateAwarded}, v["qts_standards_met_date"]
	case v["defer_date"] != "" && v["reinstate_date"] == "":
		states, want["defer_date"] = []string{sandbox.StateDeferred}, v["defer_date"]
	default:
		return nil
	}
	var faults []error
	if !slices.Contains(states, held.State) {
		faults = append(faults, fmt.Errorf("state is %s, want %s", held.State, strings.Join(states, " or ")))
	}
	for field, value := range want {
		if held.Outcome[field] != value {
			faults = append(faults, fmt.Errorf("%s is %q, want %q", field, held.Outcome[field], value))
		}
	}
	return errors.Join(faults...)
}
