package histories

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

// decide is a person's turn: they look at the runs that are still open, and answer something.
func (h *history) decide() {
	open := slices.DeleteFunc(slices.Clone(h.runs), func(r *run) bool { return r.stopped || r.extract == nil })
	if len(open) == 0 || h.oneIn(6) {
		h.revive()
		return
	}
	r := pick(h, open...)
	if h.oneIn(4) {
		h.edit()
	}
	if h.oneIn(40) {
		h.event("a fortnight's silence", "")
		h.advance(ledger.ProposalLife + time.Hour)
	}
	changes := h.changesOf(r)
	proposals := inState(changes, record.StateProposed, record.StateRejected)
	held := inState(changes, record.StateHeld)
	unsure := slices.IndexFunc(held, func(c record.Change) bool { return c.Code == "possible_match" })
	switch {
	case len(proposals) > 0 && !h.oneIn(4):
		h.answerSome(r, proposals)
	case unsure >= 0:
		// The hold may be an old one, and the student since linked to a trainee who was then deleted.
		if s := h.student(held[unsure].SID); h.traineeOf(s) != nil || len(h.entriesOf(s, fields.Student)) == 0 {
			h.link(s)
		}
	default:
		s := pick(h, h.students...)
		if len(held) > 0 {
			s = h.student(pick(h, held...).SID)
		}
		if s.present && h.staffTouched(s) {
			h.resolve(s, record.Resolution{Side: pick(h, record.Ours, record.Theirs), Fields: pick(h, nil, nil, []string{"middle_names"})})
		}
	}
}

// changesOf lists a run's changes in an order that does not depend on their random IDs.
func (h *history) changesOf(r *run) []record.Change {
	stored, err := h.engine.Ledger.Changes(h.ctx, r.id)
	h.must(err)
	changes := make([]record.Change, len(stored))
	for i := range stored {
		changes[i] = stored[i].Change
	}
	slices.SortFunc(changes, func(a, b record.Change) int {
		return cmp.Or(a.Compare(b.Ref), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Part, b.Part))
	})
	return changes
}

func inState(changes []record.Change, states ...record.State) []record.Change {
	return slices.DeleteFunc(slices.Clone(changes), func(c record.Change) bool { return !slices.Contains(states, c.State) })
}

func (h *history) answerSome(r *run, proposals []record.Change) {
	verdict := pick(h, record.Approve, record.Approve, record.Reject)
	if h.oneIn(3) {
		// With nothing named, a verdict is on the deletes that the model sees no reason to flag.
		h.event(string(verdict)+" deletes", "%s", r)
		h.answer(r, verdict, record.Selection{}, slices.DeleteFunc(proposals, func(c record.Change) bool {
			rows, present := r.extract[c.SID]
			return c.Kind != record.KindDelete || c.State != record.StateProposed || !present || slices.ContainsFunc(rows.Placements, inError)
		}))
	} else {
		h.answerByName(r, verdict, pick(h, proposals...))
	}
	if h.oneIn(4) {
		h.edit()
	}
	if !h.oneIn(5) {
		h.drive(r)
	}
}

func (h *history) answerByName(r *run, verdict record.Verdict, changes ...record.Change) {
	var selection record.Selection
	for _, c := range changes {
		h.event(string(verdict)+" "+string(c.Kind), "%s, %s %s %s %v", r, c.SID, c.Entity, c.RemoteID, c.Fields[:min(len(c.Fields), 4)])
		selection.Changes = append(selection.Changes, c.ID)
	}
	h.answer(r, verdict, selection, changes)
}

func (h *history) answer(r *run, verdict record.Verdict, selection record.Selection, meant []record.Change) {
	h.answered(verdict, meant)
	answer := &ledger.Answer{Run: r.id, Verdict: verdict, Selection: selection, By: "test"}
	h.must(h.engine.Ledger.RecordAnswer(h.ctx, answer))
	decision, err := h.engine.Decide(h.ctx, r.id, engine.Signal{ID: answer.ID, Verdict: verdict, Recorded: true})
	h.must(err)
	r.state, r.next = decision.State, stepNext
}

// link tells Lodge the truth about who a student is.
func (h *history) link(s *student) {
	h.awaitLateWrites(s)
	if !s.present || s.linked {
		return
	}
	kind, id := "link as new", ""
	if trainee := h.traineeOf(s); trainee != nil {
		kind, id = "link", trainee.id
	}
	h.beforeCommand()
	if _, err := h.engine.Link(h.ctx, period, map[string]string{s.SID: id}, "test"); h.accepted(err) {
		h.event(kind, "%s %s", s, id)
		s.linked, s.declaredNew = id != "", s.declaredNew || id == ""
	}
}

func (h *history) resolve(s *student, resolution record.Resolution) (settledAny bool) {
	h.beforeCommand()
	settled, err := h.engine.Resolve(h.ctx, period, s.SID, resolution, "test")
	if h.accepted(err) && len(settled) > 0 {
		h.event("resolve "+string(resolution.Side), "%s %v settles %v", s, resolution.Fields, settled)
		h.resolved(s, resolution)
		return true
	}
	return false
}

func (h *history) beforeCommand() {
	h.save()
	h.must(h.setToken(h.token))
}

func (h *history) accepted(err error) bool {
	if errors.Is(err, ledger.ErrSubjectBusy) {
		h.event("decision refused as busy", "")
		return false
	}
	h.must(err)
	return true
}
