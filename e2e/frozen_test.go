package e2e

import (
	"bytes"
	wireorder "encoding/binary"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"

	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
)

func TestAWorkerFrozenAfterItsClaimSendsNothingWhenWoken(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{})
	s.lodge(0, "run")
	addSecondSpell(&s.source[0])
	s.save()
	s.shortenDeadlines()

	run := s.parkRun()
	frozen := s.freezeAtClaim(run, s.source[0].SID)
	s.serve("worker")
	run.awaitCompletion()
	if !run.hadActivityTimeOut() {
		t.Error("the frozen worker's activity did not time out")
	}
	frozen.wake()

	if got := s.writes(); got != 4 {
		t.Errorf("%d writes, want 3 trainees and 1 placement", got)
	}
	s.checkInStep()
}

// addSecondSpell returns a trainee to their first school. Register cannot tell the new placement
// from the old, or from a repeat of itself.
func addSecondSpell(trainee *sample.Trainee) {
	spell := maps.Clone(trainee.Placements[0])
	spell["start_date"] = fmt.Sprintf("%d-05-04", period+1)
	trainee.Placements = append(trainee.Placements, spell)
}

// A frozenWorker has committed a claim, and was stopped before it heard so.
type frozenWorker struct {
	server
	trap *claimTrap
}

// freezeAtClaim gives a parked run to a new worker, which must be the only one, and freezes it
// between its claim on the student and its send.
func (s *site) freezeAtClaim(run *parkedRun, sid string) frozenWorker {
	s.t.Helper()
	// This holds the stack up, so that its port can be read.
	holder := s.serve("worker")
	trap := newClaimTrap(s.t, fmt.Sprintf("127.0.0.1:%d", s.liveStack(0).PostgresPort))
	s.env["LODGE_DATABASE_URL"] = s.stackDatabaseURL(trap.port, "lodge")
	worker := s.serve("worker", "--verbose")
	delete(s.env, "LODGE_DATABASE_URL")
	holder.signal(syscall.SIGTERM)
	holder.wait(0)

	run.connect(worker)
	run.signal("retry", nil)
	testenv.Eventually(s.t, "the worker's claim to be committed", func() bool { return trap.holds(sid) })
	worker.signal(syscall.SIGSTOP)
	return frozenWorker{worker, trap}
}

// wake tells the worker that its claim won. Once it has had its chance to send, it is stopped,
// which waits for any write that it has in flight.
func (w frozenWorker) wake() {
	w.t.Helper()
	select {
	case <-w.exited:
		w.t.Fatalf("the frozen worker has ended: %v", w.cmd.ProcessState)
	default:
	}
	heard := len(w.stderr.String())
	w.trap.release()
	w.signal(syscall.SIGCONT)
	testenv.Eventually(w.t, "Temporal to refuse the woken worker's result", func() bool {
		return strings.Contains(w.stderr.String()[heard:], "Task processing failed with error")
	})
	w.signal(syscall.SIGTERM)
	w.wait(0)
}

// hadActivityTimeOut reports whether a call to Submit was retried because its worker fell silent.
func (r *parkedRun) hadActivityTimeOut() bool {
	r.s.t.Helper()
	return slices.ContainsFunc(r.submits(), func(started *history.ActivityTaskStartedEventAttributes) bool {
		return started.GetLastFailure().GetTimeoutFailureInfo() != nil
	})
}

// submits returns the last attempt at each finished call to Submit.
func (r *parkedRun) submits() (attempts []*history.ActivityTaskStartedEventAttributes) {
	r.s.t.Helper()
	for execution := r.firstExecution; execution != ""; {
		isSubmit := map[int64]bool{}
		events := r.client.GetWorkflowHistory(r.s.t.Context(), r.id, execution, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			event, err := events.Next()
			r.s.must(err)
			isSubmit[event.GetEventId()] = event.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName() == "Submit"
			if started := event.GetActivityTaskStartedEventAttributes(); isSubmit[started.GetScheduledEventId()] {
				attempts = append(attempts, started)
			}
			execution = event.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
		}
	}
	return attempts
}

// A claimTrap is a proxy in front of PostgreSQL. Until released, it holds back the reply to the
// COMMIT of every transaction that claims a write.
type claimTrap struct {
	port     int
	release  func()
	released chan struct{}

	mutex sync.Mutex
	// held has the parameters of each claim that is being held.
	held [][]byte
}

func newClaimTrap(t testing.TB, postgres string) *claimTrap {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	trap := &claimTrap{port: listener.Addr().(*net.TCPAddr).Port, released: make(chan struct{})}
	trap.release = sync.OnceFunc(func() { close(trap.released) })
	t.Cleanup(func() {
		listener.Close()
		trap.release()
	})
	go func() {
		for {
			worker, err := listener.Accept()
			if err != nil {
				return
			}
			go trap.relay(worker, postgres)
		}
	}()
	return trap
}

func (c *claimTrap) holds(sid string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.ContainsFunc(c.held, func(claim []byte) bool { return bytes.Contains(claim, []byte(sid)) })
}

func (c *claimTrap) relay(worker net.Conn, address string) {
	defer worker.Close()
	postgres, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer postgres.Close()

	claims := make(chan []byte, 1)
	go func() {
		defer postgres.Close()
		// pgx prepares a statement once on each connection, and afterwards gives only its name.
		var claimStatement []byte
		relayPostgresMessages(postgres, worker, true, func(kind byte, body []byte) {
			first, rest, _ := bytes.Cut(body, []byte{0})
			switch {
			case kind == 'P' && bytes.Contains(rest, []byte("INSERT INTO lodge.intents")):
				claimStatement = append(slices.Clone(first), 0)
			case kind == 'B' && claimStatement != nil && bytes.HasPrefix(rest, claimStatement):
				select {
				case claims <- rest:
				default:
				}
			}
		})
	}()
	relayPostgresMessages(worker, postgres, false, func(kind byte, body []byte) {
		if kind != 'C' || string(body) != "COMMIT\x00" || len(claims) == 0 {
			return
		}
		c.mutex.Lock()
		c.held = append(c.held, <-claims)
		c.mutex.Unlock()
		<-c.released
	})
}

// relayPostgresMessages shows each message to see before passing it on, until either end closes.
// A client's first message has no byte for its kind.
func relayPostgresMessages(to io.Writer, from io.Reader, isClient bool, see func(kind byte, body []byte)) {
	for header := make([]byte, 5); ; isClient = false {
		wire := header
		if isClient {
			wire = header[1:]
		}
		if _, err := io.ReadFull(from, wire); err != nil {
			return
		}
		body := make([]byte, wireorder.BigEndian.Uint32(header[1:])-4)
		if _, err := io.ReadFull(from, body); err != nil {
			return
		}
		see(header[0], body)
		if _, err := to.Write(slices.Concat(wire, body)); err != nil {
			return
		}
	}
}
