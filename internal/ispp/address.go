package ispp

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Address is where a setting or service is. Any part may be missing.
type Address struct {
	Lines    []string // at most five, without the postcode unless the sender put it there
	Postcode string   // in capitals, with one space
	Outcode  string
	UPRN     string         // Unique Property Reference Number, without leading zeros
	Grid     *GridReference // only an FSD can give one
}

// GridReference is a point on the Ordnance Survey's National Grid, in metres.
type GridReference struct{ Easting, Northing int }

const maxLines = 5

// readAddress reads an ECD's PostalAddress or an FSD's Address, in either form.
func readAddress(n *node) Address {
	structured := n.child("BS7666Address")
	a := Address{
		Lines:    values(n.child("A_5LineAddress").all("Line")),
		Postcode: cmp.Or(n.child("A_5LineAddress", "PostCode").value(), structured.child("PostCode").value()),
		UPRN: strings.TrimLeft(cmp.Or(
			n.child("UniquePropertyReferenceNumber").value(), structured.child("UniquePropertyReferenceNumber").value()), "+0"),
	}
	if a.Lines == nil {
		a.Lines = structuredLines(structured)
		a.Lines = a.Lines[:min(len(a.Lines), maxLines)]
	}
	for _, line := range slices.Backward(a.Lines) {
		if a.Postcode == "" {
			a.Postcode = postcodeEnding(line)
		}
	}
	a.Outcode, _, _ = strings.Cut(a.Postcode, " ")
	if grid := n.child("GridReference"); grid != nil {
		a.Grid = &GridReference{number(grid.child("X").value()), number(grid.child("Y").value())}
	}
	return a
}

var trailingPostcode = regexp.MustCompile(`\b(` + outcodePattern + `) *(` + incodePattern + `)\W*$`)

// postcodeEnding finds a postcode that was typed into an address line.
func postcodeEnding(line string) string {
	if parts := trailingPostcode.FindStringSubmatch(strings.ToUpper(line)); parts != nil {
		return parts[1] + " " + parts[2]
	}
	return ""
}

// structuredLines writes a BS 7666 address as it would go on an envelope.
func structuredLines(n *node) []string {
	var lines []string
	for _, line := range slices.Concat(premisesLines(n), areaLines(n)) {
		if line != "" && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return lines
}

func premisesLines(n *node) []string {
	inner, outer := n.child("SAON"), n.child("PAON")
	return []string{
		strings.TrimSpace(inner.child("Description").value() + " " + houseNumbers(inner)),
		outer.child("Description").value(),
		strings.TrimSpace(houseNumbers(outer) + " " + n.child("StreetDescription").value()),
	}
}

func areaLines(n *node) []string {
	return values([]*node{n.child("Locality"), n.child("Town"), n.child("PostTown"), n.child("AdministrativeArea")})
}

func houseNumbers(premises *node) string {
	var ends []string
	for _, end := range []*node{premises.child("StartRange"), premises.child("EndRange")} {
		if end != nil {
			ends = append(ends, strings.TrimLeft(end.child("Number").value(), "+0")+end.child("Suffix").value())
		}
	}
	return strings.Join(ends, "-")
}
