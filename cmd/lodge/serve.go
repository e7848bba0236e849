package main

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/console"
	"github.com/lodge/lodge/internal/web"
)

func newServeCommand() *cobra.Command {
	return asService(&cobra.Command{
		Use:   "serve",
		Short: "Serve the web console, keep the schedules, and work on runs until stopped",
		Long: `Serve the web console, keep the schedules, and work on runs until stopped.

On loopback, the link that it prints signs you in. On any other address it needs
OpenID Connect: see console.oidc in the settings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logger := newLogger(cmd, true)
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
			return work(cmd, []*config.Config{settings}, logger, (*app.App).KeepSchedules, func(ctx context.Context, apps []*app.App) error {
				say(cmd, "Console: %s", site.Link())
				sayWorking(cmd, apps)
				return console.Serve(ctx, site, logger, apps...)
			})
		},
	})
}

func listenForConsole(cmd *cobra.Command, settings *config.Config, logger *slog.Logger) (*web.Site, error) {
	site, err := web.Listen(cmd.Context(), settings.Console, web.Options{Name: "Lodge", Owner: settings.Institution, Logger: logger})
	if err != nil {
		return nil, usageError("%v", err)
	}
	return site, nil
}
