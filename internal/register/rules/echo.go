package rules

import (
	"slices"
	"strings"
	"time"
)

// EthnicityNotKnown is what Register echoes when no ethnicity is disclosed.
const EthnicityNotKnown = "997"

// TidyName trims a name and collapses its inner white space, as Register does
// when it stores one. Send names tidy: Register's duplicate check compares the
// last name as sent with the last name as stored.
func TidyName(name string) string {
	for i := range len(name) {
		b := name[i]
		if b < ' ' || b > '~' || b == ' ' && (i == 0 || i == len(name)-1 || name[i-1] == ' ') {
			return strings.Join(strings.Fields(name), " ")
		}
	}
	return name
}

// WholeNumber returns the integer that Register stores for s: its leading
// digits, or 0 if it has none. So a date gives its year.
func WholeNumber(s string) string {
	s, negative := strings.CutPrefix(strings.TrimSpace(s), "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	s = strings.TrimLeft(s, "0")
	s = s[:len(s)-len(strings.TrimLeft(s, "0123456789"))]
	switch {
	case s == "":
		return "0"
	case negative:
		return "-" + s
	}
	return s
}

// FieldEcho returns what Register gives back for one non-blank trainee field,
// taken alone. It is "" for a value that Register stores as null.
func FieldEcho(field, value string) string {
	switch field {
	case "first_names", "middle_names", "last_name", "hesa_id":
		return TidyName(value)
	case "course_year", "application_id":
		return WholeNumber(value)
	case "date_of_birth", "itt_start_date", "itt_end_date", "trainee_start_date", "pg_apprenticeship_start_date":
		if date, ok := ParseDate(value); ok {
			return date.Format(time.DateOnly)
		}
		return ""
	case "ethnicity":
		if value == "998" || value == "999" {
			return EthnicityNotKnown
		}
	case "nationality":
		switch value {
		case "FK", "GG", "IM", "IO", "JE":
			return "GB"
		}
	case "training_partner_urn", "employing_school_urn":
		if IsPlaceholderURN(value) {
			return ""
		}
	}
	return value
}

// TraineeEcho returns the input fields that Register gives back for a valid
// trainee created with sent's non-blank values. Blank values are absent, and so
// is the second identifier of a partner, which only Register's table can supply.
func TraineeEcho(sent Values) Values {
	echo := make(Values, len(sent)+3)
	for _, field := range TraineeFields {
		if value := sent[field]; !IsBlank(value) {
			setGiven(echo, field, FieldEcho(field, value))
		}
	}
	if echo["ethnicity"] == "" {
		echo["ethnicity"] = EthnicityNotKnown
	}
	if echo["trainee_start_date"] == "" {
		setGiven(echo, "trainee_start_date", echo["itt_start_date"])
	}
	if !slices.ContainsFunc(DisabilityFields, func(slot string) bool { return echo[slot] != "" }) {
		echo["disability1"] = "98"
	}
	if !IsBlank(sent["training_partner_urn"]) {
		delete(echo, "training_partner_ukprn")
	}
	if echo["funding_method"] == FundingMethodVeterans {
		delete(echo, "training_initiative")
	}
	return echo
}

// DegreeEcho returns the input fields that Register gives back for a degree.
// Blank values are absent, and so is a code that codes refuses: Register drops
// an unknown institution without a word.
func DegreeEcho(sent Values, codes *CodeLists) Values {
	grade, institution := sent["grade"], sent["institution"]
	if grade == "09" {
		grade = "14"
	}
	if institution == "0133" {
		institution = "0149"
	}
	echo := make(Values, len(DegreeFields))
	setGiven(echo, "subject", codes.recognised("degree_subject", sent["subject"]))
	setGiven(echo, "grade", codes.recognised("degree_grade", grade))
	setGiven(echo, "institution", codes.recognised("institution", institution))
	setGiven(echo, "uk_degree", codes.recognised("degree_type", sent["uk_degree"]))
	setGiven(echo, "non_uk_degree", codes.recognised("degree_type", sent["non_uk_degree"]))
	if !IsUKDegree(sent) {
		setGiven(echo, "country", codes.recognised("country", sent["country"]))
	}
	if year := sent["graduation_year"]; !IsBlank(year) {
		echo["graduation_year"] = WholeNumber(year)
	}
	return echo
}

func setGiven(v Values, field, value string) {
	if value != "" {
		v[field] = value
	}
}
