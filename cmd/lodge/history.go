package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
)

func newHistoryCommand() *cobra.Command {
	var asOf string
	var out output
	cmd := &cobra.Command{
		Use:   "history SID",
		Short: "Show all that was submitted, refused and decided for a student or record",
		Long: `Show all that was submitted, refused and decided for a student.

Each version comes with the run that sent it, who approved it, and what Register
replied. It reads only Lodge's own database.`,
		Args: cobra.ExactArgs(1),
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			date, err := time.Parse(time.DateOnly, asOf)
			if err != nil && cmd.Flags().Changed("as-of") {
				return usageError("--as-of takes a date such as 2026-10-14")
			}
			history, err := a.History(cmd.Context(), args[0], time.Time{})
			switch {
			case err != nil:
				return err
			case len(history.Events) == 0:
				return usageError("nothing has been submitted, refused or decided for %q; check the SID, or see `lodge plan --sid`", args[0])
			case asOf != "":
				if history, err = a.History(cmd.Context(), args[0], date); err != nil {
					return err
				}
			}
			if out.json {
				return writeJSON(cmd, history)
			}
			return history.WriteText(cmd.OutOrStdout(), out.style(cmd))
		}),
	}
	cmd.Flags().StringVar(&asOf, "as-of", "", "show the records as they stood at the end of this `DATE`, such as 2026-10-14")
	addOutputFlags(cmd, &out)
	cmd.Flag("all").Usage = "show every field of each version, and the whole of each reply"
	return cmd
}
