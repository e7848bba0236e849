package sample

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// Check reports each way in which a sandbox's trainees differ from the given ones: a trainee or
// child that is missing, doubled or surplus, or a field with another value. It knows nothing of
// the ledger or the planner, so it can judge them.
func Check(want []Trainee, held []sandbox.Trainee) error {
	bySID := map[string][]sandbox.Trainee{}
	for _, trainee := range held {
		sid := trainee.Values["provider_trainee_id"]
		bySID[sid] = append(bySID[sid], trainee)
	}
	var faults []error
	for _, t := range want {
		if copies := bySID[t.SID]; len(copies) != 1 {
			faults = append(faults, fmt.Errorf("%s is there %d times", t.SID, len(copies)))
		} else if err := t.check(copies[0]); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", t.SID, err))
		}
		delete(bySID, t.SID)
	}
	for sid := range bySID {
		faults = append(faults, fmt.Errorf("%s is there, but not in the source", sid))
	}
	return errors.Join(faults...)
}

func (t Trainee) check(held sandbox.Trainee) error {
	faults := differences(rules.TraineeFields, rules.TraineeEcho(t.Values), held.Values)

	if want := min(len(t.Degree), 1); len(held.Degrees) != want {
		faults = append(faults, fmt.Errorf("%d degrees, want %d", len(held.Degrees), want))
	} else if want == 1 {
		faults = append(faults, differences(rules.DegreeFields, rules.DegreeEcho(t.Degree, nil), held.Degrees[0].Values)...)
	}

	// Register has its own name and postcode for a school that it knows, so a URN is enough.
	school := func(v record.Values) string {
		if v["urn"] != "" && !rules.IsPlaceholderURN(v["urn"]) {
			return v["urn"]
		}
		return fmt.Sprint(v["urn"], " ", v["name"], " ", v["postcode"])
	}
	var ours, theirs []string
	for _, placement := range t.Placements {
		ours = append(ours, school(placement))
	}
	for _, placement := range held.Placements {
		theirs = append(theirs, school(placement.Values))
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	if !slices.Equal(ours, theirs) {
		faults = append(faults, fmt.Errorf("placements at %q, want %q", theirs, ours))
	}
	return errors.Join(append(faults, t.checkOutcome(held))...)
}

func differences(fields []string, want, held record.Values) (faults []error) {
	for _, field := range fields {
		// Register fills in a partner's second identifier.
		if held[field] != want[field] && (field != "training_partner_ukprn" || want["training_partner_urn"] == "") {
			faults = append(faults, fmt.Errorf("%s is %q, want %q", field, held[field], want[field]))
		}
	}
	return faults
}
