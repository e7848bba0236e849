// Package plan decides what to do about the differences that compare found: which changes are
// ready, which need approval and which are held. It is pure, and never alters a status.
package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/compare"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

// MassDelete is the size of deletion that suggests a broken export: at least Count placements,
// and over Percent of the period's.
type MassDelete struct {
	Count   int
	Percent float64
}

// Run plans a whole run.
func Run(situation *record.Situation, mass MassDelete) record.Plan {
	owners := map[string]string{}
	for sid, submitted := range situation.Submitted {
		if version := submitted.Live(rootOf(sid)); version != nil {
			owners[version.RemoteID] = sid
		}
	}
	for _, s := range situation.Subjects {
		s.Terms.Resend, s.Terms.ChildrenOnly = situation.NoCompare, situation.Later[s.SID]
	}
	reserveForgotten(situation, owners)
	unlinked := match(situation, owners)

	plan := record.Plan{Subjects: situation.Covered()}
	setTerms(situation, plan.Subjects, len(unlinked) > 0 && !situation.HasCreated)
	passes := make([]*pass, len(plan.Subjects))
	deletes := 0
	for i, s := range plan.Subjects {
		passes[i] = planSubject(s, situation.Period)
		for _, change := range passes[i].changes {
			if change.Kind == record.KindDelete && change.State == record.StateProposed {
				deletes++
			}
		}
	}

	isMass := deletes > 0 && deletes >= mass.Count && float64(deletes)*100 > mass.Percent*float64(placementsIn(situation))
	later := 0
	for _, p := range passes {
		if isMass && slices.ContainsFunc(p.Records, func(r record.Record) bool { return r.Status == record.StatusDelete }) {
			p.Terms.DeleteFlags = append(p.Terms.DeleteFlags, FlagMassDelete)
			p = planSubject(p.Subject, situation.Period)
		}
		plan.Changes = append(plan.Changes, p.changes...)
		plan.Notices = append(plan.Notices, p.attachNotes()...)
		if p.Terms.ChildrenOnly {
			later++
		}
	}

	if later > 0 {
		plan.Notices = append(plan.Notices, notice(CodeLaterPeriod, fmt.Sprintf(
			"A later period looks after %d of these trainees. For them, this run handles only placements that started in %s.", later, situation.Period)))
	}
	if len(situation.SIDs) == 0 {
		for _, trainee := range unlinked {
			plan.Notices = append(plan.Notices, notice(CodeUnlinked, fmt.Sprintf(
				"Register has trainee %s (%s %s), who is linked to no student. Lodge leaves them alone; `lodge link` links them.",
				trainee.ID, trainee.Values["first_names"], trainee.Values["last_name"])))
		}
	}
	return plan
}

// reserveForgotten gives an owner to each trainee whose student was erased, unless a person has since
// linked them. They are then neither named in a notice, nor adopted or created again under another SID.
func reserveForgotten(situation *record.Situation, owners map[string]string) {
	erased := situation.Forgotten.RemoteIDs()
	for _, link := range situation.Links {
		delete(erased, link.RemoteID)
	}
	for id := range erased {
		owners[id] = cmp.Or(owners[id], "(forgotten)")
	}
}

// setTerms gives each subject Register's copy of it, and what the rest of the run means for it.
func setTerms(situation *record.Situation, subjects []*record.Subject, firstUse bool) {
	observed := make(map[string]*record.Remote, len(situation.Observed))
	for _, trainee := range situation.Observed {
		observed[trainee.ID] = trainee
	}
	// A placement row with no SID could be anybody's.
	strayError := slices.ContainsFunc(situation.Subjects, func(s *record.Subject) bool { return s.SID == "" && hasPlacementError(s) })

	rejected := map[string][]record.Slot{}
	for slot, state := range situation.Proposals {
		if state == record.StateRejected {
			rejected[slot.SID] = append(rejected[slot.SID], slot)
		}
	}

	for _, s := range subjects {
		root := rootOf(s.SID)
		s.Terms.Rejected = rejected[s.SID]
		switch version := s.Submitted.Live(root); {
		case version == nil && situation.Offline && s.Terms.Adopt != "":
			s.Remote = &record.Remote{Entity: fields.Student, ID: s.Terms.Adopt}
		case version == nil:
			s.Remote = observed[s.Terms.Adopt]
			// Once asked, always asked: approving one create must not let the rest through.
			asked := situation.Proposals[slotOf(root, record.KindCreate, "")] != ""
			s.Terms.AskToCreate = (firstUse || asked) && !situation.Links[s.SID].New
		case situation.Offline:
			s.Remote = lastEcho(s.Submitted, root)
		default:
			s.Remote = observed[version.RemoteID]
		}

		for _, v := range s.Submitted {
			if situation.Proposals[slotOf(v.Ref, record.KindDelete, "")] == record.StateRejected {
				s.Terms.Kept = append(s.Terms.Kept, v.Ref)
			}
		}
		obsolete := slices.ContainsFunc(s.Records, func(r record.Record) bool { return r.Status == record.StatusDelete })
		if obsolete && s.Record(root) == nil {
			s.Terms.DeleteFlags = append(s.Terms.DeleteFlags, FlagStudentAbsent)
		}
		if obsolete && (strayError || hasPlacementError(s)) {
			s.Terms.DeleteFlags = append(s.Terms.DeleteFlags, FlagPlacementError)
		}
	}
}

func hasPlacementError(s *record.Subject) bool {
	return slices.ContainsFunc(s.Records, func(r record.Record) bool {
		return r.Entity == fields.Placement && r.Status == record.StatusError
	})
}

func placementsIn(situation *record.Situation) int {
	count := situation.LeftOut[fields.Placement]
	for _, submitted := range situation.Submitted {
		for _, version := range submitted {
			if version.Entity == fields.Placement && compare.InPeriod(placements, version, situation.Period) {
				count++
			}
		}
	}
	return count
}

// attachNotes puts each warning on its record, and returns those whose record the source lacks.
func (p *pass) attachNotes() (homeless []record.Problem) {
	if student := p.Record(p.root); len(p.moot) > 0 {
		student.Problems = slices.DeleteFunc(slices.Clone(student.Problems), func(problem record.Problem) bool { return slices.Contains(p.moot, problem.Field) })
	}
	for _, n := range p.notes {
		if r := p.Record(n.ref); r != nil {
			r.Problems = append(slices.Clip(r.Problems), n.problem)
		} else {
			homeless = append(homeless, notice(n.problem.Code, fmt.Sprintf("Student %s: %s", p.SID, n.problem.Message)))
		}
	}
	return homeless
}

func notice(code record.Code, message string) record.Problem {
	return record.Problem{Code: code, Severity: record.SeverityWarning, Message: message}
}
