package match_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/match"
	"github.com/lodge/lodge/internal/ispp/match/matchtest"
	"github.com/lodge/lodge/internal/testenv"
)

// store takes records one by one, as the aggregator does.
type store struct {
	profiles []*match.Profile
	primary  []int
	blocks   map[int64][]int
	compared int
}

func (s *store) add(summary ispp.Summary) (primary int) {
	if s.blocks == nil {
		s.blocks = map[int64][]int{}
	}
	p, id := match.Prepare(match.Record{Summary: summary}), len(s.profiles)
	var ids []int
	for _, key := range p.Keys() {
		ids = append(ids, s.blocks[key]...)
		s.blocks[key] = append(s.blocks[key], id)
	}
	slices.Sort(ids)
	ids = slices.Compact(ids)
	s.compared += len(ids)
	primary = id
	best := 0
	for _, i := range ids {
		if verdict := match.DefaultRules().CompareProfiles(p, s.profiles[i]); verdict.Duplicate && verdict.Score > best {
			primary, best = s.primary[i], verdict.Score
		}
	}
	s.profiles, s.primary = append(s.profiles, p), append(s.primary, primary)
	return primary
}

func labelledSites(t testing.TB) ([]matchtest.Site, map[string]ispp.Summary) {
	sites, err := matchtest.ReadSites(testenv.Shared(t, "ispp/duplicates/chicago-sites-dev.csv"))
	if err != nil {
		t.Fatal(err)
	}
	summaries := map[string]ispp.Summary{}
	for _, site := range sites {
		doc, err := site.Document()
		if err != nil {
			t.Fatalf("row %s: %v", site.ID, err)
		}
		summaries[site.ID] = doc.Summary()
	}
	return sites, summaries
}

func arrive(sites []matchtest.Site, summary func(matchtest.Site) ispp.Summary) matchtest.Scores {
	var s store
	var primaries []string
	for _, site := range sites {
		primaries = append(primaries, sites[s.add(summary(site))].ID)
	}
	return matchtest.Score(sites, primaries)
}

const wantF1 = 0.975

func TestAccuracyOnLabelledSites(t *testing.T) {
	all, summaries := labelledSites(t)
	for _, part := range []struct{ name, lastDigits string }{{"even", "02468"}, {"odd", "13579"}, {"all", "0123456789"}} {
		t.Run(part.name, func(t *testing.T) {
			sites := slices.DeleteFunc(slices.Clone(all), func(s matchtest.Site) bool {
				return !strings.Contains(part.lastDigits, s.Cluster[len(s.Cluster)-1:])
			})
			var shuffled []float64
			for order := range 21 {
				got := arrive(sites, func(s matchtest.Site) ispp.Summary { return summaries[s.ID] })
				if order == 0 {
					t.Logf("%d rows in file order: %.4f", len(sites), got)
				} else {
					shuffled = append(shuffled, got.F1)
				}
				if part.name == "all" && got.F1 < wantF1 {
					t.Errorf("order %d: got %.4f, want F1 of at least %v", order, got, wantF1)
				}
				rand.New(rand.NewPCG(1, uint64(order))).Shuffle(len(sites), func(i, j int) { sites[i], sites[j] = sites[j], sites[i] })
			}
			t.Logf("%d shuffles: F1 from %.4f to %.4f", len(shuffled), slices.Min(shuffled), slices.Max(shuffled))
		})
	}
}

func TestAccuracyDoesNotDependOnHowRowsBecomeRecords(t *testing.T) {
	sites, summaries := labelledSites(t)
	for name, change := range map[string]func(*ispp.Summary, matchtest.Site){
		"the ZIP code alone on line 2": func(s *ispp.Summary, site matchtest.Site) { s.Address.Lines = []string{site.Address, site.Zip} },
		"the name on line 1": func(s *ispp.Summary, site matchtest.Site) {
			s.Address.Lines = []string{site.Name[:min(len(site.Name), 35)], site.Address, "Chicago", "IL " + site.Zip}
		},
		"one postcode for all":   func(s *ispp.Summary, _ matchtest.Site) { s.Address.Postcode, s.Address.Outcode = "S2 4AN", "S2" },
		"one type for all":       func(s *ispp.Summary, _ matchtest.Site) { s.ChildcareType, s.ProvisionType = "Day nursery", "CCN" },
		"the source as provider": func(s *ispp.Summary, site matchtest.Site) { s.ProviderName = site.Source },
		"a postcode made from the ZIP code": func(s *ispp.Summary, site matchtest.Site) {
			if len(site.Zip) == 5 {
				s.Address.Outcode = "Q" + site.Zip[3:]
				s.Address.Postcode = s.Address.Outcode + " 1AA"
			}
		},
		"an area code": func(s *ispp.Summary, site matchtest.Site) {
			s.Phones = []ispp.Phone{{Number: "0773 " + site.Phone}}
		},
	} {
		got := arrive(sites, func(site matchtest.Site) ispp.Summary {
			s := summaries[site.ID]
			change(&s, site)
			return s
		})
		t.Logf("%s: %.4f", name, got)
		if got.F1 < wantF1 {
			t.Errorf("%s: want F1 of at least %v", name, wantF1)
		}
	}
}
