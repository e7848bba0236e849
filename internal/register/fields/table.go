// Package fields is Register's field table, and reads and validates a university's records by it.
package fields

import (
	"slices"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

// The entities of the Register return.
const (
	Student   record.Entity = "student"
	Degree    record.Entity = "degree"
	Placement record.Entity = "placement"
)

// Schema lists the fields that are compared and sent, by their names in Register's API.
var Schema = record.Schema{
	{Entity: Student, Fields: names(studentFields), Hints: []string{trnField.name}},
	{Entity: Degree, Fields: names(degreeFields), KeyFields: []string{degreeKeyField.name}, Hints: []string{degreeKeyField.name}},
	{Entity: Placement, Fields: names(placementFields), KeyFields: []string{"urn", "name", "start_date"}, PeriodField: "start_date"},
}

//go:generate go test -run TestFieldReferenceIsCurrent -update

// field is one line of the field table, from which docs/fields.md is generated.
type field struct {
	name string
	kind extract.Kind
	// required is always, never (empty), or the condition in words. Package rules enforces conditions.
	required string
	// list names the field's code list in Register's reference data.
	list string
	// templateColumn is its column in DfE's bulk template, where that is not its name.
	templateColumn string
	// shownAs is an outcome's field's key in Register's copy of a trainee, where that is not its name.
	shownAs string
	about   string
}

const always = "always"

var studentFields = slices.Concat([]field{
	{name: "provider_trainee_id", about: "Your own identifier, up to 50 characters. Defaults to the SID"},
	{name: "application_id", kind: extract.Number, about: "From Apply for teacher training, up to 7 digits"},
	{name: "hesa_id", kind: extract.Code, required: always, about: "13 or 17 characters"},
	{name: "first_names", kind: extract.Name, required: always, about: "Up to 60 characters"},
	{name: "middle_names", kind: extract.Name, about: "Up to 60 characters"},
	{name: "last_name", kind: extract.Name, required: always, about: "Up to 60 characters"},
	{name: "previous_last_name", kind: extract.Name},
	{name: "date_of_birth", kind: extract.Date, required: always, about: "Between 16 and 100 years ago"},
	{name: "ni_number", about: "National Insurance number"},
	{name: "sex", kind: extract.Code, required: always, list: "sex"},
	{name: "email", required: always},
	{name: "nationality", kind: extract.Code, list: "nationality"},
	{name: "ethnicity", kind: extract.Code, list: "ethnicity"},
}, disabilityFields(), []field{
	{name: "itt_aim", kind: extract.Code, required: always, list: "itt_aim"},
	{name: "training_route", kind: extract.Code, required: always, list: "training_route", about: "Register refuses 02"},
	{name: "itt_qualification_aim", kind: extract.Code, required: "if `itt_aim` is 202", list: "itt_qualification_aim"},
	{name: "course_subject_1", kind: extract.Code, required: always, list: "course_subject", about: "100511 for a primary age range; 100510 on routes 17 to 20"},
	{name: "course_subject_2", kind: extract.Code, list: "course_subject", about: "Not the same as another subject"},
	{name: "course_subject_3", kind: extract.Code, list: "course_subject", about: "Not the same as another subject"},
	{name: "study_mode", kind: extract.Code, required: "except on routes 16 and 17", list: "study_mode"},
	{name: "itt_start_date", kind: extract.Date, required: always, about: "No later than the end of next calendar year"},
	{name: "itt_end_date", kind: extract.Date, required: always, about: "After `itt_start_date`"},
	{name: "course_age_range", kind: extract.Code, required: always, list: "course_age_range", about: "13920 on routes 17 to 20, and only there"},
	{name: "course_year", kind: extract.Number, required: always, about: "The year of the course that the trainee is in"},
	{name: "training_partner_urn", kind: extract.Code, about: "6 digits"},
	{name: "training_partner_ukprn", kind: extract.Code, about: "8 digits. Register reads it only when there is no `training_partner_urn`"},
	{name: "employing_school_urn", kind: extract.Code, about: "6 digits"},
	{name: "trainee_start_date", kind: extract.Date, about: "Not in the future, unless it is `itt_start_date`, which is Register's default"},
	{name: "pg_apprenticeship_start_date", kind: extract.Date},
	{name: "fund_code", kind: extract.Code, required: always, list: "fund_code"},
	{name: "funding_method", kind: extract.Code, required: always, list: "funding_method"},
	{name: "training_initiative", kind: extract.Code, list: "training_initiative", about: "Empty when `funding_method` is C"},
	{name: "additional_training_initiative", kind: extract.Code, list: "training_initiative"},
	{name: "iqts_country", kind: extract.Code, required: "on route 15", list: "country", about: "Empty on every other route"},
})

func disabilityFields() []field {
	slots := make([]field, len(rules.DisabilityFields))
	for i, name := range rules.DisabilityFields {
		slots[i] = field{name: name, kind: extract.Code, list: "disability"}
	}
	slots[0].about = "No code twice across the nine. Two or more of 95, 98 and 99 need a disability beside them"
	return slots
}

// trnField is read with a student, but is not in the Schema: Register issues TRNs, and ignores one sent to it.
var trnField = field{name: "trn", kind: extract.Code, about: "A TRN you already know, 7 digits. Never sent: it helps to find the trainee in Register"}

// degreeKeyField is no field of Register's, so it identifies a degree and is never compared or sent.
var degreeKeyField = field{name: "degree_key", about: "Tells a student's degrees apart, and must not change. Never sent"}

var degreeFields = []field{
	{name: "subject", kind: extract.Code, required: always, list: "degree_subject", templateColumn: "degree_subject"},
	{name: "graduation_year", kind: extract.Year, required: always, templateColumn: "degree_graduation_year", about: "From 59 years ago to next year"},
	{name: "grade", kind: extract.Code, required: "for a UK degree", list: "degree_grade", templateColumn: "degree_grade"},
	{name: "uk_degree", kind: extract.Code, required: "for a UK degree", list: "degree_type"},
	{name: "institution", kind: extract.Code, list: "institution", templateColumn: "awarding_institution", about: "Any value makes the degree a UK one"},
	{name: "non_uk_degree", kind: extract.Code, required: "for a non-UK degree", list: "degree_type"},
	{name: "country", kind: extract.Code, required: "for a non-UK degree", list: "country", templateColumn: "degree_country", about: "Empty, or XF, XG, XH, XI or XK, for a UK degree"},
}

var placementFields = []field{
	{name: "urn", kind: extract.Code, required: "if there is no `name`", about: "The school's URN, 6 digits"},
	{name: "name", kind: extract.Name, required: "if there is no `urn`", about: "Register shows its own name for a school it knows"},
	{name: "start_date", kind: extract.Date, required: always, about: "Never sent: it tells placements apart, and puts each in a reporting period"},
	{name: "postcode", kind: extract.Postcode, about: "Register shows its own postcode for a school it knows"},
}

func fieldsOf(entity record.Entity) []field {
	switch entity {
	case Degree:
		return degreeFields
	case Placement:
		return placementFields
	default:
		return studentFields
	}
}

// columnsOf adds to an entity's fields those that are read and never compared.
func columnsOf(entity record.Entity) []field {
	switch entity {
	case Student:
		return slices.Concat(studentFields, []field{trnField}, outcomeFields)
	case Degree:
		return slices.Concat(degreeFields, []field{degreeKeyField})
	}
	return placementFields
}

func names(fields []field) []string {
	all := make([]string, len(fields))
	for i, f := range fields {
		all[i] = f.name
	}
	return all
}

// StandInName returns the name to send for a placement. Register needs one for any URN that it
// does not know, so a placement with only a URN gets a stand-in, which is no part of its key.
func StandInName(placement record.Values) string {
	name, urn := placement["name"], placement["urn"]
	switch {
	case name != "" || urn == "":
		return name
	case rules.IsPlaceholderURN(urn):
		// Register's own wording, which it would put there anyway in a new trainee.
		return rules.NestedPlacement(placement)["name"]
	}
	return "School " + urn
}
