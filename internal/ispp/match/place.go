package match

import (
	"math"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/words"
)

// closeness is what two addresses show.
type closeness int

const (
	elsewhere   closeness = iota // they are different places
	unplaced                     // they have nothing to compare
	sameOutcode                  // and one says no more than that
	sameNumber                   // in another street, as at a corner
	sameStreet                   // a few doors apart
	samePostcode
	sameAddress
)

type place struct {
	outcode, postcode, uprn string
	doors                   []door
	words                   []string // of every line
	area                    []string // of the lines after the street
}

func readPlace(a ispp.Address, title string) place {
	p := place{outcode: a.Outcode, postcode: a.Postcode, uprn: a.UPRN}
	if len(a.Lines) > 2 && isAddressee(a.Lines[0], title) {
		a.Lines = a.Lines[1:]
	}
	var lines [][]string
	for _, line := range a.Lines {
		list := withoutUnits(words.Split(line))
		p.words = append(p.words, list...)
		// A house number may have a line to itself.
		if last := len(lines) - 1; last >= 0 && len(lines[last]) == 1 && houseNumber(lines[last][0]) > 0 {
			lines[last] = append(lines[last], list...)
		} else {
			lines = append(lines, list)
		}
	}
	const mostDoors = 2
	for _, line := range lines {
		// After the first, a number may be a foreign postcode, so it needs a street.
		if d, ok := readDoor(line); ok && len(p.doors) < mostDoors && (p.doors == nil || d.streetType != "") {
			p.doors, p.area = append(p.doors, d), nil
		} else if p.doors != nil {
			p.area = append(p.area, slices.DeleteFunc(line, func(w string) bool { return len(w) < 3 || strings.ContainsAny(w, "0123456789") })...)
		}
	}
	return p
}

// isAddressee reports whether a line is the record's title, or as much as fits.
func isAddressee(line, title string) bool {
	const nearlyFull = 30
	own, whole := strings.Join(words.Split(line), " "), strings.Join(words.Split(title), " ")
	return own == whole || len(line) >= nearlyFull && strings.HasPrefix(whole, own)
}

func (p place) mentions(word string) bool { return slices.Contains(p.words, word) }

func (r Rules) comparePlaces(x, y *Profile) closeness {
	a, b := x.place, y.place
	outcodesAgree := a.outcode != "" && a.outcode == b.outcode
	outcodesDiffer := a.outcode != "" && b.outcode != "" && !outcodesAgree
	postcodesAgree := a.postcode != "" && a.postcode == b.postcode
	postcodesDiffer := a.postcode != "" && b.postcode != "" && !postcodesAgree
	if !r.compares(FieldAddress) || a.words == nil || b.words == nil {
		switch {
		case outcodesAgree:
			return sameOutcode
		case outcodesDiffer:
			return elsewhere
		}
		return unplaced
	}

	// Every town has a High Street, so the wider place comes first.
	switch measured := postcodesDiffer && x.Position != nil && y.Position != nil; {
	case measured && miles(*x.Position, *y.Position) > r.MaxMiles,
		!measured && outcodesDiffer,
		!measured && !outcodesAgree && a.area != nil && b.area != nil && !share(a.area, b.area, alike):
		return elsewhere
	case outcodesAgree && a.uprn != "" && a.uprn == b.uprn,
		postcodesAgree && slices.Equal(a.words, b.words),
		share(a.doors, b.doors, func(d, e door) bool { return d.is(e) && !(postcodesDiffer && d.typeDiffers(e)) }):
		return sameAddress
	}
	numbered := a.doors != nil && b.doors != nil
	switch neighbours := share(a.doors, b.doors, door.isNear); {
	case postcodesAgree && (neighbours || !numbered):
		return samePostcode
	case postcodesDiffer:
		return elsewhere
	case neighbours:
		return sameStreet
	case share(a.doors, b.doors, door.isOnCornerWith):
		return sameNumber
	case !numbered && slices.Equal(a.words, b.words):
		return unplaced
	}
	return elsewhere
}

// miles treats the earth as flat, which is close enough between neighbours.
func miles(a, b Position) float64 {
	const milesPerDegree = 69.1
	east := (a.Lon - b.Lon) * math.Cos((a.Lat+b.Lat)/2*math.Pi/180)
	return milesPerDegree * math.Hypot(a.Lat-b.Lat, east)
}
