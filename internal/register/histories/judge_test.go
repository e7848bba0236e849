package histories

import (
	"maps"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// A movement is one difference between two looks at Register.
type movement struct {
	*entry
	added  bool
	before record.Values
}

// look brings the entries up to date with the sandbox, and returns what moved. A new trainee
// belongs to whoever ownerOf says.
func (h *history) look(ownerOf func(sandbox.Trainee) *student) (moved []movement) {
	present := map[*entry]bool{}
	see := func(id string, entity record.Entity, values record.Values, owner *student, trainee *entry) *entry {
		e, values := h.entry(id), visible(values)
		if e == nil {
			e = &entry{id: id, entity: entity, owner: owner, trainee: trainee, cells: map[string]*cell{}}
			h.entries, moved = append(h.entries, e), append(moved, movement{entry: e, added: true})
		} else if !maps.Equal(e.values, values) {
			moved = append(moved, movement{entry: e, before: e.values})
		}
		e.values, e.place, present[e] = values, placeOf(entity, values), true
		return e
	}
	for _, t := range h.sandbox.Trainees() {
		trainee := see(t.ID, fields.Student, t.Values, ownerOf(t), nil)
		trainee.removed, trainee.draft = t.Deleted, t.State == sandbox.StateDraft
		trainee.locked = slices.Contains([]string{sandbox.StateWithdrawn, sandbox.StateRecommended, sandbox.StateAwarded}, t.State)
		for _, degree := range t.Degrees {
			see(degree.ID, fields.Degree, degree.Values, trainee.owner, trainee)
		}
		for _, placement := range t.Placements {
			see(placement.ID, fields.Placement, placement.Values, trainee.owner, trainee)
		}
	}
	for _, e := range h.entries {
		if !present[e] && !e.removed {
			e.removed, moved = true, append(moved, movement{entry: e})
		}
	}
	return moved
}

func differing(a, b record.Values) (names []string) {
	both := a.Clone()
	maps.Copy(both, b)
	for _, field := range slices.Sorted(maps.Keys(both)) {
		if a[field] != b[field] {
			names = append(names, field)
		}
	}
	return names
}

// observeStaff takes in an edit made on the website.
func (h *history) observeStaff(s *student) {
	for _, m := range h.look(func(sandbox.Trainee) *student { return s }) {
		if m.added {
			m.adoptable()
			for _, ours := range h.children(m.trainee, fields.Placement) {
				// Staff have doubled one that Lodge has yet to see, so it may link either.
				if m.entity == fields.Placement && !ours.confirmed && ours.standsFor(m.values) {
					ours.foreign = true
				}
			}
		}
		if m.before == nil {
			continue
		}
		for _, c := range m.cells {
			// The edit may hide from Lodge that a write of its own arrived.
			c.disputed, c.unconfirmed = c.disputed || c.unconfirmed, false
		}
		for _, field := range differing(m.before, m.values) {
			c := m.cells[field]
			if c == nil {
				c = &cell{echoes: []string{"", m.before[field]}}
				m.cells[field] = c
			}
			c.protected, c.early = !slices.Contains(c.echoes, m.values[field]), c.early || !m.confirmed
			c.echoes = append(c.echoes, m.values[field])
			for _, member := range groupOf(field) {
				m.cell(member).disputed = true
			}
		}
	}
	h.reconsider()
}

// observe judges what one of a run's writes did to Register.
func (h *history) observe(r *run) {
	moved := h.look(func(t sandbox.Trainee) *student { return h.student(t.Values["provider_trainee_id"]) })
	for _, m := range moved {
		switch {
		case m.owner == nil || r == nil:
			h.broken("%s is none of Lodge's business, but was changed", m.entry)
		case m.added:
			h.note("  + %s %s", m.entry, m.place)
			h.judgeCreate(r, m.entry)
		case m.before == nil:
			h.event("delete made", "%s", m.entry)
			if !h.granted(func(g *grant) bool { return g.Kind == record.KindDelete && g.RemoteID == m.id }) {
				h.broken("%s was deleted without an approval that the source still bore out", m.entry)
			}
			m.known = false
		default:
			h.judgeUpdate(r, m)
		}
	}
	h.reconsider()
}

func (h *history) judgeCreate(r *run, e *entry) {
	rows := r.extract[e.owner.SID]
	if !slices.ContainsFunc(e.rowsFor(rows), func(row record.Values) bool {
		// A nested placement loses some values, but none may be made up.
		return !inError(row) && !slices.ContainsFunc(differing(visible(row), e.values), func(field string) bool { return e.values[field] != "" })
	}) {
		h.broken("%s was created as %v, which is no valid row of %s's extract", e, e.values, r)
	}
	h.judgeCount(r, e)
	if e.entity == fields.Student {
		approved := h.granted(func(g *grant) bool { return g.Kind == record.KindCreate && g.SID == e.owner.SID })
		switch {
		case e.owner.declaredNew:
		case e.owner.hasTwin:
			h.broken("%s was created although a trainee in Register looked like them", e)
		case r.firstUse && !approved:
			h.broken("%s was created unasked in a Register that Lodge had never created in, and that held strangers", e)
		}
		h.hasCreated = true
	}
	e.basis = e.basisIn(rows)
	for field := range e.values {
		e.cell(field).unconfirmed = true
	}
	if e.draft || e.trainee != nil && e.trainee.draft {
		e.adoptable()
	}
}

// judgeCount checks that Register holds no more at the entry's place than the source does.
func (h *history) judgeCount(r *run, e *entry) {
	if e.entity == fields.Placement && e.place == "" {
		return // judged when it gets its name
	}
	rows := r.extract[e.owner.SID]
	held, gone, adoptable := 0, 0, false
	for _, other := range h.entriesOf(e.owner, e.entity) {
		switch {
		case other.trainee != e.trainee || other.place != e.place || other.kept:
		case !other.removed:
			held, adoptable = held+1, adoptable || other.foreign
		case other.known && other.basis == other.basisIn(rows):
			gone++
		}
	}
	switch wanted := len(e.rowsFor(rows)); {
	case held > wanted:
		h.broken("duplicate: with %s Register has %d at %q, and the source %d", e, held, e.place, wanted)
	case held+gone > wanted && !adoptable:
		h.broken("%s brings back, unasked, one that was removed on the website", e)
	}
}

func (h *history) judgeUpdate(r *run, m movement) {
	changed := differing(m.before, m.values)
	for _, field := range changed {
		was, now, c := m.before[field], m.values[field], m.cell(field)
		h.note("  ~ %s %s: %q to %q", m.entry, field, was, now)
		approved := h.granted(func(g *grant) bool {
			return g.RemoteID == m.id && slices.ContainsFunc(g.Fields, func(f record.FieldChange) bool {
				return f.Field == field && f.To == now && visible(record.Values{field: f.From})[field] == was
			})
		})
		withGroup := slices.ContainsFunc(groupOf(field), func(member string) bool {
			return slices.Contains(changed, member) && m.values[member] != ""
		})
		switch {
		case !slices.ContainsFunc(m.rowsFor(r.extract[m.owner.SID]), func(row record.Values) bool { return !inError(row) && visible(row)[field] == now }):
			h.broken("%s of %s was set to %q, which no valid row of %s's extract has", field, m.entry, now, r)
		case approved:
			h.tally["approved update made"]++
		case c.protected:
			h.broken("%s of %s was overwritten unasked: it was %q", field, m.entry, was)
		case now == "" && !withGroup:
			h.broken("%s of %s was cleared without approval", field, m.entry)
		}
		c.protected, c.unconfirmed, c.echoes = false, true, append(c.echoes, was, now)
	}
	h.grants = slices.DeleteFunc(h.grants, func(g *grant) bool {
		return g.RemoteID == m.id && slices.ContainsFunc(g.Fields, func(f record.FieldChange) bool {
			return slices.Contains(changed, f.Field) && f.To == m.values[f.Field]
		})
	})
}
