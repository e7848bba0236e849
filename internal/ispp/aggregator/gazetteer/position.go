// Package gazetteer turns postcodes, grid references and place names into positions, and reads
// the files that they come from.
package gazetteer

import (
	"math"
	"regexp"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
)

// EarthMiles is the Earth's mean radius.
const EarthMiles = 3958.7613

// Point is a WGS84 latitude and longitude, in degrees.
type Point struct{ Lat, Lon float64 }

// Vector is a point on the unit sphere, between which distances need no trigonometry to compare.
type Vector [3]float64

// Vector returns the point's place on the unit sphere.
func (p Point) Vector() Vector {
	sinLat, cosLat := math.Sincos(radians(p.Lat))
	sinLon, cosLon := math.Sincos(radians(p.Lon))
	return Vector{cosLat * cosLon, cosLat * sinLon, sinLat}
}

// Point returns where a vector of any length points.
func (v *Vector) Point() Point {
	return Point{round(degrees(math.Atan2(v[2], math.Hypot(v[0], v[1])))), round(degrees(math.Atan2(v[1], v[0])))}
}

// Gap is the square of the straight line to another vector. It rises with the distance.
func (v *Vector) Gap(w *Vector) float64 {
	x, y, z := v[0]-w[0], v[1]-w[1], v[2]-w[2]
	return x*x + y*y + z*z
}

// GapOf returns the Gap between points that are so many miles apart.
func GapOf(miles float64) float64 {
	chord := 2 * math.Sin(min(miles/EarthMiles, math.Pi)/2)
	return chord * chord
}

// Miles returns the distance to another point, over the surface.
func (p Point) Miles(q Point) float64 {
	v, w := p.Vector(), q.Vector()
	return 2 * EarthMiles * math.Asin(min(math.Sqrt(v.Gap(&w))/2, 1))
}

func radians(degrees float64) float64 { return degrees * math.Pi / 180 }
func degrees(radians float64) float64 { return radians * 180 / math.Pi }

// Accuracy says what a position was taken from.
type Accuracy string

// From best to worst.
const (
	ByPostcode Accuracy = "postcode"
	ByGrid     Accuracy = "grid reference"
	BySector   Accuracy = "sector"
	ByOutcode  Accuracy = "outcode"
	Unknown    Accuracy = ""
)

// Position is where a record is. The zero value is nowhere.
type Position struct {
	Point
	Accuracy Accuracy
}

// Known reports whether there is a position.
func (p Position) Known() bool { return p.Accuracy != Unknown }

// Positions holds some of the gazetteer, by postcode, sector or outcode.
type Positions map[string]Point

// Codes lists what Locate will look up for an address, best first.
func Codes(address ispp.Address) []string {
	var codes []string
	for _, text := range []string{address.Postcode, address.Outcode} {
		code, accuracy := ParseCode(text)
		outcode, _, _ := strings.Cut(code, " ")
		switch accuracy {
		case ByPostcode:
			codes = append(codes, code, code[:len(code)-2], outcode)
		case BySector:
			codes = append(codes, code, outcode)
		case ByOutcode:
			if len(codes) == 0 || codes[len(codes)-1] != code {
				codes = append(codes, code)
			}
		}
	}
	return codes
}

// Locate positions an address by its postcode, or else its grid reference, sector or outcode.
func (p Positions) Locate(address ispp.Address) Position {
	var found Position
	for _, code := range Codes(address) {
		if point, ok := p[code]; ok {
			found = Position{point, accuracyOf(code)}
			break
		}
	}
	if grid := address.Grid; grid != nil && found.Accuracy != ByPostcode {
		if point, ok := FromGrid(float64(grid.Easting), float64(grid.Northing)); ok {
			return Position{point, ByGrid}
		}
	}
	return found
}

// A sector needs its space, or S2 4 would be the outcode S24.
var codePattern = regexp.MustCompile(`^([A-Z]{1,2}[0-9][0-9A-Z]?)(?: ?([0-9][A-Z]{2})| ([0-9]))?$`)

// ParseCode reads a postcode, sector or outcode, in any case and spacing. It returns Unknown for other text.
func ParseCode(text string) (string, Accuracy) {
	parts := codePattern.FindStringSubmatch(strings.ToUpper(strings.Join(strings.Fields(text), " ")))
	if parts == nil {
		return "", Unknown
	}
	code := strings.TrimSpace(parts[1] + " " + parts[2] + parts[3])
	return code, accuracyOf(code)
}

// CodeIn returns the postcode, sector or outcode in a place as people write it, such as
// "Sheffield S2" or "S2 4AN, Sheffield, UK". It returns nothing if there is none.
func CodeIn(place string) string {
	for part := range strings.SplitSeq(place, ",") {
		words := strings.Fields(part)
		for _, last := range []int{2, 1} {
			if code, _ := ParseCode(strings.Join(words[max(len(words)-last, 0):], " ")); code != "" {
				return code
			}
		}
	}
	return ""
}

func accuracyOf(code string) Accuracy {
	switch _, inward, _ := strings.Cut(code, " "); len(inward) {
	case 0:
		return ByOutcode
	case 1:
		return BySector
	}
	return ByPostcode
}
