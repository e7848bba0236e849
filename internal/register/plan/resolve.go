package plan

import (
	"fmt"

	"github.com/lodge/lodge/internal/record"
)

// A choice is a difference that a person can settle. Each side returns the versions that settle
// it, given those of the choices settled before. A side that cannot be taken is nil.
type choice struct {
	record.Difference
	ours, theirs func(record.Submitted) []record.Version
}

// Resolve settles a student's conflicts, drift and other holds in favour of one side. It returns
// the versions to store and what they settle. Nothing is sent until the student is next planned.
func Resolve(subject *record.Subject, period record.Period, resolution record.Resolution) ([]record.Version, []record.Difference) {
	p := planSubject(subject, period)
	var versions []record.Version
	for _, change := range p.changes {
		versions = append(versions, change.Versions...)
	}
	var settled []record.Difference
	for _, c := range p.choices {
		side := c.theirs
		if resolution.Side == record.Ours {
			side = c.ours
		}
		if side != nil && resolution.Covers(c.Difference) {
			next := side(p.submitted)
			p.submitted = p.submitted.With(next...)
			versions, settled = append(versions, next...), append(settled, c.Difference)
		}
	}
	if len(settled) == 0 {
		return nil, nil
	}
	return versions, settled
}

// offerSides offers each group in which the source and Register differ.
func (p *pass) offerSides(t threeWay, groups []group, code record.Code) {
	for _, g := range groups {
		one := []group{g}
		p.choices = append(p.choices, choice{
			Difference: record.Difference{Ref: t.want.Ref, Code: code, Fields: t.differences(one)},
			// With Register's values taken as submitted, the source's are an ordinary amendment.
			ours: func(submitted record.Submitted) []record.Version {
				reported := t.held.Values.Clone()
				for _, field := range g.fields {
					if holds(t.held, t.want.Values, field) {
						reported.Set(field, t.want.Values[field])
					}
				}
				return []record.Version{rebase(*submitted.Live(t.want.Ref), one, reported, t.held)}
			},
			theirs: func(submitted record.Submitted) []record.Version {
				version := *submitted.Live(t.want.Ref)
				next := rebase(version, one, version.Reported, t.held)
				next.Accepted[g.name] = g.fingerprint(t.want.Values)
				return []record.Version{next}
			},
		})
	}
}

// holdUnlessAccepted holds a change that Register cannot take, unless a person has said to leave
// this very change unmade.
func (p *pass) holdUnlessAccepted(change record.Change, code record.Code, message string, ours func(record.Submitted) []record.Version) {
	topic := string(code) + ":" + record.Fingerprint(string(change.Entity), string(change.Key), string(change.Kind), change.Part)
	if root := p.submitted.Live(p.root); root != nil && root.Accepted[topic] == change.Fingerprint() {
		return
	}
	p.hold(change, code, message)
	p.choices = append(p.choices, choice{
		Difference: record.Difference{Ref: change.Ref, Code: code, Change: change.Fingerprint()},
		ours:       ours,
		theirs: func(submitted record.Submitted) []record.Version {
			next := submitted.Live(p.root).Next()
			next.Accepted[topic] = change.Fingerprint()
			return []record.Version{next}
		},
	})
}

func (p *pass) holdGoneTrainee() {
	version := p.submitted.Live(p.root)
	change := record.Change{Slot: slotOf(p.root, record.KindCreate, ""), RemoteID: p.Terms.Adopt}
	if version == nil {
		p.hold(change, CodeGone, fmt.Sprintf("Register has no trainee %s. Run `lodge link %s` again, with another ID or `--new`.", change.RemoteID, record.ShellWord(p.SID)))
		return
	}
	change.RemoteID = version.RemoteID
	if student := p.Record(p.root); student != nil {
		change = withValues(change, student)
	}
	p.holdUnlessAccepted(change, CodeGone, fmt.Sprintf("Trainee %s has gone from Register. %s", change.RemoteID, p.createAgain()), record.Submitted.End)
}

func (p *pass) holdGoneChild(want *record.Record, version record.Version) {
	change := withValues(creation(want), want)
	change.RemoteID = version.RemoteID
	p.holdUnlessAccepted(change, CodeGone, fmt.Sprintf("This %s has been removed in Register. %s", want.Entity, p.createAgain()),
		func(record.Submitted) []record.Version { return []record.Version{version.End()} })
}

func (p *pass) createAgain() string {
	return fmt.Sprintf("Run `lodge resolve %s --ours` to create it again, or `--theirs` to leave it out.", record.ShellWord(p.SID))
}

func (p *pass) holdEarlierSpell(want *record.Record, old record.Version) {
	change := withValues(creation(want), want)
	p.hold(change, CodeEarlierSpell, fmt.Sprintf(
		"Register has a placement at this school that started on %s, outside this period. Run `lodge resolve %s --ours` "+
			"if this is another spell there, or `--theirs` if it is that one with a corrected date.",
		placements.KeyValues(old.Key)[startDate], record.ShellWord(p.SID)))
	p.choices = append(p.choices, choice{
		Difference: record.Difference{Ref: want.Ref, Code: CodeEarlierSpell, Change: change.Fingerprint()},
		ours: func(record.Submitted) []record.Version {
			next := old.Next()
			next.Accepted[separateSpell] = "yes"
			return []record.Version{next}
		},
		theirs: func(submitted record.Submitted) []record.Version {
			if submitted.Live(old.Ref) == nil {
				return nil // another placement has just taken it
			}
			return p.moved(old, want)
		},
	})
}
