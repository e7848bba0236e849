// Package index answers searches from memory: words, exact values, ages and distances, with
// ranking, sorting and facets. It is given only what the public may see.
//
// Each record has a small number, and each word or value a bitmap of the numbers that have it.
package index

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// Entry is a record as the public sees it.
type Entry struct {
	ID, Source string
	// Order breaks ties in a sort, so that every copy of the server gives the same pages.
	Order    int64
	Position gazetteer.Position
	Summary  *ispp.Summary
}

// Index may be searched by many at once, but not while it is being changed.
type Index struct {
	vocabulary *vocabulary.Vocabulary
	numbers    map[string]uint32
	live       *roaring.Bitmap
	text       text
	values     [keyCount]values
	cells      map[cell]*roaring.Bitmap

	docs []doc
	// What a search reads for every hit is kept apart from docs, and so close together.
	titleStarts []uint64
	titleWeight []float32
	modified    []int64
	vectors     []gazetteer.Vector
	facetRows   []facetRow
}

// doc is what is needed to test a phrase in a record, count its facets and take it out again.
type doc struct {
	id, title string
	order     int64
	// words are the stems of its text, field after field, with a zero after each value.
	words     []stemID
	fieldEnds [fieldCount]uint32
	values    []valueRef
	cell      cell
}

// New returns an empty index.
func New(v *vocabulary.Vocabulary) *Index {
	x := &Index{vocabulary: v, numbers: map[string]uint32{}, live: roaring.New(), text: newText(), cells: map[cell]*roaring.Bitmap{}}
	for key := range x.values {
		x.values[key].numbers = map[string]uint32{}
	}
	return x
}

// Len is the number of records.
func (x *Index) Len() int { return int(x.live.GetCardinality()) }

// Put adds a record, or replaces it.
func (x *Index) Put(e Entry) {
	x.Delete(e.ID)
	n, known := x.numbers[e.ID]
	if !known {
		n = uint32(len(x.docs))
		x.numbers[e.ID] = n
		x.docs, x.titleStarts, x.titleWeight = append(x.docs, doc{}), append(x.titleStarts, 0), append(x.titleWeight, 0)
		x.modified, x.vectors, x.facetRows = append(x.modified, 0), append(x.vectors, nowhere), append(x.facetRows, facetRow{})
	}
	d := &x.docs[n]
	*d = doc{id: e.ID, title: gazetteer.Key(e.Summary.Title), order: e.Order}
	x.live.Add(n)
	x.text.add(n, d, e.Summary)
	x.addValues(n, e)
	x.addPosition(n, e.Position)

	var start [8]byte
	copy(start[:], d.title)
	x.titleStarts[n] = binary.BigEndian.Uint64(start[:])
	// A word counts for more in a short title than in a long one.
	x.titleWeight[n] = float32(1 + 1/math.Sqrt(float64(1+strings.Count(d.title, " "))))
	x.modified[n] = e.Summary.Modified.UnixMicro()
}

// Delete takes a record out, if it is in.
func (x *Index) Delete(id string) {
	n, known := x.numbers[id]
	if !known || !x.live.CheckedRemove(n) {
		return
	}
	d := &x.docs[n]
	x.text.remove(n, d)
	for _, ref := range d.values {
		x.value(ref).docs.Remove(n)
	}
	if docs := x.cells[d.cell]; docs != nil {
		docs.Remove(n)
	}
	*d = doc{}
}

const batchSize = 256

// each visits a bitmap's numbers in order, a batch at a time.
func each(docs *roaring.Bitmap, visit func(batch []uint32)) {
	var batch [batchSize]uint32
	for iterator := docs.ManyIterator(); ; {
		n := iterator.NextMany(batch[:])
		if n == 0 {
			return
		}
		visit(batch[:n])
	}
}

// filter returns those of the docs that pass a test.
func filter(docs *roaring.Bitmap, keep func(n uint32) bool) *roaring.Bitmap {
	kept := roaring.New()
	each(docs, func(batch []uint32) {
		passed := batch[:0]
		for _, n := range batch {
			if keep(n) {
				passed = append(passed, n)
			}
		}
		kept.AddMany(passed)
	})
	return kept
}
