package rules

import (
	"regexp"
	"strings"
)

// PlacementFields are all that Register holds of a placement: it has no dates.
var PlacementFields = []string{"urn", "name", "postcode"}

var placeholderNames = map[string]string{
	"900000": "Placement outside England and Wales",
	"900010": "Not applicable or not available",
	"900020": "Establishment does not have a URN",
	"900030": "Not available",
}

// IsPlaceholderURN reports whether urn is one of the four that stand for no school.
func IsPlaceholderURN(urn string) bool { return placeholderNames[urn] != "" }

// The outward half alone passes.
var postcodePattern = regexp.MustCompile(`^(?i:[A-Z]{1,2}\d[A-Z\d]?(?:\d[A-Z]{2})?|GIR(?:0AA)?)$`)

// Placement checks a placement sent on its own.
func (c Checker) Placement(v Values) []Violation {
	urn := v["urn"]
	wellFormed := len(urn) == 6 && isDigits(urn)
	maybeSchool := wellFormed && !IsPlaceholderURN(urn)
	if maybeSchool && c.KnownSchool != nil && c.KnownSchool(urn) {
		// Register discards the name and postcode unread.
		return nil
	}

	var r report
	if !wellFormed && !IsBlank(urn) {
		r.add("urn", "invalid_urn", "is invalid")
	}
	if !maybeSchool {
		r.require("name", v["name"])
	} else if c.KnownSchool != nil && IsBlank(v["name"]) {
		r.addUnpublished("name", "required", "can't be blank")
	}
	if postcode := v["postcode"]; !IsBlank(postcode) && !postcodePattern.MatchString(strings.Join(strings.Fields(postcode), "")) {
		r.add("postcode", "invalid_postcode", "Enter a valid postcode (for example, BN1 1AA)")
	}
	return r
}

// NestedPlacement returns what Register reads of a placement sent inside a new
// trainee: no postcode, and its own name for a placeholder URN.
func NestedPlacement(sent Values) Values {
	read := make(Values, 2)
	for _, field := range []string{"urn", "name"} {
		if value, ok := sent[field]; ok {
			read[field] = value
		}
	}
	if name, ok := placeholderNames[sent["urn"]]; ok {
		read["name"] = name
	}
	return read
}

// NestedPlacements checks the placements sent inside a new trainee.
func (c Checker) NestedPlacements(placements []Values) []Violation {
	var all []Violation
	for _, placement := range placements {
		for _, violation := range c.Placement(NestedPlacement(placement)) {
			violation.Message = "placements_attributes " + violation.Message
			all = append(all, violation)
		}
	}
	return all
}
