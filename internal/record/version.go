package record

import (
	"maps"
	"slices"
)

// Version is one entry of submitted data: a record as the register was known to hold it.
type Version struct {
	Ref
	// ID is the ledger's serial number, and Run the run that wrote it. Both are zero until it
	// is stored, and Run stays empty for a version that a person's decision wrote.
	ID  int64  `json:"id,omitempty"`
	Run string `json:"run,omitempty"`
	// Change is the ID of the run's change that it came of. It is stored for the audit trail, and not loaded.
	Change string `json:"change,omitempty"`

	RemoteID string `json:"remote_id"`
	// Deleted marks the end of the record: it was removed, unlinked, or moved to another key.
	Deleted bool `json:"deleted,omitempty"`
	// Reported holds our values, which compare uses. Echo holds the register's rendering of
	// the whole record, against which edits made there are noticed.
	Reported Values `json:"reported,omitempty"`
	Echo     Values `json:"echo,omitempty"`
	// Undecided lists fields that already differed when the record was adopted.
	Undecided []string `json:"undecided,omitempty"`
	// Accepted holds, for each difference that a person chose to leave, a fingerprint of our
	// data at the time. The choice lapses when the fingerprint no longer matches.
	Accepted Values `json:"accepted,omitempty"`
}

// EchoBody is where an Echo keeps the whole document, for a return that sends them.
const EchoBody = "document"

// Next returns a copy to edit and store as the record's next version.
func (v Version) Next() Version {
	v.ID, v.Run, v.Change = 0, "", ""
	v.Reported, v.Echo, v.Accepted = v.Reported.Clone(), v.Echo.Clone(), v.Accepted.Clone()
	v.Undecided = slices.Clone(v.Undecided)
	return v
}

// End returns the version that ends the record.
func (v Version) End() Version {
	return Version{Ref: v.Ref, RemoteID: v.RemoteID, Deleted: true}
}

// Clone returns a copy that is safe to write to, even if v is nil.
func (v Values) Clone() Values {
	if v == nil {
		return Values{}
	}
	return maps.Clone(v)
}

// Submitted is the most recent version of each of one subject's records.
type Submitted []Version

// Live returns the record's version, or nil if it has none or has been deleted.
func (s Submitted) Live(ref Ref) *Version {
	for i := range s {
		if s[i].Ref == ref && !s[i].Deleted {
			return &s[i]
		}
	}
	return nil
}

// With returns a copy in which the given versions are the most recent.
func (s Submitted) With(versions ...Version) Submitted {
	next := slices.Clone(s)
	for _, version := range versions {
		if i := slices.IndexFunc(next, func(v Version) bool { return v.Ref == version.Ref }); i >= 0 {
			next[i] = version
		} else {
			next = append(next, version)
		}
	}
	return next
}

// End returns the versions that end each live record, which parts the subject from the register.
func (s Submitted) End() []Version {
	var ends []Version
	for _, version := range s {
		if !version.Deleted {
			ends = append(ends, version.End())
		}
	}
	return ends
}
