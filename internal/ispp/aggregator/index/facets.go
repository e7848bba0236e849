package index

import (
	"cmp"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
)

// Count is how many hits have a value.
type Count struct {
	Value string
	// Name is what a record called the value, for one that no vocabulary names.
	Name string
	Hits int
}

// facetRow is a copy of a record's values that can be facets, unless it has too many. Reading rows
// that lie end to end is several times quicker than following a pointer for each hit.
type facetRow struct {
	count uint32
	refs  [rowValues]valueRef
}

// rowValues makes a row 64 bytes, which is one line of a processor's cache.
const rowValues = 15

func (x *Index) fillFacetRow(n uint32) {
	row := &x.facetRows[n]
	row.count = 0
	for _, ref := range x.docs[n].values {
		if ref.key() < AgeMin {
			if row.count < rowValues {
				row.refs[row.count] = ref
			}
			row.count++
		}
	}
}

// facets counts each key's values among the hits, most frequent first.
func (x *Index) facets(hits *roaring.Bitmap, keys []Key, least int) map[Key][]Count {
	if len(keys) == 0 {
		return nil
	}
	var tallies [keyCount][]int32
	for _, key := range keys {
		tallies[key] = make([]int32, len(x.values[key].all))
	}
	x.tally(hits, &tallies)

	facets := make(map[Key][]Count, len(keys))
	for _, key := range keys {
		var counts []Count
		for number, hits := range tallies[key] {
			// A value that no record has any more must not show, even with a count of nought.
			if v := x.values[key].all[number]; int(hits) >= least && (hits > 0 || !v.docs.IsEmpty()) {
				counts = append(counts, Count{v.text, v.name, int(hits)})
			}
		}
		slices.SortFunc(counts, func(a, b Count) int {
			if a.Hits != b.Hits {
				return cmp.Compare(b.Hits, a.Hits)
			}
			return strings.Compare(a.Value, b.Value)
		})
		facets[key] = counts
	}
	return facets
}

// tally fills in the tallies that are not nil.
func (x *Index) tally(hits *roaring.Bitmap, tallies *[keyCount][]int32) {
	total := hits.GetCardinality()
	// Hits are held as plain bits once they are this dense, and each value's bitmap is then quick to meet.
	if dense := total > uint64(len(x.docs)/12); !dense {
		rows := make([]facetRow, 0, min(total, batchSize))
		each(hits, func(batch []uint32) {
			// Copied in a loop of their own, the rows are fetched from memory together and not one by one.
			rows = rows[:0]
			for _, n := range batch {
				rows = append(rows, x.facetRows[n])
			}
			for i := range rows {
				refs := rows[i].refs[:min(rows[i].count, rowValues)]
				if rows[i].count > rowValues {
					refs = x.docs[batch[i]].values
				}
				for _, ref := range refs {
					if tally := tallies[ref.key()]; tally != nil {
						tally[ref.number()]++
					}
				}
			}
		})
		return
	}
	all := total == x.live.GetCardinality()
	for key, tally := range tallies {
		for number := range tally {
			if docs := &x.values[key].all[number].docs; all {
				tally[number] = int32(docs.GetCardinality())
			} else {
				tally[number] = int32(docs.AndCardinality(hits))
			}
		}
	}
}
