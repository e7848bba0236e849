package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/api"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/testenv"
)

func TestSetsDatesAndDeletedRecords(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	names := map[string]string{}
	upload := func(as aggregator.Credentials, d draft) string {
		id := s.Upload(as, d.done(), aggregator.Created).ID()
		names["oai:ispp:"+id] = d.done().Identifier()
		return id
	}
	nursery := upload(s.sheffield, acorns("nursery"))
	upload(s.leeds, bees("bees"))
	upload(s.leeds, service("swim", "Swimming", "1 Bath Road", "S2 3AN"))
	s.decide(aggregator.Remove, nursery)
	s.decide(aggregator.Remove, s.Upload(s.sheffield, bees("never-published").done(), aggregator.Duplicate).ID())

	check := func(want, prefix string, parameters ...string) {
		t.Helper()
		harvest := s.Harvest(prefix, parameters...)
		got := []string{harvest.Error.Code}
		for _, r := range harvest.Records {
			got = append(got, names[r.Header.Identifier], r.Header.Status)
			if (r.Header.Status == "deleted") != (r.Metadata.XML == "") {
				t.Errorf("%+v", r)
			}
		}
		same(t, fmt.Sprint(prefix, parameters), strings.Fields(strings.Join(got, " ")), strings.Fields(want))
	}
	all := s.Harvest("oai_dc").Records
	first, last := all[0].Header.Datestamp, all[len(all)-1].Header.Datestamp
	shifted := func(stamp string, by time.Duration) string {
		return must(time.Parse(time.RFC3339, stamp))(t).Add(by).Format(time.RFC3339)
	}
	const everything = "bees swim nursery deleted"
	check(everything, "oai_dc")
	check(everything, "oai_dc", "set", "source")
	check(everything, "oai_dc", "from", first, "until", last)
	check(everything, "oai_dc", "from", first[:10], "until", last[:10])
	check("noRecordsMatch", "oai_dc", "from", shifted(last, time.Second))
	check("noRecordsMatch", "oai_dc", "until", shifted(first, -time.Second))
	check("bees swim", "oai_dc", "set", "source:Leeds")
	check("swim", "oai_dc", "set", "FSD")
	check("bees nursery deleted", "ecd")
	check("swim", "fsd", "set", "source:Leeds")
	check("noRecordsMatch", "ecd", "set", "FSD")
	check("noRecordsMatch", "oai_dc", "set", "other")
	same(t, "sets", all[0].Header.Sets, []string{"ECD", "source:Leeds"})
	contains(t, all[0].Metadata.XML, "<dc:title>Busy Bees Playgroup</dc:title>", "<dc:coverage>LS1 4AP</dc:coverage>")
	same(t, "the whole record", must(ispp.Parse([]byte(s.Harvest("ecd").Records[0].Metadata.XML)))(t).Checksum(), bees("bees").done().Checksum())

	s.decide(aggregator.Restore, nursery)
	check("bees swim nursery", "oai_dc")
}

// oaiErrors are requests, with the error that each should get. ID stands for a childcare record's.
var oaiErrors = map[string]string{
	"":                                     "badVerb",
	"verb=Shout":                           "badVerb",
	"verb=Identify&verb=Identify":          "badVerb",
	"verb=Identify&set=ECD":                "badArgument",
	"verb=ListRecords":                     "badArgument",
	"verb=ListRecords&metadataPrefix=marc": "cannotDisseminateFormat",
	"verb=ListRecords&metadataPrefix=ecd&metadataPrefix=fsd":                         "badArgument",
	"verb=ListRecords&metadataPrefix=ecd&from=yesterday":                             "badArgument",
	"verb=ListRecords&metadataPrefix=ecd&set=%00":                                    "badArgument",
	"verb=ListRecords&metadataPrefix=ecd&from=2026-02-01&until=2026-01-01":           "badArgument",
	"verb=ListRecords&metadataPrefix=ecd&from=2026-01-01&until=2026-02-01T00:00:00Z": "badArgument",
	"verb=ListRecords&metadataPrefix=ecd&resumptionToken=x":                          "badArgument",
	"verb=ListIdentifiers&metadataPrefix=ecd&until=1999-01-01":                       "noRecordsMatch",
	"verb=ListIdentifiers&resumptionToken=x":                                         "badResumptionToken",
	"verb=ListSets&resumptionToken=x":                                                "badResumptionToken",
	"verb=GetRecord&metadataPrefix=ecd":                                              "badArgument",
	"verb=GetRecord&metadataPrefix=ecd&identifier=%22%3C":                            "badArgument",
	"verb=GetRecord&metadataPrefix=ecd&identifier=oai:ispp:nothing":                  "idDoesNotExist",
	"verb=GetRecord&metadataPrefix=fsd&identifier=oai:ispp:ID":                       "cannotDisseminateFormat",
	"verb=GetRecord&metadataPrefix=ecd&identifier=oai:ispp:ID":                       "",
	"verb=ListMetadataFormats&identifier=oai:ispp:nothing":                           "idDoesNotExist",
}

func (s *site) postOAI(form, id string) aggregatortest.Response {
	s.t.Helper()
	body := strings.NewReader(strings.Replace(form, ":ID", ":"+id, 1) + "&apikey=" + s.Key)
	return must(aggregatortest.Send(http.MethodPost, s.URL+"/dpp/oai", aggregator.Credentials{}, "application/x-www-form-urlencoded", body))(s.t)
}

func TestHarvestErrors(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	id := s.Upload(s.sheffield, acorns("1").done(), aggregator.Created).ID()
	for form, want := range oaiErrors {
		response := s.postOAI(form, id)
		same(t, form, aggregatortest.Decode[aggregatortest.Harvest](t, response).Error.Code, want)
		if response.Status != http.StatusOK || strings.Contains(response.Body, s.Key) {
			t.Errorf("%s: %d %s", form, response.Status, response.Body)
		}
	}
}

// fill uploads generated records, of which it returns how many were indexed.
func (s *site) fill(n int) int {
	s.t.Helper()
	generator := sample.New(1, nil)
	must(0, inParallel(n, 8, func(i int) error {
		_, err := s.TryUpload(s.sheffield, generator.Document(i).XML())
		return err
	}))(s.t)
	return s.Search("*").Total
}

func TestHarvestsDuringUploadsMissNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	other := s.copy()
	const records = 2*api.HarvestPage + 50
	s.fill(records)

	// Both copies edit those records and add as many, while some are removed.
	generator := sample.New(1, nil)
	var uploading sync.WaitGroup
	defer uploading.Wait()
	done := make(chan struct{})
	uploading.Go(func() {
		defer close(done)
		if err := inParallel(2*records, 6, func(i int) error {
			n := i/2 + i%2*records
			reply, err := []*site{s, other}[i%3%2].TryUpload(s.sheffield, draft{generator.Document(n).Edit()}.described("Edited").done().XML())
			if err == nil && i%50 == 0 {
				_, err = s.a.Decide(t.Context(), aggregator.Decision{Action: aggregator.Remove, ID: reply.ID()})
			}
			return err
		}); err != nil {
			t.Error(err)
		}
	})

	merge := func(into map[string]string, harvest aggregatortest.Harvest) map[string]string {
		for _, r := range harvest.Records {
			into[r.Header.Identifier] = r.Header.Status + r.Metadata.XML
		}
		return into
	}
	held := map[string]string{}
	for from, last := "2000-01-01T00:00:00Z", false; !last; {
		select {
		case <-done:
			last = true
		default:
		}
		harvest := other.Harvest("oai_dc", "from", from)
		held, from = merge(held, harvest), harvest.Date
	}
	whole := other.Harvest("oai_dc")
	same(t, "what the harvester holds", held, merge(map[string]string{}, whole))
	if len(whole.Records) != len(held) || len(held) < 2*records-10 {
		t.Errorf("a quiet harvest gave %d records, %d of them different", len(whole.Records), len(held))
	}
}

// An upload is stamped before it commits. A harvest dated in a later second, which did not wait
// for it, would leave it out, and so would every harvest from that date.
func TestAHarvestWaitsForAnUploadThatIsAlreadyStamped(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	conn := must(pgx.Connect(t.Context(), s.database))(t)
	defer conn.Close(t.Context())
	holds := func(condition string) func() bool {
		return func() (holds bool) {
			must(0, conn.QueryRow(t.Context(), `SELECT `+condition).Scan(&holds))(t)
			return holds
		}
	}
	const waiting = `EXISTS (SELECT FROM pg_locks JOIN pg_database d ON d.oid = database WHERE NOT granted AND datname = current_database() AND locktype = `
	must(conn.Exec(t.Context(), `BEGIN; LOCK ispp.records IN SHARE MODE`))(t)

	var requests sync.WaitGroup
	var harvest aggregatortest.Response
	requests.Go(func() { _, _ = s.TryUpload(s.sheffield, acorns("1").done().XML()) }) // the harvest shows how it went
	testenv.Eventually(t, "the upload to be held up", holds(waiting+`'relation')`))
	requests.Go(func() {
		harvest, _ = aggregatortest.Send(http.MethodGet, s.Address("/dpp/oai", "verb", "ListRecords", "metadataPrefix", "ecd"), aggregator.Credentials{}, "", nil)
	})
	testenv.Eventually(t, "the harvest to wait for the upload", holds(waiting+`'advisory')`))
	must(conn.Exec(t.Context(), `COMMIT`))(t)
	requests.Wait()
	contains(t, harvest.Body, "Little Acorns")
}
