package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// ErrChanged refuses a decision about values that are no longer those that the person was shown.
var ErrChanged = errors.New("the values have changed since they were shown, so nothing was decided; look at them again")

// Link records which root in the register each subject is, all or none. An empty ID says that
// the subject is none of those that look like it now. It returns the SIDs that were already linked so.
func (e *Engine) Link(ctx context.Context, period record.Period, remoteIDs map[string]string, by string) (already []string, err error) {
	var named []record.Lookalike
	for sid, id := range remoteIDs {
		named = append(named, record.Lookalike{SID: sid, RemoteID: id})
	}
	s, err := e.surveyOf(ctx, period, slices.Sorted(maps.Keys(remoteIDs)), named)
	if err != nil {
		return nil, err
	}
	return e.link(ctx, s, remoteIDs, by)
}

// LinkShown settles the match with that seal, as Link does, if the subject and its lookalikes are still as it showed them.
func (e *Engine) LinkShown(ctx context.Context, period record.Period, sid, seal, remoteID, by string) error {
	began := time.Now()
	shown, _, err := e.Ledger.Findings(ctx, ledger.FindingQuery{Period: period, SID: sid, Kinds: []record.FindingKind{record.FindingMatch}}, ledger.Window{})
	if err != nil {
		return err
	}
	if len(shown) == 0 || shown[0].SID != sid || shown[0].Seal != seal {
		return ErrChanged
	}
	var named []record.Lookalike
	for _, candidate := range shown[0].Candidates {
		named = append(named, record.Lookalike{SID: sid, RemoteID: candidate.RemoteID})
	}
	if remoteID == "" && shown[0].Unshown > 0 || remoteID != "" && !slices.Contains(named, record.Lookalike{SID: sid, RemoteID: remoteID}) {
		return RequestErrorf("that was not one of the choices shown")
	}
	s, err := e.surveyOf(ctx, period, []string{sid}, named)
	if err != nil {
		return err
	}
	if plan := e.planCarrying(s); e.newFinder(s).match(plan.Subjects[0], "").Seal != seal {
		return e.changed(ctx, s, plan, began)
	}
	_, err = e.link(ctx, s, map[string]string{sid: remoteID}, by)
	return err
}

// surveyOf surveys some subjects. Each of named gives a SID and a root to look for on its behalf, wherever that is.
func (e *Engine) surveyOf(ctx context.Context, period record.Period, sids []string, named []record.Lookalike) (*survey, error) {
	session, err := e.Connect()
	if err != nil {
		return nil, err
	}
	s, err := e.compare(ctx, session, record.Request{Period: period, SIDs: sids})
	if err != nil {
		return nil, err
	}
	for _, root := range named {
		s.Suspects[root.SID] = append(s.Suspects[root.SID], record.Lookalike{RemoteID: root.RemoteID})
	}
	return s, s.observe(ctx, session)
}

// changed keeps the values as they are now, for the person to look at again, and returns ErrChanged.
func (e *Engine) changed(ctx context.Context, s *survey, plan *ledger.Plan, began time.Time) error {
	if err := e.keepPreview(ctx, s, plan, began); err != nil && !errors.Is(err, ledger.ErrOvertaken) {
		return err
	}
	return ErrChanged
}

func (e *Engine) link(ctx context.Context, s *survey, remoteIDs map[string]string, by string) (already []string, err error) {
	sids := s.SIDs
	for sid, id := range remoteIDs {
		s.Links[sid] = record.Link{RemoteID: id, New: id == ""}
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
// those it settled. It sends nothing. If the resolution has a seal that nothing matches, it returns ErrChanged.
func (e *Engine) Resolve(ctx context.Context, period record.Period, sid string, resolution record.Resolution, by string) ([]record.Difference, error) {
	began := time.Now()
	s, err := e.surveyOf(ctx, period, []string{sid}, nil)
	if err != nil {
		return nil, err
	}
	plan := e.planCarrying(s)
	versions, settled := e.Return.Resolve(plan.Subjects[0], period, resolution)
	switch {
	case len(settled) == 0 && resolution.Seal != "":
		return nil, e.changed(ctx, s, plan, began)
	case len(settled) == 0:
		return nil, nil
	case resolution.Seal != "":
		// For the record of what was decided.
		resolution.Entity = settled[0].Entity
		for _, field := range settled[0].Fields {
			resolution.Fields = append(resolution.Fields, field.Field)
		}
	}
	ruling := ledger.Ruling{SID: sid, By: by, Resolution: &resolution, Versions: versions, Through: s.through}
	for _, difference := range settled {
		ruling.Seals = append(ruling.Seals, difference.Seal())
	}
	return settled, e.Ledger.Rule(ctx, ruling)
}
