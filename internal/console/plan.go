package console

import (
	"context"
	"net/http"
	"slices"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

const subjectsPerPage = 25

// A shelf is the changes of a plan that are in like states.
type shelf struct {
	name, title string
	states      []record.State
}

// shelves puts first what needs a person.
var shelves = []shelf{
	{"proposed", "Needs approval", []record.State{record.StateProposed}},
	{"refused", "Refused", []record.State{record.StateRefused}},
	{"ready", "To send", []record.State{record.StateReady, record.StateApproved, record.StateSending}},
	{"done", "Done", []record.State{record.StateConfirmed}},
	{"held", "Held", []record.State{record.StateHeld}},
	{"rejected", "Rejected", []record.State{record.StateRejected}},
	{"unsent", "Not sent", []record.State{record.StateDropped, record.StateStale, record.StateExpired}},
}

// A planView is the entity-by-status table, and one shelf of changes.
type planView struct {
	Statuses []tag
	Entities []entityCounts
	Shelves  []tab
	Shelf    string
	Subjects []subjectChanges
	Pager    *pager
}

type entityCounts struct {
	Name   string
	Counts []statusCount
}

type statusCount struct {
	Count  int
	Status tag
}

// A planSource is a run's plan or a preview.
type planSource struct {
	period record.Period
	counts record.Counts
	states map[record.State]int
	// over is set if what is waiting will never be sent.
	over bool
	load func([]record.State, ledger.Window) ([]record.Change, error)
}

func (c *console) planOf(r *http.Request, source planSource) (*planView, error) {
	view := &planView{Pager: newPager(r, "page", subjectsPerPage, "changes")}
	for _, status := range record.Statuses {
		view.Statuses = append(view.Statuses, statusTags[status])
	}
	for _, table := range c.app.Engine.Return.Schema() {
		row := entityCounts{Name: c.wording.Name(string(table.Entity))}
		for _, status := range record.Statuses {
			row.Counts = append(row.Counts, statusCount{source.counts[table.Entity][status], statusTags[status]})
		}
		view.Entities = append(view.Entities, row)
	}

	filled := source.shelves()
	if len(filled) == 0 {
		return view, nil
	}
	chosen := filled[max(0, slices.IndexFunc(filled, func(s shelf) bool { return s.name == r.FormValue("show") }))]
	for _, s := range filled {
		shown := tab{Text: s.title, Link: link(r.URL.Path, "period", r.FormValue("period"), "show", s.name), Current: s.name == chosen.name}
		for _, state := range s.states {
			shown.Count += source.states[state]
		}
		view.Shelves = append(view.Shelves, shown)
	}

	window := view.Pager.window
	window.Limit++ // to learn whether there are more
	changes, err := source.load(chosen.states, window)
	if err != nil {
		return nil, err
	}
	d, err := c.describerOf(r.Context(), source.period, sidsOf(changes, func(c record.Change) string { return c.SID }))
	if err != nil {
		return nil, err
	}
	subjects := d.bySubject(changes)
	view.Shelf, view.Subjects = chosen.title, subjects[:min(len(subjects), subjectsPerPage)]
	view.Pager.links(len(subjects) > subjectsPerPage)
	return view, nil
}

// shelves lists those that hold anything.
func (p planSource) shelves() (filled []shelf) {
	for _, s := range shelves {
		if s.states = slices.Clone(s.states); p.over {
			if s.states = slices.DeleteFunc(s.states, record.State.Waiting); s.name == "unsent" {
				s.states = append(s.states, record.StateReady, record.StateProposed, record.StateApproved)
			}
		}
		if slices.ContainsFunc(s.states, func(state record.State) bool { return p.states[state] > 0 }) {
			filled = append(filled, s)
		}
	}
	return filled
}

type previewPage struct {
	scope
	Job jobState
	// Plan is nil if the period has no preview that is newer than its last run.
	Plan                  *planView
	Ready, Proposed, Held int
	Errors                int
}

func (c *console) plan(r *http.Request) (page, error) {
	ctx := r.Context()
	period, err := periodOf(r, c.currentPeriod())
	if err != nil {
		return page{}, err
	}
	// A job stores its result before it ends, so this comes before the ledger is read.
	data := previewPage{Job: c.jobs.state(jobKey{period: period})}
	if data.scope, err = c.scopeOf(r); err != nil {
		return page{}, err
	}
	if look := data.Look; look != nil && look.Run == "" && data.Job == (jobState{}) {
		states, err := c.ledger.PreviewStates(ctx, period)
		if err != nil {
			return page{}, err
		}
		data.Ready, data.Proposed, data.Held = states[record.StateReady]+states[record.StateApproved], states[record.StateProposed], states[record.StateHeld]
		data.Errors = look.Counts.Total(record.StatusError)
		data.Plan, err = c.planOf(r, planSource{period: period, counts: look.Counts, states: states,
			load: func(states []record.State, window ledger.Window) ([]record.Change, error) {
				return c.ledger.PreviewChanges(ctx, period, states, window)
			}})
		if err != nil {
			return page{}, err
		}
	}
	return page{template: "plan", title: "Preview of the next run", section: "/runs", data: data}, nil
}

func (c *console) startPreview(r *http.Request) (outcome, error) {
	period, err := periodOf(r, c.currentPeriod())
	if err != nil {
		return outcome{}, err
	}
	c.jobs.start(jobKey{period: period}, func(ctx context.Context) error { return c.app.Engine.Look(ctx, record.Request{Period: period}) })
	return outcome{path: link("/plan", "period", period.String())}, nil
}
