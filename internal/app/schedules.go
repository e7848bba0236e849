package app

import (
	"context"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/starter"
	"github.com/lodge/lodge/workflows"
)

// Schedule is one period's schedule.
type Schedule = starter.Schedule

// NoWorker is the warning for schedules that have nobody to run them.
const NoWorker = "no worker is running, so no scheduled run will start; keep `lodge serve` or `lodge worker` up"

// defaultTime is when a schedule fires if nobody says.
const defaultTime record.TimeOfDay = "02:00"

// Schedules lists the schedules of the periods that have not closed, the earliest first.
func (a *App) Schedules(ctx context.Context) ([]Schedule, error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	return a.schedulesIn(ctx, a.Engine.Return.Settings().Calendar)
}

func (a *App) schedulesIn(ctx context.Context, calendar record.Calendar) (schedules []Schedule, err error) {
	// Asking for each by name gives the truth at once. Temporal's own list lags.
	for _, period := range calendar.Schedulable(time.Now()) {
		s, err := a.client.Schedule(ctx, period)
		if err != nil {
			return nil, err
		}
		if s != nil {
			schedules = append(schedules, *s)
		}
	}
	return schedules, nil
}

// Attended reports whether a worker is up to start scheduled runs.
func (a *App) Attended(ctx context.Context) (bool, error) {
	if err := a.connect(ctx); err != nil {
		return false, err
	}
	return a.client.Attended(ctx)
}

// KeepSchedules brings Temporal's schedules into line with the schedule setting. It leaves alone
// those made by hand, and resumes none.
func (a *App) KeepSchedules(ctx context.Context) error { return a.keepSchedules(ctx, true) }

// AddSchedules makes only those that are missing, so workers whose settings differ do not undo each other.
func (a *App) AddSchedules(ctx context.Context) error { return a.keepSchedules(ctx, false) }

// keepSchedules makes those that are missing, and if alter is set changes or removes the others.
func (a *App) keepSchedules(ctx context.Context, alter bool) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	at, calendar := a.settings.Schedule.At, a.Engine.Return.Settings().Calendar
	for _, period := range calendar.Schedulable(time.Now()) {
		existing, err := a.client.Schedule(ctx, period)
		if err != nil {
			return err
		}
		wanted, err := a.settingsWant(ctx, period)
		switch {
		case err != nil:
		case existing != nil && (!alter || !existing.FromSettings || existing.At == at):
		case existing != nil && at == "":
			err = a.client.DeleteSchedule(ctx, existing)
		case existing != nil || wanted:
			err = a.client.PutSchedule(ctx, Schedule{
				Timetable: workflows.Timetable{Period: period, At: at, FromSettings: true}, Opens: calendar.Opens(period), Closes: calendar.Closes(period),
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// settingsWant reports whether the schedule setting covers a period. It covers last year's only if
// Lodge has run that one: a newcomer may have no source for it.
func (a *App) settingsWant(ctx context.Context, period record.Period) (bool, error) {
	if on := a.settings.Schedule.At != ""; !on || period >= a.Engine.Return.Settings().Calendar.Current(time.Now()) {
		return on, nil
	}
	return a.Engine.Ledger.HasPlanned(ctx, period)
}

// CreateSchedule makes a period's schedule by hand, or changes its time. With no time it makes the
// schedule setting's, if there is one, and otherwise keeps the time that the schedule has.
func (a *App) CreateSchedule(ctx context.Context, period record.Period, at record.TimeOfDay) error {
	calendar := a.Engine.Return.Settings().Calendar
	if err := calendar.CheckSchedulable(period, time.Now()); err != nil {
		return engine.RequestError(err.Error())
	}
	if err := a.connect(ctx); err != nil {
		return err
	}
	if at == "" {
		if wanted, err := a.settingsWant(ctx, period); err != nil {
			return err
		} else if wanted {
			return a.KeepSchedules(ctx)
		}
		if existing, err := a.client.Schedule(ctx, period); err != nil || existing != nil {
			return err
		}
		if at = a.settings.Schedule.At; at == "" {
			at = defaultTime
		}
	}
	return a.client.PutSchedule(ctx, Schedule{Timetable: workflows.Timetable{Period: period, At: at}, Closes: calendar.Closes(period)})
}

// PauseSchedule stops a period's schedule from firing, or lets it fire again.
func (a *App) PauseSchedule(ctx context.Context, period record.Period, paused bool, by string) error {
	s, err := a.existingSchedule(ctx, period)
	switch {
	case err != nil:
		return err
	case paused:
		return a.client.PauseSchedule(ctx, s, by)
	}
	return a.client.ResumeSchedule(ctx, s, by)
}

// TriggerSchedule fires a period's schedule now.
func (a *App) TriggerSchedule(ctx context.Context, period record.Period) error {
	s, err := a.existingSchedule(ctx, period)
	if err != nil {
		return err
	}
	return a.client.TriggerSchedule(ctx, s)
}

// DeleteSchedule removes a period's schedule, and reports whether it had one.
func (a *App) DeleteSchedule(ctx context.Context, period record.Period) (bool, error) {
	if wanted, err := a.settingsWant(ctx, period); err != nil {
		return false, err
	} else if wanted {
		return false, engine.RequestErrorf("schedule.at would make the schedule%s again; remove that setting first, or use `lodge schedule pause%s`",
			period.After(" for "), period.After(" --period "))
	}
	if err := a.connect(ctx); err != nil {
		return false, err
	}
	s, err := a.client.Schedule(ctx, period)
	if s == nil {
		return false, err
	}
	return true, a.client.DeleteSchedule(ctx, s)
}

func (a *App) existingSchedule(ctx context.Context, period record.Period) (*Schedule, error) {
	if err := a.connect(ctx); err != nil {
		return nil, err
	}
	s, err := a.client.Schedule(ctx, period)
	if err == nil && s == nil {
		err = engine.RequestErrorf("there is no schedule%s; make one with `lodge schedule create%s`", period.After(" for "), period.After(" --period "))
	}
	return s, err
}
