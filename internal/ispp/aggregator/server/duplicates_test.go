package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/match"
	"github.com/lodge/lodge/internal/ispp/match/matchtest"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/testenv"
)

// pairs checks those that await a decision, or those confirmed, each written record>primary.
func (s *site) pairs(confirmed bool, want ...string) {
	s.t.Helper()
	pairs, _, err := must(s.a.View(s.t.Context()))(s.t).Duplicates(confirmed, aggregator.Page{Limit: 100})
	var got []string
	for _, pair := range must(pairs, err)(s.t) {
		got = append(got, pair.Record.Public.Identifier+">"+pair.Other.Public.Identifier)
	}
	same(s.t, fmt.Sprint("pairs, confirmed ", confirmed), got, want)
}

func (s *site) retrieveAs(as aggregator.Credentials, path string) aggregatortest.Response {
	s.t.Helper()
	return must(aggregatortest.Send(http.MethodGet, s.URL+path, as, "", nil))(s.t)
}

func bees(id string) draft { return childcare(id, "Busy Bees Playgroup", "1 Park Row", "LS1 4AP") }

func TestADuplicateIsStoredFlaggedAndNotIndexed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	primary := s.Upload(s.sheffield, acorns("first").done(), aggregator.Created, "authoritative", "true")
	second := acorns("second").set("DC.Title", "Little Acorns Day Nursery Ltd").done()
	for range 2 {
		reply := s.Upload(s.leeds, second, aggregator.Duplicate, "authoritative", "1")
		same(t, "reply", []any{reply.Status, reply.Outcome}, []any{200, "DUPLICATE"})
		contains(t, reply.Info, primary.Location+" (owner Sheffield_City_Council)", "address", "telephone", "marks that record as authoritative")
		same(t, "retrieval by a reader, the primary's owner and its own",
			[]int{s.Get(reply.Path()).Status, s.retrieveAs(s.sheffield, reply.Path()).Status, s.retrieveAs(s.leeds, reply.Path()).Status}, []int{404, 404, 200})
	}
	same(t, "the primary, for the duplicate's owner", s.retrieveAs(s.leeds, primary.Path()).Status, 200)
	s.Upload(s.sheffield, acorns("same-source").done(), aggregator.Duplicate)
	s.finds("acorns", "first")
	same(t, "records harvested", len(s.Harvest("oai_dc").Records), 1)
	s.pairs(false, "second>first", "same-source>first")

	// The flag is not part of the document, so it can change alone.
	s.Upload(s.sheffield, acorns("first").done(), aggregator.Updated)
	if reply := s.Upload(s.leeds, second, aggregator.Duplicate); strings.Contains(reply.Info, "authoritative") {
		t.Error(reply.Info)
	}
}

func TestADuplicateIsCheckedAfreshWhenItsPrimaryChangesOrGoes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Upload(s.sheffield, acorns("1").done(), aggregator.Created)
	second := s.Upload(s.leeds, acorns("2").done(), aggregator.Duplicate)
	s.Upload(s.leeds, acorns("3").done(), aggregator.Duplicate)

	s.Upload(s.sheffield, acorns("1").described("Now with a garden").done(), aggregator.Updated)
	s.Upload(s.leeds, acorns("2").done(), aggregator.Duplicate)
	s.Upload(s.sheffield, bees("1").done(), aggregator.Updated)
	s.finds("acorns", "")
	s.Upload(s.leeds, acorns("2").done(), aggregator.Updated)
	contains(t, s.Upload(s.leeds, acorns("3").done(), aggregator.Duplicate).Info, second.Location)

	s.decide(aggregator.Remove, second.ID())
	s.pairs(false, "3>2")
	s.Upload(s.leeds, acorns("3").done(), aggregator.Updated)
	s.finds("acorns", "3")
	s.pairs(false)
}

func TestRemoval(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.Upload(s.sheffield, acorns("1").done(), aggregator.Created)
	same(t, "changed", []bool{s.decide(aggregator.Remove, first.ID()).Changed, s.decide(aggregator.Remove, first.ID()).Changed}, []bool{true, false})
	s.finds("*", "")
	same(t, "retrieval by a reader and by its owner", []int{s.Get(first.Path()).Status, s.retrieveAs(s.sheffield, first.Path()).Status}, []int{404, 200})
	same(t, "status", s.Upload(s.sheffield, acorns("1").done(), aggregator.Removed).Outcome, "OK")
	s.finds("*", "")
	s.Upload(s.sheffield, acorns("1").described("Corrected").done(), aggregator.Updated)
	s.finds("corrected", "1")

	s.decide(aggregator.Hold, first.ID())
	same(t, "state after removing a held record", s.decide(aggregator.Remove, first.ID()).Record.State, store.Held)
	s.Upload(s.sheffield, acorns("1").described("Again").done(), aggregator.Held)
	s.finds("*", "")
	s.decide(aggregator.Restore, first.ID())
	s.finds("again", "1")

	// Both ways back lead through the duplicate check.
	s.decide(aggregator.Remove, first.ID())
	s.Upload(s.leeds, acorns("2").done(), aggregator.Created)
	same(t, "state", s.decide(aggregator.Restore, first.ID()).Record.State, store.Duplicate)
	s.decide(aggregator.Remove, first.ID())
	s.Upload(s.sheffield, acorns("1").done(), aggregator.Duplicate)
	s.finds("*", "2")
}

func TestPromotingAndDistinguishing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.Upload(s.sheffield, acorns("1").done(), aggregator.Created)
	second := s.Upload(s.leeds, acorns("2").done(), aggregator.Duplicate)
	third := s.Upload(s.leeds, acorns("3").done(), aggregator.Duplicate)
	if _, err := s.a.Decide(t.Context(), aggregator.Decision{Action: aggregator.Distinguish, ID: first.ID()}); err == nil || !strings.Contains(err.Error(), second.ID()) {
		t.Errorf("naming the primary of a pair gives %v", err)
	}

	// The third follows the promotion, though the primary that it matched has been edited since.
	s.Upload(s.sheffield, acorns("1").described("Now with a garden").done(), aggregator.Updated)
	s.decide(aggregator.Promote, second.Location)
	same(t, "a link finds", s.id(s.URL+"/records/"+second.ID()), second.ID())
	s.finds("*", "2")
	s.pairs(false, "3>2")
	s.pairs(true, "1>2")
	s.Upload(s.leeds, acorns("2").described("Edited").done(), aggregator.Updated)
	contains(t, s.Upload(s.sheffield, acorns("1").done(), aggregator.Duplicate).Info, second.Location)
	s.pairs(true, "1>2")
	same(t, "the old primary's header", s.Harvest("oai_dc", "set", "source:Sheffield_City_Council").Records[0].Header.Status, "deleted")

	stale := aggregator.Decision{Action: aggregator.Distinguish, ID: third.ID(), Other: first.ID()}
	if _, err := s.a.Decide(t.Context(), stale); err == nil {
		t.Error("a decision about a pair that has since changed was carried out")
	}
	s.decide(aggregator.Distinguish, third.ID())
	s.Upload(s.leeds, acorns("3").described("Edited too").done(), aggregator.Updated)
	s.Upload(s.leeds, acorns("2").done(), aggregator.Updated)
	s.finds("*", "2 3")
	s.pairs(false)
}

func TestAnUpdateThatNewlyMatchesStaysIndexedAndIsListed(t *testing.T) {
	t.Parallel()
	for action, want := range map[aggregator.Action]string{aggregator.Confirm: "1", aggregator.Promote: "2", aggregator.Distinguish: "1 2"} {
		s := newSite(t)
		s.Upload(s.sheffield, acorns("1").done(), aggregator.Created)
		s.Upload(s.leeds, bees("2").done(), aggregator.Created)
		moved := s.Upload(s.leeds, acorns("2").done(), aggregator.Updated)
		s.Upload(s.sheffield, acorns("1").described("Edited").done(), aggregator.Updated)
		s.finds("acorns", "1 2")
		s.pairs(false, "2>1")
		same(t, "changed", []bool{s.decide(action, moved.ID()).Changed, s.decide(action, moved.ID()).Changed}, []bool{true, false})
		s.finds("acorns", want)
		s.pairs(false)
	}
}

func TestNeighboursAndBranchesStayDistinct(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	minder := func(id, name, street, visible string) draft {
		return childcare(id, name, street, "S2 5QQ").set(details+"ProvisionType", "CMR", details+"ChildcareType", "Childminder", consent, visible)
	}
	for _, d := range []draft{
		childcare("nursery", "St Mark's Nursery", "40 Church Street", "S2 3AN").set(phone, "0114 496 0100"),
		childcare("club", "St Mark's Youth Club", "40 Church Street", "S2 3AN").set(phone, "0114 496 0100"),
		service("service", "St Mark's Youth Club", "40 Church Street", "S2 3AN"),
		acorns("branch-1"),
		childcare("branch-2", "Little Acorns Nursery", "7 Glossop Road", "S10 2TN").set(phone, "0114 496 0001"),
		minder("minder-1", "Anna Reed", "3 Fern Close", "true"), minder("minder-2", "Priya Shah", "5 Fern Close", "true"),
		minder("minder-3", "Joan Webb", "7 Fern Close", "false"), minder("minder-4", "Mary Webb", "9 Fern Close", "false"),
	} {
		s.Upload(s.sheffield, d.done(), aggregator.Created)
	}
}

func TestTheFieldsComparedAreConfigurable(t *testing.T) {
	t.Parallel()
	registered := func(id, urn string) *ispp.Document { return acorns(id).set(details+"OfstedURN", urn).done() }
	for _, c := range []struct {
		fields []match.Field
		urn    string
		want   aggregator.Code
	}{
		{match.AllFields, "EY100002", aggregator.Created},
		{[]match.Field{match.FieldName, match.FieldAddress}, "EY100002", aggregator.Duplicate},
		{nil, "EY100001", aggregator.Created},
	} {
		s := newSite(t, func(settings *config.Aggregator) { settings.Duplicates.Fields = c.fields })
		s.Upload(s.sheffield, registered("1", "EY100001"), aggregator.Created)
		s.Upload(s.leeds, registered("2", c.urn), c.want)
	}
}

func TestSimultaneousUploadsOnTwoCopiesGiveOnePrimary(t *testing.T) {
	t.Parallel()
	one := newSite(t)
	copies := []*site{one, one.copy()}
	sources := []aggregator.Credentials{one.sheffield, one.sheffield, one.leeds, one.leeds}
	generator := sample.New(3, nil)
	const settings = 60
	for n := range settings {
		codes := make([]string, len(sources))
		ready := make(chan struct{})
		var waiting sync.WaitGroup
		waiting.Add(len(sources))
		go func() { waiting.Wait(); close(ready) }()
		must(0, inParallel(len(sources), len(sources), func(i int) error {
			document := draft{generator.ECD(n).Edit()}.set("DC.Identifier", fmt.Sprint(n, "-", i)).done()
			waiting.Done()
			<-ready
			reply, err := copies[i%2].TryUpload(sources[i], document.XML())
			codes[i] = reply.Code()
			return err
		}))(t)
		slices.Sort(codes)
		same(t, "replies", codes, []string{"CREATED", "DUPLICATE", "DUPLICATE", "DUPLICATE"})
		for _, s := range copies {
			same(t, "records found at once", s.Search("*", "maximumRecords", "0").Total, n+1)
		}
	}
	everything := func(s *site) []string { return s.Search("*", "maximumRecords", "100").Each("aggregator.internal.id") }
	same(t, "the second copy's hits", everything(copies[1]), everything(one))
	same(t, "a new copy's hits", everything(one.copy()), everything(one))
}

func TestF1OnLabelledSites(t *testing.T) {
	t.Parallel()
	sites := must(matchtest.ReadSites(testenv.Shared(t, "ispp/duplicates/chicago-sites-dev.csv")))(t)
	s := emptySite(t, testenv.Database(t))
	accounts := map[string]aggregator.Credentials{}
	primaries := make([]string, len(sites))
	for i, row := range sites {
		if _, known := accounts[row.Source]; !known {
			accounts[row.Source] = s.source(fmt.Sprint("source", len(accounts)), store.Profile{})
		}
		reply := must(s.TryUpload(accounts[row.Source], must(row.Document())(t).XML()))(t)
		if primaries[i] = reply.Location; reply.Outcome == "DUPLICATE" {
			must(fmt.Sscanf(reply.Info, "DUPLICATE: The record duplicates %s", &primaries[i]))(t)
		} else if reply.Outcome != "OK" {
			t.Fatal(reply.Info)
		}
	}
	scores := matchtest.Score(sites, primaries)
	t.Logf("%d rows: %+v", len(sites), scores)
	if scores.F1 < 0.975 {
		t.Errorf("F1 is %.4f, want at least 0.975", scores.F1)
	}
}
