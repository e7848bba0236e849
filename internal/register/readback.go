package register

import (
	"context"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/submit"
)

// ReadBack implements submit.Register. One list of their start cycles settles every new trainee.
// It asks for whole cycles, not for what changed since the attempt, as that would trust two clocks to agree.
func (s *session) ReadBack(ctx context.Context, doubts []submit.Doubt, links map[string]string) ([]submit.Outcome, error) {
	wanted := cycles{}
	for _, doubt := range doubts {
		if doubt.Write.RootID == "" {
			wanted.addStart(doubt.Write.Creates[0].Values)
		}
	}
	var listed trainees
	if err := s.listAll(ctx, wanted, &listed); err != nil {
		return nil, err
	}
	unlinked := slices.DeleteFunc(slices.Clone(listed.list), func(t *record.Remote) bool { return links[t.ID] != "" })

	outcomes := make([]submit.Outcome, len(doubts))
	for i, doubt := range doubts {
		write := doubt.Write
		if write.RootID == "" {
			created, lookalikes := plan.Created(write, unlinked)
			if outcomes[i] = (submit.Outcome{Result: submit.Absent, Lookalikes: lookalikes}); created != nil {
				outcomes[i] = echoed(write, created)
				unlinked = slices.DeleteFunc(unlinked, func(t *record.Remote) bool { return t == created })
			}
			continue
		}
		if !listed.has(write.RootID) {
			trainee, err := s.Read(ctx, write.RootID)
			if err != nil {
				return nil, err
			}
			if trainee == nil {
				outcomes[i] = submit.Outcome{Result: submit.Absent}
				continue
			}
			listed.add(trainee)
		}
		outcomes[i] = lookIn(listed.list[listed.index[write.RootID]], doubt)
	}
	return outcomes, nil
}

// lookIn looks for a write to an existing trainee.
func lookIn(trainee *record.Remote, doubt submit.Doubt) submit.Outcome {
	write := doubt.Write
	if write.Kind == record.KindDelete {
		if trainee.Find(write.RemoteID) == nil {
			return deleted(write, trainee)
		}
	} else if write.Kind.Irreversible() {
		if plan.OutcomeLanded(write, trainee) {
			return outcomeAccepted(write, trainee)
		}
	} else if held := plan.Landed(write, trainee, doubt.Final); held != nil {
		outcome := echoed(write, held)
		outcome.Root = trainee
		return outcome
	}
	return submit.Outcome{Result: submit.Absent, Root: trainee}
}
