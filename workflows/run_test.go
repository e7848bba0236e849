package workflows

import (
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/workflow"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

// These tests cover timings that real servers cannot be made to produce on demand, or that would
// take minutes. The tests in e2e cover the rest.

// newEnvironment returns a workflow environment whose steps are answered by reply, given their names.
func newEnvironment(reply func(step string) engine.Progress, decide func(engine.Signal)) *testsuite.TestWorkflowEnvironment {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(quiet)
	env := suite.NewTestWorkflowEnvironment()
	for _, name := range []string{"Settle", "Plan", "Next", "Reconcile", "Resume"} {
		env.RegisterActivityWithOptions(func() (engine.Progress, error) { return reply(name), nil }, activity.RegisterOptions{Name: name})
	}
	env.RegisterActivityWithOptions(func(signal engine.Signal) (engine.Decision, error) {
		decide(signal)
		return engine.Decision{Progress: reply("Decide")}, nil
	}, activity.RegisterOptions{Name: "Decide"})
	return env
}

func TestASignalCrossesIntoAFreshHistoryWithWhatItHadSeen(t *testing.T) {
	var env *testsuite.TestWorkflowEnvironment
	env = newEnvironment(func(step string) engine.Progress {
		totals := &engine.Totals{Seen: 5, Changes: map[record.State]int{record.StateProposed: 2}}
		if step == "Next" {
			// It arrives during the last step of this history, which finds more changes.
			env.SignalWorkflow(string(record.Approve), nil)
			env.SetContinueAsNewSuggested(true)
			totals.Seen = 9
		}
		return engine.Progress{State: record.RunRunning, Totals: totals}
	}, func(engine.Signal) { t.Error("the signal was decided before the history ended") })
	env.ExecuteWorkflow(Run, Input{})

	var continued *workflow.ContinueAsNewError
	if !errors.As(env.GetWorkflowError(), &continued) {
		t.Fatalf("the workflow ended with %v", env.GetWorkflowError())
	}
	var input Input
	if err := converter.GetDefaultDataConverter().FromPayloads(continued.Input, &input); err != nil {
		t.Fatal(err)
	}
	if input.Inbox.Seen != 9 || input.Status.Changes[record.StateProposed] != 2 {
		t.Errorf("the fresh history starts with %+v, want what the old one knew", input)
	}

	var decided []engine.Signal
	env = newEnvironment(func(string) engine.Progress { return engine.Progress{State: record.RunCompleted} },
		func(signal engine.Signal) { decided = append(decided, signal) })
	env.ExecuteWorkflow(Run, input)
	if len(decided) != 1 || decided[0].Verdict != record.Approve || decided[0].Seen != 5 {
		t.Errorf("decided %+v, want one approval of changes up to 5", decided)
	}
}

func TestAfterAResetSignalsAtTheStartOfAContinuedHistoryCoverNothing(t *testing.T) {
	for reset, want := range map[bool]int64{false: 9, true: 0} {
		seen := int64(-1)
		env := newEnvironment(func(string) engine.Progress {
			return engine.Progress{State: record.RunCompleted, Totals: &engine.Totals{Seen: 9}}
		}, func(signal engine.Signal) { seen = signal.Seen })
		env.RegisterDelayedCallback(func() { env.SignalWorkflow(string(record.Approve), nil) }, 0)
		env.ExecuteWorkflow(func(ctx workflow.Context) (Status, error) {
			// A reset gives an execution a new ID, and leaves the original in its first event.
			info := workflow.GetInfo(ctx)
			if info.OriginalRunID = info.WorkflowExecution.RunID; reset {
				info.OriginalRunID = "earlier"
			}
			return Run(ctx, Input{Inbox: Inbox{Seen: 9}})
		})
		if seen != want {
			t.Errorf("reset %t: the signal covers changes up to %d, want %d", reset, seen, want)
		}
	}
}

func TestOnlyAnOutageResumesByItself(t *testing.T) {
	const retryAt = 24 * time.Hour
	for code, want := range map[record.Code]time.Duration{engine.CodeOutage: outageRetry, "unauthorized": retryAt} {
		progress := engine.Progress{State: record.RunPaused, Code: code}
		env := newEnvironment(func(step string) engine.Progress {
			if step == "Resume" {
				progress = engine.Progress{State: record.RunCompleted}
			}
			return progress
		}, nil)
		env.RegisterDelayedCallback(func() { env.SignalWorkflow(SignalRetry, nil) }, retryAt)
		began := env.Now()
		env.ExecuteWorkflow(Run, Input{})
		if got := env.Now().Sub(began).Round(time.Minute); env.GetWorkflowError() != nil || got != want {
			t.Errorf("%s: resumed after %s with %v, want after %s", code, got, env.GetWorkflowError(), want)
		}
	}
}

func TestAnUnknownOutcomeIsLookedAtSoonAndThenLessOften(t *testing.T) {
	for _, step := range []string{"Settle", "Next"} {
		looks := 0
		env := newEnvironment(func(called string) engine.Progress {
			if called == step && looks < 8 {
				looks++
				return engine.Progress{State: record.RunRunning, Unknown: 1, Wait: time.Hour}
			}
			return engine.Progress{State: record.RunCompleted}
		}, nil)
		var seconds []float64
		env.SetOnTimerScheduledListener(func(_ string, wait time.Duration) { seconds = append(seconds, wait.Seconds()) })
		env.ExecuteWorkflow(Run, Input{})
		if diff := cmp.Diff([]float64{1, 2, 4, 8, 16, 32, 60, 60}, seconds); diff != "" {
			t.Errorf("waits after %s (-want +got):\n%s", step, diff)
		}
	}
}
