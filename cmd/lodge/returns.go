package main

import (
	"context"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ispp/provider"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register"
)

// returns is the one place where a return is wired in.
var returns = map[string]func(*config.Config) (engine.Return, error){
	register.Name: func(c *config.Config) (engine.Return, error) { return register.New(c.Register) },
	provider.Name: func(c *config.Config) (engine.Return, error) { return provider.New(c.ISPP) },
}

const returnFlag = "return"

func unknownReturn(name string) error {
	return usageError("there is no return %q; --return takes register or ispp", name)
}

// withReturnFlag gives --return to commands that work on one return.
func withReturnFlag(commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.PersistentFlags().String(returnFlag, "", "`NAME` of the return: register or ispp (default: the one in the settings, or register if they have both)")
	}
	return commands
}

// newReturn returns the one that a command is for, and fits the command's flags to it.
func newReturn(cmd *cobra.Command, settings *config.Config) (engine.Return, error) {
	name := settings.Returns()[0]
	if flag := cmd.Flag(returnFlag); flag != nil && flag.Changed && flag.Value.String() != name {
		if name = flag.Value.String(); returns[name] == nil {
			return nil, unknownReturn(name)
		} else if !slices.Contains(settings.Returns(), name) {
			return nil, usageError("the settings have no %s section; add one, or name another file with --config", name)
		}
		cmd.Annotations = map[string]string{returnFlag: name}
	}
	r, err := returns[name](settings)
	if err != nil {
		return nil, usageError("%v", err)
	}
	if flag := cmd.Flag("period"); flag != nil && r.Settings().Calendar.Periodless {
		if flag.Changed {
			return nil, usageError("the %s return has no reporting periods; leave out --period", name)
		}
		*flag.Value.(*periodFlag) = periodFlag(record.NoPeriod)
	}
	return r, nil
}

// neededReturn is the return that suggested commands must name, or "" if they would reach it anyway.
func neededReturn(cmd *cobra.Command) string { return cmd.Annotations[returnFlag] }

// openAll opens every return of all the settings. The apps must be closed even after an error.
func openAll(ctx context.Context, all []*config.Config, logger *slog.Logger) (apps []*app.App, err error) {
	for _, settings := range all {
		for _, name := range settings.Returns() {
			r, err := returns[name](settings)
			if err != nil {
				return apps, usageError("%v", err)
			}
			a, err := app.Open(ctx, settings, r, logger)
			if err != nil {
				return apps, err
			}
			apps = append(apps, a)
		}
	}
	return apps, nil
}
