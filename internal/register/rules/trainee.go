package rules

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// TraineeFields are the input fields of a trainee, without the nested children.
var TraineeFields = slices.Concat([]string{
	"provider_trainee_id", "application_id", "hesa_id", "first_names", "middle_names", "last_name",
	"previous_last_name", "date_of_birth", "ni_number", "sex", "email", "nationality", "ethnicity",
}, DisabilityFields, []string{
	"itt_aim", "training_route", "itt_qualification_aim", "course_subject_1", "course_subject_2",
	"course_subject_3", "study_mode", "itt_start_date", "itt_end_date", "course_age_range", "course_year",
	"training_partner_urn", "training_partner_ukprn", "employing_school_urn", "trainee_start_date",
	"pg_apprenticeship_start_date", "fund_code", "funding_method", "training_initiative",
	"additional_training_initiative", "iqts_country",
})

var requiredFields = []string{
	"first_names", "last_name", "date_of_birth", "sex", "email", "hesa_id", "training_route", "itt_aim",
	"course_subject_1", "course_age_range", "course_year", "itt_start_date", "itt_end_date", "fund_code",
	"funding_method",
}

var lengthLimits = []struct {
	field string
	most  int
}{
	{"first_names", 60}, {"middle_names", 60}, {"last_name", 60}, {"email", 255},
	{"provider_trainee_id", 50}, {"application_id", 7},
}

// codedFields leaves out those whose list applies only under a condition, and
// disabilities, which Register never refuses.
var codedFields = []struct {
	field, list string
	// stringOnly marks a field where a JSON number never matches.
	stringOnly bool
}{
	{"sex", "sex", false},
	{"nationality", "nationality", false},
	{"ethnicity", "ethnicity", false},
	{"course_subject_1", "course_subject", false},
	{"course_subject_2", "course_subject", false},
	{"course_subject_3", "course_subject", false},
	{"study_mode", "study_mode", false},
	{"itt_aim", "itt_aim", true},
	{"itt_qualification_aim", "itt_qualification_aim", true},
	{"course_age_range", "course_age_range", true},
	{"fund_code", "fund_code", true},
	{"funding_method", "funding_method", true},
}

// Trainee checks a trainee's own fields. See also NestedDegrees, NestedPlacements
// and Disclosure, which a create must pass too.
func (c Checker) Trainee(v Values) []Violation {
	var r report
	for _, field := range requiredFields {
		r.require(field, v[field])
	}
	for _, l := range lengthLimits {
		r.limit(l.field, v[l.field], l.most)
	}
	for _, f := range codedFields {
		if f.stringOnly && slices.Contains(c.Numbers, f.field) {
			r.unknownCode(f.field, v[f.field], c.Codes.hint(f.list))
		} else {
			r.inList(c.Codes, f.list, f.field, v[f.field])
		}
	}
	checkFormats(&r, v)
	checkDisabilities(&r, v)
	c.checkBirth(&r, v)
	c.checkCourseDates(&r, v)

	in := c.cycleFor(v)
	if c.checkStartDate(&r, v) {
		c.checkRoute(&r, v["training_route"], in)
	}
	c.checkCourse(&r, v)
	checkSubjects(&r, v)
	c.checkFunding(&r, v, in)
	c.checkInitiatives(&r, v, in)
	c.checkOrganisations(&r, v)
	return r
}

// text returns a field that Register compares as a string: "" if it came as a number.
func (c Checker) text(v Values, field string) string {
	if slices.Contains(c.Numbers, field) {
		return ""
	}
	return v[field]
}

func checkFormats(r *report, v Values) {
	if email := v["email"]; email != "" && !isEmail(email) {
		r.add("email", "invalid_email", "Enter an email address in the correct format, like name@example.com")
	}
	if id := v["hesa_id"]; !IsBlank(id) {
		if n := utf8.RuneCountInString(id); n != 13 && n != 17 {
			r.add("hesa_id", "wrong_length", "must be 13 or 17 characters")
		}
	}
	if year := v["course_year"]; !IsBlank(year) && !isDigits(strings.TrimPrefix(year, "-")) && !isDigits(strings.TrimPrefix(year, "+")) {
		r.add("course_year", "not_whole_number", "is not a valid course year")
	}
}

func (c Checker) checkRoute(r *report, route string, in cycle) {
	const field = "training_route"
	switch {
	case c.Codes.refuses(field, route):
		r.unknownCode(field, route, c.Codes.hint(field))
	case route == routeRetired, route == routePostgrad && in.year >= FirstCycle && in.year < routePostgradFirstCycle:
		r.add(field, "route_unavailable", invalidCodeText(routeName(route), c.Codes.hint(field)))
	}
}

// checkCourse applies the rules that tie a field to the route or the aim.
func (c Checker) checkCourse(r *report, v Values) {
	code := v["training_route"]
	route := routes[code]
	if !route.assessmentOnly {
		r.require("study_mode", v["study_mode"])
	}
	if (IsBlank(v["itt_aim"]) || c.text(v, "itt_aim") == "202") && IsBlank(v["itt_qualification_aim"]) {
		r.add("itt_qualification_aim", "required", "must be entered if 202 selected for itt_aim")
	}

	earlyYearsAges := c.text(v, "course_age_range") == ageRangeEarlyYears
	switch {
	case route.earlyYears && !earlyYearsAges && !IsBlank(v["course_age_range"]):
		r.add("course_age_range", "wrong_age_range", "is invalid. It should be `13920` for the training_route provided")
	case earlyYearsAges && !route.earlyYears && route.name != "":
		r.add("course_age_range", "wrong_age_range", "is invalid. It can only be used for early years training routes")
	}

	switch country := v["iqts_country"]; {
	case code == routeIQTS:
		r.require("iqts_country", country)
		r.inList(c.Codes, "country", "iqts_country", country)
	case !IsBlank(country):
		r.add("iqts_country", "must_be_blank", "must be blank")
	}
}

func checkSubjects(r *report, v Values) {
	first, second, third := v["course_subject_1"], v["course_subject_2"], v["course_subject_3"]
	if IsEarlyYears(v["training_route"]) {
		if first != subjectEarlyYears && !IsBlank(first) {
			r.add("course_subject_1", "wrong_subject", "is invalid. It should be `100510` for the training_route provided")
		}
		return
	}
	if IsPrimary(v["course_age_range"]) && first != subjectPrimary && !IsBlank(first) {
		r.add("course_subject_1", "wrong_subject", "is invalid. It should be `100511` for the course_age_range provided")
	}
	if second == first && !IsBlank(second) {
		r.add("course_subject_2", "duplicate_subject", "might contain duplicate values")
	}
	if (third == first || third == second) && !IsBlank(third) {
		r.add("course_subject_3", "duplicate_subject", "might contain duplicate values")
	}
}

func (c Checker) checkOrganisations(r *report, v Values) {
	if urn := v["training_partner_urn"]; !IsBlank(urn) {
		if isUnknown(c.KnownPartnerURN, urn) && !IsPlaceholderURN(urn) {
			r.addUnpublished("training_partner_urn", "unknown_partner",
				"is invalid. The URN '"+urn+"' does not match any known training partners")
		}
	} else if ukprn := v["training_partner_ukprn"]; isUnknown(c.KnownPartnerUKPRN, ukprn) {
		r.addUnpublished("training_partner_ukprn", "unknown_partner",
			"is invalid. The UKPRN '"+ukprn+"' does not match any known training partners")
	}
	if urn := v["employing_school_urn"]; isUnknown(c.KnownSchool, urn) && !IsPlaceholderURN(urn) {
		*r = append(*r, Violation{
			Field: "employing_school_urn", Code: "unknown_school", Unpublished: true,
			// Register names its own column here, not the field that was sent.
			Message: "employing_school_id is invalid. The URN '" + urn + "' does not match any known schools",
		})
	}
}

// isUnknown is true only when there is a look-up to say so.
func isUnknown(known func(string) bool, id string) bool {
	return known != nil && !IsBlank(id) && !known(id)
}
