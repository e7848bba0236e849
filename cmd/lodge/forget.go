package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

func newForgetCommand() *cobra.Command {
	var undo bool
	cmd := &cobra.Command{
		Use:   "forget SID",
		Short: "Erase one person's data from Lodge, for good",
		Long: `Erase one person's data from Lodge, for good.

Register and the source are not touched. Lodge keeps a digest of the SID and
Register's ID, so that it never creates the person again, and from then on
skips their rows. --undo has it read them again, but brings no history back.`,
		Args: cobra.ExactArgs(1),
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			if undo {
				return remember(cmd, a, args[0])
			}
			erased, err := a.Engine.Ledger.Forget(cmd.Context(), args[0], whoAmI())
			switch {
			case errors.Is(err, ledger.ErrUnknownSubject):
				return usageError("Lodge holds nothing under the SID %q, so there is nothing to erase; check that it is a SID, and not a name or another ID", args[0])
			case err != nil:
				return err
			case erased:
				say(cmd, "Erased %s from Lodge. %s keeps its own record, and runs skip any rows of theirs in the source.",
					args[0], record.Capitalise(a.Engine.Wording().Register))
			default:
				say(cmd, "%s has already been erased.", args[0])
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&undo, "undo", false, "read the person's rows again, and link them to the same trainee")
	return cmd
}

func remember(cmd *cobra.Command, a *app.App, sid string) error {
	was, err := a.Engine.Ledger.Remember(cmd.Context(), sid, whoAmI())
	if err == nil && was {
		say(cmd, "The next run reads the rows of %s again.", sid)
	} else if err == nil {
		say(cmd, "%s is not erased, so there is nothing to undo.", sid)
	}
	return err
}
