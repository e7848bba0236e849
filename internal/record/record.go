// Package record is the vocabulary that every stage of a run shares: records and their
// statuses, what was submitted, what the register holds, and the changes between them.
package record

import (
	"cmp"
	"slices"
	"strings"
)

// Entity is a kind of record, such as a student or a placement.
type Entity string

// Values holds a record's fields by name. A null field has no entry; "" is never stored.
type Values map[string]string

// Set stores value, or makes the field null if value is empty.
func (v Values) Set(field, value string) {
	if value == "" {
		delete(v, field)
		return
	}
	v[field] = value
}

// Status is the result of comparing a record or a field with submitted data.
type Status string

// The statuses of the compare specification.
const (
	StatusNew       Status = "new"
	StatusAmended   Status = "amended"
	StatusUnchanged Status = "unchanged"
	StatusDelete    Status = "delete"
	StatusError     Status = "error"
)

// Statuses lists every status, in the order reports show them.
var Statuses = []Status{StatusNew, StatusAmended, StatusUnchanged, StatusDelete, StatusError}

// Ref identifies a record within one institution's return.
type Ref struct {
	Entity Entity `json:"entity"`
	// SID is the source's identifier for the root record. Children carry their root's.
	SID string `json:"sid"`
	// Key tells a root's children of one entity apart. It is empty where there is only one.
	Key Key `json:"key,omitempty"`
}

// Compare orders references by SID, entity and key.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(cmp.Compare(r.SID, other.SID), cmp.Compare(r.Entity, other.Entity), cmp.Compare(r.Key, other.Key))
}

// Key is the values of an entity's key fields, joined by a control character that extracts refuse.
type Key string

const keySeparator = "\x1f"

// Record is one entity as the source has it now.
type Record struct {
	Ref
	// Origin says where it was read, such as "trainees.csv line 12".
	Origin string `json:"origin,omitempty"`
	// Values are the reported values. They may include fields that the schema does not compare.
	Values Values `json:"values"`
	// Derived holds the source's value, even if empty, of each field that is overridden.
	Derived  Values    `json:"derived,omitempty"`
	Problems []Problem `json:"problems,omitempty"`
	// Body is what is sent, for a return that sends whole documents. A field must hold its checksum.
	Body string `json:"body,omitempty"`
	// Status and RemoteID are set by compare.
	Status   Status `json:"status,omitempty"`
	RemoteID string `json:"remote_id,omitempty"`
}

// DerivedValue is the source's own value for a field, whether or not it is overridden.
func (r Record) DerivedValue(field string) string {
	if value, overridden := r.Derived[field]; overridden {
		return value
	}
	return r.Values[field]
}

// HasError reports whether any of the record's problems stops it from being sent.
func (r Record) HasError() bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Severity == SeverityError })
}

// HasErrorIn reports whether one of those problems is with the field.
func (r Record) HasErrorIn(field string) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Field == field && p.Severity == SeverityError })
}

// Notable reports whether a compared record has anything to report.
func (r Record) Notable() bool { return r.Status != StatusUnchanged || len(r.Problems) > 0 }

// Severity says whether a problem stops a record from being sent.
type Severity string

// A record with an error is not sent; one with only warnings is.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
)

// Code names a problem, hold or refusal for scripts. Codes are stable.
type Code string

// CodeRequired marks a required field with no value: the specification's NULL ERROR.
const CodeRequired Code = "required"

// Problem is something wrong with a record, or worth a person's notice.
type Problem struct {
	Code     Code     `json:"code"`
	Severity Severity `json:"severity"`
	// Field is empty when the problem concerns the whole record.
	Field string `json:"field"`
	// Message gives the origin, the rule and the next step.
	Message string `json:"message"`
}

// Schema lists a return's entities, the root first.
type Schema []Table

// Root is the entity that the others belong to.
func (s Schema) Root() Entity { return s[0].Entity }

// Table returns the description of an entity, which must be in the schema.
func (s Schema) Table(entity Entity) *Table {
	return &s[slices.IndexFunc(s, func(t Table) bool { return t.Entity == entity })]
}

// Table describes one entity.
type Table struct {
	Entity Entity
	// Fields are the fields compared, in the order reports show them.
	Fields []string
	// Hints are fields that only help to identify a record, and are never submitted.
	Hints []string
	// KeyFields identify a child among its siblings.
	KeyFields []string
	// PeriodField is the key field whose date places a record in a reporting period.
	PeriodField string
	// Removable makes a record obsolete whenever the source lacks it. Otherwise only one that is in the period can be.
	Removable bool
}

// Key builds the key of the record that has these values.
func (t *Table) Key(values Values) Key {
	parts := make([]string, len(t.KeyFields))
	for i, field := range t.KeyFields {
		parts[i] = values[field]
	}
	return Key(strings.Join(parts, keySeparator))
}

// KeyValues is the inverse of Key.
func (t *Table) KeyValues(key Key) Values {
	values := Values{}
	for i, part := range strings.Split(string(key), keySeparator) {
		if i < len(t.KeyFields) {
			values.Set(t.KeyFields[i], part)
		}
	}
	return values
}

// Resembles reports whether values share a part of the key other than its date, and so may be
// that record's, corrected.
func (t *Table) Resembles(key Key, values Values) bool {
	old := t.KeyValues(key)
	return slices.ContainsFunc(t.KeyFields, func(field string) bool {
		return field != t.PeriodField && old[field] != "" && old[field] == values[field]
	})
}

// Extract is one consistent snapshot of the source.
type Extract struct {
	Records []Record
	// Sourced lists the entities that have a source. No record of any other is ever obsolete.
	Sourced []Entity
	// Withdrawn holds the SIDs that have no record because the source forbids their publication.
	Withdrawn map[string]bool
	// Notices are warnings about the source as a whole, such as a column that is not used.
	Notices []Problem
}
