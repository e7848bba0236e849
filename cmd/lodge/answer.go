package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
)

var answerSummaries = map[record.Verdict]string{
	record.Approve: "Approve a run's proposals, and wait while they are sent",
	record.Reject:  "Reject a run's proposals, until their data changes",
}

// newAnswerCommand makes `approve` or `reject`.
func newAnswerCommand(verdict record.Verdict) *cobra.Command {
	var kinds []string
	var force bool
	var out output
	cmd := &cobra.Command{
		Use:   string(verdict) + " RUN [CHANGE]...",
		Short: answerSummaries[verdict],
		Long: answerSummaries[verdict] + `.

With no change or kind named, it covers the run's deletes. A flagged proposal is
covered only if it is named, or with --force. A deferral, withdrawal or award is
covered only if it or its kind is named.`,
		Args: cobra.MinimumNArgs(1),
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			selection := record.Selection{Changes: args[1:], Force: force}
			for _, kind := range kinds {
				selection.Kinds = append(selection.Kinds, record.Kind(kind))
			}
			if err := selection.Validate(); err != nil || cmd.Flags().Changed("kind") && len(kinds) == 0 {
				return usageError("--kind takes any of %v, separated by commas", record.ProposableKinds)
			}
			return answer(cmd, a, args[0], verdict, selection, out)
		}),
	}
	cmd.Flags().StringSliceVar(&kinds, "kind", nil, fmt.Sprintf("cover every proposal of these kinds: %v", record.ProposableKinds))
	cmd.Flags().BoolVar(&force, "force", false, "cover flagged proposals too")
	addOutputFlags(cmd, &out)
	return cmd
}

func answer(cmd *cobra.Command, a *app.App, id string, verdict record.Verdict, selection record.Selection, out output) error {
	answered, err := a.Answer(cmd.Context(), id, verdict, selection, whoAmI())
	if err != nil {
		return err
	}
	if answered.Run != id {
		say(cmd, "Run %s has taken the place of %s. This covers only the proposals that both made.", answered.Run, id)
	}
	if answered.ID == "" {
		say(cmd, "Nothing that this covers is waiting, so there is nothing to %s.", verdict)
		return out.printRun(cmd, a, answered.Run)
	}
	return follow(cmd, a, answered.Run, answered.ID, out)
}
