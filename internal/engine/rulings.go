package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// Link records which root in the register each subject is, all or none. An empty ID says that
// the subject is none of those that look like it now. It returns the SIDs that were already linked so.
func (e *Engine) Link(ctx context.Context, period record.Period, remoteIDs map[string]string, by string) (already []string, err error) {
	session, err := e.Connect()
	if err != nil {
		return nil, err
	}
	sids := slices.Sorted(maps.Keys(remoteIDs))
	s, err := e.compare(ctx, session, record.Request{Period: period, SIDs: sids})
	if err != nil {
		return nil, err
	}
	for sid, id := range remoteIDs {
		s.Links[sid] = record.Link{RemoteID: id, New: id == ""}
	}
	if err := s.observe(ctx, session); err != nil {
		return nil, err
	}
	if already, err = e.checkLinks(ctx, s, sids); err != nil {
		return nil, err
	}

	plan := e.planRulingOutLookalikes(s)
	versions := map[string][]record.Version{}
	for _, change := range plan.Changes {
		versions[change.SID] = append(versions[change.SID], change.Versions...)
	}
	var rulings []ledger.Ruling
	for _, sid := range sids {
		if link := s.Links[sid]; !slices.Contains(already, sid) {
			rulings = append(rulings, ledger.Ruling{SID: sid, By: by, Link: &link, Versions: versions[sid], Through: s.through})
		}
	}
	return already, e.Ledger.Rule(ctx, rulings...)
}

// checkLinks refuses a link that would give a subject two roots, or a root two subjects.
func (e *Engine) checkLinks(ctx context.Context, s *survey, sids []string) (already []string, err error) {
	owners, err := e.Ledger.Links(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, sid := range sids {
		id := s.Links[sid].RemoteID
		current := s.Submitted[sid].Live(record.Ref{Entity: e.Ledger.Root, SID: sid})
		switch {
		case current != nil && current.RemoteID == id:
			already = append(already, sid)
		case current != nil:
			return nil, fmt.Errorf("%s is already linked to %s; run `lodge unlink` first if that is wrong", sid, current.RemoteID)
		case id == "":
		case owners[id] != "":
			return nil, fmt.Errorf("%s is already linked to %s, and can be linked to only one SID; run `lodge unlink` first if that is wrong", id, owners[id])
		case !slices.ContainsFunc(s.Observed, func(r *record.Remote) bool { return r.ID == id }):
			return nil, fmt.Errorf("the register has no record %s to link %s to; copy the ID exactly, capitals included", id, sid)
		default:
			owners[id] = sid
		}
	}
	return already, nil
}

// planRulingOutLookalikes plans until no subject that was declared new has a lookalike left.
func (e *Engine) planRulingOutLookalikes(s *survey) record.Plan {
	for {
		for _, subject := range s.Subjects {
			subject.Terms = record.Terms{}
		}
		plan, found := e.Return.Plan(s.Situation), false
		for _, subject := range plan.Subjects {
			link, others := s.Links[subject.SID], subject.Terms.Lookalikes
			if subject.Terms.Adopt != "" {
				others = []record.Lookalike{{RemoteID: subject.Terms.Adopt}}
			}
			if link.New && len(others) > 0 {
				link.RuledOut, found = append(link.RuledOut, others...), true
				s.Links[subject.SID] = link
			}
		}
		if !found {
			return plan
		}
	}
}

// Unlink parts a subject from its root in the register, which it leaves untouched. It returns
// that root's ID, or "" if the subject was not linked.
func (e *Engine) Unlink(ctx context.Context, sid, by string) (string, error) {
	submitted, err := e.Ledger.Submitted(ctx, []string{sid}, ledger.Now)
	if err != nil {
		return "", err
	}
	ruling := ledger.Ruling{SID: sid, By: by, Link: &record.Link{}, Versions: submitted[sid].End()}
	for _, version := range submitted[sid] {
		ruling.Through = max(ruling.Through, version.ID)
	}
	if root := submitted[sid].Live(record.Ref{Entity: e.Ledger.Root, SID: sid}); root != nil {
		ruling.Link.Unlinked = root.RemoteID
	} else if pending, err := e.Ledger.LinkRulings(ctx); err != nil || pending[sid].RemoteID == "" {
		return "", err
	} else {
		ruling.Link.Unlinked = pending[sid].RemoteID
	}
	return ruling.Link.Unlinked, e.Ledger.Rule(ctx, ruling)
}

// Resolve takes a side in a subject's differences with the register as it is now, and returns
// those it settled. It sends nothing.
func (e *Engine) Resolve(ctx context.Context, period record.Period, sid string, resolution record.Resolution, by string) ([]record.Difference, error) {
	session, err := e.Connect()
	if err != nil {
		return nil, err
	}
	s, err := e.compare(ctx, session, record.Request{Period: period, SIDs: []string{sid}})
	if err != nil {
		return nil, err
	}
	if err := s.observe(ctx, session); err != nil {
		return nil, err
	}
	versions, settled := e.Return.Resolve(e.Return.Plan(s.Situation).Subjects[0], period, resolution)
	if len(settled) == 0 {
		return nil, nil
	}
	return settled, e.Ledger.Rule(ctx, ledger.Ruling{SID: sid, By: by, Resolution: &resolution, Versions: versions, Through: s.through})
}
