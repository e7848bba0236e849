package provider

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/source"
)

// Headings in Ofsted's file of childcare providers. Their case, spacing and order vary by release.
const (
	ofstedURN       = "Provider URN"
	ofstedName      = "Provider name"
	ofstedAuthority = "Local authority"
	ofstedStatus    = "Provider status"
)

// ofstedColumns lists each field under every heading that it has had.
var ofstedColumns = []extract.Field{
	{Name: "name", Column: ofstedName, Kind: extract.Name},
	{Name: "provider_name", Column: "Registered person name", Kind: extract.Name},
	{Name: "provision_type", Column: "Provider type", Kind: extract.Name, Required: true},
	{Name: "childcare_type", Column: "Provider subtype", Kind: extract.Name},
	{Name: "registration_date", Column: "Registration date", Kind: extract.Date, Required: true},
	{Name: "address_1", Column: "Provider address line 1", Kind: extract.Prose},
	{Name: "address_2", Column: "Provider address line 2", Kind: extract.Prose},
	{Name: "address_3", Column: "Provider address line 3", Kind: extract.Prose},
	{Name: "town", Column: "Provider town", Kind: extract.Name},
	{Name: "postcode", Column: "Postcode", Kind: extract.Name},
	{Name: "postcode", Column: "Provider postcode", Kind: extract.Name},
	{Name: "telephone", Column: "Telephone number", Kind: extract.Name},
	{Name: "places", Column: "Places", Kind: extract.Number},
	{Name: "early_years_register", Column: "Provider Early Years Register flag"},
	{Name: "compulsory_register", Column: "Provider Compulsory Childcare Register flag"},
	{Name: "voluntary_register", Column: "Provider Voluntary Childcare Register flag"},
}

func ofstedLayout() extract.Layout {
	return extract.Layout{Table: schema.Table(Entity), SIDColumn: ofstedURN, Fields: ofstedColumns}
}

func ofstedRequest(spec source.Spec) source.Request {
	return source.Request{Name: "Ofsted", Spec: spec, Columns: append(ofstedLayout().Columns(), ofstedAuthority, ofstedStatus)}
}

// readOfsted adds the authority's active providers, each with what the enhancements say of it.
func readOfsted(rows *source.Table, authority string, additions []record.Record, into *record.Extract) error {
	if err := keepAuthority(rows, authority); err != nil {
		return err
	}
	inactive := keepActive(rows)
	hidden := clearMarks(rows)
	records, err := recordsOf(rows, ofstedLayout(), ispp.ECD, fromOfsted)
	if err != nil {
		return err
	}

	for i := range additions {
		additions[i].SID = urnOf(additions[i].SID)
	}
	extract.MarkDuplicates(additions, layoutOf(ispp.ECD, "urn"))
	unused := map[string][]record.Record{}
	for _, addition := range additions {
		if addition.SID == "" || extract.IsMalformed(&addition) {
			// Whoever it was meant for would be sent without it, and it may be what withholds their address.
			return errors.New(addition.Problems[0].Message)
		}
		unused[addition.SID] = append(unused[addition.SID], addition)
	}
	redacted := 0
	into.Withdrawn = map[string]bool{}
	for _, r := range records {
		r.SID = urnOf(r.SID)
		r.Values.Set("urn", r.SID)
		// Ofsted hides refuges as well as homes, so not even non-domestic premises are shown unasked.
		if hidden[r.SID] {
			r.Values["consent"] = no
		}
		// A number that is no use is not the council's to correct.
		if _, err := tidyTelephone(r.Values["telephone"]); err != nil {
			delete(r.Values, "telephone")
		}
		for _, addition := range unused[r.SID] {
			enhance(&r, &addition)
		}
		delete(unused, r.SID)
		if r.Values["name"] == "" && !extract.IsMalformed(&r) && !r.HasErrorIn("name") {
			redacted++
			into.Withdrawn[r.SID] = hidden[r.SID]
			continue
		}
		into.Records = append(into.Records, r)
	}

	if redacted > 0 {
		notice(into, "%s: left out %s whose name is redacted; to publish one, give its name in the enhancements", rows.Name, report.Plural(redacted, "provider"))
	}
	if inactive > 0 {
		notice(into, "%s: left out %s whose status is not Active", rows.Name, report.Plural(inactive, "provider"))
	}
	for _, urn := range slices.Sorted(maps.Keys(unused)) {
		// A provider that has stopped stays published until it is removed, and may withdraw consent meanwhile.
		into.Withdrawn[urn] = slices.ContainsFunc(unused[urn], func(r record.Record) bool { return refusesConsent(r, nil) })
		notice(into, "%s: %s has no active provider in %s with the URN %s; correct or remove the row", unused[urn][0].Origin, rows.Name, authority, urn)
	}
	return nil
}

func urnOf(text string) string {
	if urn, err := extract.Normalise(text, extract.Code); err == nil {
		return urn
	}
	return text
}

// enhance lays a row of the council's own over Ofsted's.
func enhance(r, addition *record.Record) {
	r.Problems = slices.DeleteFunc(r.Problems, func(p record.Problem) bool { return addition.Values[p.Field] != "" })
	// Of two rows that disagree about consent, neither is sent, but the refusal still counts.
	refused := slices.ContainsFunc(r.Problems, func(p record.Problem) bool { return p.Code == extract.CodeDuplicateKey }) && refusesConsent(*r, nil)
	r.Problems = append(r.Problems, addition.Problems...)
	// Half of one address and half of another would be neither.
	if addition.Values["address_1"] != "" {
		delete(r.Values, "address_2")
		delete(r.Values, "address_3")
	}
	maps.Copy(r.Values, addition.Values)
	if refused {
		r.Values["consent"] = no
	}
	r.Values[fieldSource] = fromOfsted
	r.Origin = addition.Origin + " with " + r.Origin
}

// keepAuthority drops other authorities' rows. A damaged row stays, as an error, unless it is plainly another's.
func keepAuthority(rows *source.Table, authority string) error {
	for _, column := range []string{ofstedURN, ofstedName, ofstedAuthority} {
		if !slices.Contains(rows.Columns, column) {
			return fmt.Errorf("%s has no %q column, so it is not Ofsted's file of childcare providers; correct ispp.source.ofsted.file", rows.Name, column)
		}
	}
	at, urnAt := slices.Index(rows.Columns, ofstedAuthority), slices.Index(rows.Columns, ofstedURN)
	fold := func(name string) string { return source.Fold(strings.ReplaceAll(name, "&", "and")) }
	known, wanted := map[string]string{}, fold(authority)
	for _, row := range rows.Rows {
		if row.Fault == "" {
			known[fold(row.Cells[at])] = row.Cells[at]
		}
	}
	if known[wanted] == "" {
		names := slices.Sorted(maps.Values(known))
		nearest, _ := source.Nearest(authority, names)
		// Councils add words to the names that Ofsted has for them.
		if i := slices.IndexFunc(names, func(name string) bool { return name != "" && strings.Contains(wanted, fold(name)) }); i >= 0 {
			nearest = names[i]
		}
		return fmt.Errorf("%s has no provider in %q; set ispp.source.ofsted.local_authority as the file spells it, of which the nearest is %q", rows.Name, authority, nearest)
	}
	rows.Rows = slices.DeleteFunc(rows.Rows, func(row source.Row) bool {
		name, urn := fold(row.Cells[at]), row.Cells[urnAt]
		isNote := name == "" && (urn == "" || strings.Contains(urn, " "))
		return name != wanted && (row.Fault == "" || known[name] != "" || isNote)
	})
	return nil
}

// keepActive drops the providers that have stopped, and returns how many.
func keepActive(rows *source.Table) int {
	at, before := slices.Index(rows.Columns, ofstedStatus), len(rows.Rows)
	rows.Rows = slices.DeleteFunc(rows.Rows, func(row source.Row) bool {
		return at >= 0 && row.Fault == "" && row.Cells[at] != "" && !strings.EqualFold(row.Cells[at], "Active")
	})
	return before - len(rows.Rows)
}

func isRedacted(cell string) bool { return source.Fold(cell) == "redacted" }

// clearMarks empties the cells that stand for nothing, and returns the URNs whose name or address is redacted.
func clearMarks(rows *source.Table) map[string]bool {
	hidden, urnAt := map[string]bool{}, slices.Index(rows.Columns, ofstedURN)
	for _, row := range rows.Rows {
		for i, cell := range row.Cells {
			// Others, such as the registered person's name, say nothing of the premises.
			if isRedacted(cell) && premisesPattern.MatchString(rows.Columns[i]) {
				hidden[urnOf(row.Cells[urnAt])] = true
			}
			if isRedacted(cell) || cell == "-" || strings.EqualFold(cell, "N/A") {
				row.Cells[i] = ""
			}
		}
	}
	return hidden
}

var premisesPattern = regexp.MustCompile(`(?i)^provider name|address|postcode`)
