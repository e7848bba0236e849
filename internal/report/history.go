package report

import (
	"time"

	"github.com/lodge/lodge/internal/record"
)

// History is all that the ledger has on record of one subject.
type History struct {
	SID  string `json:"sid"`
	Name string `json:"name,omitempty"`
	// AsOf is the last day that it covers, as YYYY-MM-DD, or empty for everything.
	AsOf     string `json:"as_of,omitempty"`
	RemoteID string `json:"remote_id,omitempty"`
	// Facts are what the register last said of the root. They have no history, so AsOf leaves them out.
	Facts record.Values `json:"facts,omitempty"`
	// Records are as they were last submitted, the root first.
	Records []SubmittedRecord `json:"records"`
	// Events are the oldest first.
	Events []Event `json:"events"`
}

// SubmittedRecord is a record as the register was known to hold it.
type SubmittedRecord struct {
	Subject
	RemoteID string  `json:"remote_id"`
	Values   []Value `json:"values"`
}

// Value is one field of a record.
type Value struct {
	Field string `json:"field"`
	Value string `json:"value"`
}

// EventType says what happened.
type EventType string

// Besides these, each kind of decision is a type: approve, reject, link, unlink, resolve, override and forget.
const (
	// EventSubmitted is a new version of submitted data.
	EventSubmitted EventType = "submitted"
	// EventRefused is a change that the register would not take. Its time is when its run started.
	EventRefused EventType = "refused"
)

// Event is one submitted version, refusal or decision.
type Event struct {
	At   time.Time `json:"at"`
	Type EventType `json:"type"`
	// Subject is the record concerned: the root, for a decision about the whole subject.
	Subject
	// Kind and Change are the change's kind and ID, if there was one.
	Kind   record.Kind `json:"kind,omitempty"`
	Change string      `json:"change,omitempty"`
	Run    string      `json:"run,omitempty"`
	// By made the decision, or started the run. ApprovedBy is set if the change needed approval.
	By         string `json:"by,omitempty"`
	ApprovedBy string `json:"approved_by,omitempty"`
	RemoteID   string `json:"remote_id,omitempty"`
	// Ended marks a version that ends its record: it was removed, unlinked, or moved to another key.
	Ended bool `json:"ended,omitempty"`
	// Fields are what changed, or was meant to.
	Fields []record.FieldChange `json:"fields,omitempty"`
	// Submitted is the whole of a version, and Reply the register's own rendering of the record.
	Submitted record.Values `json:"submitted,omitempty"`
	Reply     record.Values `json:"reply,omitempty"`
	// Message gives the register's reasons for a refusal, or says what was decided.
	Code    record.Code `json:"code,omitempty"`
	Message string      `json:"message,omitempty"`
}
