package pages

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

func address(s ispp.Summary) string {
	a := s.Address
	switch {
	case len(a.Lines) > 0 || a.Postcode != "":
		return strings.Trim(strings.Join(append(slices.Clone(a.Lines), a.Postcode), ", "), ", ")
	case !s.AddressVisible && a.Outcode != "":
		return a.Outcode + " area (address withheld)"
	case !s.AddressVisible:
		return "Address withheld"
	}
	return a.Outcode
}

func ages(s ispp.Summary) string {
	switch {
	case s.AgeMin != nil && s.AgeMax != nil:
		return fmt.Sprintf("%d to %d", *s.AgeMin, *s.AgeMax)
	case s.AgeMin != nil:
		return fmt.Sprintf("%d and over", *s.AgeMin)
	case s.AgeMax != nil:
		return fmt.Sprintf("up to %d", *s.AgeMax)
	}
	return ""
}

var flagNames = map[ispp.Flag]string{
	ispp.WheelChairAccess: "Wheelchair access", ispp.SpecialNeeds: "Special needs",
	ispp.SchoolPickup: "School pick-up", ispp.DietaryNeeds: "Special diets",
}

func flagName(flag ispp.Flag) string { return flagNames[flag] }

func kindName(kind ispp.Kind) string {
	if kind == ispp.ECD {
		return "Childcare"
	}
	return "Family service"
}

func sourceName(l aggregator.Listing) string {
	return cmp.Or(l.Owner.Title, strings.ReplaceAll(l.Source, "_", " "))
}

type tag struct{ Text, Class string }

func stateTag(state store.State) tag {
	return map[store.State]tag{
		store.Indexed: {"Published", "good"}, store.Duplicate: {"Duplicate, not published", "warn"},
		store.Removed: {"Removed", "bad"}, store.Held: {"Removed and held", "bad"},
	}[state]
}

// fact is a line of a record's details.
type fact struct{ Name, Value, Link string }

// factsOf always lists the same names, so that two records can be set side by side.
func factsOf(s ispp.Summary, p ispp.Particulars) []fact {
	var phones, subjects, provides []string
	for _, phone := range s.Phones {
		phones = append(phones, phone.Number)
	}
	for _, subject := range s.Subjects {
		subjects = append(subjects, subject.Name)
	}
	for _, flag := range s.Flags {
		provides = append(provides, flagName(flag))
	}
	email := fact{Name: "Email", Value: s.Email}
	if strings.Contains(s.Email, "@") && !strings.ContainsAny(s.Email, "?&%, ") {
		email.Link = "mailto:" + s.Email
	}
	return []fact{
		{Name: "Type", Value: cmp.Or(s.ChildcareType, kindName(s.Kind))},
		{Name: "Run by", Value: s.ProviderName},
		{Name: "Address", Value: address(s)},
		{Name: "Telephone", Value: strings.Join(phones, ", ")},
		email,
		{Name: "Website", Value: s.Website, Link: webLink(s.Website)},
		{Name: "Ages", Value: ages(s)},
		{Name: "Opening times", Value: p.Times},
		{Name: "Funded places", Value: p.FundedTimes},
		{Name: "Costs", Value: p.Costs},
		{Name: "Vacancies", Value: p.Vacancies},
		{Name: "Who can use it", Value: s.Eligibility},
		{Name: "Referrals", Value: p.Referral},
		{Name: "Offers", Value: strings.Join(provides, ", ")},
		{Name: "Pick-ups", Value: p.Pickups},
		{Name: "Facilities", Value: p.Facilities},
		{Name: "Languages", Value: p.Languages},
		{Name: "Getting there", Value: p.Travel},
		{Name: "Subjects", Value: strings.Join(subjects, ", ")},
		{Name: "Ofsted number", Value: s.OfstedURN},
		{Name: "Last inspection", Value: p.Inspection},
		{Name: "More information", Value: s.OtherInformation},
		{Name: "Last updated", Value: s.Modified.Format("2 January 2006")},
	}
}

// webLink returns nothing for text that is not a web address. Senders often leave out the scheme.
func webLink(text string) string {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || !strings.Contains(u.Hostname(), ".") || u.User != nil {
		return ""
	}
	return u.String()
}
