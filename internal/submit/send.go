package submit

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// Submit makes the run's ready changes to the given subjects, in rounds of one write each. It
// returns when each subject is finished, has a write whose outcome is unknown, or has been taken
// over by another attempt. It is safe to call again at any moment, even while still running.
func (s *Sender) Submit(ctx context.Context, run *ledger.Run, subjectIDs []int64) error {
	loaded, err := s.Ledger.Tasks(ctx, run.ID, subjectIDs)
	if err != nil {
		return err
	}
	var tasks []*task
	for _, t := range loaded {
		if t.Intent == nil {
			tasks = append(tasks, newTask(t, run, s.Register))
		}
	}
	if err := s.checkAdoptions(ctx, tasks); err != nil {
		return err
	}
	for len(tasks) > 0 && err == nil {
		tasks, err = s.round(ctx, run, tasks)
	}
	return err
}

// round claims, sends and records one write for each task, and returns the tasks that have more to do.
func (s *Sender) round(ctx context.Context, run *ledger.Run, tasks []*task) ([]*task, error) {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, t := range tasks {
		group.Go(func() error { return s.prepare(groupCtx, t) })
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}

	// Taken before the claim, so our deadline is never later than the ledger's.
	launchBy := time.Now().Add(s.launchWindow())
	won, err := s.store(ctx, run, stepsOf(tasks))
	if err != nil {
		return nil, err
	}
	claimed := slices.DeleteFunc(tasks, func(t *task) bool { return t.step.Claim == nil || !slices.Contains(won, t.step) })

	outcomes := s.sendAll(ctx, claimed, launchBy)

	var answered []*task
	var unanswered []*ledger.Change
	var stop error
	misses := 0
	for i, t := range claimed {
		outcome := outcomes[i]
		if outcome.Throttled != nil {
			if t.throttles++; t.throttles >= maxThrottles {
				outcome.Stop = outcome.Throttled
			}
		} else if outcome.Result != NotSent {
			t.throttles = 0
		}
		stop = cmp.Or(stop, outcome.Stop)
		if outcome.Found {
			outcome = s.checkFound(ctx, outcome)
		}
		write := t.step.Claim
		row := t.row(write.Slot)
		if outcome.Result == Unknown && !s.Repeatable {
			unanswered = append(unanswered, row)
			continue
		}
		t.begin()
		if outcome = s.noteAttempt(t, write, outcome); s.Repeatable && outcome.Result == Absent {
			misses++
		}
		if outcome.Result == Absent {
			row.Attempts++
		}
		t.apply(write, outcome)
		// Finishing here, where that needs no read, spares most subjects a third transaction.
		t.step.Done = !t.ReadAt.IsZero() && t.advance() == nil
		answered = append(answered, t)
	}
	if won, err = s.store(ctx, run, stepsOf(answered)); err != nil {
		return nil, err
	}
	stop = cmp.Or(stop, s.Ledger.CountAttempts(ctx, run.ID, unanswered))
	if stop == nil && misses == len(answered) {
		stop = s.countMisses(ctx, run.ID, misses)
	}
	return slices.DeleteFunc(answered, func(t *task) bool { return t.step.Done || !slices.Contains(won, t.step) }), cmp.Or(stop, ctx.Err())
}

// prepare works out the task's next step. If that is a write, it is built from a recent read of
// the register and has its share of the rate limit.
func (s *Sender) prepare(ctx context.Context, t *task) (err error) {
	leave, err := s.Budget.Queue(ctx)
	if err != nil {
		return err
	}
	defer leave()
	t.begin()
	permitted := false
	for outdated := t.ReadAt.IsZero(); ; outdated = true {
		if outdated {
			if err := s.read(ctx, t); err != nil {
				return err
			}
		}
		change := t.advance()
		if change == nil {
			t.step.Done = true
			return nil
		}
		if !permitted && t.readWithin(rereadAge) {
			if t.permitLapses, err = s.Budget.Reserve(ctx); err != nil {
				return err
			}
			permitted = true
		}
		if t.readWithin(rereadAge) {
			t.claim(change)
			return nil
		}
	}
}

func (s *Sender) read(ctx context.Context, t *task) (err error) {
	t.Remote = nil
	if id := t.rootID(); id != "" {
		t.Remote, err = s.Register.Read(ctx, id)
	}
	// Counted from the reply, since most of a slow read is its wait for the rate limit.
	t.ReadAt = time.Now()
	return err
}

// sendAll sends each claimed write that can still start in time. Once started, a write is not
// interrupted by ctx: abandoning it would only turn a known outcome into an unknown one.
func (s *Sender) sendAll(ctx context.Context, tasks []*task, launchBy time.Time) []Outcome {
	outcomes := make([]Outcome, len(tasks))
	var stopped atomic.Bool
	var group errgroup.Group
	group.SetLimit(parallelRequests)
	for i, t := range tasks {
		group.Go(func() error {
			now := time.Now()
			late := passed(launchBy, now) || !t.permitLapses.IsZero() && passed(t.permitLapses, now)
			if late || !t.readWithin(MaxReadAge) || ctx.Err() != nil || stopped.Load() || s.Budget.Blocked() > 0 {
				outcomes[i] = Outcome{Result: NotSent}
				return nil
			}
			sendCtx, cancel := context.WithDeadline(context.WithoutCancel(ctx), now.Add(s.Timeout))
			defer cancel()
			if outcomes[i] = s.Register.Send(sendCtx, t.step.Claim); outcomes[i].Stop != nil {
				stopped.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // the functions above return no error
	return outcomes
}

// passed asks both clocks, as the monotonic one stands still while a machine is suspended.
func passed(deadline, now time.Time) bool {
	return now.After(deadline) || now.Round(0).After(deadline.Round(0))
}

// Expired reports whether the context's deadline has passed. A process that was frozen can run for
// a moment before its timers fire, so Send must ask this just before it writes, not ctx.Err.
func Expired(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && passed(deadline, time.Now())
}

// checkAdoptions holds any subject whose planned root has been linked to another since.
func (s *Sender) checkAdoptions(ctx context.Context, tasks []*task) error {
	var ids []string
	for _, t := range tasks {
		if t.Terms.Adopt != "" {
			ids = append(ids, t.Terms.Adopt)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	owners, err := s.Ledger.Links(ctx, ids)
	for _, t := range tasks {
		if owner := owners[t.Terms.Adopt]; owner != "" && owner != t.SID {
			t.Terms.Lookalikes = []record.Lookalike{taken(t.Terms.Adopt, owner)}
			t.Terms.Adopt, t.Remote = "", nil
		}
	}
	return err
}

// checkFound does the same for a root that the register offered in answer to a create.
func (s *Sender) checkFound(ctx context.Context, outcome Outcome) Outcome {
	owners, err := s.Ledger.Links(ctx, []string{outcome.Root.ID})
	if err != nil {
		return Outcome{Result: Absent}
	}
	if owner := owners[outcome.Root.ID]; owner != "" {
		return Outcome{Result: Absent, Lookalikes: []record.Lookalike{taken(outcome.Root.ID, owner)}}
	}
	return outcome
}

func taken(remoteID, owner string) record.Lookalike {
	return record.Lookalike{RemoteID: remoteID, SID: owner, Shares: "identifiers"}
}

func stepsOf(tasks []*task) []*ledger.Step {
	steps := make([]*ledger.Step, len(tasks))
	for i, t := range tasks {
		steps[i] = t.step
	}
	return steps
}
