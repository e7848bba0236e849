// Package matchtest measures duplicate detection against listings that people have
// labelled: early-childhood sites in Chicago, from DataMade's dedupe-examples.
package matchtest

import (
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
)

// Site is one listing. Those with the same Cluster are one site.
type Site struct{ Cluster, ID, Source, Name, Address, Zip, Phone string }

// ReadSites reads a CSV file with a column for each field of Site, in that order.
func ReadSites(path string) ([]Site, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	header := []string{"cluster", "id", "source", "name", "address", "zip", "phone"}
	if len(rows) == 0 || !slices.Equal(rows[0], header) {
		return nil, fmt.Errorf("read %s: expected the columns %v", path, header)
	}
	var sites []Site
	for _, row := range rows[1:] {
		sites = append(sites, Site{row[0], row[1], row[2], row[3], row[4], row[5], row[6]})
	}
	return sites, nil
}

var notInALine = regexp.MustCompile(`[^A-Za-z0-9.,'&/#()-]+`)

// Document writes the listing as an ECD record. A ZIP code is not a valid
// postcode, so it goes in the second line of the address.
func (s Site) Document() (*ispp.Document, error) {
	const details, setting = "ProviderDetails/", "ProviderDetails/SettingDetails/"
	const status = details + "QualityAssurance/QualityLevel/QualityStatus/"
	b := ispp.NewBuilder(ispp.ECD).
		Set("DC.Title", s.Name).Set("DC.Identifier", s.ID).Set("DC.Publisher", s.Source).Set("DC.Date.Created", "2012-01-01T00:00:00Z").
		Set(details+"ProviderName", s.Name).Set(details+"ConsentVisibleAddress", "true").
		Set(details+"ChildcareType", "Early childhood").Set(details+"FromOfsted", "false").
		Set(status+"@Id", "1").Set(status+"@ItemName", "Unknown").Set(status+"@ListName", "QualityAssurance-1.0")
	if street := strings.TrimSpace(notInALine.ReplaceAllString(s.Address, " ")); street != "" {
		const longestLine = 35
		b.Set(setting+"PostalAddress/A_5LineAddress/Line[1]", street[:min(len(street), longestLine)])
		b.Set(setting+"PostalAddress/A_5LineAddress/Line[2]", strings.TrimSpace("Chicago "+s.Zip))
	}
	if s.Phone != "" {
		b.Set(setting+"TelephoneNumber/TelNationalNumber", s.Phone)
	}
	return b.Build()
}

// Scores are over pairs of listings.
type Scores struct{ Precision, Recall, F1 float64 }

// Score compares a grouping with the labels. primary[i] names the group that sites[i] ended in.
func Score(sites []Site, primary []string) Scores {
	labelled, grouped, both := map[string]int{}, map[string]int{}, map[[2]string]int{}
	var actual, found, right int
	for i, s := range sites {
		// Each listing makes a pair with every earlier one in its group.
		key := [2]string{s.Cluster, primary[i]}
		actual, found, right = actual+labelled[s.Cluster], found+grouped[primary[i]], right+both[key]
		labelled[s.Cluster]++
		grouped[primary[i]]++
		both[key]++
	}
	ratio := func(a, b int) float64 { return float64(a) / float64(max(b, 1)) }
	return Scores{ratio(right, found), ratio(right, actual), ratio(2*right, found+actual)}
}
