package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/internal/web/webtest"
)

func TestAParentAndAnAdministratorInABrowser(t *testing.T) {
	t.Parallel()
	b := webtest.NewBrowser(t)
	s := emptySite(t, testenv.Database(t))
	s.importShared("s")
	generator := sample.New(2, []sample.Place{{Postcode: "S2 4AN", Town: "Sheffield"}, {Postcode: "S10 2TN", Town: "Sheffield"}, {Postcode: "S6 3BR", Town: "Sheffield"}})
	for n := range 60 {
		must(s.TryUpload(s.sheffield, generator.Document(n).XML()))(t)
	}
	nursery := func(id string) draft {
		return acorns(id).described("A generated nursery with a garden.").term("DC.Subject", "4149").
			set("DC.Subject/@ItemName", "Nurseries", details+"ImmediateVacancies", "true", setting+"WebsiteAddress", "www.example.org/acorns")
	}
	s.Upload(s.sheffield, nursery("1").done(), aggregator.Created)
	s.Upload(s.leeds, nursery("2").set("DC.Title", "Little Acorns Day Nursery").done(), aggregator.Duplicate, "authoritative", "true")

	b.Open(s.URL)
	b.Audit("finder")
	b.Type("Where", "Atlantis")
	b.Follow("Search")
	b.Await("We do not know that place")
	b.Audit("finder-unknown-place")
	b.Visit("/?where=Newport")
	b.Await("No results within 5 miles of Newport, Isle of Wight", "Did you mean", "Look within 10 miles")
	b.Audit("finder-nothing")
	b.Visit("/")
	b.Type("Where", "s2 4an")
	b.Follow("Search")
	b.Await("within 5 miles of S2 4AN", "Page 1 of", "address withheld", "Contains invented positions.")
	b.Follow("Places now")
	b.Audit("finder-results")
	b.Visit("/?what=acorn+nurseries&where=Sheffield&subject=001-7")
	b.Follow("Little Acorns Nursery")
	b.Await("12 Mill Lane, Northtown, S2 4AN", "from Sheffield City Council")
	b.Audit("finder-record")

	b.Open(s.link)
	b.Follow("Overview")
	b.Audit("admin-overview")
	b.Follow("Duplicates to decide")
	b.Audit("admin-duplicates")
	b.Follow("Little Acorns Day Nursery")
	b.Await("Yes, says its source", "same address")
	b.Audit("admin-pair")
	b.Follow("Yes, publish this one")
	b.Await("is now the primary", "There is nothing to decide")
	s.finds(`dc.title adj "little acorns" and "mill lane"`, "2")

	b.Follow("Records")
	b.Type("ID, identifier or words", "2")
	b.Follow("Find")
	b.Audit("admin-records")
	b.Follow("Little Acorns Day Nursery")
	b.Follow("Remove and hold")
	b.Await("held until it is restored", "promote")
	b.Audit("admin-record")
	s.finds(`dc.title adj "little acorns" and "mill lane"`, "")
	b.Follow("Removed")
	b.Await("Little Acorns Day Nursery")
}

func TestTheFinderFilters(t *testing.T) {
	t.Parallel()
	s := directory(t)
	titles := map[string]string{"tots": "Little Tots", "zebra": "Zebra", "swim": "Swimming Lessons", "lost": "Aardvark", "guitar": "guitar lessons", "line": "Helpline"}
	for query, want := range map[string]string{
		"":                               "",
		"what=":                          everyRecord,
		"page=9999999999":                "",
		"what=lessons&where=S2":          "swim",
		"what=lessons&where=S2&miles=50": "swim guitar",
		"what=zebra+or+guitar":           "",
		`what=zebra"*\`:                  "zebra",
		"age=3":                          "tots lost guitar line",
		"type=Service&subject=teens":     "swim guitar",
		"wheelchair=WheelChairAccess&vacancies=true": "tots",
	} {
		page := must(aggregatortest.Send(http.MethodGet, s.URL+"/?"+query, aggregator.Credentials{}, "", nil))(t)
		same(t, query, page.Status, http.StatusOK)
		for id, title := range titles {
			if strings.Contains(page.Body, `">`+title) != strings.Contains(want, id) {
				t.Errorf("%s: %s is wrongly there or missing", query, id)
			}
		}
	}
	contains(t, s.Get("/", "what", strings.Repeat("a ", 90)).Body, "Use fewer words.")
}

func TestARecordsTextStaysTextOnEveryPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const markup = `<script>alert(1)</script>`
	hostile := func(id string) draft {
		return acorns(id).described(markup).term("DC.Subject", markup).
			set("DC.Title", "Acorns "+markup, setting+"WebsiteAddress", "javascript://example.org/%0Aalert(1)", setting+"EmailAddress/EmailAddress", `a@example.org?body="x`)
	}
	id := s.Upload(s.sheffield, hostile("1").done(), aggregator.Created).ID()
	duplicate := s.Upload(s.leeds, hostile(markup).done(), aggregator.Duplicate).ID()
	admin, _ := webtest.SignIn(t, s.link)
	for _, path := range []string{"/?what=" + url.QueryEscape(markup), "/?subject=" + url.QueryEscape(markup), "/records/" + id, "/admin/duplicates", "/admin/records/" + duplicate, "/admin/records?q=acorns"} {
		page := admin.Get(path).Body
		contains(t, page, "&lt;script&gt;")
		if strings.Contains(page, markup) || strings.Contains(page, `href="javascript`) || strings.Contains(page, `href="mailto`) {
			t.Errorf("%s:\n%s", path, page)
		}
	}
	same(t, "a duplicate's public page", s.Get("/records/"+duplicate).Status, http.StatusNotFound)
}

func TestOnlyAnApproverDecides(t *testing.T) {
	t.Parallel()
	provider := webtest.NewProvider(t)
	open, s := emptySite(t, testenv.Database(t)), newSite(t, func(settings *config.Aggregator) { settings.OIDC = provider.Settings })
	path := "/admin/records/" + s.Upload(s.sheffield, acorns("1").done(), aggregator.Created).ID()
	for _, page := range []string{"/admin", "/admin/duplicates", "/admin/removed", "/admin/records", path} {
		same(t, page+" with only a key", open.Get(page).Status, http.StatusUnauthorized)
	}
	_, overview := webtest.SignIn(t, open.link)
	contains(t, overview.Body, "Nothing has been published")

	bySource := must(aggregatortest.Send(http.MethodPost, s.URL+path, s.sheffield, "application/x-www-form-urlencoded", strings.NewReader("action=remove")))(t)
	provider.Next("viewer@example.org", webtest.Viewers)
	viewer, _ := webtest.SignIn(t, s.URL+"/admin")
	remove := url.Values{"action": {"remove"}}
	same(t, "statuses", []int{bySource.Status, viewer.Post(path, remove).Status}, []int{401, 403})
	s.finds("*", "1")

	provider.Next("approver@example.org", webtest.Approvers)
	approver, _ := webtest.SignIn(t, s.URL+"/admin")
	contains(t, approver.Post(path, url.Values{"action": {"confirm"}}).Body, "has not been matched")
	contains(t, approver.Post(path, remove).Body, "is removed", `<td data-label="By">approver@example.org`)
	s.finds("*", "")
}
