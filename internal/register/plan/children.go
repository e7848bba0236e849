package plan

import (
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

var placements = fields.Schema.Table(fields.Placement)

// separateSpell is the entry in Version.Accepted of a placement that no later one continues.
const separateSpell = "separate_spell"

// leavers lists the linked children that Register still has but the extract does not, and that a
// New one could therefore be a correction of.
func (p *pass) leavers(entity record.Entity) []record.Version {
	var leavers []record.Version
	for _, v := range p.submitted {
		left := v.Entity == entity && !v.Deleted && p.Record(v.Ref) == nil && p.Remote.Find(v.RemoteID) != nil
		if left && !slices.Contains(p.Terms.Kept, v.Ref) {
			leavers = append(leavers, v)
		}
	}
	return leavers
}

// arrivals lists the children that are not linked.
func (p *pass) arrivals(children []*record.Record, entity record.Entity) []*record.Record {
	return slices.DeleteFunc(slices.Clone(children), func(r *record.Record) bool { return r.Entity != entity || p.submitted.Live(r.Ref) != nil })
}

// rekeying is the change that gives an old key's Register ID to a new one.
func rekeying(want *record.Record, old record.Version) record.Change {
	change := record.Change{
		Slot: slotOf(want.Ref, record.KindRekey, ""), RemoteID: old.RemoteID, Code: CodeRekeyed,
		Message: fmt.Sprintf("This corrects a %s that Register already has, so it keeps that one's ID.", want.Entity),
	}
	table := fields.Schema.Table(want.Entity)
	was, now := table.KeyValues(old.Key), table.KeyValues(want.Key)
	for _, field := range table.KeyFields {
		if was[field] != now[field] {
			change.Fields = append(change.Fields, record.FieldChange{Field: field, From: was[field], To: now[field]})
		}
	}
	return change
}

func continues(want *record.Record, old record.Version) bool {
	return sameSchool(want.Values, placements.KeyValues(old.Key))
}

// rekeyPlacements moves the Register ID of a placement whose start date or name was corrected to its new
// key. It returns the leavers that started outside the period, which never pair unasked.
func (p *pass) rekeyPlacements(children []*record.Record) (outside []record.Version) {
	var inside []record.Version
	for _, v := range p.leavers(fields.Placement) {
		if compare.InPeriod(placements, v, p.period) {
			inside = append(inside, v)
		} else if v.Accepted[separateSpell] == "" {
			outside = append(outside, v)
		}
	}
	arrivals := p.arrivals(children, fields.Placement)
	pairs := pairOff(arrivals, inside,
		func(want *record.Record, old record.Version) bool {
			return continues(want, old) && want.Values[startDate] == old.Reported[startDate]
		},
		func(want *record.Record, old record.Version) bool {
			return continues(want, old) && want.Values["name"] == old.Reported["name"]
		},
		continues,
		// Staff have already moved it to the school that the source now gives.
		func(want *record.Record, old record.Version) bool {
			return sameSchool(want.Values, p.Remote.Find(old.RemoteID).Values)
		},
	)
	for i, want := range arrivals {
		if j, ok := pairs[i]; ok {
			p.settle(rekeying(want, inside[j]), p.moved(inside[j], want)...)
		}
	}
	return outside
}

// moved returns the versions that end a placement's old key and give its Register ID to the new.
func (p *pass) moved(old record.Version, want *record.Record) []record.Version {
	held := p.Remote.Find(old.RemoteID)
	next := old.Next()
	next.Ref = want.Ref
	for _, field := range placements.KeyFields {
		if holds(held, want.Values, field) || want.Values[field] == "" && !canClear(field) {
			next.Reported.Set(field, want.Values[field])
			next.Echo.Set(field, held.Values[field])
		}
	}
	return []record.Version{old.End(), next}
}

// adoptChildren links children that have no counterpart in Register to unlinked ones that match.
func (p *pass) adoptChildren(children []*record.Record) {
	theirs := p.unlinkedChildren()
	ours := slices.DeleteFunc(slices.Clone(children), func(r *record.Record) bool {
		version := p.submitted.Live(r.Ref)
		return version != nil && p.Remote.Find(version.RemoteID) != nil
	})
	pairs := pairChildren(ours, theirs, len(p.degrees()) == 1)
	for i, want := range ours {
		if j, ok := pairs[i]; ok {
			p.adopt(want, theirs[j])
		}
	}
}

func (p *pass) adopt(want *record.Record, held *record.Remote) {
	p.settle(record.Change{
		Slot: slotOf(want.Ref, record.KindAdopt, ""), RemoteID: held.ID,
		Code: CodeAdopted, Message: fmt.Sprintf("Register already has it as %s, so it is linked and not created.", held.ID),
	}, adoptValues(want, held))
}

func (p *pass) planChild(want *record.Record, outside []record.Version) {
	if version := p.submitted.Live(want.Ref); version != nil {
		if held := p.Remote.Find(version.RemoteID); held != nil {
			p.planUpdate(want, held)
		} else {
			p.holdGoneChild(want, *version)
		}
		return
	}
	if i := slices.IndexFunc(outside, func(old record.Version) bool { return continues(want, old) }); i >= 0 {
		p.holdEarlierSpell(want, outside[i])
		return
	}

	change := withValues(creation(want), want)
	creates := []record.Record{{Ref: want.Ref, Values: want.Values}}
	change.Write = &record.Write{Slot: change.Slot, RootID: p.Remote.ID, Body: createBody(creates), Creates: creates}
	for _, sibling := range p.Remote.Children {
		change.Write.Known = append(change.Write.Known, sibling.ID)
	}
	p.send(change)
}

func (p *pass) planDeletes() {
	for _, r := range pointers(p.Records) {
		version := p.submitted.Live(r.Ref)
		if r.Status != record.StatusDelete || version == nil {
			continue
		}
		change := record.Change{Slot: slotOf(r.Ref, record.KindDelete, ""), RemoteID: version.RemoteID}
		held := p.Remote.Find(version.RemoteID)
		if held == nil {
			change.Code, change.Message = CodeAlreadyHeld, "It has already been removed from Register."
			p.settle(change, version.End())
			continue
		}
		change.Flags = p.Terms.DeleteFlags
		// What staff have made of it is part of what is approved, so a later edit undoes an approval.
		for _, field := range placements.Fields {
			if held.Values[field] != version.Echo[field] && !schoolOwns(held, field) {
				change.Fields = append(change.Fields, record.FieldChange{Field: field, From: held.Values[field]})
			}
		}
		if len(change.Fields) > 0 {
			change.Flags = append(slices.Clip(change.Flags), FlagEdited)
		}
		change.Write = &record.Write{Slot: change.Slot, RootID: p.Remote.ID, RemoteID: version.RemoteID, Prior: version}
		message := "This placement has left the source."
		for _, flag := range change.Flags {
			message += " " + flagSentences[flag]
		}
		if len(change.Fields) > 0 {
			message += fmt.Sprintf(" It is now at %q.", held.Values["name"])
		}
		p.propose(change, CodeObsolete, message+" Approve to remove it from Register, or reject to keep it.")
	}
}

var flagSentences = map[record.Flag]string{
	FlagStudentAbsent:  "So has the trainee.",
	FlagPlacementError: "It may be one of the placement rows that have errors.",
	FlagEdited:         "It has been edited on Register's website.",
	FlagMassDelete:     "Unusually many have, so check that the export is complete.",
}
