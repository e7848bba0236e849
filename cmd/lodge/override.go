package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

func newOverrideCommand() *cobra.Command {
	var period record.Period
	var target engine.Target
	var reason string
	var remove, asJSON bool
	cmd := &cobra.Command{
		Use:   "override [SID FIELD (VALUE --reason TEXT | --remove)]",
		Short: "Report a value in place of the source's, or list the overrides",
		Long: `Report a value in place of the source's, or list the overrides.

An override lasts until it is removed, and every plan points it out if the
source's value changes under it. The next run sends it. An empty VALUE reports
the field as empty.`,
		Example: `  lodge override S1042 email jo@example.org --reason "Student records has a typo"
  lodge override S1042 postcode "AB1 2CD" --key 999001 --reason "The school has moved"
  lodge override S1042 email --remove`,
		Args: func(cmd *cobra.Command, args []string) error {
			setting := len(args) == 3 && !remove && strings.TrimSpace(reason) != ""
			if listing := len(args) == 0 && !remove && reason == ""; listing || !asJSON && (setting || len(args) == 2 && remove) {
				return nil
			}
			return usageError("give a SID, a field, a value and --reason; a SID, a field and --remove; or nothing, to list them")
		},
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			if len(args) == 0 {
				return listOverrides(cmd, a, asJSON)
			}
			target.SID, target.Field = args[0], args[1]
			if remove {
				removed, err := a.Engine.RemoveOverride(cmd.Context(), target, whoAmI())
				if err == nil && removed {
					say(cmd, "%s of %s is no longer overridden. The next run reports the source's value.", target.Field, target.SID)
				} else if err == nil {
					say(cmd, "%s of %s was not overridden.", target.Field, target.SID)
				}
				return err
			}
			o, err := a.Engine.Override(cmd.Context(), period, target, args[2], reason, whoAmI())
			if err == nil {
				say(cmd, "From the next run, %s of %s is reported as %q. The source has %q.", o.Field, o.SID, o.Value, o.Derived)
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why; it is kept with your name and the time")
	cmd.Flags().BoolVar(&remove, "remove", false, "go back to the source's value")
	cmd.Flags().StringArrayVar(&target.KeyValues, "key", nil, "which placement or degree, by its URN, name, start date or degree_key; may be repeated")
	cmd.Flags().BoolVar(&asJSON, "json", false, "list them as one JSON object")
	addPeriodFlag(cmd, &period)
	return cmd
}

func listOverrides(cmd *cobra.Command, a *app.App, asJSON bool) error {
	type listed struct {
		record.Override
		Key record.Values `json:"key"`
		By  string        `json:"by"`
		At  time.Time     `json:"at"`
	}
	overrides, err := a.Engine.Ledger.Overrides(cmd.Context())
	if err != nil {
		return err
	}
	r := a.Engine.Return
	if asJSON {
		list := make([]listed, len(overrides))
		for i, o := range overrides {
			list[i] = listed{o, r.Schema().Table(o.Entity).KeyValues(o.Key), o.By, o.At}
		}
		return writeJSON(cmd, map[string][]listed{"overrides": list})
	}
	if len(overrides) == 0 {
		say(cmd, "There are no overrides.")
	}
	for _, o := range overrides {
		about := strings.TrimSpace(fmt.Sprintf("%s %s %s", o.SID, o.Entity, r.Title(&record.Record{Ref: o.Ref})))
		say(cmd, "%s: %s is %q in place of %q", about, o.Field, o.Value, o.Derived)
		say(cmd, "    %s (%s, %s)", o.Reason, o.By, o.At.Local().Format("2 Jan 2006 15:04"))
	}
	return nil
}
