package main

import (
	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
)

func newCancelCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cancel RUN",
		Short: "Stop a run; what it has not sent is left for the next",
		Args:  cobra.ExactArgs(1),
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			cancelled, err := a.Cancel(cmd.Context(), args[0], whoAmI())
			if err != nil {
				return err
			}
			if cancelled {
				say(cmd, "Run %s is cancelled. A request already on its way may still land, and is recorded.", args[0])
			} else {
				say(cmd, "Run %s was already over.", args[0])
			}
			if !asJSON {
				return nil
			}
			r, err := a.Status(cmd.Context(), args[0], false)
			if err != nil {
				return err
			}
			return writeJSON(cmd, r)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the run as one JSON object")
	return cmd
}
