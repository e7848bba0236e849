package fields

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

const (
	codeUnknownCode record.Code = "unknown_code"
	codeSameDegree  record.Code = "duplicate_degree"
	codeInvalidID   record.Code = "invalid_identifier"
	// codeDiscarded marks a value that Register would accept and then not keep.
	codeDiscarded record.Code = "value_discarded"
)

// Validate adds to each record the problems that Register would find in it, and those that
// Register would let through at the cost of a value. It also turns labels into codes, and restores their zeros.
// A field gets at most one error, the first found, so repeating the call adds nothing.
// With no checker.Codes, no code is refused as unknown.
func Validate(records []record.Record, checker rules.Checker) {
	lists := newCodeLists(checker.Codes)
	for i := range records {
		rec := &records[i]
		if extract.IsMalformed(rec) {
			continue
		}
		lists.check(rec)
		switch v := rec.Values; rec.Entity {
		case Student:
			checkPartners(rec)
			checkInitiative(rec)
			report(rec, checker.Trainee(v))
			report(rec, checker.Disclosure(v))
			checkOutcomes(rec, checker)
		case Degree:
			chooseDegreeType(rec)
			checkDegreeCountry(rec)
			report(rec, checker.Degree(v))
		case Placement:
			report(rec, checker.Placement(rules.Values{"urn": v["urn"], "name": StandInName(v), "postcode": v["postcode"]}))
		}
	}
	checkDuplicateDegrees(records, checker.Codes)
}

func addError(rec *record.Record, code record.Code, field, text string) {
	if !hasError(rec, field) {
		extract.AddError(rec, code, field, text)
	}
}

// report words Register's own messages for someone looking at the source.
func report(rec *record.Record, violations []rules.Violation) {
	for _, violation := range violations {
		code, field := record.Code(violation.Code), violation.Field
		if isConsequence(rec, field) || slices.ContainsFunc(rec.Problems, func(p record.Problem) bool { return p.Field == field && p.Code == code }) {
			continue
		}
		text := strings.TrimRight(violation.Message, ".")
		if rest, named := strings.CutPrefix(text, field+" "); !named {
			text = field + ": " + text
		} else if value := rec.Values[field]; value != "" && !strings.Contains(rest, "'") {
			text = fmt.Sprintf("%s (%q) %s", field, value, rest)
		}

		switch {
		case !violation.Unpublished:
			addError(rec, code, field, text+"; "+cmp.Or(nextSteps[code], "correct it in the source"))
		case !hasError(rec, field):
			extract.AddWarning(rec, code, field, text+"; check it, but the record is still sent, since Register does not publish the data behind this rule")
		}
	}
}

// isConsequence reports whether a field fails only because of an error already given for another.
func isConsequence(rec *record.Record, field string) bool {
	switch field {
	case "trainee_start_date":
		return rec.Values[field] == "" && hasError(rec, "itt_start_date")
	case "itt_qualification_aim":
		return rec.Values["itt_aim"] == ""
	case "name":
		return hasError(rec, "urn")
	}
	return false
}

var nextSteps = map[record.Code]string{
	record.CodeRequired:             "fill it in",
	"too_long":                      "shorten it",
	"must_be_blank":                 "remove it, or correct training_route",
	"route_unavailable":             "Register no longer takes this route, or did not in that year, so give another",
	"invalid_urn":                   "give the school's six-digit URN, or leave it empty and give a name",
	"invalid_year":                  "give a year from 59 years ago to next year",
	"duplicate_subject":             "give each subject once",
	"duplicate_disability":          "give each disability once",
	"disclosure_without_disability": "keep only one of the codes 95, 98 and 99",
}

var organisationIDs = []struct {
	field  string
	digits int
}{{"training_partner_urn", 6}, {"training_partner_ukprn", 8}, {"employing_school_urn", 6}}

// checkPartners refuses what no table of Register's could hold, and a UKPRN that it would not read.
func checkPartners(rec *record.Record) {
	for _, id := range organisationIDs {
		if value := rec.Values[id.field]; value != "" && (len(value) != id.digits || !isDigits(value)) {
			addError(rec, codeInvalidID, id.field, fmt.Sprintf("%s is %q, which is not %d digits; correct it or leave it empty", id.field, value, id.digits))
		}
	}
	if rec.Values["training_partner_ukprn"] != "" && rules.IsPlaceholderURN(rec.Values["training_partner_urn"]) {
		addError(rec, codeDiscarded, "training_partner_ukprn",
			"training_partner_ukprn would be discarded, because training_partner_urn is a placeholder and Register reads only that; remove one of them")
	}
}

func checkInitiative(rec *record.Record) {
	if rec.Values["training_initiative"] != "" && rec.Values["funding_method"] == rules.FundingMethodVeterans {
		addError(rec, codeDiscarded, "training_initiative",
			"training_initiative would be replaced by the veterans' initiative, because funding_method is C; move it to additional_training_initiative, or remove it")
	}
}

// chooseDegreeType lets one column be mapped to both of Register's fields for a degree's type.
func chooseDegreeType(rec *record.Record) {
	if both := rec.Values["uk_degree"]; both == "" || both != rec.Values["non_uk_degree"] {
		return
	}
	other := "uk_degree"
	if rules.IsUKDegree(rec.Values) {
		other = "non_uk_degree"
	}
	dropField(rec, other)
}

// checkDegreeCountry catches a degree from abroad that Register would file as a UK one.
func checkDegreeCountry(rec *record.Record) {
	country := rec.Values["country"]
	if rec.Values["institution"] != "" && !hasError(rec, "institution") && country != countryGB && !rules.IsUKDegree(rules.Values{"country": country}) {
		addError(rec, codeDiscarded, "country", fmt.Sprintf(
			"country (%q) would be discarded, because Register takes any degree with an institution to be a UK one; remove institution for a non-UK degree, or country for a UK one", country))
	}
}

// checkDuplicateDegrees refuses degrees that only their degree_key or institution tells apart.
// Register would refuse the second, or the whole of a new trainee.
func checkDuplicateDegrees(records []record.Record, codes *rules.CodeLists) {
	bySID := map[string][]*record.Record{}
	for i := range records {
		if rec := &records[i]; rec.Entity == Degree && !rec.HasError() {
			bySID[rec.SID] = append(bySID[rec.SID], rec)
		}
	}
	for _, degrees := range bySID {
		if len(degrees) == 1 {
			continue
		}
		keys := make([]rules.DegreeKey, len(degrees))
		for i, rec := range degrees {
			keys[i] = rules.DegreeKeyOf(rules.DegreeEcho(rec.Values, codes))
		}
		for i, rec := range degrees {
			for j, other := range degrees {
				if i != j && (keys[i].Matches(keys[j]) || keys[j].Matches(keys[i])) {
					addError(rec, codeSameDegree, "", "Register would take this degree for a duplicate of the one at "+other.Origin+
						", as it tells degrees apart only by subject, type, grade, country and year; remove or correct one of them")
					break
				}
			}
		}
	}
}
