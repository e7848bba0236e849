package record

import (
	"fmt"
	"slices"
	"time"
)

// CodeOverrideOutdated marks an override whose source value has changed since it was made.
const CodeOverrideOutdated Code = "override_outdated"

// Override is a person's value for a field, reported in place of the source's.
type Override struct {
	Ref
	Field string `json:"field"`
	// Value is empty to report the field as null. Derived is the source's value when it was set.
	Value   string `json:"value"`
	Derived string `json:"derived"`
	Reason  string `json:"reason"`
	// Removed ends the field's override.
	Removed bool      `json:"removed,omitempty"`
	By      string    `json:"-"`
	At      time.Time `json:"-"`
}

// Apply puts the override on its record, which has not been validated yet.
func (o Override) Apply(r *Record) {
	derived := r.Values[o.Field]
	r.Values, r.Derived = r.Values.Clone(), r.Derived.Clone()
	r.Values.Set(o.Field, o.Value)
	r.Derived[o.Field] = derived
	r.Problems = slices.DeleteFunc(slices.Clone(r.Problems), func(p Problem) bool { return p.Field == o.Field })
	if derived != o.Derived {
		r.Problems = append(r.Problems, Problem{Code: CodeOverrideOutdated, Severity: SeverityWarning, Field: o.Field, Message: fmt.Sprintf(
			"%s: %s has changed from %q to %q, but is still overridden with %q; set the override again to keep it, or run `lodge override %s %s --remove`",
			r.Origin, o.Field, o.Derived, derived, o.Value, ShellWord(o.SID), o.Field)})
	}
}
