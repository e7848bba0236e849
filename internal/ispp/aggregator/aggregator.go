// Package aggregator is ISPP's national repository: it takes councils' records, positions them,
// flags duplicates, and gives the public what they may see of them. Its packages api and pages put it on the web.
//
// PostgreSQL is the store of record. Each copy of the server mirrors the records' public summaries
// in memory, and catches up before it answers, so a record is found on every copy once its upload is acknowledged.
package aggregator

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/match"
)

// followInterval is how often a server looks for others' changes unasked, so that no request meets a backlog.
const followInterval = time.Second

// Options are an aggregator's settings.
type Options struct {
	DatabaseURL string
	Rules       match.Rules
	// Serving builds the search index at the start, and keeps it up. Without it, only Search and Terms are unavailable.
	Serving bool
	// Logger is given identifiers, codes and counts, and nothing from a record or a query. Nil discards them.
	Logger *slog.Logger
}

// Aggregator is safe for concurrent use.
type Aggregator struct {
	store  *store.Store
	mirror *mirror
	rules  match.Rules
	logger *slog.Logger

	jobs       chan *job
	closed     <-chan struct{}
	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open connects to the database, preparing it if need be. ctx bounds only the opening.
func Open(ctx context.Context, options Options) (*Aggregator, error) {
	s, err := store.Open(ctx, options.DatabaseURL)
	if err != nil {
		return nil, err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	a := &Aggregator{
		store: s, mirror: newMirror(s, options.Serving), rules: options.Rules,
		logger: cmp.Or(options.Logger, slog.New(slog.DiscardHandler)),
		jobs:   make(chan *job), closed: running.Done(), stop: stop,
	}
	a.background.Go(func() { a.writeJobs(running) })
	if options.Serving {
		if err := a.mirror.sync(ctx); err != nil {
			a.Close()
			return nil, err
		}
		a.background.Go(func() { a.follow(running) })
	}
	return a, nil
}

// Close abandons any write in progress, which is then stored whole or not at all.
func (a *Aggregator) Close() {
	a.stop()
	a.background.Wait()
	a.store.Close()
}

// Check reports whether the database can still be used.
func (a *Aggregator) Check(ctx context.Context) error { return a.store.Check(ctx) }

func (a *Aggregator) follow(ctx context.Context) {
	ticker := time.NewTicker(followInterval)
	defer ticker.Stop()
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		switch err := a.mirror.sync(ctx); {
		case err != nil && !failing && ctx.Err() == nil:
			a.logger.Error("the database cannot be read", "error", err)
			failing = true
		case err == nil && failing:
			a.logger.Info("the database can be read again")
			failing = false
		}
	}
}

// Refusal is an error that whoever asked can put right.
type Refusal struct {
	Code    Code
	Message string
}

func (r *Refusal) Error() string { return r.Message }

func refuse(code Code, format string, args ...any) error {
	return &Refusal{code, fmt.Sprintf(format, args...)}
}

// Code is the stable name of an outcome or a refusal.
type Code string

// What became of an upload.
const (
	Created   Code = "CREATED"
	Updated   Code = "UPDATED"
	Unchanged Code = "UNCHANGED"
	Duplicate Code = "DUPLICATE"
	Removed   Code = "REMOVED"
	Held      Code = "HELD"
)

// Why something was refused.
const (
	Unauthorised    Code = "UNAUTHORISED"
	ForbiddenOwner  Code = "FORBIDDEN_OWNER"
	IdentifierInUse Code = "IDENTIFIER_IN_USE"
	NotFound        Code = "NOT_FOUND"
	BadRequest      Code = "BAD_REQUEST"
)
