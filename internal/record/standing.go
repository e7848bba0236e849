package record

import "slices"

// Standing is one subject as a plan or a preview found it, kept so that pages need read neither
// the source nor the register.
type Standing struct {
	SID, Name string
	// Search holds the words that find it.
	Search string
	// Seen is nil if the source is as submitted, and the register as it was last echoed.
	Seen     *Seen
	Changes  []Change
	Findings []Finding
}

// Seen is a subject's values in the source and in the register.
type Seen struct {
	Records []Record `json:"records"`
	Remote  *Remote  `json:"remote,omitempty"`
	// Through is the subject's last submitted version at the time. A later one has a newer echo than Remote.
	Through int64 `json:"through"`
}

// FindingKind says what sort of attention a finding needs.
type FindingKind string

// A difference is settled by taking a side, and a match by a link. The others are put right in the
// source or the register.
const (
	FindingError      FindingKind = "error"
	FindingRefusal    FindingKind = "refusal"
	FindingHold       FindingKind = "hold"
	FindingDifference FindingKind = "difference"
	FindingMatch      FindingKind = "match"
	FindingWarning    FindingKind = "warning"
)

// Cause is what findings are grouped by.
type Cause struct {
	Kind   FindingKind `json:"-"`
	Entity Entity      `json:"-"`
	Field  string      `json:"-"`
	Code   Code        `json:"-"`
}

// Finding is one thing about a record for a person to look at.
type Finding struct {
	Cause
	SID     string `json:"-"`
	Key     Key    `json:"key,omitempty"`
	Origin  string `json:"origin,omitempty"`
	Message string `json:"message,omitempty"`
	// Seal identifies what a difference or a match shows. A settlement that quotes it applies to nothing else.
	Seal string `json:"seal,omitempty"`

	// A difference has the fields that differ, their submitted values, and the sides that can be taken.
	Fields    []FieldChange `json:"fields,omitempty"`
	Submitted Values        `json:"submitted,omitempty"`
	Sides     []Side        `json:"sides,omitempty"`

	// A match has the subject's identifying values, and the first of those who look like it.
	Identity   Values      `json:"identity,omitempty"`
	Candidates []Candidate `json:"candidates,omitempty"`
	// Unshown counts the rest.
	Unshown int `json:"unshown,omitempty"`
}

// Ref is the record that it concerns. Its entity is empty for the source or the register as a whole.
func (f *Finding) Ref() Ref { return Ref{Entity: f.Entity, SID: f.SID, Key: f.Key} }

// Candidate is a lookalike, with its identifying values.
type Candidate struct {
	Lookalike
	Identity Values `json:"identity"`
}

// Condition sums up a subject.
type Condition string

// A subject is waiting if it has changes that have not been made, and none of its records is in error or was refused.
const (
	InStep  Condition = "in_step"
	Waiting Condition = "waiting"
	InError Condition = "in_error"
)

// Leading returns one subject's changes, less those that are held only until its root is created.
// The root speaks for them.
func Leading(root Entity, changes []Change) []Change {
	rootWaits := slices.ContainsFunc(changes, func(c Change) bool {
		return c.Entity == root && c.Kind == KindCreate && c.State != StateConfirmed
	})
	return slices.DeleteFunc(slices.Clone(changes), func(c Change) bool { return rootWaits && c.Entity != root && c.State == StateHeld })
}
