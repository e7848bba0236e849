package console

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// choiceKinds are the findings that a person settles here.
var choiceKinds = []record.FindingKind{record.FindingDifference, record.FindingMatch}

// A findingView is a problem in a list, or a choice with its two sides.
type findingView struct {
	Person         person
	Tag            tag
	Heading, About string
	Origin         string
	Message        string
	// Override leads to the form for its field, if it has one.
	Override string

	// Settle is where a choice's buttons post.
	Settle     string
	Fields     []fieldView
	Sides      []sideView
	Candidates []candidateView
	Unshown    int
}

type sideView struct {
	Side record.Side
	Text string
}

type candidateView struct {
	Heading, Shares string
	// RemoteID is set if it can be linked to. Other is set if it is another subject.
	RemoteID string
	Other    person
	Rows     []identityRow
}

type identityRow struct {
	Name         string
	Ours, Theirs value
}

func (c *console) describeFindings(r *http.Request, period record.Period, findings []record.Finding) ([]findingView, error) {
	var sids []string
	for _, f := range findings {
		sids = append(append(sids, f.SID), sidsOf(f.Candidates, func(c record.Candidate) string { return c.SID })...)
	}
	d, err := c.describerOf(r.Context(), period, sids)
	if err != nil {
		return nil, err
	}
	views := make([]findingView, len(findings))
	for i := range findings {
		views[i] = d.finding(&findings[i])
	}
	return views, nil
}

func (d *describer) finding(f *record.Finding) findingView {
	view := findingView{
		Person: d.person(f.SID), Tag: findingTags[f.Kind], Heading: d.causeTitle(f.Cause),
		Origin: report.Printable(f.Origin), Message: sentence(f.Message), Unshown: f.Unshown,
	}
	if f.Entity != "" && f.Entity != d.ledger.Root {
		view.About = d.wording.Name(string(f.Entity)) + " " + d.title(f.Ref())
	}
	if f.SID != "" && f.Kind != record.FindingWarning && d.canOverride(f.Entity, f.Field) {
		view.Override = overrideLink(d.period, f.Ref(), f.Field)
	}
	settle := func(path string) string { return link(path, "period", d.period.String(), "sid", f.SID, "seal", f.Seal) }
	switch f.Kind {
	case record.FindingDifference:
		view.Settle, view.Fields = settle("/resolve"), d.fields(f.Entity, f.Fields, f.Submitted)
		words := d.wording.Causes[f.Code]
		texts := map[record.Side]string{record.Ours: cmp.Or(words.Ours, "Send the source’s"), record.Theirs: cmp.Or(words.Theirs, "Leave it as it is")}
		for _, side := range f.Sides {
			view.Sides = append(view.Sides, sideView{side, texts[side]})
		}
	case record.FindingMatch:
		view.Settle = settle("/match")
		for _, candidate := range f.Candidates {
			view.Candidates = append(view.Candidates, d.candidate(f, candidate))
		}
	}
	return view
}

func (d *describer) candidate(f *record.Finding, candidate record.Candidate) candidateView {
	view := candidateView{Heading: "In " + d.wording.Register, Shares: candidate.Shares, Other: d.person(candidate.SID)}
	switch {
	case candidate.RemoteID == "":
		view.Heading = "Also in the source"
	case candidate.SID == "":
		view.RemoteID = candidate.RemoteID
	}
	if _, known := d.names[candidate.SID]; !known {
		view.Other.Link = "" // erased, or no longer in the source
	}
	for _, field := range d.wording.Identity {
		if ours, theirs := f.Identity[field], candidate.Identity[field]; ours+theirs != "" {
			view.Rows = append(view.Rows, identityRow{d.wording.Name(field), d.value(f.Entity, field, ours), d.value(f.Entity, field, theirs)})
		}
	}
	return view
}

// choiceOf reads which choice a form settles.
func (c *console) choiceOf(r *http.Request) (period record.Period, sid, seal string, err error) {
	if sid, seal = r.FormValue("sid"), r.FormValue("seal"); sid == "" || seal == "" {
		return 0, "", "", errNotFound
	}
	period, err = periodOf(r, c.currentPeriod())
	return period, sid, seal, err
}

// resolve takes a side, and then runs for that subject alone, as `lodge resolve` does.
func (c *console) resolve(r *http.Request) (outcome, error) {
	period, sid, seal, err := c.choiceOf(r)
	side := record.Side(r.PostFormValue("side"))
	if err != nil || !slices.Contains([]record.Side{record.Ours, record.Theirs}, side) {
		return outcome{}, errNotFound
	}
	if _, err := c.app.Engine.Resolve(r.Context(), period, sid, record.Resolution{Side: side, Seal: seal}, by(r)); err != nil {
		return outcome{}, err
	}
	if _, err := c.app.Start(r.Context(), record.Request{Period: period, SIDs: []string{sid}}, by(r)); err != nil {
		return outcome{}, engine.RequestErrorf("your choice is recorded for the next run, as one could not be started now: %v", err)
	}
	return outcome{notice: "Settled. A run for " + c.nameOf(r, sid) + " has started, to carry it out."}, nil
}

func (c *console) settleMatch(r *http.Request) (outcome, error) {
	period, sid, seal, err := c.choiceOf(r)
	remoteID := r.PostFormValue("remote")
	if err != nil || remoteID == "" && !r.PostForm.Has("new") {
		return outcome{}, errNotFound
	}
	err = c.app.Engine.LinkShown(r.Context(), period, sid, seal, remoteID, by(r))
	return c.linked(r, sid, remoteID), err
}

func (c *console) linked(r *http.Request, sid, remoteID string) outcome {
	if remoteID == "" {
		return outcome{notice: c.nameOf(r, sid) + " is someone new. The next run creates them in " + c.wording.Register + "."}
	}
	return outcome{notice: c.nameOf(r, sid) + " is linked. The next run sends what " + c.wording.Register + " lacks, and asks about what differs."}
}

// nameOf is for a notice, where the SID will do if the name cannot be had.
func (c *console) nameOf(r *http.Request, sid string) string {
	names, _ := c.ledger.Names(r.Context(), []string{sid})
	return cmp.Or(names[sid], report.Printable(sid))
}
