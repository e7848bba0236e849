package submit

import (
	"context"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// CodeFound marks a create that was not needed, since its root had appeared in the register.
const CodeFound record.Code = "adopted"

// LookAgain looks in the register for the roots that a run has yet to create, if it last looked
// more than maxAge ago. Staff may have entered one meanwhile, or the ledger may have been restored
// from a backup, and the register's own check for duplicates misses many.
func (s *Sender) LookAgain(ctx context.Context, run *ledger.Run, maxAge time.Duration) error {
	if s.Repeatable {
		return nil
	}
	subjectIDs, err := s.Ledger.Unobserved(ctx, run.ID, maxAge)
	if err != nil || len(subjectIDs) == 0 {
		return err
	}
	loaded, err := s.Ledger.Tasks(ctx, run.ID, subjectIDs)
	if err != nil {
		return err
	}
	var tasks []*task
	var doubts []Doubt
	for _, l := range loaded {
		t := newTask(l, run, s.Register)
		planned := s.Register.Changes(&t.Subject, run.Period)
		i := slices.IndexFunc(planned, func(c record.Change) bool { return c.Ref == t.Root && c.Write != nil && t.mayMake(&c) })
		if i >= 0 && t.Intent == nil && t.rootID() == "" && !t.staleness(planned)(t.Root) {
			tasks, doubts = append(tasks, t), append(doubts, Doubt{Write: planned[i].Write})
		}
	}
	links, err := s.Ledger.Links(ctx, nil)
	if err != nil {
		return err
	}
	outcomes, err := s.Register.ReadBack(ctx, doubts, links)
	if err != nil {
		return err
	}

	var found []*task
	for i, outcome := range outcomes {
		t := tasks[i]
		t.begin()
		switch {
		case outcome.Result == Confirmed:
			outcome.Code, outcome.Message = CodeFound, "The register already had it, so it was linked and not created."
			t.apply(doubts[i].Write, outcome)
		case len(outcome.Lookalikes) > 0:
			t.Terms.Lookalikes = outcome.Lookalikes
		default:
			continue
		}
		found = append(found, t)
	}
	if won, err := s.store(ctx, run, stepsOf(found)); err != nil || len(won) < len(found) {
		return err
	}
	return s.Ledger.MarkObserved(ctx, run.ID)
}
