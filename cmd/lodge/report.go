package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
)

func newReportCommand() *cobra.Command {
	var period record.Period
	var out output
	var file outputFile
	cmd := &cobra.Command{
		Use:   "report [census | performance | trns | website | removals | duplicates]",
		Short: "Say whether a year can be signed off, and who is in the way",
		Long: `Say whether a year can be signed off, and who is in the way.

  census       this year's new trainees, to sign off by 31 October
  performance  last year's trainees, to sign off by the end of February
  trns         each trainee's TRN, and how long the rest have waited
  website      what Register's API cannot do, and a person must

For ISPP:

  removals     records that have left the source, for the administrator to remove
  duplicates   records that the aggregator has flagged, with each primary's owner

With none named, it is the next sign-off that is due, or ISPP's removals. It
sends nothing. The exit status is 3 if anything is in the way.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || file.path != "" && !hasExtension(file.path, ".xlsx") {
				return usageError("name at most one report, and give --excel a file whose name ends in .xlsx")
			}
			return file.check()
		},
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			name, period, err := chooseReport(cmd, a, args, period)
			if err != nil {
				return err
			}
			document, err := a.Report(cmd.Context(), period, name)
			if err != nil {
				return err
			}
			if out.json {
				err = writeJSON(cmd, document.ForScripts())
			} else {
				err = document.WriteText(cmd.OutOrStdout(), out.style(cmd))
			}
			if err == nil && file.path != "" {
				if err = file.write(document.WriteExcel); err == nil {
					say(cmd, "Wrote the report to %s.", file.path)
				}
			}
			if err == nil && !document.Ready {
				return exitNeedsPerson
			}
			return err
		}),
	}
	addPeriodFlag(cmd, &period)
	addOutputFlags(cmd, &out)
	cmd.Flag("period").DefValue = "the current one, or for performance the last"
	cmd.Flag("all").Usage = "list everyone, not only those in the way"
	cmd.Flags().StringVar(&file.path, "excel", "", "also write it as a workbook, to this `FILE`")
	cmd.Flags().BoolVar(&file.force, "force", false, "replace FILE if it exists")
	return cmd
}

// chooseReport fills in whichever of the report and the period was not given.
func chooseReport(cmd *cobra.Command, a *app.App, args []string, period record.Period) (string, record.Period, error) {
	periodGiven := cmd.Flags().Changed("period")
	if len(args) == 1 {
		topic, err := a.Topic(args[0])
		if !periodGiven {
			period -= record.Period(topic.Lag)
		}
		return topic.Name, period, err
	}
	if topics := a.Topics(); period == record.NoPeriod && len(topics) > 0 {
		return topics[0].Name, period, nil
	}
	periods := []record.Period{period}
	if ran, err := a.Engine.Ledger.HasPlanned(cmd.Context(), period-1); err != nil {
		return "", 0, err
	} else if ran && !periodGiven {
		periods = append(periods, period-1)
	}
	next, found := a.NextDeadline(time.Now(), periods...)
	if !found {
		return "", 0, usageError("no sign-off is still to come for %s; name a report, as `lodge report --help` lists them", period)
	}
	return next.Name, next.Period, nil
}
