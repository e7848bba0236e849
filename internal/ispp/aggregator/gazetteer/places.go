package gazetteer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator/words"
)

// Place is a town or a region, at the mean of its outcodes' centres.
type Place struct {
	// Title runs from small to large, as in "Newport, Essex, England, UK". Find gives the place back for it.
	Title string
	Point

	name     string
	parts    []string
	outcodes int
	english  bool
}

// Places finds places by name.
type Places struct{ byName map[string][]*Place }

var countries = map[string]string{"ENG": "England", "SCT": "Scotland", "WLS": "Wales", "NIR": "Northern Ireland"}

// sameTownMiles is how near two places of one name must be to count as one.
const sameTownMiles = 6

// NewPlaces gathers named outcodes, with their centres, into towns and regions.
func NewPlaces(entries []Entry) *Places {
	places := &Places{byName: map[string][]*Place{}}
	byTitle := map[string]*Place{}
	add := func(e Entry, names ...string) {
		country := cmp.Or(countries[strings.ToUpper(e.Country)], e.Country)
		names = slices.Compact(slices.DeleteFunc(append(names, country, "UK"), func(name string) bool { return name == "" }))
		title := strings.Join(names, ", ")
		place := byTitle[title]
		if place == nil {
			place = &Place{Title: title, name: Key(names[0]), parts: parts(title), english: country == "England"}
			byTitle[title] = place
			for _, key := range slices.Compact([]string{place.parts[0], shortName(place.parts[0])}) {
				places.byName[key] = append(places.byName[key], place)
			}
		}
		place.outcodes++
		place.Lat += e.Lat
		place.Lon += e.Lon
	}
	for _, e := range entries {
		if e.Town != "" && e.Town != e.Region {
			add(e, e.Town, e.Region)
		}
		if e.Region != "" {
			add(e, e.Region)
		}
	}
	for _, place := range byTitle {
		place.Point = Point{round(place.Lat / float64(place.outcodes)), round(place.Lon / float64(place.outcodes))}
	}
	return places
}

// Key is a name without its case, accents and punctuation.
func Key(name string) string { return strings.Join(words.Split(name), " ") }

func parts(title string) []string {
	var keys []string
	for part := range strings.SplitSeq(title, ",") {
		if key := Key(part); key != "" {
			keys = append(keys, key)
		}
	}
	return keys
}

// shortName is what people call a place: London for Greater London, and Stoke for Stoke-on-Trent.
func shortName(key string) string {
	for _, prefix := range []string{"city of ", "greater ", "county "} {
		key = strings.TrimPrefix(key, prefix)
	}
	for _, link := range []string{" upon ", " on ", " under "} {
		key, _, _ = strings.Cut(key, link)
	}
	return strings.TrimSuffix(key, " city")
}

// Find returns the places that a name may mean, likeliest first. Parts after a comma narrow it down.
// ISPP serves England, so an English place comes before a larger one elsewhere.
func (p *Places) Find(name string) []*Place {
	asked := parts(name)
	if len(asked) == 0 {
		return nil
	}
	var found []*Place
	for _, place := range p.byName[asked[0]] {
		if slices.Equal(place.parts, asked) {
			return []*Place{place}
		}
		if place.isWithin(asked[1:]) {
			found = append(found, place)
		}
	}
	slices.SortFunc(found, func(a, b *Place) int {
		return cmp.Or(trueFirst(a.english, b.english), trueFirst(a.name == asked[0], b.name == asked[0]),
			cmp.Compare(b.outcodes, a.outcodes), cmp.Compare(a.Title, b.Title))
	})
	var distinct []*Place
	for _, place := range found {
		if !slices.ContainsFunc(distinct, func(better *Place) bool { return better.Miles(place.Point) < sameTownMiles }) {
			distinct = append(distinct, place)
		}
	}
	return distinct
}

func (p *Place) isWithin(areas []string) bool {
	for _, area := range areas {
		if !slices.ContainsFunc(p.parts[1:], func(part string) bool { return part == area || shortName(part) == area }) {
			return false
		}
	}
	return true
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
