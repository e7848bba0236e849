package main

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/embedded"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/server"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

func newISPPCommand() *cobra.Command {
	cmd := group("ispp", "Run ISPP's national aggregator of childcare and family services",
		newISPPDemoCommand(), newISPPServeCommand(), newAccountCommand(store.RoleSource), newAccountCommand(store.RoleKey),
		group("gazetteer", "Load postcodes and places", newGazetteerImportCommand()),
		group("vocab", "Load subjects and other controlled lists", newVocabularyImportCommand()),
		newRemoveCommand(), newDecisionCommand(aggregator.Restore, "Put a removed record back, through the duplicate check"),
		newDuplicatesCommand())
	cmd.Example = `  lodge ispp source add Devon_County_Council
  lodge ispp key add parents-website
  lodge ispp gazetteer import codepo_gb.zip
  lodge ispp serve`
	return cmd
}

// group is a command that only holds others. Left to cobra, a mistyped one would print help and succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func loadAggregatorSettings(cmd *cobra.Command) (*config.Config, error) {
	settings, err := config.LoadWithoutReturn(configPath(cmd))
	if err != nil {
		return nil, usageError("%v", err)
	}
	return settings, nil
}

// useAggregator runs body on the configured database, or else on the embedded one.
func useAggregator(cmd *cobra.Command, settings *config.Config, serving bool, logger *slog.Logger, body func(*aggregator.Aggregator) error) error {
	options := aggregator.Options{DatabaseURL: settings.Database.URL, Rules: settings.Aggregator.Duplicates, Serving: serving, Logger: logger}
	if options.DatabaseURL == "" {
		stack, err := embedded.Join(cmd.Context(), embedded.Options{DataDir: settings.DataDir, Logger: logger})
		if err != nil {
			return err
		}
		// Closing only gives up a lock, which exiting does too.
		defer func() { _ = stack.Close() }()
		options.DatabaseURL = stack.DatabaseURL
	}
	a, err := aggregator.Open(cmd.Context(), options)
	if err != nil {
		return err
	}
	defer a.Close()
	if err = body(a); errors.As(err, new(*aggregator.Refusal)) {
		return usageError("%v", err)
	}
	return err
}

// withAggregator makes a command's body from one that needs the aggregator.
func withAggregator(body func(cmd *cobra.Command, args []string, a *aggregator.Aggregator) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		settings, err := loadAggregatorSettings(cmd)
		if err != nil {
			return err
		}
		return useAggregator(cmd, settings, false, newLogger(cmd, false), func(a *aggregator.Aggregator) error { return body(cmd, args, a) })
	}
}

func newISPPServeCommand() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Take uploads, and answer searches, harvests and the finder",
		Long: `Take uploads, and answer searches, harvests and the finder.

It prints its address once it is ready. To listen beyond this machine it needs
aggregator.url, and either aggregator.tls or aggregator.behind_proxy.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := loadAggregatorSettings(cmd)
			if err != nil {
				return err
			}
			if cmd.Flags().Changed("listen") {
				if err := settings.Aggregator.ListenOn(listen); err != nil {
					return usageError("--listen %v", err)
				}
			}
			logger := newLogger(cmd, true)
			site, err := server.Listen(cmd.Context(), settings.Aggregator, logger)
			if err != nil {
				return usageError("%v", err)
			}
			// Serving closes it too, and a second time does no harm.
			defer func() { _ = site.Close() }()
			ready, stopMonitor, err := startMonitor(cmd, logger)
			if err != nil {
				return err
			}
			defer stopMonitor()
			return useAggregator(cmd, settings, true, logger, func(a *aggregator.Aggregator) error {
				if err := announceAggregator(cmd, settings.Aggregator, site, a); err != nil {
					return err
				}
				ready(site.Target(a))
				serving, ctx := errgroup.WithContext(cmd.Context())
				serving.Go(func() error { return database.Watch(ctx, a.Check) })
				serving.Go(func() error { return site.Serve(ctx, a) })
				return serving.Wait()
			})
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "", "`address` to listen on; port 0 picks a free one (default aggregator.listen, which is 127.0.0.1:8700)")
	return asService(cmd)
}

func announceAggregator(cmd *cobra.Command, settings config.Aggregator, site *server.Server, a *aggregator.Aggregator) error {
	view, err := a.View(cmd.Context())
	if err != nil {
		return err
	}
	if !view.HasGazetteer() {
		complain(cmd, slog.LevelWarn, aggregator.GazetteerAdvice)
	}
	if len(view.Sources()) == 0 {
		complain(cmd, slog.LevelWarn, "Nobody can upload yet. Run `lodge ispp source add CODE`.")
	}
	say(cmd, "Aggregator: %s", site.URL())
	switch {
	case settings.OIDC.Issuer != "":
		say(cmd, "Administration: %s/admin", site.URL())
	case settings.Local():
		say(cmd, "Administration: %s", site.Link())
	default:
		say(cmd, "Administration: by command only, until aggregator.oidc is set")
	}
	return nil
}
