package ispp_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/sample"
)

func TestSummariesOfThePublishedSamples(t *testing.T) {
	type facts struct {
		Kind                            ispp.Kind
		Identifier, Postcode, URN, Date string
		Lines, Subjects, Phones         int
		Flags                           []ispp.Flag
		Ages                            []*int
		Vacancies, Fax, Email           bool
	}
	usual := []ispp.Flag{ispp.WheelChairAccess, ispp.SpecialNeeds, ispp.DietaryNeeds}
	for name, want := range map[string]facts{
		"ecd-evince-devon-nursery.xml": {ispp.ECD, "443", "EX6 8AT", "", "2011-01-17", 4, 7, 1, usual, []*int{new(3), new(7)}, true, true, true},
		"ecd-tribal-conformance.xml": {ispp.ECD, "_V6", "S34 2UG", "AA-098765", "2008-12-04", 4, 1, 1,
			slices.Insert(slices.Clone(usual), 2, ispp.SchoolPickup), []*int{nil, nil}, true, true, true},
		"fsd-tribal-conformance.xml": {ispp.FSD, "_01", "S2 4AN", "", "2008-12-03", 5, 1, 4, usual, []*int{new(5), new(7)}, false, true, true},
	} {
		s := parse(t, sharedSample(t, name)).Summary()
		got := facts{s.Kind, s.Identifier[len(s.Identifier)-3:], s.Address.Postcode, s.OfstedURN, s.Modified.Format(time.DateOnly),
			len(s.Address.Lines), len(s.Subjects), len(s.Phones), s.Flags, []*int{s.AgeMin, s.AgeMax}, s.Vacancies, s.Fax != "", s.Email != ""}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestParticulars(t *testing.T) {
	const inspection = "ProviderDetails/RegistrationDetails/LastInspection/Inspection"
	childcare, err := parse(t, sharedSample(t, "ecd-tribal-conformance.xml")).Edit().
		Set(inspection+"Type", "Full").Set(inspection+"Date", "2026-05-13+01:00").Set(inspection+"OverallJudgementDescription", "Good").Build()
	if err != nil {
		t.Fatal(err)
	}
	ecd, fsd := childcare.Particulars(), parse(t, sharedSample(t, "fsd-tribal-conformance.xml")).Particulars()
	for _, c := range []struct{ got, start string }{
		{ecd.Times, "07:45 to 16:45\n"}, {ecd.Costs, "£35.00 per week\n"}, {ecd.Inspection, "Good, 13 May 2026"},
		{fsd.Times, "Monday from 12:30 until 14:45\nTuesday"}, {fsd.Referral, "Self referral\n"}, {fsd.Languages, "English"},
	} {
		if !strings.HasPrefix(c.got, c.start) {
			t.Errorf("got %q, want it to start %q", c.got, c.start)
		}
	}
	if got := parse(t, creche).Particulars(); got != (ispp.Particulars{}) {
		t.Errorf("a record with none gives %+v", got)
	}
}

func TestASummaryFindsTheAddressInEachForm(t *testing.T) {
	const structured = "Contact/ContactDetails/Address/BS7666Address/"
	service := sample.New(1, nil).FSD(1).Edit().Remove("ContactDetails").
		Set(structured+"SAON/Description", "Flat").Set(structured+"SAON/StartRange/Number", "2").
		Set(structured+"PAON/StartRange/Number", "010").Set(structured+"PAON/EndRange/Number", "12").Set(structured+"PAON/EndRange/Suffix", "A").
		Set(structured+"StreetDescription", "Mill Road").Set(structured+"Town", "Ely").Set(structured+"PostTown", "Ely").
		Set(structured+"PostCode", "CB7 4AA").Set(structured+"UniquePropertyReferenceNumber", "0077").
		Set("Contact/ContactDetails/Address/GridReference/X", "554000").Set("Contact/ContactDetails/Address/GridReference/Y", "280000")
	for b, want := range map[*ispp.Builder]ispp.Address{
		service: {Lines: []string{"Flat 2", "10-12A Mill Road", "Ely"}, Postcode: "CB7 4AA", Outcode: "CB7", UPRN: "77", Grid: &ispp.GridReference{Easting: 554000, Northing: 280000}},
		parse(t, creche).Edit().Remove(lines+"PostCode").Set(lines+"Line[2]", "Leeds ls61ab"): {
			Lines: []string{"12 Acacia Avenue", "Leeds ls61ab"}, Postcode: "LS6 1AB", Outcode: "LS6"},
		parse(t, creche).Edit().Remove(setting+"PostalAddress").Set("ProviderDetails/ContactDetails/PostcodeOutcode", "N8"): {Outcode: "N8"},
	} {
		if diff := cmp.Diff(want, build(t, b).Summary().Address); diff != "" {
			t.Error(diff)
		}
	}
}

func TestEveryValidDateGivesATimeThatCanBeStored(t *testing.T) {
	for sent, want := range map[string]string{
		"2026-06-01T00:30:00+01:00": "2026-05-31T23:30:00Z",
		"2026-12-31T24:00:00":       "2027-01-01T00:00:00Z",
		"-0044-03-15T12:00:00":      "0001-01-01T00:00:00Z",
		"0001-01-01T00:00:00+14:00": "0001-01-01T00:00:00Z",
		"12026-01-01T00:00:00":      "9999-12-31T23:59:59Z",
		"9999-12-31T24:00:00":       "9999-12-31T23:59:59Z",
	} {
		s := build(t, parse(t, creche).Edit().Set("DC.Date.Modified", sent)).Summary()
		if _, err := json.Marshal(s); err != nil || s.Modified.Format(time.RFC3339) != want {
			t.Errorf("%s: got %v, %v; want %s", sent, s.Modified, err, want)
		}
	}
}

func TestAnAccentTypedSeparatelyIsSearchedAsOneLetter(t *testing.T) {
	if got, want := parse(t, edited("è", "e\u0300")).Summary().Title, parse(t, creche).Summary().Title; got != want {
		t.Errorf("got %+q, want %+q", got, want)
	}
}
