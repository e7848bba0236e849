package workflows

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

// QueryStatus is the query that returns a run's Status, and the memo that holds it.
const QueryStatus = "status"

// The search attributes of a run. Stage holds its stage while it is running, and otherwise its state.
// The embedded server creates them by the same names, and a test in e2e searches by all four.
var (
	KeyInstitution = temporal.NewSearchAttributeKeyKeyword("LodgeInstitution")
	KeyReturn      = temporal.NewSearchAttributeKeyKeyword("LodgeReturn")
	KeyPeriod      = temporal.NewSearchAttributeKeyKeyword("LodgePeriod")
	KeyStage       = temporal.NewSearchAttributeKeyKeyword("LodgeStage")
)

// Status is what Temporal shows of a run.
type Status struct {
	State record.RunState `json:"state"`
	Stage record.Stage    `json:"stage,omitempty"`
	// Code says why it is paused or has failed.
	Code    record.Code          `json:"code,omitempty"`
	Records record.Counts        `json:"records,omitempty"`
	Changes map[record.State]int `json:"changes,omitempty"`
	// Refused explains the last signal, if it was refused.
	Refused string `json:"refused,omitempty"`
}

// update takes in a step's result.
func (r *run) update(ctx workflow.Context, progress engine.Progress) {
	r.receive(ctx)
	r.Status.State, r.Status.Code = progress.State, progress.Code
	if totals := progress.Totals; totals != nil {
		r.Status.Records, r.Status.Changes, r.Inbox.Seen = totals.Records, totals.Changes, totals.Seen
	}
}

// show publishes the status, if it has changed. The memo can be read while no worker is running.
func (r *run) show(ctx workflow.Context, stage record.Stage) {
	r.Status.Stage = stage
	if state := r.Status.State; state != "" && state != record.RunRunning {
		r.Status.Stage = record.Stage(state)
	}
	details := r.Status.markdown()
	if details == r.shown {
		return
	}
	r.shown = details
	workflow.SetCurrentDetails(ctx, details)
	err := workflow.UpsertMemo(ctx, map[string]any{QueryStatus: r.Status})
	if err == nil && r.Searchable {
		err = workflow.UpsertTypedSearchAttributes(ctx, KeyStage.ValueSet(string(r.Status.Stage)))
	}
	if err != nil {
		workflow.GetLogger(ctx).Warn("status not published", "error", err)
	}
}

func (s Status) markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "**%s** %s\n\n", s.Stage, s.Code)
	for _, entity := range slices.Sorted(maps.Keys(s.Records)) {
		fmt.Fprintf(&text, "- %s: %s\n", entity, counted(s.Records[entity]))
	}
	if len(s.Changes) > 0 {
		fmt.Fprintf(&text, "- changes: %s\n", counted(s.Changes))
	}
	if s.State == record.RunAwaitingApproval {
		text.WriteString("\nSend the signal `approve` or `reject`. With no payload it covers the deletes that are not flagged.\n")
	}
	if s.State == record.RunPaused {
		text.WriteString("\n`lodge status` gives the cause. Put it right, then send the signal `retry`.\n")
	}
	return text.String() + "\n" + s.Refused
}

func counted[K ~string](counts map[K]int) string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[key], key))
		}
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
