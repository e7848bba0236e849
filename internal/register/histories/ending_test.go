package histories

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

// maxRounds bounds the decisions needed to bring Register into step: a link, say, then a
// resolution, then an approval.
const maxRounds = 6

// A report is what Lodge tells a person is outstanding.
type report struct {
	changes []record.Change
	// drift holds the SID and field of each drift warning.
	drift map[[2]string]bool
}

// end checks that nothing is lost, twice. After one run with no faults, every difference must
// have a reason that the model knows, and be reported. Then a person takes every way out that
// Lodge offers, and Register must equal the source.
func (h *history) end() {
	h.note("the faults stop")
	h.faultRate, h.mayThrottle = 0, false
	if h.oneIn(2) {
		h.revive()
	}
	r, outstanding := h.runAndPlan()
	for _, s := range h.students {
		h.audit(s, outstanding, false)
	}
	h.must(nil)

	h.note("a person sees to everything")
	repaired := false
	for _, s := range h.students {
		h.unlock(s)
		repaired = h.restoreDegree(s) || repaired
		repaired = h.repair(s) || repaired
	}
	if repaired {
		h.sourceChanged()
	}
	stale := h.staffUnlocked() || repaired
	for round := 0; stale || len(outstanding.changes)+len(outstanding.drift) > 0; round++ {
		if round == maxRounds {
			h.broken("there is no way out of what is left")
		}
		h.takeWaysOut(r, outstanding)
		r, outstanding = h.runAndPlan()
		stale = false
	}
	for _, s := range h.students {
		h.audit(s, outstanding, true)
	}
	h.must(nil)
}

// staffUnlocked reports, once, that a change that was left unmade for a lock can now be sent.
func (h *history) staffUnlocked() (found bool) {
	for _, e := range h.entries {
		if e.leftOut && !e.removed {
			e.leftOut, found = false, true
		}
	}
	return found
}

func (h *history) runAndPlan() (*run, report) {
	r := h.start(record.Request{Period: period})
	if h.drive(r); r.state != record.RunCompleted && r.state != record.RunAwaitingApproval {
		h.broken("%s is %s with no fault to blame", r, r.state)
	}
	preview, err := h.engine.Preview(h.ctx, record.Request{Period: period}, false)
	h.must(err)
	outstanding := report{changes: preview.Changes, drift: map[[2]string]bool{}}
	for _, c := range outstanding.changes {
		h.event("left "+string(c.State)+" "+string(c.Code), "%s %s of %s %s %v", c.Kind, c.Entity, c.SID, c.RemoteID, c.Fields[:min(len(c.Fields), 4)])
	}
	for _, s := range preview.Subjects {
		for _, row := range s.Records {
			for _, problem := range row.Problems {
				if problem.Code == "drift" {
					h.event("left drift", "%s %s", s.SID, problem.Field)
					outstanding.drift[[2]string{s.SID, problem.Field}] = true
				}
			}
			if row.HasError() && !h.hasErrors(h.student(s.SID)) {
				h.broken("a valid row is in error: %v", row.Problems)
			}
		}
	}
	return r, outstanding
}

func (h *history) hasErrors(s *student) bool {
	return inError(s.Values) || inError(s.Degree) || slices.ContainsFunc(s.Placements, inError)
}

func (h *history) takeWaysOut(r *run, outstanding report) {
	if proposals := inState(h.changesOf(r), record.StateProposed, record.StateRejected); len(proposals) > 0 {
		h.answerByName(r, record.Approve, proposals...)
		h.drive(r)
	}
	for _, s := range h.students {
		drifted := false
		for key := range outstanding.drift {
			drifted = drifted || key[0] == s.SID
		}
		switch {
		case outstanding.has(s, func(c record.Change) bool { return c.Code == "possible_match" }):
			h.link(s)
		case drifted || outstanding.has(s, func(c record.Change) bool { return slices.Contains([]record.Code{"gone", "conflict"}, c.Code) }):
			if !h.resolve(s, record.Resolution{Side: record.Ours}) && h.traineeOf(s) == nil {
				h.link(s) // the trainee was deleted between `lodge link` and the adoption
			}
		}
	}
}

func (r report) has(s *student, test func(record.Change) bool) bool {
	return slices.ContainsFunc(r.changes, func(c record.Change) bool { return c.SID == s.SID && test(c) })
}

// audit compares a student's rows with Register. When final, only an accepted difference may remain.
func (h *history) audit(s *student, outstanding report, final bool) {
	trainee := h.traineeOf(s)
	// Register refuses every update of a postgraduate who has no degree.
	refusing := trainee != nil && s.Degree != nil && len(h.children(trainee, fields.Degree)) == 0
	for _, c := range outstanding.changes {
		if c.SID == s.SID && !h.explains(s, c) && !(refusing && c.Code == "degree_required") {
			h.broken("the next plan has %s %s of %s %s (%s) for no reason that the model knows", c.Kind, c.Entity, s, c.State, c.Code)
		}
	}
	switch {
	case outstanding.has(s, func(c record.Change) bool { return c.Entity == fields.Student && c.Kind == record.KindCreate }):
		return
	case trainee == nil:
		if s.present && !slices.ContainsFunc(h.entriesOf(s, fields.Student), func(e *entry) bool { return e.leftOut }) {
			h.broken("lost: %s is not in Register, and nothing is held", s)
		}
		return
	case trainee.locked && (trainee.leftOut || outstanding.has(s, func(c record.Change) bool { return c.Code == "locked" })):
		return
	}
	for _, entity := range []record.Entity{fields.Student, fields.Degree, fields.Placement} {
		a := auditor{h: h, s: s, trainee: trainee, entity: entity, outstanding: outstanding, final: final}
		held := h.children(trainee, entity)
		if entity == fields.Student {
			held = []*entry{trainee}
		}
		if entity == fields.Student && refusing || entity != fields.Placement && !s.present {
			continue // only placements are ever removed
		}
		if rows := s.rows().Records(entity); !a.pair(rows, held) {
			var lines []string
			for _, e := range held {
				lines = append(lines, fmt.Sprint(e.id, e.values))
			}
			h.broken("lost or surplus: %s of %s is\n\t%v in the source, and\n\t%s in Register", entity, s, rows, strings.Join(lines, " "))
		}
	}
}

// explains reports whether the model knows a reason for a change to be left in the next plan.
func (h *history) explains(s *student, c record.Change) bool {
	some := func(test func(*entry) bool) bool {
		return slices.ContainsFunc(h.entries, func(e *entry) bool { return e.owner == s && test(e) })
	}
	disputed := func(e *entry) bool {
		return e.id == c.RemoteID && slices.ContainsFunc(c.Fields, func(f record.FieldChange) bool { return e.cell(f.Field).disputed })
	}
	if c.State == record.StateReady {
		return false
	}
	switch c.Code {
	case "obsolete", "emptied":
		return h.calledFor(&c)
	case "conflict", "adopted_differs":
		return some(disputed)
	case "first_use":
		return slices.ContainsFunc(h.entries, func(e *entry) bool { return e.foreign })
	case "possible_match":
		return s.hasTwin || some(func(e *entry) bool { return e.foreign })
	case "gone":
		return some(func(e *entry) bool { return e.removed && e.id == c.RemoteID })
	case "locked":
		return some(func(e *entry) bool { return e.locked })
	case "student_error":
		return inError(s.Values)
	case "degree_error":
		return inError(s.Degree)
	}
	return c.Code == "with_student"
}

// An auditor accounts for one entity of one student.
type auditor struct {
	h           *history
	s           *student
	trainee     *entry
	entity      record.Entity
	outstanding report
	final       bool
}

// pair looks for a way to give each row an entry, so that all that is left over has a reason.
func (a auditor) pair(rows []record.Values, held []*entry) bool {
	if len(rows) == 0 {
		return !slices.ContainsFunc(held, func(e *entry) bool {
			return !e.foreign && !a.outstanding.has(a.s, func(c record.Change) bool { return c.Kind == record.KindDelete && c.RemoteID == e.id })
		})
	}
	row := rows[0]
	for i, e := range held {
		if e.standsFor(row) && (inError(row) || a.matches(row, e)) && a.pair(rows[1:], slices.Delete(slices.Clone(held), i, i+1)) {
			return true
		}
	}
	return (inError(row) || a.mayBeMissing(row)) && a.pair(rows[1:], held)
}

func (a auditor) mayBeMissing(row record.Values) bool {
	return slices.ContainsFunc(a.h.entries, func(e *entry) bool {
		return e.trainee == a.trainee && e.entity == a.entity && e.removed && e.standsFor(row) &&
			(e.leftOut || a.outstanding.has(a.s, func(c record.Change) bool { return c.RemoteID == e.id }))
	})
}

func (a auditor) matches(row record.Values, e *entry) bool {
	want := visible(row)
	return !slices.ContainsFunc(differing(want, e.values), func(field string) bool {
		accepted := slices.ContainsFunc(groupOf(field), func(member string) bool {
			return slices.Contains(e.cell(member).accepted, groupValue(row, field))
		})
		// A value that only Register has ever had is left alone.
		theirsAlone := want[field] == "" && (e.foreign || e.cell(field).early || len(e.cell(field).accepted) > 0)
		reported := slices.ContainsFunc(groupOf(field), func(member string) bool {
			return a.outstanding.drift[[2]string{a.s.SID, member}] && e.cell(member).disputed || a.outstanding.has(a.s, func(c record.Change) bool {
				return c.RemoteID == e.id && slices.ContainsFunc(c.Fields, func(f record.FieldChange) bool { return f.Field == member })
			})
		})
		return !accepted && !theirsAlone && (a.final || !reported)
	})
}
