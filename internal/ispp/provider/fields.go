package provider

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
)

// Entity is the return's one entity. Its SID is the DC.Identifier.
const Entity record.Entity = "record"

// The values that Lodge gives a record itself.
const (
	// fieldChecksum lets compare see the whole document, so that a value taken away is an amendment too.
	fieldChecksum = "checksum"
	fieldKind     = "kind"
	// fieldSource names the part of the settings that a record came from.
	fieldSource = "source"
	// fieldAssumed is yes if nothing but the type of premises says that the address may be shown.
	fieldAssumed = "consent_assumed"
)

// The values of fieldSource.
const (
	fromDocuments = "documents"
	fromChildcare = "childcare"
	fromServices  = "services"
	fromOfsted    = "ofsted"
)

// A field is one column of a table of childcare or services.
type field struct {
	name string
	kind extract.Kind
	// tidy gives a value its one spelling. Its error reads on from the field's name.
	tidy func(string) (string, error)
	// ecd and fsd are where it goes in each kind of document, and empty if it does not.
	ecd, fsd string
	// put places it, if that takes more than setting the text at its path.
	put func(d *draft, path, value string)
}

const (
	details  = "ProviderDetails/"
	setting  = details + "SettingDetails/"
	ecdLines = setting + "PostalAddress/A_5LineAddress/"
	fsdLines = "ContactDetails/Address/A_5LineAddress/"
	ages     = details + "ChildcareAges/"
	needs    = "SpecialProvisions/"

	consentPath  = details + "ConsentVisibleAddress"
	registration = details + "RegistrationDetails/"
	registers    = registration + "RegistrationTypes/RegistrationType"
	// outside is the path of a field that travels beside the document.
	outside = "-"
)

var fields = []field{
	{"name", extract.Name, nil, "DC.Title", "DC.Title", nil},
	{"provider_name", extract.Name, nil, details + "ProviderName", "", nil},
	{"description", extract.Prose, nil, "Description/DC.Description", "Description/DC.Description", with("/@Format", "plain")},
	{"childcare_type", extract.Name, nil, details + "ChildcareType", "", nil},
	{"provision_type", extract.Name, tidyProvisionType, details + "ProvisionType", "", nil},
	{"consent", extract.Text, tidyYesOrNo, consentPath, "", nil},

	{"address_1", extract.Prose, oneLine, ecdLines + "Line", fsdLines + "Line", together},
	{"address_2", extract.Prose, oneLine, ecdLines + "Line[2]", fsdLines + "Line[2]", together},
	{"address_3", extract.Prose, oneLine, ecdLines + "Line[3]", fsdLines + "Line[3]", together},
	{"town", extract.Name, nil, ecdLines + "Line[4]", fsdLines + "Line[4]", together},
	{"postcode", extract.Name, tidyPostcode, ecdLines + "PostCode", fsdLines + "PostCode", together},
	{"contact_name", extract.Name, nil, setting + "ContactName", "Contact/Name", putContactName},
	{"telephone", extract.Name, tidyTelephone, setting + "TelephoneNumber/TelNationalNumber", "ContactDetails/ContactNumber/TelNationalNumber", putTelephone},
	{"email", extract.Text, tidyEmail, setting + "EmailAddress/EmailAddress", "ContactDetails/EmailAddress/EmailAddress", nil},
	{"website", extract.Prose, tidyWebsite, setting + "WebsiteAddress", "ContactDetails/WebsiteAddress", nil},

	{"age_from", extract.Number, nil, ages + "ChildcareAge/AgeFrom", "SuitableAgeRange/From/Years", nil},
	{"age_to", extract.Number, nil, ages + "ChildcareAge/AgeTo", "SuitableAgeRange/To/Years", nil},
	{"places", extract.Number, nil, ages + "ChildNumberOverallLimit", "", nil},
	{"hours", extract.Prose, nil, details + "ChildcareTimes/Times", "Availability/Details", nil},
	{"funded_hours", extract.Prose, nil, details + "TimesOfFundedPlaces/Times", "", nil},
	{"costs", extract.Prose, nil, details + "CostDetails/Costs", "CostDetails/Costs", within("@ContactForCosts", "false")},
	{"vacancies", extract.Text, tidyYesOrNo, details + "ImmediateVacancies", "", nil},
	{"vacancy_details", extract.Prose, nil, details + "FutureVacancyDetails/VacancyInformation", "", within("@ContactForVacancies", "false")},
	{"school_pickups", extract.Prose, nil, details + "Pickups/SchoolList", "", putPickups},
	{"wheelchair_access", extract.Text, tidyYesOrNo, details + needs + "WheelchairAccess/@HasProvision", needs + "WheelchairAccess/@HasProvision", nil},
	{"special_needs", extract.Text, tidyYesOrNo, details + needs + "SpecialNeeds/@HasProvision", needs + "SpecialNeeds/@HasProvision", nil},
	{"special_diet", extract.Text, tidyYesOrNo, details + needs + "SpecialDiet/@HasProvision", needs + "SpecialDiet/@HasProvision", nil},
	{"facilities", extract.Prose, nil, details + "Facilities", "", nil},
	{"eligibility", extract.Prose, nil, "", "EligibilityCriteria", nil},
	{"referral", extract.Prose, nil, "", "ReferralProcedures", nil},
	{"other_information", extract.Prose, nil, details + "OtherInformation", "Notes", nil},

	{"keywords", extract.Prose, nil, "eGMS.Keyword", "eGMS.Keyword", putList},
	{"subjects", extract.Prose, tidyTerms, "DC.Subject", "DC.Subject", putTerms("ISPP-001a-M")},
	{"languages", extract.Prose, tidyTerms, "", "LanguageSpoken", putTerms("ISO 639-1")},
	{"access_channels", extract.Prose, tidyTerms, "", "AccessChannel", putTerms("LGCHL-1.01")},
	{"referral_criteria", extract.Prose, tidyTerms, "", "ReferralCriteria/Criteria", putTerms("ReferralCriteria 1.0")},

	{"urn", extract.Code, nil, details + "OfstedURN", "OfstedURN", nil},
	{"registration_date", extract.Date, nil, registration + "RegistrationDate", "", together},
	{"early_years_register", extract.Text, tidyYesOrNo, registers, "", together},
	{"compulsory_register", extract.Text, tidyYesOrNo, registers, "", together},
	{"voluntary_register", extract.Text, tidyYesOrNo, registers, "", together},

	{"publisher", extract.Name, nil, "DC.Publisher", "DC.Publisher", nil},
	{"created", extract.Date, nil, "DC.Date.Created", "DC.Date.Created", putDate},
	{"modified", extract.Date, nil, "DC.Date.Modified", "DC.Date.Modified", putDate},
	{"authoritative", extract.Text, tidyYesOrNo, outside, outside, together},
}

func (f *field) path(kind ispp.Kind) string {
	if kind == ispp.ECD {
		return f.ecd
	}
	return f.fsd
}

var schema = func() record.Schema {
	table := record.Table{Entity: Entity, Removable: true}
	for _, f := range fields {
		table.Fields = append(table.Fields, f.name)
	}
	table.Fields = append(table.Fields, fieldChecksum)
	return record.Schema{table}
}()

// layoutOf reads one kind of record from a table whose columns have the fields' names.
func layoutOf(kind ispp.Kind, sidColumn string) extract.Layout {
	layout := extract.Layout{Table: schema.Table(Entity), SIDColumn: sidColumn}
	for _, f := range fields {
		if f.path(kind) != "" && f.name != sidColumn {
			layout.Fields = append(layout.Fields, extract.Field{Name: f.name, Kind: f.kind})
		}
	}
	return layout
}

// Normalise implements engine.Return.
func (*Return) Normalise(_ record.Entity, name, text string) (string, error) {
	i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
	if i < 0 {
		return "", fmt.Errorf("%s is worked out by Lodge, so it cannot be overridden", name)
	}
	value, err := extract.Normalise(text, fields[i].kind)
	if err == nil && value != "" && fields[i].tidy != nil {
		value, err = fields[i].tidy(value)
	}
	if err != nil {
		return "", fmt.Errorf("%s %w", name, err)
	}
	return value, nil
}

func titleOf(values record.Values) string { return cmp.Or(values["name"], values["provider_name"]) }
