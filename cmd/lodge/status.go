package main

import (
	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/report"
)

func newStatusCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "status [RUN]",
		Short: "List the recent runs, or show one",
		Args:  cobra.MaximumNArgs(1),
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			if len(args) == 1 {
				return out.printRun(cmd, a, args[0])
			}
			runs, err := a.Runs(cmd.Context())
			if err != nil {
				return err
			}
			if out.json {
				return writeJSON(cmd, map[string][]report.Summary{"runs": runs})
			}
			return report.WriteRuns(cmd.OutOrStdout(), runs, out.style(cmd))
		}),
	}
	addOutputFlags(cmd, &out)
	return cmd
}
