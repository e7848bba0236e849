package sandbox

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// School is a school that Register knows.
type School struct{ URN, Name, Town, Postcode string }

// Partner is a training partner that Register knows. It may lack one identifier.
type Partner struct{ URN, UKPRN string }

// BuiltinSchools returns 48 generated schools. None is real: their names say
// "Sample", and their URNs run from 800001.
func BuiltinSchools() []School {
	towns := []struct{ name, outcode string }{
		{"Bristol", "BS3"}, {"Derby", "DE1"}, {"Exeter", "EX4"}, {"Leeds", "LS6"}, {"Norwich", "NR2"}, {"Preston", "PR1"},
	}
	var schools []School
	for tree := range strings.FieldsSeq("Alder Birch Cedar Elm Hawthorn Hazel Holly Larch Maple Oak Rowan Willow") {
		for _, kind := range []string{"Primary School", "Junior School", "High School", "Academy"} {
			n := len(schools)
			town := towns[n%len(towns)]
			schools = append(schools, School{
				URN:      strconv.Itoa(800001 + n),
				Name:     tree + " Sample " + kind,
				Town:     town.name,
				Postcode: fmt.Sprintf("%s %dZZ", town.outcode, 1+n/len(towns)),
			})
		}
	}
	return schools
}

// BuiltinPartners returns three generated partners: one with both identifiers,
// one with only a URN and one with only a UKPRN.
func BuiltinPartners() []Partner {
	return []Partner{{URN: "800101", UKPRN: "10800101"}, {URN: "800102"}, {UKPRN: "10800103"}}
}

// ReadSchools reads a CSV file with the columns urn, name, town and postcode,
// in any order. Other columns are ignored.
func ReadSchools(r io.Reader) ([]School, error) {
	rows := csv.NewReader(r)
	header, err := rows.Read()
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("read schools: %w", err)
	}
	var columns [4]int
	for i, name := range []string{"urn", "name", "town", "postcode"} {
		columns[i] = slices.IndexFunc(header, func(h string) bool { return strings.EqualFold(strings.Trim(h, " \ufeff"), name) })
		if columns[i] < 0 {
			return nil, fmt.Errorf("read schools: no %s column; the header must have urn, name, town and postcode", name)
		}
	}

	// Not nil even with no rows, as nil would mean the built-in schools.
	schools := []School{}
	for {
		row, err := rows.Read()
		if errors.Is(err, io.EOF) {
			return schools, nil
		}
		if err != nil {
			return nil, fmt.Errorf("read schools: %w", err)
		}
		cell := func(i int) string { return strings.TrimSpace(row[columns[i]]) }
		school := School{cell(0), cell(1), cell(2), cell(3)}
		if len(school.URN) != 6 || strings.Trim(school.URN, "0123456789") != "" || school.Name == "" {
			line, _ := rows.FieldPos(0)
			return nil, fmt.Errorf("read schools: line %d: a school needs a six-digit urn and a name", line)
		}
		schools = append(schools, school)
	}
}

// directory holds Register's private tables. It never changes.
type directory struct {
	schools  map[string]*School
	partners []Partner
}

var builtinSchoolIndex = sync.OnceValue(func() map[string]*School { return indexSchools(BuiltinSchools()) })

func newDirectory(schools []School, partners []Partner) directory {
	d := directory{schools: builtinSchoolIndex(), partners: slices.Clone(partners)}
	if schools != nil {
		d.schools = indexSchools(schools)
	}
	if partners == nil {
		d.partners = BuiltinPartners()
	}
	return d
}

func indexSchools(schools []School) map[string]*School {
	index := make(map[string]*School, len(schools))
	for _, school := range schools {
		index[school.URN] = &school
	}
	return index
}

// partnerByURN and partnerByUKPRN return the zero Partner when there is none.
func (d directory) partnerByURN(urn string) Partner {
	if i := slices.IndexFunc(d.partners, func(p Partner) bool { return p.URN == urn }); i >= 0 && urn != "" {
		return d.partners[i]
	}
	if d.schools[urn] != nil {
		return Partner{URN: urn}
	}
	return Partner{}
}

func (d directory) partnerByUKPRN(ukprn string) Partner {
	if i := slices.IndexFunc(d.partners, func(p Partner) bool { return p.UKPRN == ukprn }); i >= 0 && ukprn != "" {
		return d.partners[i]
	}
	return Partner{}
}
