package plan

import (
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
)

// A group is fields that only make sense together, so they are changed, and conflict, as one.
// Most fields are a group by themselves.
type group struct {
	name   string
	fields []string
}

const (
	groupPartner    = "training_partner"
	groupDegreeKind = "degree_kind"

	partnerURN   = "training_partner_urn"
	partnerUKPRN = "training_partner_ukprn"
	nationality  = "nationality"
	ittStart     = "itt_start_date"
	traineeStart = "trainee_start_date"
	startDate    = "start_date"
)

var groupsOf = map[record.Entity][]group{
	fields.Student: withSingles(fields.Student,
		group{"disabilities", rules.DisabilityFields},
		group{"course_subjects", []string{"course_subject_1", "course_subject_2", "course_subject_3"}},
		group{groupPartner, []string{partnerURN, partnerUKPRN}},
		group{"route", []string{"training_route", "iqts_country", "pg_apprenticeship_start_date", "employing_school_urn"}},
	),
	fields.Degree: withSingles(fields.Degree,
		group{groupDegreeKind, []string{"uk_degree", "institution", "non_uk_degree", "country"}},
	),
	fields.Placement: withSingles(fields.Placement),
}

// withSingles returns all of an entity's groups, in the order of its fields.
func withSingles(entity record.Entity, several ...group) []group {
	var groups []group
	for _, field := range fields.Schema.Table(entity).Fields {
		i := slices.IndexFunc(several, func(g group) bool { return slices.Contains(g.fields, field) })
		switch {
		case i < 0:
			groups = append(groups, group{field, []string{field}})
		case several[i].fields[0] == field:
			groups = append(groups, several[i])
		}
	}
	return groups
}

// fingerprint identifies the group's values, so that an accepted difference lapses when they change.
func (g group) fingerprint(values record.Values) string {
	parts := make([]string, len(g.fields))
	for i, field := range g.fields {
		parts[i] = values[field]
	}
	return record.Fingerprint(parts...)
}

// replaces reports whether our values for the group make Register's others meaningless.
func (g group) replaces(ours, theirs record.Values) bool {
	return g.name == groupPartner || g.name == groupDegreeKind && rules.IsUKDegree(ours) != rules.IsUKDegree(theirs)
}

// canClear reports whether Register v2026.1 can empty a field. An empty nationality is refused
// and an empty study mode falls back to a default. A placement must keep some name.
func canClear(field string) bool {
	return field != nationality && field != "study_mode" && field != "name"
}

// clearsWithNull reports whether null empties a trainee's field. For the others null means
// "keep", and only "" empties them.
func clearsWithNull(field string) bool {
	switch field {
	case "ethnicity", "course_subject_2", "course_subject_3", "training_initiative", "iqts_country",
		partnerURN, partnerUKPRN, "employing_school_urn":
		return true
	}
	return strings.HasPrefix(field, "disability")
}
