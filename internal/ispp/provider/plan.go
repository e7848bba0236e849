package provider

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/lodge/lodge/internal/record"
)

// Why a record is sent though it has not changed, or needs a person.
const (
	CodeUnconfirmed record.Code = "unconfirmed"
	CodeReturned    record.Code = "returned"
	// CodeRemovalNeeded holds a record that has left the source, and CodeRemovalUnsure one that only seems to have.
	CodeRemovalNeeded record.Code = "removal_needed"
	CodeRemovalUnsure record.Code = "removal_unsure"
)

// Plan implements engine.Return.
func (*Return) Plan(situation *record.Situation) record.Plan {
	plan := record.Plan{Subjects: slices.Clone(situation.Covered())}
	if len(situation.SIDs) == 0 && !situation.NoCompare {
		plan.Subjects = append(plan.Subjects, unconfirmedLeavers(situation)...)
	}
	// A row or file with no identifier that can be read may be any of those that seem to have left.
	unsure := slices.ContainsFunc(situation.Subjects, func(s *record.Subject) bool { return s.SID == "" })
	for _, s := range plan.Subjects {
		s.Terms.Doubt = situation.Doubts[s.SID]
		version := s.Submitted.Live(rootOf(s))
		if version != nil {
			s.Remote = remoteOf(version)
			s.Terms.Resend = situation.NoCompare || s.Terms.Doubt != "" || version.Echo[factStanding] != published
		}
		r := s.Record(rootOf(s))
		s.Terms.Withdrawn = r == nil && situation.Withdrawn[s.SID]
		keepWithheld(r, version)
		uploads := changesOf(s)
		plan.Changes = append(plan.Changes, uploads...)
		switch {
		case r == nil:
			plan.Changes = append(plan.Changes, removal(s, version, unsure))
			if !unsure {
				plan.Left = append(plan.Left, s.SID)
			}
		case r.HasError() && len(uploads) == 0:
			warnIfStillShown(s, version)
		}
	}
	return plan
}

// unconfirmedLeavers are the records that left the source while their first upload had no answer.
func unconfirmedLeavers(situation *record.Situation) (subjects []*record.Subject) {
	leavers := maps.Clone(situation.Doubts)
	for _, s := range situation.Subjects {
		delete(leavers, s.SID)
	}
	for _, sid := range slices.Sorted(maps.Keys(leavers)) {
		subjects = append(subjects, &record.Subject{SID: sid, Records: []record.Record{{Ref: record.Ref{Entity: Entity, SID: sid}, Status: record.StatusDelete}}})
	}
	return subjects
}

func rootOf(s *record.Subject) record.Ref { return record.Ref{Entity: Entity, SID: s.SID} }

// remoteOf takes the aggregator to hold what it last said that it did. A council cannot list its records.
func remoteOf(version *record.Version) *record.Remote {
	facts := version.Echo.Clone()
	delete(facts, record.EchoBody)
	return &record.Remote{Entity: Entity, ID: version.RemoteID, Values: version.Echo, Facts: facts}
}

// removal is always held, since the submission interface cannot remove anything.
func removal(s *record.Subject, version *record.Version, unsure bool) record.Change {
	change := record.Change{Slot: record.Slot{Ref: rootOf(s), Kind: record.KindDelete}, State: record.StateHeld, Code: CodeRemovalNeeded,
		Message: "It has left the source, and only the aggregator's administrator can remove it. `lodge report removals` gives the list to send them."}
	if version != nil {
		change.RemoteID = version.RemoteID
	}
	if unsure {
		change.Code, change.Message = CodeRemovalUnsure, "It seems to have left the source, but may be in a row or file whose identifier cannot be read. Correct those first."
	}
	return change
}

// An upload is the body of a write.
type upload struct {
	Document      string `json:"document"`
	Authoritative bool   `json:"authoritative,omitempty"`
	// Returning is set for a record that has been out of the source, and so was removed, if at all, at the council's own request.
	Returning bool `json:"returning,omitempty"`
	// TakeDown is set if the document is an earlier one, less what has been withdrawn.
	TakeDown bool `json:"take_down,omitempty"`
}

// changesOf plans the one upload that a record needs, if it does. No upload needs approval.
func changesOf(s *record.Subject) []record.Change {
	r, version := s.Record(rootOf(s)), s.Submitted.Live(rootOf(s))
	unsendable := r == nil || r.HasError()
	if unsendable {
		if r = takeDown(s, version); r == nil {
			return nil
		}
	}
	change := record.Change{Slot: record.Slot{Ref: r.Ref, Kind: record.KindCreate}, State: record.StateReady}
	var before record.Values
	if version != nil {
		change.Kind, change.RemoteID, before = record.KindAmend, version.RemoteID, version.Reported
	}
	if change.Fields = differences(before, r.Values); len(change.Fields) == 0 {
		if !s.Terms.Resend {
			return nil
		}
		change.Code, change.Message = reasonToResend(s.Terms.Doubt, version.Echo[factStanding])
	}
	returning := s.Terms.Doubt == record.DoubtLeft || version == nil && len(s.Submitted) > 0
	if unsendable {
		change.Code, change.Message, returning = CodeTakenDown, takenDown, false
	}
	// Text and booleans always encode.
	body, _ := json.Marshal(upload{r.Body, r.Values["authoritative"] == yes, returning, unsendable})
	change.Write = &record.Write{Slot: change.Slot, RootID: change.RemoteID, RemoteID: change.RemoteID, Body: body, Sent: r.Values, Prior: version}
	return []record.Change{change}
}

func reasonToResend(doubt record.Doubt, standing string) (record.Code, string) {
	switch {
	case doubt == record.DoubtLeft:
		return CodeReturned, "It is back in the source, and goes again in case it was removed meanwhile."
	case standing == duplicate:
		return CodeDuplicate, "The aggregator flagged it as a duplicate. It goes again, to learn whether that has been settled."
	case standing == removed:
		return CodeRemoved, "The aggregator's administrator removed it. It goes again, to learn whether it has been restored."
	case doubt == record.DoubtUnanswered:
		return CodeUnconfirmed, "An earlier upload had no answer, so the aggregator may hold another version. It goes again."
	}
	return "", ""
}

// differences lists the values that have changed or gone: the fields in their order, and then a
// document's other paths. The checksum is shown only if nothing else explains it.
func differences(before, after record.Values) (changes []record.FieldChange) {
	either := before.Clone()
	maps.Copy(either, after)
	delete(either, fieldSource)
	delete(either, fieldAssumed)
	delete(either, fieldChecksum)
	add := func(name string) {
		if before[name] != after[name] {
			changes = append(changes, record.FieldChange{Field: name, From: before[name], To: after[name]})
		}
		delete(either, name)
	}
	for _, f := range fields {
		add(f.name)
	}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		add(name)
	}
	if len(changes) == 0 {
		add(fieldChecksum)
	}
	return changes
}
