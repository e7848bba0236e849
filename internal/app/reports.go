package app

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// History returns a subject's audit trail from the ledger alone, up to the end of asOf unless that
// is zero. It has no events if nothing of theirs has been submitted, refused or decided.
func (a *App) History(ctx context.Context, sid string, asOf time.Time) (*report.History, error) {
	return a.Engine.History(ctx, sid, asOf)
}

// Topics lists the return's reports. A return may have none.
func (a *App) Topics() []report.Topic {
	if reporter, ok := a.Engine.Return.(report.Reporter); ok {
		return reporter.Topics()
	}
	return nil
}

// Topic returns the report with that name.
func (a *App) Topic(name string) (report.Topic, error) {
	var names []string
	for _, topic := range a.Topics() {
		if topic.Name == name {
			return topic, nil
		}
		names = append(names, topic.Name)
	}
	return report.Topic{}, engine.RequestErrorf("the %s return has no report %q; it has %s", a.Engine.Ledger.Return, name, strings.Join(names, ", "))
}

// Report reads the source and the register, which takes as long as a plan. It brings all of the
// period's reports up to date for LastReport, and returns the one named.
func (a *App) Report(ctx context.Context, period record.Period, name string) (*report.Document, error) {
	if _, err := a.Topic(name); err != nil {
		return nil, err
	}
	documents, err := a.Engine.Reports(ctx, period)
	if err != nil {
		return nil, err
	}
	return documents[slices.IndexFunc(documents, func(d *report.Document) bool { return d.Name == name })], nil
}

// LastReport returns a report as it was last made, or nil if there is none. It reads only the ledger.
func (a *App) LastReport(ctx context.Context, period record.Period, name string) (*report.Document, error) {
	if _, err := a.Topic(name); err != nil {
		return nil, err
	}
	return a.Engine.LastReport(ctx, period, name)
}

// NextDeadline returns the first of the periods' sign-offs that has not passed, if there is one.
func (a *App) NextDeadline(now time.Time, periods ...record.Period) (next report.Deadline, found bool) {
	reporter, ok := a.Engine.Return.(report.Reporter)
	if !ok {
		return next, false
	}
	for _, period := range periods {
		for _, deadline := range reporter.Deadlines(period) {
			if deadline.DaysLeft(now) >= 0 && (!found || deadline.Due.Before(next.Due)) {
				next, found = deadline, true
			}
		}
	}
	return next, found
}
