package server_test

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/testenv"
)

const (
	uploaders     = 32
	searchesEach  = 300
	searchClients = 4
)

var areas = strings.Fields("b dn e ec ex ls m n rh s")

// BenchmarkAggregator loads generated records over HTTP, and then reads them in every way. Each
// part does a fixed amount of work, so run it with -benchtime 1x. LODGE_BENCH_RECORDS sets the size.
func BenchmarkAggregator(b *testing.B) {
	records := must(strconv.Atoi(cmp.Or(os.Getenv("LODGE_BENCH_RECORDS"), "5000")))(b)
	s := emptySite(b, durableDatabase(b))
	if !once(b, "gazetteer", func(*testing.B) { s.importShared(areas...) }) {
		s.importShared(areas...)
	}
	places := realPlaces(b)

	// The requests are made beforehand, in one block that the garbage collector need not look into.
	generator := sample.New(1, places)
	var forms []byte
	ends := []int{0}
	for n := range records {
		forms = append(forms, aggregatortest.Form(generator.Document(n).XML())...)
		ends = append(ends, len(forms))
	}
	upload := func(b *testing.B, n, clients int) {
		measure(b, n, clients, func(i int) error {
			response, err := aggregatortest.Send(http.MethodPost, s.URL+aggregatortest.UploadPath, s.sheffield, aggregatortest.FormType, bytes.NewReader(forms[ends[i]:ends[i+1]]))
			return expect(response, err, "<location>")
		})
	}
	if !once(b, "upload", func(b *testing.B) { upload(b, records, uploaders) }) {
		b.Fatal("the other parts need the upload, so ask for that too")
	}
	b.Logf("%d records, %d of them indexed", records, s.Search("*").Total)
	once(b, "upload-unchanged", func(b *testing.B) { upload(b, min(records, 20_000), uploaders) })
	forms = nil

	random := mathrand.New(mathrand.NewPCG(1, 1))
	var mixed []string
	for _, shape := range queryShapes(random, places) {
		var addresses []string
		for range searchesEach {
			addresses = append(addresses, s.Address(aggregatortest.SearchPath, append(shape.parameters(), aggregatortest.AllFacets...)...))
		}
		mixed = append(mixed, addresses...)
		once(b, "search/"+shape.name, func(b *testing.B) { search(b, addresses, 1) })
	}
	random.Shuffle(len(mixed), func(i, j int) { mixed[i], mixed[j] = mixed[j], mixed[i] })
	once(b, "search/mixed", func(b *testing.B) { search(b, mixed, searchClients) })

	for _, prefix := range []string{"oai_dc", "ecd"} {
		once(b, "harvest/"+prefix, func(b *testing.B) {
			b.ReportMetric(float64(s.countHarvest(b, prefix))/b.Elapsed().Seconds(), "records/s")
		})
	}
	once(b, "start", func(b *testing.B) {
		before := liveHeap()
		b.ResetTimer()
		a := must(aggregator.Open(b.Context(), aggregator.Options{DatabaseURL: s.database, Serving: true}))(b)
		defer a.Close()
		b.StopTimer()
		b.ReportMetric((liveHeap()-before)/1e6, "MB")
	})
}

// once runs a part a single time, whatever b.N is, and reports whether it was asked for.
func once(b *testing.B, name string, part func(*testing.B)) (ran bool) {
	b.Run(name, func(b *testing.B) {
		if ran {
			b.Skip("run this with -benchtime 1x")
		}
		ran = true
		part(b)
	})
	return ran
}

// durableDatabase flushes each commit to disk, unlike the tests' own.
func durableDatabase(b *testing.B) string {
	config := postgres.Config{Dir: filepath.Join(testenv.Dir(b), "postgres"), Password: rand.Text(), Port: must(loopback.FreePort())(b)}
	b.Cleanup(must(postgres.Start(b.Context(), config))(b).Abort)
	return postgres.URL(config.Port, config.Password, postgres.MaintenanceDatabase)
}

// realPlaces lists every postcode of the areas, with its region.
func realPlaces(b *testing.B) (places []sample.Place) {
	paths := []string{testenv.Shared(b, "ispp/gazetteer/outcode-places.csv")}
	for _, area := range areas {
		paths = append(paths, testenv.Shared(b, "ispp/gazetteer/codepoint-open/"+area+".csv.gz"))
	}
	regions := map[string]string{}
	for entry, err := range new(gazetteer.Reader).Read(b.Context(), paths...) {
		if outcode, _, _ := strings.Cut(must(entry.Code, err)(b), " "); entry.IsPlace() {
			regions[outcode] = entry.Region
		} else if regions[outcode] != "" {
			places = append(places, sample.Place{Postcode: entry.Code, Town: regions[outcode]})
		}
	}
	return places
}

type queryShape struct {
	name       string
	parameters func() []string
}

// queryShapes are those that the original web templates sent, with operands drawn afresh for each search.
func queryShapes(random *mathrand.Rand, places []sample.Place) []queryShape {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	word := func() string { return pick(sample.Words...) }
	place := func() sample.Place { return places[random.IntN(len(places))] }
	shape := func(name, sortKeys string, query func() string) queryShape {
		return queryShape{name, func() []string { return aggregatortest.Searching(query(), "sortKeys", sortKeys, "radius", "5") }}
	}
	const usual = "score,,0 title"
	return []queryShape{
		shape("words-subject-postcode", usual, func() string {
			return fmt.Sprintf(`(%q or %q) and Subject=(%q) and Location=%q NOT Authority="NFSDPortal"`, word(), word(), pick("001-7", "001-1", "001-8", "001-12"), place().Postcode)
		}),
		shape("town", usual, func() string { return fmt.Sprintf(`* and Location=%q`, place().Town) }),
		shape("flags-ages", usual, func() string {
			return fmt.Sprintf(`Flags=(WheelChairAccess AND SpecialNeeds) and Vacancies=true and (AgeRangeMin>%d or AgeRangeMax>%[1]d)`, random.IntN(14)-1)
		}),
		shape("title-phrase", usual, func() string {
			return fmt.Sprintf(`dc.title=(dc.title adj (%q) or %q)`, pick("little tots", "day nursery", "holiday club", "youth club"), word())
		}),
		shape("word", usual, word),
		shape("nearest", "geo_distance title", func() string { return fmt.Sprintf(`%s and Location=%q`, word(), place().Postcode) }),
		shape("everything-by-title", "title", func() string { return "*" }),
		shape("subject-by-date", "modified,,0 title", func() string { return "Subject=" + pick("001-7", "001-1", "001-8", "001-12") }),
	}
}

func search(b *testing.B, addresses []string, clients int) {
	measure(b, len(addresses), clients, func(i int) error {
		response, err := aggregatortest.Send(http.MethodGet, addresses[i], aggregator.Credentials{}, "", nil)
		return expect(response, err, "facet_counts")
	})
}

func expect(response aggregatortest.Response, err error, text string) error {
	if err == nil && !strings.Contains(response.Body, text) {
		return fmt.Errorf("%d %.500s", response.Status, response.Body)
	}
	return err
}

func measure(b *testing.B, n, clients int, request func(i int) error) {
	took := make([]time.Duration, n)
	must(0, inParallel(n, clients, func(i int) error {
		start := time.Now()
		defer func() { took[i] = time.Since(start) }()
		return request(i)
	}))(b)
	b.ReportMetric(float64(n)/b.Elapsed().Seconds(), "requests/s")
	slices.Sort(took)
	b.ReportMetric(took[n/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(took[n*95/100].Seconds()*1000, "p95-ms")
	b.ReportMetric(0, "ns/op")
}

// countHarvest does not parse the replies, which would take longer than making them.
func (s *site) countHarvest(b *testing.B, prefix string) (records int) {
	for name, value := "metadataPrefix", prefix; value != ""; name = "resumptionToken" {
		page := must(aggregatortest.Send(http.MethodGet, s.Address("/dpp/oai", "verb", "ListRecords", name, value), aggregator.Credentials{}, "", nil))(b).Body
		records += strings.Count(page, "<record>")
		_, value, _ = strings.Cut(page, "<resumptionToken>")
		value, _, _ = strings.Cut(value, "<")
	}
	return records
}

func liveHeap() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
