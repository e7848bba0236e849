package engine

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// CodeSourceChanged marks an approved change that the source no longer calls for.
const CodeSourceChanged record.Code = "source_changed"

// Signal is an approve or reject signal, as a run received it.
type Signal struct {
	// ID names it in the ledger, so that it is acted on once.
	ID      string         `json:"id"`
	Verdict record.Verdict `json:"verdict"`
	// Recorded is set when a command has already stored the answer under that ID, with the
	// changes it names. Otherwise the signal brought its own selection.
	Recorded  bool             `json:"recorded,omitempty"`
	Selection record.Selection `json:"selection,omitzero"`
	// Seen is the number of the newest change that the run knew of when the signal arrived.
	Seen int64 `json:"seen"`
	// Malformed is set when its payload could not be decoded.
	Malformed bool `json:"malformed,omitempty"`
}

// Decision is what came of a signal.
type Decision struct {
	Progress
	// Covered counts the changes that it reached. Refusal says why it reached none.
	Covered int    `json:"covered"`
	Refusal string `json:"refusal,omitempty"`
}

// Decide applies a signal to the run's proposals.
func (e *Engine) Decide(ctx context.Context, id string, signal Signal) (decision Decision, err error) {
	seen := int64(math.MaxInt64)
	if !signal.Recorded {
		seen = signal.Seen
		answer := &ledger.Answer{ID: signal.ID, Run: id, Verdict: signal.Verdict, Selection: signal.Selection, By: "a Temporal signal"}
		if signal.Malformed {
			answer.Refusal = `its payload must be empty, or like {"changes": ["ID"], "kinds": ["delete"], "force": false}`
		}
		if err := e.Ledger.RecordAnswer(ctx, answer); err != nil {
			return decision, err
		}
	}
	answer, err := e.Ledger.TakeAnswer(ctx, id, signal.ID, signal.Verdict, seen)
	if errors.Is(err, ledger.ErrNoAnswer) {
		answer.Refusal, err = "it names no answer recorded for this run", nil
	}
	if err == nil && signal.Verdict == record.Reject {
		err = e.Ledger.ReopenBehind(ctx, id, answer.Covered)
	}
	decision.Covered, decision.Refusal = len(answer.Covered), answer.Refusal
	decision.Progress, err = e.withTotals(ctx, id, Progress{}, err)
	return decision, err
}

// releaseApproved makes approved changes ready if the source, as it is now, still calls for them.
func (e *Engine) releaseApproved(ctx context.Context, run *ledger.Run) error {
	approved, err := e.Ledger.Approved(ctx, run.ID)
	if err != nil || len(approved) == 0 {
		return err
	}
	extract, err := e.Extract(ctx, nil, run.Period)
	if stop := (*Stop)(nil); errors.As(err, &stop) {
		// Unlike a plan, an approval is worth keeping until the source can be read.
		stop.Kind = Pause
	}
	if err != nil {
		return err
	}
	now := map[string]*record.Subject{}
	subjectIDs := make([]int64, len(approved))
	for i := range approved {
		now[approved[i].SID], subjectIDs[i] = &record.Subject{}, approved[i].SubjectID
	}
	for _, r := range extract.Records {
		if s := now[r.SID]; s != nil {
			s.Records = append(s.Records, r)
		}
	}
	tasks, err := e.Ledger.Tasks(ctx, run.ID, subjectIDs)
	if err != nil {
		return err
	}

	var ready, overtaken []string
	for _, task := range tasks {
		for _, change := range task.Changes {
			switch {
			case change.State != record.StateApproved:
			case slices.Contains(extract.Sourced, change.Entity) &&
				stillWanted(e.Return.Schema().Table(change.Entity), &change.Change, &task.Subject, now[task.SID]):
				ready = append(ready, change.ID)
			default:
				overtaken = append(overtaken, change.ID)
			}
		}
	}
	return e.Ledger.Release(ctx, run.ID, ready, overtaken, CodeSourceChanged,
		"The source has changed since this was proposed, so it was not sent. The next run looks at it afresh.")
}

// stillWanted compares what a change rests on in the run's extract with the source now.
func stillWanted(table *record.Table, change *record.Change, then, now *record.Subject) bool {
	before, after := then.Record(change.Ref), now.Record(change.Ref)
	switch {
	case change.Kind == record.KindDelete:
		// A row that has turned up since may be this very record, corrected or in error.
		return !slices.ContainsFunc(now.Records, func(r record.Record) bool {
			return r.Entity == change.Entity && then.Record(r.Ref) == nil && (r.Ref == change.Ref || table.Resembles(change.Key, r.Values) || r.HasError())
		})
	case after == nil || after.HasError():
		return false
	case change.Kind.Irreversible():
		// Anything else that has changed has not been sent, and afterwards could not be.
		return sameSource(then, now)
	case change.Kind == record.KindCreate:
		// Its children go with it.
		return slices.EqualFunc(then.Records, now.Records, func(a, b record.Record) bool {
			return a.Ref == b.Ref && maps.Equal(a.Values, b.Values)
		})
	}
	return !slices.ContainsFunc(change.Fields, func(f record.FieldChange) bool { return before.Values[f.Field] != after.Values[f.Field] })
}

// sameSource reports whether the source has the same records for a subject as it had, with no new problem.
func sameSource(then, now *record.Subject) bool {
	for _, r := range then.Records {
		if r.Status != record.StatusDelete && now.Record(r.Ref) == nil {
			return false
		}
	}
	return !slices.ContainsFunc(now.Records, func(after record.Record) bool {
		before := then.Record(after.Ref)
		return before == nil || !maps.Equal(before.Values, after.Values) || slices.ContainsFunc(after.Problems, func(p record.Problem) bool {
			return !slices.ContainsFunc(before.Problems, func(known record.Problem) bool { return known.Code == p.Code && known.Field == p.Field })
		})
	})
}
