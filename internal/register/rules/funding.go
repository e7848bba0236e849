package rules

import (
	"fmt"
	"slices"
)

const (
	fundCodeEligible = "7"

	// FundingMethodVeterans replaces any training_initiative sent beside it with
	// the veterans' initiative, which has no code and is echoed as null.
	FundingMethodVeterans = "C"
)

// fundingTypes leaves out 6, which means no funding.
var fundingTypes = map[string]fundingType{
	"4": scholarship, "E": grant,
	"7": bursary, "8": bursary, "9": bursary, "B": bursary, FundingMethodVeterans: bursary, "D": bursary,
}

var initiativeNames = map[string]string{
	"009":              "maths_physics_chairs_programme_researchers_in_schools",
	"011":              "primary_mathematics_specialist",
	"025":              "transition_to_teach",
	"026":              "now_teach",
	"036":              "international_relocation_payment",
	initiativeVeterans: "veterans_teaching_undergraduate_bursary",
}

// cycle is the academic cycle whose funding and initiatives apply to a trainee.
type cycle struct {
	year int
	cycleData
}

func (c Checker) cycleFor(v Values) cycle {
	year, ok := StartCycle(v)
	if !ok {
		// With no usable start date, Register looks a month ahead.
		year = CycleOf(c.Now.UTC().AddDate(0, 1, 0))
	}
	return cycle{year, cycles()[year]}
}

func (c cycle) label() string {
	if c.year < FirstCycle || c.year > LastCycle {
		return ""
	}
	return fmt.Sprintf("%d to %d", c.year, c.year+1)
}

func (c Checker) checkFunding(r *report, v Values, in cycle) {
	route := v["training_route"]
	if IsBlank(route) {
		return
	}
	eligible := c.text(v, "fund_code") == fundCodeEligible
	if eligible {
		ageRange := c.Codes.recognised("course_age_range", c.text(v, "course_age_range"))
		if ageRange == "" || !slices.Contains(in.fundedRoutes, route) {
			r.addUnpublished("fund_code", "fund_code_ineligible", "is not valid for this trainee")
		}
	}

	kind, funded := fundingTypes[c.text(v, "funding_method")]
	if !funded {
		return
	}
	subject, known := subjects[v["course_subject_1"]]
	if !known {
		subject.name = v["course_subject_1"]
	}
	switch {
	case !eligible && !slices.Contains(in.anyFundCode, subject.group):
		r.addUnpublished("funding_method", "funding_needs_fund_code", fmt.Sprintf(
			"'%s' is not allowed when fund_code is '%s' and course_subject_1 is '%s'", kind, v["fund_code"], subject.name))
	case !in.funded[funding{route, kind, subject.group}]:
		r.addUnpublished("funding_method", "funding_unavailable", fmt.Sprintf(
			"'%s' is not allowed when training_route is '%s' and course_subject_1 is '%s' in academic cycle '%s'",
			kind, routeName(route), subject.name, in.label()))
	}
}

func (c Checker) checkInitiatives(r *report, v Values, in cycle) {
	if v["funding_method"] == FundingMethodVeterans {
		in.checkInitiative(r, "training_initiative", initiativeVeterans)
	} else {
		c.checkInitiativeCode(r, v, "training_initiative", in)
	}
	c.checkInitiativeCode(r, v, "additional_training_initiative", in)
}

func (c Checker) checkInitiativeCode(r *report, v Values, field string, in cycle) {
	code := v[field]
	r.inList(c.Codes, "training_initiative", field, code)
	if isDigits(code) && !c.Codes.refuses("training_initiative", code) {
		in.checkInitiative(r, field, code)
	}
}

// checkInitiative passes one it has never heard of: that is newer than our data.
func (c cycle) checkInitiative(r *report, field, code string) {
	if name, known := initiativeNames[code]; known && !slices.Contains(c.initiatives, code) {
		r.addUnpublished(field, "initiative_unavailable",
			fmt.Sprintf("'%s' is not available in academic cycle '%s'", name, c.label()))
	}
}
