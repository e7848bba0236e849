package app

import (
	"context"
	"time"

	"github.com/lodge/lodge/internal/monitor"
	"github.com/lodge/lodge/internal/record"
)

// All but the first two are read from the ledger, so every worker gives the same, and a restart loses nothing.
var (
	metricUp          = monitor.Gauge("lodge_up", "Whether this process can use the service.", "service")
	metricTokenExpiry = monitor.Gauge("lodge_token_expiry_timestamp_seconds", "When the token expires, if the settings say.")

	metricLastSuccess = monitor.Gauge("lodge_last_success_timestamp_seconds", "When a whole run last sent all that needed no approval, or 0 if none has.", "period")
	metricFailed      = monitor.Gauge("lodge_latest_run_failed", "Whether the latest whole run failed.", "period")
	metricChanges     = monitor.Gauge("lodge_changes", "Changes in the latest whole run that has a plan, by outcome so far.", "period", "outcome")
	metricRecords     = monitor.Gauge("lodge_records", "Records in the latest whole run that has a plan, by status.", "period", "status")
	metricRuns        = monitor.Gauge("lodge_unfinished_runs", "Runs that may yet send something, by state.", "state")
	metricProposals   = monitor.Gauge("lodge_proposals_waiting", "Proposals that wait for a person's answer.")
	metricNextExpiry  = monitor.Gauge("lodge_next_proposal_expiry_timestamp_seconds", "When the first of the waiting proposals expires.")
	metricUnknown     = monitor.Gauge("lodge_unknown_outcomes", "Writes that had no answer, and are not yet known to have landed or not.")
	metricRateWait    = monitor.Counter("lodge_rate_limit_wait_seconds_total", "Time for which the rate limit or a Retry-After has held requests back.")
	metricUndelivered = monitor.Gauge("lodge_undelivered_notifications", "Notifications that have failed, and are still being tried.")
)

// Each is reported even at zero, so that a series does not come and go.
var (
	unfinishedStates = []record.RunState{record.RunRunning, record.RunAwaitingApproval, record.RunPaused}
	statuses         = []record.Status{record.StatusNew, record.StatusAmended, record.StatusUnchanged, record.StatusDelete, record.StatusError}
	outcomes         = []record.State{
		record.StateReady, record.StateProposed, record.StateHeld, record.StateApproved, record.StateSending, record.StateConfirmed,
		record.StateRefused, record.StateRejected, record.StateExpired, record.StateStale, record.StateDropped,
	}
)

// Target gives the health and metrics of an app that is working on runs.
func (a *App) Target() monitor.Target {
	l := a.Engine.Ledger
	return monitor.Target{
		Name: l.Institution + ", " + l.Return, Labels: map[string]string{"institution": l.Institution, "return": l.Return},
		Up: metricUp, Needs: []monitor.Need{{Name: "database", Check: l.Check}, {Name: "temporal", Check: a.client.Check}},
		Read: a.reportFigures,
	}
}

func (a *App) reportFigures(ctx context.Context, report monitor.Report) error {
	settings := a.Engine.Return.Settings()
	if !settings.TokenExpires.IsZero() {
		report(metricTokenExpiry, monitor.Timestamp(settings.TokenExpires))
	}
	// A period that has closed is not run again, so an alert on it could never end.
	f, err := a.Engine.Ledger.Figures(ctx, settings.Calendar.Schedulable(time.Now()))
	if err != nil {
		return err
	}
	for _, state := range unfinishedStates {
		report(metricRuns, float64(f.Unfinished[state]), string(state))
	}
	report(metricProposals, float64(f.Proposals))
	if f.NextExpiry != nil {
		report(metricNextExpiry, monitor.Timestamp(*f.NextExpiry))
	}
	report(metricUnknown, float64(f.Unknown))
	report(metricRateWait, f.RateWait.Seconds())
	report(metricUndelivered, float64(f.Undelivered))

	for _, p := range f.Periods {
		period, succeeded := p.Period.String(), 0.0
		if p.Succeeded != nil {
			succeeded = monitor.Timestamp(*p.Succeeded)
		}
		report(metricLastSuccess, succeeded, period)
		report(metricFailed, monitor.Bool(p.State == record.RunFailed), period)
		for _, outcome := range outcomes {
			report(metricChanges, float64(p.Changes[outcome]), period, string(outcome))
		}
		for _, status := range statuses {
			report(metricRecords, float64(p.Records.Total(status)), period, string(status))
		}
	}
	return nil
}
