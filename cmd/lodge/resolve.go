package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
)

func newResolveCommand() *cobra.Command {
	var period record.Period
	var ours, theirs bool
	var entity string
	var out output
	cmd := &cobra.Command{
		Use:   "resolve SID [FIELD]... (--ours | --theirs)",
		Short: "Settle a student's conflicts, drift and holds",
		Long: `Settle a student's conflicts, drift and holds.

--ours sends the source's data, and --theirs accepts Register's until the source
changes. Either then runs for this student alone, so their other ready changes
go too. Name fields, or an --entity, to settle only some.`,
		Args: cobra.MinimumNArgs(1),
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			sid := args[0]
			resolution := record.Resolution{Side: record.Theirs, Entity: record.Entity(entity), Fields: args[1:]}
			if ours == theirs {
				return usageError("give either --ours or --theirs")
			}
			if ours {
				resolution.Side = record.Ours
			}
			if err := resolution.Validate(a.Engine.Return.Schema()); err != nil {
				return usageError("%v", err)
			}
			settled, err := a.Engine.Resolve(cmd.Context(), period, sid, resolution, whoAmI())
			if err != nil {
				return err
			}
			request := record.Request{Period: period, SIDs: []string{sid}}
			if len(settled) == 0 {
				say(cmd, "%s has nothing that --%s can settle.", sid, resolution.Side)
				r, err := a.Plan(cmd.Context(), request, false, out.all)
				if err != nil {
					return err
				}
				return out.print(cmd, a, r)
			}
			for _, difference := range settled {
				var names []string
				for _, field := range difference.Fields {
					names = append(names, field.Field)
				}
				say(cmd, "Took %s in %s: %s %s %s", resolution.Side, difference.Code, sid, difference.Entity, strings.Join(names, ", "))
			}
			say(cmd, "")
			return startRun(cmd, a, request, out)
		}),
	}
	cmd.Flags().BoolVar(&ours, "ours", false, "send the source's data")
	cmd.Flags().BoolVar(&theirs, "theirs", false, "accept Register's data")
	cmd.Flags().StringVar(&entity, "entity", "", "only the student, their degree or their placements: student, degree or placement")
	addPeriodFlag(cmd, &period)
	addOutputFlags(cmd, &out)
	return cmd
}
