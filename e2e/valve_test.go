package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
)

// writesAtOnce is how many writes a run has in flight under a rate limit.
const writesAtOnce = 4

// A valve stands before a site's Register, and keeps back replies so that a test can act while a
// run is at a known point. The requests themselves take effect at once.
type valve struct {
	site *site

	mutex sync.Mutex
	// holds picks the requests whose replies wait for opened.
	holds  func(*http.Request) bool
	opened chan struct{}
	held   int
	down   bool
}

// newValvedSite returns a site whose runs send each trainee in an activity of its own.
func newValvedSite(t *testing.T, n int) (*site, *valve) {
	t.Helper()
	s := newSite(t, n, sandbox.Options{})
	v := &valve{site: s}
	server := httptest.NewServer(v)
	t.Cleanup(server.Close)
	t.Cleanup(v.open)
	s.env["LODGE_REGISTER_URL"] = server.URL + sandbox.BasePath
	s.env["LODGE_REGISTER_RATE_LIMIT"] = "100000"
	// A reply that is kept back must not time out, however slow the machine.
	s.env["LODGE_REGISTER_TIMEOUT"] = "5m"
	return s, v
}

func (v *valve) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	reply := httptest.NewRecorder()
	var opened chan struct{}
	v.mutex.Lock()
	if v.down {
		reply.WriteHeader(http.StatusServiceUnavailable)
	} else {
		v.site.sandbox.ServeHTTP(reply, r)
	}
	if v.holds != nil && v.holds(r) {
		opened, v.held = v.opened, v.held+1
	}
	v.mutex.Unlock()

	if opened != nil {
		<-opened
	}
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // the test may have killed the caller
}

func (v *valve) hold(holds func(*http.Request) bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.holds, v.opened, v.held = holds, make(chan struct{}), 0
}

func (v *valve) holdWrites() {
	v.hold(func(r *http.Request) bool { return r.Method != http.MethodGet })
}

func (v *valve) holdEverything() { v.hold(func(*http.Request) bool { return true }) }

func (v *valve) awaitHeld(n int) {
	v.site.t.Helper()
	testenv.Eventually(v.site.t, fmt.Sprintf("%d requests to be in flight", n), func() bool {
		v.mutex.Lock()
		defer v.mutex.Unlock()
		return v.held >= n
	})
}

func (v *valve) open() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.holds != nil {
		close(v.opened)
	}
	v.holds = nil
}

// setDown makes every request get a gateway's 503, without reaching Register.
func (v *valve) setDown(down bool) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.down = down
}

// stallRun starts `lodge run`, and returns when it has all the writes in flight that it may.
func (v *valve) stallRun() (p *process, run string) {
	v.site.t.Helper()
	v.holdWrites()
	p, run = v.site.launchRun()
	v.awaitHeld(writesAtOnce)
	return p, run
}

// launchRun starts `lodge run`, and returns when the ledger has the run.
func (s *site) launchRun(args ...string) (p *process, run string) {
	s.t.Helper()
	before := len(s.listedRuns())
	p = s.start(append([]string{"run", "--json"}, args...)...)
	var runs []report.Summary
	testenv.Eventually(s.t, "the run to be recorded", func() bool {
		runs = s.listedRuns()
		return len(runs) > before
	})
	return p, runs[0].Run
}

func (s *site) listedRuns() []report.Summary {
	s.t.Helper()
	var listing struct{ Runs []report.Summary }
	s.must(json.Unmarshal([]byte(s.start("status", "--json").wait(0).stdout.String()), &listing))
	return listing.Runs
}

func (s *site) wantWritesEver(want int) {
	s.t.Helper()
	if got := s.writes(); got != want {
		s.t.Fatalf("Register has had %d writes, want %d", got, want)
	}
}

func (s *site) wantDeletesEver(want int) {
	s.t.Helper()
	deletes := slices.DeleteFunc(s.sandbox.Requests(), func(r sandbox.Request) bool { return r.Method != http.MethodDelete })
	if len(deletes) != want {
		s.t.Fatalf("Register has had %d deletes, want %d", len(deletes), want)
	}
}

// changeTally is how many of a run's changes are in each state.
type changeTally = map[record.State]int

func (s *site) wantRunToBe(r *report.Report, state record.RunState, changes changeTally) {
	s.t.Helper()
	got := changeTally{}
	for _, change := range r.Changes {
		got[change.State]++
	}
	if r.State != state || !maps.Equal(got, changes) {
		s.t.Fatalf("run %s is %s with changes %v, want %s with %v\n%s", r.Run, r.State, got, state, changes, r.Message)
	}
}
