package sample_test

import (
	"bytes"
	"encoding/csv"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/testenv"
)

func TestARecordDependsOnlyOnSeedAndNumber(t *testing.T) {
	used := sample.New(1, nil)
	used.Document(3)
	if got, want := used.Document(7).XML(), sample.New(1, nil).Document(7).XML(); !bytes.Equal(got, want) {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if used.Document(7).Summary().Address.Postcode == sample.New(2, nil).Document(7).Summary().Address.Postcode {
		t.Error("another seed gave the same postcode")
	}
}

func TestRecordsAreVariedMarkedAndWhereTheyWereAskedFor(t *testing.T) {
	places := []sample.Place{{"S2 4AN", "Sheffield"}, {"LL57 1AA", "Ynys Môn and a name too long for any line"}, {Postcode: "EX6 8AT"}}
	g := sample.New(1, places)
	identifiers, titles, kinds := map[string]bool{}, map[string]bool{}, map[ispp.Kind]int{}
	var prose strings.Builder
	withheld := 0
	const count = 800
	for n := range count {
		doc := g.Document(n)
		s := doc.Summary()
		identifiers[s.Identifier], titles[s.Title] = true, true
		kinds[s.Kind]++
		prose.WriteString(strings.ToLower(s.Title + " " + s.Description + " "))
		if !slices.ContainsFunc(places, func(p sample.Place) bool { return p.Postcode == s.Address.Postcode }) {
			t.Fatalf("record %d is at %q", n, s.Address.Postcode)
		}
		if !bytes.Contains(doc.XML(), []byte(sample.Notice)) {
			t.Fatalf("record %d does not say that it is generated", n)
		}
		if doc.Withheld() {
			withheld++
			if public := string(doc.Public().XML()); strings.Contains(public, s.Address.Postcode) || strings.Contains(public, s.Address.Lines[0]) {
				t.Fatalf("record %d shows its address: %s", n, public)
			}
		}
	}
	if len(identifiers) != count || len(titles) < count*9/10 || kinds[ispp.ECD] != 500 || withheld != 100 {
		t.Errorf("got %d identifiers, %d titles, kinds %v and %d withheld", len(identifiers), len(titles), kinds, withheld)
	}
	for _, word := range sample.Words {
		if !strings.Contains(prose.String(), word) {
			t.Errorf("no title or description has %q", word)
		}
	}
}

func TestSubjectsAreInThePublishedVocabulary(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "ispp/vocab/ISPP-001a-M.csv"))
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	names := map[string]string{}
	for _, row := range rows {
		names[row[0]] = row[1]
	}
	for n := range 300 {
		for _, subject := range sample.New(1, nil).Document(n).Summary().Subjects {
			if names[subject.ID] != subject.Name {
				t.Fatalf("subject %s is %q, but the vocabulary has %q", subject.ID, subject.Name, names[subject.ID])
			}
		}
	}
}
