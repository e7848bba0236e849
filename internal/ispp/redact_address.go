package ispp

import (
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp/words"
)

// learn notes the parts of a PostalAddress, in both its forms.
func (r *redactor) learn(address *node) {
	r.learnLines(values(address.child("A_5LineAddress").all("Line")))
	if structured := address.child("BS7666Address"); structured != nil {
		for _, line := range premisesLines(structured) {
			for _, part := range addressParts(line) {
				r.learnPremises(part)
			}
		}
		for _, line := range areaLines(structured) {
			r.areas = append(r.areas, squash(line))
		}
	}
	address.walk(func(n *node) {
		if code := postcodeEnding(n.text); code != "" {
			r.postcodes = append(r.postcodes, squash(code))
			r.secrets = append(r.secrets, squash(code[:len(code)-2])) // the sector
		}
		switch n.name.Local {
		case "UniquePropertyReferenceNumber", "UniqueStreetReferenceNumber", "SortCode", "WalkSort":
			// A shorter number would be mistaken for an age or a price.
			if digits := strings.TrimLeft(n.text, "+0"); len(digits) >= 4 {
				r.secrets = append(r.secrets, digits, squash(n.text))
			}
		}
	})
	slices.Sort(r.secrets)
	r.secrets = slices.Compact(r.secrets)
}

// learnLines takes everything as far as the street to be secret. Where no line
// looks like a street, any but the last might be one.
func (r *redactor) learnLines(lines []string) {
	var parts [][]string
	for _, line := range lines {
		parts = append(parts, addressParts(line)...)
	}
	street := -1
	for i, part := range parts {
		switch last := part[len(part)-1]; {
		case len(part) == 1 && words.Numeric(last) && i == 0, buildingWords[last] && i < len(parts)-2:
			street = i + 1 // the street comes next, whatever it is called
		case len(part) > 1 && (words.StreetType(last) != nil || words.Numeric(part[0])):
			street = i
		}
	}
	if street < 0 {
		street = max(len(parts)-2, 0)
	}
	for i, part := range parts {
		if i <= street {
			r.learnPremises(part)
		} else {
			r.areas = append(r.areas, strings.Join(part, ""))
		}
		// A long line may have been broken just before Road or Lane.
		if i > 0 && i <= street+1 && len(part) == 1 && words.StreetType(part[0]) != nil {
			r.learnPremises(slices.Concat(parts[i-1], part))
		}
	}
}

// addressParts cuts a line at commas, before a house number and after a street.
func addressParts(line string) [][]string {
	if at := trailingPostcode.FindStringIndex(strings.ToUpper(line)); at != nil && at[1] == len(line) {
		line = line[:at[0]]
	}
	var parts [][]string
	for piece := range strings.SplitSeq(line, ",") {
		list, start := words.Split(piece), 0
		for i := 1; i <= len(list); i++ {
			if i == len(list) ||
				words.Numeric(list[i]) && !words.Numeric(list[i-1]) && !words.Unit(list[i-1]) ||
				i-start > 1 && !words.Numeric(list[i-2]) && words.StreetType(list[i-1]) != nil && words.StreetType(list[i]) == nil {
				parts, start = append(parts, list[start:i]), i
			}
		}
	}
	return parts
}

var buildingWords = words.Set("house cottage cottages farm lodge barn bungalow villa villas manor hall mill court mews mansions")

func (r *redactor) learnPremises(part []string) {
	name := part
	for len(name) > 0 && words.Numeric(name[0]) {
		name = name[1:]
	}
	if len(name) < len(part) {
		r.secrets = append(r.secrets, "no"+part[0], "number"+part[0])
	}
	if len(name) == 0 {
		return
	}
	stem, last := strings.Join(name[:len(name)-1], ""), name[len(name)-1]
	endings := words.StreetType(last)
	if addressee := len(name) == len(part) && !buildingWords[last] && slices.Contains(r.names, stem+last); addressee && (endings == nil || stem == "") {
		return
	}
	// The Old Rectory is also Old Rectory, but The Avenue is not every avenue.
	if name[0] == "the" && (len(name) > 2 || len(name) == 2 && endings == nil && !buildingWords[last]) {
		r.learnPremises(name[1:])
	}
	if endings == nil || stem == "" {
		if len(stem+last) > 2 {
			r.secrets = append(r.secrets, stem+last, strings.Join(part, ""))
		}
		return
	}
	// With no comma, Rose Cottage Whitehill Lane is still a house and a street.
	for i := 1; i+2 < len(name); i++ {
		if buildingWords[name[i]] {
			r.learnPremises(name[:i+1])
			r.learnPremises(name[i+1:])
			break
		}
	}
	stems := []string{stem}
	if name[0] == "st" || name[0] == "saint" {
		rest := stem[len(name[0]):]
		stems = []string{"st" + rest, "saint" + rest}
	}
	for _, stem := range stems {
		for _, ending := range endings {
			r.secrets = append(r.secrets, stem+ending)
		}
		if len(name) < len(part) {
			r.secrets = append(r.secrets, part[0]+stem)
		}
	}
}
