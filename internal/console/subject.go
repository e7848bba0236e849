package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// A dossier is what the ledger has on one subject, for one period.
type dossier struct {
	ledger.Stood
	// periods are those that have the subject.
	periods   []record.Period
	submitted record.Submitted
	overrides []record.Override
	findings  []record.Finding
	facts     record.Values
}

// dossierOf loads the subject that a request names: for the period named if that has it, and
// otherwise for the latest that does.
func (c *console) dossierOf(r *http.Request) (*dossier, error) {
	ctx, sid := r.Context(), r.FormValue("sid")
	period, err := periodOf(r, c.currentPeriod())
	if err != nil || sid == "" {
		return nil, errNotFound
	}
	standings, err := c.ledger.Standings(ctx, sid)
	if err != nil {
		return nil, err
	}
	submitted, err := c.ledger.Submitted(ctx, []string{sid}, ledger.Now)
	if err != nil {
		return nil, err
	}
	d := &dossier{submitted: submitted[sid]}
	for _, stood := range standings {
		d.periods = append(d.periods, stood.Period)
	}
	switch {
	case len(standings) > 0:
		d.Stood = standings[max(0, slices.Index(d.periods, period))]
	case len(d.submitted) > 0:
		// The source no longer has it.
		d.SID, d.Period, d.Seen = sid, period, &record.Seen{}
	default:
		return nil, errNotFound
	}
	if d.overrides, err = c.ledger.OverridesOf(ctx, sid); err != nil {
		return nil, err
	}
	d.findings, _, err = c.ledger.Findings(ctx, ledger.FindingQuery{Period: d.Period, SID: sid}, ledger.Window{})
	return d, err
}

type subjectPage struct {
	SID, Name string
	Period    record.Period
	Periods   []tab
	// Query names the subject and the period, for its forms.
	Query     string
	Job       jobState
	Condition tag
	RemoteID  string
	Facts     []fact

	Choices, Problems []findingView
	Changes           []pendingView
	Records           []recordView
	Overrides         []overrideView
	History           []eventView
}

// A pendingView is a change that has not been made.
type pendingView struct {
	changeView
	Shelf string
}

func (c *console) subject(r *http.Request) (page, error) {
	period, err := periodOf(r, c.currentPeriod())
	if err != nil {
		return page{}, err
	}
	ctx, job := r.Context(), c.jobs.state(jobKey{period: period, sid: r.FormValue("sid")})
	known, err := c.dossierOf(r)
	if err != nil {
		return page{}, err
	}
	d, err := c.describerOf(ctx, known.Period, nil)
	if err != nil {
		return page{}, err
	}
	history, err := c.app.History(ctx, known.SID, time.Time{})
	if err != nil {
		return page{}, err
	}
	known.facts = history.Facts
	data := subjectPage{
		SID: report.Printable(known.SID), Name: report.Printable(cmp.Or(known.Name, history.Name, known.SID)), Period: known.Period,
		Job: job, RemoteID: history.RemoteID, Facts: c.facts(history.Facts),
		Records: d.records(known), Overrides: d.overrides(known), History: d.history(history),
	}
	data.Query = link("", "sid", known.SID, "period", known.Period.String())
	for _, period := range known.periods {
		if len(known.periods) > 1 {
			data.Periods = append(data.Periods, tab{Text: periodName(period), Link: subjectLink(period, known.SID), Current: period == known.Period})
		}
	}
	if err := c.addTroubles(r, d, known, &data); err != nil {
		return page{}, err
	}
	return page{template: "subject", title: data.Name, section: "/find", data: data}, nil
}

// addTroubles adds what keeps a subject from being in step.
func (c *console) addTroubles(r *http.Request, d *describer, known *dossier, data *subjectPage) error {
	ctx := r.Context()
	condition, err := c.ledger.Condition(ctx, known.Period, known.SID)
	if err != nil {
		return err
	}
	if data.Condition = conditionTags[condition]; len(known.periods) == 0 {
		data.Condition = leftTag
	}
	findings, err := c.describeFindings(r, known.Period, known.findings)
	if err != nil {
		return err
	}
	for _, finding := range findings {
		if finding.Settle != "" {
			data.Choices = append(data.Choices, finding)
		} else {
			data.Problems = append(data.Problems, finding)
		}
	}

	changes, err := c.ledger.ChangesOf(ctx, known.Run, known.SID)
	pending := plain(changes)
	if known.Previewed {
		// A run has the last word on a proposal that the preview repeated.
		for i, previewed := range known.Changes {
			if j := slices.IndexFunc(pending, func(c record.Change) bool { return c.ID == previewed.ID }); j >= 0 {
				known.Changes[i] = pending[j]
			}
		}
		pending = known.Changes
	}
	for _, change := range record.Leading(c.ledger.Root, pending) {
		if change.State != record.StateConfirmed {
			shelf := shelves[slices.IndexFunc(shelves, func(s shelf) bool { return slices.Contains(s.states, change.State) })]
			data.Changes = append(data.Changes, pendingView{d.change(change), shelf.title})
		}
	}
	return err
}

// lookAt brings a subject's page up to date in the background. A run that is at work does so itself, or the next will.
func (c *console) lookAt(known *dossier) string {
	c.jobs.start(jobKey{period: known.Period, sid: known.SID}, func(ctx context.Context) error {
		err := c.app.Engine.Look(ctx, record.Request{Period: known.Period, SIDs: []string{known.SID}})
		// One that had left the source is gone altogether once it is unlinked.
		if stop, ok := errors.AsType[*engine.Stop](err); ok && stop.Code == engine.CodeUnknownSID && c.wording.WriteOnly {
			return c.app.Engine.Look(ctx, record.Request{Period: known.Period})
		}
		if errors.Is(err, ledger.ErrOvertaken) {
			return engine.RequestErrorf("a run is at work, so what is shown here may be behind")
		}
		return err
	})
	return subjectLink(known.Period, known.SID)
}

func (c *console) lookAgain(r *http.Request) (outcome, error) {
	known, err := c.dossierOf(r)
	if err != nil {
		return outcome{}, err
	}
	return outcome{path: c.lookAt(known)}, nil
}

func (c *console) link(r *http.Request) (outcome, error) {
	known, err := c.dossierOf(r)
	if err != nil {
		return outcome{}, err
	}
	remoteID := strings.TrimSpace(r.PostFormValue("remote"))
	if remoteID == "" {
		return outcome{}, engine.RequestErrorf("enter the ID that %s has for this %s", c.wording.Register, c.wording.Subject)
	}
	if _, err := c.app.Engine.Link(r.Context(), known.Period, map[string]string{known.SID: remoteID}, by(r)); err != nil {
		return outcome{}, err
	}
	done := c.linked(r, known.SID, remoteID)
	done.path = c.lookAt(known)
	return done, nil
}

func (c *console) unlink(r *http.Request) (outcome, error) {
	known, err := c.dossierOf(r)
	if err != nil {
		return outcome{}, err
	}
	if root := known.submitted.Live(record.Ref{Entity: c.ledger.Root, SID: known.SID}); root == nil || root.RemoteID != r.PostFormValue("remote") {
		return outcome{}, engine.ErrChanged
	}
	if _, _, err := c.app.Unlink(r.Context(), known.SID, by(r)); err != nil {
		return outcome{}, err
	}
	return outcome{path: c.lookAt(known), notice: "Unlinked. " + c.wording.Unlinked}, nil
}
