package record

import (
	"fmt"
	"slices"
)

// RunState is where a run stands.
type RunState string

// Planned is the state of a preview, which is never stored.
const (
	RunPlanned          RunState = "planned"
	RunRunning          RunState = "running"
	RunAwaitingApproval RunState = "awaiting_approval"
	RunPaused           RunState = "paused"
	RunCompleted        RunState = "completed"
	RunSuperseded       RunState = "superseded"
	RunCancelled        RunState = "cancelled"
	RunFailed           RunState = "failed"
)

// Unfinished reports whether the run may yet send something.
func (s RunState) Unfinished() bool {
	return s == RunRunning || s == RunAwaitingApproval || s == RunPaused
}

// Request says what a run or a preview is to cover.
type Request struct {
	Period Period `json:"period"`
	// SIDs limits it to these subjects. Empty means all.
	SIDs      []string `json:"sids,omitempty"`
	NoCompare bool     `json:"no_compare,omitempty"`
	// Settings, if set, is the digest of the settings that it must be planned by.
	Settings string `json:"-"`
}

// Counts is the number of records of each entity with each status.
type Counts map[Entity]map[Status]int

// Total is the number of records of any entity that have the status.
func (c Counts) Total(status Status) (n int) {
	for _, counts := range c {
		n += counts[status]
	}
	return n
}

// Verdict is a person's answer to a proposal.
type Verdict string

// The verdicts are also the names of the signals that carry them.
const (
	Approve Verdict = "approve"
	Reject  Verdict = "reject"
)

// Selection picks proposals. With no change or kind named, it picks the deletes.
type Selection struct {
	Changes []string `json:"changes,omitempty"`
	Kinds   []Kind   `json:"kinds,omitempty"`
	// Force includes flagged proposals that are not named.
	Force bool `json:"force,omitempty"`
}

// Validate checks that every kind named can be proposed.
func (s Selection) Validate() error {
	for _, kind := range s.Kinds {
		if !slices.Contains(ProposableKinds, kind) {
			return fmt.Errorf("a kind must be one of %v", ProposableKinds)
		}
	}
	return nil
}

// Covers reports whether a verdict on the selection applies to the change.
func (s Selection) Covers(verdict Verdict, change *Change) bool {
	if slices.Contains(s.Changes, change.ID) {
		return change.State == StateProposed || change.State == StateRejected && verdict == Approve
	}
	kinds := s.Kinds
	if len(kinds) == 0 && len(s.Changes) == 0 {
		kinds = []Kind{KindDelete}
	}
	return change.State == StateProposed && slices.Contains(kinds, change.Kind) && (s.Force || len(change.Flags) == 0)
}

// Stage is the step that a running run is on.
type Stage string

// The stages, in order. A run is queued while another has the turn to send.
const (
	StageQueued    Stage = "queued"
	StageSettle    Stage = "settle"
	StageExtract   Stage = "extract"
	StageObserve   Stage = "observe"
	StagePlan      Stage = "plan"
	StageSubmit    Stage = "submit"
	StageReconcile Stage = "reconcile"
)
