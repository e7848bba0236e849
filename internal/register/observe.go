package register

import (
	"context"
	"maps"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/register/rules"
)

// cycles is a set of academic cycles.
type cycles map[int]bool

// addStart adds the cycle that Register lists a trainee under.
func (c cycles) addStart(trainee record.Values) {
	if cycle, ok := rules.StartCycle(trainee); ok {
		c[cycle] = true
	}
}

// longestCourse is how many years after it starts a course may end in Register.
const longestCourse = 5

// addEarlier adds every cycle whose trainees could still be training in the period, and returns the
// IDs of those that are linked, whether or not the source has them now.
func (c cycles) addEarlier(situation *record.Situation) (linked []string) {
	for cycle := int(situation.Period) - longestCourse; cycle <= int(situation.Period); cycle++ {
		c[cycle] = true
	}
	for sid, submitted := range situation.Submitted {
		if version := submitted.Live(record.Ref{Entity: fields.Student, SID: sid}); version != nil {
			if cycle, ok := rules.StartCycle(version.Echo); ok && c[cycle] {
				linked = append(linked, version.RemoteID)
			}
		}
	}
	return linked
}

// Observe lists the start cycles in play. A linked trainee who is in none of them is asked for by
// ID, as they may only have moved to another.
func (s *session) Observe(ctx context.Context, situation *record.Situation) ([]*record.Remote, error) {
	inPlay := cycles{}
	if len(situation.SIDs) == 0 {
		inPlay[int(situation.Period)] = true
	}
	var expected []string
	if situation.Everyone {
		expected = inPlay.addEarlier(situation)
	}
	var newcomers []*record.Record
	for _, subject := range situation.Covered() {
		root := record.Ref{Entity: fields.Student, SID: subject.SID}
		if version := subject.Submitted.Live(root); version != nil {
			inPlay.addStart(version.Echo)
			expected = append(expected, version.RemoteID)
			continue
		}
		if id := situation.Links[subject.SID].RemoteID; id != "" {
			expected = append(expected, id)
		}
		for _, suspect := range situation.Suspects[subject.SID] {
			if suspect.RemoteID != "" {
				expected = append(expected, suspect.RemoteID) // perhaps a draft, which only a 409 revealed
			}
		}
		if student := subject.Record(root); student != nil && student.Status != record.StatusError {
			newcomers = append(newcomers, student)
			// Whoever entered them before may have given no start date but the course's.
			inPlay.addStart(student.Values)
			inPlay.addStart(record.Values{"itt_start_date": student.Values["itt_start_date"]})
		}
	}

	var observed trainees
	if err := s.listAll(ctx, inPlay, &observed); err != nil {
		return nil, err
	}
	elsewhere := cycles{}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(expected))) {
		if observed.has(id) {
			continue
		}
		trainee, err := s.Read(ctx, id)
		switch {
		case err != nil:
			return nil, err
		case trainee == nil:
		case trainee.Facts[plan.FactState] == "draft":
			observed.add(trainee) // never listed
		default:
			// One deleted on the website still answers by ID (v2026.1). Only its list can tell.
			elsewhere.addStart(trainee.Values)
		}
	}
	if err := s.listAll(ctx, elsewhere, &observed); err != nil {
		return nil, err
	}

	// Someone who deferred their start or has come back is under another cycle, where Register's own check does not look.
	nearby := around(newcomers)
	maps.DeleteFunc(nearby, func(cycle int, _ bool) bool { return inPlay[cycle] || elsewhere[cycle] })
	var others trainees
	err := s.listAll(ctx, nearby, &others)
	observed.add(plan.Resembling(newcomers, others.list)...)
	return observed.list, err
}

// around returns the two cycles before each student's start, and the one after.
func around(students []*record.Record) cycles {
	nearby := cycles{}
	for _, student := range students {
		if start, ok := rules.StartCycle(student.Values); ok {
			nearby[start-2], nearby[start-1], nearby[start+1] = true, true, true
		}
	}
	return nearby
}

func (s *session) listAll(ctx context.Context, wanted cycles, into *trainees) error {
	for _, cycle := range slices.Sorted(maps.Keys(wanted)) {
		listed, err := s.list(ctx, cycle)
		if err != nil {
			return err
		}
		into.add(listed...)
	}
	return nil
}
