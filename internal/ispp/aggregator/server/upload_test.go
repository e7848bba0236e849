package server_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/testenv"
)

func TestARecordIsCreatedLeftAloneAndUpdated(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.Upload(s.sheffield, acorns("a/1 ü").done(), aggregator.Created)
	same(t, "status", first.Outcome, "OK")
	if id := first.ID(); id == "" || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789") != "" || first.Location != s.URL+"/dpp/resource/"+id+"/stream/ECD" {
		t.Errorf("the location is %s", first.Location)
	}
	stamp := func() store.Stamp {
		return must(must(s.a.View(t.Context()))(t).Inspect(t.Context(), first.ID()))(t).Changed
	}
	stored := stamp()
	same(t, "location", s.Upload(s.sheffield, acorns("a/1 ü").done(), aggregator.Unchanged).Location, first.Location)
	same(t, "the stamp after an identical upload", stamp(), stored)

	renamed := acorns("a/1 ü").set("DC.Title", "Mighty Oaks", details+"ProviderName", "Mighty Oaks").done()
	same(t, "location", s.Upload(s.sheffield, renamed, aggregator.Updated).Location, first.Location)
	s.finds("acorns", "")
	same(t, "hits", s.Search("oaks").Each("aggregator.internal.id"), []string{first.ID()})
	same(t, "the record", must(ispp.Parse([]byte(s.Get(first.Path()).Body)))(t).Checksum(), renamed.Checksum())
	contains(t, s.Get("/dpp/resource/"+first.ID()+"/stream/solr").Body, `<field name="lat">53.372</field>`, `<field name="authority">Sheffield_City_Council</field>`)
	for _, path := range []string{"/dpp/resource/" + first.ID() + "/stream/FSD", "/dpp/resource/nothing%00/stream/ECD"} {
		same(t, path, s.Get(path).Status, http.StatusNotFound)
	}

	// An identifier is its source's own, but a source's two systems must not overwrite each other's records.
	if other := s.Upload(s.leeds, childcare("a/1 ü", "Busy Bees", "1 Park Row", "LS1 4AP").done(), aggregator.Created); other.ID() == first.ID() {
		t.Error("two sources share an ID")
	}
	same(t, "status", s.Upload(s.sheffield, service("a/1 ü", "Swimming", "1 Bath Road", "S2 3AN").done(), aggregator.IdentifierInUse).Status, 422)
}

func TestEncodingsAndProtocolsGiveOneRecord(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	text := string(acorns("1").set("DC.Title", "Crèche £5").done().XML())
	declared := func(encoding string) string { return `<?xml version="1.0" encoding="` + encoding + `"?>` + text }
	first := s.SOAP(s.sheffield, declared("ISO-8859-1"), "")
	same(t, "by SOAP", first.Code(), "CREATED")
	for _, encoded := range []string{
		text, "\ufeff" + text,
		must(charmap.ISO8859_1.NewEncoder().String(declared("ISO-8859-1")))(t),
		must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16")))(t),
	} {
		same(t, "by REST", must(s.TryUpload(s.sheffield, []byte(encoded)))(t).Code(), "UNCHANGED")
	}
	contains(t, s.Get(first.Path()).Body, "Crèche £5")
	s.finds("creche", "1")
}

func TestAnInvalidRecordIsExplainedAndNotStored(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	invalid := strings.Replace(string(acorns("1").done().XML()), "S2 4AN", "s24an", 1)
	invalid = strings.Replace(invalid, "<DC.Title>", "\n\n<DC.Title>", 1)
	byREST, bySOAP := must(s.TryUpload(s.sheffield, []byte(invalid)))(t), s.SOAP(s.sheffield, invalid, "")
	same(t, "HTTP statuses", []int{byREST.Status, bySOAP.Status}, []int{422, 200})
	for _, reply := range []aggregatortest.Reply{byREST, bySOAP} {
		same(t, "status and location", reply.Outcome+reply.Location, "VALIDATION_ERROR")
		contains(t, reply.Info, "INVALID_VALUE: line ", "PostCode", "expected")
	}
	s.finds("*", "")
	s.Upload(s.sheffield, acorns("1").done(), aggregator.Created)
}

func TestAccounts(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	document := acorns("1").done()
	for _, wrong := range []aggregator.Credentials{{}, {User: s.sheffield.User}, {User: s.sheffield.User, Password: s.leeds.Password}, {User: "reader", Password: s.Key}} {
		for _, reply := range []aggregatortest.Reply{s.Upload(wrong, document, aggregator.Unauthorised), s.SOAP(wrong, string(document.XML()), "")} {
			same(t, "refusal", []any{reply.Status, reply.Outcome, reply.Header.Get("WWW-Authenticate")}, []any{401, "SYSTEM_ERROR", `Basic realm="ISPP"`})
		}
	}
	same(t, "status", s.Upload(s.leeds, document, aggregator.ForbiddenOwner, "owner", s.sheffield.User).Status, 403)
	s.Upload(s.leeds, document, aggregator.ForbiddenOwner, "owner", "nobody")
	same(t, "by SOAP", s.SOAP(s.leeds, string(document.XML()), "<owner>Sheffield_City_Council</owner>").Code(), "FORBIDDEN_OWNER")

	must(0, s.a.SetProfile(t.Context(), "leeds", func(p *store.Profile) { p.ActsFor = []string{"sheffield_city_council"} }))(t)
	s.Upload(s.leeds, document, aggregator.Created, "owner", s.sheffield.User)
	s.Upload(s.sheffield, document, aggregator.Unchanged, "owner", s.sheffield.User)
	s.finds("Authority=Sheffield_City_Council", "1")

	// Each takes effect on the very next request, though it was done by another process.
	old := s.sheffield
	s.sheffield.Password = must(s.a.Rotate(t.Context(), store.RoleSource, old.User))(t)
	s.Upload(old, document, aggregator.Unauthorised)
	s.Upload(s.sheffield, document, aggregator.Unchanged)
	must(s.a.Revoke(t.Context(), store.RoleSource, old.User))(t)
	s.Upload(s.sheffield, document, aggregator.Unauthorised)
	s.finds("*", "1")

	path := "/dpp/resource/" + s.id("1") + "/stream/ECD"
	same(t, "retrieval with a key", s.Get(path).Status, 200)
	must(s.a.Revoke(t.Context(), store.RoleKey, "reader"))(t)
	for _, s.Key = range []string{s.Key, "", s.leeds.Password} {
		for _, path := range []string{path, "/sru", aggregatortest.SearchPath, "/dpp/oai"} {
			same(t, path, s.Get(path, aggregatortest.Searching("*")...).Status, 401)
		}
	}
}

// endless is a body that never ends, and does not say how long it is.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestInputPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	valid := string(acorns("1").done().XML())
	secret := s.file("secret.txt", "not for senders")
	for name, c := range map[string]struct{ document, code string }{
		"entity expansion": {`<!DOCTYPE a [<!ENTITY a "aaaaaaaaaa"><!ENTITY b "&a;&a;&a;&a;&a;&a;&a;&a;">]>` + strings.Replace(valid, "Little", "&b;", 1), "DOCTYPE_FORBIDDEN"},
		"external entity":  {`<!DOCTYPE a [<!ENTITY e SYSTEM "file://` + secret + `">]>` + strings.Replace(valid, "Little", "&e;", 1), "DOCTYPE_FORBIDDEN"},
		"deep nesting":     {strings.Replace(valid, "Little", strings.Repeat("<a>", 100_000), 1), "TOO_DEEP"},
		"one byte over":    {valid + strings.Repeat(" ", ispp.MaxBytes+1-len(valid)), "TOO_LARGE"},
		"empty":            {"", "NOT_XML"},
	} {
		for _, reply := range []aggregatortest.Reply{must(s.TryUpload(s.sheffield, []byte(c.document)))(t), s.SOAP(s.sheffield, c.document, "")} {
			if reply.Code() != c.code || reply.Outcome != "VALIDATION_ERROR" || strings.Contains(reply.Body, "not for senders") {
				t.Errorf("%s: %.300s", name, reply.Body)
			}
		}
	}

	post := func(path, contentType string, body io.Reader) aggregatortest.Response {
		return must(aggregatortest.Send(http.MethodPost, s.URL+path, s.sheffield, contentType, body))(t)
	}
	form := string(aggregatortest.Form([]byte(valid)))
	head, _, _ := strings.Cut(form, valid)
	for name, c := range map[string]struct {
		response aggregatortest.Response
		status   int
		says     string
	}{
		"an endless form":     {post(aggregatortest.UploadPath, aggregatortest.FormType, io.MultiReader(strings.NewReader(head), endless{})), 413, "TOO_LARGE"},
		"an endless envelope": {post("/isppsoap/deposit", "text/xml", endless{}), 413, "TOO_LARGE"},
		"a bare record":       {post(aggregatortest.UploadPath, "text/xml", strings.NewReader(valid)), 400, "multipart/form-data"},
		"a form cut short":    {post(aggregatortest.UploadPath, aggregatortest.FormType, strings.NewReader(head+valid)), 400, "cut short"},
		"a misnamed part":     {post(aggregatortest.UploadPath, aggregatortest.FormType, strings.NewReader(strings.Replace(form, `"upload"`, `"file"`, 1))), 400, "no part called upload"},
		"two records":         {must(s.TryUpload(s.sheffield, []byte(valid), "upload", valid))(t).Response, 400, "two parts"},
		"a flag of maybe":     {must(s.TryUpload(s.sheffield, []byte(valid), "authoritative", "maybe"))(t).Response, 400, "true or false"},
		"a GET":               {s.Get(aggregatortest.UploadPath), 405, "BAD_REQUEST: POST"},
		"no such page":        {s.Get("/record"), 404, "That page is not here"},
		"no envelope":         {post("/isppsoap/deposit", "text/xml", strings.NewReader(valid)), 500, "<faultcode>soap:Client"},
		"a huge query":        {s.Get(aggregatortest.SearchPath, aggregatortest.Searching(strings.Repeat("a or ", 20_000))...), 400, "32 KB"},
	} {
		if c.response.Status != c.status || !strings.Contains(c.response.Body, c.says) {
			t.Errorf("%s: %d %.300s", name, c.response.Status, c.response.Body)
		}
	}
	s.finds("*", "")
}

func TestPositionsFallBackAndFollowALaterImport(t *testing.T) {
	t.Parallel()
	s := emptySite(t, testenv.Database(t))
	records := map[string]draft{
		"postcode": childcare("postcode", "Alpha", "1 Ash Road", "S2 4AN"),
		"sector":   childcare("sector", "Bravo", "2 Birch Road", "S2 3ZZ"),
		"outcode":  childcare("outcode", "Charlie", "3 Cedar Road", "S2 9ZZ"),
		"unknown":  childcare("unknown", "Delta", "4 Elm Road", "S99 9ZZ"),
		"grid":     service("grid", "Echo", "5 Fir Road", "S2 3ZZ").set("ContactDetails/Address/GridReference/X", "651410", "ContactDetails/Address/GridReference/Y", "313177"),
	}
	for id, d := range records {
		if reply := s.Upload(s.sheffield, d.done(), aggregator.Created); id != "grid" {
			contains(t, reply.Info, "no position", "gazetteer is empty")
		}
	}
	s.finds(`Location="S2 4AN"`, "postcode")
	s.finds(`geostr="53.372,-1.468"`, "")

	same(t, "records moved", s.importGazetteer(s.file("positions.csv", positions), s.file("places.csv", places)), 3)
	got := map[string]string{}
	for _, hit := range s.Search("*").Hits {
		got[hit.Field("dc.identifier")] = hit.Field("lat")[:min(len(hit.Field("lat")), 6)]
	}
	same(t, "latitudes", got, map[string]string{"postcode": "53.372", "sector": "53.36", "outcode": "53.37", "unknown": "", "grid": "52.657"})
	s.finds(`geostr="53.372,-1.468"`, "postcode sector outcode")
	s.finds(`Location=S99`, "unknown")
	contains(t, s.Upload(s.sheffield, records["unknown"].done(), aggregator.Unchanged).Info, "neither its postcode nor its outcode")
	contains(t, s.Upload(s.sheffield, childcare("none", "Foxtrot", "6 Oak Road", "").done(), aggregator.Created).Info, "gives no postcode")
	same(t, "records moved by the same file", s.importGazetteer(s.file("positions.csv", positions)), 0)

	_, err := s.a.ImportGazetteer(t.Context(), &gazetteer.Reader{}, s.file("good.csv", "postcode,lat,lon\nS99 9ZZ,53,-1\n"), s.file("bad.csv", "postcode,lat,lon\nS1 1AA,-1.4,53.3\n"))
	if err == nil || !strings.Contains(err.Error(), "bad.csv line 2") {
		t.Errorf("the error is %v", err)
	}
	same(t, "records moved after a failed import", s.importGazetteer(s.file("places.csv", places)), 0)
}

func TestAFailedWriteIsASystemErrorAndCanBeSentAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	conn := must(pgx.Connect(t.Context(), s.database))(t)
	defer conn.Close(t.Context())
	must(conn.Exec(t.Context(), `ALTER TABLE ispp.records ADD CONSTRAINT broken CHECK (false)`))(t)
	reply := s.Upload(s.sheffield, acorns("1").done(), "INTERNAL_ERROR")
	same(t, "reply", []any{reply.Status, reply.Outcome, reply.Location}, []any{500, "SYSTEM_ERROR", ""})
	s.finds("*", "")
	if log := s.log.String(); !strings.Contains(log, "broken") || strings.Contains(log, "Acorns") {
		t.Errorf("the log should have the cause, and nothing of the record:\n%s", log)
	}

	must(conn.Exec(t.Context(), `ALTER TABLE ispp.records DROP CONSTRAINT broken`))(t)
	s.Upload(s.sheffield, acorns("1").done(), aggregator.Created)
	s.finds("*", "1")
}
