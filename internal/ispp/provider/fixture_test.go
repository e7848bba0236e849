package provider

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/api"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/match"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A folder holds one council's settings and source.
type folder struct {
	t   *testing.T
	dir string
}

func (f folder) write(name, content string) {
	f.t.Helper()
	path := filepath.Join(f.dir, name)
	check(f.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(f.t, os.WriteFile(path, []byte(content), 0o600))
}

// open takes the lines of the ispp section that follow its url and username.
func (f folder) open(url, username, settings string) (*Return, error) {
	f.write("lodge.yaml", "ispp:\n  url: "+url+"\n  username: "+username+"\n  "+settings+"\n")
	loaded, err := config.Load(filepath.Join(f.dir, "lodge.yaml"))
	if err != nil {
		return nil, err
	}
	return New(loaded.ISPP)
}

// read extracts and validates a source, given as names and contents in turn. It needs no database.
func read(t *testing.T, source string, files ...string) (extract record.Extract, err error) {
	f := folder{t, t.TempDir()}
	for i := 0; i < len(files); i += 2 {
		f.write(files[i], files[i+1])
	}
	r, err := f.open("http://127.0.0.1:8700", "Sample_Council", "source: {"+source+"}")
	if err == nil {
		extract, err = r.Extract(t.Context(), record.NoPeriod)
	}
	if err == nil {
		err = r.Validate(&extract, nil)
	}
	return extract, err
}

// A world is a real aggregator, behind a network that a test can spoil.
type world struct {
	t          *testing.T
	aggregator *aggregator.Aggregator
	pool       *pgxpool.Pool
	store      *store.Store
	url        string
	uploads    atomic.Int64
	// fault, if set, is given each request, and the aggregator to pass it to.
	fault atomic.Pointer[func(http.ResponseWriter, *http.Request, http.Handler)]
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	database := testenv.Database(t)
	w := &world{t: t, pool: must(ledger.Connect(t.Context(), database))}
	t.Cleanup(w.pool.Close)
	w.aggregator = must(aggregator.Open(t.Context(), aggregator.Options{DatabaseURL: database, Rules: match.DefaultRules()}))
	t.Cleanup(w.aggregator.Close)
	w.store = must(store.Open(t.Context(), database))
	t.Cleanup(w.store.Close)
	mux := http.NewServeMux()
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.uploads.Add(1)
		if fault := w.fault.Load(); fault != nil {
			(*fault)(rw, r, mux)
		} else {
			mux.ServeHTTP(rw, r)
		}
	}))
	t.Cleanup(server.Close)
	w.url = server.URL
	api.Register(mux, w.aggregator, api.Options{URL: w.url})
	return w
}

// spoil applies a fault to the next few requests.
func (w *world) spoil(times int64, fault func(http.ResponseWriter, *http.Request, http.Handler)) {
	var seen atomic.Int64
	w.fault.Store(new(func(rw http.ResponseWriter, r *http.Request, next http.Handler) {
		if seen.Add(1) > times {
			next.ServeHTTP(rw, r)
		} else {
			fault(rw, r, next)
		}
	}))
}

func loseReply(_ http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

type council struct {
	folder
	*engine.Engine
	w           *world
	credentials aggregator.Credentials
}

const header = "sid,name,provision_type,address_1,town,postcode,telephone,consent,created\n"

// The rows are of invented places.
const (
	acorns = "A,Acorns Nursery,CCN,1 Oak Road,Marchford,QA1 1AA,01632 960001,yes,2024-09-01\n"
	robin  = "B,Robin Example,CMR,7 Quarry Close,Southmere,QB2 3DD,07700 900300,yes,2024-09-01\n"
)

func (w *world) council(code, protocol string, rows ...string) *council {
	c := &council{folder: folder{w.t, w.t.TempDir()}, w: w}
	c.credentials = aggregator.Credentials{User: code, Password: must(w.aggregator.AddAccount(w.t.Context(), store.RoleSource, code, store.Profile{}))}
	c.write("ispp.password", c.credentials.Password+"\n")
	c.has(rows...)
	r := must(c.open(w.url, code, "protocol: "+protocol+"\n  source: {childcare: {file: childcare.csv}}"))
	c.Engine = engine.New(r, must(ledger.Open(w.t.Context(), w.pool, engine.ScopeOf(code, r))))
	return c
}

// reads changes the council's source.
func (c *council) reads(source string) {
	r := must(c.open(c.w.url, c.credentials.User, "source: {"+source+"}"))
	c.Engine = engine.New(r, c.Ledger)
}

func (c *council) has(rows ...string) { c.write("childcare.csv", header+strings.Join(rows, "")) }

// run does a run's steps in the workflow's order, and returns what stopped it, if anything did.
func (c *council) run() (id string, stop *engine.Stop) {
	c.t.Helper()
	ctx := c.t.Context()
	id, _, err := c.Ledger.StartRun(ctx, record.Request{}, "test")
	check(c.t, err)
	if must(c.Settle(ctx, id)).Unknown > 0 {
		c.t.Fatal("the run would wait for an earlier upload")
	}
	must(c.Plan(ctx, id))
	for _, batch := range must(c.Next(ctx, id)).Batches {
		_, err := c.Submit(ctx, id, batch)
		if errors.As(err, &stop) {
			must(c.Halt(ctx, id, err))
			return id, stop
		}
		check(c.t, err)
	}
	if state := must(c.Reconcile(ctx, id)).State; state != record.RunCompleted {
		c.t.Fatalf("the run is %s", state)
	}
	return id, nil
}

// expect runs, and checks the uploads that it took and its changes, each as "SID kind state code".
func (c *council) expect(uploads int64, want ...string) []ledger.Change {
	c.t.Helper()
	before := c.w.uploads.Load()
	id, stop := c.run()
	if stop != nil {
		c.t.Fatal(stop)
	}
	changes := must(c.Ledger.Changes(c.t.Context(), id))
	var got []string
	for _, change := range changes {
		got = append(got, strings.TrimSpace(change.SID+" "+string(change.Kind)+" "+string(change.State)+" "+string(change.Code)))
	}
	if made := c.w.uploads.Load() - before; made != uploads || strings.Join(got, "; ") != strings.Join(want, "; ") {
		c.t.Fatalf("got %q in %d uploads, want %q in %d", got, made, want, uploads)
	}
	return changes
}

// id is what the aggregator calls a record.
func (c *council) id(sid string) string { return c.w.store.RecordID(c.credentials.User, sid) }

func (c *council) held(sid string) (*aggregator.Item, *ispp.Document) {
	item := must(must(c.w.aggregator.View(c.t.Context())).Own(c.t.Context(), c.credentials, c.id(sid)))
	if item == nil {
		c.t.Fatalf("the aggregator has no record %s", sid)
	}
	return item, must(ispp.Parse(item.XML))
}

func (c *council) decide(action aggregator.Action, sid string) {
	must(c.w.aggregator.Decide(c.t.Context(), aggregator.Decision{Action: action, ID: c.id(sid), By: "test"}))
}

// inStep checks that every record is published exactly as the source has it, and that a run then sends nothing.
func (c *council) inStep() {
	c.t.Helper()
	for _, r := range must(c.Extract(c.t.Context(), nil, record.NoPeriod)).Records {
		if item, document := c.held(r.SID); item.State != store.Indexed || string(document.XML()) != r.Body {
			c.t.Errorf("%s is %s, as\n%s\nwant it indexed, as\n%s", r.SID, item.State, document.XML(), r.Body)
		}
	}
	c.expect(0)
}
