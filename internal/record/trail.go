package record

import "time"

// Entry is one step in a subject's audit trail: a submitted version, a decision, or else a refusal.
type Entry struct {
	At      time.Time
	Version *Version
	// Decision is the kind of decision, such as "approve".
	Decision string
	// Change is what was made, decided or refused. It has at least the record's Ref.
	Change Change
	Run    string
	// By made the decision, or started the run.
	By, ApprovedBy string
}
