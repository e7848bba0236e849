package histories

import (
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// onWebsite makes an edit outside the stated minute: no write built before it is still on its
// way, and every read made before it is over a minute old afterwards.
func (h *history) onWebsite(s *student, kind string, detail any, edit func() error) {
	h.awaitLateWrites(s)
	h.event("website: "+kind, "%s %v", s, detail)
	h.must(edit())
	h.observeStaff(s)
	h.advance(time.Minute + time.Second)
}

func (h *history) editWebsite() {
	s := h.someone()
	h.awaitLateWrites(s)
	trainee := h.traineeOf(s)
	if trainee == nil {
		if s.present && !s.renamed && len(h.entriesOf(s, fields.Student)) == 0 && h.oneIn(3) {
			h.makeByHand(s)
		}
		return
	}
	id := trainee.id
	degrees, placements := h.children(trainee, fields.Degree), h.children(trainee, fields.Placement)
	switch choice := h.random.IntN(20); {
	case trainee.locked && choice < 10:
		h.unlock(s)
	case choice == 0 && !trainee.draft: // a deleted draft looks just like any other through the API
		s.linked = false
		h.onWebsite(s, "trainee deleted", id, func() error { return h.sandbox.DeleteTrainee(id) })
	case choice == 1 && !trainee.draft:
		state := pick(h, sandbox.StateWithdrawn, sandbox.StateRecommended, sandbox.StateAwarded)
		h.onWebsite(s, "trainee locked", state, func() error { return h.sandbox.SetState(id, state) })
	case choice <= 3:
		row := record.Values{"urn": pick(h, knownSchools...).URN}
		if len(s.Placements) > 0 && h.oneIn(2) {
			row = typed(pick(h, s.Placements...))
		}
		h.onWebsite(s, "placement added", row, func() error { _, err := h.sandbox.AddPlacement(id, row); return err })
	case choice <= 5 && len(placements) > 0:
		child := pick(h, placements...).id
		h.onWebsite(s, "placement removed", child, func() error { return h.sandbox.RemovePlacement(id, child) })
	case choice <= 7 && len(placements) > 0:
		child, changes := pick(h, placements...).id, record.Values{"postcode": h.postcode("WS")}
		h.onWebsite(s, "placement edited", child, func() error { return h.sandbox.EditPlacement(id, child, changes) })
	case choice == 8 && len(degrees) == 1 && degrees[0].place == "100403":
		h.onWebsite(s, "degree added", "", func() error { _, err := h.sandbox.AddDegree(id, h.degree("100425")); return err })
	case choice == 9 && len(degrees) > 0:
		child := pick(h, degrees...).id
		h.onWebsite(s, "degree removed", child, func() error { return h.sandbox.RemoveDegree(id, child) })
	case choice == 10 && len(degrees) > 0:
		child := pick(h, degrees...).id
		h.onWebsite(s, "degree edited", child, func() error { return h.sandbox.EditDegree(id, child, record.Values{"grade": "03"}) })
	default:
		kind, changes := h.staffChanges(s)
		h.onWebsite(s, kind, changes, func() error { return h.sandbox.EditTrainee(id, changes) })
		if s.present && h.oneIn(3) {
			h.editStudent(s)
			h.sourceChanged()
		}
	}
}

// staffChanges uses codes that the source never has, except when it copies the source.
func (h *history) staffChanges(s *student) (kind string, changes record.Values) {
	switch choice := h.random.IntN(8); {
	case choice == 0:
		return "field emptied", record.Values{"middle_names": ""}
	case choice == 1:
		return "field made to agree", record.Values{"middle_names": s.Values["middle_names"]}
	case choice == 2:
		return "group edited", pick(h, record.Values{"disability1": "58"}, record.Values{"disability2": "57"}, record.Values{"course_subject_2": "100346"})
	case choice == 3:
		return "field edited", record.Values{"email": strings.ToLower(h.unique("staff")) + "@example.org"}
	case choice == 4:
		return "field edited", record.Values{"ethnicity": "120"}
	case choice == 5 && !s.pinned:
		return "field edited", record.Values{"last_name": h.unique("Staff")}
	}
	return "field edited", record.Values{"middle_names": h.unique("Staff")}
}

func (h *history) unlock(s *student) {
	if trainee := h.traineeOf(s); trainee != nil && trainee.locked {
		h.onWebsite(s, "trainee unlocked", "", func() error { return h.sandbox.SetState(trainee.id, sandbox.StateReinstated) })
	}
}

// restoreDegree puts back a degree whose removal was accepted, as Register takes no update without one.
func (h *history) restoreDegree(s *student) bool {
	trainee := h.traineeOf(s)
	accepted := slices.ContainsFunc(h.entriesOf(s, fields.Degree), func(e *entry) bool { return e.leftOut })
	if trainee == nil || !accepted || len(h.children(trainee, fields.Degree)) > 0 {
		return false
	}
	h.onWebsite(s, "degree restored", "", func() error { _, err := h.sandbox.AddDegree(trainee.id, h.degree("100403")); return err })
	return true
}

// typed is a source row as staff would enter it.
func typed(row record.Values) record.Values {
	row = row.Clone()
	delete(row, "start_date")
	if row["postcode"] == badPostcode {
		delete(row, "postcode")
	}
	return row
}

// makeByHand enters a student on the website, with or without the IDs that Lodge adopts by.
func (h *history) makeByHand(s *student) {
	s.pinned = true
	entered := sandbox.NewTrainee{Values: s.Values.Clone(), Draft: h.oneIn(6)}
	entered.Values["email"] = pick(h, strings.ReplaceAll(s.Values["email"], badEmail, "staff@example.org"), "staff"+s.SID+"@example.org")
	kind := "trainee made with IDs"
	if h.oneIn(2) {
		kind = "trainee made without IDs"
		delete(entered.Values, "provider_trainee_id")
		delete(entered.Values, "hesa_id")
	}
	if s.Degree != nil {
		entered.Degrees = append(entered.Degrees, h.degree("100403"))
	}
	for _, row := range s.Placements {
		if h.oneIn(2) {
			entered.Placements = append(entered.Placements, typed(row))
		}
	}
	h.onWebsite(s, kind, entered.Placements, func() error { _, err := h.sandbox.CreateTrainee(entered); return err })
}

// makeStranger enters somebody who is not in the source, and who may be the new student's twin.
func (h *history) makeStranger(s *student) {
	values := s.Values.Clone()
	delete(values, "provider_trainee_id")
	delete(values, "hesa_id")
	values["first_names"], values["email"] = "Stranger", strings.ToLower(h.unique("stranger"))+"@example.org"
	kind := "twin made"
	if s.hasTwin = h.oneIn(2); s.hasTwin {
		s.pinned = true
	} else {
		kind, values["last_name"] = "stranger made", h.unique("Stranger")
	}
	h.onWebsite(nil, kind, "", func() error { _, err := h.sandbox.CreateTrainee(sandbox.NewTrainee{Values: values}); return err })
}
