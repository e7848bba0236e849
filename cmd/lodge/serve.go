package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/console"
	"github.com/lodge/lodge/internal/web"
)

func newServeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Serve the web console, keep the schedules, and work on runs until stopped",
		Long: `Serve the web console, keep the schedules, and work on runs until stopped.

On loopback, the link that it prints signs you in. On any other address it needs
OpenID Connect: see console.oidc in the settings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, logger := cmd.Context(), newLogger(cmd, true)
			settings, err := loadSettings(configPath(cmd))
			if err != nil {
				return err
			}
			// First, so that unsafe settings start nothing.
			site, err := listenForConsole(cmd, settings, logger)
			if err != nil {
				return err
			}
			defer site.Close()
			apps, stop, err := attendAll(cmd, settings, logger)
			defer stop()
			if err != nil {
				return err
			}
			for _, a := range apps {
				if err := a.KeepSchedules(ctx); err != nil {
					return err
				}
			}
			say(cmd, "Console: %s", site.Link())
			sayWorking(cmd, apps[0])
			return console.Serve(ctx, site, logger, apps...)
		},
	}
}

func listenForConsole(cmd *cobra.Command, settings *config.Config, logger *slog.Logger) (*web.Site, error) {
	site, err := web.Listen(cmd.Context(), settings.Console, web.Options{Name: "Lodge", Owner: settings.Institution, Logger: logger})
	if err != nil {
		return nil, usageError("%v", err)
	}
	return site, nil
}
