package pages

import (
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
	"github.com/lodge/lodge/internal/ispp/cql"
	"github.com/lodge/lodge/internal/web"
)

func (s *server) overview(_ *http.Request, v *aggregator.View) (string, web.Page, error) {
	data := struct {
		All                       aggregator.Tally
		BySource                  map[string]*aggregator.Tally
		Sources                   []*store.Account
		HasGazetteer, HasSubjects bool
	}{Sources: v.Sources(), HasGazetteer: v.HasGazetteer(), HasSubjects: len(v.Vocabulary().Top(vocabulary.Subjects)) > 0}
	data.All, data.BySource = v.Tallies()
	return "overview", web.Page{Title: "Overview", Data: data}, nil
}

// records is a table of them.
type records struct {
	Sought   string
	Listings []aggregator.Listing
	Pager    pager
}

func (s *server) findRecords(r *http.Request, v *aggregator.View) (string, web.Page, error) {
	data := &records{Sought: typed(r, "q")}
	page := web.Page{Title: "Find a record", Data: data}
	if data.Sought == "" {
		return "records", page, nil
	}
	var err error
	if data.Listings, err = v.Find(data.Sought); err != nil || len(data.Listings) > 0 {
		return "records", page, err
	}
	results, err := v.Search(r.Context(), aggregator.Search{Query: clause("cql.serverChoice", "=", data.Sought), Page: pageAsked(r)})
	if errors.As(err, new(*cql.Diagnostic)) {
		return "records", page, nil // too many words to be anything
	} else if err == nil {
		data.Listings, data.Pager = results.Hits, newPager(r, results.Total)
	}
	return "records", page, err
}

func (s *server) removed(r *http.Request, v *aggregator.View) (string, web.Page, error) {
	listings, total, err := v.Withdrawn(pageAsked(r))
	return "removed", web.Page{Title: "Removed records", Data: records{Listings: listings, Pager: newPager(r, total)}}, err
}

func (s *server) duplicates(r *http.Request, v *aggregator.View) (string, web.Page, error) {
	confirmed := typed(r, "show") == "confirmed"
	pairs, total, err := v.Duplicates(confirmed, pageAsked(r))
	data := struct {
		Confirmed bool
		Pairs     []aggregator.Pair
		Pager     pager
	}{confirmed, pairs, newPager(r, total)}
	return "duplicates", web.Page{Title: "Duplicates", Data: data}, err
}

// dossier is a record, beside the one that it is paired with if there is one.
type dossier struct {
	This, Other *aggregator.Dossier
	Rows        []comparison
}

type comparison struct{ Name, This, Other string }

func (s *server) dossier(r *http.Request, v *aggregator.View) (_ string, page web.Page, err error) {
	var d dossier
	if d.This, err = v.Inspect(r.Context(), r.PathValue("id")); err != nil {
		return "", page, err
	}
	if other := d.This.Match.ID; other != "" {
		if d.Other, err = v.Inspect(r.Context(), other); err != nil {
			return "", page, err
		}
	}
	for _, f := range adminFacts(d.This, web.UserOf(r)) {
		d.Rows = append(d.Rows, comparison{Name: f.Name, This: f.Value})
	}
	if d.Other != nil {
		for i, f := range adminFacts(d.Other, web.UserOf(r)) {
			d.Rows[i].Other = f.Value
		}
	}
	d.Rows = slices.DeleteFunc(d.Rows, func(c comparison) bool { return c.This == "" && c.Other == "" })
	return "dossier", web.Page{Title: d.This.Public.Title, Data: d}, nil
}

// adminFacts shows a withheld address only to someone who has to decide by it.
func adminFacts(d *aggregator.Dossier, user web.User) []fact {
	document := d.Whole.Public()
	if user.CanApprove() {
		document = d.Whole
	}
	summary := document.Summary()
	consent, claim, position := "", "", "None"
	if !summary.AddressVisible {
		consent = "The address is withheld from the public"
	}
	if d.Authoritative {
		claim = "Yes, says its source"
	}
	if d.Position.Known() {
		position = "From its " + string(d.Position.Accuracy)
	}
	return slices.Concat(
		[]fact{{Name: "Name", Value: summary.Title}, {Name: "Source", Value: sourceName(d.Listing)}, {Name: "Authoritative", Value: claim}, {Name: "Consent", Value: consent}},
		factsOf(summary, document.Particulars()),
		[]fact{
			{Name: "Description", Value: summary.Description}, {Name: "Position", Value: position},
			{Name: "First uploaded", Value: d.Received.Time().Format("2 January 2006, 15:04 UTC")},
			{Name: "Source's identifier", Value: summary.Identifier}, {Name: "ID", Value: d.ID},
		})
}

func (s *server) decide(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 4<<10)
	decision := aggregator.Decision{
		Action: aggregator.Action(r.PostFormValue("action")), ID: r.PathValue("id"), Other: r.PostFormValue("other"), By: web.UserOf(r).Name,
	}
	outcome, err := s.aggregator.Decide(r.Context(), decision)
	next := "/admin/records/" + url.PathEscape(decision.ID)
	if refusal, ok := errors.AsType[*aggregator.Refusal](err); ok && refusal.Code != aggregator.NotFound {
		s.site.Notify(r, web.Notice{Text: sentence(refusal.Message), Failed: true})
	} else if err != nil {
		s.fail(w, r, err)
		return
	} else {
		s.site.Notify(r, web.Notice{Text: outcome.Sentence})
		if decision.Other != "" {
			next = "/admin/duplicates"
		}
	}
	web.Redirect(w, r, next)
}
