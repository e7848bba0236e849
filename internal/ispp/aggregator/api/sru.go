package api

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/cql"
)

const (
	sruNamespace   = "http://www.loc.gov/zing/srw/"
	facetNamespace = "http://k-int.com/facet"
)

// search is a request and its answer.
type search struct {
	*sruRequest
	*aggregator.Results
	view *aggregator.View
}

// search returns what it found even with the diagnostic for a page past the end.
func (s *server) search(r *http.Request, p url.Values) (found search, err error) {
	if found.view, err = s.aggregator.View(r.Context()); err != nil {
		return found, err
	}
	if !hasKey(found.view, r, p) {
		return found, cql.Diagnose(authenticationError, "apikey", keyAdvice)
	}
	if found.sruRequest, err = readSearch(p); err != nil {
		return found, err
	}
	if found.Results, err = found.view.Search(r.Context(), found.Search); err != nil {
		return found, err
	}
	if found.Offset > 0 && found.Offset >= found.Total {
		return found, cql.Diagnose(startOutOfRange, strconv.Itoa(found.Offset+1), "startRecord is past the last of the %d hits.", found.Total)
	}
	return found, nil
}

// diagnostic gives any error its diagnostic and HTTP status. SRU reports a bad query in a 200.
func (s *server) diagnostic(w http.ResponseWriter, r *http.Request, err error) (*cql.Diagnostic, int) {
	d, ok := errors.AsType[*cql.Diagnostic](err)
	switch {
	case errors.Is(err, errParameters):
		return cql.Diagnose(unsupportedValue, "", "%v", err), http.StatusBadRequest
	case !ok:
		s.logFailure(r, err)
		return cql.Diagnose(systemError, "", failureAdvice), http.StatusInternalServerError
	case d.Number == authenticationError:
		challenge(w)
		return d, http.StatusUnauthorized
	}
	return d, http.StatusOK
}

func newSRUResponse(name, version string) *xmlWriter {
	x := newXML()
	x.open("srw:"+name, "xmlns:srw", sruNamespace)
	x.leaf("srw:version", version)
	return x
}

// originalSRU answers in the shape that the original web templates read, which is not valid SRU.
func (s *server) originalSRU(w http.ResponseWriter, r *http.Request) {
	p, unreadable := parameters(w, r)
	version, err := sruVersion(p)
	var found search
	if err = cmp.Or(unreadable, err); err == nil {
		found, err = s.search(r, p)
	}
	if err != nil {
		d, status := s.diagnostic(w, r, err)
		x := newXML()
		x.open("diagnostics")
		x.diagnosticParts(d)
		x.send(w, status)
		return
	}
	x := newSRUResponse("searchRetrieveResponse", version)
	x.records(found, func(hit *aggregator.Listing) { x.hit(hit, found.Results) })
	x.extras(found, "srw:extraProp")
	x.send(w, http.StatusOK)
}

func (s *server) standardSRU(w http.ResponseWriter, r *http.Request) {
	p, unreadable := parameters(w, r)
	version, err := sruVersion(p)
	err = cmp.Or(unreadable, err, checkStandard(p))
	packing := cmp.Or(p.Get("recordPacking"), "xml")
	if err == nil && (p.Get("operation") == "explain" || !p.Has("operation") && !p.Has("query")) {
		x := newSRUResponse("explainResponse", version)
		x.open("srw:record")
		x.recordData(explainNamespace, packing, s.explain)
		x.send(w, http.StatusOK)
		return
	}

	var found search
	var write func(*xmlWriter, *aggregator.Listing)
	if err == nil {
		found, err = s.search(r, p)
	}
	if err == nil {
		write, err = s.hitWriter(r, found)
	}
	x := newSRUResponse("searchRetrieveResponse", version)
	if err != nil {
		d, status := s.diagnostic(w, r, err)
		x.number("srw:numberOfRecords", cmp.Or(found.Results, &aggregator.Results{}).Total)
		x.open("srw:diagnostics")
		x.diagnostic(d)
		x.send(w, status)
		return
	}
	x.records(found, func(hit *aggregator.Listing) {
		x.recordData(found.schema.uri, packing, func(x *xmlWriter) { write(x, hit) })
	})
	x.extras(found, "extraProp", "xmlns", "urn:lodge:ispp")
	x.send(w, http.StatusOK)
}

// hitWriter returns what writes a hit in the schema that was asked for.
func (s *server) hitWriter(r *http.Request, found search) (func(*xmlWriter, *aggregator.Listing), error) {
	switch found.schema {
	case schemaHit:
		return func(x *xmlWriter, hit *aggregator.Listing) { x.hit(hit, found.Results) }, nil
	case schemaDC:
		return func(x *xmlWriter, hit *aggregator.Listing) {
			x.open("srw_dc:dc", "xmlns:srw_dc", "info:srw/schema/1/dc-schema", "xmlns:dc", dcNamespace)
			x.dublinCore(hit, s.URL)
			x.close()
		}, nil
	}
	var ids []string
	for _, hit := range found.Hits {
		ids = append(ids, hit.ID)
	}
	documents, err := found.view.Documents(r.Context(), ids)
	return func(x *xmlWriter, hit *aggregator.Listing) {
		if document := documents[hit.ID]; document != nil {
			x.Write(document)
		} else {
			x.diagnostic(cql.Diagnose(recordDoesNotExist, hit.ID, "The record has just been removed."))
		}
	}, err
}

func (x *xmlWriter) diagnostic(d *cql.Diagnostic) {
	x.open("diagnostic", "xmlns", sruNamespace+"diagnostic/")
	x.diagnosticParts(d)
	x.close()
}

func (x *xmlWriter) diagnosticParts(d *cql.Diagnostic) {
	x.leaf("uri", d.URI())
	x.leaf("details", d.Details)
	x.leaf("message", d.Message)
}

func (x *xmlWriter) records(found search, write func(*aggregator.Listing)) {
	x.number("srw:numberOfRecords", found.Total)
	if len(found.Hits) == 0 {
		return
	}
	x.open("srw:records")
	for i := range found.Hits {
		x.open("srw:record")
		write(&found.Hits[i])
		x.number("srw:recordPosition", found.Offset+i+1)
		x.close()
	}
	x.close()
	if shown := found.Offset + len(found.Hits); shown < found.Total {
		x.number("srw:nextRecordPosition", shown+1)
	}
}

func (x *xmlWriter) recordData(schema, packing string, write func(*xmlWriter)) {
	x.leaf("srw:recordSchema", schema)
	x.leaf("srw:recordPacking", packing)
	x.open("srw:recordData")
	if packing == "string" {
		var inner xmlWriter
		write(&inner)
		x.text(inner.String())
	} else {
		write(x)
	}
	x.close()
}

// extras writes the facets, the centre and any other places meant. The centre's element differs, as
// standard SRU allows nothing of its own namespace here.
func (x *xmlWriter) extras(found search, property string, attributes ...string) {
	x.open("srw:extraResponseData")
	if len(found.facets) > 0 {
		x.open("lst", "xmlns", facetNamespace, "name", "facet_counts")
		x.open("lst", "name", "facet_fields")
		for _, f := range found.facets {
			x.open("lst", "name", f.name)
			for _, count := range found.Facets[f.key] {
				x.number("int", count.Hits, "name", count.Value)
			}
			x.close()
		}
		x.close()
		x.close()
	}
	if titles := found.Place.Alternatives; len(titles) > 0 {
		x.open("alternatives", "xmlns", "http://k-int.com/disambiguation")
		for _, title := range titles {
			x.leaf("alternative", "", "title", title)
		}
		x.close()
	}
	if centre := found.Place.Centre; centre != nil {
		x.leaf(property, "", append(attributes, "name", "geo_lat", "value", decimal(centre.Lat))...)
		x.leaf(property, "", append(attributes, "name", "geo_lon", "value", decimal(centre.Lon))...)
	}
	x.close()
}
