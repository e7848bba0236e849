package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/testenv"
)

// directory has six records, each unlike the others in every index.
func directory(t *testing.T) *site {
	t.Helper()
	s := newSite(t)
	national := s.source(aggregator.NationalSource, store.Profile{Nationwide: true, FeedbackURL: "https://example.org/tell-us"})
	const ages, provides = details + "ChildcareAges/ChildcareAge/", details + "SpecialProvisions/"
	modified := func(month string) []string { return []string{"DC.Date.Modified", "2026-" + month + "-01T00:00:00Z"} }
	for _, d := range []draft{
		childcare("tots", "Little Tots Nursery", "12 Mill Lane", "S2 4AN").described("A small pre-school with a garden, near the swimming baths.").
			term("DC.Subject", "nursery").set(modified("03")...).set(phone, "0114 496 0001", ages+"AgeFrom", "0", ages+"AgeTo", "4", details+"ImmediateVacancies", "true",
			provides+"WheelchairAccess/@HasProvision", "true", provides+"SpecialNeeds/@HasProvision", "1"),
		childcare("zebra", "Zebra Crèche", "7 Glossop Road", "S10 2TN").described("Tots and little babies. One of St Mary's nurseries.").
			term("DC.Subject", "creche").set(modified("05")...).set(ages+"AgeFrom", "1", ages+"AgeTo", "2", provides+"WheelchairAccess/@HasProvision", "true", details+"Pickups/@HasProvision", "true"),
		service("swim", "Swimming Lessons", "1 Bath Road", "S2 3AN").term("DC.Subject", "swim").term("LanguageSpoken", "pl").term("AccessChannel", "9").
			term("ReferralCriteria/Criteria", "8").set(modified("04")...).set("SuitableAgeRange/From/Years", "5", "SuitableAgeRange/To/Years", "25", "EligibilityCriteria", "Young carers only"),
		childcare("lost", "Aardvark Club", "9 High Street", "S99 9ZZ").set(modified("01")...).set(setting+"PostalAddress/A_5LineAddress/Line[3]", "Sheffield"),
	} {
		s.Upload(s.sheffield, d.done(), aggregator.Created)
	}
	s.Upload(s.leeds, service("guitar", "guitar lessons", "1 Park Row", "LS1 4AP").term("DC.Subject", "teens").term("LanguageSpoken", "en").set(modified("02")...).done(), aggregator.Created)
	s.Upload(national, service("line", "Helpline for swimmers & <parents>", "1 Quay Street", "PO30 1AA").term("DC.Subject", "unlisted").set(modified("06")...).done(), aggregator.Created)
	return s
}

const everyRecord = "tots zebra swim lost guitar line"

func TestIndexes(t *testing.T) {
	t.Parallel()
	s := directory(t)
	for query, want := range map[string]string{
		`*`:                everyRecord,
		`cql.allRecords=1`: everyRecord,

		`nursery`:                               "tots zebra",
		`NURSERIES`:                             "tots zebra",
		`creches`:                               "zebra",
		`mary`:                                  "zebra",
		`preschool`:                             "tots",
		`swim`:                                  "tots swim",
		`swimm*`:                                "tots swim line",
		`"lessons in the swimming"`:             "swim",
		`"guitar" and "&" and "lessons"`:        "guitar",
		`"&"`:                                   "",
		`cql.serverChoice any "zebra guitar"`:   "zebra guitar",
		`cql.serverChoice adj "little tots"`:    "tots",
		`cql.serverChoice all "little tots"`:    "tots zebra",
		`cql.serverChoice adj "nursery little"`: "",
		`dc.title=swimming`:                     "swim",
		`dc.description=swimming`:               "tots",
		`EligibilityCriteria=carer`:             "swim",
		`EligibilityCriteria=swimming`:          "",
		`"mill lane"`:                           "tots",

		`Subject=care`:                      "tots zebra",
		`Subject=nursery`:                   "tots zebra",
		`Subject=creche`:                    "tots zebra",
		`subject=leisure`:                   "swim",
		`Subject=teens`:                     "swim guitar",
		`Subject=unlisted`:                  "line",
		`Subject any "swim care"`:           "swim tots zebra",
		`ReferralCriteria=8`:                "swim",
		`AccessChannel=9`:                   "swim",
		`Language=EN`:                       "guitar",
		`Flags=SchoolPickup`:                "zebra",
		`Flags=WheelChairAccess`:            "tots zebra",
		`Vacancies=true`:                    "tots",
		`restp=Service`:                     "swim guitar line",
		`restp<>Service`:                    "tots zebra lost",
		`Authority=leeds`:                   "guitar",
		`Authority="Leeds City Council"`:    "guitar",
		`InternalId=` + s.id("guitar"):      "guitar",
		`AgeRangeMin>-1`:                    "tots zebra swim",
		`AgeRangeMin<1`:                     "tots",
		`AgeRangeMin<=1 and AgeRangeMax>=2`: "tots zebra",
		`AgeRangeMax=2`:                     "zebra",

		`Location="s24an"`:                                     "tots zebra swim line",
		`Location="S2 4ZZ" not Authority=NFSDPortal`:           "tots zebra swim",
		`Location=LS1 not Authority=NFSDPortal`:                "guitar",
		`Location="Norton, Sheffield"`:                         "tots zebra swim line",
		`Location="1 Park Row, Leeds ls1 4ap, UK"`:             "guitar line",
		`Location="Leeds LS1"`:                                 "guitar line",
		`Location=Northtown and lessons`:                       "swim",
		`geostr="53.797,-1.553`:                                "guitar line",
		`lessons not Location=Leeds`:                           "swim",
		`guitar or zebra and nursery`:                          "zebra",
		`* and Location="Sheffield"`:                           "tots zebra swim lost line",
		`dc.title=(dc.title adj ("little tots") or "nursery")`: "tots",
		`("swimming" or "lessons") and Subject=("teens") and Location="S2 4AN" NOT Authority="NFSDPortal"`:    "swim",
		`Flags=(WheelChairAccess AND SpecialNeeds) and Vacancies=true and (AgeRangeMin>3 or AgeRangeMax>3)`:   "tots",
		`Flags=(WheelChairAccess AND SpecialNeeds) and Vacancies=true and (AgeRangeMin>24 or AgeRangeMax>24)`: "",
	} {
		s.finds(query, want)
	}
	// From S2 4AN, S2 3AN is 0.89 miles and S10 2TN is 1.03.
	for radius, want := range map[string]string{"0": "tots", "0.88": "tots", "0.9": "tots swim", "1.1": "tots swim zebra", "1000": "tots swim zebra guitar"} {
		s.finds(`Location="S2 4AN" not Authority=NFSDPortal`, want, "radius", radius)
	}
}

func TestOrderAndPages(t *testing.T) {
	t.Parallel()
	s := directory(t)
	for _, c := range []struct{ query, sortKeys, want string }{
		{"swim", "", "swim tots"},
		{"swim", "score,,0 title", "swim tots"},
		{"swim", "score", "swim tots"},
		{"swim", "score,,1", "tots swim"},
		{"swim", "title", "tots swim"},
		{"lessons or zebra", "score,,0 title", "zebra guitar swim"},
		{"*", "score,,0 title", "lost guitar line tots swim zebra"},
		{"*", "title,,0", "zebra swim tots line guitar lost"},
		{"*", "modified,,0 title", "line zebra swim tots guitar lost"},
		{"*", "geo_distance title", "lost guitar line tots swim zebra"},
		{`Location="S2 3AN" or Location=Sheffield`, "geo_distance title", "swim tots zebra line lost"},
		{`Location="S2 3AN" or Location=Sheffield`, "geo_distance,,0", "line zebra tots swim lost"},
		{"restp=Service sortBy modified/sort.descending", "title", "line swim guitar"},
	} {
		same(t, c.query+" by "+c.sortKeys, s.Search(c.query, "sortKeys", c.sortKeys).Each("dc.identifier"), strings.Fields(c.want))
	}
	middle, last := s.Search("*", "startRecord", "3", "maximumRecords", "2"), s.Search("*", "startRecord", "6", "maximumRecords", "5000")
	same(t, "a middle page", []any{middle.Total, middle.Each("dc.identifier"), middle.Next}, []any{6, []string{"line", "tots"}, 5})
	same(t, "the last page", []any{last.Total, last.Each("dc.identifier"), last.Next}, []any{6, []string{"zebra"}, 0})
}

func TestHitsFacetsAndPlaces(t *testing.T) {
	t.Parallel()
	s := directory(t)
	response := s.Get(aggregatortest.SearchPath, aggregatortest.Searching(`Location="S2 3AN"`, append(aggregatortest.AllFacets, "sortKeys", "title")...)...)
	id := s.id("tots")
	contains(t, response.Body, `<srw:searchRetrieveResponse xmlns:srw="http://www.loc.gov/zing/srw/">`, `<srw:records><srw:record><doc>`,
		`<str name="aggregator.internal.id">`+id+`</str>`, `<arr name="repo_url_s"><str>/dpp/resource/`+id+`/stream/ECD</str></arr>`,
		`<arr name="dc.title"><str>Little Tots Nursery</str></arr>`, `<str name="address.line1">12 Mill Lane</str>`, `<str name="address.postcode">S2 4AN</str>`,
		`<str name="telephone">0114 496 0001</str>`, `<double name="lat">53.372</double>`, `<double name="lng">-1.468</double>`, `<str name="geo_distance">0.892</str>`,
		`<int name="ispp.age_min">0</int>`, `<date name="modified">2026-03-01T00:00:00Z</date>`, `<bool name="address.visible">true</bool>`,
		`<str name="feedback_url_s">https://example.org/tell-us</str>`, `swimmers &amp; &lt;parents&gt;`,
		`<lst xmlns="http://k-int.com/facet" name="facet_counts"><lst name="facet_fields">`, `<srw:extraProp name="geo_lat" value="53.36">`)

	result := aggregatortest.Decode[aggregatortest.Result](t, response)
	for name, want := range map[string]map[string]int{
		"dc.subject":            {"care": 2, "nursery": 2, "creche": 1, "swim": 1, "sport": 1, "leisure": 1, "teens": 1, "unlisted": 1},
		"flags":                 {"WheelChairAccess": 2, "SpecialNeeds": 1, "SchoolPickup": 1},
		"immediate_vacancies_s": {"true": 1, "false": 3},
		"mode_of_access_s":      {"9": 1}, "language_spoken_s": {"pl": 1}, "referral_criteria_s": {"8": 1},
	} {
		same(t, name, result.Facet(name), want)
	}
	flags := func(least string) map[string]int {
		return s.Search("dc.title=tots or lessons", "x-kint-facet", "true", "x-kint-facet.field", "flags", "x-kint-facet.mincount", least).Facet("flags")
	}
	same(t, "from 0", flags("0"), map[string]int{"WheelChairAccess": 1, "SpecialNeeds": 1, "SchoolPickup": 0})
	same(t, "from 2", flags("2"), map[string]int{})

	var titles []string
	for _, place := range s.Search("Location=newport").Alternatives {
		titles = append(titles, place.Title)
		if chosen := s.Search(`Location="` + place.Title + `"`); len(chosen.Alternatives) != 0 || len(chosen.Centre) != 2 {
			t.Errorf("%s gives %+v", place.Title, chosen)
		}
	}
	same(t, "alternatives", titles, []string{"Newport, Isle of Wight, England, UK", "Newport, Essex, England, UK", "Newport, Wales, UK"})
}

func TestDiagnostics(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	searching := aggregatortest.Searching
	cases := []struct {
		number     string
		parameters []string
	}{
		{"4", []string{"operation", "scan", "version", "1.2"}},
		{"5", []string{"operation", "searchRetrieve", "version", "2.0", "query", "*"}},
		{"6", searching("*", "startRecord", "0")}, {"6", searching("*", "maximumRecords", "many")}, {"6", searching("*", "radius", "NaN")},
		{"6", searching("*", "radius", "-1")}, {"6", searching("*", "x-kint-facet", "true", "x-kint-facet.field", "address.line1")},
		{"7", searching("")}, {"7", []string{"query", "*"}},
		{"10", searching("a and")}, {"12", searching(strings.Repeat("a", 5000))}, {"13", searching(strings.Repeat("(", 100) + "a")},
		{"15", searching(`>x="urn:other" x.title=a`)}, {"16", searching("address.line1=a")}, {"19", searching("dc.title>a")},
		{"20", searching("dc.title=/fuzzy a")}, {"27", searching(`""`)}, {"28", searching("n?rsery")}, {"28", searching("Subject=00*")}, {"29", searching("n*")},
		{"36", searching("AgeRangeMin>young")}, {"36", searching("Vacancies=some")}, {"36", searching(`geostr="91,0"`)}, {"36", searching("Location=Atlantis")},
		{"38", searching(`"` + strings.Repeat("word ", 65) + `"`)}, {"38", searching(strings.Repeat("nur* or ", 12) + "nur*")},
		{"39", searching("a prox b")}, {"46", searching("a and/rel.combine=sum b")},
		{"61", searching("*", "startRecord", "2")}, {"66", searching("*", "recordSchema", "marcxml")}, {"80", searching("*", "sortKeys", "address.line1")},
	}
	for _, c := range cases {
		uri := "<uri>info:srw/diagnostic/1/" + c.number + "</uri>"
		for path, root := range map[string]string{aggregatortest.SearchPath: "?>\n<diagnostics>", "/sru": "<srw:diagnostics>"} {
			if response := s.Get(path, c.parameters...); response.Status != http.StatusOK || !strings.Contains(response.Body, uri) || !strings.Contains(response.Body, root) {
				t.Errorf("%s %.80q: want diagnostic %s, got %d %s", path, c.parameters, c.number, response.Status, response.Body)
			}
		}
	}
	same(t, "details", s.Search("nursery and Location=Atlantis").Details, "Location")
	contains(t, s.Get("/sru", searching("*", "colour", "red")...).Body, "diagnostic/1/8<")
	contains(t, s.Get("/sru", searching("*", "recordPacking", "json")...).Body, "diagnostic/1/71<")
	s.finds("*", "", "colour", "red")
}

type terms struct {
	Terms []struct {
		InternalID string `xml:"internalId"`
		Name       string `xml:"name"`
		Count      string `xml:"occurence"`
	} `xml:"term"`
}

func (s *site) terms(path, want string) terms {
	s.t.Helper()
	found := aggregatortest.Decode[terms](s.t, s.retrieveAs(aggregator.Credentials{}, "/terminology/"+path))
	var got []string
	for _, term := range found.Terms {
		got = append(got, term.Name+" "+term.Count)
	}
	same(s.t, path, strings.Join(got, ", "), want)
	return found
}

func TestTerminology(t *testing.T) {
	t.Parallel()
	s := directory(t)
	top := s.terms("vocabs/11/topterms", "Childcare 2, Leisure 1, Teenagers 2")
	s.terms("term/"+top.Terms[0].InternalID+"/children", "Childminders 0, Nurseries 2")
	s.terms("vocabs/5/topterms", "Post 1")
	same(t, "statuses", []int{s.Get("/terminology/vocabs/12/topterms").Status, s.Get("/terminology/term/x/children").Status}, []int{404, 404})

	// Records already held follow a new tree, and a term keeps its internalId.
	s.importSubjects(s.file("new.csv", "id,name,broader\ncare,Care,\nunlisted,Helplines,care\n"))
	s.finds("Subject=care", "line")
	s.terms("term/"+top.Terms[0].InternalID+"/children", "Helplines 1")

	s.importSubjects(testenv.Shared(t, "ispp/vocab/ISPP-001a-M.csv"))
	s.Upload(s.leeds, bees("real").term("DC.Subject", "4149").done(), aggregator.Created)
	s.finds(`Subject="001-7"`, "real")
	same(t, "headings", len(aggregatortest.Decode[terms](t, s.Get("/terminology/vocabs/11/topterms")).Terms), 19)
}
