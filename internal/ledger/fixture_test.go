package ledger

import (
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const period record.Period = 2026

var testScope = Scope{Institution: "north", Return: "register", Host: "sandbox.example:443", Root: "student"}

type fixture struct {
	*Ledger
	t *testing.T
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	t.Parallel()
	pool, err := Connect(t.Context(), testenv.Database(t))
	must(t, err)
	t.Cleanup(pool.Close)
	return openFixture(t, pool, testScope)
}

func openFixture(t *testing.T, pool *pgxpool.Pool, scope Scope) fixture {
	t.Helper()
	l, err := Open(t.Context(), pool, scope)
	must(t, err)
	return fixture{l, t}
}

func (f fixture) exec(sql string, args ...any) {
	f.t.Helper()
	_, err := f.pool.Exec(f.t.Context(), sql, args...)
	must(f.t, err)
}

func student(sid string) record.Ref { return record.Ref{Entity: "student", SID: sid} }

func creation(sid string) record.Change {
	return record.Change{Slot: record.Slot{Ref: student(sid), Kind: record.KindCreate}, State: record.StateReady}
}

func deletion(sid, remoteID string, flags ...record.Flag) record.Change {
	slot := record.Slot{Ref: record.Ref{Entity: "placement", SID: sid, Key: "school"}, Kind: record.KindDelete}
	return record.Change{Slot: slot, State: record.StateProposed, RemoteID: remoteID, Flags: flags}
}

func version(sid, email string) record.Version {
	return record.Version{Ref: student(sid), RemoteID: "remote-" + sid, Reported: record.Values{"email": email}}
}

// plan starts a whole run and stores its plan, with one change to each subject.
func (f fixture) plan(changes ...record.Change) *Run {
	f.t.Helper()
	return f.planFor(record.Request{Period: period}, changes...)
}

func (f fixture) planFor(request record.Request, changes ...record.Change) *Run {
	f.t.Helper()
	id, _, err := f.StartRun(f.t.Context(), request, "test")
	must(f.t, err)
	plan := &Plan{Plan: record.Plan{Changes: changes}, ReadAt: time.Now()}
	for _, c := range changes {
		plan.Subjects = append(plan.Subjects, &record.Subject{SID: c.SID, Records: []record.Record{{Ref: c.Ref}}})
	}
	must(f.t, f.SavePlan(f.t.Context(), f.reload(id), plan))
	return f.reload(id)
}

func (f fixture) reload(id string) *Run {
	f.t.Helper()
	run, err := f.Run(f.t.Context(), id)
	must(f.t, err)
	return run
}

func (f fixture) takeTurn(run *Run) bool {
	f.t.Helper()
	held, err := f.TakeTurn(f.t.Context(), run.ID, time.Hour)
	must(f.t, err)
	return held
}

// sending returns a run that has the turn, and one student to create.
func (f fixture) sending() *Run {
	f.t.Helper()
	run := f.plan(creation("S1"))
	if !f.takeTurn(run) {
		f.t.Fatal("the only running run was refused the turn")
	}
	return run
}

// change returns the run's first.
func (f fixture) change(run *Run) Change {
	f.t.Helper()
	changes, err := f.Changes(f.t.Context(), run.ID)
	must(f.t, err)
	return changes[0]
}

// task returns that of the run's first change.
func (f fixture) task(run *Run) *Task {
	f.t.Helper()
	tasks, err := f.Tasks(f.t.Context(), run.ID, []int64{f.change(run).SubjectID})
	must(f.t, err)
	return tasks[0]
}

func claim(task *Task) *Step {
	return &Step{Task: task, Claim: &record.Write{Slot: task.Changes[0].Slot}}
}

func (f fixture) commit(run *Run, step *Step) (won bool, err error) {
	winners, err := f.Commit(f.t.Context(), run, []*Step{step}, time.Minute)
	return len(winners) == 1, err
}

func (f fixture) mustWin(run *Run, step *Step) {
	f.t.Helper()
	if won, err := f.commit(run, step); !won || err != nil {
		f.t.Fatalf("commit: won %t, error %v; want it to win", won, err)
	}
}

func (f fixture) inFlight() int {
	f.t.Helper()
	writes, err := f.InFlight(f.t.Context())
	must(f.t, err)
	return len(writes)
}

// email returns S1's, as submitted up to a version.
func (f fixture) email(through int64) string {
	f.t.Helper()
	submitted, err := f.Submitted(f.t.Context(), nil, through)
	must(f.t, err)
	if v := submitted["S1"].Live(student("S1")); v != nil {
		return v.Reported["email"]
	}
	return ""
}

func (f fixture) answer(run *Run, verdict record.Verdict, selection record.Selection) Answer {
	f.t.Helper()
	answer := &Answer{Run: run.ID, Verdict: verdict, Selection: selection, By: "test"}
	must(f.t, f.RecordAnswer(f.t.Context(), answer))
	taken, err := f.TakeAnswer(f.t.Context(), run.ID, answer.ID, verdict, Now)
	must(f.t, err)
	return taken
}
