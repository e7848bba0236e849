package query

import (
	"math"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/cql"
)

// UnknownPlace is the Details of the diagnostic for one. The original web templates look for it, and search again without the place.
const UnknownPlace = "Location"

// Place is what a name in a query was taken to mean.
type Place struct {
	Title string
	// Centre is nil for a place that is known only from the addresses of records with no position.
	Centre *gazetteer.Point
	// Named selects the records with no position whose addresses name it.
	Named index.Has
	// Alternatives are the titles of all that an ambiguous name may mean, this one first.
	Alternatives []string
}

func location(c *Compiler, _ string, term cql.Term) (index.Query, error) {
	place, err := c.Locate(strings.TrimSpace(term.Text()))
	if err != nil {
		return nil, err
	}
	if place.Title == "" {
		return nil, cql.Diagnose(cql.InvalidTerm, UnknownPlace, "The place %.100q is not known. Try a postcode, or a larger town nearby.", term.Text())
	}
	return c.around(place), nil
}

func coordinates(c *Compiler, _ string, term cql.Term) (index.Query, error) {
	latText, lonText, _ := strings.Cut(term.Text(), ",")
	lat, latErr := strconv.ParseFloat(strings.TrimSpace(latText), 64)
	lon, lonErr := strconv.ParseFloat(strings.TrimSpace(lonText), 64)
	if onEarth := math.Abs(lat) <= 90 && math.Abs(lon) <= 180; latErr != nil || lonErr != nil || !onEarth {
		return nil, cql.Diagnose(cql.InvalidTerm, "geostr", `geostr is a latitude and a longitude in degrees, as in "53.37,-1.47".`)
	}
	return c.around(Place{Title: term.Text(), Centre: &gazetteer.Point{Lat: lat, Lon: lon}}), nil
}

func (c *Compiler) around(place Place) index.Query {
	if c.scans++; c.place.Title == "" && !c.negated {
		c.place = place
	}
	q := index.Or{place.Named}
	if place.Centre != nil {
		q = append(q, index.Near{Centre: *place.Centre, Miles: c.Miles})
	}
	for _, source := range c.Nationwide {
		q = append(q, index.Has{Key: index.Source, Value: source})
	}
	return q
}
