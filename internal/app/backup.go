package app

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/backup"
	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/starter"
)

// Keeper backs up and restores a whole database. Unlike an App it migrates nothing, so a new Lodge
// can back up what an old one left.
type Keeper struct {
	app     *App
	schemas []database.Schema
}

// NewKeeper returns a Keeper of the given schemas. It starts what it needs when it needs it.
func NewKeeper(settings *config.Config, schemas []database.Schema, logger *slog.Logger) *Keeper {
	return &Keeper{&App{settings: settings, logger: logger}, schemas}
}

// Close lets go of everything.
func (k *Keeper) Close() { k.app.Close() }

// ReturnSchedules are the schedules of one institution's return. They are all that Temporal knows
// and the ledger does not.
type ReturnSchedules struct {
	Institution string     `json:"institution"`
	Return      string     `json:"return"`
	Schedules   []Schedule `json:"schedules"`
}

// CheckExists spares a backup that is run in the wrong folder from making a cluster there.
func (k *Keeper) CheckExists() error {
	if _, err := os.Stat(k.app.settings.DataDir); k.app.settings.Database.URL == "" && errors.Is(err, fs.ErrNotExist) {
		return backup.ErrNothing
	}
	return nil
}

// Schedules lists the schedules of those returns that have any.
func (k *Keeper) Schedules(ctx context.Context, institution string, returns []engine.Return) (all []ReturnSchedules, err error) {
	for _, r := range returns {
		of := ReturnSchedules{Institution: institution, Return: r.Settings().Name}
		if err := k.app.dial(ctx, of.Institution, of.Return); err != nil {
			return nil, err
		}
		if of.Schedules, err = k.app.schedulesIn(ctx, r.Settings().Calendar); err != nil {
			return nil, err
		}
		if len(of.Schedules) > 0 {
			all = append(all, of)
		}
	}
	return all, nil
}

// BackUp writes the database and the schedules, as made by the given version of Lodge.
func (k *Keeper) BackUp(ctx context.Context, w io.Writer, version string, schedules []ReturnSchedules) (*backup.Manifest, error) {
	url, err := k.app.databaseURL(ctx)
	if err != nil {
		return nil, err
	}
	manifest := &backup.Manifest{Lodge: version}
	if manifest.Schedules, err = json.Marshal(schedules); err != nil {
		return nil, err
	}
	return manifest, backup.Write(ctx, w, url, k.schemas, manifest)
}

// Restore loads a backup into the database, and then its schedules into Temporal. If it returns a
// result with an error, only the schedules have failed.
func (k *Keeper) Restore(ctx context.Context, b *backup.Backup) (*backup.Restored, error) {
	var all []ReturnSchedules
	if len(b.Schedules) > 0 {
		if err := json.Unmarshal(b.Schedules, &all); err != nil {
			return nil, fmt.Errorf("read the schedules: %w", err)
		}
	}
	// First, so that a Temporal which cannot be reached leaves the database as it was.
	clients := make([]*starter.Client, len(all))
	for i, of := range all {
		if err := k.app.dial(ctx, of.Institution, of.Return); err != nil {
			return nil, err
		}
		clients[i] = k.app.client
	}
	url, err := k.app.databaseURL(ctx)
	if err != nil {
		return nil, err
	}
	restored, err := b.Restore(ctx, url, k.schemas)
	if err != nil {
		return nil, err
	}
	ctx = context.WithoutCancel(ctx)
	for i, of := range all {
		for _, s := range of.Schedules {
			err = errors.Join(err, restoreSchedule(ctx, clients[i], s))
		}
	}
	return restored, err
}

func restoreSchedule(ctx context.Context, client *starter.Client, s Schedule) error {
	if err := client.PutSchedule(ctx, s); err != nil || !s.Paused {
		return err
	}
	return client.PauseSchedule(ctx, &s, "a restore")
}
