package index_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// world draws records and queries from a few words that are their own stems.
type world struct{ *rand.Rand }

func (w world) words(most int) []string {
	all := make([]string, 1+w.IntN(most))
	for i := range all {
		all[i] = strings.Fields("club clay swim tot art park garden music")[w.IntN(8)]
	}
	return all
}

func (w world) point() gazetteer.Point {
	return gazetteer.Point{Lat: 52.7 + w.Float64()*0.6, Lon: w.Float64() - 0.5}
}

func (w world) entry(n int) index.Entry {
	s := &ispp.Summary{Title: strings.Join(w.words(4), " "), Description: strings.Join(w.words(5), " "), Modified: time.Unix(w.Int64N(9), 0)}
	// A few have more subjects than a facet row holds.
	for _, id := range w.Perm(40)[:[]int{0, 1, 2, 3, 35}[w.IntN(5)]] {
		s.Subjects = append(s.Subjects, ispp.Term{ID: fmt.Sprint(id)})
	}
	e := index.Entry{ID: fmt.Sprint(n), Order: int64(n), Summary: s}
	if w.IntN(5) > 0 {
		s.AgeMin, e.Position = new(w.IntN(10)), gazetteer.Position{Point: w.point(), Accuracy: gazetteer.ByPostcode}
	}
	return e
}

// query returns one, and a plain test of the same thing.
func (w world) query(depth int) (index.Query, func(index.Entry) bool) {
	holds := func(text, part string) bool { return strings.Contains(" "+text+" ", " "+part) }
	words := w.words(3)
	kinds := 6
	if depth > 0 {
		kinds = 12
	}
	switch kind := w.IntN(kinds); kind {
	case 0:
		return index.Word{Field: index.Description, Text: words[0]}, func(e index.Entry) bool { return holds(e.Summary.Description, words[0]) }
	case 1:
		return index.Prefix{Field: index.Title, Text: words[0][:2]}, func(e index.Entry) bool { return holds(e.Summary.Title, words[0][:2]) }
	case 2:
		phrase := strings.Join(words, " ")
		return index.Phrase{Field: index.Anywhere, Words: words}, func(e index.Entry) bool {
			return holds(e.Summary.Title, phrase) || holds(e.Summary.Description, phrase)
		}
	case 3:
		id := fmt.Sprint(w.IntN(40))
		return index.Has{Key: index.Subject, Value: id}, func(e index.Entry) bool { return slices.Contains(e.Summary.Subjects, ispp.Term{ID: id}) }
	case 4:
		q := index.Between{Key: index.AgeMin, Min: w.IntN(5), Max: w.IntN(10)}
		return q, func(e index.Entry) bool { age := e.Summary.AgeMin; return age != nil && q.Min <= *age && *age <= q.Max }
	case 5:
		q := index.Near{Centre: w.point(), Miles: w.ExpFloat64() * 8}
		return q, func(e index.Entry) bool { return e.Position.Known() && q.Centre.Miles(e.Position.Point) <= q.Miles }
	default:
		a, inA := w.query(depth - 1)
		b, inB := w.query(depth - 1)
		switch kind % 3 {
		case 0:
			return index.And{a, b}, func(e index.Entry) bool { return inA(e) && inB(e) }
		case 1:
			return index.Or{a, b}, func(e index.Entry) bool { return inA(e) || inB(e) }
		}
		return index.And{a, index.Not{Query: b}}, func(e index.Entry) bool { return inA(e) && !inB(e) }
	}
}

func TestSearchesAgreeWithReadingEveryRecord(t *testing.T) {
	w := world{rand.New(rand.NewPCG(1, 2))}
	x, held := index.New(vocabulary.New(nil)), map[string]index.Entry{}
	for round := range 1500 {
		for range 3 {
			if e := w.entry(w.IntN(600)); w.IntN(5) == 0 {
				x.Delete(e.ID)
				delete(held, e.ID)
			} else {
				x.Put(e)
				held[e.ID] = e
			}
		}
		q, selects := w.query(2)
		centre := w.point()
		by := index.SortKey{By: index.SortBy(1 + w.IntN(3)), Descending: w.IntN(2) == 0}
		request := index.Request{Query: q, Sort: []index.SortKey{by}, Centre: &centre, Offset: w.IntN(20), Limit: w.IntN(20), Facets: []index.Key{index.Subject}, MinCount: 1}
		result := x.Search(request)

		var hits []index.Entry
		counts, counted := map[string]int{}, map[string]int{}
		for _, e := range held {
			if selects(e) {
				hits = append(hits, e)
				for _, subject := range e.Summary.Subjects {
					counts[subject.ID]++
				}
			}
		}
		slices.SortFunc(hits, func(a, b index.Entry) int { return cmp.Or(compare(a, b, by, centre), cmp.Compare(a.Order, b.Order)) })
		var page []string
		for _, e := range hits[min(request.Offset, len(hits)):min(request.Offset+request.Limit, len(hits))] {
			page = append(page, e.ID)
		}
		for _, count := range result.Facets[index.Subject] {
			counted[count.Value] = count.Hits
		}
		if diff := gocmp.Diff([]any{len(hits), page, counts}, []any{result.Total, result.IDs, counted}); diff != "" {
			t.Fatalf("round %d, %+v (-want +got):\n%s", round, request, diff)
		}
	}
}

func compare(a, b index.Entry, key index.SortKey, centre gazetteer.Point) (c int) {
	switch {
	case key.By == index.ByTitle:
		c = cmp.Compare(a.Summary.Title, b.Summary.Title)
	case key.By == index.ByModified:
		c = a.Summary.Modified.Compare(b.Summary.Modified)
	case !a.Position.Known() || !b.Position.Known():
		return cmp.Compare(b.Position.Accuracy, a.Position.Accuracy)
	default:
		c = cmp.Compare(centre.Miles(a.Position.Point), centre.Miles(b.Position.Point))
	}
	if key.Descending {
		return -c
	}
	return c
}

func TestRanking(t *testing.T) {
	best := []ispp.Summary{
		{Title: "Judo and swimming"},
		{Title: "Judo"},
		{Title: "Swimming"},
		{Title: "Swimming for all the family on Sundays"},
		{Title: "Club", Keywords: []string{"swims"}},
		{Title: "Club", Description: "Swim swim swim swim swim"},
		{Title: "Club", OtherInformation: "Near the swimming baths"},
	}
	x := index.New(vocabulary.New(nil))
	for i := range 20 {
		x.Put(index.Entry{ID: fmt.Sprint("other", i), Summary: &ispp.Summary{Title: "Nursery"}})
	}
	var want []string
	for i := range best {
		x.Put(index.Entry{ID: fmt.Sprint(i), Order: int64(-i), Summary: &best[i]})
		want = append(want, fmt.Sprint(i))
	}
	q := index.Or{index.Word{Field: index.Anywhere, Text: "swim"}, index.Word{Field: index.Anywhere, Text: "judo"}}
	if got := x.Search(index.Request{Query: q, Sort: []index.SortKey{{By: index.ByScore, Descending: true}}, Limit: 10}).IDs; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
