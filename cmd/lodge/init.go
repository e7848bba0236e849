package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/ispp/provider"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register"
	"github.com/lodge/lodge/internal/register/draft"
	"github.com/lodge/lodge/internal/register/rules"
)

// initToken is no secret: only a sandbox started with it accepts it.
const initToken, initTokenFile = "sandbox", "register.token"

func newInitCommand() *cobra.Command {
	var from []string
	var referenceData, name string
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a commented configuration, with example files or for your own",
		Long: `Write a commented configuration, with example files or for your own.

With --from, it reads the headers and values of your exports, drafts the mapping
to Register's fields and codes, and marks TODO what it could not work out.
It never overwrites a file.`,
		Example: "  lodge init\n  lodge init --from records.xlsx\n  lodge init --from students.csv --from placements.csv\n  lodge init --return ispp",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			path := cmp.Or(configPath(cmd), config.DefaultFile)
			switch {
			case returns[name] == nil:
				return unknownReturn(name)
			case name == provider.Name && (len(from) > 0 || referenceData != ""):
				return usageError("--from and --reference-data are for Register; run `lodge init --return ispp` alone, and name your files in the settings that it writes")
			case name == provider.Name:
				return initCouncil(cmd, path)
			case len(from) == 0:
				return initExample(cmd, path)
			}
			lists, err := loadSandboxFile(referenceData, rules.ParseCodeLists)
			if err != nil {
				return usageError("--reference-data: %v", err)
			}
			return initFrom(cmd, path, from, lists, referenceData)
		},
	}
	cmd.Flags().StringVar(&name, returnFlag, register.Name, "`NAME` of the return: register, or ispp for a council")
	cmd.Flags().StringArrayVar(&from, "from", nil, "a CSV `file` or Excel workbook of your own; may be repeated")
	cmd.Flags().StringVar(&referenceData, "reference-data", "", "with --from, a `file` holding the body of Register's GET /reference-data (default: a small built-in set)")
	return cmd
}

func initExample(cmd *cobra.Command, path string) error {
	yaml, files, err := draft.Example(record.PeriodOf(time.Now()))
	if err != nil {
		return err
	}
	files[filepath.Base(path)] = []byte(yaml)
	token, err := createWithToken(cmd, filepath.Dir(path), files)
	if err != nil {
		return err
	}
	say(cmd, "The trainees are generated: nobody in them is real.")
	sayNextSteps(cmd, token, "")
	return nil
}

func initFrom(cmd *cobra.Command, path string, from []string, lists *rules.CodeLists, referenceData string) error {
	var exports []draft.File
	for _, file := range from {
		setting, err := relativeTo(filepath.Dir(path), file)
		if err != nil {
			return err
		}
		if export := (draft.File{Path: filepath.Clean(file), Setting: setting}); !slices.Contains(exports, export) {
			exports = append(exports, export)
		}
	}
	d, err := draft.FromFiles(exports, lists)
	if err != nil {
		return usageError("%v", err)
	}
	token, err := createWithToken(cmd, filepath.Dir(path), map[string][]byte{filepath.Base(path): []byte(d.YAML)})
	if err != nil {
		return err
	}
	sayList(cmd, "Found:", d.Found)
	sayList(cmd, "First settle these, each marked TODO in "+path+":", d.Open)
	sayNextSteps(cmd, token, referenceData)
	if lists == nil {
		sayList(cmd, "The sandbox knows only some countries, institutions and degrees.", []string{"For the rest, give it --reference-data FILE, saved from Register's GET /reference-data."})
	}
	if len(d.Open) > 0 {
		return exitNeedsPerson
	}
	return nil
}

// relativeTo returns a file's path as a configuration in dir must give it.
func relativeTo(dir, file string) (string, error) {
	if filepath.IsAbs(file) {
		return file, nil
	}
	dir, errDir := filepath.Abs(dir)
	file, errFile := filepath.Abs(file)
	if err := errors.Join(errDir, errFile); err != nil {
		return "", err
	}
	return filepath.Rel(dir, file)
}

func exists(dir, name string) bool {
	_, err := os.Lstat(filepath.Join(dir, name))
	return !errors.Is(err, fs.ErrNotExist)
}

// createWithToken adds a token file unless there is one, and returns the token to start the sandbox with.
func createWithToken(cmd *cobra.Command, dir string, files map[string][]byte) (token string, err error) {
	token = "TOKEN"
	if !exists(dir, initTokenFile) {
		token, files[initTokenFile] = initToken, []byte(initToken+"\n")
	}
	return token, createFiles(cmd, dir, files)
}

// createFiles writes the files only if none exists.
func createFiles(cmd *cobra.Command, dir string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	if i := slices.IndexFunc(names, func(name string) bool { return exists(dir, name) }); i >= 0 {
		return usageError("%s already exists, so nothing was written: run `lodge init` in an empty folder, or give --config a path in one", filepath.Join(dir, names[i]))
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for _, name := range names {
		file, err := os.OpenFile(filepath.Join(dir, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = file.Write(files[name])
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
		say(cmd, "Wrote %s", file.Name())
	}
	return nil
}

func sayNextSteps(cmd *cobra.Command, token, referenceData string) {
	sandbox, flags := "lodge sandbox --token "+token, output{}.style(cmd).CommandFlags
	if referenceData != "" {
		sandbox += " --reference-data " + record.ShellWord(referenceData)
	}
	about := "a stand-in for Register; leave it running in another terminal"
	if token != initToken {
		about += ". TOKEN is the one in " + initTokenFile
	}
	step := func(command, about string) string { return fmt.Sprintf("%-*s  # %s", len(sandbox), command, about) }
	sayList(cmd, "Next:", []string{
		step(sandbox, about),
		step("lodge check"+flags, "test the settings and the source"),
		step("lodge plan"+flags, "see what would be sent"),
		step("lodge run"+flags, "send it"),
	})
}

func sayList(cmd *cobra.Command, title string, items []string) {
	if len(items) == 0 {
		return
	}
	say(cmd, "")
	say(cmd, "%s", title)
	for _, item := range items {
		say(cmd, "  %s", item)
	}
}
