package submit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/ledger"
)

// ErrStalled reports a register that can be reached, but on which no write takes effect.
var ErrStalled = errors.New("none of the latest writes is known to have taken effect; a worker tries again every five minutes")

// Unsettled describes the writes whose outcome is still unknown.
type Unsettled struct {
	Count int
	// Wait is how long until the first of them can be called absent.
	Wait time.Duration
}

// SettleWrites reads the register back for writes whose outcome is unknown, whichever run sent
// them. One that is there is confirmed. One that is not is released to be sent again, but only if
// the read began Settle after its deadline.
//
// To spare requests, it reads only once a write has waited that long, or if eager is set and a
// write has not been looked for yet.
func (s *Sender) SettleWrites(ctx context.Context, eager bool) (Unsettled, error) {
	writes, err := s.Ledger.InFlight(ctx)
	if err != nil {
		return Unsettled{}, err
	}
	// A write that can be repeated waits only for its claim to run out.
	settle, look := s.Settle, s.readBack
	if s.Repeatable {
		settle, look, eager = 0, s.release, false
	}
	due := func(w ledger.InFlight) bool { return w.Overdue >= settle }
	if slices.ContainsFunc(writes, func(w ledger.InFlight) bool { return due(w) || eager && !w.LookedFor }) {
		byRun := map[string][]int64{}
		for _, w := range writes {
			if due(w) || !w.LookedFor {
				byRun[w.Run] = append(byRun[w.Run], w.SubjectID)
			}
		}
		for run, subjectIDs := range byRun {
			if err := look(ctx, run, subjectIDs); err != nil {
				return Unsettled{}, err
			}
		}
		if writes, err = s.Ledger.InFlight(ctx); err != nil {
			return Unsettled{}, err
		}
	}

	left := Unsettled{Count: len(writes)}
	if len(writes) > 0 {
		// Writes sent close together are worth one read.
		first := slices.MaxFunc(writes, func(a, b ledger.InFlight) int { return int(a.Overdue - b.Overdue) })
		left.Wait = max(settle-first.Overdue, 0) + s.launchWindow()/2
	}
	return left, nil
}

// claimed loads those of the subjects that a run has a write in flight for.
func (s *Sender) claimed(ctx context.Context, runID string, subjectIDs []int64) (*ledger.Run, []*ledger.Task, error) {
	run, err := s.Ledger.Run(ctx, runID)
	if err != nil {
		return nil, nil, err
	}
	loaded, err := s.Ledger.Tasks(ctx, runID, subjectIDs)
	return run, slices.DeleteFunc(loaded, func(t *ledger.Task) bool { return t.Intent == nil || t.Intent.Run != runID }), err
}

func (s *Sender) readBack(ctx context.Context, runID string, subjectIDs []int64) error {
	// Whether a read is final is decided here, before it begins.
	run, loaded, err := s.claimed(ctx, runID, subjectIDs)
	if err != nil {
		return err
	}
	doubts := make([]Doubt, len(loaded))
	for i, t := range loaded {
		doubts[i] = Doubt{Write: &t.Intent.Write, Final: t.Intent.Overdue >= s.Settle}
	}
	links, err := s.Ledger.Links(ctx, nil)
	if err != nil {
		return err
	}
	began := time.Now()
	outcomes, err := s.Register.ReadBack(ctx, doubts, links)
	if err != nil {
		return err
	}

	var settled []*task
	var notFound []int64
	misses := 0
	for i, outcome := range outcomes {
		if outcome.Result == Absent && !doubts[i].Final {
			notFound = append(notFound, loaded[i].ID)
			continue
		}
		if outcome.Result == Absent {
			misses++
		}
		t := newTask(loaded[i], run, s.Register)
		t.begin()
		t.apply(doubts[i].Write, outcome)
		if !t.ReadAt.IsZero() {
			t.ReadAt = began
		}
		settled = append(settled, t)
	}
	if _, err := s.store(ctx, run, stepsOf(settled)); err != nil {
		return err
	}
	if err := s.Ledger.MarkLookedFor(ctx, notFound); err != nil {
		return err
	}
	return s.countMisses(ctx, runID, misses)
}

// countMisses returns ErrStalled once too many writes in a row have come to nothing.
func (s *Sender) countMisses(ctx context.Context, runID string, misses int) error {
	if misses == 0 {
		return nil
	}
	stalled, err := s.Ledger.CountMisses(ctx, runID, misses, maxMisses)
	if stalled {
		return ErrStalled
	}
	return err
}
