// Package api serves ISPP's protocols: submission by REST and SOAP, SRU, retrieval, OAI-PMH and terminology.
package api

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// maxParameterBytes bounds a query string or a form. CQL's own limit is smaller, but may treble when escaped.
const maxParameterBytes = 32 << 10

// Options say how the service describes itself.
type Options struct {
	// URL is its address, with no trailing slash.
	URL              string
	Name, AdminEmail string
	Logger           *slog.Logger
	// CountUpload, if set, is told the status of each reply to an upload.
	CountUpload func(Status)
}

type server struct {
	Options
	aggregator *aggregator.Aggregator
}

// Register adds the protocols' routes.
func Register(mux *http.ServeMux, a *aggregator.Aggregator, options Options) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &server{options, a}
	mux.HandleFunc("POST "+uploadPath, s.uploadByREST)
	mux.HandleFunc("GET "+uploadPath, s.explainUpload)
	mux.HandleFunc("POST "+soapPath, s.uploadBySOAP)
	mux.HandleFunc("GET "+soapPath, s.describeSOAP)
	mux.HandleFunc("GET /dpp/resource/{id}/stream/{form}", s.retrieve)
	mux.HandleFunc("GET /dpp/schemas/{prefix}", s.describeFormat)
	mux.HandleFunc("GET /terminology/vocabs/{list}/topterms", s.topTerms)
	mux.HandleFunc("GET /terminology/term/{id}/children", s.termChildren)
	for _, method := range []string{"GET ", "POST "} {
		mux.HandleFunc(method+"/sru", s.standardSRU)
		mux.HandleFunc(method+"/sru/xml/default", s.originalSRU)
		mux.HandleFunc(method+oaiPath, s.harvest)
	}
}

// RecordPath is where a record is retrieved.
func RecordPath(r *store.Record) string { return "/dpp/resource/" + r.ID + "/stream/" + string(r.Kind) }

var errParameters = errors.New("The parameters are malformed, or longer than 32 KB.")

// parameters returns a request's query string and form together.
func parameters(w http.ResponseWriter, r *http.Request) (url.Values, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxParameterBytes)
	if len(r.URL.RawQuery) > maxParameterBytes || r.ParseForm() != nil {
		return nil, errParameters
	}
	return r.Form, nil
}

func credentials(r *http.Request) aggregator.Credentials {
	user, password, _ := r.BasicAuth()
	return aggregator.Credentials{User: user, Password: password}
}

const (
	keyAdvice     = "The apikey parameter is wrong or missing. Ask the administrator for a key."
	failureAdvice = "The aggregator could not reach its database, or met a fault of its own. Try again shortly."
)

// hasKey also takes the key as a Basic password, for clients that cannot add a parameter.
func hasKey(v *aggregator.View, r *http.Request, parameters url.Values) bool {
	return v.AcceptsKey(cmp.Or(parameters.Get("apikey"), credentials(r).Password))
}

func challenge(w http.ResponseWriter) { w.Header().Set("WWW-Authenticate", `Basic realm="ISPP"`) }

// logFailure names the route and not the URL, which may hold a key, or the postcode of whoever is searching.
func (s *server) logFailure(r *http.Request, err error) {
	if !errors.Is(err, context.Canceled) {
		s.Logger.Error("request failed", "route", r.Pattern, "error", err)
	}
}

// fail answers with the error document of the original service.
func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	s.logFailure(r, err)
	sendProblem(w, http.StatusInternalServerError, "", failureAdvice)
}

func sendProblem(w http.ResponseWriter, status int, details, message string) {
	x := newXML()
	x.open("diagnostics")
	x.leaf("details", details)
	x.leaf("message", message)
	x.send(w, status)
}
