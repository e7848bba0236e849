package submit

import (
	"context"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// noteAttempt has the ledger remember a repeatable write that had no answer, and returns the outcome
// that sends it again. Should the run end first, the next one knows not to trust submitted data.
func (s *Sender) noteAttempt(t *task, write *record.Write, outcome Outcome) Outcome {
	// A refusal may come with word that the register holds the write all the same.
	stored := outcome.Root != nil
	if !s.Repeatable || !stored && outcome.Result != Unknown {
		return outcome
	}
	t.step.Attempt = &ledger.Attempt{Digest: digest(write), Stored: stored, Again: outcome.Again, MayLandFor: s.Settle}
	if !stored && outcome.Throttled == nil {
		// An outage is not held against the record, but this is.
		outcome.Result = Absent
	}
	return outcome
}

// digest is the same for a write as built and as read from the ledger, which spells JSON's escapes its own way.
func digest(write *record.Write) string {
	body := write.Body.Clone()
	_ = body.Format() // one that is not JSON could not have been claimed
	return record.Fingerprint(string(body))
}

// release frees the repeatable writes of a worker that has died, once their claims have run out.
func (s *Sender) release(ctx context.Context, runID string, subjectIDs []int64) error {
	run, loaded, err := s.claimed(ctx, runID, subjectIDs)
	if err != nil {
		return err
	}
	var released []*task
	for _, l := range loaded {
		if l.Intent.Overdue >= 0 {
			t := newTask(l, run, s.Register)
			t.begin()
			t.apply(&l.Intent.Write, s.noteAttempt(t, &l.Intent.Write, Outcome{Result: Unknown}))
			released = append(released, t)
		}
	}
	_, err = s.store(ctx, run, stepsOf(released))
	return err
}
