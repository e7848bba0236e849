package match

import (
	"strings"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/words"
)

// Profile is a record reduced to what is compared, for callers that compare it often.
type Profile struct {
	// Position may be set later, as a gazetteer arrives. Keys do not depend on it.
	Position *Position

	kind   ispp.Kind
	name   name
	owner  name // a childminder's own, when the title is her business's
	place  place
	offer  offer
	phones []string
	email  string
	urn    string
}

// Prepare reads a record. Of a withheld address it keeps only the outcode, so no
// verdict can tell a sender whether they have guessed the rest.
func Prepare(rec Record) *Profile {
	s := rec.Summary
	if !s.AddressVisible {
		s.Address = ispp.Address{Outcode: s.Address.Outcode}
	}
	p := &Profile{Position: rec.Position, kind: s.Kind, name: readName(s.Title, s.Kind), place: readPlace(s.Address, s.Title)}
	if s.Kind == ispp.ECD {
		p.offer = readOffer(s)
		p.urn = identifying(strings.Join(words.Split(s.OfstedURN), ""), 6)
		if p.offer.homeBased && s.ProviderName != s.Title {
			p.owner = readName(s.ProviderName, s.Kind)
		}
	}
	p.offer.ages = readAges(s)
	const mostPhones = 3
	for _, phone := range s.Phones[:min(len(s.Phones), mostPhones)] {
		digits := strings.TrimLeft(strings.Join(words.Split(phone.Number), ""), "0")
		if identifying(digits, localDigits) != "" {
			p.phones = append(p.phones, digits)
		}
	}
	if strings.Contains(s.Email, "@") {
		p.email = strings.ToLower(s.Email)
	}
	return p
}

// localDigits is how much of a telephone number must be there to compare it.
const localDigits = 7

// identifying returns a reference, or nothing for a placeholder such as N/A or 000000.
func identifying(ref string, shortest int) string {
	digits := strings.TrimLeft(ref, letters)
	if len(ref) < shortest || digits == "" || strings.Trim(digits, "0") == "" || strings.Trim(digits, "9") == "" {
		return ""
	}
	return ref
}
