package histories

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/sample"
)

// The model knows the source, who put each value in Register, and what people have decided. It
// uses neither the planner nor submitted data. Where it cannot tell what Lodge has seen, it allows
// each outcome that would be right for some view.
type model struct {
	students []*student
	entries  []*entry
	grants   []*grant
	// hasCreated is set once Lodge has created a trainee with its present ledger.
	hasCreated bool
}

type student struct {
	sample.Trainee
	present bool
	// dropped is the last placement to leave the source.
	dropped record.Values
	// A draft, or a trainee with no IDs, can be found only by surname, birth date and route. So
	// a student is pinned to those once that matters, and one who was renamed first is spared it.
	pinned, renamed bool
	// hasTwin is set if a stranger in Register has the same surname and birth date.
	hasTwin bool
	// linked and declaredNew are what `lodge link` has been told.
	linked, declaredNew bool
}

func (s *student) String() string {
	if s == nil {
		return "nobody"
	}
	return s.SID
}

// An extract is a copy of the source, by SID.
type extract map[string]sample.Trainee

// An entry is a trainee, degree or placement that Register holds or once held.
type entry struct {
	id     string
	entity record.Entity
	// owner is nil for a stranger, and trainee is nil for a trainee.
	owner   *student
	trainee *entry
	// place is what a duplicate would share: a placement's school, or a degree's subject.
	place                  string
	values                 record.Values
	removed, locked, draft bool

	// foreign is set if Lodge can know it only by adopting it.
	foreign bool
	// confirmed is set once Lodge must have seen it.
	confirmed bool
	// known is set once Lodge must have linked it, for as long as the source's rows for its place
	// are still those in basis. If staff remove it then, it must not come back unasked.
	known bool
	basis string
	// kept is set if its deletion was rejected, and leftOut if its absence was accepted.
	kept, leftOut bool
	cells         map[string]*cell
}

// A cell is what is known about one field of an entry.
type cell struct {
	// protected is set while Lodge must ask before changing it.
	protected bool
	// disputed is set once Lodge may have reason to hold a change to it.
	disputed bool
	// unconfirmed is set from Lodge's write until it must have learnt the outcome.
	unconfirmed bool
	// early is set if staff edited it before Lodge first saw the entry, so it is no drift.
	early bool
	// echoes are the values that Lodge may have last seen. Staff can type one back unnoticed.
	echoes []string
	// accepted are the source's values of its group when a person chose Register's side.
	accepted []string
}

// A grant is one approval. It is live once the source has called for its change since.
type grant struct {
	record.Change
	live bool
}

func (e *entry) String() string { return fmt.Sprintf("%s %s of %s", e.entity, e.id, e.owner) }

func (e *entry) cell(field string) *cell {
	if e.cells[field] == nil {
		e.cells[field] = &cell{echoes: []string{"", e.values[field]}}
	}
	return e.cells[field]
}

var groups = [][]string{
	{"disability1", "disability2"},
	{"course_subject_1", "course_subject_2"},
	{"training_route", "employing_school_urn"},
	{"uk_degree", "institution", "non_uk_degree", "country"},
}

func groupOf(field string) []string {
	for _, group := range groups {
		if slices.Contains(group, field) {
			return group
		}
	}
	return []string{field}
}

func groupValue(row record.Values, field string) string {
	var values []string
	for _, member := range groupOf(field) {
		values = append(values, row[member])
	}
	return strings.Join(values, "|")
}

// unnamed is what Register calls a placement at a placeholder URN that came nested in its trainee.
const unnamed = "Establishment does not have a URN"

// visible leaves out what Register does not store, and what it fills in by itself.
func visible(row record.Values) record.Values {
	row = row.Clone()
	delete(row, "start_date")
	for field, filler := range map[string]string{"ethnicity": "997", "disability1": "98", "name": unnamed} {
		if row[field] == filler {
			delete(row, field)
		}
	}
	for _, school := range knownSchools {
		if row["urn"] == school.URN {
			return record.Values{"urn": school.URN}
		}
	}
	return row
}

func placeOf(entity record.Entity, row record.Values) string {
	switch {
	case entity == fields.Degree:
		return row["subject"]
	case row["urn"] != "" && row["urn"] != placeholderURN:
		return row["urn"]
	}
	return row["name"]
}

// rowsFor returns the rows that the entry could stand for.
func (e *entry) rowsFor(t sample.Trainee) (rows []record.Values) {
	for _, row := range t.Records(e.entity) {
		if row != nil && e.standsFor(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func (e *entry) standsFor(row record.Values) bool {
	return e.entity != fields.Placement || placeOf(e.entity, row) == e.place || e.place == "" && row["urn"] == placeholderURN
}

// basisIn identifies the keys of the rows that the entry could stand for.
func (e *entry) basisIn(t sample.Trainee) string {
	var keys []string
	for _, row := range e.rowsFor(t) {
		keys = append(keys, row["name"]+" "+row["start_date"])
	}
	return fmt.Sprintf("%q", keys)
}

func (s *student) rows() sample.Trainee {
	if !s.present {
		return sample.Trainee{}
	}
	return s.Trainee
}

func (m *model) student(sid string) *student {
	if i := slices.IndexFunc(m.students, func(s *student) bool { return s.SID == sid }); i >= 0 {
		return m.students[i]
	}
	return nil
}

func (m *model) entry(id string) *entry {
	if i := slices.IndexFunc(m.entries, func(e *entry) bool { return e.id == id }); i >= 0 {
		return m.entries[i]
	}
	return nil
}

func (m *model) where(test func(*entry) bool) []*entry {
	return slices.DeleteFunc(slices.Clone(m.entries), func(e *entry) bool { return !test(e) })
}

// entriesOf includes those that have been removed.
func (m *model) entriesOf(s *student, entity record.Entity) []*entry {
	return m.where(func(e *entry) bool { return e.owner == s && e.entity == entity })
}

func (m *model) traineeOf(s *student) *entry {
	for _, e := range m.entriesOf(s, fields.Student) {
		if !e.removed {
			return e
		}
	}
	return nil
}

func (m *model) children(trainee *entry, entity record.Entity) []*entry {
	return m.where(func(e *entry) bool { return e.trainee == trainee && e.entity == entity && !e.removed })
}

// staffTouched reports whether there can be anything to resolve.
func (m *model) staffTouched(s *student) bool {
	return slices.ContainsFunc(m.entries, func(e *entry) bool {
		touched := e.removed || e.locked || e.foreign
		for _, c := range e.cells {
			touched = touched || c.disputed
		}
		return e.owner == s && touched
	})
}

// planned notes what the run must have seen.
func (h *history) planned(r *run) {
	r.extract = extract{}
	for _, s := range h.students {
		if !s.present {
			continue
		}
		rows := sample.Trainee{Values: s.Values.Clone()}
		if s.Degree != nil {
			rows.Degree = s.Degree.Clone()
		}
		for _, row := range s.Placements {
			rows.Placements = append(rows.Placements, row.Clone())
		}
		r.extract[s.SID] = rows
	}
	r.firstUse = !h.hasCreated && len(h.entriesOf(nil, fields.Student)) > 0
}

// nothingInFlight notes that Lodge must now know what each of its writes did.
func (h *history) nothingInFlight() {
	for _, write := range h.late {
		// A create may be settled by finding a trainee made by hand, which it will be refused for.
		if trainee := h.traineeOf(write.student); trainee == nil || !trainee.foreign {
			h.broken("Lodge has stopped waiting for a write that is still on its way")
		}
	}
	for _, e := range h.entries {
		e.confirmed = true
		e.known = e.known || !e.foreign && !e.removed && e.basis != ""
		for field, c := range e.cells {
			if c.unconfirmed {
				c.unconfirmed, c.echoes = false, []string{e.values[field]}
			}
		}
	}
}

// adoptable marks an entry that Lodge has no record of: what it lacks may be sent, but what
// differs needs approval.
func (e *entry) adoptable() {
	e.foreign, e.known, e.basis, e.kept, e.cells = true, false, "", false, map[string]*cell{}
	for field := range e.values {
		c := e.cell(field)
		c.protected, c.disputed = true, true
	}
}

// forget drops all that only the ledger remembered.
func (h *history) forget() {
	h.grants, h.hasCreated = nil, false
	for _, s := range h.students {
		s.linked, s.declaredNew = false, false
	}
	for _, e := range h.entries {
		e.adoptable()
	}
	h.reconsider()
}

// reconsider lifts each protection that the source has since made moot.
func (h *history) reconsider() {
	for _, g := range h.grants {
		g.live = g.live || h.calledFor(&g.Change)
	}
	for _, e := range h.entries {
		if e.owner == nil {
			continue
		}
		if e.entity == fields.Placement && e.basis != e.basisIn(e.owner.rows()) {
			e.known, e.basis = false, ""
		}
		now := e.rowsFor(e.owner.rows())
		seen := slices.Clone(now)
		for _, r := range h.runs {
			if !r.stopped {
				seen = append(seen, e.rowsFor(r.extract[e.owner.SID])...)
			}
		}
		for field, c := range e.cells {
			agrees := func(row record.Values) bool { return visible(row)[field] == e.values[field] }
			movedOn := func(row record.Values) bool { return !slices.Contains(c.accepted, groupValue(row, field)) }
			if c.protected && (slices.ContainsFunc(seen, agrees) || len(c.accepted) > 0 && slices.ContainsFunc(now, movedOn)) {
				c.protected = false
			}
		}
	}
}

// calledFor reports whether the source, as it is now, wants a proposed change.
func (m *model) calledFor(c *record.Change) bool {
	rows := m.student(c.SID).rows().Records(c.Entity)
	table := fields.Schema.Table(c.Entity)
	i := slices.IndexFunc(rows, func(row record.Values) bool { return row != nil && table.Key(row) == c.Key })
	if c.Kind == record.KindDelete {
		return i < 0
	}
	return i >= 0 && !slices.ContainsFunc(c.Fields, func(f record.FieldChange) bool { return rows[i][f.Field] != f.To })
}

func (h *history) answered(verdict record.Verdict, changes []record.Change) {
	for _, c := range changes {
		if verdict == record.Approve {
			h.grants = append(h.grants, &grant{Change: c})
		} else if c.Kind == record.KindDelete {
			h.entry(c.RemoteID).kept = true
		}
	}
	h.reconsider()
}

// granted reports whether a live approval passes the test.
func (m *model) granted(test func(*grant) bool) bool {
	return slices.ContainsFunc(m.grants, func(g *grant) bool { return g.live && test(g) })
}

func (h *history) resolved(s *student, resolution record.Resolution) {
	whole := len(resolution.Fields) == 0
	for _, e := range h.where(func(e *entry) bool { return e.owner == s }) {
		if e.removed && whole {
			e.known = e.known && resolution.Side == record.Theirs
			e.leftOut = e.leftOut || resolution.Side == record.Theirs
			s.linked = s.linked && e.entity != fields.Student
		}
		for field, c := range e.cells {
			switch {
			case !c.disputed || !whole && !slices.Contains(resolution.Fields, field):
			case resolution.Side == record.Ours:
				c.protected = false
			default:
				for _, row := range e.rowsFor(s.rows()) {
					c.accepted = append(c.accepted, groupValue(row, field))
				}
			}
		}
		if e.locked && whole && resolution.Side == record.Theirs {
			e.leftOut = true
		}
	}
}
