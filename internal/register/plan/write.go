package plan

import (
	"encoding/json/v2"
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
)

// A payload is the object under "data". Values are strings, since Register refuses numeric codes,
// or null, or lists: a new trainee's nested payloads, and a withdrawal's reasons.
type payload map[string]any

func (p payload) body() []byte {
	body, _ := json.Marshal(map[string]payload{"data": p}) // strings and nulls always encode
	return body
}

// createBody builds the request that creates the first record, with the rest nested in it.
func createBody(records []record.Record) []byte {
	data := payloadOf(records[0].Entity, records[0].Values)
	for _, child := range records[1:] {
		key := string(child.Entity) + "s_attributes"
		siblings, _ := data[key].([]payload)
		data[key] = append(siblings, payloadOf(child.Entity, child.Values))
	}
	return data.body()
}

func payloadOf(entity record.Entity, values record.Values) payload {
	data := make(payload, len(values))
	for _, field := range fields.Schema.Table(entity).Fields {
		if value := values[field]; value != "" {
			data[field] = value
		} else if entity != fields.Student {
			// An update that omits one of a child's fields can unlink its school or misread its kind.
			data[field] = nil
		}
	}
	if entity == fields.Placement {
		delete(data, startDate)
		data["name"] = fields.StandInName(values)
	}
	return data
}

// updateBody carries the whole record, as Register v2026.1 resets several fields that are omitted.
func updateBody(entity record.Entity, sent record.Values, changing []string) []byte {
	data := payloadOf(entity, sent)
	if entity != fields.Student {
		return data.body()
	}
	for _, field := range slices.Concat(changing, rules.DisabilityFields) {
		switch {
		case sent[field] != "" || derivedPartner(sent, field):
			// Even a null URN would make Register ignore the UKPRN.
		case clearsWithNull(field):
			data[field] = nil
		default:
			data[field] = ""
		}
	}
	if !slices.Contains(changing, nationality) {
		// A refused update that mentions nationality erases the stored one.
		delete(data, nationality)
	}
	return data.body()
}

// update builds the change that sends these groups as the source has them, and everything else as
// Register has it. Values that only Register has are kept, unless wholly is set.
func (t threeWay) update(slot record.Slot, rootID string, groups []group, wholly bool) record.Change {
	sent := t.carried()
	change := record.Change{Slot: slot, State: record.StateReady, RemoteID: t.held.ID}
	var changing []string
	for _, g := range groups {
		for _, field := range g.fields {
			ours, submitted := t.want.Values[field], t.version.Reported[field]
			theirsAlone := ours == "" && submitted == "" && !lacks(t.held, field)
			if theirsAlone && !wholly && !g.replaces(t.want.Values, t.held.Values) {
				continue
			}
			if ours != submitted || ours != sent[field] {
				change.Fields = append(change.Fields, record.FieldChange{Field: field, From: t.held.Values[field], To: ours})
			}
			sent.Set(field, ours)
			changing = append(changing, field)
		}
	}
	if t.startFollows() && slices.Contains(changing, ittStart) {
		sent.Set(traineeStart, sent[ittStart])
	}
	change.Write = &record.Write{
		Slot: slot, RootID: rootID, RemoteID: t.held.ID, Body: updateBody(slot.Entity, sent, changing),
		Fields: changing, Sent: sent, Prior: &t.version, Before: t.held.Values,
	}
	return change
}

// carried is what an update must send to leave the record as it is. Where Register shows its own
// rendering of a value we submitted, such as null for a placeholder URN, ours is sent again.
func (t threeWay) carried() record.Values {
	sent := t.held.Values.Clone()
	expected := expectedEcho(t.held.Entity, t.version.Reported)
	for _, g := range groupsOf[t.held.Entity] {
		// These fields hide one another, so sending ours again would undo an edit to the one that shows.
		masked := g.name == groupPartner || g.name == groupDegreeKind
		if masked && slices.ContainsFunc(g.fields, func(field string) bool { return expected[field] != "" && expected[field] != t.held.Values[field] }) {
			continue
		}
		for _, field := range g.fields {
			if submitted := t.version.Reported[field]; submitted != "" && expected[field] == t.held.Values[field] {
				sent[field] = submitted
			}
		}
	}
	return sent
}

// startFollows reports whether the trainee's start date is only Register's copy of the course's.
// Register makes that copy once, and would leave the trainee in the old cycle if the course moved.
func (t threeWay) startFollows() bool {
	return t.want.Values[traineeStart] == "" && t.version.Reported[traineeStart] == "" &&
		t.held.Values[traineeStart] != "" && t.held.Values[traineeStart] == t.held.Values[ittStart]
}
