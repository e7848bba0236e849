package record

import "slices"

// Situation is all that a return's planner is given.
type Situation struct {
	Request
	// Subjects is the whole compared extract, even if the request names only some SIDs.
	Subjects []*Subject
	// Submitted is every subject's submitted data, whether or not it is in the extract.
	Submitted map[string]Submitted
	// LeftOut counts the dated records in the period of any subjects that neither has, as nothing about them has changed.
	LeftOut map[Entity]int
	// Observed is the roots that the register holds. Offline is set if it was not read.
	Observed []*Remote
	Offline  bool
	// Links are people's rulings, by SID.
	Links map[string]Link
	// Suspects are the lookalikes that held up creates in the last run, by SID.
	Suspects map[string][]Lookalike
	// Later holds the SIDs in the latest extract of any later period that has begun.
	Later map[string]bool
	// Proposals are the states of the period's proposals that have not been carried out.
	Proposals map[Slot]State
	// HasCreated says whether Lodge has ever created a root in this register.
	HasCreated bool
	// Forgotten are the subjects who have been erased. None is among the Subjects.
	Forgotten Forgotten
	// Doubts say, by SID, why the register may not hold what was submitted.
	Doubts map[string]Doubt
	// Withdrawn is the extract's.
	Withdrawn map[string]bool
	// Everyone asks, for a report, that every root of the period be observed, whether or not the source has it.
	Everyone bool
}

// Covered returns the subjects that the request covers.
func (s *Situation) Covered() []*Subject {
	if len(s.SIDs) == 0 {
		return s.Subjects
	}
	return slices.DeleteFunc(slices.Clone(s.Subjects), func(subject *Subject) bool { return !slices.Contains(s.SIDs, subject.SID) })
}

// Plan is what a planner decides.
type Plan struct {
	// Subjects are those that the request covers, each with its terms, remote copy and warnings.
	Subjects []*Subject
	Changes  []Change
	Notices  []Problem
	// Left lists the SIDs that are to be marked DoubtLeft.
	Left []string
}

// Doubt is why a register that cannot be read may differ from a subject's submitted data. Only
// writing the subject again puts that beyond doubt.
type Doubt string

const (
	// DoubtUnanswered follows a write with no answer. It may have landed, and may yet land on top of a later one.
	DoubtUnanswered Doubt = "unanswered"
	// DoubtLeft follows a spell out of the source, during which the register may have been asked to remove it.
	DoubtLeft Doubt = "left"
)
