package app

import (
	"context"
	"fmt"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// checkSchedules says whether scheduled runs will start, if any are meant to.
func (a *App) checkSchedules(ctx context.Context, check *report.Check, period record.Period) {
	schedules, err := a.Schedules(ctx)
	if err == nil && len(schedules) == 0 && a.settings.Schedule.At == "" {
		return
	}
	attended := false
	if err == nil {
		attended, err = a.Attended(ctx)
	}
	var listed []string
	for _, s := range schedules {
		listed = append(listed, strings.TrimSpace(fmt.Sprintf("%s at %s", s.Period, s.At))+map[bool]string{true: " (paused)"}[s.Paused])
	}
	switch {
	case err == nil && !attended:
		check.Warn("schedule", NoWorker)
	case err == nil && len(schedules) == 0:
		check.Warn("schedule", "schedule.at is set, but Temporal has no schedule; start `lodge serve`, or run `lodge schedule create`")
	default:
		check.Add("schedule", strings.Join(listed, ", "), err)
	}
	if err := a.Engine.CheckFresh(period, a.settings.Schedule.MaxSourceAge); err != nil {
		check.Warn("source age", "a scheduled run would fail: "+err.Error())
	}
}

// checkChores tests whichever of the token's expiry date, write-back and notifications are set.
func (a *App) checkChores(ctx context.Context, check *report.Check, sendTest bool) {
	chores := a.chores()
	if warning, _ := chores.ExpiryWarning(); warning != "" {
		check.Warn("expiry", warning+"; put a new one in its place, and change token_expires")
	}
	if a.Engine.Return.Settings().WriteBack.Statement != nil {
		waiting, err := chores.RehearseWriteBack(ctx)
		check.Add("write-back", "the statement is valid, with "+report.Plural(waiting, "record")+" to write", err)
	}
	channels := chores.Notify.Channels()
	if sendTest && len(channels) == 0 {
		check.Warn("notify", "neither notify.webhook nor notify.smtp is set, so no test message was sent")
	}
	for _, channel := range channels {
		switch failures, err := a.Engine.Ledger.Undelivered(ctx, channel); {
		case sendTest:
			check.Add(string(channel), "a test message was sent", chores.SendTest(ctx, channel))
		case len(failures) > 0:
			check.Warn(string(channel), fmt.Sprintf("%s not delivered yet: %s", report.Plural(len(failures), "notification"), failures[len(failures)-1]))
		default:
			check.Add(string(channel), "nothing is waiting to be delivered; --notify sends a test message", err)
		}
	}
}
