package sandbox

import (
	"fmt"
	"maps"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

// AddPlacement adds a placement by hand and returns its ID.
func (s *Server) AddPlacement(traineeID string, v rules.Values) (string, error) {
	return s.addChild(placementKind, traineeID, v, s.addPlacement)
}

// AddDegree adds a degree by hand and returns its ID.
func (s *Server) AddDegree(traineeID string, v rules.Values) (string, error) {
	return s.addChild(degreeKind, traineeID, v, s.addDegree)
}

// EditPlacement sets the given fields, and clears those given as "". A known
// school's name and postcode cannot be changed.
func (s *Server) EditPlacement(traineeID, id string, changes rules.Values) error {
	return s.editChild(placementKind, traineeID, id, changes, func(_ *trainee, held *child, v rules.Values, now time.Time) {
		s.setPlacement(held, v, now)
	})
}

// EditDegree sets the given fields, and clears those given as "".
func (s *Server) EditDegree(traineeID, id string, changes rules.Values) error {
	return s.editChild(degreeKind, traineeID, id, changes, func(t *trainee, held *child, v rules.Values, now time.Time) {
		setDegree(t, held, rules.DegreeEcho(v, s.opts.Codes), rules.IsUKDegree(v), now)
	})
}

// RemovePlacement removes a placement by hand.
func (s *Server) RemovePlacement(traineeID, id string) error {
	return s.removeChild(placementKind, traineeID, id)
}

// RemoveDegree removes a degree by hand, even the last.
func (s *Server) RemoveDegree(traineeID, id string) error {
	return s.removeChild(degreeKind, traineeID, id)
}

func (s *Server) addChild(k childKind, traineeID string, v rules.Values, add func(*trainee, rules.Values, time.Time) *child) (id string, err error) {
	err = s.withTrainee(traineeID, func(t *trainee, now time.Time) error {
		if err := checkNames(k.fields, v); err != nil {
			return err
		}
		id = add(t, withoutBlanks(v), now).id
		return nil
	})
	return id, err
}

func (s *Server) editChild(k childKind, traineeID, id string, changes rules.Values, set func(*trainee, *child, rules.Values, time.Time)) error {
	return s.withTrainee(traineeID, func(t *trainee, now time.Time) error {
		held := k.find(t, id)
		if held == nil {
			return fmt.Errorf("%s %s: %w", k.name, id, ErrNotFound)
		}
		if err := checkNames(k.fields, changes); err != nil {
			return err
		}
		v := withoutBlanks(held.echo())
		maps.Copy(v, changes)
		set(t, held, withoutBlanks(v), now)
		return nil
	})
}

func (s *Server) removeChild(k childKind, traineeID, id string) error {
	return s.editChild(k, traineeID, id, nil, func(t *trainee, held *child, _ rules.Values, now time.Time) {
		k.remove(t, held, now)
	})
}
