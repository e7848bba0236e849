package app

import (
	"context"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// recentRuns is how many finished runs a listing shows.
const recentRuns = 20

// Plan shows what a run would do. With all, it includes unchanged records.
func (a *App) Plan(ctx context.Context, request record.Request, offline, all bool) (*report.Report, error) {
	var preview engine.Preview
	var err error
	if offline && !all {
		preview, err = a.Engine.PreviewDifferences(ctx, request)
	} else {
		preview, err = a.Engine.Preview(ctx, request, offline)
	}
	if err != nil {
		return nil, err
	}
	summary := report.Summary{
		Return: a.Engine.Ledger.Return, Period: request.Period.String(), State: record.RunPlanned,
		Entities: preview.Counts, Requests: report.Requests{Read: preview.Reads},
	}
	return report.New(summary, a.Engine.Return, preview.Plan.Plan, report.Options{All: all, NoCompare: request.NoCompare}), nil
}

// Status describes a run as it stands. With all, it includes unchanged records.
func (a *App) Status(ctx context.Context, id string, all bool) (*report.Report, error) {
	l := a.Engine.Ledger
	run, err := l.Run(ctx, id)
	if err != nil {
		return nil, err
	}
	var plan record.Plan
	if plan.Subjects, plan.Notices, err = l.StoredPlan(ctx, run, all); err != nil {
		return nil, err
	}
	changes, err := l.Changes(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if change.State.Waiting() && !run.State.Unfinished() {
			change.State = record.StateDropped
		}
		plan.Changes = append(plan.Changes, change.Change)
	}
	answers, err := l.Answers(ctx, id)
	if err != nil {
		return nil, err
	}

	described := report.New(a.summarise(run), a.Engine.Return, plan, report.Options{All: all, NoCompare: run.NoCompare})
	for _, answer := range answers {
		if answer.Taken {
			described.Answers = append(described.Answers, report.Answer{Verdict: answer.Verdict, By: answer.By, Changes: answer.Covered, Refusal: answer.Refusal})
		}
	}
	return described, nil
}

// Runs lists the recent and the unfinished runs, the newest first.
func (a *App) Runs(ctx context.Context) ([]report.Summary, error) {
	runs, err := a.Engine.Ledger.Runs(ctx, recentRuns)
	summaries := make([]report.Summary, len(runs))
	for i := range runs {
		summaries[i] = a.summarise(&runs[i])
	}
	return summaries, err
}

func (a *App) summarise(run *ledger.Run) report.Summary {
	summary := report.Summary{
		Run: run.ID, Return: a.Engine.Ledger.Return, Period: run.Period.String(), State: run.State,
		Code: run.Code, Message: run.Message, Successor: run.Successor,
		StartedAt: &run.StartedAt, StartedBy: run.StartedBy, FinishedAt: run.FinishedAt,
		Entities: run.Counts, Requests: report.Requests{Read: run.Reads, Write: run.Writes},
	}
	if run.State == record.RunRunning {
		summary.Stage = run.Stage
	}
	return summary
}
