package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/console"
	"github.com/lodge/lodge/internal/embedded"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/demo"
	"github.com/lodge/lodge/internal/report"
)

const maxDemoTrainees = 100_000

func newDemoCommand() *cobra.Command {
	var trainees int
	var exit bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play a worked example on generated trainees, against the sandbox",
		Long: `Play a worked example on generated trainees, against the sandbox.

It uses a scratch directory, which it removes when it ends, and none of your settings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if trainees < 1 || trainees > maxDemoTrainees {
				return usageError("--trainees must be from 1 to %d", maxDemoTrainees)
			}
			if err := forgetSettings(); err != nil {
				return err
			}
			stage, err := demo.Set(trainees)
			if err != nil {
				return err
			}
			defer func() {
				// Removing its directory would stop the stack too, but not before we had gone.
				_, _ = embedded.Stop(context.WithoutCancel(cmd.Context()), stage.Settings.DataDir)
				err = errors.Join(err, stage.Strike())
			}()
			a, err := openApp(cmd, stage.ConfigFile, newLogger(cmd, false))
			if err != nil {
				return err
			}
			defer a.Close()
			return story{cmd, a, stage}.tell(trainees, exit)
		},
	}
	cmd.Flags().IntVar(&trainees, "trainees", 40, "how many trainees to generate")
	cmd.Flags().BoolVar(&exit, "exit", false, "approve the delete too, check the sandbox against the source, and exit")
	return cmd
}

// forgetSettings keeps a real Register's URL or a real ledger, set in the environment, out of the
// demo. A generated trainee sent to Register could never be deleted.
func forgetSettings() error {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "LODGE_") && name != "LODGE_POSTGRES_BIN" {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	return nil
}

type story struct {
	cmd   *cobra.Command
	app   *app.App
	stage *demo.Stage
}

func (s story) tell(trainees int, exit bool) error {
	say(s.cmd, "A university with %s, and a sandbox that stands in for Register.", report.Plural(trainees, "generated trainee"))
	scenes := []struct {
		title string
		edit  func() error
		want  record.RunState
	}{
		{"1. The first load. Each trainee goes in one request, with their degree and placements.", nil, record.RunCompleted},
		{"2. Nothing has changed, so nothing is sent.", nil, record.RunCompleted},
		{"3. Some records are corrected. Only they are sent.", s.stage.Amend, record.RunCompleted},
		{"4. A placement leaves the source. Lodge removes nothing unasked.", s.stage.DropPlacement, record.RunAwaitingApproval},
	}
	var id string
	for i, scene := range scenes {
		s.heading(scene.title)
		if scene.edit != nil {
			if err := scene.edit(); err != nil {
				return err
			}
		}
		var err error
		if id, err = s.app.Start(s.cmd.Context(), record.Request{Period: s.stage.Period}, whoAmI()); err != nil {
			return err
		}
		if err := s.show(id, "", scene.want, i > 0); err != nil {
			return err
		}
	}
	if !exit {
		return s.stayUp(id)
	}

	s.heading("5. The delete is approved, and sent.")
	answered, err := s.app.Answer(s.cmd.Context(), id, record.Approve, record.Selection{}, whoAmI())
	if err != nil {
		return err
	}
	if err := s.show(id, answered.ID, record.RunCompleted, true); err != nil {
		return err
	}
	if err := s.stage.Check(); err != nil {
		return fmt.Errorf("the sandbox differs from the source: %w", err)
	}
	s.heading("The sandbox holds exactly what the source does.")
	return nil
}

func (s story) heading(text string) {
	say(s.cmd, "")
	say(s.cmd, "%s", text)
	say(s.cmd, "")
}

// show follows a run, and prints it with or without its list of changes.
func (s story) show(id, answer string, want record.RunState, listChanges bool) error {
	bar := newProgressBar(s.cmd.ErrOrStderr(), s.stage.Settings.Register.RateLimit, s.app.Engine.Wording())
	err := s.app.Watch(s.cmd.Context(), id, answer, bar.show)
	bar.clear()
	if err != nil {
		return err
	}
	r, err := s.app.Status(s.cmd.Context(), id, false)
	if err != nil {
		return err
	}
	style := output{}.style(s.cmd)
	style.TotalsOnly, style.NoHints = !listChanges, true
	if err := r.WriteText(s.cmd.OutOrStdout(), s.app.Engine.Return.Schema(), style); err != nil {
		return err
	}
	if r.State != want {
		return fmt.Errorf("run %s is %s, where the demo expects it to be %s", id, r.State, want)
	}
	return nil
}

// stayUp serves the console until Ctrl-C, and shows the run once it is answered.
func (s story) stayUp(id string) error {
	ctx, logger := s.cmd.Context(), newLogger(s.cmd, false)
	program, err := os.Executable()
	if err != nil {
		return err
	}
	site, err := listenForConsole(s.cmd, s.stage.Settings, logger)
	if err != nil {
		return err
	}
	defer site.Close()
	if err := errors.Join(s.stage.MakeTrouble(), s.app.Attend(ctx)); err != nil {
		return err
	}
	if err := s.app.Engine.Look(ctx, record.Request{Period: s.stage.Period}); err != nil {
		return err
	}
	s.heading("Over to you. The delete awaits approval, and the records have gained a few problems to settle:")
	say(s.cmd, "  Console: %s", site.Link())
	s.heading("You can also approve it from another terminal:")
	say(s.cmd, "  %s approve %s --config %s", record.ShellWord(program), id, record.ShellWord(s.stage.ConfigFile))
	s.heading("or send the run the signal `approve` from the Temporal UI:")
	say(s.cmd, "  %s", s.app.RunURL(id))
	s.heading("Ctrl-C ends the demo, and removes its files.")

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return console.Serve(ctx, site, logger, s.app) })
	group.Go(func() error {
		for ; ctx.Err() == nil; time.Sleep(200 * time.Millisecond) {
			if run, err := s.app.Engine.Ledger.Run(ctx, id); err == nil && !run.State.Unfinished() {
				return s.show(id, "", run.State, true)
			}
		}
		return nil
	})
	return group.Wait()
}
