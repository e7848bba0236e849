package match

import (
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
)

// evidence is how two records agree, field by field.
type evidence struct {
	name              likeness
	place             closeness
	phone, email, urn bool
	phonesDiffer      bool // both have one, and they share none
}

// CompareProfiles is Compare for records already prepared.
func (r Rules) CompareProfiles(a, b *Profile) Verdict {
	// A service may point at a childcare record, but is never the same thing.
	if a.kind != b.kind ||
		r.compares(FieldURN) && a.urn != "" && b.urn != "" && a.urn != b.urn ||
		r.compares(FieldType) && a.offer.conflicts(b.offer) {
		return Verdict{}
	}
	e := evidence{place: r.comparePlaces(a, b)}
	if e.place == elsewhere {
		return Verdict{}
	}
	if r.compares(FieldName) {
		e.name = compareNames(a, b)
	}
	if r.compares(FieldPhone) && a.phones != nil && b.phones != nil {
		// One sender may leave out the area code, or add the country's.
		e.phone = share(a.phones, b.phones, func(x, y string) bool { return strings.HasSuffix(x, y) || strings.HasSuffix(y, x) })
		e.phonesDiffer = !e.phone
	}
	e.email = r.compares(FieldEmail) && a.email != "" && a.email == b.email
	e.urn = r.compares(FieldURN) && a.urn != "" && a.urn == b.urn
	if !e.duplicate(a, b) {
		return Verdict{}
	}
	return e.verdict()
}

// duplicate holds the rules, for records that do not conflict. docs/ispp-records.md has them as a table.
func (e evidence) duplicate(a, b *Profile) bool {
	if e.urn && (e.place >= sameOutcode || e.name >= overlapping) {
		return true
	}
	contact := e.phone || e.email
	switch {
	case e.place == unplaced:
		return contact && e.name == same && a.name.signature == b.name.signature
	case a.kind == ispp.FSD:
		// One building and one switchboard serve many services, so only the name tells them apart.
		return e.name == same && (e.place >= samePostcode || contact)
	case e.place == sameAddress:
		// Childminders who share a house may share a surname and a telephone too.
		// A club in a nursery's building may be named after it.
		if a.offer.homeBased || b.offer.homeBased || a.offer.isClub() != b.offer.isClub() {
			return e.name >= contained
		}
		// Two titles that each name a setting may be two tenants of one hall. Any
		// other may be the name of the operator, the host or a programme.
		if a.offer.titled != 0 && b.offer.titled != 0 {
			return e.name >= overlapping || e.name == touching && contact
		}
		return e.name >= touching || contact
	case e.name >= contained && contact:
		return true
	case e.place == samePostcode:
		return e.name == same
	case e.place == sameStreet:
		return e.name == same && a.name.signature == b.name.signature && len(a.name.words) > 1
	case e.place == sameOutcode:
		return e.name == same && !e.phonesDiffer && min(len(a.name.words), len(b.name.words)) > 1
	}
	return false
}

func (e evidence) verdict() Verdict {
	v := Verdict{Duplicate: true, Score: int(e.name) + int(e.place)}
	note := func(matched bool, points int, what string) {
		if matched {
			v.Score += points
			v.Matched = append(v.Matched, what)
		}
	}
	note(e.name == same, 0, "same name")
	note(e.name != same && e.name != unlike, 0, "similar name")
	note(e.place == sameAddress, 2, "same address")
	note(e.place == samePostcode, 0, "same postcode")
	note(e.place == sameStreet, 0, "same street")
	note(e.place == sameNumber, 0, "same house number")
	note(e.place == sameOutcode, 0, "same outcode")
	note(e.phone, 2, "same telephone")
	note(e.email, 2, "same email")
	note(e.urn, 10, "same Ofsted URN")
	return v
}

func share[T any](as, bs []T, alike func(a, b T) bool) bool {
	return slices.ContainsFunc(as, func(a T) bool {
		return slices.ContainsFunc(bs, func(b T) bool { return alike(a, b) })
	})
}

func equal[T comparable](a, b T) bool { return a == b }
