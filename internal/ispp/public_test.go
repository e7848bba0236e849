package ispp_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/ispp"
)

// withheld starts a record at the given address lines, in S2 4AN.
func withheld(t testing.TB, address ...string) *ispp.Builder {
	b := parse(t, creche).Edit().Set("ProviderDetails/ConsentVisibleAddress", "0")
	for i, line := range address {
		b.Set(fmt.Sprintf("%sLine[%d]", lines, i+1), line)
	}
	return b
}

// public returns the public form, having checked that it is valid.
func public(t testing.TB, b *ispp.Builder) *ispp.Document {
	t.Helper()
	return parse(t, string(build(t, b).Public().XML()))
}

func TestARecordWithConsentIsItsOwnPublicForm(t *testing.T) {
	if doc := parse(t, creche); doc.Withheld() || doc.Public() != doc {
		t.Error("it was changed")
	}
}

func TestAWithheldAddressIsInNoPartOfThePublicForm(t *testing.T) {
	const contact, details = "ProviderDetails/ContactDetails/", "ProviderDetails/"
	const structured = contact + "PostalAddress/BS7666Address/"
	b := withheld(t, "Quince Cottage", "12 Acacia Avenue", "Norfolk Park", "Sheffield").
		Set(setting+"PostalAddress/UniquePropertyReferenceNumber", "1000507").Set(setting+"PostalAddress/WalkSort", "55667788").
		Set(structured+"PAON/StartRange/Number", "9").Set(structured+"StreetDescription", "Zebra Crescent").Set(structured+"Locality", "Yarlby").
		Set(structured+"PostCode", "LS6 1AB").Set(structured+"UniqueStreetReferenceNumber", "3344556").
		Set("DC.Title", "Acacia Avenue Childminding").Set("DC.Identifier", "cm-s24an").Set("DC.Identifier/@Href", "https://example.org/12-acacia-ave").
		Set("Description/DC.Description", "At Quince Cottage").Set("Description/DC.Description/@Format", "plain").
		Set("Description/DescriptionFormatted", "%41cacia").Set("Description/DescriptionFormatted/@Format", "html").
		Set("Description/DescriptionFormatted/@Refines", "DC.Description").
		Set("DC.Subject/@Id", "1").Set("DC.Subject/@ItemName", "zebra cres").Set("DC.Subject/@ListName", "Local").Set("eGMS.Keyword", "ls61ab").
		Set(setting+"EmailAddress/EmailAddress", "jane12acaciaavenue@example.org").Set(setting+"WebsiteAddress", "https://example.org/?q=S2%204AN").
		Set(setting+"TelephoneNumber/TelNationalNumber", "07700 900001").Set(contact+"EmailAddress/EmailAddress", "jane@example.org").
		Set(contact+"ContactName", "Jane, 9 Zebra Crescent, Yarlby").Set(details+"CISID", "1000507").
		Set(details+"Facilities", "Street 3344556, walk 55667788").Set(details+"OfstedURN", "SC123456")
	doc := public(t, b)
	s := doc.Summary()
	summary, _ := json.Marshal(s)
	if leak := regexp.MustCompile(`(?i)cacia|quince|zebra|yarlby|norfolk|4an|1ab|1000507|3344556|55667788`).Find(append(summary, doc.XML()...)); leak != nil {
		t.Errorf("%s is in %s", leak, doc.XML())
	}
	if diff := cmp.Diff(ispp.Address{Outcode: "S2"}, s.Address); diff != "" || s.AddressVisible {
		t.Errorf("visible = %v\n%s", s.AddressVisible, diff)
	}
	if s.Title != "[withheld] Childminding" || s.Email != "jane@example.org" || s.Phones[0].Number != "07700 900001" || s.OfstedURN != "SC123456" {
		t.Errorf("too much was taken: %s", summary)
	}
	if original := build(t, b); original.Public() == original || original.Summary().Address.Postcode != "S2 4AN" {
		t.Error("the original lost its address")
	}
}

func TestFreeTextLosesTheAddressAndNothingElse(t *testing.T) {
	// Braces mark what must go.
	for address, texts := range map[string][]string{
		"12 Acacia Avenue|Heeley|Sheffield": {
			"Find me at {12 Acacia Avenue, Heeley, Sheffield S2 4AN}. Knock loudly.",
			"On {ACACIA AVE}., by the park", "{No. 12a,\nacacia\u00a0avenue} is mine", "{12 Acacia} is blue", "Ring at {number 12}",
			"{Ácacia-Avenue}", "{Acacia&nbsp;Avenue}", "{12Acacia Avenue}", "In {s2 4an}", "In {S 2 4 A N}", "Sector {S2 4}", "Next to {s2 5zz}",
			"Moving to {LS6 1AB}", "Formerly at {3 Old Mill Lane}", "At {53.37012}, {-1.46234}", "Grid {SK 3571 8612}", "At {435712, 386123}",
			"At {53°22'12\"}N", "{///filled.count.soap}", "Code {9C5W9GCQ+2V}", "See {https://maps.app.goo.gl/AbCd} first", "{UPRN: 100050123}",
			"Sheffield City Council, S2. 12 places in Heeley, KS1 2nd term, £4.50, 07700 900001, an acacia tree.",
		},
		"4 Church St|Ely":                     {"After church starts", "In {Church Street}"},
		"Flat 2|St. Mary's Road|Ely":          {"{Flat 2, Saint Marys Rd}", "St Mary's School"},
		"7|Woodside|Ely":                      {"Along {Woodside}"},
		"7|Woodside":                          {"Along {Woodside}"},
		"Rose Cottage|Woodside|Kenn":          {"{Rose Cottage}, near Kenn", "Along {Woodside}"},
		"1 Rose Court|Woodside|Ely":           {"Along {Woodside}", "Ely Council"},
		"Ivy House 3 Elm Grove Ely|S2 4AN":    {"{Ivy House}", "{Elm Grove}", "Ely Council"},
		"The Old Rectory|Ely":                 {"At {the Old Rectory}", "{Old Rectory} garden"},
		"The Laurels|The Green|Ely":           {"At {Laurels}", "A green door"},
		"3 Park View Road|Ely":                {"{Park View Rd}"},
		"3 Green Lane West|Ely":               {"{Green Lane}"},
		"Sample Childcare|5 The Avenue|Leeds": {"Sample Childcare is on {the Avenue}"},
	} {
		for _, marked := range texts {
			text := strings.NewReplacer("{", "", "}", "").Replace(marked)
			want := regexp.MustCompile(`\{[^}]*\}(, \{[^}]*\})?`).ReplaceAllString(marked, "[withheld]")
			got := public(t, withheld(t, strings.Split(address, "|")...).Set("ProviderDetails/OtherInformation", text)).Summary().OtherInformation
			if got != want {
				t.Errorf("at %s:\n got %q\nwant %q", address, got, want)
			}
		}
	}
}

func TestRedactionKeepsWithinTheSchemasLengths(t *testing.T) {
	const registration = "ProviderDetails/RegistrationDetails/"
	doc := public(t, withheld(t).Set(registration+"@RegistrationId", "reference no. S2 4AN").
		Set(registration+"RegistrationDate", "2020-01-01").Set(registration+"RegistrationConditions", "").
		Set(registration+"RegistrationTypes/RegistrationType", "EYR").Set(registration+"RegistrationStatus/RegistrationStatus", "ACTV").
		Set(registration+"RegistrationStatus/RegistrationStatusStartDate", "2020-01-01"))
	if got := doc.Summary().OfstedURN; got != "[withheld]" {
		t.Errorf("got %q", got)
	}
}

func TestAClaimedTypeDoesNotShieldAnAddress(t *testing.T) {
	doc := parse(t, edited("true", "false", "<ProviderName>Sample Childcare", `<ProviderName xmlns:i="http://www.w3.org/2001/XMLSchema-instance" `+
		`xmlns:b="http://www.govtalk.gov.uk/people/bs7666" i:type="b:PostCodeType">S2 4AN`))
	if got := parse(t, string(doc.Public().XML())).Summary().ProviderName; got != "[withheld]" {
		t.Errorf("got %q", got)
	}
}
