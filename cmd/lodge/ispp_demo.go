package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/embedded"
	"github.com/lodge/lodge/internal/ispp/aggregator"
	"github.com/lodge/lodge/internal/ispp/aggregator/server"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/cql"
	"github.com/lodge/lodge/internal/ispp/demo"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

func newISPPDemoCommand() *cobra.Command {
	var exit bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Play a worked example: two councils publish, one duplicates the other, a parent searches",
		Long: `Play a worked example: two councils publish, one duplicates the other, a parent searches.

It uses a scratch directory, which it removes when it ends, and none of your settings.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if err := forgetSettings(); err != nil {
				return err
			}
			stage, err := demo.Set()
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, stage.Strike()) }()
			settings, err := config.LoadWithoutReturn(stage.ConfigFile("aggregator"))
			if err != nil {
				return err
			}
			// Removing its directory would stop the stack too, but not before we had gone.
			defer func() { _, _ = embedded.Stop(context.WithoutCancel(cmd.Context()), settings.DataDir) }()
			logger := newLogger(cmd, false)
			site, err := server.Listen(cmd.Context(), settings.Aggregator, logger)
			if err != nil {
				return err
			}
			defer func() { _ = site.Close() }()
			return useAggregator(cmd, settings, true, logger, func(a *aggregator.Aggregator) error {
				ctx, stop := context.WithCancel(cmd.Context())
				served := make(chan error, 1)
				go func() { served <- site.Serve(ctx, a) }()
				err := isppStory{story{cmd: cmd}, stage, site, a}.tell(exit)
				stop()
				return errors.Join(err, <-served)
			})
		},
	}
	cmd.Flags().BoolVar(&exit, "exit", false, "exit at the end, and do not stay up for you to look round")
	return cmd
}

type isppStory struct {
	story
	councils   *demo.Stage
	site       *server.Server
	aggregator *aggregator.Aggregator
}

func (s isppStory) tell(exit bool) error {
	say(s.cmd, "An aggregator and two councils. Every record is generated.")
	north, err := s.enrol(demo.Northshire)
	if err != nil {
		return err
	}
	defer north.Close()
	south, err := s.enrol(demo.Southshire)
	if err != nil {
		return err
	}
	defer south.Close()

	s.heading("1. Northshire publishes a folder of XML documents, by REST.")
	if _, err := s.publish(north, demo.Generated+1, 0); err != nil {
		return err
	}
	s.heading("2. Southshire publishes a table, by SOAP. Both councils list the nursery on their border.")
	second, err := s.publish(south, 2, 1)
	if err != nil {
		return err
	}
	s.heading("3. The councils agree that the nursery is Southshire's, and the administrator settles it.")
	flagged, err := south.History(s.cmd.Context(), second.Changes[0].SID, time.Time{})
	if err != nil {
		return err
	}
	outcome, err := s.aggregator.Decide(s.cmd.Context(), aggregator.Decision{Action: aggregator.Promote, ID: flagged.RemoteID, By: whoAmI()})
	if err != nil {
		return err
	}
	say(s.cmd, "%s", outcome.Sentence)
	s.heading("4. Southshire's next run sends only the duplicate, and learns that it is published.")
	if _, err := s.publish(south, 1, 0); err != nil {
		return err
	}
	s.heading("5. A parent searches for " + strconv.Quote(demo.Query) + ".")
	if err := s.search(flagged.RemoteID); err != nil || exit {
		return err
	}

	s.heading("Over to you.")
	say(s.cmd, "  Finder:         %s", s.site.URL())
	say(s.cmd, "  Administration: %s", s.site.Link())
	say(s.cmd, "  A council:      lodge status --config %s", record.ShellWord(s.councils.ConfigFile(demo.Southshire)))
	s.heading("Ctrl-C ends the demo, and removes its files.")
	<-s.cmd.Context().Done()
	return nil
}

func (s isppStory) enrol(council string) (*app.App, error) {
	password, err := s.aggregator.AddAccount(s.cmd.Context(), store.RoleSource, council, store.Profile{Title: strings.ReplaceAll(council, "_", " ")})
	if err == nil {
		err = s.councils.Enrol(council, s.site.URL(), password)
	}
	if err != nil {
		return nil, err
	}
	return openApp(s.cmd, s.councils.ConfigFile(council), newLogger(s.cmd, false))
}

// publish does a council's run, and checks how many records it published and how many were flagged.
func (s isppStory) publish(council *app.App, published, flagged int) (*report.Report, error) {
	ctx := s.cmd.Context()
	id, err := council.Start(ctx, record.Request{}, whoAmI())
	if err == nil {
		err = council.Watch(ctx, id, "", func(app.Progress) {})
	}
	if err != nil {
		return nil, err
	}
	r, err := council.Status(ctx, id, false)
	if err != nil {
		return nil, err
	}
	style := output{}.style(s.cmd)
	style.TotalsOnly = published >= demo.Generated
	if err := r.WriteText(s.cmd.OutOrStdout(), council.Engine.Return.Schema(), style); err != nil {
		return nil, err
	}
	if r.State != record.RunCompleted || r.Count(record.StateConfirmed) != published || r.Count(record.StateRefused) != flagged {
		return nil, fmt.Errorf("the demo expects run %s to publish %s, and have %d flagged", id, report.Plural(published, "record"), flagged)
	}
	return r, nil
}

// search checks that the nursery is found once, as the record with that ID.
func (s isppStory) search(id string) error {
	query, err := cql.Parse("dc.title adj " + strconv.Quote(demo.Query))
	if err != nil {
		return err
	}
	view, err := s.aggregator.View(s.cmd.Context())
	if err != nil {
		return err
	}
	results, err := view.Search(s.cmd.Context(), aggregator.Search{Query: query.Root, Page: aggregator.Page{Limit: 10}})
	if err != nil {
		return err
	}
	for _, hit := range results.Hits {
		address := hit.Public.Address
		say(s.cmd, "  %s, %s %s, from %s", hit.Public.Title, strings.Join(address.Lines, ", "), address.Postcode, hit.Authority())
	}
	if results.Total != 1 || results.Hits[0].ID != id {
		return fmt.Errorf("the demo expects one result, Southshire's, and there are %d", results.Total)
	}
	return nil
}
