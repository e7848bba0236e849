package match_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/match"
	"github.com/lodge/lodge/internal/ispp/sample"
)

// checkPair returns whether the pair matched.
func checkPair(t *testing.T, rules match.Rules, a, b *match.Profile) bool {
	t.Helper()
	there, back := rules.CompareProfiles(a, b), rules.CompareProfiles(b, a)
	if there.Score != back.Score || there.String() != back.String() {
		t.Fatalf("%+v\n%+v\none way gives %#v, and the other %#v", *a, *b, there, back)
	}
	if there.Duplicate {
		if keys := b.Keys(); !slices.ContainsFunc(a.Keys(), func(k int64) bool { return slices.Contains(keys, k) }) {
			t.Fatalf("%+v\n%+v\nhave %v under %v, but share no key", *a, *b, there, rules.Fields)
		}
	}
	return there.Duplicate
}

func TestLabelledSitesThatMatchShareAKey(t *testing.T) {
	sites, summaries := labelledSites(t)
	var earlier []*match.Profile
	rules := match.DefaultRules()
	for _, site := range sites {
		p := match.Prepare(match.Record{Summary: summaries[site.ID]})
		for _, other := range earlier {
			checkPair(t, rules, p, other)
		}
		earlier = append(earlier, p)
	}
}

func TestAnyPairThatMatchesUnderAnyRulesSharesAKey(t *testing.T) {
	random, cases := rand.New(rand.NewPCG(1, 2)), slices.Concat(duplicates, distinct)
	anyRecord := func() ispp.Summary { return record(cases[random.IntN(len(cases))].b).Summary }
	// Each half of a case takes some of its fields from other records, or loses them.
	vary := func(text string) *match.Profile {
		s := record(text).Summary
		for range random.IntN(4) {
			other := []ispp.Summary{anyRecord(), {}}[random.IntN(2)]
			switch random.IntN(6) {
			case 0:
				s.Title = other.Title
			case 1:
				s.Address.Lines = other.Address.Lines
			case 2:
				s.Address.Postcode, s.Address.Outcode = other.Address.Postcode, other.Address.Outcode
			case 3:
				s.Phones = other.Phones
			case 4:
				s.Email = "office@example.org"
			case 5:
				s.AddressVisible = false
			}
		}
		return match.Prepare(match.Record{Summary: s, Position: []*match.Position{nil, {Lat: 53}}[random.IntN(2)]})
	}
	matched := 0
	for range 40_000 {
		rules := match.DefaultRules()
		rules.Fields = slices.DeleteFunc(rules.Fields, func(match.Field) bool { return random.IntN(6) == 0 })
		if c := cases[random.IntN(len(cases))]; checkPair(t, rules, vary(c.a), vary(c.b)) {
			matched++
		}
	}
	if matched < 5000 {
		t.Errorf("only %d pairs matched, which shows little", matched)
	}
}

func checkSelective(t *testing.T, count int) {
	var s store
	g, flagged, largest, keys := sample.New(1, nil), 0, 0, 0
	for n := range count {
		if s.add(g.Document(n).Public().Summary()) != n {
			flagged++
		}
	}
	for _, block := range s.blocks {
		largest, keys = max(largest, len(block)), keys+len(block)
	}
	t.Logf("%d records: %.1f keys and %.2f comparisons each, at most %d under one key, %d duplicates",
		count, float64(keys)/float64(count), float64(s.compared)/float64(count), largest, flagged)
	if flagged > count/200 || s.compared > 5*count || largest > 64 {
		t.Error("want few duplicates, few comparisons and small blocks")
	}
}

func TestKeysAreSelective(t *testing.T) { checkSelective(t, 3000) }

func TestKeysAreSelectiveSoak(t *testing.T) {
	if os.Getenv("LODGE_SOAK") != "1" {
		t.Skip("set LODGE_SOAK=1 to generate 200,000 records")
	}
	checkSelective(t, 200_000)
}

func BenchmarkPrepareAndKeys(b *testing.B) {
	rec := record(acorns)
	for b.Loop() {
		match.Prepare(rec).Keys()
	}
}

func BenchmarkCompareProfiles(b *testing.B) {
	rules, x, y := match.DefaultRules(), match.Prepare(record(acorns)), match.Prepare(record(duplicates[1].b))
	for b.Loop() {
		rules.CompareProfiles(x, y)
	}
}
