package pages

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/query"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/cql"
	"github.com/lodge/lodge/internal/web"
)

const (
	defaultMiles = 5
	oldestAge    = 18
	maxTyped     = 200
	// maxShown keeps anyone without a key from having every record sorted.
	maxShown = 100 * pageSize
)

var distances = []int{1, 2, defaultMiles, 10, 25, 50}

// finder is the public search page.
type finder struct {
	What, Where string
	Miles       int
	Distances   []int
	// Age is a child's, or -1 for any.
	Age  int
	Ages []int

	// Searched is false on the first visit, when there is only the form and the facets to browse.
	Searched                  bool
	WhatProblem, WhereProblem string
	*aggregator.Results
	Found                []hit
	Facets               []facet
	Orders, Alternatives []link
	// Wider and Unfiltered, if set, are ways out of a search that found nothing.
	Wider, Unfiltered link
	Pager             pager
	Attribution       string
}

type hit struct {
	aggregator.Listing
	Distance string
}

var termEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `^`, `\^`, `"`, `\"`)

// clause takes its term as text, so nothing that is typed can be read as CQL.
func clause(indexName, relation, text string) cql.Node {
	return &cql.Clause{Index: cql.Index{Name: indexName}, Relation: cql.Relation{Name: relation}, Term: cql.Term(termEscaper.Replace(text))}
}

func typed(r *http.Request, name string) string {
	runes := []rune(strings.Join(strings.Fields(r.URL.Query().Get(name)), " "))
	return string(runes[:min(len(runes), maxTyped)])
}

func (s *server) finder(r *http.Request, v *aggregator.View) (string, web.Page, error) {
	f := &finder{What: typed(r, "what"), Where: typed(r, "where"), Miles: defaultMiles, Distances: distances, Age: -1, Searched: r.URL.RawQuery != ""}
	if miles, _ := strconv.Atoi(typed(r, "miles")); slices.Contains(distances, miles) {
		f.Miles = miles
	}
	for age := range oldestAge + 1 {
		if f.Ages = append(f.Ages, age); strconv.Itoa(age) == typed(r, "age") {
			f.Age = age
		}
	}
	page := web.Page{Title: "Find childcare and family services", Data: f}

	search := aggregator.Search{Query: f.query(r), Miles: float64(f.Miles), Sort: f.order(r), Facets: facetKeys, MinCount: 1}
	if asked := pageAsked(r); f.Searched && asked.Offset < maxShown {
		search.Page = asked
	}
	results, err := v.Search(r.Context(), search)
	if problem, ok := errors.AsType[*cql.Diagnostic](err); ok {
		if page.Title = "Error: " + page.Title; problem.Details == query.UnknownPlace {
			f.WhereProblem = "We do not know that place. Try a postcode, or a larger town nearby."
		} else {
			f.WhatProblem = "Use fewer words."
		}
		return "finder", page, nil
	} else if err != nil {
		return "", page, err
	}

	f.show(r, results)
	f.Facets = facetsOf(r, v.Vocabulary(), results)
	if results.Place.Centre != nil {
		f.Attribution = s.Attribution
	}
	if f.Searched {
		page.Title = plural(results.Total, "result")
	}
	return "finder", page, nil
}

func (f *finder) query(r *http.Request) cql.Node {
	q := clause("cql.allRecords", "=", "1")
	join := func(op cql.Operator, indexName, relation, text string) {
		if text != "" {
			q = &cql.Boolean{Op: op, Left: q, Right: clause(indexName, relation, text)}
		}
	}
	join(cql.And, "cql.serverChoice", "=", f.What)
	join(cql.And, "Location", "=", f.Where)
	if f.Age >= 0 {
		// A record that gives no ages may still suit.
		join(cql.Not, "AgeRangeMin", ">", strconv.Itoa(f.Age))
		join(cql.Not, "AgeRangeMax", "<", strconv.Itoa(f.Age))
	}
	for _, chosen := range chosenFilters(r) {
		join(cql.And, chosen.index, "=", chosen.value)
	}
	return q
}

// order offers the orders that make sense for the search, and returns the one chosen, or else the first.
func (f *finder) order(r *http.Request) []index.SortKey {
	type order struct {
		name, text string
		key        index.SortKey
	}
	var orders []order
	if f.Where != "" {
		orders = append(orders, order{"distance", "Nearest", index.SortKey{By: index.ByDistance}})
	}
	if f.What != "" {
		orders = append(orders, order{"match", "Best match", index.SortKey{By: index.ByScore, Descending: true}})
	}
	orders = append(orders, order{"name", "Name", index.SortKey{By: index.ByTitle}})
	chosen := max(slices.IndexFunc(orders, func(o order) bool { return o.name == typed(r, "order") }), 0)
	for i, o := range orders {
		f.Orders = append(f.Orders, link{Text: o.text, URL: with(r, "order", o.name), Chosen: i == chosen})
	}
	return []index.SortKey{orders[chosen].key, {By: index.ByTitle}}
}

func (f *finder) show(r *http.Request, results *aggregator.Results) {
	f.Results, f.Pager = results, newPager(r, min(results.Total, maxShown))
	for _, listing := range results.Hits {
		f.Found = append(f.Found, hit{listing, distance(results, listing)})
	}
	for _, title := range results.Place.Alternatives {
		if title != results.Place.Title {
			f.Alternatives = append(f.Alternatives, link{Text: shortTitle(title), URL: with(r, "where", shortTitle(title))})
		}
	}
	if next := slices.Index(distances, f.Miles) + 1; results.Place.Centre != nil && next < len(distances) {
		f.Wider = link{Text: "Look within " + plural(distances[next], "mile"), URL: with(r, "miles", strconv.Itoa(distances[next]))}
	}
	var cleared []string
	for _, chosen := range chosenFilters(r) {
		cleared = append(cleared, chosen.parameter, "")
	}
	if len(cleared) > 0 {
		f.Unfiltered = link{Text: "Clear the filters", URL: with(r, cleared...)}
	}
}

// PlaceName is what the place searched for was taken to be.
func (f *finder) PlaceName() string { return shortTitle(f.Place.Title) }

func shortTitle(title string) string {
	return strings.TrimSuffix(strings.TrimSuffix(title, ", UK"), ", England")
}

func distance(results *aggregator.Results, l aggregator.Listing) string {
	miles, known := results.Miles(l)
	switch {
	case l.Owner.Nationwide:
		return "Nationwide"
	case !known:
		return ""
	case l.Position.Accuracy == gazetteer.BySector || l.Position.Accuracy == gazetteer.ByOutcode:
		return "About " + plural(max(int(miles+0.5), 1), "mile")
	}
	return fmt.Sprintf("%.1f miles", max(miles, 0.1))
}

func (s *server) listing(r *http.Request, v *aggregator.View) (string, web.Page, error) {
	item, err := v.Published(r.Context(), r.PathValue("id"))
	if err != nil || item == nil || item.State != store.Indexed {
		return "", web.Page{}, cmp.Or(err, error(errNotFound))
	}
	document, err := item.Parse()
	if err != nil {
		return "", web.Page{}, err
	}
	if item.Public.ProviderName == item.Public.Title {
		item.Public.ProviderName = "" // the heading says it already
	}
	data := struct {
		Listing aggregator.Listing
		Facts   []fact
	}{item.Listing, factsOf(item.Public, document.Particulars())}
	return "listing", web.Page{Title: item.Public.Title, Data: data}, nil
}
