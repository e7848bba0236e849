package provider

import "github.com/lodge/lodge/internal/record"

var wording = &record.Wording{
	Title: "ISPP", Register: "the aggregator", Subject: "record", Subjects: "records", Secret: "password", Periodless: true, WriteOnly: true,
	Identity:     []string{"name", "postcode", "telephone", "urn"},
	Facts:        []string{factStanding, factLocation, factPrimary, factPrimaryOwner},
	SearchFields: []string{"provider_name", "urn", "postcode"}, SearchHint: "Name, identifier, URN or postcode",
	WorkedOut: []string{fieldChecksum}, ToDo: Removals.Name, Unlinked: "It is off the list of removals, and is published again whenever the source has it.",
	Names: map[string]string{"urn": "URN", "consent": "Consent to show the address", factPrimaryOwner: "Primary’s owner", factLocation: "Link"},
	Causes: map[record.Code]record.CauseWording{
		CodeInvalid:         {Title: "Not valid for ISPP"},
		CodeStillShown:      {Title: "Address may be public, though consent is withdrawn"},
		CodeDuplicate:       {Title: "Duplicates another record"},
		CodeRemoved:         {Title: "Removed by the administrator"},
		CodeRefused:         {Title: "Refused by the aggregator"},
		CodeRemovalNeeded:   {Title: "To be removed by the administrator"},
		CodeRemovalUnsure:   {Title: "May have left the source"},
		CodeNotRead:         {Title: "Left out"},
		record.CodeRequired: {Title: "Missing"},
	},
}

// Wording implements engine.Speaker.
func (*Return) Wording() *record.Wording { return wording }

// CodeBook implements engine.Speaker.
func (*Return) CodeBook([]byte) (record.CodeBook, error) {
	lists := map[string][]record.Label{}
	for _, code := range []string{"CMR", "HCR", "CCD", nonDomestic} {
		lists["provision_type"] = append(lists["provision_type"], record.Label{Code: code, Text: provisionTypes[code]})
	}
	for _, name := range []string{"consent", "authoritative", "vacancies", "wheelchair_access", "special_needs", "special_diet",
		"early_years_register", "compulsory_register", "voluntary_register"} {
		lists[name] = []record.Label{{Code: yes, Text: "Yes"}, {Code: no, Text: "No"}}
	}
	return func(_ record.Entity, field string) []record.Label { return lists[field] }, nil
}
