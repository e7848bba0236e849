package api

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/query"
	"github.com/lodge/lodge/internal/ispp/cql"
)

const (
	defaultRecords, maxRecords = 10, 100
	defaultMiles, maxMiles     = 5, 1000
)

// SRU's diagnostics about a request, as against its query.
const (
	systemError          = 1
	authenticationError  = 3
	unsupportedOperation = 4
	unsupportedVersion   = 5
	unsupportedValue     = 6
	missingParameter     = 7
	unsupportedParameter = 8
	startOutOfRange      = 61
	recordDoesNotExist   = 65
	unknownSchema        = 66
	unsupportedPacking   = 71
)

// facet is a field that can be counted, by its name in the original index.
type facet struct {
	name string
	key  index.Key
}

var facets = []facet{
	{"dc.subject", index.Subject}, {"flags", index.Flag}, {"immediate_vacancies_s", index.Vacancies},
	{"mode_of_access_s", index.AccessChannel}, {"language_spoken_s", index.Language}, {"referral_criteria_s", index.ReferralCriteria},
	{"dc.subject.orig_s", index.SubjectSent}, {"restp", index.Kind}, {"authority_shortcode", index.Source},
}

// recordSchema is a form in which standard SRU gives a hit.
type recordSchema struct{ name, uri, title string }

var (
	schemaHit     = recordSchema{"hit", "urn:lodge:ispp:hit", "The fields of the index, with the distance"}
	schemaDC      = recordSchema{"dc", "info:srw/schema/1/dc-v1.1", "Dublin Core"}
	schemaRecord  = recordSchema{"ispp", "urn:lodge:ispp:record", "The ECD or FSD record"}
	recordSchemas = []recordSchema{schemaHit, schemaDC, schemaRecord}
)

// sruRequest is a searchRetrieve request that has been checked.
type sruRequest struct {
	aggregator.Search
	facets []facet
	schema recordSchema
}

// sruVersion returns the version to answer in, even with an error.
func sruVersion(p url.Values) (string, error) {
	if version := cmp.Or(p.Get("version"), "1.2"); version == "1.1" || version == "1.2" {
		return version, nil
	}
	return "1.2", cql.Diagnose(unsupportedVersion, "1.2", "The versions supported are 1.1 and 1.2.")
}

func readSearch(p url.Values) (*sruRequest, error) {
	switch operation := p.Get("operation"); {
	case operation == "":
		return nil, cql.Diagnose(missingParameter, "operation", "Add operation=searchRetrieve.")
	case operation != "searchRetrieve":
		return nil, cql.Diagnose(unsupportedOperation, operation, "The operations are searchRetrieve and, at /sru, explain.")
	case strings.TrimSpace(p.Get("query")) == "":
		return nil, cql.Diagnose(missingParameter, "query", "Add a query. To match every record, use *.")
	}
	parsed, err := cql.Parse(p.Get("query"))
	if err != nil {
		return nil, err
	}
	r := &sruRequest{Search: aggregator.Search{Query: parsed.Root}}
	var start int
	errs := []error{
		wholeNumber(p, "startRecord", 1, 1, &start),
		wholeNumber(p, "maximumRecords", defaultRecords, 0, &r.Limit),
		wholeNumber(p, "x-kint-facet.mincount", 1, 0, &r.MinCount),
		r.readRadius(p.Get("radius")), r.readFacets(p), r.readSchema(p.Get("recordSchema")),
	}
	r.Offset, r.Limit = start-1, min(r.Limit, maxRecords)
	r.Sort, err = query.Sort(parsed.Sort, p.Get("sortKeys"))
	return r, cmp.Or(append(errs, err)...)
}

func wholeNumber(p url.Values, name string, fallback, least int, into *int) error {
	if *into = fallback; p.Get(name) == "" {
		return nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(p.Get(name)), 10, 32)
	if *into = int(n); err != nil || *into < least {
		return cql.Diagnose(unsupportedValue, name, "%s is a whole number, %d or more.", name, least)
	}
	return nil
}

func (r *sruRequest) readRadius(text string) (err error) {
	if r.Miles = defaultMiles; text == "" {
		return nil
	}
	r.Miles, err = strconv.ParseFloat(strings.TrimSpace(text), 64)
	if inRange := r.Miles >= 0 && r.Miles <= maxMiles; err != nil || !inRange {
		return cql.Diagnose(unsupportedValue, "radius", "radius is a number of miles, from 0 to %d.", maxMiles)
	}
	return nil
}

func (r *sruRequest) readFacets(p url.Values) error {
	if wanted, _ := strconv.ParseBool(p.Get("x-kint-facet")); !wanted {
		return nil
	}
	for _, name := range p["x-kint-facet.field"] {
		i := slices.IndexFunc(facets, func(f facet) bool { return strings.EqualFold(f.name, name) })
		if i < 0 {
			return cql.Diagnose(unsupportedValue, "x-kint-facet.field", "There is no facet called %.100q. The explain operation lists those there are.", name)
		}
		if !slices.Contains(r.facets, facets[i]) {
			r.facets, r.Facets = append(r.facets, facets[i]), append(r.Facets, facets[i].key)
		}
	}
	return nil
}

func (r *sruRequest) readSchema(name string) error {
	i := slices.IndexFunc(recordSchemas, func(s recordSchema) bool { return name == "" || name == s.name || name == s.uri })
	if i < 0 {
		return cql.Diagnose(unknownSchema, name, "The record schemas are hit, dc and ispp.")
	}
	r.schema = recordSchemas[i]
	return nil
}

var standardParameters = strings.Fields("operation version query startRecord maximumRecords recordPacking recordSchema resultSetTTL sortKeys apikey radius")

// checkStandard refuses what the standard says a server must, and the original passed over.
func checkStandard(p url.Values) error {
	if operation := p.Get("operation"); operation != "" && operation != "searchRetrieve" && operation != "explain" {
		return cql.Diagnose(unsupportedOperation, operation, "The operations are searchRetrieve and explain.")
	}
	for _, name := range slices.Sorted(maps.Keys(p)) {
		if !slices.Contains(standardParameters, name) && !strings.HasPrefix(name, "x-") {
			return cql.Diagnose(unsupportedParameter, name, "The parameter %.100q is not supported.", name)
		}
	}
	if packing := p.Get("recordPacking"); packing != "" && packing != "xml" && packing != "string" {
		return cql.Diagnose(unsupportedPacking, packing, "recordPacking is xml or string.")
	}
	return nil
}
