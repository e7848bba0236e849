package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/workflows"
)

// Schedule is one period's Temporal Schedule.
type Schedule struct {
	workflows.Timetable
	// It fires between these times. With a zero Opens it is open at once, and with a zero Closes it never ends.
	Opens  time.Time `json:"opens,omitzero"`
	Closes time.Time `json:"closes,omitzero"`
	Paused bool      `json:"paused"`
	// Next is when it next fires, and zero if it is paused or has closed.
	Next time.Time `json:"next,omitzero"`

	// waiting are the workflows of firings that no worker has taken yet.
	waiting []client.ScheduleWorkflowExecution
}

// ScheduleQueue is where schedules fire. Only workers that stay up listen there, so that a missed
// night is never taken up by `lodge run` or `lodge approve`, to supersede the very run they are on.
func (c *Client) ScheduleQueue() string { return c.TaskQueue() + "/schedules" }

func (c *Client) scheduleID(period record.Period) string {
	return fmt.Sprintf("lodge-%s-%s%s", c.options.Institution, c.options.Return, period.After("-"))
}

func (c *Client) schedule(ctx context.Context, period record.Period) client.ScheduleHandle {
	return c.Temporal.ScheduleClient().GetHandle(ctx, c.scheduleID(period))
}

// catchUp outlasts any period, so a night that is missed is run however late.
const catchUp = 2 * 365 * 24 * time.Hour

// PutSchedule creates a period's schedule, or changes its terms. One that is paused stays so.
func (c *Client) PutSchedule(ctx context.Context, s Schedule) error {
	hour, minute := s.At.Clock()
	spec := client.ScheduleSpec{
		Calendars:    []client.ScheduleCalendarSpec{{Hour: []client.ScheduleRange{{Start: hour}}, Minute: []client.ScheduleRange{{Start: minute}}}},
		TimeZoneName: record.London.String(), StartAt: s.Opens, EndAt: s.Closes,
	}
	action := &client.ScheduleWorkflowAction{
		ID: c.scheduleID(s.Period), Workflow: workflows.ScheduledStart, Args: []any{s.Timetable}, TaskQueue: c.ScheduleQueue(),
	}
	_, err := c.Temporal.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: action.ID, Spec: spec, Action: action, CatchupWindow: catchUp,
		// A firing lasts only until a worker has started the run, so all that this skips is further missed nights.
		Overlap: enums.SCHEDULE_OVERLAP_POLICY_SKIP,
	})
	if errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		err = c.schedule(ctx, s.Period).Update(ctx, client.ScheduleUpdateOptions{
			DoUpdate: func(input client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
				schedule := input.Description.Schedule
				schedule.Spec, schedule.Action = &spec, action
				return &client.ScheduleUpdate{Schedule: &schedule}, nil
			},
		})
	}
	return scheduleError("save", s.Period, err)
}

// Schedule returns a period's schedule, or nil if it has none.
func (c *Client) Schedule(ctx context.Context, period record.Period) (*Schedule, error) {
	described, err := c.schedule(ctx, period).Describe(ctx)
	if isNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, scheduleError("look up", period, err)
	}
	spec, info := described.Schedule.Spec, described.Info
	s := &Schedule{Opens: spec.StartAt, Closes: spec.EndAt, Paused: described.Schedule.State.Paused, waiting: info.RunningWorkflows}
	if len(info.NextActionTimes) > 0 && !s.Paused {
		s.Next = info.NextActionTimes[0]
	}
	var terms *common.Payload
	if action, ok := described.Schedule.Action.(*client.ScheduleWorkflowAction); ok && len(action.Args) == 1 {
		terms, _ = action.Args[0].(*common.Payload)
	}
	// One that has been edited out of shape in Temporal counts as made by hand, and is left alone.
	_ = converter.GetDefaultDataConverter().FromPayload(terms, &s.Timetable)
	s.Period = period
	return s, nil
}

// PauseSchedule stops a schedule from firing, and drops any night that is waiting for a worker.
func (c *Client) PauseSchedule(ctx context.Context, s *Schedule, by string) error {
	err := c.schedule(ctx, s.Period).Pause(ctx, client.SchedulePauseOptions{Note: "Paused by " + by})
	return scheduleError("pause", s.Period, errors.Join(err, c.dropWaiting(ctx, s)))
}

// ResumeSchedule lets a schedule fire again, from its next time.
func (c *Client) ResumeSchedule(ctx context.Context, s *Schedule, by string) error {
	return scheduleError("resume", s.Period, c.schedule(ctx, s.Period).Unpause(ctx, client.ScheduleUnpauseOptions{Note: "Resumed by " + by}))
}

// TriggerSchedule fires a schedule now, even if it is paused.
func (c *Client) TriggerSchedule(ctx context.Context, s *Schedule) error {
	return scheduleError("trigger", s.Period, c.schedule(ctx, s.Period).Trigger(ctx, client.ScheduleTriggerOptions{}))
}

// DeleteSchedule removes a schedule, and drops any night that is waiting for a worker. Its runs go on.
func (c *Client) DeleteSchedule(ctx context.Context, s *Schedule) error {
	err := c.schedule(ctx, s.Period).Delete(ctx)
	if isNotFound(err) {
		err = nil
	}
	return scheduleError("delete", s.Period, errors.Join(err, c.dropWaiting(ctx, s)))
}

func (c *Client) dropWaiting(ctx context.Context, s *Schedule) error {
	for _, firing := range s.waiting {
		if err := c.Temporal.TerminateWorkflow(ctx, firing.WorkflowID, "", "its schedule was stopped"); err != nil && !isNotFound(err) {
			return err
		}
	}
	return nil
}

func scheduleError(action string, period record.Period, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s the schedule%s in Temporal: %w", action, period.After(" for "), err)
}

// pollLife is a little longer than the minute for which a worker holds each poll open.
const pollLife = 80 * time.Second

// Attended reports whether a worker that stays up is running.
func (c *Client) Attended(ctx context.Context) (bool, error) {
	queue, err := c.Temporal.DescribeTaskQueue(ctx, c.ScheduleQueue(), enums.TASK_QUEUE_TYPE_ACTIVITY)
	if err != nil {
		return false, fmt.Errorf("look for a worker in Temporal: %w", err)
	}
	return slices.ContainsFunc(queue.GetPollers(), func(p *taskqueue.PollerInfo) bool { return time.Since(p.GetLastAccessTime().AsTime()) < pollLife }), nil
}
