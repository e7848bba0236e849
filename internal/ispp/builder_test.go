package ispp_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
)

const (
	setting = "ProviderDetails/SettingDetails/"
	lines   = setting + "PostalAddress/A_5LineAddress/"
)

func build(t testing.TB, b *ispp.Builder) *ispp.Document {
	t.Helper()
	doc, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func TestValuesMayBeSetInAnyOrder(t *testing.T) {
	const status = "ProviderDetails/QualityAssurance/QualityLevel/QualityStatus/"
	values := [][2]string{
		{"DC.Title", "Crèche & Co, £5"}, {"DC.Identifier", "c1"}, {"DC.Publisher", "Sample Council"}, {"DC.Date.Created", "2026-01-02T03:04:05"},
		{"ProviderDetails/ProviderName", "Sample Childcare"}, {"ProviderDetails/ConsentVisibleAddress", "true"},
		{lines + "Line", "12 Acacia Avenue"}, {lines + "Line[4]", "Sheffield"}, {lines + "PostCode", "S2 4AN"},
		{"ProviderDetails/ChildcareType", "Creche"}, {"ProviderDetails/FromOfsted", "0"},
		{status + "@Id", "1"}, {status + "@ItemName", "Unknown"}, {status + "@ListName", "QA"},
	}
	random, want := rand.New(rand.NewPCG(1, 1)), parse(t, creche)
	for range 50 {
		random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
		b := ispp.NewBuilder(ispp.ECD)
		for _, v := range values {
			b.Set(v[0], v[1])
		}
		if got := build(t, b); got.Checksum() != want.Checksum() {
			t.Fatalf("got %s\nwant %s", got.XML(), want.XML())
		}
	}
}

func TestEditingLeavesTheOriginalAlone(t *testing.T) {
	original := parse(t, creche)
	got := build(t, original.Edit().Remove(lines+"Line[1]").Set(lines+"Line[2]", "Leeds").Set(lines+"Line[3]", "Yorkshire").Remove(lines+"PostCode").Remove("Description/DC.Description"))
	if a := got.Summary().Address; !slices.Equal(a.Lines, []string{"Leeds", "Yorkshire"}) || a.Postcode != "" {
		t.Errorf("got %+v", a)
	}
	if a := original.Summary().Address; a.Lines[1] != "Sheffield" || a.Postcode != "S2 4AN" {
		t.Errorf("the original became %+v", a)
	}
}

func TestABuilderReportsMistakes(t *testing.T) {
	for _, c := range []struct{ path, value, want string }{
		{"Title", "x", `UNEXPECTED_ELEMENT: Title: expected DC.Title, DC.Identifier,`},
		{"DC.Title/More", "x", "expected the end of the path"},
		{"DC.Title[0]", "x", `found "DC.Title[0]"`},
		{"DC.Title[2]", "x", "UNEXPECTED_ELEMENT: DC.Title[2]"},
		{"DC.Title/@Href", "x", "UNEXPECTED_ATTRIBUTE"},
		{"DC.Title", "a\x0bb", "INVALID_VALUE: DC.Title: expected text without control characters"},
		{lines + "PostCode", "nowhere", "INVALID_VALUE: " + lines + "PostCode: expected a postcode"},
		{"DC.Subject", "Nurseries", "MISSING_ATTRIBUTE: DC.Subject"},
	} {
		if _, err := parse(t, creche).Edit().Set(c.path, c.value).Build(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.path, err, c.want)
		}
	}
}
