package registertest

import (
	"errors"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/report"
)

// maxSteps turns a run that never ends into a failure.
const maxSteps = 500

// Outcome is a run once it has come to rest.
type Outcome struct {
	*ledger.Run
	Changes []record.Change
}

// Plan previews a whole run.
func (w *World) Plan() engine.Preview {
	w.T.Helper()
	w.Save()
	preview, err := w.Engine.Preview(w.T.Context(), record.Request{Period: Period}, false)
	w.Must(err)
	return preview
}

// Start records a run without doing any of it. A zero period means Period.
func (w *World) Start(request record.Request) string {
	w.T.Helper()
	w.Save()
	if request.Period == 0 {
		request.Period = Period
	}
	id, _, err := w.Engine.Ledger.StartRun(w.T.Context(), request, "test")
	w.Must(err)
	return id
}

// Run does a whole run, as far as it can go.
func (w *World) Run() Outcome {
	w.T.Helper()
	return w.Drive(w.Start(record.Request{}))
}

// Answer approves or rejects some of a run's proposals, and carries on with the run.
func (w *World) Answer(run string, verdict record.Verdict, selection record.Selection) Outcome {
	w.T.Helper()
	w.Save()
	answer := &ledger.Answer{Run: run, Verdict: verdict, Selection: selection, By: "test"}
	w.Must(w.Engine.Ledger.RecordAnswer(w.T.Context(), answer))
	_, err := w.Engine.Decide(w.T.Context(), run, engine.Signal{ID: answer.ID, Verdict: verdict, Recorded: true})
	w.Must(err)
	return w.Drive(run)
}

// Drive takes a run from wherever it is until it is no longer running, moving time on through each wait.
func (w *World) Drive(id string) Outcome {
	w.T.Helper()
	ctx := w.T.Context()
	for range maxSteps {
		progress, err := w.step(id)
		if stop := (*engine.Stop)(nil); errors.As(err, &stop) {
			progress, err = w.Engine.Halt(ctx, id, err)
		}
		w.Must(err)
		if progress.State != record.RunRunning {
			return w.Outcome(id)
		}
		if progress.Wait > 0 {
			w.Advance(progress.Wait)
		}
	}
	w.T.Fatalf("run %s has not come to rest after %d steps", id, maxSteps)
	return Outcome{}
}

// step does whatever the run needs next. Settle and Plan do nothing once it has a plan.
func (w *World) step(id string) (progress engine.Progress, err error) {
	ctx := w.T.Context()
	if progress, err = w.Engine.Settle(ctx, id); err != nil || progress.Queued || progress.Unknown > 0 {
		return progress, err
	}
	if progress, err = w.Engine.Plan(ctx, id); err != nil {
		return progress, err
	}
	if progress, err = w.Engine.Next(ctx, id); err != nil {
		return progress, err
	}
	for _, batch := range progress.Batches {
		if _, err := w.Engine.Submit(ctx, id, batch); err != nil {
			return progress, err
		}
	}
	if len(progress.Batches) > 0 || progress.Unknown > 0 {
		return progress, nil
	}
	progress, err = w.Engine.Reconcile(ctx, id)
	progress.Wait = 0
	return progress, err
}

// Outcome loads a run as it stands.
func (w *World) Outcome(id string) Outcome {
	w.T.Helper()
	run, err := w.Engine.Ledger.Run(w.T.Context(), id)
	w.Must(err)
	stored, err := w.Engine.Ledger.Changes(w.T.Context(), id)
	w.Must(err)
	outcome := Outcome{Run: run}
	for _, change := range stored {
		outcome.Changes = append(outcome.Changes, change.Change)
	}
	return outcome
}

// CheckInStep fails the test unless the sandbox equals the source and a new plan has nothing in it.
func (w *World) CheckInStep() {
	w.T.Helper()
	w.Must(sample.Check(w.Source, w.Sandbox.Trainees()))
	preview := w.Plan()
	for _, change := range preview.Changes {
		w.T.Errorf("still planned: %s %s of %s, %s %s", change.Kind, change.Entity, change.SID, change.State, change.Code)
	}
	for entity, counts := range preview.Counts {
		for status, n := range counts {
			if status != record.StatusUnchanged && n > 0 {
				w.T.Errorf("%d %s records are still %s", n, entity, status)
			}
		}
	}
}

// Report makes one of the period's reports afresh.
func (w *World) Report(period record.Period, topic string) *report.Document {
	w.T.Helper()
	w.Save()
	_, err := w.Engine.Reports(w.T.Context(), period)
	w.Must(err)
	document, err := w.Engine.LastReport(w.T.Context(), period, topic)
	w.Must(err)
	return document
}
