// Package app is what commands do, apart from parsing and printing.
package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"

	"github.com/lodge/lodge/activities"
	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/embedded"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/starter"
	"github.com/lodge/lodge/worker"
)

// App is one institution's return, with the services it needs. It connects to Temporal only when
// something calls for it, so looking never sets a run going.
type App struct {
	Engine *engine.Engine
	// UIURL and TemporalAddress locate the embedded Temporal, once that has been started.
	UIURL, TemporalAddress string

	settings *config.Config
	logger   *slog.Logger
	client   *starter.Client
	working  bool
	closers  []func()
	fatal    chan error
}

// Open connects to the ledger, starting the embedded PostgreSQL if no other is configured.
func Open(ctx context.Context, settings *config.Config, r engine.Return, logger *slog.Logger) (*App, error) {
	a := &App{settings: settings, logger: logger.With("institution", settings.Institution, "return", r.Settings().Name), fatal: make(chan error, 1)}
	if err := a.openLedger(ctx, r); err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

func (a *App) databaseURL(ctx context.Context) (string, error) {
	if a.settings.Database.URL != "" {
		return a.settings.Database.URL, nil
	}
	stack, err := a.join(ctx, false)
	if err != nil {
		return "", err
	}
	return stack.DatabaseURL, nil
}

func (a *App) openLedger(ctx context.Context, r engine.Return) error {
	databaseURL, err := a.databaseURL(ctx)
	if err != nil {
		return err
	}
	pool, err := ledger.Connect(ctx, databaseURL)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, pool.Close)
	l, err := ledger.Open(ctx, pool, engine.ScopeOf(a.settings.Institution, r))
	if err != nil {
		return err
	}
	a.Engine = engine.New(r, l)
	return nil
}

func (a *App) join(ctx context.Context, temporal bool) (*embedded.Stack, error) {
	stack, err := embedded.Join(ctx, embedded.Options{
		DataDir: a.settings.DataDir, Temporal: temporal, Namespace: a.settings.Temporal.Namespace, Logger: a.logger,
	})
	if err != nil {
		return nil, err
	}
	// Closing only gives up a lock, which exiting does too.
	a.closers = append(a.closers, func() { _ = stack.Close() })
	return stack, nil
}

// connect reaches Temporal, starting the embedded one if no other is configured.
func (a *App) connect(ctx context.Context) error {
	if a.client != nil {
		return nil
	}
	return a.dial(ctx, a.settings.Institution, a.Engine.Ledger.Return)
}

func (a *App) dial(ctx context.Context, institution, returnName string) (err error) {
	options := starter.Options{
		Address: a.settings.Temporal.Address, Namespace: a.settings.Temporal.Namespace,
		Institution: institution, Return: returnName, Logger: a.logger,
	}
	if options.Access, err = a.settings.Temporal.Access(); err != nil {
		return engine.RequestError(err.Error())
	}
	if options.Address == "" {
		stack, err := a.join(ctx, true)
		if err != nil {
			return err
		}
		a.UIURL, a.TemporalAddress = stack.UIURL, stack.TemporalAddress
		options.Address, options.DialOptions = stack.TemporalAddress, embedded.DialOptions()
	}
	a.client, err = starter.Dial(ctx, options)
	if errors.Is(err, starter.ErrNoNamespace) {
		return engine.RequestErrorf("Temporal at %s has no namespace %q; correct temporal.namespace, or have it created", options.Address, options.Namespace)
	}
	if err != nil {
		return err
	}
	a.closers = append(a.closers, a.client.Close)
	return nil
}

// Work starts a worker in this process, until Close. It resumes any run that was interrupted.
func (a *App) Work(ctx context.Context) error {
	if err := a.connect(ctx); err != nil || a.working {
		return err
	}
	stop, err := worker.Start(a.client, &activities.Activities{Engine: a.Engine, Logger: a.logger}, a.fail)
	if err != nil {
		return err
	}
	a.working, a.closers = true, append(a.closers, stop)
	return nil
}

// RunURL is a run's page in the embedded Temporal UI, or "" if that is not in use.
func (a *App) RunURL(run string) string {
	if a.UIURL == "" {
		return ""
	}
	return fmt.Sprintf("%s/namespaces/%s/workflows/%s", a.UIURL, url.PathEscape(a.settings.Temporal.Namespace), run)
}

// Close finishes the writes in flight, and lets go of everything.
func (a *App) Close() {
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
	a.closers = nil
}
