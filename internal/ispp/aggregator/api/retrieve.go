package api

import (
	"net/http"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// retrieve gives a reader the public form of an indexed record, and its owner the whole of one in any state.
func (s *server) retrieve(w http.ResponseWriter, r *http.Request) {
	v, err := s.aggregator.View(r.Context())
	if err != nil {
		s.fail(w, r, err)
		return
	}
	id, form := r.PathValue("id"), r.PathValue("form")
	// A duplicate reply sends a source to another's record, so its password serves as a key.
	if !hasKey(v, r, r.URL.Query()) && !v.AcceptsSource(credentials(r)) {
		challenge(w)
		sendProblem(w, http.StatusUnauthorized, "apikey", keyAdvice)
		return
	}
	item, err := v.Own(r.Context(), credentials(r), id)
	if item == nil && err == nil {
		item, err = v.Published(r.Context(), id)
	}
	switch {
	case err != nil:
		s.fail(w, r, err)
	case item == nil || item.XML == nil:
		sendProblem(w, http.StatusNotFound, "id", "No published record has that identifier. It may have been removed, or found to be a duplicate.")
	case strings.EqualFold(form, string(item.Kind)):
		x := newXML()
		x.Write(item.XML)
		x.send(w, http.StatusOK)
	case form == "solr" && item.State == store.Indexed:
		sendIndexEntry(w, &item.Listing)
	default:
		sendProblem(w, http.StatusNotFound, "stream", "That record is at "+RecordPath(item.Record)+".")
	}
}

func sendIndexEntry(w http.ResponseWriter, l *aggregator.Listing) {
	x := newXML()
	x.open("add")
	x.open("doc")
	eachField(l, func(_ fieldType, name string, values []string) {
		for _, value := range values {
			x.leaf("field", value, "name", name)
		}
	})
	x.send(w, http.StatusOK)
}
