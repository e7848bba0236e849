package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// output is how a report is to be printed.
type output struct{ json, all bool }

func addOutputFlags(cmd *cobra.Command, o *output) {
	cmd.Flags().BoolVar(&o.json, "json", false, "print one JSON object")
	cmd.Flags().BoolVar(&o.all, "all", false, "list everything, unchanged records included")
}

// print writes the report, and returns the exit status that it calls for.
func (o output) print(cmd *cobra.Command, a *app.App, r *report.Report) error {
	var err error
	if o.json {
		err = writeJSON(cmd, r)
	} else {
		err = r.WriteText(cmd.OutOrStdout(), a.Engine.Return.Schema(), o.style(cmd))
	}
	switch {
	case err != nil:
		return err
	case r.State == record.RunPaused, r.State == record.RunFailed, r.State == record.RunCancelled, r.State == record.RunSuperseded:
		return exitFailed
	case r.NeedsPerson():
		return exitNeedsPerson
	}
	return nil
}

func (o output) style(cmd *cobra.Command) report.Style {
	style := report.Style{Everything: o.all, Colour: isTerminal(cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == ""}
	style.Return = neededReturn(cmd)
	if path := configPath(cmd); path != "" {
		style.CommandFlags = " --config " + record.ShellWord(path)
	}
	return style
}

// printRun prints a run as it stands.
func (o output) printRun(cmd *cobra.Command, a *app.App, id string) error {
	r, err := a.Status(cmd.Context(), id, o.all)
	if err != nil {
		return err
	}
	return o.print(cmd, a, r)
}

func writeJSON[T any](cmd *cobra.Command, value T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	if isTerminal(cmd.OutOrStdout()) {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}

// say prints a line for a person. With --json it goes to standard error.
func say(cmd *cobra.Command, format string, args ...any) {
	w := cmd.OutOrStdout()
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		w = cmd.ErrOrStderr()
	}
	// There is nowhere to report that the terminal has gone.
	_, _ = fmt.Fprintln(w, printable(cmd, fmt.Sprintf(format, args...)))
}

// printable makes text safe for a terminal, and the commands that it suggests right for this return.
func printable(cmd *cobra.Command, text string) string {
	return report.Style{Return: neededReturn(cmd)}.Suggesting(report.Printable(text))
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
