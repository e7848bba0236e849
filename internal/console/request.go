package console

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// A tab is one of several views of a page.
type tab struct {
	Text, Link string
	Count      int
	Current    bool
}

// A scope is the period that a request is about, among those that the console knows.
type scope struct {
	Period record.Period
	// Look is nil if the period has never been planned.
	Look *ledger.Look
	// Tabs lead to the same page for each period, if there is more than one.
	Tabs []tab

	all   []record.Period
	looks []ledger.Look
}

// currentPeriod is 0 for a return that has none.
func (c *console) currentPeriod() record.Period {
	return c.app.Engine.Return.Settings().Calendar.Current(time.Now())
}

// periodOf reads a request's period, or gives the fallback if it names none.
func periodOf(r *http.Request, fallback record.Period) (record.Period, error) {
	text := r.FormValue("period")
	if text == "" || text == fallback.String() {
		return fallback, nil
	}
	period, err := record.ParsePeriod(text)
	if err != nil {
		return 0, errNotFound
	}
	return period, nil
}

func (c *console) scopeOf(r *http.Request) (s scope, err error) {
	if s.Period, err = periodOf(r, c.currentPeriod()); err != nil {
		return s, err
	}
	if s.looks, err = c.ledger.Looks(r.Context()); err != nil {
		return s, err
	}
	known := map[record.Period]bool{s.Period: true, c.currentPeriod(): true}
	for _, look := range s.looks {
		known[look.Period] = true
	}
	s.all = slices.SortedFunc(maps.Keys(known), func(a, b record.Period) int { return cmp.Compare(b, a) })
	s.Look = s.lookAt(s.Period)
	if len(s.all) > 1 {
		for _, period := range s.all {
			s.Tabs = append(s.Tabs, tab{Text: periodName(period), Link: link(r.URL.Path, "period", period.String()), Current: period == s.Period})
		}
	}
	return s, nil
}

func (s scope) lookAt(period record.Period) *ledger.Look {
	if i := slices.IndexFunc(s.looks, func(look ledger.Look) bool { return look.Period == period }); i >= 0 {
		return &s.looks[i]
	}
	return nil
}

// link makes a path with a query, from names and values in turn.
func link(path string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return (&url.URL{Path: path, RawQuery: query.Encode()}).String()
}

// linkWith is the request's own address, with one parameter changed.
func linkWith(r *http.Request, name, value string) string {
	query := r.URL.Query()
	query.Set(name, value)
	return r.URL.EscapedPath() + "?" + query.Encode()
}

// A pager is one page of a list, chosen by a parameter of the request.
type pager struct {
	// Of names the list, for people who cannot see where the links are.
	Of string
	// First and Last number the items shown. Total is 0 if it is not known.
	First, Last, Total int
	Previous, Next     string

	request   *http.Request
	parameter string
	number    int
	window    ledger.Window
}

func newPager(r *http.Request, parameter string, size int, of string) *pager {
	number, _ := strconv.ParseUint(r.FormValue(parameter), 10, 16) // anything else is the first page
	p := &pager{Of: of, request: r, parameter: parameter, number: max(1, int(number))}
	p.window = ledger.Window{Offset: (p.number - 1) * size, Limit: size}
	return p
}

// within goes back to the last page if the list has shrunk, and returns the window to load.
func (p *pager) within(total int) ledger.Window {
	p.number = max(1, min(p.number, (total+p.window.Limit-1)/p.window.Limit))
	p.window.Offset = (p.number - 1) * p.window.Limit
	p.count(total)
	return p.window
}

// count completes the pager of a list whose length is known.
func (p *pager) count(total int) {
	p.First, p.Last, p.Total = p.window.Offset+1, min(total, p.window.Offset+p.window.Limit), total
	p.links(p.Last < total)
}

func (p *pager) links(more bool) {
	if p.number > 1 {
		p.Previous = linkWith(p.request, p.parameter, strconv.Itoa(p.number-1))
	}
	if more {
		p.Next = linkWith(p.request, p.parameter, strconv.Itoa(p.number+1))
	}
}
