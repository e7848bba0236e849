package histories

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// Rows are put in error by these values, so the model needs none of Lodge's rules to tell.
const (
	badEmail    = "not an address"
	badYear     = "1066"
	badPostcode = "nowhere"
)

const placeholderURN = "900020"

var knownSchools = sandbox.BuiltinSchools()[:3]

func inError(row record.Values) bool {
	isPlacement := row["urn"] != "" || row["name"] != ""
	return row["email"] == badEmail || row["graduation_year"] == badYear || row["postcode"] == badPostcode ||
		isPlacement && row["start_date"] == ""
}

func (h *history) save() {
	if !h.unsaved {
		return
	}
	var rows []sample.Trainee
	for _, s := range h.students {
		if s.present {
			rows = append(rows, s.Trainee)
		}
	}
	h.must(sample.WriteCSV(h.dir, rows))
	h.unsaved = false
}

func (h *history) sourceChanged() {
	h.unsaved = true
	h.reconsider()
}

// enrol adds a student to the source. Staff may have got to Register first.
func (h *history) enrol() {
	if len(h.applicants) == 0 {
		return
	}
	s := &student{Trainee: h.applicants[0], present: true}
	h.applicants, h.students = h.applicants[1:], append(h.students, s)
	// One course that is valid with every value that the edits give.
	for field, value := range (record.Values{
		"fund_code": "2", "funding_method": "6", "course_age_range": "13918", "course_subject_1": "100403", "course_subject_2": "",
		"ethnicity": "100", "disability1": "51", "disability2": "", "employing_school_urn": "", "pg_apprenticeship_start_date": "",
		"training_route": "12", "middle_names": h.unique("Source"),
	}) {
		s.Values.Set(field, value)
	}
	if s.Degree == nil {
		s.Values["training_route"] = "11"
	} else {
		s.Degree = h.degree("100403")
	}
	for range pick(h, 0, 1, 2, 2, 3) {
		s.Placements = append(s.Placements, h.placement())
	}
	h.event("student enrolled", "%s at %v", s, s.Placements)
	h.sourceChanged()
	switch h.random.IntN(16) {
	case 0, 1:
		h.makeByHand(s)
	case 2:
		h.makeStranger(s)
	}
}

func (h *history) degree(subject string) record.Values {
	return record.Values{"subject": subject, "graduation_year": fmt.Sprint(period - 1), "grade": "01", "uk_degree": "051", "institution": "0149"}
}

func (h *history) placement() record.Values {
	row := record.Values{"start_date": h.startDate()}
	kind := pick(h, "known", "known", "known by URN alone", "unknown", "unknown", "placeholder", "without a URN")
	switch school := pick(h, knownSchools...); kind {
	case "known":
		row["urn"], row["name"] = school.URN, school.Name
	case "known by URN alone":
		row["urn"] = school.URN
	case "unknown":
		row["urn"], row["name"] = pick(h, "999001", "999002"), h.unique("Academy ")
	case "placeholder":
		row["urn"], row["name"] = placeholderURN, h.unique("Unit ")
	default:
		row["name"] = h.unique("Nursery ")
	}
	if !h.oneIn(3) {
		row["postcode"] = h.postcode("SO")
	}
	h.tally["school "+kind]++
	return row
}

func (h *history) startDate() string {
	h.serial++
	return period.Start().AddDate(0, 0, 40+h.serial).Format("2006-01-02")
}

func (h *history) editSource() {
	s := h.someone()
	switch choice := h.random.IntN(20); {
	case !s.present:
		s.present = true
		h.event("student back", "%s", s)
	case choice == 0:
		s.present = false
		h.event("student left", "%s", s)
	case choice <= 2:
		h.enrol()
	case choice <= 4:
		h.spoilOrRepair(s)
	case choice <= 10:
		h.editStudent(s)
	case choice <= 12 && s.Degree != nil:
		h.editDegree(s)
	default:
		h.editPlacements(s)
	}
	h.sourceChanged()
}

func (h *history) set(kind string, s *student, row, changes record.Values) {
	for field, value := range changes {
		row.Set(field, value)
	}
	h.event(kind, "%s %v", s, changes)
}

func (h *history) editStudent(s *student) {
	kind, changes := "field changed", record.Values{}
	switch choice := h.random.IntN(9); {
	case choice == 0:
		changes["email"] = strings.ToLower(h.unique("source")) + "@example.org"
	case choice == 1:
		changes["ethnicity"] = pick(h, "100", "101", "103")
	case choice == 2 || choice == 3:
		kind = "field emptied"
		changes[pick(h, "middle_names", "middle_names", "ethnicity", "disability2", "course_subject_2")] = ""
	case choice == 4:
		kind, changes = "group changed", record.Values{"disability1": pick(h, "51", "53"), "disability2": pick(h, "", "55")}
	case choice == 5:
		kind, changes = "group changed", record.Values{"course_subject_1": pick(h, "100403", "100425"), "course_subject_2": pick(h, "", "100417")}
	case choice == 6 && !s.pinned:
		s.renamed, changes["last_name"] = true, h.unique("Source")
	case choice == 7 && !s.pinned && s.Degree != nil:
		s.renamed, kind = true, "route changed"
		changes = record.Values{"training_route": "03", "employing_school_urn": knownSchools[0].URN}
		if s.Values["training_route"] == "03" {
			changes = record.Values{"training_route": "12", "employing_school_urn": ""}
		}
	default:
		changes["middle_names"] = h.unique("Source")
	}
	h.set(kind, s, s.Values, changes)
}

func (h *history) editDegree(s *student) {
	h.set("degree changed", s, s.Degree, pick(h,
		record.Values{"grade": "01"}, record.Values{"grade": "02"},
		record.Values{"uk_degree": "083", "institution": "0149", "non_uk_degree": "", "country": ""},
		record.Values{"uk_degree": "", "institution": "", "non_uk_degree": "051", "country": "FR"},
	))
}

func (h *history) editPlacements(s *student) {
	choice := h.random.IntN(9)
	if s.dropped != nil && h.oneIn(3) {
		s.Placements, s.dropped = append(s.Placements, s.dropped), nil
		h.set("placement restored", s, s.Placements[len(s.Placements)-1], pick(h, nil, record.Values{"start_date": h.startDate()}))
		return
	}
	if len(s.Placements) == 0 || choice < 1 && len(s.Placements) < 4 {
		s.Placements = append(s.Placements, h.placement())
		h.event("placement added", "%s %v", s, s.Placements[len(s.Placements)-1])
		return
	}
	i := h.random.IntN(len(s.Placements))
	row := s.Placements[i]
	h.note("of %v:", row)
	switch {
	case choice <= 2 && len(s.Placements) < 4:
		s.Placements = append(s.Placements, row.Clone())
		h.set("placement repeated", s, s.Placements[len(s.Placements)-1], record.Values{"start_date": h.startDate()})
	case choice == 3:
		h.set("placement re-dated", s, row, record.Values{"start_date": h.startDate()})
	case choice == 4:
		h.set("placement renamed", s, row, record.Values{"name": h.unique("Renamed ")})
	case choice == 5:
		h.set("postcode changed", s, row, record.Values{"postcode": pick(h, "", h.postcode("SO"))})
	default:
		s.Placements, s.dropped = slices.Delete(s.Placements, i, i+1), row
		h.event("placement removed", "%s", s)
	}
}

func (h *history) spoilOrRepair(s *student) {
	if h.repair(s) {
		return
	}
	switch choice := h.random.IntN(4); {
	case choice == 0 && s.Degree != nil:
		h.set("degree in error", s, s.Degree, record.Values{"graduation_year": badYear})
	case choice <= 2 && len(s.Placements) > 0:
		h.set("placement in error", s, pick(h, s.Placements...), pick(h, record.Values{"start_date": ""}, record.Values{"postcode": badPostcode}))
	default:
		h.set("student in error", s, s.Values, record.Values{"email": badEmail})
	}
}

// repair corrects the student's rows, and reports whether any was in error.
func (h *history) repair(s *student) (repaired bool) {
	fix := func(row record.Values, field, bad, good string) {
		if row != nil && row[field] == bad {
			h.set("row repaired", s, row, record.Values{field: good})
			repaired = true
		}
	}
	fix(s.Values, "email", badEmail, strings.ToLower(h.unique("source"))+"@example.org")
	fix(s.Degree, "graduation_year", badYear, fmt.Sprint(period-1))
	for _, row := range s.Placements {
		fix(row, "start_date", "", h.startDate())
		fix(row, "postcode", badPostcode, h.postcode("SO"))
	}
	return repaired
}
