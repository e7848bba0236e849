package main

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/monitor"
)

func newWorkerCommand() *cobra.Command {
	var paths []string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Work on runs until stopped, for one --config or several",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if len(paths) == 0 {
				paths = []string{""}
			}
			all := make([]*config.Config, len(paths))
			for i, path := range paths {
				if all[i], err = loadSettings(path); err != nil {
					return err
				}
			}
			if err := config.CheckApart(all); err != nil {
				return usageError("%v", err)
			}
			return work(cmd, all, newLogger(cmd, true), (*app.App).AddSchedules, func(_ context.Context, apps []*app.App) error {
				sayWorking(cmd, apps)
				return nil
			})
		},
	}
	cmd.Flags().StringArrayVar(&paths, "config", nil, "settings file (default lodge.yaml); may be repeated")
	return asService(cmd)
}

// work attends to every return of all the settings, and calls started once it does. When the command is
// interrupted or something fails, it finishes the writes in flight, and leaves the runs for the next worker.
func work(cmd *cobra.Command, all []*config.Config, logger *slog.Logger,
	schedule func(*app.App, context.Context) error, started func(context.Context, []*app.App) error,
) (err error) {
	// Being told to stop while starting is no failure.
	defer func() {
		if cmd.Context().Err() != nil && errors.Is(err, context.Canceled) {
			err = nil
		}
	}()
	ready, stopMonitor, err := startMonitor(cmd, logger)
	if err != nil {
		return err
	}
	defer stopMonitor()

	// All are opened first, so that one institution's wrong settings interrupt nobody's run.
	apps, err := openAll(cmd.Context(), all, logger)
	defer closeAll(apps)
	if err != nil {
		return err
	}
	var targets []monitor.Target
	for _, a := range apps {
		if err := a.Attend(cmd.Context()); err != nil {
			return err
		}
		if err := schedule(a, cmd.Context()); err != nil {
			return err
		}
		targets = append(targets, a.Target())
	}
	ready(targets...)

	working, ctx := errgroup.WithContext(cmd.Context())
	for _, a := range apps {
		working.Go(func() error { return a.Supervise(ctx) })
	}
	working.Go(func() error { return started(ctx, apps) })
	err = working.Wait()
	logger.Info("stopping")
	return err
}

// closeAll stops them together, so that none starts a write while another is finishing one.
func closeAll(apps []*app.App) {
	var closing sync.WaitGroup
	for _, a := range apps {
		closing.Go(a.Close)
	}
	closing.Wait()
}

func sayWorking(cmd *cobra.Command, apps []*app.App) {
	for _, a := range apps {
		// An institution's other returns have their pages below the first's.
		if a.ConsolePath() != "" {
			continue
		}
		say(cmd, "Working on runs for %s.", a.Engine.Ledger.Institution)
		if a.UIURL != "" {
			say(cmd, "Temporal UI: %s", a.UIURL)
			say(cmd, "Temporal address: %s", a.TemporalAddress)
		}
	}
}
