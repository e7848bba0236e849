package index

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
)

// SortBy is something to put hits in order of.
type SortBy int

// ByDistance is from Request.Centre, and records with no position come last in either direction.
const (
	ByScore SortBy = iota
	ByTitle
	ByModified
	ByDistance
)

// SortKey is one step of an order.
type SortKey struct {
	By         SortBy
	Descending bool
}

// Request asks for a page of hits.
type Request struct {
	Query Query
	Sort  []SortKey
	// Centre, if nil, leaves ByDistance out of the order.
	Centre        *gazetteer.Point
	Offset, Limit int
	Facets        []Key
	// MinCount is the fewest hits for which a facet's value is given.
	MinCount int
}

// Result is a page of hits, with counts over all of them.
type Result struct {
	Total  int
	IDs    []string
	Facets map[Key][]Count
}

// Search answers a request.
func (x *Index) Search(r Request) Result {
	hits := r.Query.match(x, x.live)
	result := Result{Total: int(hits.GetCardinality()), Facets: x.facets(hits, r.Facets, r.MinCount)}
	if r.Limit == 0 || r.Offset >= result.Total {
		return result
	}

	order := ordering{Index: x}
	for _, key := range r.Sort {
		switch key.By {
		case ByScore:
			scores := scorePool.Get().(*[]float32)
			defer scorePool.Put(scores)
			if order.scores = x.score(r.Query, hits, scores); order.scores == nil {
				continue
			}
		case ByDistance:
			if r.Centre == nil {
				continue
			}
			order.centre = r.Centre.Vector()
		}
		order.keys = append(order.keys, key)
	}
	for _, n := range order.first(hits, r.Offset+r.Limit)[r.Offset:] {
		result.IDs = append(result.IDs, x.docs[n].id)
	}
	return result
}

type ordering struct {
	*Index
	keys   []SortKey
	scores []float32
	centre gazetteer.Vector
}

// first returns the first hits in order. Most are dismissed by one comparison with the last kept so far.
func (o *ordering) first(hits *roaring.Bitmap, want int) []uint32 {
	want = min(want, int(hits.GetCardinality()))
	kept := make([]uint32, 0, 2*want)
	full := false
	trim := func() {
		slices.SortFunc(kept, o.compare)
		kept, full = kept[:want], true
	}
	each(hits, func(batch []uint32) {
		for _, n := range batch {
			if full && o.compare(n, kept[want-1]) > 0 {
				continue
			}
			if kept = append(kept, n); len(kept) == cap(kept) {
				trim()
			}
		}
	})
	trim()
	return kept
}

func (o *ordering) compare(a, b uint32) int {
	for _, key := range o.keys {
		var c int
		switch key.By {
		case ByScore:
			c = cmp.Compare(o.scores[a], o.scores[b])
		case ByModified:
			c = cmp.Compare(o.modified[a], o.modified[b])
		case ByTitle:
			if c = cmp.Compare(o.titleStarts[a], o.titleStarts[b]); c == 0 {
				c = strings.Compare(o.docs[a].title, o.docs[b].title)
			}
		case ByDistance:
			switch v, w := &o.vectors[a], &o.vectors[b]; {
			case *v == *w:
			case *v == nowhere:
				return 1
			case *w == nowhere:
				return -1
			default:
				c = cmp.Compare(v.Gap(&o.centre), w.Gap(&o.centre))
			}
		}
		if c != 0 && key.Descending {
			return -c
		} else if c != 0 {
			return c
		}
	}
	return cmp.Compare(o.docs[a].order, o.docs[b].order)
}

var scorePool = sync.Pool{New: func() any { return new([]float32) }}

// fieldWeights say what a word adds for being in each field. In a title it outweighs all the rest.
var fieldWeights = [fieldCount]float32{Title: 2, Tags: 1, Description: 0.5, Anywhere: 1}

// score ranks the hits by the rarity of the query's words that each has, and where it has them. How
// often does not count: these texts are short, and repetition should not buy a place. It returns nil
// for a query with no words. Only the hits' scores mean anything.
func (x *Index) score(q Query, hits *roaring.Bitmap, buffer *[]float32) []float32 {
	sought := x.soughtWords(q, nil)
	if len(sought) == 0 {
		return nil
	}
	scores := slices.Grow((*buffer)[:0], len(x.docs))[:len(x.docs)]
	*buffer = scores
	each(hits, func(batch []uint32) {
		for _, n := range batch {
			scores[n] = 0
		}
	})
	for _, word := range sought {
		having := float64(word.in(Anywhere).GetCardinality())
		rarity := float32(math.Log1p((float64(x.Len()) - having + 0.5) / (having + 0.5)))
		for field, weight := range fieldWeights {
			if weight == 0 || word.field != Anywhere && word.field != Field(field) {
				continue
			}
			each(roaring.And(hits, word.in(Field(field))), func(batch []uint32) {
				for _, n := range batch {
					if Field(field) == Title {
						scores[n] += rarity * weight * x.titleWeight[n]
					} else {
						scores[n] += rarity * weight
					}
				}
			})
		}
	}
	return scores
}

// sought is a word that a query asks for in a field. in gives the records that have it in any one.
type sought struct {
	field Field
	in    func(Field) *roaring.Bitmap
}

func (x *Index) soughtWords(q Query, found []sought) []sought {
	var parts []Query
	switch q := q.(type) {
	case Word:
		id := x.text.find(q.Text)
		return append(found, sought{q.Field, func(field Field) *roaring.Bitmap { return x.text.docs(id, field) }})
	case Prefix:
		return append(found, sought{q.Field, func(field Field) *roaring.Bitmap { return x.text.starting(q.Text, field) }})
	case Phrase:
		for _, word := range q.Words {
			parts = append(parts, Word{q.Field, word})
		}
	case And:
		parts = q
	case Or:
		parts = q
	}
	for _, part := range parts {
		found = x.soughtWords(part, found)
	}
	return found
}
