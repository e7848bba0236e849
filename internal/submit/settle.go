package submit

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/ledger"
)

// ErrStalled reports a register that can be read, but on which no write takes effect.
var ErrStalled = errors.New("the register can be read, but none of the latest writes has taken effect; a worker tries again every five minutes")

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
	due := func(w ledger.InFlight) bool { return w.Overdue >= s.Settle }
	if slices.ContainsFunc(writes, func(w ledger.InFlight) bool { return due(w) || eager && !w.LookedFor }) {
		byRun := map[string][]int64{}
		for _, w := range writes {
			if due(w) || !w.LookedFor {
				byRun[w.Run] = append(byRun[w.Run], w.SubjectID)
			}
		}
		for run, subjectIDs := range byRun {
			if err := s.readBack(ctx, run, subjectIDs); err != nil {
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
		left.Wait = max(s.Settle-first.Overdue, 0) + s.launchWindow()/2
	}
	return left, nil
}

func (s *Sender) readBack(ctx context.Context, runID string, subjectIDs []int64) error {
	run, err := s.Ledger.Run(ctx, runID)
	if err != nil {
		return err
	}
	// Whether a read is final is decided here, before it begins.
	loaded, err := s.Ledger.Tasks(ctx, runID, subjectIDs)
	if err != nil {
		return err
	}
	loaded = slices.DeleteFunc(loaded, func(t *ledger.Task) bool { return t.Intent == nil || t.Intent.Run != runID })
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
	if err := s.Ledger.MarkLookedFor(ctx, notFound); err != nil || misses == 0 {
		return err
	}
	stalled, err := s.Ledger.CountMisses(ctx, runID, misses, maxMisses)
	if stalled {
		return ErrStalled
	}
	return err
}
