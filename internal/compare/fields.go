package compare

import "github.com/lodge/lodge/internal/record"

// NullError is the derived value of a required field that has none.
const NullError = "NULL ERROR"

// Field is one field's values and status.
type Field struct {
	Status    record.Status `json:"status"`
	Derived   string        `json:"derived"`
	Reported  string        `json:"reported"`
	Submitted string        `json:"submitted"`
}

// Fields gives the status of each field of a compared record. Null fields are left out.
// The version is the one the record was compared with, and nil if there was none.
func Fields(table *record.Table, r *record.Record, version *record.Version) map[string]Field {
	var submitted record.Values
	if version != nil {
		submitted = version.Reported
	}
	fields := make(map[string]Field, len(r.Values))
	for _, name := range table.Fields {
		value := r.Values[name]
		status := valueStatus(value, submitted[name])
		if status == "" {
			continue
		}
		if r.Status == record.StatusDelete {
			status = record.StatusDelete
		}
		fields[name] = Field{Status: status, Derived: r.DerivedValue(name), Reported: value, Submitted: submitted[name]}
	}
	for _, problem := range r.Problems {
		if problem.Severity != record.SeverityError || problem.Field == "" {
			continue
		}
		value := r.Values[problem.Field]
		field := Field{Status: record.StatusError, Derived: r.DerivedValue(problem.Field), Reported: value, Submitted: submitted[problem.Field]}
		if problem.Code == record.CodeRequired {
			field.Derived = NullError
		}
		fields[problem.Field] = field
	}
	return fields
}
