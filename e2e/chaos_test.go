package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
)

func TestOneReplyInTenLostLeavesNothingDoubledMissingOrStuck(t *testing.T) {
	t.Parallel()
	s := newSite(t, 200, sandbox.Options{Seed: 1, Faults: sandbox.Faults{LostReply: 0.1}})
	r := s.lodge(0, "run")

	tally := tallyTraffic(s.sandbox.Requests())
	t.Logf("%+v", tally)
	if tally.writes != 200 || tally.writeRepliesLost < 10 {
		t.Errorf("%d writes with %d replies lost, want 200 with about 20", tally.writes, tally.writeRepliesLost)
	}
	for _, change := range r.Changes {
		if change.State != record.StateConfirmed {
			t.Errorf("stuck: %+v", change)
		}
	}
	s.checkInStep()
}

func TestChaos(t *testing.T) {
	t.Parallel()
	chaos{newcomers: 60, returners: 18, kills: 6, rateLimit: chaosRateLimit}.run(t)
}

func TestChaosSoak(t *testing.T) {
	if os.Getenv("LODGE_SOAK") != "1" {
		t.Skip("set LODGE_SOAK=1 to run it")
	}
	for name, limit := range map[string]int{"a trainee to an activity": chaosRateLimit, "in batches": 0} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chaos{newcomers: 1000, returners: 300, kills: 50, rateLimit: limit}.run(t)
		})
	}
}

// chaosRateLimit is never reached. Any limit gives each trainee an activity of their own.
const chaosRateLimit = 100_000

// chaos is one run that loads the newcomers and changes the returners, whom Register already has,
// while a fifth of its replies are lost, a worker is frozen, and its processes are killed.
type chaos struct{ newcomers, returners, kills, rateLimit int }

func (c chaos) run(t *testing.T) {
	s := newSite(t, c.returners, sandbox.Options{})
	pace := s.paceRegister()
	s.lodge(0, "run")
	s.source = sample.Generate(1, c.returners+c.newcomers, period, sandbox.BuiltinSchools())
	due := c.newcomers + changeReturners(s.source[:c.returners])
	s.save()
	s.shortenDeadlines()
	s.env["LODGE_REGISTER_RATE_LIMIT"] = strconv.Itoa(c.rateLimit)

	run := s.parkRun()
	began, earlier := time.Now(), len(s.sandbox.Requests())
	traffic := func() trafficTally { return tallyTraffic(s.sandbox.Requests()[earlier:]) }
	s.sandbox.SetFaults(sandbox.Faults{LostReply: 0.2, Reads: true})

	pace.allow(0, 0)
	frozen := s.freezeAtClaim(run, s.source[0].SID)
	run.signal("approve", map[string]bool{"force": true})
	workers := []server{s.serve("worker"), s.serve("worker")}
	woken := false
	wakeOnceOvertaken := func() {
		if woken || !s.hasSecondSpell(s.source[0].SID) {
			return
		}
		woken = true
		testenv.Eventually(t, "the frozen worker's activity to time out", run.hadActivityTimeOut)
		frozen.wake()
		t.Logf("%4.0fs: woke the frozen worker, whose write another had sent", time.Since(began).Seconds())
	}

	// Each kill has a share of the writes, and at least one share is left over.
	share := due / (c.kills + 1)
	kills := map[string]int{}
	for i := range c.kills {
		run.await(fmt.Sprintf("more writes before kill %d", i+1), pace.allow(share, 1+rand.IntN(share)))
		time.Sleep(rand.N(2 * pacedLatency)) // so that it falls before, during or after a write
		target := []string{"worker 1", "Temporal", "worker 2", "PostgreSQL"}[i%4]
		kills[target]++
		stack := s.liveStack(0)
		switch target {
		case "Temporal":
			s.must(syscall.Kill(stack.HostPID, syscall.SIGKILL))
		case "PostgreSQL":
			s.must(syscall.Kill(stack.PostgresPID, syscall.SIGKILL))
		default:
			workers[i%4/2].signal(syscall.SIGKILL)
		}
		applied := traffic().applied
		t.Logf("%4.0fs: killed %s with %d of %d writes made", time.Since(began).Seconds(), target, applied, due)
		if applied >= due {
			t.Fatal("the run had no work left")
		}
		if i%2 == 0 {
			workers[i%4/2] = s.serve("worker")
		} else {
			s.liveStack(stack.HostPID)
		}
		wakeOnceOvertaken()
	}
	pace.allow(math.MaxInt, 0)
	run.awaitCompletion()
	if wakeOnceOvertaken(); !woken {
		t.Error("nobody sent the frozen worker's write")
	}

	tally := traffic()
	t.Logf("in %s, with kills %v: %+v", time.Since(began).Round(time.Second), kills, tally)
	if tally.writes != due || tally.applied != due {
		t.Errorf("Register had %d writes and applied %d, want %d of each", tally.writes, tally.applied, due)
	}
	if tally.writeRepliesLost == 0 {
		t.Error("no reply was lost")
	}
	s.sandbox.SetFaults(sandbox.Faults{})
	s.checkInStep()
}

// changeReturners makes every kind of change, and returns how many writes they need. The first
// trainee's first is a placement, which Register would take twice.
func changeReturners(trainees []sample.Trainee) (writes int) {
	for i := range trainees {
		trainee := &trainees[i]
		if i%2 == 0 {
			addSecondSpell(trainee)
		} else {
			trainee.Placements = append(trainee.Placements,
				record.Values{"name": "Sample Nursery", "postcode": "AB1 2CD", "start_date": fmt.Sprintf("%d-05-04", period+1)})
		}
		writes++
		if i%3 != 0 {
			trainee.Values["email"] = "new." + trainee.Values["email"]
			writes++
		}
		if i%3 != 1 {
			trainee.Placements = slices.Delete(trainee.Placements, 1, 2)
			writes++
		}
	}
	return writes
}

func (s *site) hasSecondSpell(sid string) bool {
	held := s.sandbox.Trainees()
	placements := held[slices.IndexFunc(held, func(t sandbox.Trainee) bool { return t.Values["provider_trainee_id"] == sid })].Placements
	return len(placements) > 1 && placements[0].Values["urn"] == placements[len(placements)-1].Values["urn"]
}

// shortenDeadlines lets a write that was claimed and never sent be given up in seconds.
func (s *site) shortenDeadlines() {
	s.env["LODGE_REGISTER_TIMEOUT"], s.env["LODGE_REGISTER_SETTLE"] = "3s", "2s"
}

type trafficTally struct{ reads, writes, applied, readRepliesLost, writeRepliesLost int }

func isWriteRequest(r sandbox.Request) bool { return r.Method != http.MethodGet }

func tallyTraffic(requests []sandbox.Request) (tally trafficTally) {
	for _, request := range requests {
		count, lost := &tally.reads, &tally.readRepliesLost
		if isWriteRequest(request) {
			count, lost = &tally.writes, &tally.writeRepliesLost
			if request.Status/100 == 2 {
				tally.applied++
			}
		}
		*count++
		if request.Fault == sandbox.FaultLostReply {
			*lost++
		}
	}
	return tally
}

const pacedLatency = 10 * time.Millisecond

// A pacer stands in front of Register, and answers 429 to writes beyond an allowance. That keeps
// work back for the next kill without delaying a write past its deadline.
type pacer struct {
	register http.Handler

	mutex sync.Mutex
	// reached is closed when countdown more writes have passed.
	allowance, countdown int
	reached              chan struct{}
}

func (s *site) paceRegister() *pacer {
	p := &pacer{register: s.sandbox, allowance: math.MaxInt}
	front := httptest.NewServer(p)
	s.t.Cleanup(front.Close)
	s.env["LODGE_REGISTER_URL"] = front.URL + sandbox.BasePath
	return p
}

func (p *pacer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		// Once it is all here, a write lands whether or not its sender lives.
		body, err := io.ReadAll(r.Body)
		if err != nil || !p.admit() {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		time.Sleep(pacedLatency)
	}
	p.register.ServeHTTP(w, r)
}

// allow lets the next writes pass, and returns a channel that closes when the nth of them arrives.
func (p *pacer) allow(writes, nth int) <-chan struct{} {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.allowance, p.countdown, p.reached = writes, nth, make(chan struct{})
	return p.reached
}

func (p *pacer) admit() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.allowance == 0 {
		return false
	}
	p.allowance--
	if p.countdown--; p.countdown == 0 {
		close(p.reached)
	}
	return true
}

type stackState struct {
	HostPID      int `json:"host_pid"`
	PostgresPID  int `json:"postgres_pid"`
	PostgresPort int `json:"postgres_port"`
	TemporalPort int `json:"temporal_port"`
}

// liveStack waits for Temporal to be running under a host other than the given one. A host locks
// its state for as long as its process IDs are good.
func (s *site) liveStack(deadHost int) (state stackState) {
	s.t.Helper()
	testenv.Eventually(s.t, "the stack to be running", func() bool {
		file, err := os.Open(filepath.Join(s.dir, ".lodge", "stack", "state.json"))
		if err != nil {
			return false
		}
		defer file.Close()
		locked := errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
		return locked && json.NewDecoder(file).Decode(&state) == nil && state.HostPID != deadHost && state.TemporalPort != 0
	})
	return state
}

func (s *site) stackDatabaseURL(port int, database string) string {
	s.t.Helper()
	password, err := os.ReadFile(filepath.Join(s.dir, ".lodge", "stack", "password"))
	s.must(err)
	return postgres.URL(port, string(password), database)
}

// runPatience bounds a wait for a run that has minutes of work to do.
const runPatience = 8 * time.Minute

// A parkedRun is steered through Temporal alone, since lodge's own commands would work on it too.
type parkedRun struct {
	s                  *site
	id, firstExecution string
	client             client.Client
}

// parkRun starts a run that pauses before it has a plan, so that the command which began it has
// no part in it. The signal retry hands it to whichever workers are running.
func (s *site) parkRun() *parkedRun {
	s.t.Helper()
	s.sandbox.SetToken("another")
	p := s.start("run", "--json")
	<-p.exited
	r := p.report()
	if r.State != record.RunPaused {
		s.t.Fatalf("the run is %s, want it paused: %s", r.State, r.Message)
	}
	s.sandbox.SetToken(token)
	return &parkedRun{s: s, id: r.Run}
}

func (r *parkedRun) connect(worker server) {
	r.s.t.Helper()
	var err error
	r.client, err = client.DialContext(r.s.t.Context(), client.Options{
		HostPort: worker.temporalAddress, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler)),
	})
	r.s.must(err)
	r.s.t.Cleanup(r.client.Close)
	r.firstExecution = cmp.Or(r.firstExecution, r.client.GetWorkflow(r.s.t.Context(), r.id, "").GetRunID())
}

func (r *parkedRun) signal(name string, payload any) {
	r.s.t.Helper()
	r.s.must(r.client.SignalWorkflow(r.s.t.Context(), r.id, "", name, payload))
}

func (r *parkedRun) await(what string, happened <-chan struct{}) {
	r.s.t.Helper()
	select {
	case <-happened:
	case <-time.After(runPatience / 2):
		r.s.t.Fatalf("gave up waiting for %s: %+v", what, r.s.status(r.id).Summary)
	}
}

// awaitCompletion waits for the run to complete, with every change confirmed.
func (r *parkedRun) awaitCompletion() {
	r.s.t.Helper()
	ctx, cancel := context.WithTimeout(r.s.t.Context(), runPatience)
	defer cancel()
	err := r.client.GetWorkflow(ctx, r.id, "").Get(ctx, nil)
	status := r.s.status(r.id)
	if err != nil || status.State != record.RunCompleted {
		r.s.t.Fatalf("the run did not complete (%v): %+v", err, status.Summary)
	}
	for _, change := range status.Changes {
		if change.State != record.StateConfirmed {
			r.s.t.Errorf("%s %s %s is %s: %s", change.SID, change.Entity, change.Kind, change.State, change.Message)
		}
	}
}
