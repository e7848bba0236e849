// Package submit sends changes to a register so that none is sent twice and none is lost.
//
// A register may have no idempotency key, and a caller may be run twice at once, so the ledger
// arbitrates: a write is claimed there before it is sent, sent once before a deadline, and if its
// outcome is unknown it is looked for in the register before anything more is sent for its subject.
package submit

import (
	"context"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// Register is what the protocol needs from a return.
type Register interface {
	// Changes plans one subject. It is pure.
	Changes(subject *record.Subject, period record.Period) []record.Change
	// Read returns a root with its children, or nil if the register has none with that ID.
	Read(ctx context.Context, rootID string) (*record.Remote, error)
	// Send makes the request at most once, and not after the context's deadline.
	// The caller has already drawn on the rate limit.
	Send(ctx context.Context, write *record.Write) Outcome
	// ReadBack looks for writes whose outcome is unknown, and returns an outcome for each.
	// Links holds the IDs of the roots that are already some subject's.
	ReadBack(ctx context.Context, doubts []Doubt, links map[string]string) ([]Outcome, error)
}

// Doubt is a write that may or may not have taken effect.
type Doubt struct {
	Write *record.Write
	// Final is set if it can no longer be on its way, so that not finding it means it failed.
	Final bool
}

// Result is what became of a write.
type Result int

const (
	// Unknown means that it may have taken effect, or may yet.
	Unknown Result = iota
	// Confirmed means that the register holds it.
	Confirmed
	// Refused means that the register will not take it as it is.
	Refused
	// NotSent means that the register never considered it.
	NotSent
	// Absent means that it did not take effect, and the subject must be read and planned again.
	Absent
)

// Outcome is a result with its evidence.
type Outcome struct {
	Result Result
	// Versions are what the register is now known to hold. A refusal may have some too.
	Versions []record.Version
	// Root is the register's whole copy, if the reply gave it. Child is the one record, if it gave only that.
	Root, Child *record.Remote
	// Found is set when Root was already there and is being adopted.
	Found bool
	// Again is set when a write that can be repeated changed nothing, as an earlier attempt had landed.
	Again bool
	// Lookalikes are roots that stand in the way of a create.
	Lookalikes []record.Lookalike
	Code       record.Code
	Message    string
	Problems   []record.Problem
	// Stop is set when nothing else can be sent for now either.
	Stop error
	// Throttled is set when the register asked for a wait, or was in no state to answer. It becomes a Stop if that goes on.
	Throttled error
}

// The codes that the protocol itself gives to changes.
const (
	CodeStale      record.Code = "stale"
	CodeNoAnswer   record.Code = "no_answer"
	CodeWithParent record.Code = "with_parent"
)

const (
	// MaxReadAge is the age past which a read is no basis for a write. The register has no version
	// check, so an edit made there within this time of an update can be overwritten.
	MaxReadAge = time.Minute
	// rereadAge leaves room for the claim and the wait for a turn to send.
	rereadAge = 50 * time.Second
	// maxAttempts bounds the writes for one change in one run, should every one come to nothing.
	maxAttempts = 12
	// maxMisses is how many writes in a row can come to nothing before that is taken for an outage.
	// It is over maxAttempts, so that one record which the register chokes on does not pause a run.
	maxMisses = 20
	// maxThrottles is how many times in a row a write is asked to wait before that counts as a failed attempt at the step.
	maxThrottles = 5
	// parallelRequests is how many requests one batch has open at once.
	parallelRequests = 8
	// recordTimeout bounds storing claims and outcomes, which goes on even when the caller has been cancelled.
	recordTimeout = 30 * time.Second
)

// Sender runs the protocol for one scope.
type Sender struct {
	Ledger   *ledger.Ledger
	Budget   *ledger.Budget
	Register Register
	// Timeout bounds each write. Settle is how long after its deadline a write may still land.
	Timeout, Settle time.Duration
	// Repeatable is set if a write does no harm a second time. One whose outcome is unknown is then
	// sent again, and the register is never read back.
	Repeatable bool
}

// launchWindow is how soon after its claim a write must start, so that it has its whole timeout
// before the deadline.
func (s *Sender) launchWindow() time.Duration {
	return min(max(s.Timeout/4, 500*time.Millisecond), 5*time.Second)
}

// store commits steps even if ctx has been cancelled: an outcome that is known must not be lost,
// and a claim whose commit was cut short might stand with nobody to release it.
func (s *Sender) store(ctx context.Context, run *ledger.Run, steps []*ledger.Step) ([]*ledger.Step, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	return s.Ledger.Commit(ctx, run, steps, s.launchWindow()+s.Timeout)
}
