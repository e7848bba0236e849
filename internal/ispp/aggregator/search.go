package aggregator

import (
	"context"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/query"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/cql"
)

// Search asks for a page of Indexed records.
type Search struct {
	Query cql.Node
	// Miles is the radius of every place in the query.
	Miles float64
	// Sort, if empty, is by score and then title.
	Sort []index.SortKey
	Page
	Facets   []index.Key
	MinCount int
}

// Results are a page of hits.
type Results struct {
	Total  int
	Hits   []Listing
	Facets map[index.Key][]index.Count
	// Place is the first that the query looks for, if any. Distances are from its Centre.
	Place query.Place
}

// Miles returns how far a hit is from the place searched for, if both have a position.
func (r *Results) Miles(hit Listing) (float64, bool) {
	if r.Place.Centre == nil || !hit.Position.Known() {
		return 0, false
	}
	return r.Place.Centre.Miles(hit.Position.Point), true
}

// Search fails with a *cql.Diagnostic for a query that it cannot answer.
func (v *View) Search(ctx context.Context, s Search) (*Results, error) {
	compiler := query.Compiler{
		Miles: s.Miles, Vocabulary: v.vocabulary, SourceNamed: v.SourceNamed,
		Locate: func(name string) (query.Place, error) { return v.locate(ctx, name) },
	}
	for _, source := range v.Sources() {
		if source.Profile.Nationwide {
			compiler.Nationwide = append(compiler.Nationwide, source.Name)
		}
	}
	selection, place, err := compiler.Compile(s.Query)
	if err != nil {
		return nil, err
	}
	if len(s.Sort) == 0 {
		s.Sort = []index.SortKey{{By: index.ByScore, Descending: true}, {By: index.ByTitle}}
	}
	result, records := v.mirror.search(index.Request{
		Query: selection, Sort: s.Sort, Centre: place.Centre, Offset: s.Offset, Limit: s.Limit, Facets: s.Facets, MinCount: s.MinCount,
	})
	hits, err := v.listings(records...)
	return &Results{Total: result.Total, Hits: hits, Facets: result.Facets, Place: place}, err
}

func (m *mirror) search(request index.Request) (index.Result, []*store.Record) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	result := m.index.Search(request)
	records := make([]*store.Record, len(result.IDs))
	for i, id := range result.IDs {
		records[i] = m.find(id)
	}
	return result, records
}

// Count is the number of Indexed records that have a value.
func (v *View) Count(key index.Key, value string) int {
	v.mirror.mu.RLock()
	defer v.mirror.mu.RUnlock()
	return v.mirror.index.Count(key, value)
}

// locate resolves a postcode, sector, outcode or name. A postcode newer than the gazetteer gets its sector's centre.
func (v *View) locate(ctx context.Context, name string) (query.Place, error) {
	if code := gazetteer.CodeIn(name); code != "" {
		address := ispp.Address{Postcode: code}
		positions, err := v.store.Positions(ctx, gazetteer.Codes(address))
		place := query.Place{Title: code, Named: index.Has{Key: index.Unplaced, Value: code}}
		if position := positions.Locate(address); position.Known() {
			place.Centre = &position.Point
		}
		return v.ifKnown(place), err
	}
	town, _, _ := strings.Cut(name, ",")
	place := query.Place{Title: name, Named: index.Has{Key: index.Unplaced, Value: gazetteer.Key(town)}}
	found := v.places.Find(name)
	if len(found) == 0 {
		// Postcode files name no towns, and any list of them has gaps, but the records' own addresses do.
		v.mirror.mu.RLock()
		place.Centre = v.mirror.index.Centre(index.Has{Key: index.Town, Value: gazetteer.Key(name)})
		v.mirror.mu.RUnlock()
		return v.ifKnown(place), nil
	}
	place.Title, place.Centre = found[0].Title, &found[0].Point
	if len(found) > 1 {
		for _, other := range found {
			place.Alternatives = append(place.Alternatives, other.Title)
		}
	}
	return place, nil
}

// ifKnown returns the zero Place for one that neither the gazetteer nor any record has.
func (v *View) ifKnown(place query.Place) query.Place {
	if place.Centre == nil && v.Count(place.Named.Key, place.Named.Value) == 0 {
		return query.Place{}
	}
	return place
}
