package gazetteer

import "math"

// An ellipsoid's semi-axes, in metres.
type ellipsoid struct{ a, b float64 }

var (
	airy1830 = ellipsoid{6377563.396, 6356256.909}
	wgs84    = ellipsoid{6378137, 6356752.314245}
)

func (e ellipsoid) eccentricitySquared() float64 { return 1 - e.b*e.b/(e.a*e.a) }

// The National Grid's projection, and its extent.
const (
	gridScale                   = 0.9996012717
	originLat, originLon        = 49 * math.Pi / 180, -2 * math.Pi / 180
	falseEasting, falseNorthing = 400_000, -100_000
	maxEasting, maxNorthing     = 700_000, 1_300_000
)

// FromGrid converts a National Grid reference in metres, to within about five. It reports false
// for one that is off the grid, or at its origin, which senders use to mean none.
func FromGrid(easting, northing float64) (Point, bool) {
	if onGrid := easting > 0 && easting < maxEasting && northing > 0 && northing < maxNorthing; !onGrid {
		return Point{}, false
	}
	lat, lon := toWGS84(unproject(easting, northing))
	return Point{Lat: round(degrees(lat)), Lon: round(degrees(lon))}, true
}

// round keeps six decimal places, which is a tenth of a metre.
func round(degrees float64) float64 { return math.Round(degrees*1e6) / 1e6 }

// unproject inverts the transverse Mercator projection, by the Ordnance Survey's series. It gives radians on Airy 1830.
func unproject(easting, northing float64) (lat, lon float64) {
	lat = originLat
	for rest := northing - falseNorthing; math.Abs(rest) > 1e-5; rest = northing - falseNorthing - meridionalArc(lat) {
		lat += rest / (airy1830.a * gridScale)
	}
	e2 := airy1830.eccentricitySquared()
	sin, cos := math.Sincos(lat)
	w := 1 - e2*sin*sin
	nu := airy1830.a * gridScale / math.Sqrt(w)
	rho := nu * (1 - e2) / w
	eta2 := nu/rho - 1
	tan := sin / cos
	t2 := tan * tan
	x := (easting - falseEasting) / nu
	x2 := x * x

	lat -= tan * nu / rho * x2 * (1.0/2 - x2*((5+3*t2+eta2-9*t2*eta2)/24-x2*(61+90*t2+45*t2*t2)/720))
	lon = originLon + x/cos*(1-x2*((nu/rho+2*t2)/6-x2*((5+28*t2+24*t2*t2)/120-x2*(61+662*t2+1320*t2*t2+720*t2*t2*t2)/5040)))
	return lat, lon
}

// meridionalArc is the grid distance north from the origin's latitude.
func meridionalArc(lat float64) float64 {
	n := (airy1830.a - airy1830.b) / (airy1830.a + airy1830.b)
	n2, n3 := n*n, n*n*n
	diff, sum := lat-originLat, lat+originLat
	return airy1830.b * gridScale * ((1+n+5.0/4*(n2+n3))*diff -
		(3*(n+n2)+21.0/8*n3)*math.Sin(diff)*math.Cos(sum) +
		15.0/8*(n2+n3)*math.Sin(2*diff)*math.Cos(2*sum) -
		35.0/24*n3*math.Sin(3*diff)*math.Cos(3*sum))
}

// toWGS84 changes datum by a Helmert transformation. Without it, positions are some 100 metres out.
func toWGS84(lat, lon float64) (float64, float64) {
	const (
		arcSecond  = math.Pi / (180 * 3600)
		rx, ry, rz = 0.1502 * arcSecond, 0.2470 * arcSecond, 0.8421 * arcSecond
		scale      = 1 - 20.4894e-6
	)
	e2 := airy1830.eccentricitySquared()
	sin, cos := math.Sincos(lat)
	nu := airy1830.a / math.Sqrt(1-e2*sin*sin)
	x, y, z := nu*cos*math.Cos(lon), nu*cos*math.Sin(lon), nu*(1-e2)*sin

	x, y, z = 446.448+scale*x-rz*y+ry*z, -125.157+rz*x+scale*y-rx*z, 542.060-ry*x+rx*y+scale*z

	e2 = wgs84.eccentricitySquared()
	p := math.Hypot(x, y)
	lat = math.Atan2(z, p*(1-e2))
	// The first guess is exact at sea level, so two refinements are ample.
	for range 2 {
		sin = math.Sin(lat)
		lat = math.Atan2(z+e2*wgs84.a/math.Sqrt(1-e2*sin*sin)*sin, p)
	}
	return lat, math.Atan2(y, x)
}
