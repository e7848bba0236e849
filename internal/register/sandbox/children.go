package sandbox

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

// childKind is what differs between placements and degrees, where they are
// otherwise handled alike.
type childKind struct {
	name, missing string
	fields        []string
	of            func(*trainee) *[]*child
	write         func(*jsonWriter, *child)
	// touchesTrainee says whether a write moves the trainee's updated_at.
	touchesTrainee bool
}

var (
	placementKind = childKind{
		name:    "placement",
		missing: "Placement(s) not found",
		fields:  rules.PlacementFields,
		of:      func(t *trainee) *[]*child { return &t.placements },
		write:   writePlacement,
	}
	degreeKind = childKind{
		name:           "degree",
		missing:        "Degree(s) not found",
		fields:         rules.DegreeFields,
		of:             func(t *trainee) *[]*child { return &t.degrees },
		write:          writeDegree,
		touchesTrainee: true,
	}
)

func (k childKind) find(t *trainee, id string) *child {
	for _, held := range *k.of(t) {
		if strings.EqualFold(held.id, id) {
			return held
		}
	}
	return nil
}

func (k childKind) remove(t *trainee, gone *child, now time.Time) {
	*k.of(t) = slices.DeleteFunc(*k.of(t), func(held *child) bool { return held == gone })
	if k.touchesTrainee {
		t.updated = now
	}
}

func (k childKind) index(_ *Server, _ *call, t *trainee) reply {
	return objectReply(http.StatusOK, func(w *jsonWriter) { writeArray(w.key("data"), *k.of(t), k.write) })
}

func (k childKind) show(_ *Server, _ *call, _ *trainee, held *child) reply {
	return dataReply(http.StatusOK, held, k.write)
}

// destroy answers with the parent.
func (k childKind) destroy(_ *Server, c *call, t *trainee, held *child) reply {
	k.remove(t, held, c.now)
	return dataReply(http.StatusOK, t, writeTrainee)
}

// echo returns the input fields as Register shows them.
func (c *child) echo() rules.Values {
	if c.school != nil {
		return rules.Values{"urn": c.school.URN, "name": c.school.Name, "postcode": c.school.Postcode}
	}
	return c.fields
}

// set moves updated_at only if something changes.
func (c *child) set(fields rules.Values, school *School, now time.Time) {
	if c.school != school || !maps.Equal(c.fields, fields) {
		c.updated = now
	}
	c.fields, c.school = fields, school
}
