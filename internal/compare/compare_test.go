package compare_test

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

const (
	isNew     = record.StatusNew
	amended   = record.StatusAmended
	unchanged = record.StatusUnchanged
	deleted   = record.StatusDelete
	inError   = record.StatusError
)

type statuses = map[string]record.Status

// A result is what compare says of one record.
type result struct {
	Entity   record.Entity
	Status   record.Status
	RemoteID string
	Fields   statuses
}

var usual = map[record.Entity]record.Values{
	fields.Student:   {"last_name": "Okafor", "email": "a@example.org"},
	fields.Degree:    {"subject": "100425", "grade": "01"},
	fields.Placement: {"urn": "100000", "name": "Aldgate", "start_date": "2026-10-05", "postcode": "EC3A 5DE"},
}

// row is the entity's usual record for student S1, with some fields changed or, by "", nulled.
func row(entity record.Entity, changes ...string) record.Record {
	values := maps.Clone(usual[entity])
	for i := 0; i < len(changes); i += 2 {
		values.Set(changes[i], changes[i+1])
	}
	return record.Record{Ref: record.Ref{Entity: entity, SID: "S1", Key: fields.Schema.Table(entity).Key(values)}, Values: values}
}

func student(changes ...string) record.Record   { return row(fields.Student, changes...) }
func degree(changes ...string) record.Record    { return row(fields.Degree, changes...) }
func placement(changes ...string) record.Record { return row(fields.Placement, changes...) }

func sent(r record.Record, id string) record.Version {
	return record.Version{Ref: r.Ref, RemoteID: id, Reported: r.Values}
}

func failing(r record.Record, field string, code record.Code) record.Record {
	r.Problems = append(r.Problems, record.Problem{Code: code, Severity: record.SeverityError, Field: field})
	return r
}

func ofAnother(v record.Version) record.Version {
	v.SID = "S2"
	return v
}

func all(entity record.Entity, status record.Status, except statuses) statuses {
	result := statuses{}
	for field := range usual[entity] {
		result[field] = status
	}
	maps.Copy(result, except)
	maps.DeleteFunc(result, func(_ string, s record.Status) bool { return s == "" })
	return result
}

type rule struct {
	name      string
	extract   []record.Record
	submitted []record.Version
	want      []result

	noCompare, noPlacementsSource bool
}

// sharedRules are the sentences that the specification states once for each entity. The changed
// field is the entity's own, and for a placement the only one outside its key.
func sharedRules(entity record.Entity, field string) []rule {
	r := func(changes ...string) record.Record { return row(entity, changes...) }
	one := func(status record.Status, id string, fields statuses) []result {
		return []result{{entity, status, id, fields}}
	}
	extract := func(r record.Record) []record.Record { return []record.Record{r} }
	submitted := func(v record.Version) []record.Version { return []record.Version{v} }
	return []rule{
		{name: "a null field is not compared",
			extract: extract(r(field, "")), submitted: submitted(sent(r(), "ID")),
			want: one(unchanged, "ID", all(entity, unchanged, statuses{field: ""}))},
		{name: "a NULL ERROR field remains Error",
			extract: extract(failing(r(field, ""), field, record.CodeRequired)), submitted: submitted(sent(r(), "ID")),
			want: one(inError, "ID", all(entity, unchanged, statuses{field: inError}))},
		{name: "a field that the submitted record lacks is New",
			extract: extract(r()), submitted: submitted(sent(r(field, ""), "ID")),
			want: one(amended, "ID", all(entity, unchanged, statuses{field: isNew}))},
		{name: "a field with a different reported value is Amended",
			extract: extract(r(field, "other")), submitted: submitted(sent(r(), "ID")),
			want: one(amended, "ID", all(entity, unchanged, statuses{field: amended}))},
		{name: "a field is compared with the value reported, not with Register's echo",
			extract:   extract(r()),
			submitted: submitted(record.Version{Ref: r().Ref, RemoteID: "ID", Reported: r().Values, Echo: r(field, "echo").Values}),
			want:      one(unchanged, "ID", all(entity, unchanged, nil))},
		{name: "one field in Error keeps even a new entity in Error",
			extract: extract(failing(r(field, "bad"), field, "unknown_code")),
			want:    one(inError, "", all(entity, isNew, statuses{field: inError}))},
		{name: "an entity that was never submitted is New, and its ID is blank",
			extract: extract(r()),
			want:    one(isNew, "", all(entity, isNew, nil))},
		{name: "the SID is part of the key",
			extract: extract(r()), submitted: submitted(ofAnother(sent(r(), "ID"))), noPlacementsSource: true,
			want: one(isNew, "", all(entity, isNew, nil))},
		{name: "an entity with no New or Amended field is Unchanged, and takes the submitted ID",
			extract: extract(r()), submitted: submitted(sent(r(), "ID")),
			want: one(unchanged, "ID", all(entity, unchanged, nil))},
		{name: "an Amended entity keeps a blank ID if the submitted one is blank",
			extract: extract(r(field, "other")), submitted: submitted(sent(r(), "")),
			want: one(amended, "", all(entity, unchanged, statuses{field: amended}))},
		{name: "an Unchanged entity keeps a blank ID if the submitted one is blank",
			extract: extract(r()), submitted: submitted(sent(r(), "")),
			want: one(unchanged, "", all(entity, unchanged, nil))},
		{name: "nothing is compared unless compare is selected",
			extract: extract(r()), submitted: submitted(sent(r(), "ID")), noCompare: true,
			want: one(isNew, "", all(entity, isNew, nil))},
	}
}

func ownRules() []rule {
	type records = []record.Record
	type versions = []record.Version
	newPlacement := result{fields.Placement, isNew, "", all(fields.Placement, isNew, nil)}
	obsolete := result{fields.Placement, deleted, "P", statuses{"urn": deleted, "name": deleted}}
	sameStudent := result{fields.Student, unchanged, "T", all(fields.Student, unchanged, nil)}
	placed := func(changes ...string) versions { return versions{sent(placement(changes...), "P")} }
	return []rule{
		{name: "a placement's URN is part of its key", extract: records{placement("urn", "100001")}, submitted: placed(),
			want: []result{newPlacement, obsolete}},
		{name: "a placement's name is part of its key", extract: records{placement("name", "Other")}, submitted: placed(),
			want: []result{newPlacement, obsolete}},
		{name: "a placement's start date is part of its key", extract: records{placement("start_date", "2026-10-06")}, submitted: placed(),
			want: []result{newPlacement, obsolete}},
		{name: "a previously deleted placement and its fields are New, and its ID is blank",
			extract:   records{placement()},
			submitted: versions{{Ref: placement().Ref, RemoteID: "P", Reported: placement().Values, Deleted: true}},
			want:      []result{newPlacement}},
		{name: "an obsolete placement is a Delete with the submitted ID, and Delete fields for URN and name but no postcode",
			submitted: placed(), want: []result{obsolete}},
		{name: "a placement that started on the period's first day can be obsolete", submitted: placed("start_date", "2026-08-01"),
			want: []result{obsolete}},
		{name: "a placement that started on the period's last day can be obsolete", submitted: placed("start_date", "2027-07-31"),
			want: []result{obsolete}},
		{name: "a placement from a previous period is not deleted", submitted: placed("start_date", "2026-07-31")},
		{name: "a placement from a later period is not deleted", submitted: placed("start_date", "2027-08-01")},
		{name: "a deleted placement is not deleted again", submitted: versions{placed()[0].End()}},
		{name: "a placement in Error still appears in the extract, so is not obsolete",
			extract: records{failing(placement(), "postcode", "invalid")}, submitted: placed(),
			want: []result{{fields.Placement, inError, "P", all(fields.Placement, unchanged, statuses{"postcode": inError})}}},
		{name: "without compare no placement is obsolete", submitted: placed(), noCompare: true},
		{name: "without a source of placements none is obsolete", submitted: placed(), noPlacementsSource: true},
		{name: "a wholly different degree updates the one there is",
			extract: records{degree("subject", "100403", "grade", "02")}, submitted: versions{sent(degree(), "D")},
			want: []result{{fields.Degree, amended, "D", all(fields.Degree, amended, nil)}}},
		{name: "a degree is never deleted", extract: records{student()}, submitted: versions{sent(student(), "T"), sent(degree(), "D")},
			want: []result{sameStudent}},
		{name: "a student is never deleted", submitted: versions{sent(student(), "T")}},
		{name: "a student's status ignores a new placement, and is not Identify",
			extract: records{student(), placement()}, submitted: versions{sent(student(), "T")},
			want: []result{sameStudent, newPlacement}},
		{name: "a student's status ignores an amended degree",
			extract: records{student(), degree("grade", "02")}, submitted: versions{sent(student(), "T"), sent(degree(), "D")},
			want: []result{sameStudent, {fields.Degree, amended, "D", all(fields.Degree, unchanged, statuses{"grade": amended})}}},
		{name: "a student's status ignores a child in Error and a delete",
			extract: records{student(), failing(degree(), "grade", "unknown_code")}, submitted: append(placed(), sent(student(), "T")),
			want: []result{sameStudent, {fields.Degree, inError, "", all(fields.Degree, isNew, statuses{"grade": inError})}, obsolete}},
	}
}

// Which submitted record is the most recent, and whose it is, are the ledger's rules, tested there.
func TestSpecification(t *testing.T) {
	groups := map[string][]rule{
		"student":   sharedRules(fields.Student, "email"),
		"degree":    sharedRules(fields.Degree, "grade"),
		"placement": sharedRules(fields.Placement, "postcode"),
		"together":  ownRules(),
	}
	for group, rules := range groups {
		for _, rule := range rules {
			t.Run(group+"/"+rule.name, func(t *testing.T) {
				if diff := cmp.Diff(rule.want, rule.run()); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		}
	}
}

func (r rule) run() (results []result) {
	submitted := map[string]record.Submitted{}
	for _, version := range r.submitted {
		submitted[version.SID] = append(submitted[version.SID], version)
	}
	extract := record.Extract{Records: r.extract, Sourced: []record.Entity{fields.Student, fields.Degree}}
	if !r.noPlacementsSource {
		extract.Sourced = append(extract.Sourced, fields.Placement)
	}
	for _, subject := range compare.Subjects(fields.Schema, extract, submitted, record.Request{Period: 2026, NoCompare: r.noCompare}) {
		for _, compared := range subject.Records {
			version := subject.Submitted.Live(compared.Ref)
			if r.noCompare {
				version = nil
			}
			got := result{compared.Entity, compared.Status, compared.RemoteID, statuses{}}
			for name, field := range compare.Fields(fields.Schema.Table(compared.Entity), &compared, version) {
				got.Fields[name] = field.Status
			}
			results = append(results, got)
		}
	}
	return results
}

func TestFieldsShowTheirValues(t *testing.T) {
	r := failing(student("email", "b@example.org", "last_name", ""), "last_name", record.CodeRequired)
	version := sent(student(), "T")
	want := map[string]compare.Field{
		"email":     {Status: amended, Derived: "b@example.org", Reported: "b@example.org", Submitted: "a@example.org"},
		"last_name": {Status: inError, Derived: "NULL ERROR", Submitted: "Okafor"},
	}
	if diff := cmp.Diff(want, compare.Fields(fields.Schema.Table(fields.Student), &r, &version)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
