package server_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/api"
	"github.com/lodge/lodge/internal/testenv"
)

// run runs an outside program, which must succeed. It may reach only this machine, so it is given no proxy.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, program), args...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "LC_ALL=C.UTF-8"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%.4000s", program, err, output)
	}
	return string(output)
}

var samples = []struct{ file, identifier, word, place string }{
	{"ecd-evince-devon-nursery.xml", "https://api.evince-online.com/0018/public/providers/443", "ballet", "Exeter"},
	{"ecd-tribal-conformance.xml", "TT03_01_V6", "guardian", "Sheffield"},
	{"fsd-tribal-conformance.xml", "TT03_V5_01", "swim", "S2 4AN"},
}

func readSample(t *testing.T, file string) []byte {
	t.Helper()
	return must(os.ReadFile(testenv.Shared(t, "ispp/samples/"+file)))(t)
}

func TestTheSamplesUploadByBothProtocolsAndAreFound(t *testing.T) {
	t.Parallel()
	s := emptySite(t, testenv.Database(t))
	s.importShared("ex", "s")
	for _, bySOAP := range []bool{false, true} {
		for _, sample := range samples {
			var reply aggregatortest.Reply
			if document := readSample(t, sample.file); bySOAP {
				reply = s.SOAP(s.leeds, string(document), "<authoritative>true</authoritative><owner>Leeds</owner>")
			} else {
				reply = must(s.TryUpload(s.sheffield, document))(t)
			}
			same(t, sample.file, reply.Code(), "CREATED")
			s.finds(sample.word, sample.identifier)
			s.finds(`Location="`+sample.place+`"`, sample.identifier)
			s.decide(aggregator.Remove, reply.ID())
		}
	}
}

const zeepScript = `
import sys, requests, zeep
url, user, password = sys.argv[1:4]
session = requests.Session()
session.auth = (user, password)
service = zeep.Client(url, transport=zeep.Transport(session=session)).bind("ISPPDepositImplService", "ISPPPortTypePort")
for doc in [open(path, encoding="utf-8").read() for path in sys.argv[4:]] + ["<nothing/>"]:
    reply = service.upload(doc=doc, authoritative=True, owner=user)
    print(reply.status, reply.addinfo.split(":")[0], (reply.location or "none")[-3:])
`

func TestZeepUploadsFromTheServedWSDL(t *testing.T) {
	t.Parallel()
	// Debian's zeep is for Debian's Python, which need not be the first on PATH.
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import zeep").Run() != nil {
		testenv.Program(t, "python3-zeep")
	}
	s := newSite(t)
	args := []string{"-c", zeepScript, s.URL + "/isppsoap/deposit?wsdl", s.leeds.User, s.leeds.Password}
	for _, sample := range samples {
		args = append(args, testenv.Shared(t, "ispp/samples/"+sample.file))
	}
	same(t, "output", run(t, python, args...), "OK CREATED ECD\nOK CREATED ECD\nOK CREATED FSD\nVALIDATION_ERROR UNKNOWN_ROOT one\n")
}

func TestZoomshSearches(t *testing.T) {
	t.Parallel()
	s := directory(t)
	for _, transport := range []string{"get 1.2", "post 1.1"} {
		method, version, _ := strings.Cut(transport, " ")
		output := run(t, "zoomsh", "set sru "+method, "set sru_version "+version, "set extraArgs apikey="+s.Key+"&radius=0.9", "connect "+s.URL+"/sru",
			`search cql:swimming and Location="S2 4AN"`, "show 0 2",
			"set schema dc", "search cql:guitar", "show 0 1", "set schema ispp", "search cql:zebra", "show 0 1", "search cql:colour=red", "quit")
		contains(t, output, ": 2 hits", "Swimming Lessons", "Little Tots Nursery", "<dc:title>guitar lessons</dc:title>", "<DC.Title>Zebra", "diagnostic/1:16")
	}
}

func TestAnOutsideHarvesterTakesEverything(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	indexed := s.fill(api.HarvestPage + 20)
	s.decide(aggregator.Remove, s.Upload(s.leeds, acorns("gone").done(), aggregator.Created).ID())
	// It drops any parameter of the base URL, so it gives the key as a password.
	base := strings.Replace(s.URL, "://", "://reader:"+s.Key+"@", 1) + "/dpp/oai"
	output := run(t, "oai_pmh", "-X", "ListRecords", "--metadataPrefix", "oai_dc", base)
	same(t, "headers, titles and deletions",
		[]int{strings.Count(output, "identifier: oai:ispp:"), strings.Count(output, "<dc:title"), strings.Count(output, "status: deleted")}, []int{indexed + 1, indexed, 1})
	output = run(t, "oai_pmh", "-X", "ListRecords", "--metadataPrefix", "fsd", "--set", "source:Sheffield_City_Council", "--from", "2020-01-01", base)
	same(t, "services", strings.Count(output, "</ServiceDescription>"), s.Search("restp=Service").Total)
}

func (s *site) validate(t *testing.T, schema string, documents ...string) {
	t.Helper()
	args := []string{"--nonet", "--noout", "--schema", schema}
	for i, document := range documents {
		args = append(args, s.file(fmt.Sprint(i, ".xml"), document))
	}
	same(t, "documents valid", strings.Count(run(t, "xmllint", args...), " validates\n"), len(documents))
}

// element cuts one out of a reply.
func element(text, name string) string {
	return text[strings.Index(text, "<"+name+" ") : strings.Index(text, "</"+name+">")+len(name)+3]
}

func TestRepliesAreValidByThePublishedSchemas(t *testing.T) {
	t.Parallel()
	schema := func(name string) string { return testenv.Shared(t, "ispp/schemas/"+name) }
	s := directory(t)
	s.fill(api.HarvestPage)
	withheld := s.Upload(s.sheffield, minder("joan", homes[0]).done(), aggregator.Created)
	removed := s.Upload(s.sheffield, bees("gone").done(), aggregator.Created)
	s.decide(aggregator.Remove, removed.ID())
	retrieved := map[ispp.Kind][]string{ispp.ECD: {s.Get(withheld.Path()).Body}}
	for _, sample := range samples {
		reply := must(s.TryUpload(s.sheffield, readSample(t, sample.file)))(t)
		kind := ispp.Kind(strings.ToUpper(sample.file[:3]))
		retrieved[kind] = append(retrieved[kind], s.Get(reply.Path()).Body)
	}
	s.validate(t, schema("ispp/ProviderTypes-v1-1e.xsd"), retrieved[ispp.ECD]...)
	s.validate(t, schema("ispp/ServiceTypes-v1-3c.xsd"), retrieved[ispp.FSD]...)

	s.validate(t, schema("soap/deposit.xsd"), withheld.Body, s.Upload(s.leeds, minder("again", homes[0]).done(), aggregator.Duplicate).Body,
		must(s.TryUpload(s.leeds, []byte("<a\x01")))(t).Body, s.Upload(aggregator.Credentials{}, bees("1").done(), aggregator.Unauthorised).Body,
		element(s.SOAP(s.leeds, string(bees("1").done().XML()), "").Body, "ispp:uploadResponse"))

	sru := func(query string, more ...string) string {
		return s.Get("/sru", aggregatortest.Searching(query, more...)...).Body
	}
	explain := s.Get("/sru").Body
	s.validate(t, schema("sru/srw-types.xsd"), explain, sru("*"), sru("Location=Newport", aggregatortest.AllFacets...), sru("nothing"), sru("a and\x01"),
		sru("*", "recordSchema", "dc", "recordPacking", "string"), sru("*", "recordSchema", "ispp"), sru("*", "startRecord", "9999"))
	s.validate(t, schema("sru/zeerex-2.0.xsd"), element(explain, "explain"))

	// The envelope's schema demands one for whatever it holds.
	imports := ""
	for namespace, name := range map[string]string{
		"http://www.openarchives.org/OAI/2.0/": "oai-pmh/OAI-PMH.xsd", "http://www.openarchives.org/OAI/2.0/oai_dc/": "oai-pmh/oai_dc.xsd",
		ispp.ECD.Namespace(): "ispp/ProviderTypes-v1-1e.xsd", ispp.FSD.Namespace(): "ispp/ServiceTypes-v1-3c.xsd",
	} {
		imports += fmt.Sprintf(`<import namespace=%q schemaLocation=%q/>`, namespace, schema(name))
	}
	forms := []string{
		"verb=Identify", "verb=ListSets", "verb=ListMetadataFormats", "verb=ListMetadataFormats&identifier=oai:ispp:ID",
		"verb=ListIdentifiers&metadataPrefix=ecd&from=2020-01-01&set=source:Leeds", "verb=GetRecord&metadataPrefix=ecd&identifier=oai:ispp:" + removed.ID(),
		"verb=ListRecords&metadataPrefix=oai_dc", "verb=ListRecords&metadataPrefix=ecd", "verb=ListRecords&metadataPrefix=fsd",
		"verb=ListRecords&resumptionToken=" + aggregatortest.Decode[aggregatortest.Harvest](t, s.postOAI("verb=ListRecords&metadataPrefix=oai_dc", "")).Token,
	}
	var replies []string
	for _, form := range slices.AppendSeq(forms, maps.Keys(oaiErrors)) {
		replies = append(replies, s.postOAI(form, withheld.ID()).Body)
	}
	s.validate(t, s.file("all.xsd", `<schema xmlns="http://www.w3.org/2001/XMLSchema">`+imports+`</schema>`), replies...)
	s.validate(t, s.file("served.xsd", s.Get("/dpp/schemas/fsd.xsd").Body), retrieved[ispp.FSD]...)
}
