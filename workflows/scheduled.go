package workflows

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/lodge/lodge/activities"
	"github.com/lodge/lodge/internal/record"
)

// Timetable is a schedule's terms, which it passes to each firing.
type Timetable struct {
	Period record.Period    `json:"period,omitzero"`
	At     record.TimeOfDay `json:"at"`
	// FromSettings is set if the schedule setting made it, and so may change or remove it.
	FromSettings bool `json:"from_settings"`
}

// keyScheduledFor is set by Temporal on every workflow that a schedule starts.
var keyScheduledFor = temporal.NewSearchAttributeKeyTime("TemporalScheduledStartTime")

// ScheduledStart is what a schedule fires. It starts a run as a workflow of its own, and ends.
// Were the run itself the schedule's action, one that waited for approval would block the next.
func ScheduledStart(ctx workflow.Context, timetable Timetable) (started activities.Started, err error) {
	night := activities.Night{Period: timetable.Period, Due: workflow.GetInfo(ctx).WorkflowStartTime}
	if due, ok := workflow.GetTypedSearchAttributes(ctx).GetTime(keyScheduledFor); ok {
		night.Due = due
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		// This bounds a source query that never ends, which would hold up every later night.
		StartToCloseTimeout: 2 * time.Hour,
		HeartbeatTimeout:    activities.HeartbeatTimeout,
		RetryPolicy:         &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: time.Minute},
	})
	var scheduled *activities.Scheduled
	if err := workflow.ExecuteActivity(ctx, scheduled.StartRun, night).Get(ctx, &started); err != nil || started.Code == "" {
		return started, err
	}
	return started, temporal.NewNonRetryableApplicationError("the run failed; `lodge status "+started.Run+"` gives the cause", string(started.Code), nil)
}
