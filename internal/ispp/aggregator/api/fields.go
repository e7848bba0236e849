package api

import (
	"cmp"
	"strconv"
	"time"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
)

// fieldType is the element that holds a field in a Solr-style doc.
type fieldType string

const (
	typeText   fieldType = "str"
	typeList   fieldType = "arr"
	typeDouble fieldType = "double"
	typeInt    fieldType = "int"
	typeDate   fieldType = "date"
	typeBool   fieldType = "bool"
)

var lineNames = []string{"address.line1", "address.line2", "address.line3", "address.line4", "address.line5"}

// eachField visits the fields that a record has in the original service's index.
func eachField(l *aggregator.Listing, visit func(t fieldType, name string, values []string)) {
	s := &l.Public
	var values []string
	field := func(t fieldType, name, value string) {
		if values = append(values[:0], value); value != "" {
			visit(t, name, values)
		}
	}
	list := func(name string, n int, value func(i int) string) {
		values = values[:0]
		for i := range n {
			values = append(values, value(i))
		}
		if n > 0 {
			visit(typeList, name, values)
		}
	}
	terms := func(name string, terms []ispp.Term) {
		list(name, len(terms), func(i int) string { return terms[i].ID })
	}

	field(typeText, "aggregator.internal.id", l.ID)
	field(typeText, "dc.identifier", s.Identifier)
	field(typeText, "restp", index.ResourceType(l.Kind))
	field(typeList, "repo_url_s", RecordPath(l.Record))
	field(typeList, "dc.title", s.Title)
	field(typeList, "dc.description", s.Description)
	terms("dc.subject.orig_s", s.Subjects)
	field(typeDate, "modified", s.Modified.Format(time.RFC3339))

	field(typeText, "authority", l.Authority())
	field(typeText, "authority_shortcode", l.Source)
	field(typeText, "feedback_name_s", l.Authority())
	field(typeText, "feedback_url_s", l.Owner.FeedbackURL)
	field(typeText, "feedback_email_s", l.Owner.FeedbackEmail)
	field(typeText, "icon_url_s", l.Owner.IconURL)

	field(typeBool, "address.visible", strconv.FormatBool(s.AddressVisible))
	for i, line := range s.Address.Lines[:min(len(s.Address.Lines), len(lineNames))] {
		field(typeText, lineNames[i], line)
	}
	field(typeText, "address.postcode", cmp.Or(s.Address.Postcode, s.Address.Outcode))
	field(typeText, "dd_postcode", s.Address.Outcode)
	if l.Position.Known() {
		field(typeDouble, "lat", decimal(l.Position.Lat))
		field(typeDouble, "lng", decimal(l.Position.Lon))
	}
	if len(s.Phones) > 0 {
		field(typeText, "telephone", s.Phones[0].Number)
		field(typeText, "telephone.type", s.Phones[0].Type)
	}
	field(typeText, "fax", s.Fax)
	field(typeText, "email", s.Email)
	field(typeText, "email.type", s.EmailType)
	field(typeText, "website", s.Website)

	list("flags", len(s.Flags), func(i int) string { return string(s.Flags[i]) })
	field(typeList, "immediate_vacancies_s", strconv.FormatBool(s.Vacancies))
	if s.AgeMin != nil {
		field(typeInt, "ispp.age_min", strconv.Itoa(*s.AgeMin))
	}
	if s.AgeMax != nil {
		field(typeInt, "ispp.age_max", strconv.Itoa(*s.AgeMax))
	}
	terms("mode_of_access_s", s.AccessChannels)
	terms("language_spoken_s", s.Languages)
	terms("referral_criteria_s", s.ReferralCriteria)
	field(typeText, "ofsted_urn_s", s.OfstedURN)
	field(typeText, "childcare_type_s", s.ChildcareType)
	field(typeText, "other_info_s", s.OtherInformation)
}

func decimal(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// hit writes a Solr-style doc, in no namespace.
func (x *xmlWriter) hit(l *aggregator.Listing, results *aggregator.Results) {
	x.open("doc")
	eachField(l, func(t fieldType, name string, values []string) {
		x.open(string(t), "name", name)
		if t != typeList {
			x.text(values[0])
		} else {
			for _, value := range values {
				x.leaf(string(typeText), value)
			}
		}
		x.close()
	})
	if miles, known := results.Miles(*l); known {
		x.leaf(string(typeText), strconv.FormatFloat(miles, 'f', 3, 64), "name", "geo_distance")
	}
	x.close()
}

const dcNamespace = "http://purl.org/dc/elements/1.1/"

// dublinCore writes the elements that SRU and OAI-PMH each wrap in their own way.
func (x *xmlWriter) dublinCore(l *aggregator.Listing, baseURL string) {
	s := &l.Public
	x.optional("dc:title", s.Title)
	x.optional("dc:creator", s.ProviderName)
	for _, subject := range s.Subjects {
		x.optional("dc:subject", subject.Name)
	}
	x.optional("dc:description", s.Description)
	x.optional("dc:publisher", s.Publisher)
	x.leaf("dc:date", s.Modified.Format(time.DateOnly))
	x.leaf("dc:type", string(l.Kind))
	x.leaf("dc:identifier", baseURL+RecordPath(l.Record))
	x.leaf("dc:identifier", s.Identifier)
	x.leaf("dc:source", l.Source)
	x.optional("dc:coverage", cmp.Or(s.Address.Postcode, s.Address.Outcode))
}
