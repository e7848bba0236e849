package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/embedded"
)

func newStackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "stack",
		Short: "Manage the embedded PostgreSQL and Temporal",
		Long: `Manage the embedded PostgreSQL and Temporal.

Commands start them when they need them, and they stop by themselves about ten
seconds after the last command has finished.`,
	}
	cmd.AddCommand(newStackStopCommand(), newStackHostCommand())
	return cmd
}

func newStackStopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "Stop the embedded PostgreSQL and Temporal now, and wait until they have",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := config.LoadWithoutReturn(configPath(cmd))
			if err != nil {
				return usageError("%v", err)
			}
			outcome := "The embedded stack has stopped."
			switch inUse, err := embedded.Stop(cmd.Context(), settings.DataDir); {
			case errors.Is(err, embedded.ErrNotRunning):
				outcome = "The embedded stack is not running."
			case err != nil:
				return fmt.Errorf("stop the embedded stack: %w", err)
			case inUse:
				outcome = "The embedded stack stopped, but another lodge command is using it and will start it again. End that command first."
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), outcome)
			return err
		},
	}
}

func newStackHostCommand() *cobra.Command {
	var dataDir string
	cmd := &cobra.Command{
		Use:    "host",
		Short:  "Run the embedded servers; other commands start this",
		Hidden: true,
		Args:   cobra.NoArgs,
		// The host has no settings file, so it must not inherit a hook that loads one.
		PersistentPreRun: func(*cobra.Command, []string) {},
		RunE: func(cmd *cobra.Command, _ []string) error {
			return embedded.Host(cmd.Context(), dataDir)
		},
	}
	cmd.Flags().StringVar(&dataDir, embedded.HostFlag, "", "the data_dir to serve")
	return cmd
}
