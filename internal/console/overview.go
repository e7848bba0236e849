package console

import (
	"context"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// schedulePatience keeps the overview from hanging while Temporal is away.
const schedulePatience = 2 * time.Second

type overviewPage struct {
	// Alerts belong to no period.
	Alerts  []string
	Periods []periodView
}

// A periodView is one period's part of the overview.
type periodView struct {
	Period record.Period
	// Look is nil if it has never been planned.
	Look    *ledger.Look
	Needs   []need
	Figures []tab
	// Last is its newest run, and Running is set if any is running.
	Last     *ledger.Run
	Running  bool
	Next     string
	Deadline *deadlineView
	Chart    *chart
}

// A need is something for a person to do.
type need struct {
	Tag        tag
	Text, Link string
}

// An outlook is what the overview knows of all periods.
type outlook struct {
	census     map[record.Period]map[record.Condition]int
	causes     []ledger.CauseCount
	proposing  map[record.Period]int
	unfinished []ledger.Run
	alerts     []string
	schedules  []app.Schedule
	// schedulesErr is set if Temporal could not say.
	schedulesErr error
}

func (c *console) outlookOf(ctx context.Context) (*outlook, error) {
	o := &outlook{}
	var group errgroup.Group
	group.Go(func() error {
		ctx, cancel := context.WithTimeout(ctx, schedulePatience)
		defer cancel()
		o.schedules, o.schedulesErr = c.app.Schedules(ctx)
		return nil
	})
	group.Go(func() (err error) { o.census, err = c.ledger.Census(ctx); return err })
	group.Go(func() (err error) { o.causes, err = c.ledger.Causes(ctx); return err })
	group.Go(func() (err error) { o.proposing, err = c.ledger.Proposing(ctx); return err })
	group.Go(func() (err error) { o.unfinished, err = c.ledger.Runs(ctx, 0); return err })
	group.Go(func() (err error) { o.alerts, err = c.app.Alerts(ctx); return err })
	return o, group.Wait()
}

func (c *console) overview(r *http.Request) (page, error) {
	ctx := r.Context()
	s, err := c.scopeOf(r)
	if err != nil {
		return page{}, err
	}
	o, err := c.outlookOf(ctx)
	if err != nil {
		return page{}, err
	}
	open := append(c.app.Engine.Return.Settings().Calendar.Schedulable(time.Now()), s.Period)
	var data overviewPage
	for _, alert := range o.alerts {
		data.Alerts = append(data.Alerts, sentence(alert))
	}
	for _, period := range s.all {
		runs, _, err := c.ledger.RunsIn(ctx, &period, ledger.Window{Limit: runsCharted})
		if err != nil {
			return page{}, err
		}
		view := periodView{Period: period, Look: s.lookAt(period), Next: o.nextRun(period), Chart: newChart(runs)}
		if len(runs) > 0 {
			view.Last = &runs[0]
		}
		view.Running = slices.ContainsFunc(o.unfinished, func(run ledger.Run) bool { return run.Period == period && run.State == record.RunRunning })
		if view.Needs, err = c.needs(ctx, o, period, runs); err != nil {
			return page{}, err
		}
		if waiting := o.census[period][record.Waiting]; waiting > 0 && len(view.Needs) == 0 && !view.Running && !o.scheduled(period) {
			view.Needs = []need{{tag{"Run", "info"}, "No run is scheduled to send the changes of " + c.subjects(waiting), "/runs"}}
		}
		for _, condition := range conditions {
			view.Figures = append(view.Figures, tab{Text: lowerFirst(conditionTags[condition].Text), Link: conditionLink(period, condition), Count: o.census[period][condition]})
		}
		// Last year's sign-off falls in this one, whether or not Lodge has run last year.
		owing := []record.Period{period}
		if !slices.Contains(s.all, period-1) {
			owing = append(owing, period-1)
		}
		if deadline, found := c.app.NextDeadline(time.Now().In(record.London), owing...); found {
			view.Deadline = describeDeadline(deadline)
		}
		// A period that has closed stays only while it has a run to finish.
		if slices.Contains(open, period) || slices.ContainsFunc(o.unfinished, func(run ledger.Run) bool { return run.Period == period }) {
			data.Periods = append(data.Periods, view)
		}
	}
	return page{template: "overview", title: "Overview", section: "/", data: data}, nil
}

func (o *outlook) scheduled(period record.Period) bool {
	return o.schedulesErr != nil || slices.ContainsFunc(o.schedules, func(s app.Schedule) bool { return s.Period == period && !s.Next.IsZero() })
}

func (o *outlook) nextRun(period record.Period) string {
	i := slices.IndexFunc(o.schedules, func(s app.Schedule) bool { return s.Period == period })
	switch {
	case o.schedulesErr != nil:
		return "Not known, as Temporal did not answer"
	case i >= 0 && o.schedules[i].Paused:
		return "The schedule is paused"
	case i < 0 || o.schedules[i].Next.IsZero():
		return "None is scheduled"
	}
	return timeText(o.schedules[i].Next)
}

// needs lists what a period needs of a person, the most pressing first. Runs are its latest, the newest first.
func (c *console) needs(ctx context.Context, o *outlook, period record.Period, runs []ledger.Run) (needs []need, err error) {
	for _, run := range o.unfinished {
		if run.Period == period && run.State == record.RunPaused {
			needs = append(needs, need{runTag(run.State), "A run has stopped, and needs to be retried", "/runs/" + run.ID})
		}
	}
	// A run for one subject does not make up for a whole one that failed.
	if i := slices.IndexFunc(runs, func(run ledger.Run) bool { return len(run.SIDs) == 0 }); i >= 0 && runs[i].State == record.RunFailed {
		needs = append(needs, need{runTag(runs[i].State), "The last full run could not finish", "/runs/" + runs[i].ID})
	}
	add := func(n int, t tag, one, many, link string) {
		if n > 0 {
			needs = append(needs, need{t, plural(n, one, many), link})
		}
	}
	add(o.proposing[period], tag{"Review", "warn"}, "change needs approval", "changes need approval", "/review")

	kinds := map[record.FindingKind]int{}
	for _, cause := range o.causes {
		if cause.Period == period {
			kinds[cause.Kind] += cause.Count
		}
	}
	problems, settle := link("/problems", "period", period.String()), tag{"Settle", "warn"}
	add(kinds[record.FindingError], findingTags[record.FindingError], "error to correct", "errors to correct", problems)
	add(kinds[record.FindingRefusal], findingTags[record.FindingRefusal], "refusal from "+c.wording.Register, "refusals from "+c.wording.Register, problems)
	add(kinds[record.FindingDifference], settle, "difference with "+c.wording.Register, "differences with "+c.wording.Register, problems+"#settle")
	add(kinds[record.FindingMatch], settle, "possible match", "possible matches", problems+"#settle")
	add(kinds[record.FindingHold], findingTags[record.FindingHold], "change is held", "changes are held", problems)

	if c.wording.ToDo == "" {
		return needs, nil
	}
	excerpt, err := c.app.Engine.LastExcerpt(ctx, period, c.wording.ToDo)
	if excerpt != nil && !excerpt.Document.Ready {
		toDo := excerpt.Document
		needs = append(needs, need{tag{"By hand", "info"}, toDo.Title + ", as of " + timeText(toDo.MadeAt), reportLink(toDo.Name, period)})
	}
	return needs, err
}
