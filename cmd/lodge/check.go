package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

func newCheckCommand() *cobra.Command {
	var period record.Period
	var out output
	var sendTest bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Test the settings, database, Temporal, token, API version and source",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := loadSettings(configPath(cmd))
			if err != nil {
				return err
			}
			r, err := newReturn(cmd, settings)
			if err != nil {
				return err
			}
			check := app.Check(cmd.Context(), settings, r, period, sendTest, newLogger(cmd, false))
			if out.json {
				err = writeJSON(cmd, check)
			} else {
				err = check.WriteText(cmd.OutOrStdout(), out.style(cmd))
			}
			switch {
			case err != nil:
				return err
			case slices.ContainsFunc(check.Tests, func(t report.Test) bool { return t.Result == report.Failed }):
				return exitFailed
			case slices.ContainsFunc(check.Causes, func(c report.Cause) bool { return c.Severity == record.SeverityError }):
				return exitNeedsPerson
			}
			return nil
		},
	}
	addPeriodFlag(cmd, &period)
	addOutputFlags(cmd, &out)
	cmd.Flags().BoolVar(&sendTest, "notify", false, "send a test notification on each channel")
	cmd.Flags().Lookup("all").Usage = "list every problem and every row that has it"
	return cmd
}
