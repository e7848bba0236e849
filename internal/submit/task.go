package submit

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// A task follows one subject through its changes. The stored plan says what may be done; planning
// the subject again before each write says what still needs doing, and how.
type task struct {
	*ledger.Task
	run      *ledger.Run
	register Register
	// step gathers what has happened since the last commit.
	step *ledger.Step
	// permitLapses is when its share of the rate limit is no longer good. It is zero with no limit.
	permitLapses time.Time
	// throttles counts the times in a row that the register has asked it to wait.
	throttles int
}

func newTask(t *ledger.Task, run *ledger.Run, register Register) *task {
	return &task{Task: t, run: run, register: register}
}

func (t *task) begin() { t.step = &ledger.Step{Task: t.Task} }

func (t *task) rootID() string {
	if root := t.Submitted.Live(t.Root); root != nil {
		return root.RemoteID
	}
	return t.Terms.Adopt
}

// readWithin reports whether the register's copy is that recent, or there is none to read.
func (t *task) readWithin(age time.Duration) bool {
	return t.rootID() == "" || !passed(t.ReadAt.Add(age), time.Now())
}

// advance makes the changes that cost no request, and returns the next that needs one. If there
// is none, it gives every change of the subject its final state and returns nil.
func (t *task) advance() *record.Change {
	for {
		planned := t.plan()
		stale := t.staleness(planned)
		i := slices.IndexFunc(planned, func(c record.Change) bool { return !stale(c.Ref) && t.mayMake(&c) })
		if i < 0 {
			t.conclude(planned, stale)
			return nil
		}
		change := &planned[i]
		if change.Write != nil {
			return change
		}
		row := t.rowFor(change)
		t.submit(change.Versions, row)
		if row.State != record.StateConfirmed && row.State != record.StateRefused {
			row.RemoteID = change.RemoteID
			t.move(row, record.StateConfirmed, change.Code, change.Message)
		}
	}
}

// staleness says which records someone else has changed since the run's plan was made. The
// run's extract is older than that change, so acting on it could undo it.
func (t *task) staleness(planned []record.Change) func(record.Ref) bool {
	var stale []record.Ref
	for _, v := range t.Submitted {
		if v.ID > t.run.Through && v.Run != t.run.ID {
			stale = append(stale, v.Ref)
		}
	}
	// Later changes were planned as if those that cost no request had been made.
	everything := false
	for _, c := range planned {
		if slices.ContainsFunc(c.Versions, func(v record.Version) bool { return slices.Contains(stale, v.Ref) }) {
			stale = append(stale, c.Ref)
			everything = everything || c.Ref == t.Root && c.Kind == record.KindAdopt
		}
	}
	return func(ref record.Ref) bool { return everything || slices.Contains(stale, ref) }
}

// mayMake is the one gate on sending: a proposal passes only with an approval of this very content.
func (t *task) mayMake(change *record.Change) bool {
	if change.Write == nil {
		return len(change.Versions) > 0
	}
	row := t.row(change.Slot)
	if change.State == record.StateProposed {
		return row != nil && row.State == record.StateReady && row.Approved && row.Content == change.Fingerprint()
	}
	return row == nil || row.State == record.StateReady || row.State == record.StateHeld
}

// conclude brings the stored changes into line with a plan that has nothing left to send.
func (t *task) conclude(planned []record.Change, stale func(record.Ref) bool) {
	t.liftHolds(planned, stale)
	for _, row := range t.Changes {
		waiting := row.State.Waiting()
		i := slices.IndexFunc(planned, func(c record.Change) bool { return c.Slot == row.Slot })
		switch {
		case !waiting && row.State != record.StateHeld:
		case stale(row.Ref):
			t.move(row, record.StateStale, CodeStale, "Another run or a decision has changed this record since. The next run looks at it afresh.")
		case i >= 0 && planned[i].State == record.StateHeld:
			row.Fields = planned[i].Fields
			t.move(row, record.StateHeld, planned[i].Code, planned[i].Message)
		case i >= 0 && planned[i].Nested:
			t.move(row, record.StateHeld, CodeWithParent, fmt.Sprintf("It goes with its %s, which was not sent.", t.Root.Entity))
		case waiting && (i < 0 || planned[i].Fingerprint() != row.Content):
			t.move(row, record.StateStale, CodeStale, "The register's copy has changed since this was planned. The next run looks at it afresh.")
		case row.State == record.StateReady && row.Content != "" && !row.Approved:
			// It was rejected through another run while a write for it was in flight.
			t.move(row, record.StateRejected, planned[i].Code, planned[i].Message)
		}
	}
	for i := range planned {
		if c := &planned[i]; c.State != record.StateReady && !stale(c.Ref) {
			t.rowFor(c)
		}
	}
}

func (t *task) claim(change *record.Change) {
	row := t.rowFor(change)
	row.Fields = change.Fields
	t.move(row, record.StateSending, "", "")
	t.step.Claim = change.Write
}

// apply takes in the known outcome of the write that was in flight.
func (t *task) apply(write *record.Write, outcome Outcome) {
	row := t.row(write.Slot)
	t.submit(outcome.Versions, row)
	t.step.Found = outcome.Found
	switch {
	case outcome.Root != nil:
		t.Remote, t.ReadAt = outcome.Root, time.Now()
	case outcome.Child != nil && t.Remote != nil:
		t.Remote = t.Remote.WithChild(*outcome.Child)
	case outcome.Result == Absent:
		t.ReadAt = time.Time{}
	}

	switch outcome.Result {
	case Confirmed:
		for _, version := range outcome.Versions {
			if made := t.row(record.Slot{Ref: version.Ref, Kind: write.Kind, Part: write.Part}); made != nil {
				made.RemoteID = version.RemoteID
				t.move(made, record.StateConfirmed, outcome.Code, outcome.Message)
			}
		}
	case Refused:
		row.Problems = outcome.Problems
		t.move(row, record.StateRefused, outcome.Code, outcome.Message)
	case Absent:
		t.Terms.Lookalikes = append(t.Terms.Lookalikes, outcome.Lookalikes...)
		if row.Attempts >= maxAttempts {
			t.move(row, record.StateRefused, CodeNoAnswer, cmp.Or(outcome.Message,
				fmt.Sprintf("It was sent %d times and never took effect. The next run tries again.", row.Attempts)))
			return
		}
		fallthrough
	case NotSent, Unknown:
		t.move(row, record.StateReady, row.Code, row.Message)
	}
}

// submit adds the versions that a change has led to. A record that travelled in it has a change of its own.
func (t *task) submit(versions []record.Version, row *ledger.Change) {
	for _, version := range versions {
		version.ID, version.Run = 0, t.run.ID
		if row != nil {
			version.Change = cmp.Or(t.row(record.Slot{Ref: version.Ref, Kind: row.Kind, Part: row.Part}), row).ID
		}
		t.Submitted = t.Submitted.With(version)
		t.step.Versions = append(t.step.Versions, version)
	}
}

func (t *task) row(slot record.Slot) *ledger.Change {
	if i := slices.IndexFunc(t.Changes, func(c *ledger.Change) bool { return c.Slot == slot }); i >= 0 {
		return t.Changes[i]
	}
	return nil
}

// rowFor returns the change's stored row, adding one for a change that the plan could not
// foresee, such as a value that a create did not keep.
func (t *task) rowFor(change *record.Change) *ledger.Change {
	row := t.row(change.Slot)
	if row == nil {
		row = ledger.NewChange(*change, t.ID)
		t.Changes, t.step.Changes = append(t.Changes, row), append(t.step.Changes, row)
	}
	return row
}

func (t *task) move(row *ledger.Change, state record.State, code record.Code, message string) {
	row.State, row.Code, row.Message = state, code, message
	if !slices.Contains(t.step.Changes, row) {
		t.step.Changes = append(t.step.Changes, row)
	}
}
