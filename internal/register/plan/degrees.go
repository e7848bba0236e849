package plan

import (
	"maps"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

// degrees lists the student's degrees in the source, those in Error too. There is at most one
// valid one, unless the source has a degree_key.
func (p *pass) degrees() []*record.Record {
	return slices.DeleteFunc(pointers(p.Records), func(r *record.Record) bool { return r.Entity != fields.Degree })
}

// willHaveDegree reports whether Register has a degree for the trainee, or is about to be sent one.
func (p *pass) willHaveDegree() bool { return p.willHave(fields.Degree) > 0 }

// willHave counts the children of one entity that Register has for the trainee, or is about to be sent.
func (p *pass) willHave(entity record.Entity) int {
	n := p.Remote.Count(entity)
	for _, c := range p.changes {
		if c.Entity == entity && c.Kind == record.KindCreate && c.State == record.StateReady {
			n++
		}
	}
	return n
}

// rekeyDegrees keeps a degree's Register ID when its degree_key is added, removed or changed.
// Degrees are never deleted, so creating it again would leave two for good.
func (p *pass) rekeyDegrees(children []*record.Record) {
	arrivals, leavers := p.arrivals(children, fields.Degree), p.leavers(fields.Degree)
	pairs := pairOff(arrivals, leavers,
		func(want *record.Record, old record.Version) bool {
			return maps.Equal(withoutKey(want.Values), old.Reported)
		},
		func(want *record.Record, old record.Version) bool {
			return want.Values["subject"] == old.Reported["subject"] && want.Values["graduation_year"] == old.Reported["graduation_year"]
		},
		// Without a key a student has one degree, however much it changes.
		func(want *record.Record, old record.Version) bool {
			return (want.Key == "" || old.Key == "") && len(arrivals) == 1 && len(leavers) == 1
		},
	)
	for i, want := range arrivals {
		if j, ok := pairs[i]; ok {
			old := leavers[j]
			next := old.Next()
			next.Ref = want.Ref
			p.settle(rekeying(want, old), old.End(), next)
		}
	}
}

func withoutKey(degree record.Values) record.Values {
	values := degree.Clone()
	for _, field := range fields.Schema.Table(fields.Degree).KeyFields {
		delete(values, field)
	}
	return values
}
