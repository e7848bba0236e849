package record

import (
	"fmt"
	"slices"
)

// Side is whose data a person prefers.
type Side string

// Ours is the source's data, and Theirs the register's.
const (
	Ours   Side = "ours"
	Theirs Side = "theirs"
)

// Difference is a conflict, drift or hold that a person can settle by taking a side.
type Difference struct {
	Ref
	Code   Code          `json:"code"`
	Fields []FieldChange `json:"fields,omitempty"`
	// Change is the fingerprint of the held change, for a difference that is about one and not about fields.
	Change string `json:"-"`
}

// Seal identifies the difference, values and all.
func (d Difference) Seal() string {
	content := Change{Slot: Slot{Ref: d.Ref}, Fields: d.Fields}
	return Fingerprint(string(d.Code), d.Change, content.Fingerprint())
}

// Resolution takes a side in some or all of one subject's differences.
type Resolution struct {
	Side Side `json:"side"`
	// Entity and Fields narrow it. Empty means all.
	Entity Entity   `json:"entity,omitempty"`
	Fields []string `json:"fields,omitempty"`
	// Seal, if set, narrows it to the one difference that a person was shown, so long as its values are the same.
	Seal string `json:"-"`
}

// Validate checks that it names only what the schema has.
func (r Resolution) Validate(schema Schema) error {
	tables := slices.DeleteFunc(slices.Clone(schema), func(t Table) bool { return r.Entity != "" && t.Entity != r.Entity })
	if len(tables) == 0 {
		return fmt.Errorf("there is no entity %q; `lodge plan` shows their names", r.Entity)
	}
	for _, field := range r.Fields {
		if !slices.ContainsFunc(tables, func(t Table) bool { return slices.Contains(t.Fields, field) }) {
			return fmt.Errorf("there is no field %q; `lodge plan` shows their names", field)
		}
	}
	return nil
}

// Covers reports whether the resolution applies to the difference.
func (r Resolution) Covers(d Difference) bool {
	named := slices.ContainsFunc(d.Fields, func(c FieldChange) bool { return slices.Contains(r.Fields, c.Field) })
	return (r.Entity == "" || r.Entity == d.Entity) && (len(r.Fields) == 0 || named) && (r.Seal == "" || r.Seal == d.Seal())
}
