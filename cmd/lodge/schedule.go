package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
)

func newScheduleCommand() *cobra.Command {
	var period record.Period
	var at record.TimeOfDay
	list := withApp(func(cmd *cobra.Command, _ []string, a *app.App) error { return listSchedules(cmd, a) })
	// Each change ends by listing the schedules as they then are.
	change := func(use, short string, do func(*cobra.Command, *app.App) error) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
			if err := do(cmd, a); err != nil {
				return err
			}
			return listSchedules(cmd, a)
		})}
		addPeriodFlag(cmd, &period)
		return cmd
	}

	create := change("create", "Run a period every day, until its sign-off", func(cmd *cobra.Command, a *app.App) error {
		return a.CreateSchedule(cmd.Context(), period, at)
	})
	create.Flags().Var(&at, "at", "time of day in London (default schedule.at, or 02:00)")

	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "List, create, pause, trigger and delete the nightly runs",
		Long: `List, create, pause, trigger and delete the nightly runs.

Each reporting period has a schedule of its own. With schedule.at in the settings,
` + "`lodge serve`" + ` opens and closes them by itself. ISPP has one, which never ends.`,
		Args: cobra.NoArgs, RunE: list,
	}
	cmd.PersistentFlags().Bool("json", false, "print one JSON object")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the schedules", Args: cobra.NoArgs, RunE: list},
		create,
		change("pause", "Stop a period's schedule until it is resumed", func(cmd *cobra.Command, a *app.App) error {
			return a.PauseSchedule(cmd.Context(), period, true, whoAmI())
		}),
		change("resume", "Let a paused schedule run again", func(cmd *cobra.Command, a *app.App) error {
			return a.PauseSchedule(cmd.Context(), period, false, whoAmI())
		}),
		change("trigger", "Start a period's scheduled run now", func(cmd *cobra.Command, a *app.App) error {
			err := a.TriggerSchedule(cmd.Context(), period)
			if err == nil {
				say(cmd, "Triggered the schedule%s. `lodge status` shows the run once a worker has started it.", period.After(" for "))
			}
			return err
		}),
		change("delete", "Remove a period's schedule", func(cmd *cobra.Command, a *app.App) error {
			deleted, err := a.DeleteSchedule(cmd.Context(), period)
			if err == nil && !deleted {
				say(cmd, "There was no schedule%s.", period.After(" for "))
			}
			return err
		}),
	)
	return cmd
}

func listSchedules(cmd *cobra.Command, a *app.App) error {
	schedules, err := a.Schedules(cmd.Context())
	if err != nil {
		return err
	}
	attended, err := a.Attended(cmd.Context())
	if err != nil {
		return err
	}
	if !attended && len(schedules) > 0 {
		defer cmd.PrintErrln("Warning: " + app.NoWorker + ".")
	}
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		return writeJSON(cmd, struct {
			Schedules []app.Schedule `json:"schedules"`
			Worker    bool           `json:"worker"`
		}{append([]app.Schedule{}, schedules...), attended})
	}
	if len(schedules) == 0 {
		say(cmd, "There are no schedules. Set schedule.at and start `lodge serve`, or run `lodge schedule create`.")
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	row := func(period, at, next, until, maker string) {
		if schedules[0].Period == record.NoPeriod {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", at, next, maker)
		} else {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", period, at, next, until, maker)
		}
	}
	row("Period", "Every day at", "Next run", "Until", "Made by")
	for _, s := range schedules {
		next, maker := s.Next.In(record.London).Format("Mon 2 Jan 2006 15:04 MST"), "hand"
		if s.Paused {
			next = "paused"
		} else if s.Next.IsZero() {
			next = "none"
		}
		if s.FromSettings {
			maker = "schedule.at"
		}
		row(s.Period.String(), s.At.String(), next, s.Closes.In(record.London).Format("2 Jan 2006"), maker)
	}
	return table.Flush() // which reports any error in writing
}
