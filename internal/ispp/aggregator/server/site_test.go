package server_test

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/server"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
	"github.com/lodge/lodge/internal/ispp/match"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// A site is one copy of the server, with a reader's key and two sources.
type site struct {
	aggregatortest.Client
	t        testing.TB
	a        *aggregator.Aggregator
	link     string
	log      *logBuffer
	database string
	settings config.Aggregator

	sheffield, leeds aggregator.Credentials
}

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func emptySite(t testing.TB, database string, adjust ...func(*config.Aggregator)) *site {
	t.Helper()
	settings := config.Aggregator{
		Site: config.Site{Section: "aggregator", Listen: "127.0.0.1:0"}, Name: "Family information directory",
		AdminEmail: "help@example.org", Attribution: "Contains invented positions.", Duplicates: match.DefaultRules(),
	}
	for _, change := range adjust {
		change(&settings)
	}
	s := site{t: t, database: database, settings: settings}.copy()
	s.sheffield, s.leeds = s.source("Sheffield_City_Council", store.Profile{}), s.source("Leeds", store.Profile{Title: "Leeds City Council"})
	s.Key = must(s.a.AddAccount(t.Context(), store.RoleKey, "reader", store.Profile{}))(t)
	return s
}

// newSite has the gazetteer and subjects below.
func newSite(t testing.TB, adjust ...func(*config.Aggregator)) *site {
	t.Helper()
	s := emptySite(t, testenv.Database(t), adjust...)
	s.importGazetteer(s.file("positions.csv", positions), s.file("places.csv", places))
	s.importSubjects(s.file("subjects.csv", subjects))
	return s
}

// copy starts another server on the same database. Its commands go through an aggregator of their own, as real ones do.
func (s site) copy() *site {
	t := s.t
	t.Helper()
	s.log = &logBuffer{}
	logger := slog.New(slog.NewTextHandler(s.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	options := aggregator.Options{DatabaseURL: s.database, Rules: s.settings.Duplicates, Logger: logger}
	s.a = must(aggregator.Open(t.Context(), options))(t)
	options.Serving = true
	serving := must(aggregator.Open(t.Context(), options))(t)
	listening := must(server.Listen(t.Context(), s.settings, logger))(t)

	ctx, stop := context.WithCancel(context.Background())
	var served sync.WaitGroup
	served.Go(func() {
		if err := listening.Serve(ctx, serving); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(func() {
		aggregatortest.HangUp()
		stop()
		served.Wait()
		serving.Close()
		s.a.Close()
	})
	s.T, s.URL, s.link = t, listening.URL(), listening.Link()
	return &s
}

// must is used as must(f())(t).
func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func same[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

func (s *site) file(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(content), 0o600))(s.t)
	return path
}

func (s *site) source(code string, profile store.Profile) aggregator.Credentials {
	s.t.Helper()
	return aggregator.Credentials{User: code, Password: must(s.a.AddAccount(s.t.Context(), store.RoleSource, code, profile))(s.t)}
}

func (s *site) importGazetteer(paths ...string) (moved int) {
	s.t.Helper()
	return must(s.a.ImportGazetteer(s.t.Context(), &gazetteer.Reader{}, paths...))(s.t)
}

func (s *site) importSubjects(path string) {
	s.t.Helper()
	must(s.a.ImportVocabulary(s.t.Context(), vocabulary.Subjects, path))(s.t)
}

// importShared loads the real gazetteer, with the full postcodes of some areas, and the real subjects.
func (s *site) importShared(areas ...string) {
	s.t.Helper()
	var paths []string
	for _, name := range []string{"outcodes.csv", "sectors.csv", "outcode-places.csv"} {
		paths = append(paths, testenv.Shared(s.t, "ispp/gazetteer/"+name))
	}
	for _, area := range areas {
		paths = append(paths, testenv.Shared(s.t, "ispp/gazetteer/codepoint-open/"+area+".csv.gz"))
	}
	s.importGazetteer(paths...)
	s.importSubjects(testenv.Shared(s.t, "ispp/vocab/ISPP-001a-M.csv"))
}

func (s *site) decide(action aggregator.Action, id string) aggregator.Outcome {
	s.t.Helper()
	return must(s.a.Decide(s.t.Context(), aggregator.Decision{Action: action, ID: id, By: "tester"}))(s.t)
}

// id returns the aggregator's identifier for the one record that has a DC.Identifier.
func (s *site) id(identifier string) string {
	s.t.Helper()
	return must(must(s.a.View(s.t.Context()))(s.t).Find(identifier))(s.t)[0].ID
}

// finds checks which records a query selects, by DC.Identifier and in any order.
func (s *site) finds(query, want string, parameters ...string) {
	s.t.Helper()
	result := s.Search(query, append(parameters, "maximumRecords", "100")...)
	got := result.Each("dc.identifier")
	slices.Sort(got)
	if result.Diagnostic != "" || result.Total != len(got) || !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
		s.t.Errorf("%s %v: found %d %v %s, want [%s]", query, parameters, result.Total, got, result.Diagnostic, want)
	}
}

// inParallel calls do for 0 to n-1, from several goroutines.
func inParallel(n, workers int, do func(i int) error) error {
	var group errgroup.Group
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < n; i += workers {
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// The positions are invented, but about right. S2's centre is far from the mean of its postcodes.
const positions = `postcode,lat,lon
S2 4AN,53.372,-1.468
S2 4AP,53.3721,-1.4682
S2 3AN,53.36,-1.46
S2 5QQ,53.38,-1.44
S2,53.37,-1.45
S10 2TN,53.381,-1.488
LS1 4AP,53.797,-1.553
CB11 3AA,51.98,0.21
PO30 1AA,50.7,-1.29
PO32 1AA,50.75,-1.28
NP20 1AA,51.59,-3
`

const places = `outcode,town,region,country
S2,Norton,Sheffield,ENG
S10,Broomhill,Sheffield,ENG
LS1,,Leeds,ENG
CB11,Newport,Essex,ENG
PO30,Newport,Isle of Wight,ENG
PO32,Newport,Isle of Wight,ENG
NP20,Allt-yr-yn,Newport,WLS
`

const subjects = `id,name,status,broader,use
care,Childcare,,,
nursery,Nurseries,,care,
creche,Creches,,,nursery
minder,Childminders,,care,
old,Dame schools,deactivated,care,
leisure,Leisure,,,
teens,Teenagers,,,
sport,Sport,,leisure|teens,
swim,Swimming,,sport,
`

const (
	details = "ProviderDetails/"
	setting = details + "SettingDetails/"
	phone   = setting + "TelephoneNumber/TelNationalNumber"
	consent = details + "ConsentVisibleAddress"
)

// draft is an invented record in the making.
type draft struct{ *ispp.Builder }

func newDraft(kind ispp.Kind, id, title string) draft {
	return draft{ispp.NewBuilder(kind)}.set("DC.Identifier", id, "DC.Title", title, "DC.Creator", "Tests", "DC.Publisher", "Tests", "DC.Date.Created", "2026-01-01T00:00:00Z")
}

func childcare(id, title, street, postcode string) draft {
	return newDraft(ispp.ECD, id, title).
		set(details+"ProviderName", title, consent, "true", details+"ChildcareType", "Day care", details+"FromOfsted", "false").
		term(details+"QualityAssurance/QualityLevel/QualityStatus", "1").at(setting+"PostalAddress", street, postcode)
}

func service(id, title, street, postcode string) draft {
	return newDraft(ispp.FSD, id, title).term("QualityAssurance/QualityLevel/QualityStatus", "1").at("ContactDetails/Address", street, postcode)
}

// set takes paths and values in turn.
func (d draft) set(pairs ...string) draft {
	for pair := range slices.Chunk(pairs, 2) {
		d.Set(pair[0], pair[1])
	}
	return d
}

func (d draft) at(path, street, postcode string) draft {
	path += "/A_5LineAddress/"
	if d.set(path+"Line[1]", street, path+"Line[2]", "Northtown"); postcode != "" {
		d.Set(path+"PostCode", postcode)
	}
	return d
}

func (d draft) term(path, id string) draft {
	return d.set(path+"/@Id", id, path+"/@ItemName", "Item", path+"/@ListName", "List")
}

func (d draft) described(text string) draft {
	return d.set("Description/DC.Description", text, "Description/DC.Description/@Format", "plain")
}

func (d draft) done() *ispp.Document {
	document, err := d.Build()
	if err != nil {
		panic(err)
	}
	return document
}

// acorns is one nursery, under any identifier.
func acorns(id string) draft {
	return childcare(id, "Little Acorns Nursery", "12 Mill Lane", "S2 4AN").set(phone, "0114 496 0001")
}
