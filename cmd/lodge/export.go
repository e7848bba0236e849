package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/sheet"
)

func newExportCommand() *cobra.Command {
	var period record.Period
	var offline, force bool
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write each source row's status and problems, as CSV or Excel",
		Long: `Write each source row's status and problems, as CSV or Excel.

FILE ends in .xlsx or .csv, or is - for CSV on standard output. Prefer .xlsx for
Excel: in CSV, a cell that Excel would alter has a leading apostrophe.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] != "-" && !hasExtension(args[0], ".csv") && !hasExtension(args[0], ".xlsx") {
				return usageError("give one file whose name ends in .xlsx or .csv")
			}
			return nil
		},
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			path := args[0]
			// The file could be the source itself.
			if _, err := os.Lstat(path); path != "-" && !force && !errors.Is(err, fs.ErrNotExist) {
				return usageError("%s exists; give another name, or --force to replace it", path)
			}
			rows, err := a.Export(cmd.Context(), period, offline)
			if err != nil {
				return err
			}
			if path == "-" {
				return sheet.WriteCSV(cmd.OutOrStdout(), rows)
			}
			var content bytes.Buffer
			if hasExtension(path, ".xlsx") {
				err = sheet.WriteExcel(&content, "Results", rows)
			} else {
				err = sheet.WriteCSV(&content, rows)
			}
			if err == nil {
				err = os.WriteFile(path, content.Bytes(), 0o600) // it holds personal data
			}
			if err == nil {
				say(cmd, "Wrote %s to %s.", report.Plural(len(rows)-1, "result"), path)
			}
			return err
		}),
	}
	addPeriodFlag(cmd, &period)
	cmd.Flags().BoolVar(&offline, "offline", false, "do not read Register, so show no matches, drift or conflicts")
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}
