package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

// The methods here are what people do on Register's website. They pass by the
// API's validation, duplicate checks and state lock, since real records hold
// things that the API would refuse.

// ErrNotFound means that there is no such trainee, placement or degree.
var ErrNotFound = errors.New("not found")

// StateReinstated asks SetState to return a trainee to training. It is never stored.
const StateReinstated = "reinstated"

// NewTrainee is a trainee typed in by hand. Any field may be left out.
type NewTrainee struct {
	Values     rules.Values   `json:"values"`
	Degrees    []rules.Values `json:"degrees"`
	Placements []rules.Values `json:"placements"`
	// Draft leaves the trainee unsubmitted, and so out of every list.
	Draft bool `json:"draft"`
	// TRN is one that the trainee already has. With none, a TRN is requested.
	TRN string `json:"trn"`
}

// CreateTrainee adds a trainee by hand and returns its ID.
func (s *Server) CreateTrainee(n NewTrainee) (string, error) {
	err := errors.Join(
		checkNames(rules.TraineeFields, n.Values),
		checkNames(rules.DegreeFields, n.Degrees...),
		checkNames(rules.PlacementFields, n.Placements...),
	)
	if err != nil {
		return "", fmt.Errorf("create trainee: %w", err)
	}
	now := s.lock()
	defer s.mu.Unlock()

	t := s.store.add(s.edited(details{}, n.Values), "manual", now)
	t.bare, t.trn = !hasAPIOnlyField(t.fields), n.TRN
	for _, degree := range n.Degrees {
		s.addDegree(t, degree, now)
	}
	for _, placement := range n.Placements {
		s.addPlacement(t, withoutBlanks(placement), now)
	}
	if !n.Draft {
		s.submitByHand(t, now)
	}
	return t.id, nil
}

// submitByHand requests a TRN only the first time.
func (s *Server) submitByHand(t *trainee, now time.Time) {
	if t.submitted.IsZero() {
		s.submitForTRN(t, now)
	} else {
		t.enter(StateSubmitted, now)
	}
	if t.trn != "" {
		s.receiveTRN(t, now)
	}
}

// EditTrainee sets the given fields, and clears those given as "".
func (s *Server) EditTrainee(id string, changes rules.Values) error {
	return s.withTrainee(id, func(t *trainee, now time.Time) error {
		if err := checkNames(rules.TraineeFields, changes); err != nil {
			return err
		}
		next := s.edited(t.details, changes)
		if t.differsVisibly(next) {
			t.updated = now
		}
		s.store.setDetails(t, next)
		t.bare = t.bare && !hasAPIOnlyField(t.fields)
		return nil
	})
}

// edited derives from the whole record, unlike an update through the API.
func (s *Server) edited(d details, changes rules.Values) details {
	next := details{fields: rules.Values{}, slots: params{}}
	maps.Copy(next.fields, d.fields)
	maps.Copy(next.slots, d.slots)
	sent := params{}
	for field, value := range changes {
		if rules.IsBlank(value) {
			value = ""
		}
		if sent[field] = (param{text: value, null: value == ""}); isDisabilitySlot(field) {
			next.slots[field] = sent[field]
		} else {
			setOrClear(next.fields, field, value)
		}
	}
	if changes["training_partner_urn"] == "" && changes["training_partner_ukprn"] != "" {
		delete(sent, "training_partner_urn")
	}
	mergePartner(next.fields, sent)
	s.tidy(next.fields)

	whole := next.slots.values()
	maps.Copy(whole, next.fields)
	next.phase = educationPhase(whole)
	next.disability = rules.DisabilityDisclosure(whole)
	next.diversityDisclosed = disclosesDiversity(whole)
	return next
}

// DeleteTrainee hides a trainee from lists and from the duplicate check. The
// API still reaches it by ID.
func (s *Server) DeleteTrainee(id string) error {
	return s.withTrainee(id, func(t *trainee, now time.Time) error {
		t.deleted, t.updated = true, now
		return nil
	})
}

// IssueTRN gives a trainee a TRN at once, unless they have one, and returns it.
func (s *Server) IssueTRN(id string) (trn string, err error) {
	err = s.withTrainee(id, func(t *trainee, now time.Time) error {
		if t.state == StateDraft {
			return errors.New("a draft has no TRN request: set its state to " + StateSubmitted + " first")
		}
		s.receiveTRN(t, now)
		trn = t.trn
		return nil
	})
	return trn, err
}

// SetNotStarted marks a trainee as not yet started, or lifts the mark. The API
// does not show it, and refuses to withdraw a trainee who has it.
func (s *Server) SetNotStarted(id string, notStarted bool) error {
	return s.withTrainee(id, func(t *trainee, now time.Time) error {
		t.notStarted, t.updated = notStarted, now
		return nil
	})
}

// SetState takes a trainee to any state but draft, or reinstates them, and
// records the outcome as of today. A state that needs a TRN issues one.
func (s *Server) SetState(id, state string) error {
	return s.withTrainee(id, func(t *trainee, now time.Time) error {
		today := now.Format(time.DateOnly)
		switch state {
		case t.state:
		case StateDeferred:
			t.outcome["defer_date"] = today
			t.enter(state, now)
		case StateWithdrawn:
			t.storeWithdrawal(params{
				"withdrawal_date": {text: today}, "trigger": {text: "trainee"}, "future_interest": {text: "unknown"},
			}, []string{"change_in_personal_or_health_circumstances"})
			t.enter(state, now)
		case StateRecommended, StateAwarded:
			s.receiveTRN(t, now)
			if t.state != StateRecommended {
				s.recommend(t, today, now)
			}
			if state == StateAwarded {
				t.confirmAward(now)
			}
		case StateSubmitted, StateTRNReceived, StateReinstated:
			s.returnToTraining(t, now)
			if state == StateTRNReceived {
				s.receiveTRN(t, now)
			}
		default:
			return fmt.Errorf("%q is not a state: use one of %s", state, strings.Join([]string{
				StateSubmitted, StateTRNReceived, StateDeferred, StateWithdrawn, StateRecommended, StateAwarded, StateReinstated,
			}, ", "))
		}
		return nil
	})
}

// returnToTraining undoes any withdrawal or award. A deferral stays on record,
// beside the date of the return.
func (s *Server) returnToTraining(t *trainee, now time.Time) {
	if t.state == StateDeferred {
		t.outcome["reinstate_date"] = now.Format(time.DateOnly)
	}
	maps.DeleteFunc(t.outcome, func(key, _ string) bool { return key == "outcome_date" || strings.HasPrefix(key, "withdrawal_") })
	t.withdrawalReasons, t.recommended, t.awarded = nil, time.Time{}, time.Time{}
	s.submitByHand(t, now)
}

func (s *Server) withTrainee(id string, change func(t *trainee, now time.Time) error) error {
	now := s.lock()
	defer s.mu.Unlock()
	err := ErrNotFound
	if t := s.store.find(id); t != nil {
		err = change(t, now)
	}
	if err != nil {
		return fmt.Errorf("trainee %s: %w", id, err)
	}
	return nil
}

// checkNames refuses a misspelt field, which the API would drop without a word.
func checkNames(known []string, records ...rules.Values) error {
	for _, record := range records {
		for _, field := range slices.Sorted(maps.Keys(record)) {
			if !slices.Contains(known, field) {
				return fmt.Errorf("there is no field %q", field)
			}
		}
	}
	return nil
}

func hasAPIOnlyField(fields rules.Values) bool {
	return slices.ContainsFunc(storedFields, func(field string) bool { return isAPIOnly(field) && fields[field] != "" })
}
