package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/backup"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

func newRestoreCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "restore FILE",
		Short: "Load a backup into a new data_dir or an empty database",
		Long: `Load a backup into a new data_dir or an empty database.

It loads all of the data or none, replaces nothing, and sends nothing. First stop
the Lodge that the backup came from: two ledgers cannot stop each other from
sending the same change.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := config.LoadWithoutReturn(configPath(cmd))
			if err != nil {
				return usageError("%v", err)
			}
			file, err := os.Open(args[0])
			if err != nil {
				return usageError("%v", err)
			}
			defer file.Close()
			keeper := app.NewKeeper(settings, schemas, newLogger(cmd, false))
			defer keeper.Close()
			return restore(cmd, keeper, file)
		},
	}
}

func restore(cmd *cobra.Command, keeper *app.Keeper, file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var restored *backup.Restored
	b, err := backup.Open(file, info.Size())
	if err == nil {
		restored, err = keeper.Restore(cmd.Context(), b)
	}
	if restored == nil {
		return fmt.Errorf("%s was not restored: %w", file.Name(), err)
	}

	say(cmd, "Restored %s, as they stood at %s.", report.Plural(int(b.Rows()), "row"), b.TakenAt.In(record.London).Format("15:04 on 2 January 2006"))
	for _, table := range restored.Skipped {
		say(cmd, "Table %s is not one of Lodge's, so it was left out.", table)
	}
	for _, run := range restored.Stopped {
		say(cmd, "Run %s was under way then, and is now cancelled. `lodge run` sends whatever is left.", run)
	}
	if err != nil {
		say(cmd, "The schedules were not restored, so set them with `lodge schedule`: %v", err)
	}
	if err != nil || len(restored.Stopped) > 0 {
		return exitNeedsPerson
	}
	return nil
}
