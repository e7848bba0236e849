package main

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// accountCommands are those that sources and keys share, in each one's words.
type accountCommands struct {
	role             store.Role
	argument, secret string
}

func newAccountCommand(role store.Role) *cobra.Command {
	if role == store.RoleKey {
		c := accountCommands{role, "NAME", "key"}
		return group("key", "Manage the keys that readers search and harvest with", c.add(), c.list(), c.rotate(), c.revoke())
	}
	c := accountCommands{role, "CODE", "password"}
	return group("source", "Manage the accounts that councils upload with", c.add(), c.list(), newSourceSetCommand(), c.rotate(), c.revoke())
}

// printSecret puts it alone on standard output, for a script to capture.
func (c accountCommands) printSecret(cmd *cobra.Command, secret string) error {
	if isTerminal(cmd.OutOrStdout()) {
		cmd.PrintErrf("Keep this %s. It cannot be shown again.\n", c.secret)
	}
	_, err := fmt.Fprintln(cmd.OutOrStdout(), secret)
	return err
}

func (c accountCommands) add() *cobra.Command {
	cmd := &cobra.Command{Use: "add " + c.argument, Short: fmt.Sprintf("Add a %s, and print its secret, once", c.role), Args: cobra.ExactArgs(1)}
	setProfile := func(*store.Profile) {}
	if c.role == store.RoleSource {
		setProfile = addProfileFlags(cmd)
	}
	cmd.RunE = withAggregator(func(cmd *cobra.Command, args []string, a *aggregator.Aggregator) error {
		profile := store.Profile{Nationwide: c.role == store.RoleSource && strings.EqualFold(args[0], aggregator.NationalSource)}
		setProfile(&profile)
		secret, err := a.AddAccount(cmd.Context(), c.role, args[0], profile)
		if err != nil {
			return err
		}
		return c.printSecret(cmd, secret)
	})
	return cmd
}

// addProfileFlags returns what applies those of the flags that were given.
func addProfileFlags(cmd *cobra.Command) func(*store.Profile) {
	var given store.Profile
	f := cmd.Flags()
	f.SortFlags = false
	f.StringVar(&given.Title, "title", "", "the `name` that the public sees (default the code)")
	f.StringVar(&given.FeedbackURL, "feedback-url", "", "`address` of a page for corrections")
	f.StringVar(&given.FeedbackEmail, "feedback-email", "", "email `address` for corrections")
	f.StringVar(&given.IconURL, "icon-url", "", "`address` of its logo")
	f.BoolVar(&given.Nationwide, "nationwide", false, "include its records in every search by place (default true for "+aggregator.NationalSource+")")
	f.StringSliceVar(&given.ActsFor, "acts-for", nil, "`codes` of the other sources that it may upload as; \"\" for none")
	return func(p *store.Profile) {
		setIf(f.Changed("title"), &p.Title, given.Title)
		setIf(f.Changed("feedback-url"), &p.FeedbackURL, given.FeedbackURL)
		setIf(f.Changed("feedback-email"), &p.FeedbackEmail, given.FeedbackEmail)
		setIf(f.Changed("icon-url"), &p.IconURL, given.IconURL)
		setIf(f.Changed("nationwide"), &p.Nationwide, given.Nationwide)
		setIf(f.Changed("acts-for"), &p.ActsFor, given.ActsFor)
	}
}

func setIf[T any](given bool, into *T, value T) {
	if given {
		*into = value
	}
}

func newSourceSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set CODE", Short: "Change a source's title, credits or rights", Args: cobra.ExactArgs(1),
		Example: `  lodge ispp source set Devon_County_Council --title "Devon County Council" --acts-for Torbay_Council`,
	}
	setProfile := addProfileFlags(cmd)
	cmd.RunE = withAggregator(func(cmd *cobra.Command, args []string, a *aggregator.Aggregator) error {
		if err := a.SetProfile(cmd.Context(), args[0], setProfile); err != nil {
			return err
		}
		say(cmd, "The source %s has been saved.", args[0])
		return nil
	})
	return cmd
}

func (c accountCommands) rotate() *cobra.Command {
	return &cobra.Command{
		Use: "rotate " + c.argument, Short: fmt.Sprintf("Print a new %s; the old one stops working at once", c.secret), Args: cobra.ExactArgs(1),
		RunE: withAggregator(func(cmd *cobra.Command, args []string, a *aggregator.Aggregator) error {
			secret, err := a.Rotate(cmd.Context(), c.role, args[0])
			if err != nil {
				return err
			}
			return c.printSecret(cmd, secret)
		}),
	}
}

func (c accountCommands) revoke() *cobra.Command {
	return &cobra.Command{
		Use: "revoke " + c.argument, Short: fmt.Sprintf("Stop a %s from working, until it is rotated", c.secret), Args: cobra.ExactArgs(1),
		RunE: withAggregator(func(cmd *cobra.Command, args []string, a *aggregator.Aggregator) error {
			revoked, err := a.Revoke(cmd.Context(), c.role, args[0])
			if err == nil && revoked {
				say(cmd, "The %s %s has been revoked.", c.role, args[0])
			} else if err == nil {
				say(cmd, "The %s %s was already revoked.", c.role, args[0])
			}
			return err
		}),
	}
}

type listedAccount struct {
	Name    string    `json:"name"`
	State   string    `json:"state"`
	Created time.Time `json:"created"`
	store.Profile
}

func (c accountCommands) list() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "list", Short: fmt.Sprintf("List the %ss", c.role), Args: cobra.NoArgs,
		RunE: withAggregator(func(cmd *cobra.Command, _ []string, a *aggregator.Aggregator) error {
			accounts, err := a.Accounts(cmd.Context(), c.role)
			if err != nil {
				return err
			}
			listed := make([]listedAccount, len(accounts))
			for i, account := range accounts {
				listed[i] = listedAccount{account.Name, "active", account.Created.UTC(), account.Profile}
				setIf(account.SecretHash == nil, &listed[i].State, "revoked")
			}
			if asJSON {
				return writeJSON(cmd, map[string][]listedAccount{string(c.role) + "s": listed})
			}
			return c.printAccounts(cmd, listed)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (c accountCommands) printAccounts(cmd *cobra.Command, accounts []listedAccount) error {
	if len(accounts) == 0 {
		say(cmd, "There are no %ss. Add one with `lodge ispp %[1]s add %s`.", c.role, c.argument)
		return nil
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, account := range accounts {
		notes := []string{account.Title, "", ""}
		setIf(account.Nationwide, &notes[1], "nationwide")
		setIf(len(account.ActsFor) > 0, &notes[2], "acts for "+strings.Join(account.ActsFor, ", "))
		fmt.Fprintf(table, "%s\t%s\tadded %s\t%s\n", account.Name, account.State, account.Created.Format(time.DateOnly),
			strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; "))
	}
	return table.Flush()
}
