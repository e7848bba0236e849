package sandbox

import (
	"net/http"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

var isPlacementKey = oneOf(rules.PlacementFields...)

// createPlacement looks for no duplicate: Register takes any number of the same.
func createPlacement(s *Server, c *call, t *trainee) reply {
	sent := c.data.scalars(isPlacementKey)
	if len(sent) == 0 {
		return missingData()
	}
	fields := sent.values()
	if violations := s.checker(c.now).Placement(fields); len(violations) > 0 {
		return unprocessable(messagesOf(violations)...)
	}
	// No other placement write moves the trainee's updated_at.
	if !t.placementsStarted {
		t.placementsStarted, t.updated = true, c.now
	}
	return dataReply(http.StatusCreated, s.addPlacement(t, fields, c.now), writePlacement)
}

// updatePlacement merges over the placement's own fields. One at a known school
// has none, so it loses the school unless the URN is sent again.
func updatePlacement(s *Server, c *call, _ *trainee, held *child) reply {
	sent := c.data.scalars(isPlacementKey)
	if len(sent) == 0 {
		return missingData()
	}
	fields := sent.values()
	for field, value := range held.fields {
		if !sent.has(field) {
			fields[field] = value
		}
	}
	if violations := s.checker(c.now).Placement(fields); len(violations) > 0 {
		return unprocessable(messagesOf(violations)...)
	}
	s.setPlacement(held, fields, c.now)
	return dataReply(http.StatusOK, held, writePlacement)
}

func (s *Server) addPlacement(t *trainee, fields rules.Values, now time.Time) *child {
	placement := &child{row: s.store.newRow(now)}
	s.setPlacement(placement, fields, now)
	t.placements = append(t.placements, placement)
	return placement
}

// setPlacement discards the name and postcode given for a known school.
func (s *Server) setPlacement(placement *child, fields rules.Values, now time.Time) {
	school := s.directory.schools[fields["urn"]]
	if school != nil {
		fields = nil
	}
	placement.set(fields, school, now)
}

func writePlacement(w *jsonWriter, placement *child) {
	w.object(func() {
		w.key("placement_id").text(placement.id)
		echo := placement.echo()
		for _, field := range rules.PlacementFields {
			w.field(echo, field)
		}
		w.key("address").textOrNull(address(echo, placement.school))
		writeTimestamps(w, placement.row)
	})
}

func address(echo rules.Values, school *School) string {
	if rules.IsPlaceholderURN(echo["urn"]) {
		return ""
	}
	parts := make([]string, 0, 3)
	if !rules.IsBlank(echo["urn"]) {
		parts = append(parts, "URN "+echo["urn"])
	}
	if school != nil && school.Town != "" {
		parts = append(parts, school.Town)
	}
	if !rules.IsBlank(echo["postcode"]) {
		parts = append(parts, echo["postcode"])
	}
	return strings.Join(parts, ", ")
}
