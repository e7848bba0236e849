package record

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"slices"
)

// Kind is what a change does.
type Kind string

// Adopt and rekey only alter the ledger. The others alter the register, unless it already agrees.
const (
	KindCreate Kind = "create"
	KindAmend  Kind = "amend"
	KindClear  Kind = "clear"
	KindDelete Kind = "delete"
	KindAdopt  Kind = "adopt"
	KindRekey  Kind = "rekey"
)

// Outcomes say how a subject's time in the register has paused or ended.
const (
	KindDefer    Kind = "defer"
	KindWithdraw Kind = "withdraw"
	KindAward    Kind = "award"
)

// ProposableKinds lists the kinds of change that can need approval.
var ProposableKinds = []Kind{KindDelete, KindClear, KindAmend, KindCreate, KindDefer, KindWithdraw, KindAward}

// IrreversibleKinds are those that Lodge can never undo, and after which the register may take no
// more. One always needs approval, and goes after every other change to its subject.
var IrreversibleKinds = []Kind{KindDefer, KindWithdraw, KindAward}

// Irreversible reports whether it is one of IrreversibleKinds.
func (k Kind) Irreversible() bool { return slices.Contains(IrreversibleKinds, k) }

// CodeUnsent marks an irreversible change that is held for its subject's other changes.
const CodeUnsent Code = "unsent_changes"

// State is how far a change has got.
type State string

// A change is planned as ready, proposed or held. docs/guarantee.md draws the rest of its life.
const (
	StateReady     State = "ready"
	StateProposed  State = "proposed"
	StateHeld      State = "held"
	StateApproved  State = "approved"
	StateSending   State = "sending"
	StateConfirmed State = "confirmed"
	StateRefused   State = "refused"
	StateRejected  State = "rejected"
	StateExpired   State = "expired"
	StateStale     State = "stale"
	StateDropped   State = "dropped"
)

// Waiting reports whether the change may yet be sent.
func (s State) Waiting() bool { return s == StateReady || s == StateProposed || s == StateApproved }

// Flag marks a proposal that a blanket approval does not cover.
type Flag string

// Slot identifies a change within a run.
type Slot struct {
	Ref
	Kind Kind `json:"kind"`
	// Part tells apart two changes of one kind to one record, such as two fields to clear.
	Part string `json:"part,omitempty"`
}

// Change is one thing to do about one record.
type Change struct {
	// ID is given by the ledger. A proposal keeps it from run to run while its content is the same.
	ID string `json:"id,omitempty"`
	Slot
	State    State         `json:"state"`
	RemoteID string        `json:"remote_id,omitempty"`
	Fields   []FieldChange `json:"fields,omitempty"`
	Flags    []Flag        `json:"flags,omitempty"`
	Code     Code          `json:"code,omitempty"`
	Message  string        `json:"message,omitempty"`
	// Problems are the register's reasons for refusing it, by field.
	Problems []Problem `json:"problems,omitempty"`

	// At most one of the next three says how the change is made. None is stored with the plan:
	// they are worked out afresh when its turn comes.

	// Write is the request to send.
	Write *Write `json:"-"`
	// Versions are stored at no request.
	Versions []Version `json:"-"`
	// Nested is set when the change travels in the write that creates its root.
	Nested bool `json:"-"`
}

// FieldChange is one field's value in the register before and after a change.
type FieldChange struct {
	Field string `json:"field"`
	From  string `json:"from"`
	To    string `json:"to"`
}

// Fingerprint identifies the change's content: what an approval or a rejection is of.
func (c *Change) Fingerprint() string {
	parts := []string{string(c.Entity), c.SID, string(c.Key), string(c.Kind), c.Part, c.RemoteID}
	for _, field := range c.Fields {
		parts = append(parts, field.Field, field.From, field.To)
	}
	return Fingerprint(parts...)
}

// Fingerprint returns a short digest of a list of strings.
func Fingerprint(parts ...string) string {
	// Each part follows its length, so no two lists run together alike.
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// Write is one request, with all that is needed to tell later whether it took effect.
// The ledger stores it before it is sent.
type Write struct {
	Slot
	// RootID and RemoteID locate the record in the register. Each is empty until that record exists.
	RootID   string          `json:"root_id,omitempty"`
	RemoteID string          `json:"remote_id,omitempty"`
	Body     json.RawMessage `json:"body,omitempty"`

	// Creates are the records that a create makes, the root first, and Known the IDs of the
	// similar ones that the register held beforehand.
	Creates []Record `json:"creates,omitempty"`
	Known   []string `json:"known,omitempty"`

	// For an update: the fields it changes, every value it carries, the record's submitted
	// version, and the register's values when it was built. An outcome has all but the first.
	Fields []string `json:"fields,omitempty"`
	Sent   Values   `json:"sent,omitempty"`
	Prior  *Version `json:"prior,omitempty"`
	Before Values   `json:"before,omitempty"`
}
