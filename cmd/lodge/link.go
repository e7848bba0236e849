package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

func newLinkCommand() *cobra.Command {
	var period record.Period
	var isNew bool
	var from string
	cmd := &cobra.Command{
		Use:   "link SID (TRAINEE_ID | --new)",
		Short: "Say which trainee in Register a student is, or that they are none",
		Long: `Say which trainee in Register a student is, or that they are none.

Nothing is sent until the next run. With --from, a CSV file gives many links in
the columns sid and trainee_id, where "new" stands for --new. All are made or none.`,
		Args: func(_ *cobra.Command, args []string) error {
			if from != "" && len(args) == 0 && !isNew || from == "" && (isNew && len(args) == 1 || !isNew && len(args) == 2 && args[1] != "") {
				return nil
			}
			return usageError("give a SID and a trainee ID, a SID and --new, or --from FILE")
		},
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) (err error) {
			if words := a.Engine.Wording(); words.WriteOnly {
				return usageError("%s knows each %s by its SID, so there is nothing to link", words.Register, words.Subject)
			}
			var links map[string]string
			switch {
			case from != "":
				if links, err = readLinks(cmd, from, period); err != nil {
					return err
				}
			case isNew:
				links = map[string]string{args[0]: ""}
			default:
				links = map[string]string{args[0]: args[1]}
			}
			already, err := a.Engine.Link(cmd.Context(), period, links, whoAmI())
			if err != nil {
				return err
			}
			for _, sid := range slices.Sorted(maps.Keys(links)) {
				switch {
				case slices.Contains(already, sid):
					say(cmd, "%s was already linked to %s.", sid, links[sid])
				case links[sid] == "":
					say(cmd, "%s is not in Register. The next run creates them.", sid)
				default:
					say(cmd, "%s is linked to %s. The next run sends what Register lacks, and asks about what differs.", sid, links[sid])
				}
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&isNew, "new", false, "the student is none of the trainees who look like them")
	cmd.Flags().StringVar(&from, "from", "", "read links from this CSV file")
	addPeriodFlag(cmd, &period)
	return cmd
}

func readLinks(cmd *cobra.Command, file string, period record.Period) (map[string]string, error) {
	columns := []string{"sid", "trainee_id"}
	tables, err := source.Read(cmd.Context(), "", period, source.Request{Name: "links", Spec: source.Spec{File: file}, Columns: columns})
	if err != nil {
		return nil, err
	}
	table := tables[0]
	sidAt, idAt := slices.Index(table.Columns, columns[0]), slices.Index(table.Columns, columns[1])
	if sidAt < 0 || idAt < 0 || len(table.Rows) == 0 {
		return nil, usageError("%s needs the columns sid and trainee_id, and at least one row", table.Name)
	}
	links := map[string]string{}
	for _, row := range table.Rows {
		if row.Fault != "" {
			return nil, usageError("%s: %s", table.Origin(row), row.Fault)
		}
		sid, id := row.Cells[sidAt], row.Cells[idAt]
		if _, repeated := links[sid]; repeated || sid == "" || id == "" {
			return nil, usageError(`%s: each row needs a sid that no other row has, and a trainee_id or "new"`, table.Origin(row))
		}
		if links[sid] = id; id == "new" {
			links[sid] = ""
		}
	}
	return links, nil
}

func newUnlinkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "unlink SID...",
		Short: "Part a student from their trainee, or take a removed ISPP record off the list",
		Args:  cobra.MinimumNArgs(1),
		RunE: withApp(func(cmd *cobra.Command, args []string, a *app.App) error {
			for _, sid := range args {
				switch id, doubted, err := a.Unlink(cmd.Context(), sid, whoAmI()); {
				case err != nil:
					return err
				case id != "" || doubted:
					say(cmd, "%s is no longer linked to %s. %s", sid, cmp.Or(id, "anything"), a.Engine.Wording().Unlinked)
				default:
					say(cmd, "%s was not linked.", sid)
				}
			}
			return nil
		}),
	}
}
