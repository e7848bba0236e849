package submit

import (
	"slices"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// plan plans the subject as it stands. An irreversible change is held while any other is left,
// which only the sender can know: one that was ready may have been refused, or gone stale.
func (t *task) plan() []record.Change {
	t.Terms.Rejected = nil
	for _, row := range t.Changes {
		if row.State == record.StateRejected {
			t.Terms.Rejected = append(t.Terms.Rejected, row.Slot)
		}
	}
	planned := t.register.Changes(&t.Subject, t.run.Period)
	for i := range planned {
		c := &planned[i]
		if c.Kind.Irreversible() && c.Write != nil &&
			slices.ContainsFunc(planned, func(other record.Change) bool { return other.Slot != c.Slot && t.isLeft(other.Slot) }) {
			c.State, c.Code, c.Write = record.StateHeld, record.CodeUnsent, nil
			c.Message = "It goes last, and another change for this " + string(t.Root.Entity) + " was not made. It is looked at again once that one is."
		}
	}
	return planned
}

// isLeft reports whether a planned change has yet to be made or turned down. A run that does not
// compare plans its updates again however often they are made.
func (t *task) isLeft(slot record.Slot) bool {
	row := t.row(slot)
	return row == nil || row.State != record.StateRejected && (row.State != record.StateConfirmed || !t.Terms.Resend)
}

// liftHolds removes the rows of irreversible changes that are held no longer. One that is now
// proposed gets a new row, with a number that no earlier approval of its kind can cover.
func (t *task) liftHolds(planned []record.Change, stale func(record.Ref) bool) {
	t.Changes = slices.DeleteFunc(t.Changes, func(row *ledger.Change) bool {
		lifted := row.Kind.Irreversible() && row.State == record.StateHeld && !stale(row.Ref) &&
			!slices.ContainsFunc(planned, func(c record.Change) bool { return c.Slot == row.Slot && c.State == record.StateHeld })
		if lifted {
			t.step.Removed = append(t.step.Removed, row.ID)
		}
		return lifted
	})
}
