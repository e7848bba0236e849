package main

import (
	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
)

func newWorkerCommand() *cobra.Command {
	var paths []string
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Work on runs until stopped, for one --config or several",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return work(cmd, paths) },
	}
	cmd.Flags().StringArrayVar(&paths, "config", nil, "settings file (default lodge.yaml); may be repeated")
	return cmd
}

// work runs a worker for each settings file until the command is interrupted. It then finishes
// the writes in flight, and leaves the runs for the next worker.
func work(cmd *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		paths = []string{""}
	}
	logger := newLogger(cmd, true)
	for _, path := range paths {
		settings, err := loadSettings(path)
		if err != nil {
			return err
		}
		apps, stop, err := attendAll(cmd, settings, logger)
		defer stop()
		if err != nil {
			return err
		}
		sayWorking(cmd, apps[0])
	}
	<-cmd.Context().Done()
	return nil
}

func sayWorking(cmd *cobra.Command, a *app.App) {
	say(cmd, "Working on runs for %s.", a.Engine.Ledger.Institution)
	if a.UIURL != "" {
		say(cmd, "Temporal UI: %s", a.UIURL)
		say(cmd, "Temporal address: %s", a.TemporalAddress)
	}
}
