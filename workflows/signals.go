package workflows

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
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

// Payload is the optional payload of an approve or reject signal.
type Payload struct {
	record.Selection
	// Answer is set instead by `lodge approve` and `lodge reject`, which first record in the
	// ledger who decided what.
	Answer string `json:"answer,omitempty"`
}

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
			signal := decode(raw)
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

var opaqueID = regexp.MustCompile(`^[a-z0-9]{1,32}$`)

// decode is strict, because a payload read as empty would approve every delete.
func decode(raw converter.RawValue) engine.Signal {
	data := bytes.TrimSpace(raw.Payload().GetData())
	if len(data) == 0 {
		return engine.Signal{}
	}
	var payload Payload
	var keys map[string]json.RawMessage
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if json.Unmarshal(data, &keys) != nil || decoder.Decode(&payload) != nil || payload.Validate() != nil {
		return engine.Signal{Malformed: true}
	}

	// Each key that names things must name some: an empty list is not the same as no list.
	meant := 0
	for _, given := range []bool{len(payload.Changes) > 0, len(payload.Kinds) > 0, payload.Answer != "", keys["force"] != nil} {
		if given {
			meant++
		}
	}
	notID := func(id string) bool { return !opaqueID.MatchString(id) }
	if meant != len(keys) || slices.ContainsFunc(payload.Changes, notID) || payload.Answer != "" && (meant > 1 || notID(payload.Answer)) {
		return engine.Signal{Malformed: true}
	}
	return engine.Signal{ID: payload.Answer, Recorded: payload.Answer != "", Selection: payload.Selection}
}

// awaitSignal waits for any signal, or for the timeout unless that is zero.
func (r *run) awaitSignal(ctx workflow.Context, timeout time.Duration) error {
	r.show(ctx, r.status.Stage)
	arrived := func() bool {
		waiting := len(r.Inbox.Signals) + workflow.GetSignalChannel(ctx, SignalRetry).Len()
		for _, verdict := range verdicts {
			waiting += workflow.GetSignalChannel(ctx, string(verdict)).Len()
		}
		return waiting > 0 || r.Inbox.Retry
	}
	var err error
	if timeout > 0 {
		_, err = workflow.AwaitWithTimeout(ctx, timeout, arrived)
	} else {
		err = workflow.Await(ctx, arrived)
	}
	r.receive(ctx)
	if r.status.State != record.RunPaused {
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
		r.status.Refused = ""
		if decision.Refusal != "" {
			r.status.Refused = fmt.Sprintf("The last %s signal was refused: %s.", signal.Verdict, decision.Refusal)
			workflow.GetLogger(ctx).Warn("signal refused", "signal", signal.Verdict, "reason", decision.Refusal)
		}
		r.update(ctx, decision.Progress)
	}
	return nil
}
