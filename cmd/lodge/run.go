package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// cancelGrace is the time allowed, beyond a write's own timeout, for a cancelled run to wind up.
const cancelGrace = 15 * time.Second

func newRunCommand() *cobra.Command {
	var request record.Request
	var out output
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Send what has changed, until finished or only approvals remain",
		Long: `Send what has changed, until finished or only approvals remain.

A run takes the place of any unfinished run of its period, unless it has --sid.
Ctrl-C finishes the requests in flight and cancels the rest.`,
		Args: cobra.NoArgs,
		RunE: withApp(func(cmd *cobra.Command, _ []string, a *app.App) error { return startRun(cmd, a, request, out) }),
	}
	addRequestFlags(cmd, &request)
	addOutputFlags(cmd, &out)
	return cmd
}

func startRun(cmd *cobra.Command, a *app.App, request record.Request, out output) error {
	id, err := a.Start(cmd.Context(), request, whoAmI())
	if err != nil {
		return err
	}
	if url := a.RunURL(id); url != "" && isTerminal(cmd.ErrOrStderr()) {
		cmd.PrintErrf("Run %s: %s\n\n", id, url)
	}
	return follow(cmd, a, id, "", out)
}

// follow shows a run's progress, and then the run. If interrupted, it cancels the run.
func follow(cmd *cobra.Command, a *app.App, id, answer string, out output) error {
	settings := a.Engine.Return.Settings()
	bar := newProgressBar(cmd.ErrOrStderr(), settings.RateLimit, a.Engine.Wording())
	err := a.Watch(cmd.Context(), id, answer, bar.show)
	bar.clear()

	if interrupted := cmd.Context(); interrupted.Err() != nil {
		cmd.PrintErrln("Finishing what is in flight, and cancelling the rest.")
		ctx, cancel := context.WithTimeout(context.WithoutCancel(interrupted), settings.Timeout+2*cancelGrace)
		defer cancel()
		cmd.SetContext(ctx)
		defer cmd.SetContext(interrupted)
		if _, err = a.Cancel(ctx, id, whoAmI()); err == nil {
			a.AwaitRest(ctx, id, settings.Timeout+cancelGrace)
		}
	}
	if err != nil {
		return err
	}
	defer func() {
		if err := a.FollowUp(cmd.Context()); err != nil && cmd.Context().Err() == nil {
			cmd.PrintErrln("Warning: " + report.Printable(strings.ReplaceAll(err.Error(), "\n", "; ")) + ".")
		}
	}()
	return out.printRun(cmd, a, id)
}
