package submit_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/submit"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const (
	timeout = 30 * time.Second
	settle  = 10 * time.Minute
)

// A register can only create roots, and like the real one takes a repeat without complaint.
type register struct {
	// state is what it plans each create as.
	state record.State
	// onSend stands in for the n'th request, counted from 1. It is nil if all succeed.
	onSend func(ctx context.Context, n int, write *record.Write) submit.Outcome
	// onReadBack runs once a read-back has seen what is held.
	onReadBack func()

	mu               sync.Mutex
	held             []string
	sends, readBacks int
}

func (r *register) Changes(subject *record.Subject, _ record.Period) []record.Change {
	slot := record.Slot{Ref: record.Ref{Entity: "root", SID: subject.SID}, Kind: record.KindCreate}
	if subject.Submitted.Live(slot.Ref) != nil {
		return nil
	}
	return []record.Change{{Slot: slot, State: r.state, Write: &record.Write{Slot: slot}}}
}

func (*register) Read(_ context.Context, id string) (*record.Remote, error) {
	return &record.Remote{ID: id}, nil
}

func (r *register) Send(ctx context.Context, write *record.Write) submit.Outcome {
	r.mu.Lock()
	r.sends++
	n := r.sends
	r.mu.Unlock()
	if r.onSend != nil {
		return r.onSend(ctx, n, write)
	}
	return r.store(write)
}

func (r *register) store(write *record.Write) submit.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held = append(r.held, write.SID)
	return confirmed(write)
}

func confirmed(write *record.Write) submit.Outcome {
	id := "remote-" + write.SID
	return submit.Outcome{Result: submit.Confirmed, Root: &record.Remote{ID: id}, Versions: []record.Version{{Ref: write.Ref, RemoteID: id}}}
}

func (r *register) ReadBack(_ context.Context, doubts []submit.Doubt, _ map[string]string) (outcomes []submit.Outcome, _ error) {
	r.readBacks++
	for _, doubt := range doubts {
		outcome := submit.Outcome{Result: submit.Absent}
		if slices.Contains(r.held, doubt.Write.SID) {
			outcome = confirmed(doubt.Write)
		}
		outcomes = append(outcomes, outcome)
	}
	if r.onReadBack != nil {
		r.onReadBack()
	}
	return outcomes, nil
}

// A fixture is a run that has the turn, and some roots to create.
type fixture struct {
	*submit.Sender
	*register
	t        *testing.T
	pool     *pgxpool.Pool
	run      *ledger.Run
	subjects []int64
}

func newFixture(t *testing.T, state record.State, sids ...string) *fixture {
	t.Helper()
	t.Parallel()
	f := &fixture{t: t, register: &register{state: state}}
	var err error
	f.pool, err = ledger.Connect(t.Context(), testenv.Database(t))
	f.must(err)
	t.Cleanup(f.pool.Close)
	l, err := ledger.Open(t.Context(), f.pool, ledger.Scope{Institution: "north", Return: "test", Host: "register.example:443", Root: "root"})
	f.must(err)
	f.Sender = &submit.Sender{Ledger: l, Budget: l.Budget(0), Register: f.register, Timeout: timeout, Settle: settle}

	f.run = f.plan(record.Request{}, sids...)
	_, err = l.TakeTurn(t.Context(), f.run.ID, time.Hour)
	f.must(err)
	for _, change := range f.changes() {
		f.subjects = append(f.subjects, change.SubjectID)
	}
	return f
}

func (f *fixture) plan(request record.Request, sids ...string) *ledger.Run {
	f.t.Helper()
	id, _, err := f.Ledger.StartRun(f.t.Context(), request, "test")
	f.must(err)
	plan := &ledger.Plan{ReadAt: time.Now()}
	for _, sid := range sids {
		subject := &record.Subject{SID: sid, Records: []record.Record{{Ref: record.Ref{Entity: "root", SID: sid}}}}
		plan.Subjects, plan.Changes = append(plan.Subjects, subject), append(plan.Changes, f.Changes(subject, 0)...)
	}
	run := &ledger.Run{ID: id, Request: request}
	f.must(f.Ledger.SavePlan(f.t.Context(), run, plan))
	return run
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) submit() {
	f.t.Helper()
	f.must(f.Submit(f.t.Context(), f.run, f.subjects))
}

func (f *fixture) settle() submit.Unsettled {
	f.t.Helper()
	left, err := f.SettleWrites(f.t.Context(), true)
	f.must(err)
	return left
}

// overdue puts every write in flight that far past its deadline.
func (f *fixture) overdue(d time.Duration) {
	f.t.Helper()
	_, err := f.pool.Exec(f.t.Context(), `UPDATE lodge.intents SET deadline = now() - $1::interval`, d)
	f.must(err)
}

func (f *fixture) changes() []ledger.Change {
	f.t.Helper()
	changes, err := f.Ledger.Changes(f.t.Context(), f.run.ID)
	f.must(err)
	return changes
}

// want checks the number of requests so far, and each change's state.
func (f *fixture) want(sends int, states ...record.State) {
	f.t.Helper()
	var got []record.State
	for _, change := range f.changes() {
		got = append(got, change.State)
	}
	if f.sends != sends || !slices.Equal(got, states) {
		f.t.Fatalf("%d requests and changes %v, want %d and %v", f.sends, got, sends, states)
	}
}

func (f *fixture) answer(run *ledger.Run, verdict record.Verdict) {
	f.t.Helper()
	answer := &ledger.Answer{Run: run.ID, Verdict: verdict, Selection: record.Selection{Kinds: []record.Kind{record.KindCreate}}}
	f.must(f.Ledger.RecordAnswer(f.t.Context(), answer))
	taken, err := f.Ledger.TakeAnswer(f.t.Context(), run.ID, answer.ID, verdict, ledger.Now)
	f.must(err)
	f.must(f.Ledger.Release(f.t.Context(), run.ID, taken.Covered, nil, "", ""))
}

// loseFirst makes the first request vanish without a reply, and lets the rest succeed.
func (f *fixture) loseFirst() {
	f.onSend = func(_ context.Context, n int, write *record.Write) submit.Outcome {
		if n == 1 {
			return submit.Outcome{Result: submit.Unknown}
		}
		return f.store(write)
	}
}
