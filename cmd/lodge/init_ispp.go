package main

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/internal/ispp/draft"
	"github.com/lodge/lodge/internal/record"
)

func initCouncil(cmd *cobra.Command, path string) error {
	yaml, files := draft.Example()
	files[filepath.Base(path)] = yaml
	if err := createFiles(cmd, filepath.Dir(path), files); err != nil {
		return err
	}
	say(cmd, "The records are generated: nobody in them is real.")
	flags, password := output{}.style(cmd).CommandFlags, record.ShellWord(filepath.Join(filepath.Dir(path), "ispp.password"))
	sayList(cmd, "Next, to try it on an aggregator of your own:", []string{
		"lodge ispp source add " + draft.Username + flags + " > " + password,
		"lodge ispp serve" + flags + "   # leave it running in another terminal",
		"lodge check" + flags + "        # test the settings and the source",
		"lodge plan" + flags + "         # see what would be sent",
		"lodge run" + flags + "          # send it",
	})
	return nil
}
