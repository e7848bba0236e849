package provider

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/record"
)

// CodeInvalid marks a value or a document that the aggregator would not take.
const CodeInvalid record.Code = "invalid"

// complete gives a record, with its overrides applied, either a document and its checksum or an error.
// Nothing in a document depends on the clock, or every night would amend it.
func complete(r *record.Record, settings *config.ISPP) {
	if extract.IsMalformed(r) {
		return
	}
	yieldToWithdrawals(r)
	r.Values["authoritative"] = cmp.Or(r.Values["authoritative"], strconv.FormatBool(settings.Authoritative))
	if r.Values[fieldSource] == fromDocuments {
		overrideDocument(r)
		return
	}
	kind := ispp.Kind(r.Values[fieldKind])
	d := &draft{Record: r, kind: kind, builder: ispp.NewBuilder(kind), sources: map[string]string{}}
	d.tidy()
	d.fillIn(settings.Publisher)
	d.putFields()
	d.build()
}

// A draft is a row on its way to being a document.
type draft struct {
	*record.Record
	kind    ispp.Kind
	builder *ispp.Builder
	// sources gives the field that each path came from, and current is the field being placed.
	sources map[string]string
	current string
}

// fail adds an error, unless the field has one. The text reads on from the field's name.
func (d *draft) fail(code record.Code, name, text string) {
	if !d.HasErrorIn(name) {
		extract.AddError(d.Record, code, name, strings.TrimSpace(name+" "+text))
	}
}

func (d *draft) set(name, path, value string) {
	d.builder.Set(path, value)
	d.sources[strings.ReplaceAll(path, "[1]", "")] = name
}

func (d *draft) put(path, value string) { d.set(d.current, path, value) }

func (d *draft) tidy() {
	for i := range fields {
		f := &fields[i]
		switch value := d.Values[f.name]; {
		case value == "" || d.HasErrorIn(f.name):
		case f.path(d.kind) == "":
			d.fail(CodeInvalid, f.name, fmt.Sprintf("has no place in an %s record; remove its override", d.kind))
		case f.tidy != nil:
			value, err := f.tidy(value)
			if d.Values.Set(f.name, value); err != nil {
				d.fail(CodeInvalid, f.name, err.Error())
			}
		}
	}
}

// fillIn gives the fields that the schemas require their defaults, and checks those that go together.
func (d *draft) fillIn(publisher string) {
	v := d.Values
	require := func(name, advice string, fallbacks ...string) {
		if v.Set(name, cmp.Or(v[name], cmp.Or(fallbacks...))); v[name] == "" {
			d.fail(record.CodeRequired, name, "is required but has no value; "+advice)
		}
	}
	require("name", "fill it in", v["provider_name"])
	if isRedacted(v["name"]) {
		d.fail(CodeInvalid, "name", "is Ofsted's mark for a provider who may not be named; remove the row, or read the file as ispp.source.ofsted")
	}
	require("publisher", "set ispp.publisher", publisher)
	if !d.HasErrorIn("registration_date") {
		require("created", "give the date on which the record was made, or one for all under defaults", v["registration_date"])
	}
	if from, to := v["age_from"], v["age_to"]; from != "" && to != "" && cmp.Or(len(from)-len(to), strings.Compare(from, to)) > 0 {
		d.fail(CodeInvalid, "age_from", fmt.Sprintf("is %s, which is more than age_to; give both in whole years", from))
	}
	if d.kind != ispp.ECD {
		return
	}
	if !d.HasErrorIn("provision_type") {
		if v["consent"] == "" && v["provision_type"] == nonDomestic && !d.HasErrorIn("consent") {
			v[fieldAssumed] = yes
		}
		// Premises that are not known to be anything else may be somebody's home.
		require("consent", "", strconv.FormatBool(v["provision_type"] == nonDomestic && !d.HasErrorIn("consent")))
		require("childcare_type", "fill in that or provision_type", provisionTypes[v["provision_type"]])
	}
	if v["age_from"] != "" || v["age_to"] != "" {
		require("age_from", "give both ages, or neither")
		require("age_to", "give both ages, or neither")
	}
}

func (d *draft) putFields() {
	d.set(sidColumn, "DC.Identifier", d.SID)
	for i := range fields {
		f := &fields[i]
		switch value := d.Values[f.name]; {
		case value == "" || d.HasErrorIn(f.name):
		case f.put == nil:
			d.set(f.name, f.path(d.kind), value)
		default:
			d.current = f.name
			f.put(d, f.path(d.kind), value)
		}
	}
	d.putAddress()

	d.current = ""
	quality := "QualityAssurance/QualityLevel/QualityStatus"
	if d.kind == ispp.ECD {
		quality = details + quality
		d.set("provider_name", details+"ProviderName", cmp.Or(d.Values["provider_name"], d.Values["name"]))
		d.put(details+"FromOfsted", strconv.FormatBool(d.Values[fieldSource] == fromOfsted))
		d.putRegistration()
	} else {
		d.set("publisher", "DC.Creator", d.Values["publisher"])
	}
	d.putTerm(quality, "QualityAssurance-1.0", "1", "Unknown")
}

// putRegistration does nothing without all that the schema requires of one.
func (d *draft) putRegistration() {
	var on []string
	for _, register := range [][2]string{{"early_years_register", "EYR"}, {"compulsory_register", "CCR"}, {"voluntary_register", "VCR"}} {
		if d.Values[register[0]] == yes {
			on = append(on, register[1])
		}
	}
	urn, since := d.Values["urn"], d.Values["registration_date"]
	if len(on) == 0 || urn == "" || since == "" || d.HasErrorIn("registration_date") {
		return
	}
	putList(d, registers, strings.Join(on, ";"))
	d.set("urn", registration+"@RegistrationId", urn)
	d.set("registration_date", registration+"RegistrationDate", since)
	d.set("registration_date", registration+"RegistrationStatus/RegistrationStatusStartDate", since)
	d.put(registration+"RegistrationStatus/RegistrationStatus", "ACTV")
	d.put(registration+"RegistrationConditions", "")
}

// build has the aggregator's own validator check the document, and lays each fault at a field's door.
func (d *draft) build() {
	failed := d.HasError()
	document, err := d.builder.Build()
	if invalid, ok := errors.AsType[*ispp.Invalid](err); ok {
		for _, problem := range invalid.Problems {
			name := d.sources[strings.ReplaceAll(problem.Element, "[1]", "")]
			if name == "" && strings.HasPrefix(problem.Element+"/", registration) && problem.Code == ispp.InvalidValue {
				name = "urn"
			}
			// What is left out for a field in error leaves gaps, which are not worth reporting too.
			if failed && problem.Code != ispp.InvalidValue {
				continue
			}
			if name != "" {
				d.fail(CodeInvalid, name, "is not as ISPP allows: "+problem.Message+"; correct it")
			} else if !failed {
				d.fail(CodeInvalid, "", problem.String())
			}
		}
	}
	if d.HasError() {
		return
	}
	// A withheld address never leaves the council. ISPP's first aggregator left the hiding to its readers.
	if document = document.Public(); document.Identifier() != d.SID {
		d.fail(CodeInvalid, sidColumn, "gives away the address, which is withheld; use another")
		return
	}
	d.Body, d.Values[fieldChecksum] = string(document.XML()), document.Checksum()
}
