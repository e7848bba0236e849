package main

import (
	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
)

func newRetryCommand() *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "retry RUN",
		Short: "Carry on with a paused or interrupted run",
		Args:  cobra.ExactArgs(1),
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			unfinished, err := a.Retry(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if !unfinished {
				say(cmd, "Run %s is over, so there is nothing to retry. `lodge run` starts a new one.", args[0])
				return out.printRun(cmd, a, args[0])
			}
			return follow(cmd, a, args[0], "", out)
		}),
	}
	addOutputFlags(cmd, &out)
	return cmd
}
