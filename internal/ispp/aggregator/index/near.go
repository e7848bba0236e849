package index

import (
	"cmp"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
)

// cell is a square of the map, some seven miles by four in Britain.
type cell struct{ row, column int16 }

const cellsPerDegree = 10

func cellOf(lat, lon float64) cell {
	return cell{int16(math.Floor(lat * cellsPerDegree)), int16(math.Floor(lon * cellsPerDegree))}
}

// nowhere is the vector of a record that has no position.
var nowhere gazetteer.Vector

func (x *Index) addPosition(n uint32, position gazetteer.Position) {
	if x.vectors[n] = nowhere; !position.Known() {
		return
	}
	c := cellOf(position.Lat, position.Lon)
	if x.cells[c] == nil {
		x.cells[c] = roaring.New()
	}
	x.cells[c].Add(n)
	x.vectors[n], x.docs[n].cell = position.Vector(), c
}

// townMiles is about as far as a town's addresses are from one another.
const townMiles = 6

// Centre returns the middle of the records that have a value, such as a town, or nil if none has a
// position. Towns share names, so it is the middle of just those near the median record.
func (x *Index) Centre(of Has) *gazetteer.Point {
	var vectors []gazetteer.Vector
	for n := range roaring.Values(x.having(of.Key, of.Value)) {
		if x.vectors[n] != nowhere {
			vectors = append(vectors, x.vectors[n])
		}
	}
	if len(vectors) == 0 {
		return nil
	}
	slices.SortFunc(vectors, func(a, b gazetteer.Vector) int { return cmp.Or(cmp.Compare(a[2], b[2]), cmp.Compare(a[1], b[1])) })
	median, gap := vectors[len(vectors)/2], gazetteer.GapOf(townMiles)
	var sum gazetteer.Vector
	for _, v := range vectors {
		if v.Gap(&median) <= gap {
			sum = gazetteer.Vector{sum[0] + v[0], sum[1] + v[1], sum[2] + v[2]}
		}
	}
	return new(sum.Point())
}

// Near selects the records within so many miles of a point.
type Near struct {
	Centre gazetteer.Point
	Miles  float64
}

func (q Near) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	centre, gap := q.Centre.Vector(), gazetteer.GapOf(q.Miles)
	return filter(roaring.And(within, q.box(x)), func(n uint32) bool { return x.vectors[n].Gap(&centre) <= gap })
}

// box returns the records in the cells that the circle could touch.
func (q Near) box(x *Index) *roaring.Bitmap {
	rise := q.Miles / gazetteer.EarthMiles * 180 / math.Pi
	// A degree of longitude is shortest at the edge nearest a pole.
	run := min(rise/math.Cos(min(math.Abs(q.Centre.Lat)+rise, 89.9)*math.Pi/180), 360)
	low, high := cellOf(q.Centre.Lat-rise, q.Centre.Lon-run), cellOf(q.Centre.Lat+rise, q.Centre.Lon+run)

	var touched []*roaring.Bitmap
	if (int(high.row-low.row)+1)*(int(high.column-low.column)+1) > len(x.cells) {
		for _, docs := range x.cells {
			touched = append(touched, docs)
		}
		return roaring.FastOr(touched...)
	}
	for row := low.row; row <= high.row; row++ {
		for column := low.column; column <= high.column; column++ {
			if docs := x.cells[cell{row, column}]; docs != nil {
				touched = append(touched, docs)
			}
		}
	}
	return roaring.FastOr(touched...)
}
