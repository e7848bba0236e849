package main

import (
	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

func newGazetteerImportCommand() *cobra.Command {
	var reader gazetteer.Reader
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Add postcodes and places, and position the records already held",
		Long: `Add postcodes and places, and position the records already held.

A file is Code-Point Open or an ONS postcode directory, as published or unpacked,
or a table of postcodes, sectors or outcodes with their positions, or of outcodes
with their towns and regions. If any file cannot be read, nothing is imported.`,
		Example: "  lodge ispp gazetteer import codepo_gb.zip outcode-places.csv",
		Args:    cobra.MinimumNArgs(1),
		RunE: withAggregator(func(cmd *cobra.Command, paths []string, a *aggregator.Aggregator) error {
			moved, err := a.ImportGazetteer(cmd.Context(), &reader, paths...)
			if err != nil {
				return err
			}
			say(cmd, "Imported postcodes: %d, sectors: %d, outcodes: %d, named outcodes: %d.", reader.Postcodes, reader.Sectors, reader.Outcodes, reader.Places)
			if reader.Unpositioned > 0 {
				say(cmd, "Left out for having no position: %d.", reader.Unpositioned)
			}
			if reader.Unlicensed > 0 {
				say(cmd, "Left out for being in Northern Ireland: %d. If your licence covers them, add --northern-ireland.", reader.Unlicensed)
			}
			say(cmd, "Records given a new position: %d.", moved)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&reader.NorthernIreland, "northern-ireland", false, "keep BT postcodes, whose commercial use needs a licence of its own")
	return cmd
}

func newVocabularyImportCommand() *cobra.Command {
	var list int
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Replace the subjects, or another list, with the terms in a file",
		Long: `Replace the subjects, or another list, with the terms in a file.

The file has the columns id and name, and may have broader (parents' ids, with |
between them), use (a synonym's preferred id), status and top_level.`,
		Args: cobra.ExactArgs(1),
		RunE: withAggregator(func(cmd *cobra.Command, args []string, a *aggregator.Aggregator) error {
			n, err := a.ImportVocabulary(cmd.Context(), vocabulary.List(list), args[0])
			if err == nil {
				say(cmd, "Terms now in list %d: %d.", list, n)
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&list, "list", int(vocabulary.Subjects), "the list's `number` in the terminology calls")
	return cmd
}
