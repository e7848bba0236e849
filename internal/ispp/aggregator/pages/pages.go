// Package pages is the aggregator's web pages: a finder for the public, and administration behind sign-in.
package pages

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/web"
)

//go:embed pages
var files embed.FS

// Options are the pages' settings.
type Options struct {
	// Attribution is the notice that the gazetteer's licence asks for.
	Attribution string
	Logger      *slog.Logger
}

type server struct {
	Options
	aggregator *aggregator.Aggregator
	site       *web.Site
	pages      *web.Pages
}

// Register adds the pages' routes.
func Register(mux *http.ServeMux, site *web.Site, a *aggregator.Aggregator, options Options) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	s := &server{options, a, site, site.Pages(files, template.FuncMap{
		"count": count, "plural": plural, "address": address, "ages": ages, "flagName": flagName, "kindName": kindName,
		"sourceName": sourceName, "stateTag": stateTag, "sentence": sentence,
		"date": func(t time.Time) string { return t.Format("2 January 2006") },
	})}
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		site.Message(w, r, http.StatusNotFound, "That page is not here", "The link may be incomplete.")
	})
	mux.Handle("GET /{$}", s.page(s.finder))
	mux.Handle("GET /records/{id}", s.page(s.listing))
	mux.Handle("GET /admin", site.Require(web.Viewer, s.page(s.overview)))
	mux.Handle("GET /admin/records", site.Require(web.Viewer, s.page(s.findRecords)))
	mux.Handle("GET /admin/records/{id}", site.Require(web.Viewer, s.page(s.dossier)))
	mux.Handle("GET /admin/duplicates", site.Require(web.Viewer, s.page(s.duplicates)))
	mux.Handle("GET /admin/removed", site.Require(web.Viewer, s.page(s.removed)))
	mux.Handle("POST /admin/records/{id}", site.Require(web.Approver, http.HandlerFunc(s.decide)))
}

// A builder returns the name of a template, and what fills it.
type builder func(r *http.Request, v *aggregator.View) (string, web.Page, error)

func (s *server) page(build builder) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v, err := s.aggregator.View(r.Context())
		if err != nil {
			s.fail(w, r, err)
			return
		}
		name, page, err := build(r, v)
		if err != nil {
			s.fail(w, r, err)
			return
		}
		if web.UserOf(r).Role > 0 {
			page.Nav = navigation(r.URL.Path, v)
		}
		s.pages.Render(w, r, name, page)
	})
}

var errNotFound = &aggregator.Refusal{Code: aggregator.NotFound}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	if refusal, ok := errors.AsType[*aggregator.Refusal](err); ok && refusal.Code == aggregator.NotFound {
		s.site.Message(w, r, http.StatusNotFound, "That record is not here", "It may have been removed, or the link may be incomplete.")
		return
	}
	if !errors.Is(err, context.Canceled) {
		s.Logger.Error("page failed", "route", r.Pattern, "error", err)
	}
	s.site.Message(w, r, http.StatusInternalServerError, "This page is not available just now", "Try again in a few minutes.")
}

func navigation(path string, v *aggregator.View) []web.NavItem {
	tally, _ := v.Tallies()
	items := []web.NavItem{
		{Text: "Finder", Path: "/"}, {Text: "Overview", Path: "/admin"}, {Text: "Duplicates", Path: "/admin/duplicates", Count: tally.Open},
		{Text: "Records", Path: "/admin/records"}, {Text: "Removed", Path: "/admin/removed"},
	}
	for i := range items {
		items[i].Current = items[i].Path == path
	}
	return items
}

// link is a choice that leads to another view of the same page.
type link struct {
	Text, URL string
	Count     int
	Chosen    bool
}

// with returns the request's own address with parameters changed, given as names and values in
// turn. An empty value takes one away. It leads to the first page, unless it names another.
func with(r *http.Request, changes ...string) string {
	parameters := r.URL.Query()
	parameters.Del("page")
	for i := 0; i < len(changes); i += 2 {
		parameters.Set(changes[i], changes[i+1])
	}
	for name := range parameters {
		if parameters.Get(name) == "" {
			parameters.Del(name)
		}
	}
	return (&url.URL{Path: r.URL.Path, RawQuery: parameters.Encode()}).String()
}

const pageSize = 20

func pageAsked(r *http.Request) aggregator.Page {
	number, _ := strconv.ParseInt(r.URL.Query().Get("page"), 10, 24) // anything else is the first page
	return aggregator.Page{Offset: (max(int(number), 1) - 1) * pageSize, Limit: pageSize}
}

type pager struct {
	Number, Last   int
	Previous, Next string
}

func newPager(r *http.Request, total int) pager {
	p := pager{Number: pageAsked(r).Offset/pageSize + 1, Last: max((total+pageSize-1)/pageSize, 1)}
	if p.Number > 1 {
		p.Previous = with(r, "page", strconv.Itoa(min(p.Number-1, p.Last)))
	}
	if p.Number < p.Last {
		p.Next = with(r, "page", strconv.Itoa(p.Number+1))
	}
	return p
}

func count(n int) string { return message.NewPrinter(language.BritishEnglish).Sprint(n) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}

// sentence gives a phrase a capital and a full stop.
func sentence(phrase string) string {
	if phrase == "" {
		return ""
	}
	return strings.ToUpper(phrase[:1]) + strings.TrimSuffix(phrase[1:], ".") + "."
}
