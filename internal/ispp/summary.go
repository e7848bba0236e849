package ispp

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Summary is what a record is searched, sorted, placed and matched by. It is plain data.
type Summary struct {
	Kind             Kind
	Identifier       string
	Title            string // DC.Title, or failing that ProviderName
	ProviderName     string // who runs it: for an FSD, the title of its ServiceProvider
	Publisher        string
	Description      string
	OtherInformation string // an FSD's Notes
	Eligibility      string
	Keywords         []string
	Text             []string // the other prose worth a word search; never the address

	Subjects         []Term
	AccessChannels   []Term
	Languages        []Term // those spoken, which only an FSD lists
	ReferralCriteria []Term
	Flags            []Flag
	Vacancies        bool
	AgeMin, AgeMax   *int      // whole years; nil when not given
	Modified         time.Time // DC.Date.Modified, or failing that Created; in UTC

	ChildcareType string
	ProvisionType string // CMR, HCR, CCD, CCN or empty
	OfstedURN     string // an ECD's own; in an FSD, that of a related ECD

	AddressVisible bool
	Address        Address
	Phones         []Phone // the main one first
	Fax            string
	Email          string
	EmailType      string // work, home or empty
	Website        string
}

// Term is a value from a controlled list.
type Term struct{ ID, Name string }

// Phone is a number as it was sent. Type is telephone, mobile, minicom or freephone.
type Phone struct{ Number, Type string }

// Flag is a provision that searchers can ask for, spelt as the search index spells it.
type Flag string

const (
	WheelChairAccess Flag = "WheelChairAccess"
	SpecialNeeds     Flag = "SpecialNeeds"
	SchoolPickup     Flag = "SchoolPickup"
	DietaryNeeds     Flag = "DietaryNeeds"
)

// Summary describes the record as it was sent, withheld address included.
// Anything that the public can reach must come from d.Public().Summary().
func (d *Document) Summary() Summary {
	root := d.root
	s := Summary{
		Kind:           d.kind,
		Identifier:     d.Identifier(),
		Title:          oneLine(root.child("DC.Title")),
		Publisher:      oneLine(root.child("DC.Publisher")),
		Description:    root.child("Description", "DC.Description").value(),
		Keywords:       values(root.all("eGMS.Keyword")),
		Subjects:       terms(root.all("DC.Subject")),
		Modified:       instant(cmp.Or(root.child("DC.Date.Modified"), root.child("DC.Date.Created")).value()),
		AddressVisible: !d.Withheld(),
	}
	if d.kind == ECD {
		s.readChildcare(root)
	} else {
		s.readService(root)
	}
	s.Title = cmp.Or(s.Title, s.ProviderName)
	return s
}

func (s *Summary) readChildcare(root *node) {
	details := root.child("ProviderDetails")
	s.ProviderName = oneLine(details.child("ProviderName"))
	s.OtherInformation = details.child("OtherInformation").value()
	s.ChildcareType = oneLine(details.child("ChildcareType"))
	s.ProvisionType = details.child("ProvisionType").value()
	s.OfstedURN = cmp.Or(details.child("OfstedURN").value(), strings.TrimSpace(details.child("RegistrationDetails").attr("RegistrationId")))
	s.Vacancies = isTrue(details.child("ImmediateVacancies").value())
	s.readFlags(details)
	s.readProse(root, "DCTerms.Audience", "DC.Subject")
	s.readProse(details, "ChildcarePeriods", "ChildcareTimes", "TimesOfFundedPlaces", "CostDetails", "Pickups",
		"FutureVacancyDetails", "SpecialProvisions", "Facilities", "QualityAwards")

	var from, to []int
	for _, band := range details.child("ChildcareAges").all("ChildcareAge") {
		from, to = append(from, number(band.child("AgeFrom").value())), append(to, number(band.child("AgeTo").value()))
	}
	if from != nil {
		s.AgeMin, s.AgeMax = new(slices.Min(from)), new(slices.Max(to))
	}

	for _, contact := range []*node{details.child("SettingDetails"), details.child("ContactDetails")} {
		if s.Address.Lines == nil && s.Address.Outcode == "" {
			s.Address = readAddress(contact.child("PostalAddress"))
			s.Address.Outcode = cmp.Or(s.Address.Outcode, contact.child("PostcodeOutcode").value())
		}
		phone, phoneType := contact.child("TelephoneNumber"), "telephone"
		if phone.attr("TelMobile") == "yes" {
			phoneType = "mobile"
		}
		s.addPhone(phone, phoneType)
		s.Fax = cmp.Or(s.Fax, contact.child("FaxNumber", "FaxNationalNumber").value())
		s.readOnline(contact)
	}
}

func (s *Summary) readService(root *node) {
	s.ProviderName = oneLine(root.child("ServiceProvider", "DC.Title"))
	s.OtherInformation = root.child("Notes").value()
	s.Eligibility = root.child("EligibilityCriteria").value()
	s.OfstedURN = root.child("OfstedURN").value()
	s.AccessChannels = terms(root.all("AccessChannel"))
	s.Languages = terms(root.all("LanguageSpoken"))
	s.ReferralCriteria = terms(root.child("ReferralCriteria").all("Criteria"))
	s.AgeMin, s.AgeMax = years(root.child("SuitableAgeRange", "From")), years(root.child("SuitableAgeRange", "To"))
	s.readFlags(root)
	s.readProse(root, "DC.Subject", "DC.Type", "Availability", "SuitableAgeRange", "Accreditation", "Facility", "LanguageSpoken",
		"ReferralCriteria", "ReferralProcedures", "SpecialProvisions", "DisabledAccess", "LeisureCardInformation",
		"PPAYPCategory", "WaitingList", "CostDetails")

	for _, contact := range slices.Concat(serviceContacts(root), serviceContacts(root.child("ServiceProvider"))) {
		if s.Address.Lines == nil && s.Address.Outcode == "" {
			s.Address = readAddress(contact.child("Address"))
		}
		for _, phone := range contact.all("ContactNumber") {
			if phone.attr("Type") == "fax" {
				s.Fax = cmp.Or(s.Fax, phone.child("TelNationalNumber").value())
			} else {
				s.addPhone(phone, phone.attr("Type"))
			}
		}
		s.readOnline(contact)
	}
}

// serviceContacts returns a service's own contact details, then its main contact's, then the rest.
func serviceContacts(service *node) []*node {
	var main, others []*node
	for _, contact := range service.all("Contact") {
		if isTrue(contact.attr("MainContact")) {
			main = append(main, contact.child("ContactDetails"))
		} else {
			others = append(others, contact.child("ContactDetails"))
		}
	}
	return slices.Concat(service.all("ContactDetails"), main, others)
}

// maxPhones keeps a summary small, whatever the record lists.
const maxPhones = 10

func (s *Summary) addPhone(phone *node, phoneType string) {
	digits := phone.child("TelNationalNumber").value()
	if digits != "" && len(s.Phones) < maxPhones && !slices.ContainsFunc(s.Phones, func(p Phone) bool { return p.Number == digits }) {
		s.Phones = append(s.Phones, Phone{digits, phoneType})
	}
}

func (s *Summary) readOnline(contact *node) {
	if address := contact.child("EmailAddress", "EmailAddress").value(); s.Email == "" && address != "" {
		s.Email, s.EmailType = address, contact.child("EmailAddress").attr("EmailUsage")
	}
	s.Website = cmp.Or(s.Website, contact.child("WebsiteAddress").value())
}

func (s *Summary) readFlags(n *node) {
	add := func(flag Flag, path ...string) {
		if isTrue(n.child(path...).attr("HasProvision")) {
			s.Flags = append(s.Flags, flag)
		}
	}
	add(WheelChairAccess, "SpecialProvisions", "WheelchairAccess")
	add(SpecialNeeds, "SpecialProvisions", "SpecialNeeds")
	add(SchoolPickup, "Pickups")
	add(DietaryNeeds, "SpecialProvisions", "SpecialDiet")
}

func (s *Summary) readProse(parent *node, names ...string) {
	for _, child := range parent.children {
		if slices.Contains(names, child.name.Local) {
			s.Text = append(s.Text, child.prose()...)
		}
	}
}

// prose gathers the free text in an element, leaving out numbers and dates.
func (n *node) prose() (texts []string) {
	n.walk(func(n *node) {
		if text := cmp.Or(n.value(), n.attr("ItemName")); text != "" && n.typ.derivesFrom(xsString) {
			texts = append(texts, text)
		}
	})
	return texts
}

func oneLine(n *node) string { return strings.Join(strings.Fields(n.value()), " ") }

func values(nodes []*node) []string {
	var texts []string
	for _, n := range nodes {
		if text := n.value(); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

func terms(nodes []*node) []Term {
	var list []Term
	seen := map[string]bool{"": true}
	for _, n := range nodes {
		if id := strings.TrimSpace(n.attr("Id")); !seen[id] {
			seen[id] = true
			list = append(list, Term{id, cmp.Or(strings.TrimSpace(n.attr("ItemName")), n.value())})
		}
	}
	return list
}

// years rounds an FSD's age down. The schema allows any 32-bit number in each part.
func years(age *node) *int {
	if age == nil || len(age.children) == 0 {
		return nil
	}
	const oldest = 150
	return new(min(max(number(age.child("Years").value())+number(age.child("Months").value())/12, 0), oldest))
}

var earliest, latest = time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC)

// instant reads a valid xs:dateTime, taking one with no zone as UTC. It keeps to
// the years 1 to 9999, which are all that JSON and OAI-PMH can carry.
func instant(dateTime string) time.Time {
	switch {
	case strings.HasPrefix(dateTime, "-"):
		return earliest
	case strings.Index(dateTime, "-") > len("9999"):
		return latest
	}
	startOfDay := strings.Replace(dateTime, "T24:", "T00:", 1)
	t, err := time.Parse(time.RFC3339, startOfDay)
	if err != nil {
		t, _ = time.Parse(time.RFC3339, startOfDay+"Z")
	}
	if startOfDay != dateTime {
		t = t.Add(24 * time.Hour)
	}
	switch {
	case t.Before(earliest):
		return earliest
	case t.After(latest):
		return latest
	}
	return t.UTC()
}
