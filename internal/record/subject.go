package record

import "slices"

// Subject is a root record and its children, from all three points of view. It is the unit of
// planning and of sending: one write is in flight for a subject at a time.
type Subject struct {
	SID string `json:"sid"`
	// Records are the source's, followed by those that compare found obsolete.
	Records   []Record  `json:"records"`
	Submitted Submitted `json:"-"`
	// Remote is the register's copy of the root that is linked, or is about to be adopted.
	// It is nil if there is none, or if the linked one has gone.
	Remote *Remote `json:"-"`
	Terms  Terms   `json:"terms,omitzero"`
}

// Record returns the source's record, or nil if the source has none.
func (s *Subject) Record(ref Ref) *Record {
	for i := range s.Records {
		if r := &s.Records[i]; r.Ref == ref && r.Status != StatusDelete {
			return r
		}
	}
	return nil
}

// Terms are the planner's findings that took the whole run to reach. They are stored with the
// plan, so that a subject can be planned again by itself just before each write.
type Terms struct {
	// Resend is set when a write is due even if nothing differs, as in a run that does not compare.
	Resend bool  `json:"resend,omitempty"`
	Doubt  Doubt `json:"doubt,omitempty"`
	// Withdrawn is set when the source forbids its publication.
	Withdrawn bool `json:"withdrawn,omitempty"`
	// ChildrenOnly is set when a later period looks after all but this period's dated children.
	ChildrenOnly bool `json:"children_only,omitempty"`
	// Adopt is the ID of the unlinked root in the register that is this subject.
	Adopt string `json:"adopt,omitempty"`
	// Lookalikes may be this subject. Its root is not created until a person has ruled them out.
	Lookalikes []Lookalike `json:"lookalikes,omitempty"`
	// Strangers are the IDs of roots in the register that a person has said are someone else.
	Strangers []string `json:"strangers,omitempty"`
	// AskToCreate is set when creating the root needs approval.
	AskToCreate bool `json:"ask_to_create,omitempty"`
	// Kept lists children whose deletion was rejected.
	Kept []Ref `json:"kept,omitempty"`
	// Rejected lists the proposals that have been turned down. The sender has it from the stored changes.
	Rejected []Slot `json:"-"`
	// DeleteFlags apply to each of the subject's deletes.
	DeleteFlags []Flag `json:"delete_flags,omitempty"`
}

// Lookalike is a root that resembles a new subject: one in the register, another subject, or both.
type Lookalike struct {
	RemoteID string `json:"remote_id,omitempty"`
	SID      string `json:"sid,omitempty"`
	// Shares names what the two have in common.
	Shares string `json:"shares,omitempty"`
}

// Remote is a record as the register holds it.
type Remote struct {
	Entity Entity `json:"entity"`
	ID     string `json:"id"`
	Values Values `json:"values"`
	// Facts are what the register says about the record but never takes from us.
	Facts    Values   `json:"facts,omitempty"`
	Children []Remote `json:"children,omitempty"`
}

// Find returns the record itself or its child, by ID. It returns nil if there is no such record.
func (r *Remote) Find(id string) *Remote {
	if r == nil || r.ID == id {
		return r
	}
	for i := range r.Children {
		if r.Children[i].ID == id {
			return &r.Children[i]
		}
	}
	return nil
}

// Count returns how many children of an entity it has.
func (r *Remote) Count(entity Entity) int {
	n := 0
	for i := range r.Children {
		if r.Children[i].Entity == entity {
			n++
		}
	}
	return n
}

// WithChild returns a copy in which child is added, or replaces the one with its ID.
func (r *Remote) WithChild(child Remote) *Remote {
	next := *r
	next.Children = slices.Clone(r.Children)
	if existing := next.Find(child.ID); existing != nil {
		*existing = child
	} else {
		next.Children = append(next.Children, child)
	}
	return &next
}

// Link is a person's ruling on which root in the register a subject is.
type Link struct {
	// RemoteID is the root to adopt. New is set instead if the subject is not in the register.
	RemoteID string `json:"remote_id,omitempty"`
	New      bool   `json:"new,omitempty"`
	// RuledOut are the lookalikes that the person saw and rejected. One that appears later,
	// such as the subject's own copy after a restore from backup, is not covered.
	RuledOut []Lookalike `json:"ruled_out,omitempty"`
	// Unlinked is the root from which the subject was parted. It is not adopted again unasked.
	Unlinked string `json:"unlinked,omitempty"`
}
