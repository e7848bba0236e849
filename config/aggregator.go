package config

import (
	"errors"
	"fmt"
	"net/mail"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/ispp/match"
)

const defaultAttribution = "Contains OS data © Crown copyright and database right. Contains Royal Mail data © Royal Mail copyright and database right. " +
	"Contains National Statistics data © Crown copyright and database right."

// Aggregator is the settings of `lodge ispp serve`. None is required.
type Aggregator struct {
	Site
	// Name heads the pages, and AdminEmail is given to harvesters.
	Name, AdminEmail string
	// Attribution is shown wherever the finder has used the gazetteer.
	Attribution string
	Duplicates  match.Rules
}

func (a *Aggregator) settings(dir string) []setting {
	a.Duplicates = match.DefaultRules()
	return append(a.Site.settings("aggregator", "127.0.0.1:8700", dir),
		setting{"aggregator.name", "Family information directory", name(&a.Name)},
		setting{"aggregator.admin_email", "nobody@example.invalid", a.adminEmail},
		setting{"aggregator.attribution", defaultAttribution, func(value string) error { a.Attribution = value; return nil }},
		setting{"aggregator.duplicates.fields", "", a.duplicateFields},
		setting{"aggregator.duplicates.max_miles", "", a.duplicateMiles})
}

func (a *Aggregator) adminEmail(value string) error {
	// OAI-PMH wants a dot in the domain.
	_, domain, _ := strings.Cut(value, "@")
	if parsed, err := mail.ParseAddress(value); err != nil || parsed.Address != value || !strings.Contains(domain, ".") {
		return errors.New("must be one email address, such as helpdesk@example.gov.uk")
	}
	a.AdminEmail = value
	return nil
}

func (a *Aggregator) duplicateFields(value string) error {
	if a.Duplicates.Fields = nil; strings.EqualFold(value, "none") {
		return nil
	}
	for field := range strings.SplitSeq(strings.ToLower(value), ",") {
		a.Duplicates.Fields = append(a.Duplicates.Fields, match.Field(strings.TrimSpace(field)))
	}
	if err := a.Duplicates.Validate(); err != nil {
		return fmt.Errorf("must be fields with commas between them, or none: %w", err)
	}
	return nil
}

func (a *Aggregator) duplicateMiles(value string) (err error) {
	if a.Duplicates.MaxMiles, err = strconv.ParseFloat(value, 64); err != nil {
		return fmt.Errorf("must be a number of miles, such as 0.5, not %q", value)
	}
	if err := a.Duplicates.Validate(); err != nil {
		return fmt.Errorf("is out of range: %w", err)
	}
	return nil
}

// ListenOn replaces aggregator.listen. Its error reads on from the name of whatever gave the address.
func (a *Aggregator) ListenOn(address string) error { return listenAddress(&a.Listen)(address) }
