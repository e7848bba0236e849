package app

import (
	"cmp"
	"context"
	"log/slog"
	"strings"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// Check tests everything that valid settings name, going on past a failure where it can.
// It starts no worker, and sends nothing but a test notification if asked.
func Check(ctx context.Context, settings *config.Config, r engine.Return, period record.Period, sendTest bool, logger *slog.Logger) *report.Check {
	check := &report.Check{Causes: []report.Cause{}}
	check.Add("settings", "for "+settings.Institution, nil)

	a, err := Open(ctx, settings, r, logger)
	database := "embedded, in " + settings.DataDir
	if settings.Database.URL != "" {
		database = "at database.url"
	}
	if check.Add("database", database, err); err != nil {
		for _, name := range []string{"temporal", engine.WordingOf(r).Secret, "api", "source"} {
			check.Skip(name, "needs the database")
		}
		return check
	}
	defer a.Close()
	temporalErr := a.connect(ctx)
	check.Add("temporal", cmp.Or(settings.Temporal.Address, "embedded"), temporalErr)

	extract, err := a.Engine.Extract(ctx, a.checkRegister(ctx, check), period)
	subjects := compare.Subjects(r.Schema(), extract, nil, record.Request{Period: period})
	var sizes []string
	counts := compare.Count(r.Schema(), subjects)
	for _, entity := range extract.Sourced {
		sizes = append(sizes, report.Plural(counts[entity][record.StatusNew]+counts[entity][record.StatusError], string(entity)))
	}
	if check.Add("source", strings.Join(sizes, ", ")+period.After(", for "), err); err == nil {
		check.Causes = report.New(report.Summary{}, r, record.Plan{Subjects: subjects, Notices: extract.Notices}, report.Options{}).Causes()
	}
	if temporalErr == nil {
		a.checkSchedules(ctx, check, period)
	}
	a.checkChores(ctx, check, sendTest)
	return check
}

// checkRegister returns a session that works, or nil.
func (a *App) checkRegister(ctx context.Context, check *report.Check) engine.Session {
	session, err := a.Engine.Connect()
	probe, secret := engine.Probe{TokenErr: err}, a.Engine.Wording().Secret
	if err == nil {
		probe = session.Probe(ctx)
	}
	switch {
	case probe.TokenErr != nil:
		check.Add(secret, "", probe.TokenErr)
		check.Skip("api", "needs the "+secret)
	case probe.VersionErr != nil:
		check.Skip(secret, "needs the API")
		check.Add("api", "", probe.VersionErr)
	default:
		check.Add(secret, "accepted", nil)
		check.Add("api", probe.Version, nil)
		return session
	}
	return nil
}
