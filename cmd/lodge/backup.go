package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/backup"
	"github.com/lodge/lodge/internal/database"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/report"
)

// schemas are all that Lodge keeps in its database.
var schemas = []database.Schema{ledger.Schema, store.Schema}

func newBackupCommand() *cobra.Command {
	var file outputFile
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the ledger, the schedules and the aggregator's data to a file",
		Long: `Copy the ledger, the schedules and the aggregator's data to a file.

It is a snapshot of one moment, and runs need not stop for it. It holds personal
data and is not encrypted. Settings, tokens and your source are not in it.`,
		Example: "  lodge backup lodge-$(date +%F).zip",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" || args[0] == "-" {
				return usageError("give the name of one file to write")
			}
			file.path = args[0]
			return file.check()
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := config.LoadWithoutReturn(configPath(cmd))
			if err != nil {
				return usageError("%v", err)
			}
			keeper := app.NewKeeper(settings, schemas, newLogger(cmd, false))
			defer keeper.Close()
			if err := keeper.CheckExists(); err != nil {
				return err
			}
			// The data is worth having even without them.
			schedules, errSchedules := schedulesToKeep(cmd, keeper, settings)
			var manifest *backup.Manifest
			err = file.write(func(w io.Writer) (err error) {
				manifest, err = keeper.BackUp(cmd.Context(), w, versionName(), schedules)
				return err
			})
			if err != nil {
				return err
			}
			say(cmd, "Wrote %s to %s. It holds personal data, so keep it safe.", report.Plural(int(manifest.Rows()), "row"), file.path)
			if errSchedules != nil {
				say(cmd, "It has all the data, but not the schedules: %v", errSchedules)
				return exitNeedsPerson
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&file.force, "force", false, "replace FILE if it exists")
	return cmd
}

func schedulesToKeep(cmd *cobra.Command, keeper *app.Keeper, settings *config.Config) ([]app.ReturnSchedules, error) {
	if settings.Register.URL == "" && settings.ISPP.URL == "" {
		return nil, nil // an aggregator alone has no need of Temporal
	}
	settings, err := config.Load(configPath(cmd))
	if err != nil {
		return nil, err
	}
	var configured []engine.Return
	for _, name := range settings.Returns() {
		r, err := returns[name](settings)
		if err != nil {
			return nil, err
		}
		configured = append(configured, r)
	}
	return keeper.Schedules(cmd.Context(), settings.Institution, configured)
}
