package main

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/signoff"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/sheet"
)

func newExportCommand() *cobra.Command {
	var period record.Period
	var offline, trns bool
	var file outputFile
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write each source row's status, problems and TRN, as CSV or Excel",
		Long: `Write each source row's status, problems and TRN, as CSV or Excel.

FILE ends in .xlsx or .csv, or is - for CSV on standard output. Prefer .xlsx for
Excel: in CSV, a cell that Excel would alter has a leading apostrophe.`,
		Args: func(_ *cobra.Command, args []string) error {
			switch {
			case len(args) != 1 || args[0] != "-" && !hasExtension(args[0], ".csv") && !hasExtension(args[0], ".xlsx"):
				return usageError("give one file whose name ends in .xlsx or .csv")
			case trns && offline:
				return usageError("--trns reads Register; without it, an export made --offline has the last TRNs seen")
			case args[0] != "-":
				file.path = args[0]
			}
			return file.check()
		},
		RunE: withApp(func(cmd *cobra.Command, _ []string, a *app.App) error {
			table, unit := sheet.Sheet{Name: "Results"}, "result"
			var err error
			if trns {
				table.Name, unit = "TRNs", "trainee"
				table.Rows, err = trnRows(cmd, a, period)
			} else {
				table.Rows, err = a.Export(cmd.Context(), period, offline)
			}
			switch {
			case err != nil:
				return err
			case file.path == "":
				return sheet.WriteCSV(cmd.OutOrStdout(), table.Rows)
			case hasExtension(file.path, ".xlsx"):
				err = file.write(func(w io.Writer) error { return sheet.WriteWorkbook(w, table) })
			default:
				err = file.write(func(w io.Writer) error { return sheet.WriteCSV(w, table.Rows) })
			}
			if err == nil {
				say(cmd, "Wrote %s to %s.", report.Plural(len(table.Rows)-1, unit), file.path)
			}
			return err
		}),
	}
	addPeriodFlag(cmd, &period)
	cmd.Flags().BoolVar(&trns, "trns", false, "write only one row for each trainee in Register, with their ID, TRN and state")
	cmd.Flags().BoolVar(&offline, "offline", false, offlineUsage)
	cmd.Flags().BoolVar(&file.force, "force", false, "replace FILE if it exists")
	return cmd
}

func trnRows(cmd *cobra.Command, a *app.App, period record.Period) ([][]string, error) {
	document, err := a.Report(cmd.Context(), period, signoff.TRNs.Name)
	if err != nil {
		return nil, err
	}
	return document.Section(signoff.TRNs.Name).Table(), nil
}

func hasExtension(path, extension string) bool {
	return strings.EqualFold(filepath.Ext(path), extension)
}
