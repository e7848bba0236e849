package sandbox

import (
	"maps"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/register/rules"
)

// ignoredFields are accepted in a trainee and have no effect.
var ignoredFields = []string{
	"trn", "state", "ethnic_group", "ethnic_background", "course_education_phase", "diversity_disclosure",
	"disability_disclosure", "course_subject_one", "course_subject_two", "course_subject_three",
	"lead_partner_urn", "lead_partner_ukprn",
}

func isTraineeKey(key string) bool {
	return slices.Contains(storedFields, key) || isDisabilitySlot(key) || slices.Contains(ignoredFields, key)
}

// isDisabilitySlot takes any number, though Register reads only the first nine.
func isDisabilitySlot(key string) bool {
	number, ok := strings.CutPrefix(key, "disability")
	return ok && number != "" && strings.Trim(number, "0123456789") == ""
}

// isSideField reports whether Register keeps a field in a side table, where a
// change does not move the trainee's updated_at.
func isSideField(field string) bool {
	switch field {
	case "itt_aim", "itt_qualification_aim", "course_year", "ni_number", "previous_last_name",
		"pg_apprenticeship_start_date", "additional_training_initiative":
		return true
	}
	return false
}

// isAPIOnly reports whether a record made on the website can lack the key altogether.
func isAPIOnly(field string) bool { return isSideField(field) || field == "fund_code" }

// merge lays a request over a trainee's details, as yet unchecked and untidied.
// A create is a merge over nothing.
func (d details) merge(sent params) details {
	next := details{fields: make(rules.Values, len(storedFields)), slots: params{}, disability: d.disability}
	maps.Copy(next.fields, d.fields)
	maps.Copy(next.slots, d.slots)

	// Leaving the initiative out clears it.
	delete(next.fields, "training_initiative")
	sentSlots := false
	for key, value := range sent {
		switch {
		case isDisabilitySlot(key):
			next.slots[key], sentSlots = value, true
		case slices.Contains(ignoredFields, key):
		case value.blank():
			mergeBlank(next.fields, key, value)
		default:
			next.fields[key] = value.text
		}
	}
	mergePartner(next.fields, sent)
	if sent["funding_method"].text == rules.FundingMethodVeterans {
		delete(next.fields, "training_initiative")
	}
	if d.fields["training_route"] == "15" && next.fields["training_route"] != "15" {
		delete(next.fields, "iqts_country")
	}

	// Register derives these from the request alone, so a partial update spoils them.
	request := sent.values()
	next.phase = educationPhase(request)
	next.diversityDisclosed = disclosesDiversity(request)
	if sentSlots || d.disability == "" {
		next.disability = rules.DisabilityDisclosure(request)
	}
	return next
}

// mergeBlank applies a null or an empty string, which mean something different
// for nearly every field.
func mergeBlank(fields rules.Values, field string, value param) {
	switch field {
	case "ethnicity":
		fields[field] = rules.EthnicityNotKnown
		return
	case "course_subject_2", "course_subject_3", "training_initiative",
		"training_partner_urn", "training_partner_ukprn", "employing_school_urn":
		delete(fields, field)
		return
	}
	if value.null {
		return
	}
	switch field {
	case "training_route", "course_subject_1", "iqts_country":
		// These keep their value.
	case "application_id", "trainee_start_date", "pg_apprenticeship_start_date", "nationality":
		delete(fields, field)
	case "study_mode":
		// The exact code is lost, and only full-time or part-time remains.
		switch fields[field] {
		case "02", "63":
			fields[field] = "01"
		case "64":
			fields[field] = "31"
		}
	default:
		fields[field] = value.text
	}
}

// mergePartner leaves only the identifier that Register looks up. A URN key
// hides the UKPRN even when it is null.
func mergePartner(fields rules.Values, sent params) {
	switch {
	case sent.has("training_partner_urn"):
		delete(fields, "training_partner_ukprn")
	case sent.has("training_partner_ukprn"):
		delete(fields, "training_partner_urn")
	}
}

func educationPhase(v rules.Values) string {
	switch {
	case rules.IsEarlyYears(v["training_route"]):
		return "early_years"
	case rules.IsPrimary(v["course_age_range"]):
		return "primary"
	}
	return "secondary"
}

func disclosesDiversity(v rules.Values) bool {
	if code := v["ethnicity"]; !rules.IsBlank(code) && rules.FieldEcho("ethnicity", code) != rules.EthnicityNotKnown {
		return true
	}
	return slices.ContainsFunc(rules.DisabilityFields, func(slot string) bool {
		return v[slot] != "" && rules.DisabilityDisclosure(rules.Values{slot: v[slot]}) != rules.DisabilityNotProvided
	})
}

// tidy turns merged fields into what Register stores and echoes.
func (s *Server) tidy(fields rules.Values) {
	for field, value := range fields {
		// A blank value that got this far is kept, as "" where Register trims.
		if echo := rules.FieldEcho(field, value); echo != "" || rules.IsBlank(value) {
			fields[field] = echo
		} else {
			delete(fields, field)
		}
	}
	partner := s.directory.partnerByURN(fields["training_partner_urn"])
	if fields["training_partner_urn"] == "" {
		partner = s.directory.partnerByUKPRN(fields["training_partner_ukprn"])
	}
	if partner != (Partner{}) {
		setOrClear(fields, "training_partner_urn", partner.URN)
		setOrClear(fields, "training_partner_ukprn", partner.UKPRN)
	}
}

// differsVisibly reports whether replacing d with next moves updated_at.
func (d details) differsVisibly(next details) bool {
	if d.phase != next.phase || d.disability != next.disability || d.diversityDisclosed != next.diversityDisclosed ||
		!maps.Equal(d.slots, next.slots) {
		return true
	}
	return slices.ContainsFunc(storedFields, func(field string) bool {
		before, had := d.fields[field]
		after, has := next.fields[field]
		return (had != has || before != after) && !isSideField(field)
	})
}

func setOrClear(v rules.Values, field, value string) {
	if value == "" {
		delete(v, field)
	} else {
		v[field] = value
	}
}
