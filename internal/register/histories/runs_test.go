package histories

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/submit"
)

type stepName string

const (
	stepSettle    stepName = "settle"
	stepPlan      stepName = "plan"
	stepNext      stepName = "next"
	stepSubmit    stepName = "submit"
	stepReconcile stepName = "reconcile"
)

// maxSteps turns a run that never ends into a failure.
const maxSteps = 150

// A run is a workflow's place in its steps, and what the model knows of it.
type run struct {
	id     string
	number int
	state  record.RunState
	next   stepName
	batch  []int64
	// wait is what the last step asked for before the next.
	wait time.Duration
	// extract is the source as it was when the run was planned, and nil until then.
	extract extract
	// firstUse is set if its creates need approval.
	firstUse bool
	// stopped is set once it has been superseded or cancelled, and must send nothing more.
	stopped bool
}

func (r *run) String() string { return fmt.Sprint("run ", r.number) }

func (r *run) running() bool { return r.state == record.RunRunning }

func (h *history) startRun() *run {
	request := record.Request{Period: period}
	switch s := pick(h, h.students...); {
	case h.oneIn(5) && s.present:
		request.SIDs = []string{s.SID}
		h.event("run for one SID", "%s", s)
	case h.oneIn(20):
		request.NoCompare = true
		h.event("run without compare", "")
	}
	return h.start(request)
}

func (h *history) start(request record.Request) *run {
	h.must(h.setToken(h.token))
	id, _, err := h.engine.Ledger.StartRun(h.ctx, request, "test")
	h.must(err)
	h.started++
	r := &run{id: id, number: h.started, state: record.RunRunning, next: stepSettle}
	h.event("run", "%s starts", r)
	for _, earlier := range h.runs {
		if len(request.SIDs) == 0 && !earlier.stopped {
			if earlier.stopped = true; earlier.state.Unfinished() {
				h.event("run superseded", "%s", earlier)
			}
		}
	}
	h.runs = append(h.runs, r)
	return r
}

func (h *history) cancel(r *run) {
	h.event("run cancelled", "%s", r)
	_, err := h.engine.Cancel(h.ctx, r.id)
	h.must(err)
	r.stopped = true
}

// revive gives a worker to an unfinished run, which may not know that it has been stopped.
func (h *history) revive() {
	left := slices.DeleteFunc(slices.Clone(h.runs), func(r *run) bool { return !r.running() && r.state != record.RunPaused })
	if len(left) == 0 {
		return
	}
	r := pick(h, left...)
	if r.stopped {
		h.event("stopped run stepped", "%s", r)
	} else {
		h.event("run revived", "%s", r)
	}
	h.drive(r)
}

// drive takes a run on until it rests or is paused afresh.
func (h *history) drive(r *run) {
	if r.state == record.RunPaused {
		h.event("retry", "%s", r)
		h.must(h.setToken(h.token))
		progress, err := h.engine.Resume(h.ctx, r.id)
		h.must(err)
		r.state, r.next = progress.State, stepSettle
	}
	for steps := 0; r.running(); steps++ {
		if steps == maxSteps {
			h.broken("%s has not come to rest after %d steps", r, maxSteps)
		}
		h.step(r, h.faultRate > 0 && r.next == stepSubmit && h.oneIn(3))
	}
}

// step makes the run's next call to the engine, as its workflow would.
func (h *history) step(r *run, mishap bool) {
	h.save()
	if r.wait > 0 {
		// A signal can cut a wait short.
		h.advance(pick(h, r.wait, r.wait, r.wait, r.wait/2))
	}
	h.note("%s: %s", r, r.next)
	h.sender = r
	call := h.call
	if mishap {
		call = h.callWithMishap
	}
	progress, err := call(h.ctx, h.engine, r)
	h.mu.Lock() // waits for the last request to be judged
	h.sender, r.wait = nil, 0
	h.mu.Unlock()

	var stop *engine.Stop
	switch {
	case errors.Is(err, errDied):
		h.must(nil)
		return
	case errors.As(err, &stop):
		h.event("run halted", "%s, %s", r, stop.Code)
		progress, err = h.engine.Halt(h.ctx, r.id, err)
		h.must(err)
		r.state = progress.State
		return
	}
	h.must(err)
	h.follow(r, progress)
}

func (h *history) call(ctx context.Context, e *engine.Engine, r *run) (engine.Progress, error) {
	switch r.next {
	case stepSettle:
		return e.Settle(ctx, r.id)
	case stepPlan:
		return e.Plan(ctx, r.id)
	case stepNext:
		return e.Next(ctx, r.id)
	case stepSubmit:
		return e.Submit(ctx, r.id, r.batch)
	default:
		return e.Reconcile(ctx, r.id)
	}
}

// follow moves the run to the step that comes after this progress.
func (h *history) follow(r *run, progress engine.Progress) {
	if r.state = progress.State; progress.Queued {
		h.event("run queued", "%s", r)
		r.wait = time.Minute
		return
	}
	switch r.next {
	case stepSettle:
		if r.wait = progress.Wait; progress.Unknown == 0 {
			r.next = stepPlan
		}
	case stepPlan:
		if r.next = stepNext; r.extract == nil && r.running() {
			h.planned(r)
		}
	case stepNext:
		if r.wait, r.batch = progress.Wait, slices.Concat(progress.Batches...); len(r.batch) > 0 {
			r.next = stepSubmit
		} else if progress.Unknown == 0 {
			r.next = stepReconcile
			if r.running() {
				h.nothingInFlight()
			}
		}
	default:
		r.next = stepNext
	}
}

var errDied = errors.New("the worker died")

// callWithMishap makes the call as Temporal may: twice, or on a worker that dies.
func (h *history) callWithMishap(ctx context.Context, e *engine.Engine, r *run) (engine.Progress, error) {
	again := func() {
		_, err := h.call(ctx, e, r)
		if stop := (*engine.Stop)(nil); err != nil && !errors.As(err, &stop) {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.failures = append(h.failures, "unexpected error in the second attempt: "+err.Error())
		}
	}
	w := &worker{Return: h.ret}
	own := engine.New(w, e.Ledger)
	choice := h.random.IntN(6)
	switch {
	case r.next != stepSubmit || choice == 0:
		h.event("step repeated", "")
		if progress, err := h.call(ctx, e, r); err != nil {
			return progress, err
		} else if r.next == stepPlan && r.extract == nil && !progress.Queued && progress.State == record.RunRunning {
			h.planned(r)
		}
		return h.call(ctx, e, r)
	case choice == 1:
		h.event("two attempts at once", "")
		var both sync.WaitGroup
		defer both.Wait()
		both.Go(again)
	case choice == 2:
		h.event("attempt overtaken before its claim", "")
		w.beforeClaim = sync.OnceFunc(again)
	case choice == 3:
		h.event("attempt overtaken after its claim", "")
		w.beforeSend = sync.OnceFunc(again)
	default:
		w.lives, w.sendsLast = int32(1+h.random.IntN(2)), h.oneIn(2)
		h.event("worker killed", "at write %d, which is sent: %t", w.lives, w.sendsLast)
		ctx, w.die = context.WithCancel(ctx)
		defer w.die()
	}
	progress, err := h.call(ctx, own, r)
	if ctx.Err() != nil {
		err = errDied
	}
	return progress, err
}

// A worker is the real return, with places for another attempt to overtake it, or for it to die.
type worker struct {
	engine.Return
	beforeClaim, beforeSend func()
	// die is called at write number lives, of which no outcome is recorded, nor of any later.
	die       func()
	lives     int32
	sendsLast bool
	writes    atomic.Int32
}

func (w *worker) Connect(budget engine.Budget) (engine.Session, error) {
	session, err := w.Return.Connect(budget)
	return workerSession{session, w}, err
}

type workerSession struct {
	engine.Session
	w *worker
}

func (s workerSession) Changes(subject *record.Subject, period record.Period) []record.Change {
	if s.w.beforeClaim != nil {
		s.w.beforeClaim()
	}
	return s.Session.Changes(subject, period)
}

func (s workerSession) Send(ctx context.Context, write *record.Write) submit.Outcome {
	if s.w.beforeSend != nil {
		s.w.beforeSend()
	}
	if s.w.die == nil || s.w.writes.Add(1) < s.w.lives {
		return s.Session.Send(ctx, write)
	}
	if s.w.sendsLast {
		s.Session.Send(ctx, write)
	}
	s.w.die()
	return submit.Outcome{Result: submit.Unknown}
}
