package console

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

const runsPerPage = 30

type runsPage struct {
	// Periods are those that a run can be started for.
	Periods []record.Period
	Current record.Period
	Runs    []ledger.Run
	Pager   *pager
}

func (c *console) runs(r *http.Request) (page, error) {
	current := c.currentPeriod()
	data := runsPage{Current: current, Pager: newPager(r, "page", runsPerPage, "runs")}
	if !c.wording.Periodless {
		data.Periods = []record.Period{current + 1, current, current - 1}
	}
	runs, total, err := c.ledger.RunsIn(r.Context(), nil, data.Pager.window)
	data.Runs = runs
	data.Pager.count(total)
	return page{template: "runs", title: "Runs", section: "/runs", data: data}, err
}

type runPage struct {
	*ledger.Run
	// Only are the subjects that it is limited to.
	Only     []person
	Cause    string
	Took     string
	Progress *progressView
	Proposed int
	Errors   int
	// Plan is nil until it has one.
	Plan     *planView
	Answers  []answerView
	Temporal string
}

type answerView struct{ Text, Refusal string }

func (c *console) run(r *http.Request) (page, error) {
	ctx := r.Context()
	run, err := c.ledger.Run(ctx, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	data := runPage{Run: run, Cause: sentence(run.Message), Errors: run.Counts.Total(record.StatusError)}
	if address := c.app.RunURL(run.ID); address != "" {
		data.Temporal = temporalPath + strings.TrimPrefix(address, c.app.UIURL)
	}
	if run.FinishedAt != nil {
		data.Took = roughly(run.FinishedAt.Sub(run.StartedAt))
	}
	if data.Progress, err = c.progressOf(r, run); err != nil {
		return page{}, err
	}
	if len(run.SIDs) > 0 {
		d, err := c.describerOf(ctx, run.Period, run.SIDs)
		if err != nil {
			return page{}, err
		}
		for _, sid := range run.SIDs {
			data.Only = append(data.Only, d.person(sid))
		}
	}
	if run.Planned {
		if err := c.addPlan(r, &data); err != nil {
			return page{}, err
		}
	}
	return page{template: "run", title: "Run " + run.ID, section: "/runs", data: data}, nil
}

func (c *console) addPlan(r *http.Request, data *runPage) error {
	ctx, run := r.Context(), data.Run
	states, err := c.ledger.States(ctx, run.ID)
	if err != nil {
		return err
	}
	if run.State.Unfinished() {
		data.Proposed = states[record.StateProposed]
	}
	data.Plan, err = c.planOf(r, planSource{period: run.Period, counts: run.Counts, states: states, over: !run.State.Unfinished(),
		load: func(states []record.State, window ledger.Window) ([]record.Change, error) {
			changes, err := c.ledger.ChangesIn(ctx, run.ID, states, window)
			return plain(changes), err
		}})
	if err != nil {
		return err
	}
	answers, err := c.ledger.Answers(ctx, run.ID)
	for _, answer := range answers {
		if answer.Taken {
			text := pastTense[answer.Verdict] + " by " + answer.By + ": " + plural(len(answer.Covered), "change", "changes")
			data.Answers = append(data.Answers, answerView{text, sentence(answer.Refusal)})
		}
	}
	return err
}

func plain(changes []ledger.Change) []record.Change {
	all := make([]record.Change, len(changes))
	for i := range changes {
		all[i] = changes[i].Change
	}
	return all
}

// A progressView is a bar. It has no total while the run prepares.
type progressView struct {
	Doing, Detail string
	Done, Total   int
}

// progressOf is nil unless the run is running.
func (c *console) progressOf(r *http.Request, run *ledger.Run) (*progressView, error) {
	if run.State != record.RunRunning {
		c.paces.forget(run.ID)
		return nil, nil
	}
	progress, err := c.app.ProgressOf(r.Context(), run)
	if doing := progress.Preparing(c.wording.Register); doing != "" || err != nil {
		return &progressView{Doing: doing}, err
	}
	view := &progressView{Doing: "Sending to " + c.wording.Register, Done: progress.Planned - progress.Pending, Total: progress.Planned}
	view.Detail = number(view.Done) + " of " + c.subjects(view.Total) + " done"
	if left := c.paces.timeLeft(run.ID, progress, c.app.Engine.Return.Settings().RateLimit); progress.MakingSure() {
		view.Detail += ", making sure of " + number(progress.Unknown)
	} else if left > 0 {
		view.Detail += ", about " + roughly(left) + " left"
	}
	return view, nil
}

// paces remembers the pace of the run that is sending. There is only ever one.
type paces struct {
	mu   sync.Mutex
	run  string
	pace app.Pace
}

func (p *paces) timeLeft(run string, progress app.Progress, rateLimit int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run != run {
		p.run, p.pace = run, app.Pace{RateLimit: rateLimit}
	}
	return p.pace.TimeLeft(progress, time.Now())
}

func (p *paces) forget(run string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.run == run {
		p.run = ""
	}
}

func (c *console) startRun(r *http.Request) (outcome, error) {
	period, err := periodOf(r, c.currentPeriod())
	if err != nil {
		return outcome{}, err
	}
	// An empty SID is one that the source lacks, and not a run for everyone.
	id, err := c.app.Start(r.Context(), record.Request{Period: period, SIDs: r.Form["sid"]}, by(r))
	return outcome{path: "/runs/" + id}, err
}

func (c *console) cancelRun(r *http.Request) (outcome, error) {
	cancelled, err := c.app.Cancel(r.Context(), r.PathValue("id"), by(r))
	if !cancelled {
		return outcome{notice: "This run had already ended."}, err
	}
	return outcome{notice: "The run is cancelled. It sends nothing more."}, err
}

func (c *console) retryRun(r *http.Request) (outcome, error) {
	retried, err := c.app.Retry(r.Context(), r.PathValue("id"))
	if !retried {
		return outcome{notice: "This run had already ended."}, err
	}
	return outcome{}, err
}
