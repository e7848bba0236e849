package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/sample"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/testenv"
)

// A badLine stands between councils and an aggregator, and can lose a request or its reply.
type badLine struct {
	url            string
	target         atomic.Value
	requests, lost atomic.Int64
	// lossy loses about one in fifty, and loseNext that many replies in a row.
	lossy    atomic.Bool
	loseNext atomic.Int64
}

func newBadLine(t *testing.T) *badLine {
	l := &badLine{}
	proxy := &httputil.ReverseProxy{
		Transport: &http.Transport{MaxIdleConnsPerHost: 64},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: strings.TrimPrefix(l.target.Load().(string), "http://")})
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch n, lossy := l.requests.Add(1), l.lossy.Load(); {
		case l.loseNext.Add(-1) >= 0, lossy && n%97 == 0:
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			l.lost.Add(1)
		case lossy && n%101 == 0:
		default:
			proxy.ServeHTTP(w, r)
			return
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(server.Close)
	l.url = server.URL
	return l
}

// enrol gives a council an account, and settings of its own in the helpdesk's folder.
func (o *helpdesk) enrol(code, address, settings string) (configFlag string) {
	o.t.Helper()
	o.write(code+".password", o.secret("source", "add", code))
	o.write(code+".yaml", fmt.Sprintf("console: {listen: \"127.0.0.1:0\"}\nispp: {url: %q, username: %s, password_file: %[2]s.password, %s}\n", address, code, settings))
	return "--config=" + code + ".yaml"
}

// A listing is one row of a council's tables.
type listing struct {
	sid, name, street, postcode, telephone string
	isService, consents                    bool
}

func newListing(n int) listing {
	const letters = "ABDEFGHJLNPQRSTUWXYZ"
	return listing{sid: fmt.Sprint("T", n), name: fmt.Sprintf("Sample Setting %d", n), street: fmt.Sprintf("%d Generated Road", n+1),
		postcode: fmt.Sprintf("QI%d %d%cZ", 1+n/200, n/20%10, letters[n%20]), telephone: fmt.Sprintf("01632 %06d", n), isService: n%4 == 3, consents: n%8 != 1}
}

func (o *helpdesk) saveListings(listings []listing) {
	var childcare, services strings.Builder
	for _, l := range listings {
		row := strings.Join([]string{l.sid, l.name, l.street, "Marchford", l.postcode, l.telephone, "2024-09-01"}, ",")
		if l.isService {
			fmt.Fprintln(&services, row)
		} else {
			fmt.Fprintf(&childcare, "%s,CCN,%t\n", row, l.consents)
		}
	}
	const header = "sid,name,address_1,town,postcode,telephone,created"
	o.write("childcare.csv", header+",provision_type,consent\n"+childcare.String())
	o.write("services.csv", header+"\n"+services.String())
}

// checkPublished requires the public to be given the listings and the documents, and nothing else.
func checkPublished(c aggregatortest.Client, listings []listing, documents []*ispp.Document) {
	c.T.Helper()
	published := map[string]*ispp.Document{}
	harvested := append(c.Harvest("ecd").Records, c.Harvest("fsd").Records...)
	for _, r := range harvested {
		document, err := ispp.ParseText(r.Metadata.XML)
		if err != nil {
			c.T.Fatal(err)
		}
		published[document.Identifier()] = document
	}
	if want := len(listings) + len(documents); len(harvested) != want || len(published) != want {
		c.T.Fatalf("the aggregator has %d records under %d identifiers, want %d", len(harvested), len(published), want)
	}
	for _, document := range documents {
		if got, want := published[document.Identifier()].XML(), document.Public().XML(); string(got) != string(want) {
			c.T.Fatalf("the aggregator has\n%s\nwant\n%s", got, want)
		}
	}
	for _, l := range listings {
		xml, shown := string(published[l.sid].XML()), l.isService || l.consents
		has := func(text string) bool { return strings.Contains(xml, ">"+text+"<") }
		if !has(l.name) || has(l.street) != shown || has(l.postcode) != shown || strings.Contains(xml, "01632") != (l.telephone != "") || l.telephone != "" && !has(l.telephone) {
			c.T.Fatalf("the aggregator has %s\nwant %+v", xml, l)
		}
	}
}

func TestCouncilsPublishThroughLostRepliesAndKill9(t *testing.T) {
	t.Parallel()
	const each = 5000
	o, line := newHelpdesk(t), newBadLine(t)
	councils := []string{
		o.enrol("Tables", line.url, "timeout: 5s, protocol: soap, source: {childcare: {file: childcare.csv}, services: {file: services.csv}}"),
		o.enrol("Documents", line.url, "timeout: 5s, source: {documents: records}"),
	}
	o.must(os.Mkdir(filepath.Join(o.dir, "records"), 0o700))
	listings, documents, generator := make([]listing, each), make([]*ispp.Document, each), sample.New(1, nil)
	saveDocument := func(n int, document *ispp.Document, err error) {
		o.must(err)
		documents[n] = document
		o.write(fmt.Sprintf("records/%d.xml", n), string(document.XML()))
	}
	for n := range each {
		listings[n] = newListing(n)
		saveDocument(n, generator.Document(n), nil)
	}
	o.saveListings(listings)
	start := func() (runs []*process) {
		for _, council := range councils {
			runs = append(runs, o.start("run", "--return", "ispp", council, "--json"))
		}
		return runs
	}
	// run requires each council to confirm so many changes, in so many uploads between them.
	run := func(changes int, uploads int64) {
		t.Helper()
		before := line.requests.Load()
		for _, p := range start() {
			if r := p.wait(0).report(); len(r.Changes) != changes || r.Count(record.StateConfirmed) != changes {
				t.Fatalf("got %+v, want %d changes", r.Changes, changes)
			}
		}
		if got := line.requests.Load() - before; got != uploads {
			t.Fatalf("%d uploads, want %d", got, uploads)
		}
	}

	server, c := o.serveAggregator()
	line.target.Store(c.URL)
	line.lossy.Store(true)
	for _, council := range councils {
		enough := line.requests.Load() + each/10
		p := o.start("run", council)
		testenv.Eventually(t, "uploads to be under way", func() bool { return line.requests.Load() >= enough })
		p.signal(syscall.SIGKILL)
		<-p.exited
	}
	server.signal(syscall.SIGKILL)
	<-server.exited
	_, c = o.serveAggregator()
	line.target.Store(c.URL)
	killedAt := line.requests.Load()
	for _, p := range start() {
		p.wait(0)
	}
	line.lossy.Store(false)
	t.Logf("%d uploads before the kill and %d in all, of whose replies %d were lost", killedAt, line.requests.Load(), line.lost.Load())
	checkPublished(c, listings, documents)
	run(0, 0)

	listings[0].telephone = ""
	o.saveListings(listings)
	edited, err := documents[0].Edit().Remove("ProviderDetails/SettingDetails/TelephoneNumber").Build()
	saveDocument(0, edited, err)
	run(1, 2)

	listings[0].consents = false
	o.saveListings(listings)
	edited, err = documents[0].Edit().Set("ProviderDetails/ConsentVisibleAddress", "false").Build()
	saveDocument(0, edited, err)
	line.loseNext.Store(3)
	run(1, 2+3)
	checkPublished(c, listings, documents)
}

func TestISPPDemo(t *testing.T) {
	t.Parallel()
	s := &site{t: t, dir: testenv.Dir(t)}
	s.env = map[string]string{"TMPDIR": s.dir}
	text := s.start("ispp", "demo", "--exit").wait(0).stdout.String()
	for _, want := range []string{"31 writes", "(owner Northshire_County_Council)", "is now the primary", "Heron Bridge Nursery, 1 Heron Bridge Road, Marchford QA1 1AA, from Southshire"} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("the demo does not say %q:\n%s", want, text)
		}
	}
	left, err := os.ReadDir(s.dir)
	if s.must(err); len(left) > 0 {
		t.Errorf("the demo left %v", left)
	}
}

func TestInitForACouncilWorksAtOnce(t *testing.T) {
	t.Parallel()
	o := &helpdesk{site: &site{t: t, dir: testenv.Dir(t), env: map[string]string{}}}
	printed := o.start("init", "--return", "ispp").wait(0).stdout.String()
	command := regexp.MustCompile(`lodge ispp (source add \S+) > (\S+)`).FindStringSubmatch(printed)
	if command == nil {
		t.Fatalf("init did not say how to get a password:\n%s", printed)
	}
	o.write(command[2], o.secret(strings.Fields(command[1])...))
	_, c := o.serveAggregator()
	o.env["LODGE_ISPP_URL"] = c.URL
	o.start("check").wait(0)
	if r := o.lodge(0, "run"); r.Count(record.StateConfirmed) != 5 || len(r.Notices) > 0 {
		t.Errorf("the run made %+v, with the notices %v", r.Changes, r.Notices)
	}
}
