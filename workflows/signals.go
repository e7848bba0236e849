package workflows

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

// SignalRetry sets a paused run going. The other two signals are record.Approve and record.Reject.
const SignalRetry = "retry"

var verdicts = []record.Verdict{record.Approve, record.Reject}

// Inbox is what a run has been told and has not yet acted on.
type Inbox struct {
	Signals []engine.Signal `json:"signals,omitempty"`
	Retry   bool            `json:"retry,omitempty"`
	// Seen is the number of the newest change that the workflow has heard of.
	Seen int64 `json:"seen,omitempty"`
}

// receive empties the signal channels into the inbox. It runs before Seen moves on, so a signal
// covers only proposals that existed when it arrived. That matters because Temporal holds signals
// that come early, and after a reset delivers old ones again.
func (r *run) receive(ctx workflow.Context) {
	// A rejection that arrives together with an approval goes first, as it can be taken back.
	for _, verdict := range slices.Backward(verdicts) {
		channel := workflow.GetSignalChannel(ctx, string(verdict))
		for {
			var raw converter.RawValue
			if !channel.ReceiveAsync(&raw) {
				break
			}
			r.received++
			signal := decode(raw.Payload().GetData())
			signal.Verdict, signal.Seen = verdict, r.Inbox.Seen
			if !signal.Recorded {
				signal.ID = fmt.Sprintf("%s-%d", workflow.GetInfo(ctx).WorkflowExecution.RunID, r.received)
			}
			r.Inbox.Signals = append(r.Inbox.Signals, signal)
		}
	}
	for workflow.GetSignalChannel(ctx, SignalRetry).ReceiveAsync(new(converter.RawValue)) {
		r.Inbox.Retry = true
	}
}

// awaitSignal waits for any signal, or for the timeout unless that is zero.
func (r *run) awaitSignal(ctx workflow.Context, timeout time.Duration) error {
	r.show(ctx, r.Status.Stage)
	arrived := func() bool {
		waiting := len(r.Inbox.Signals) + workflow.GetSignalChannel(ctx, SignalRetry).Len()
		for _, verdict := range verdicts {
			waiting += workflow.GetSignalChannel(ctx, string(verdict)).Len()
		}
		return waiting > 0 || r.Inbox.Retry
	}
	var err error
	if timeout > 0 && !arrived() {
		// The SDK would leave the timer running, and the UI would show it as pending for a fortnight.
		timed, stopTimer := workflow.WithCancel(ctx)
		_, err = workflow.AwaitWithTimeout(timed, timeout, arrived)
		stopTimer()
	} else {
		err = workflow.Await(ctx, arrived)
	}
	r.receive(ctx)
	if r.Status.State != record.RunPaused {
		r.Inbox.Retry = false // it has done its job, which was to make the run look again
	}
	return err
}

// decide acts on the verdicts in the inbox. One that is refused shows in the run's status.
func (r *run) decide(ctx workflow.Context) error {
	for r.receive(ctx); len(r.Inbox.Signals) > 0; {
		signal := r.Inbox.Signals[0]
		var decision engine.Decision
		if err := workflow.ExecuteActivity(ctx, steps.Decide, signal).Get(ctx, &decision); err != nil {
			return err
		}
		r.Inbox.Signals = r.Inbox.Signals[1:]
		r.Status.Refused = ""
		if decision.Refusal != "" {
			r.Status.Refused = fmt.Sprintf("The last %s signal was refused: %s.", signal.Verdict, decision.Refusal)
			workflow.GetLogger(ctx).Warn("signal refused", "signal", signal.Verdict, "reason", decision.Refusal)
		}
		r.update(ctx, decision.Progress)
	}
	return nil
}
