package main

import (
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
)

const offlineUsage = "use only the source and what was submitted, so show no matches, drift or conflicts"

func newPlanCommand() *cobra.Command {
	var request record.Request
	var offline bool
	var out output
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what a run would do, without sending anything",
		Args:  cobra.NoArgs,
		RunE: withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
			if offline && os.Getenv("GOGC") == "" {
				// It holds the source's rows throughout, which are cheap to mark, and makes much garbage.
				debug.SetGCPercent(50)
			}
			r, err := a.Plan(cmd.Context(), request, offline, out.all)
			if err != nil {
				return err
			}
			return out.print(cmd, a, r)
		}),
	}
	addRequestFlags(cmd, &request)
	cmd.Flags().BoolVar(&offline, "offline", false, offlineUsage)
	addOutputFlags(cmd, &out)
	return cmd
}
