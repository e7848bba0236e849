package record

import "slices"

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
}

// Resolution takes a side in some or all of one subject's differences.
type Resolution struct {
	Side Side `json:"side"`
	// Entity and Fields narrow it. Empty means all.
	Entity Entity   `json:"entity,omitempty"`
	Fields []string `json:"fields,omitempty"`
}

// Covers reports whether the resolution applies to the difference.
func (r Resolution) Covers(d Difference) bool {
	named := slices.ContainsFunc(d.Fields, func(c FieldChange) bool { return slices.Contains(r.Fields, c.Field) })
	return (r.Entity == "" || r.Entity == d.Entity) && (len(r.Fields) == 0 || named)
}
