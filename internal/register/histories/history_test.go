package histories

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// period is last year's, so that every date in it has passed.
var period = record.PeriodOf(time.Now()) - 1

// A history is one seeded series of events, from an empty ledger to a Register in step.
type history struct {
	*rig
	ctx    context.Context
	seed   uint64
	random *rand.Rand
	// serial makes each typed value unique, so that it says who typed it.
	serial int
	// applicants have yet to join the source.
	applicants []sample.Trainee
	unsaved    bool

	sandbox *sandbox.Server
	engine  *engine.Engine
	runs    []*run
	started int

	// mu is held while a request is served, and guards all below during a step.
	mu sync.Mutex
	model
	network
	log      []string
	failures []string
	tally    map[string]int
	// clock is the sandbox's time, in Unix nanoseconds.
	clock atomic.Int64
}

// abandon unwinds a history that has failed.
type abandon struct{}

// play runs the history of a seed. It has passed if it has no failures.
func (r *rig) play(ctx context.Context, seed uint64) (h *history) {
	h = &history{rig: r, ctx: ctx, seed: seed, random: rand.New(rand.NewPCG(seed, 0)), tally: map[string]int{}}
	defer func() {
		if cause := recover(); cause != nil && cause != (abandon{}) {
			panic(fmt.Sprintf("seed %d: %v", seed, cause))
		}
	}()
	h.begin()
	for range 3 + h.random.IntN(2) {
		h.episode()
	}
	h.end()
	return h
}

func (h *history) begin() {
	h.clock.Store(time.Now().UnixNano())
	h.sandbox = sandbox.New(sandbox.Options{
		Token: "first", Seed: h.seed, TRNAfter: sandbox.Never, Now: func() time.Time { return time.Unix(0, h.clock.Load()) },
	})
	h.network = network{token: "first", requests: map[string]uint64{}, faultRate: pick(h, 0, 0.15, 0.3, 0.5), mayThrottle: h.seed%100 == 7}
	h.must(h.setToken(h.token))
	h.must(h.wipe(h.ctx))
	h.current.Store(h)
	h.openLedger()

	h.applicants = sample.Generate(h.seed, 5, period, nil)
	for range 1 + h.random.IntN(2) {
		h.enrol()
	}
}

func (h *history) openLedger() {
	l, err := ledger.Open(h.ctx, h.pool, engine.ScopeOf("test-university", h.ret))
	h.must(err)
	h.engine = engine.New(h.ret, l)
}

// An episode is some edits, and then a run that anything may interrupt.
func (h *history) episode() {
	if h.started > 0 {
		for range 2 + h.random.IntN(4) {
			h.edit()
		}
	}
	r := h.startRun()
	for steps := 0; r.running() && steps < 40; steps++ {
		if h.oneIn(10) && h.interrupt(r) {
			return
		}
		h.step(r, h.oneIn(12) || r.next == stepSubmit && h.oneIn(3))
	}
	for range 1 + h.random.IntN(2) {
		h.decide()
	}
}

func (h *history) edit() {
	if h.oneIn(3) {
		h.editWebsite()
	} else {
		h.editSource()
	}
}

// interrupt does something between two steps of a run, and reports whether the run is left there.
func (h *history) interrupt(r *run) (left bool) {
	switch h.random.IntN(12) {
	case 0, 1, 2, 3:
		h.edit()
	case 4:
		h.decide()
	case 5:
		h.event("restart", "%s", r)
		h.openLedger()
		r.next = stepSettle
	case 6:
		h.cancel(r)
	case 7:
		h.revive()
	case 8:
		h.loseLedger()
		return true
	default:
		h.event("run abandoned", "%s", r)
		return true
	}
	return false
}

// loseLedger waits for late writes first: nothing could remember that they are on their way.
func (h *history) loseLedger() {
	h.awaitLateWrites(nil)
	h.event("ledger lost", "")
	h.must(h.wipe(h.ctx))
	h.openLedger()
	h.runs = nil
	h.forget()
}

// event counts and logs something that happened.
func (h *history) event(kind, format string, args ...any) {
	h.tally[kind]++
	h.note(kind+": "+format, args...)
}

func (h *history) note(format string, args ...any) {
	h.log = append(h.log, fmt.Sprintf(format, args...))
}

// broken records a broken promise. It may be called while serving, so it does not unwind.
func (h *history) broken(format string, args ...any) {
	h.failures = append(h.failures, "broken promise: "+fmt.Sprintf(format, args...))
	h.note("^^^ "+format, args...)
}

// must abandons the history on an error, or if a promise has been broken.
func (h *history) must(err error) {
	if err != nil {
		h.failures = append(h.failures, "unexpected error: "+err.Error())
	}
	if len(h.failures) > 0 {
		panic(abandon{})
	}
}

// someone favours one student, since it is edits on top of edits that find faults.
func (h *history) someone() *student { return pick(h, h.students[0], pick(h, h.students...)) }

func (h *history) oneIn(n int) bool { return h.random.IntN(n) == 0 }

func pick[T any](h *history, from ...T) T { return from[h.random.IntN(len(from))] }

func (h *history) unique(prefix string) string {
	h.serial++
	return fmt.Sprintf("%s%c%c", prefix, 'a'+h.serial/26%26, 'a'+h.serial%26)
}

func (h *history) postcode(outward string) string {
	h.serial++
	return fmt.Sprintf("%s%d %dAB", outward, 1+h.serial/10%99, h.serial%10)
}
