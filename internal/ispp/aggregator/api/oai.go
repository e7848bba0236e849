package api

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

const (
	oaiPath      = "/dpp/oai"
	oaiNamespace = "http://www.openarchives.org/OAI/2.0/"
	// oaiPrefix leaves out the host, so that identifiers survive a move.
	oaiPrefix = "oai:ispp:"
	// HarvestPage is how many records one reply holds.
	HarvestPage = 200
)

type oaiRequest struct {
	*server
	ctx       context.Context
	view      *aggregator.View
	arguments url.Values
}

// harvest answers OAI-PMH. Records go in the order of their last changes, so one that changes during
// a harvest comes again at its end. And every change stamped before a reply's responseDate is already
// there to be read, so a harvest from that time misses nothing.
func (s *server) harvest(w http.ResponseWriter, r *http.Request) {
	v, err := s.aggregator.View(r.Context())
	if err != nil {
		s.fail(w, r, err)
		return
	}
	p, err := parameters(w, r)
	if err != nil {
		sendProblem(w, http.StatusBadRequest, "", err.Error())
		return
	}
	if !hasKey(v, r, p) {
		challenge(w)
		sendProblem(w, http.StatusUnauthorized, "apikey", keyAdvice)
		return
	}
	p.Del("apikey")
	now, err := v.Now(r.Context())
	if err != nil {
		s.fail(w, r, err)
		return
	}

	var body xmlWriter
	asked, err := checkArguments(p)
	if err == nil {
		err = asked.answer(&oaiRequest{s, r.Context(), v, p}, &body)
	}
	refusal, refused := errors.AsType[*oaiError](err)
	if err != nil && !refused {
		s.fail(w, r, err)
		return
	}
	var echo []string
	if !refused || refusal.code != badVerb && refusal.code != badArgument {
		for _, name := range slices.Sorted(maps.Keys(p)) {
			echo = append(echo, name, p.Get(name))
		}
	}

	x := newXML()
	// The envelope has the default namespace, as some harvesters expect, and each record declares its own.
	x.open("OAI-PMH", "xmlns", oaiNamespace, "xmlns:xsi", schemaNamespace+"-instance", "xsi:schemaLocation", oaiNamespace+" "+oaiNamespace+"OAI-PMH.xsd")
	x.leaf("responseDate", now.Format(secondsLayout))
	x.leaf("request", s.URL+oaiPath, echo...)
	if refused {
		x.leaf("error", refusal.message, "code", refusal.code)
	} else {
		x.open(p.Get("verb"))
		x.Write(body.Bytes())
	}
	x.send(w, http.StatusOK)
}

func (r *oaiRequest) identify(x *xmlWriter) error {
	x.leaf("repositoryName", r.Name)
	x.leaf("baseURL", r.URL+oaiPath)
	x.leaf("protocolVersion", "2.0")
	x.leaf("adminEmail", r.AdminEmail)
	x.leaf("earliestDatestamp", earliest.Format(secondsLayout))
	x.leaf("deletedRecord", "persistent")
	x.leaf("granularity", "YYYY-MM-DDThh:mm:ssZ")
	return nil
}

func (r *oaiRequest) listFormats(x *xmlWriter) (err error) {
	var item *aggregator.Item
	if r.arguments.Has("identifier") {
		if item, err = r.item(); err != nil {
			return err
		}
	}
	for _, f := range formats {
		if item == nil || f.holds(item.Kind) {
			x.open("metadataFormat")
			x.leaf("metadataPrefix", f.prefix)
			x.leaf("schema", f.schemaURL(r.URL))
			x.leaf("metadataNamespace", f.namespace)
			x.close()
		}
	}
	return nil
}

func (r *oaiRequest) listSets(x *xmlWriter) error {
	if r.arguments.Has(tokenName) {
		return errBadToken
	}
	set := func(spec, name string) {
		x.open("set")
		x.leaf("setSpec", spec)
		x.leaf("setName", name)
		x.close()
	}
	set(string(ispp.ECD), "Childcare")
	set(string(ispp.FSD), "Family services")
	set(sourceSet, "Every source")
	for _, source := range r.view.Sources() {
		set(sourceSet+":"+source.Name, cmp.Or(source.Profile.Title, source.Name))
	}
	return nil
}

func (r *oaiRequest) item() (item *aggregator.Item, err error) {
	if id, ours := strings.CutPrefix(r.arguments.Get("identifier"), oaiPrefix); ours {
		item, err = r.view.Published(r.ctx, id)
	}
	if item == nil && err == nil {
		err = oaiErrorf("idDoesNotExist", "No record has that identifier.")
	}
	return item, err
}

var errFormat = oaiErrorf("cannotDisseminateFormat", "The formats are oai_dc for any record, ecd for childcare and fsd for family services.")

func (r *oaiRequest) getRecord(x *xmlWriter) error {
	item, err := r.item()
	if err != nil {
		return err
	}
	f := findFormat(r.arguments.Get("metadataPrefix"))
	if f == nil || !f.holds(item.Kind) {
		return errFormat
	}
	r.record(x, item, f)
	return nil
}

func (r *oaiRequest) list(x *xmlWriter) error {
	selected, err := readSelection(r.arguments)
	if err != nil {
		return err
	}
	f := findFormat(selected.prefix)
	if f == nil {
		return errFormat
	}
	whole := r.arguments.Get("verb") == "ListRecords"
	var items []aggregator.Item
	if span, possible := selected.span(f); possible {
		span.Limit, span.Documents = HarvestPage+1, whole && f.kind != ""
		if items, err = r.view.Harvest(r.ctx, span); err != nil {
			return err
		}
	}
	if len(items) == 0 {
		return oaiErrorf("noRecordsMatch", "No records match.")
	}
	for i := range min(len(items), HarvestPage) {
		if whole {
			r.record(x, &items[i], f)
		} else {
			x.header(items[i].Record)
		}
	}
	if len(items) > HarvestPage {
		selected.after = items[HarvestPage-1].Changed
		x.leaf(tokenName, selected.token())
	} else if r.arguments.Has(tokenName) {
		x.leaf(tokenName, "")
	}
	return nil
}

func (r *oaiRequest) record(x *xmlWriter, item *aggregator.Item, f *format) {
	x.open("record")
	defer x.close()
	if x.header(item.Record); item.State != store.Indexed {
		return
	}
	x.open("metadata")
	defer x.close()
	if f.kind != "" {
		x.Write(item.XML)
		return
	}
	x.open("oai_dc:dc", "xmlns:oai_dc", f.namespace, "xmlns:dc", dcNamespace,
		"xmlns:xsi", schemaNamespace+"-instance", "xsi:schemaLocation", f.namespace+" "+f.schemaURL(r.URL))
	x.dublinCore(&item.Listing, r.URL)
	x.close()
}

func (x *xmlWriter) header(r *store.Record) {
	if r.State == store.Indexed {
		x.open("header")
	} else {
		x.open("header", "status", "deleted")
	}
	x.leaf("identifier", oaiPrefix+r.ID)
	x.leaf("datestamp", r.Changed.Time().Format(secondsLayout))
	x.leaf("setSpec", string(r.Kind))
	x.leaf("setSpec", sourceSet+":"+r.Source)
	x.close()
}
