package main

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/sample"
)

const (
	uploaders = 32
	searchers = 4
)

// served is how a server did with one directory.
type served struct{ uploads, searches, alone traffic }

// aggregate sets `lodge ispp serve` beside OpenSearch, with the same records and searches.
func aggregate(b *bench) {
	sizes, each := b.sizes(20_000, 200_000), b.sizes(150)[0]
	var imports, harvests []result
	var postcodes []int
	for i, n := range sizes {
		d := b.newDirectory([][]string{{"s"}, strings.Fields("b dn e ec ex ls m n rh s")}[i]...)
		generator, warmUp, searches := sample.New(b.seed, d.places), d.searches(each), d.searches(each)
		f := b.newFolder()
		source := aggregator.Credentials{User: "Bench", Password: strings.TrimSpace(string(f.run("ispp", "source", "add", "Bench").output))}
		key := strings.TrimSpace(string(f.run("ispp", "key", "add", "bench").output))
		imports, postcodes = append(imports, f.run(append([]string{"ispp", "gazetteer", "import"}, d.files...)...)), append(postcodes, len(d.points))
		f.run("ispp", "vocab", "import", b.subjects())
		client := aggregatortest.Client{URL: f.serve("Aggregator:", "ispp", "serve", "--listen", "127.0.0.1:0"), Key: key}
		b.later(aggregatortest.HangUp)

		var forms bodies
		for j := range n {
			forms.add(aggregatortest.Form(generator.Document(j).XML()))
		}
		ours := served{uploads: b.drive(n, uploaders, regexp.MustCompile(`<location>`), func(j int) (aggregatortest.Response, error) {
			return aggregatortest.Send(http.MethodPost, client.URL+aggregatortest.UploadPath, source, aggregatortest.FormType, bytes.NewReader(forms.at(j)))
		})}
		ours.searches, ours.alone = b.timeSearches(warmUp, searches, `numberOfRecords>(\d+)`, func(s search) (aggregatortest.Response, error) {
			parameters := append(aggregatortest.Searching(s.cql, "sortKeys", s.sortKeys, "radius", "5", "maximumRecords", "10"), aggregatortest.AllFacets...)
			return fetch(client.Address(aggregatortest.SearchPath, parameters...))
		})
		harvests = append(harvests, harvest(client, n))
		b.cleanUp()

		if b.tiny {
			break
		}
		theirs := b.openSearch(d, generator, n, warmUp, searches)
		b.cleanUp()
		// They stem and place words a little differently, and only Lodge leaves duplicates out.
		found := float64(ours.searches.hits) / float64(theirs.searches.hits)
		check(found > 0.8 && found < 1.25, "Lodge found %d records in all and OpenSearch %d, so they are not doing the same work", ours.searches.hits, theirs.searches.hits)
		compare := func(what string, ours, theirs traffic) {
			b.add(row{fmt.Sprintf("ISPP %s, %s records", what, count(n)), ours.String(), "OpenSearch: " + theirs.String(), times(ours.perSecond / theirs.perSecond)})
		}
		compare("uploads", ours.uploads, theirs.uploads)
		compare("search with facets, four clients", ours.searches, theirs.searches)
		compare("search with facets, one client", ours.alone, theirs.alone)
	}
	b.addGrowth("`ispp gazetteer import`", postcodes, imports)
	b.addGrowth("A full OAI-PMH harvest", sizes, harvests)
}

func (b *bench) subjects() string { return filepath.Join(b.shared, "ispp", "vocab", "ISPP-001a-M.csv") }

func fetch(address string) (aggregatortest.Response, error) {
	return aggregatortest.Send(http.MethodGet, address, aggregator.Credentials{}, "", nil)
}

// timeSearches warms a server up on other searches first. Total finds the number of hits in a reply.
func (b *bench) timeSearches(warmUp, searches []search, total string, ask func(search) (aggregatortest.Response, error)) (together, alone traffic) {
	drive := func(searches []search, clients int) traffic {
		return b.drive(len(searches), clients, regexp.MustCompile(total), func(i int) (aggregatortest.Response, error) { return ask(searches[i]) })
	}
	drive(warmUp, searchers)
	return drive(searches, searchers), drive(searches[:len(searches)/2], 1)
}

// harvest takes whole records. It does not parse them, which would take longer than making them.
func harvest(client aggregatortest.Client, uploaded int) result {
	began, records := time.Now(), 0
	for _, prefix := range []string{"ecd", "fsd"} {
		for name, value := "metadataPrefix", prefix; value != ""; name = "resumptionToken" {
			page := get(fetch(client.Address("/dpp/oai", "verb", "ListRecords", name, value))).Body
			records += strings.Count(page, "<record>")
			_, value, _ = strings.Cut(page, "<resumptionToken>")
			value, _, _ = strings.Cut(value, "<")
		}
	}
	check(records > uploaded*9/10, "the harvest had %d of %d records", records, uploaded)
	return result{took: time.Since(began)}
}
