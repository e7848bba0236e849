package match_test

import (
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/match"
)

// record reads "title; line, line; postcode; phone", then any of the options
// fsd, withheld, CMR, type=, urn=, uprn=, email=, provider=, subject= and ages=.
func record(text string) match.Record {
	parts := append(strings.Split(text, ";"), "", "", "")
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	s := ispp.Summary{Kind: ispp.ECD, Title: parts[0], AddressVisible: true}
	if parts[1] != "" {
		s.Address.Lines = strings.Split(parts[1], ",")
	}
	outcode, _, full := strings.Cut(parts[2], " ")
	if s.Address.Outcode = outcode; full {
		s.Address.Postcode = parts[2]
	}
	if parts[3] != "" {
		s.Phones = []ispp.Phone{{Number: parts[3]}}
	}
	for _, option := range parts[4:] {
		switch key, value, _ := strings.Cut(option, "="); key {
		case "fsd":
			s.Kind = ispp.FSD
		case "withheld":
			s.AddressVisible = false
		case "CMR":
			s.ProvisionType = key
		case "type":
			s.ChildcareType = value
		case "urn":
			s.OfstedURN = value
		case "uprn":
			s.Address.UPRN = value
		case "email":
			s.Email = value
		case "provider":
			s.ProviderName = value
		case "subject":
			s.Subjects = []ispp.Term{{Name: value}}
		case "ages":
			ages := map[string][2]int{"0-5": {0, 5}, "2-4": {2, 4}, "5-11": {5, 11}}[value]
			s.AgeMin, s.AgeMax = &ages[0], &ages[1]
		}
	}
	return match.Record{Summary: s}
}

type pair struct{ name, a, b string }

const (
	acorns = "Little Acorns Day Nursery; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001"
	jane   = "Jane Okafor; 7 Elm Grove, Leeds; LS6 1AB; 07700 900001; CMR"
	swim   = "Swimming Lessons; Ponds Leisure Centre, 3 Sheaf Street, Sheffield; S1 2BP; 0114 496 0100; fsd"
)

// These pairs are invented and model-labelled.
var duplicates = []pair{
	{"identical", acorns, acorns},
	{"capitals and abbreviations", acorns, "LITTLE ACORNS NURSERY LTD; 12 MILL RD., SHEFFIELD; S2 4AN; 01144960001"},
	{"a new telephone", acorns, "Little Acorns; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0999"},
	{"no postcode", acorns, "Little Acorns Nursery; 12 Mill Road, Sheffield"},
	{"a slip in the postcode", acorns, "Little Acorns Nursery; 12 Mill Road, Sheffield; S2 4NA"},
	{"a slip in the name", acorns, "Little Acrons Nursery; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001"},
	{"a slip in the number", acorns, "Little Acorns; 21 Mill Road, Sheffield; ; 0114 496 0001"},
	{"the operator's name first", acorns, "Sunrise Childcare - Little Acorns; 12 Mill Road, Heeley, Sheffield; S2 4AN"},
	{"the operator's name alone", acorns, "Sunrise Holdings; 12 Mill Road, Sheffield; S2 4AN; +44 114 496 0001"},
	{"a building's name first", acorns, "Little Acorns; The Old Chapel, 12 Mill Road, Sheffield; S2 4AN"},
	{"a building's name alone", acorns, "Little Acorns; The Old Chapel, Mill Road; S2 4AN"},
	{"a unit", acorns, "Little Acorns; Unit 3, 12a Mill Road, Sheffield"},
	{"the number on its own line", acorns, "Little Acorns; 12, Mill Road, Sheffield"},
	{"a range of numbers", acorns, "Little Acorns; 10-14 Mill Road, Sheffield"},
	{"only an outcode", acorns, "Little Acorns Nursery; ; S2"},
	{"no address but the telephone", acorns, "Little Acorns Nursery; ; ; 496 0001"},
	{"words run together", "Tree Tops Nursery; 4 Park Lane, York; YO1 7HH", "Treetops; 4 Park Ln, York; YO1 7HH"},
	{"saints and apostrophes", "St. Mary's Pre-School; 2 St John's Road, Ely; CB7 4AA", "Saint Marys Playgroup; 2 Saint Johns Rd, Ely"},
	{"accents", "Meithrinfa Tŷ Môn; 5 Stryd Fawr, Bangor; LL57 1AA", "Meithrinfa Ty Mon; 5 Stryd Fawr, Bangor; LL57 1AA"},
	{"initials", "Y.M.C.A. Nursery; 1 Peel Street, Hull; HU3 1QR", "YMCA Day Nursery; 1 Peel Street, Hull; HU3 1QR"},
	{"an ampersand", "M & J Day Care; 8 Long Acre, Ely; CB7 4AA", "Fenland Trust: M and J Nursery; 8 Longacre, Ely"},
	{"the name in the address", acorns, "Acorns at Heeley; Acorns at Heeley, 12 Mill Road, Sheffield"},
	{"a corner site", "Little Acorns; 212 Mill Road, Sheffield; ; 0114 496 0001", "Little Acorns; 212 Ash Street, Sheffield; ; 0114 496 0001"},
	{"no house numbers", "The New School; The Avenue, Exminster; EX6 8AT", "New School(The New School); The Avenue, Exeter; EX6 8AT"},
	{"one property reference", acorns + "; uprn=100050", "Little Acorns; Rear of Chapel Yard, Sheffield; S2 4AP; ; uprn=100050"},
	{"renamed, with its URN", acorns + "; urn=EY123456", "Mighty Oaks Nursery; 12 Mill Road, Sheffield; S2 4AN; ; urn=ey 123456"},
	{"a placeholder for a URN", acorns + "; urn=EY123456", acorns + "; urn=000000"},
	{"ages that overlap", acorns + "; ages=0-5", acorns + "; ages=2-4"},
	{"a nursery that runs a club", acorns, "Little Acorns Nursery & Holiday Club; 12 Mill Road, Sheffield; S2 4AN"},
	{"a childminder's initial", jane, "Mrs J. Okafor; 7 Elm Grove, Leeds; LS6 1AB; ; CMR"},
	{"a childminder's surname first", jane, "Okafor, Jane (Childminder); 7 Elm Grove, Leeds; LS6 1AB"},
	{"a childminder's trading name", jane, "Busy Bears; 7 Elm Grove, Leeds; LS6 1AB; ; CMR; provider=Jane Okafor"},
	{"withheld by one", jane, jane + "; withheld"},
	{"withheld by both, with no telephone", "Jane Okafor; ; LS6; ; withheld", jane + "; withheld"},
	{"withheld, with one email", "J Okafor; ; LS6; ; withheld; email=Jane@example.org", jane + "; email=jane@example.org"},
	{"redacted, with a URN", "REDACTED; ; LS6; ; withheld; urn=EY654321", jane + "; urn=EY654321"},
	{"a service twice", swim, "Swimming lesson; 3 Sheaf St, Sheffield; S1 2BP; ; fsd"},
	{"a service with its town", swim, "Sheffield Swimming Lessons; 3 Sheaf Street, Sheffield; S1 2BP; ; fsd"},
	{"a helpline with no address", "Parent Line; ; ; 0808 157 0001; fsd", "The Parent Line; ; ; 08081570001; fsd"},
}

var distinct = []pair{
	{"a nursery and a youth club", acorns, "Mill Road Youth Club; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001"},
	{"both named after the building", "Riverside Nursery; 1 Quay Street, Exeter; EX2 4AN; 01632 960001; type=Childcare",
		"Riverside Youth Centre; 1 Quay Street, Exeter; EX2 4AN; 01632 960001; type=Childcare"},
	{"a club known by its type", acorns, "The Hangout; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001; type=Youth club"},
	{"a club known by its subject", acorns + "; subject=Nurseries", "The Den; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001; subject=Youth clubs"},
	{"a club known by its ages", acorns + "; ages=0-5", "Big Acorns; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001; ages=5-11"},
	{"a nursery's own club", acorns, "Little Acorns Nursery Holiday Club; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001"},
	{"a drop-in at a nursery", acorns, "Little Acorns Stay and Play; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001"},
	{"two clubs at a school", "Oakfield Breakfast Club; 9 School Lane, Ely; CB7 4AA; 01632 960002", "Oakfield After School Club; 9 School Lane, Ely; CB7 4AA; 01632 960002"},
	{"two tenants of a hall", acorns, "Little Stars Pre-school; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0001"},
	{"strangers at one address", acorns, "Jumping Beans; 12 Mill Road, Sheffield; S2 4AN; 0114 496 0555"},
	{"two registrations", acorns + "; urn=EY123456", acorns + "; urn=EY123457"},
	{"childcare and a service", acorns + "; urn=EY123456", acorns + "; urn=EY123456; fsd"},
	{"branches across town", acorns, "Little Acorns Day Nursery; 80 London Road, Sheffield; S2 4LR; 0114 496 0001"},
	{"branches in one long road", acorns, "Little Acorns Day Nursery; 340 Mill Road, Sheffield; S2 5QB; 0114 496 0001"},
	{"branches without postcodes", "Busy Bees; 1 High Street, Leeds; ; 0113 496 0001", "Busy Bees; 1 High Street, York; ; 0113 496 0001"},
	{"branches in two High Streets", "Busy Bees; 1 High Street, London; E15 2AA; 020 7946 0001", "Busy Bees; 1 High Street, London; N8 7AA; 020 7946 0001"},
	{"branches in a Road and a Lane", acorns, "Little Acorns Day Nursery; 12 Mill Lane, Sheffield; S2 3BB; 0114 496 0001"},
	{"branches north and south", "Busy Bees; 1 North Street, York; ; 01632 960003", "Busy Bees; 1 South Street, York; ; 01632 960003"},
	{"branches without numbers", "Busy Bees; Village Hall, Kenn; EX6 7UE; 01632 960003", "Busy Bees; Village Hall, Starcross; EX6 8PA; 01632 960003"},
	{"branches under one URN", acorns + "; urn=EY123456", "Little Acorns; 80 London Road, Sheffield; S2 4LR; ; urn=EY123456"},
	{"numbered branches next door", "Tiny Toes 1; 10 Mill Road, Ely; CB7 4AA; 01632 960004", "Tiny Toes II; 14 Mill Road, Ely; CB7 4AA; 01632 960004"},
	{"childminders in one street", jane, "Priya Shah; 9 Elm Grove, Leeds; LS6 1AB; 07700 900002; CMR"},
	{"childminders who share a forename", jane, "Jane Whitlow; 9 Elm Grove, Leeds; LS6 1AB; ; CMR"},
	{"sisters next door, with an agency's telephone", jane, "Ada Okafor; 9 Elm Grove, Leeds; LS6 1AB; 07700 900001; CMR"},
	{"a couple in one house", jane, "Tom Okafor; 7 Elm Grove, Leeds; LS6 1AB; 07700 900001; CMR"},
	{"a couple by their initials", "J Okafor; 7 Elm Grove, Leeds; LS6 1AB; ; CMR", "T Okafor; 7 Elm Grove, Leeds; LS6 1AB; ; CMR"},
	{"childminders in two flats", "Jane Okafor; Flat 1, 7 Elm Grove; LS6 1AB; ; CMR", "Priya Shah; Flat 2, 7 Elm Grove; LS6 1AB; ; CMR"},
	{"namesakes in one outcode", jane + "; withheld", "Jane Okafor; ; LS6; 07700 900002; withheld"},
	{"namesakes in two outcodes", jane + "; withheld", "Jane Okafor; ; LS7; ; withheld"},
	{"two redacted names", "REDACTED; ; LS6; ; withheld", "REDACTED; ; LS6; ; withheld"},
	{"two untitled childminders", "Childminder; ; LS6; 07700 900001; withheld", "Childminder; ; LS6; 07700 900001; withheld"},
	{"a placeholder for a telephone", "Busy Bees; ; ; 0000 0000000", "Busy Bees; ; ; 0000 0000000"},
	{"two services in a centre", swim, "Junior Football; Ponds Leisure Centre, 3 Sheaf Street, Sheffield; S1 2BP; 0114 496 0100; fsd"},
	{"a service and its variant", swim, "Adult Swimming Lessons; Ponds Leisure Centre, 3 Sheaf Street, Sheffield; S1 2BP; 0114 496 0100; fsd"},
	{"two scout groups", "1st Kenn Scouts; The Hut, Kenn; EX6 7UE; ; fsd", "2nd Kenn Scouts; The Hut, Kenn; EX6 7UE; ; fsd"},
	{"one service at two pools", swim, "Swimming Lessons; 60 Penistone Road, Sheffield; S6 2AN; 0114 496 0100; fsd"},
	{"services that point at one nursery", swim + "; urn=EY123456", "Baby Massage; 3 Sheaf Street, Sheffield; S1 2BP; ; fsd; urn=EY123456"},
}

func TestBritishCases(t *testing.T) {
	for want, pairs := range map[bool][]pair{true: duplicates, false: distinct} {
		for _, p := range pairs {
			t.Run(p.name, func(t *testing.T) {
				if got := match.DefaultRules().Compare(record(p.a), record(p.b)); got.Duplicate != want {
					t.Errorf("got %#v, want duplicate = %v", got, want)
				}
			})
		}
	}
}

func TestAVerdictSaysWhatMatched(t *testing.T) {
	got := match.DefaultRules().Compare(record(acorns), record(acorns)).String()
	if want := "same name, same address and same telephone"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGuessingAWithheldAddressShowsNothing(t *testing.T) {
	held := record(jane + "; withheld")
	for _, title := range []string{"Jane Okafor", "Okafor", "Somebody Else"} {
		for _, phone := range []string{"", "07700 900001", "07700 900002"} {
			right := match.DefaultRules().Compare(held, record(title+"; 7 Elm Grove, Leeds; LS6 1AB; "+phone))
			wrong := match.DefaultRules().Compare(held, record(title+"; 90 Ash Road, Leeds; LS6 3ZZ; "+phone))
			if right.Score != wrong.Score || right.String() != wrong.String() {
				t.Errorf("%s, %s: the right address gives %#v and a wrong one %#v", title, phone, right, wrong)
			}
		}
	}
}

func TestDistanceDecidesBetweenPostcodesThatDiffer(t *testing.T) {
	a, b := record("Busy Bees; 1 High Street, Devon; EX6 7UE"), record("Busy Bees; 1 High Street, Devon; EX6 8PA")
	a.Position = &match.Position{Lat: 50.66, Lon: -3.53}
	for lon, want := range map[float64]bool{-3.525: true, -3.45: false} {
		b.Position = &match.Position{Lat: 50.66, Lon: lon}
		if got := match.DefaultRules().Compare(a, b); got.Duplicate != want {
			t.Errorf("at longitude %v: got %#v, want duplicate = %v", lon, got, want)
		}
	}
}

func TestAFieldLeftOutIsNotEvidence(t *testing.T) {
	a, b := record(acorns+"; urn=EY123456"), record(acorns+"; urn=EY123457")
	if got := (match.Rules{Fields: []match.Field{match.FieldName, match.FieldAddress}}).Compare(a, b); got.String() != "same name and same address" {
		t.Errorf("without URNs and telephones, got %#v", got)
	}
	if got := (match.Rules{}).Compare(a, a); got.Duplicate {
		t.Errorf("with no fields, got %#v", got)
	}
	for _, bad := range []match.Rules{{Fields: []match.Field{"colour"}}, {MaxMiles: -1}} {
		if bad.Validate() == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}
