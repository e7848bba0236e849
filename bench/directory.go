package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/sample"
)

// object is JSON for OpenSearch.
type object = map[string]any

// A directory is where generated ISPP records are, and what parents ask of them.
type directory struct {
	files  []string
	places []sample.Place
	// points has each postcode, outcode and town.
	points map[string]gazetteer.Point
	random *rand.Rand
}

// newDirectory puts records at the real postcodes of some areas.
func (b *bench) newDirectory(areas ...string) *directory {
	d := &directory{points: map[string]gazetteer.Point{}, random: rand.New(rand.NewPCG(b.seed, 1))} //nolint:gosec // Repeatable by design.
	for _, name := range []string{"outcode-places.csv", "outcodes.csv", "sectors.csv"} {
		d.files = append(d.files, filepath.Join(b.shared, "ispp", "gazetteer", name))
	}
	for _, area := range areas {
		d.files = append(d.files, filepath.Join(b.shared, "ispp", "gazetteer", "codepoint-open", area+".csv.gz"))
	}
	towns, sizes := map[string]string{}, map[string]float64{}
	for entry, err := range new(gazetteer.Reader).Read(b.ctx, d.files...) {
		must(err)
		outcode, incode, _ := strings.Cut(entry.Code, " ")
		if entry.IsPlace() {
			towns[outcode] = entry.Region
			continue
		}
		d.points[entry.Code] = entry.Point
		if town := towns[outcode]; town != "" && len(incode) == len("1AA") {
			d.places = append(d.places, sample.Place{Postcode: entry.Code, Town: town})
			sizes[town]++
			mean := d.points[town]
			d.points[town] = gazetteer.Point{Lat: mean.Lat + (entry.Lat-mean.Lat)/sizes[town], Lon: mean.Lon + (entry.Lon-mean.Lon)/sizes[town]}
		}
	}
	return d
}

// A search is one question, as the aggregator and as OpenSearch are asked it.
type search struct {
	cql, sortKeys string
	query         object
	sort          []object
}

// searches draws n of each shape that ISPP's web templates sent, in random order.
func (d *directory) searches(n int) (all []search) {
	pick := func(from ...string) string { return from[d.random.IntN(len(from))] }
	on := func(kind, field string, value any) object { return object{kind: object{field: value}} }
	either := func(queries ...object) object { return on("bool", "should", queries) }
	where := func(scored object, filters ...object) object {
		return object{"bool": object{"must": scored, "filter": append([]object{}, filters...)}}
	}
	at := func(name string) object { return object{"lat": d.points[name].Lat, "lon": d.points[name].Lon} }
	near := func(name string) object {
		return object{"geo_distance": object{"distance": "5mi", "position": at(name)}}
	}
	words := func(text string) object {
		return object{"multi_match": object{"query": text, "fields": []string{"title^3", "text"}}}
	}
	everything, byTitle := object{"match_all": object{}}, object{"sort_title": "asc"}
	const usual = "score,,0 title"
	ranked := []object{{"_score": "desc"}, byTitle}

	for range n {
		word, other, subject := pick(sample.Words...), pick(sample.Words...), pick("001-7", "001-1", "001-8", "001-12")
		place, age := d.places[d.random.IntN(len(d.places))], d.random.IntN(14)-1
		phrase := pick("little tots", "day nursery", "holiday club", "youth club")
		all = append(all,
			search{fmt.Sprintf(`(%q or %q) and Subject=(%q) and Location=%q NOT Authority="NFSDPortal"`, word, other, subject, place.Postcode), usual,
				where(words(word+" "+other), on("term", "subjects", subject), near(place.Postcode), on("bool", "must_not", on("term", "source", "NFSDPortal"))), ranked},
			search{fmt.Sprintf(`* and Location=%q`, place.Town), usual, where(everything, either(near(place.Town), on("term", "town", place.Town))), ranked},
			search{fmt.Sprintf(`Flags=(WheelChairAccess AND SpecialNeeds) and Vacancies=true and (AgeRangeMin>%d or AgeRangeMax>%[1]d)`, age), usual,
				where(everything, on("term", "flags", "WheelChairAccess"), on("term", "flags", "SpecialNeeds"), on("term", "vacancies", "true"),
					either(on("range", "age_min", object{"gt": age}), on("range", "age_max", object{"gt": age}))), ranked},
			search{fmt.Sprintf(`dc.title=(dc.title adj (%q) or %q)`, phrase, word), usual, either(on("match_phrase", "title", phrase), on("match", "title", word)), ranked},
			search{word, usual, words(word), ranked},
			search{fmt.Sprintf(`%s and Location=%q`, other, place.Postcode), "geo_distance title", where(everything, words(other), near(place.Postcode)),
				[]object{{"_geo_distance": object{"position": at(place.Postcode), "distance_type": "plane"}}, byTitle}},
			search{"*", "title", everything, []object{byTitle}},
			search{"Subject=" + subject, "modified,,0 title", where(everything, on("term", "subjects", subject)), []object{{"modified": "desc"}, byTitle}},
		)
	}
	d.random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}
