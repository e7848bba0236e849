package main

import (
	"math"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

func newDecisionCommand(action aggregator.Action, short string) *cobra.Command {
	return &cobra.Command{
		Use: string(action) + " ID", Short: short, Args: cobra.ExactArgs(1),
		RunE: withAggregator(func(cmd *cobra.Command, args []string, a *aggregator.Aggregator) error {
			decision := aggregator.Decision{Action: action, ID: args[0], By: whoAmI()}
			if hold, _ := cmd.Flags().GetBool("hold"); hold {
				decision.Action = aggregator.Hold
			}
			outcome, err := a.Decide(cmd.Context(), decision)
			if err == nil {
				say(cmd, "%s", outcome.Sentence)
			}
			return err
		}),
	}
}

func newRemoveCommand() *cobra.Command {
	cmd := newDecisionCommand(aggregator.Remove, "Take a record out of the index, until its source changes it; it stays stored")
	cmd.Flags().Bool("hold", false, "keep it out, whatever its source uploads, until it is restored")
	return cmd
}

type listedRecord struct {
	ID            string      `json:"id"`
	Source        string      `json:"source"`
	Identifier    string      `json:"identifier"`
	Title         string      `json:"title"`
	State         store.State `json:"state"`
	Authoritative bool        `json:"authoritative"`
}

type listedPair struct {
	Record  listedRecord `json:"record"`
	Primary listedRecord `json:"primary"`
	Reason  string       `json:"reason"`
}

func listRecord(l aggregator.Listing) listedRecord {
	return listedRecord{l.ID, l.Source, l.Public.Identifier, l.Public.Title, l.State, l.Authoritative}
}

func newDuplicatesCommand() *cobra.Command {
	var asJSON, confirmed bool
	cmd := &cobra.Command{
		Use:   "duplicates",
		Short: "List the duplicates that await a decision, or settle one",
		Args:  cobra.NoArgs,
		RunE: withAggregator(func(cmd *cobra.Command, _ []string, a *aggregator.Aggregator) error {
			view, err := a.View(cmd.Context())
			if err != nil {
				return err
			}
			pairs, _, err := view.Duplicates(confirmed, aggregator.Page{Limit: math.MaxInt})
			if err != nil {
				return err
			}
			listed := make([]listedPair, len(pairs))
			for i, pair := range pairs {
				listed[i] = listedPair{listRecord(pair.Record), listRecord(pair.Other), pair.Record.Match.Reason}
			}
			if asJSON {
				err = writeJSON(cmd, map[string][]listedPair{"duplicates": listed})
			} else {
				printPairs(cmd, listed, confirmed)
			}
			if err == nil && len(listed) > 0 && !confirmed {
				return exitNeedsPerson
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().BoolVar(&confirmed, "confirmed", false, "list those that have been confirmed instead")
	cmd.AddCommand(
		newDecisionCommand(aggregator.Confirm, "Agree that a record is a duplicate, and publish only its primary"),
		newDecisionCommand(aggregator.Promote, "Make a duplicate the primary, and its primary a duplicate"),
		newDecisionCommand(aggregator.Distinguish, "Declare a record different from its primary, and publish both"))
	return cmd
}

func printPairs(cmd *cobra.Command, pairs []listedPair, confirmed bool) {
	line := func(lead string, r listedRecord) {
		claim := ""
		setIf(r.Authoritative, &claim, ", authoritative")
		say(cmd, "%s%s  %s (%s, %s%s)", lead, r.ID, r.Title, r.Source, r.State, claim)
	}
	for _, pair := range pairs {
		line("", pair.Record)
		line("  matches ", pair.Primary)
		say(cmd, "  by %s", pair.Reason)
		say(cmd, "")
	}
	switch {
	case confirmed:
		say(cmd, "Confirmed: %d.", len(pairs))
	case len(pairs) == 0:
		say(cmd, "No duplicates await a decision.")
	default:
		say(cmd, "To decide: %d. Give the first ID of a pair to `lodge ispp duplicates confirm`, `promote` or `distinct`.", len(pairs))
	}
}
