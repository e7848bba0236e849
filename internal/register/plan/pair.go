package plan

import (
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
)

// sameSchool reports whether two placements have the same real URN, or else the same name.
func sameSchool(a, b record.Values) bool {
	switch {
	case realURN(a) && realURN(b):
		return a["urn"] == b["urn"]
	case a["name"] == "" || b["name"] == "":
		return a["urn"] != "" && a["urn"] == b["urn"]
	}
	return strings.EqualFold(a["name"], b["name"])
}

func realURN(placement record.Values) bool {
	return placement["urn"] != "" && !rules.IsPlaceholderURN(placement["urn"])
}

// pairOff gives each of ours at most one of theirs, trying the closest likeness first so that a
// loose match never takes what another matches exactly. The result maps our index to theirs.
func pairOff[O, T any](ours []O, theirs []T, likenesses ...func(O, T) bool) map[int]int {
	if len(ours) == 0 || len(theirs) == 0 {
		return nil
	}
	pairs := map[int]int{}
	taken := make([]bool, len(theirs))
	for _, alike := range likenesses {
		for i := range ours {
			for j := range theirs {
				if _, paired := pairs[i]; !paired && !taken[j] && alike(ours[i], theirs[j]) {
					pairs[i], taken[j] = j, true
				}
			}
		}
	}
	return pairs
}

// pairChildren matches our degrees and placements with Register's. Register keeps no reference of
// ours on either, so placements at one school pair by count, and a sole degree is taken as ours
// if the student has just one.
func pairChildren(ours []*record.Record, theirs []*record.Remote, oneDegree bool) map[int]int {
	degrees := 0
	for _, held := range theirs {
		if held.Entity == fields.Degree {
			degrees++
		}
	}
	return pairOff(ours, theirs,
		func(want *record.Record, held *record.Remote) bool {
			return want.Entity == held.Entity && holdsAll(held, want.Values, fields.Schema.Table(want.Entity).Fields...)
		},
		func(want *record.Record, held *record.Remote) bool {
			return want.Entity == held.Entity && sameChild(want, held)
		},
		func(want *record.Record, held *record.Remote) bool {
			switch {
			case want.Entity != held.Entity:
				return false
			case want.Entity == fields.Degree:
				return oneDegree && degrees == 1
			}
			return sameSchool(want.Values, held.Values)
		},
	)
}

// sameChild reports whether held could be what creating want made. Nesting a placement loses its
// postcode, and with a placeholder URN its name.
func sameChild(want *record.Record, held *record.Remote) bool {
	if want.Entity == fields.Degree {
		return holdsAll(held, want.Values, "subject", "graduation_year")
	}
	return holdsAll(held, want.Values, "urn") && (holdsAll(held, want.Values, "name") || lacks(held, "name"))
}

func holdsAll(held *record.Remote, ours record.Values, names ...string) bool {
	return !slices.ContainsFunc(names, func(field string) bool { return !holds(held, ours, field) })
}
