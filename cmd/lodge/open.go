package main

import (
	"log/slog"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/web"
)

// withApp makes a command's body from one that needs the settings and the ledger.
func withApp(body func(cmd *cobra.Command, args []string, a *app.App) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		a, err := openApp(cmd, configPath(cmd), newLogger(cmd, false))
		if err != nil {
			return err
		}
		defer a.Close()
		return body(cmd, args, a)
	}
}

// configPath is empty for the default file.
func configPath(cmd *cobra.Command) string { return cmd.Flag("config").Value.String() }

func loadSettings(path string) (*config.Config, error) {
	settings, err := config.Load(path)
	if err != nil {
		return nil, usageError("%v", err)
	}
	return settings, nil
}

func openApp(cmd *cobra.Command, path string, logger *slog.Logger) (*app.App, error) {
	settings, err := loadSettings(path)
	if err != nil {
		return nil, err
	}
	r, err := newReturn(cmd, settings)
	if err != nil {
		return nil, err
	}
	return app.Open(cmd.Context(), settings, r, logger)
}

// whoAmI names the person at the terminal, for the record of decisions.
func whoAmI() string { return web.AccountName() }

// periodFlag is --period, which defaults to the current one.
type periodFlag record.Period

func addPeriodFlag(cmd *cobra.Command, period *record.Period) {
	*period = record.PeriodOf(time.Now())
	cmd.Flags().Var((*periodFlag)(period), "period", "reporting period, by the year it starts in: 2026 is 1 August 2026 to 31 July 2027")
}

func (p *periodFlag) String() string { return record.Period(*p).String() }
func (*periodFlag) Type() string     { return "YEAR" }

func (p *periodFlag) Set(text string) error {
	period, err := record.ParsePeriod(text)
	if err != nil {
		return usageError("%v", err)
	}
	*p = periodFlag(period)
	return nil
}

// addRequestFlags adds the flags that plan and run share.
func addRequestFlags(cmd *cobra.Command, request *record.Request) {
	addPeriodFlag(cmd, &request.Period)
	cmd.Flags().StringArrayVar(&request.SIDs, "sid", nil, "only the student or record with this SID; may be repeated")
	cmd.Flags().BoolVar(&request.NoCompare, "no-compare", false, "treat every valid record as New, and send again those already submitted")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		// An unset shell variable must not turn a run for one student into a run for all.
		if slices.Contains(request.SIDs, "") || cmd.Flags().Changed("sid") && len(request.SIDs) == 0 {
			return usageError("--sid needs a SID")
		}
		return nil
	}
}
