package plan

import (
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
)

// expectedEcho is what Register would show after being sent these values.
func expectedEcho(entity record.Entity, values record.Values) record.Values {
	switch entity {
	case fields.Student:
		return rules.TraineeEcho(values)
	case fields.Degree:
		return rules.DegreeEcho(values, nil)
	}
	return values
}

// shows reports whether Register visibly holds our value of a field, as sent or as it rewrites it.
func shows(held *record.Remote, ours record.Values, field string) bool {
	theirs := held.Values[field]
	if theirs == "" {
		return false
	}
	return theirs == ours[field] || theirs == expectedEcho(held.Entity, ours)[field]
}

// discards reports whether Register drops our value of a field however it is sent. Such a value
// counts as submitted, or it would be sent for ever.
func discards(held *record.Remote, ours record.Values, field string) bool {
	switch {
	case held.Entity == fields.Placement:
		return field == startDate || schoolOwns(held, field) && held.Values["urn"] == ours["urn"]
	case field == partnerUKPRN && ours[partnerURN] != "":
		return true
	}
	return held.Values[field] == "" && expectedEcho(held.Entity, ours)[field] == ""
}

// holds reports whether Register is as our value of a field would leave it.
func holds(held *record.Remote, ours record.Values, field string) bool {
	if ours[field] == "" {
		return lacks(held, field) || schoolOwns(held, field) || derivedPartner(ours, field)
	}
	return shows(held, ours, field) || discards(held, ours, field)
}

// lacks reports whether Register has no value for a field, or only its own filler for none.
func lacks(held *record.Remote, field string) bool {
	value := held.Values[field]
	switch field {
	case "ethnicity":
		return value == "" || value == rules.EthnicityNotKnown
	case "disability1":
		others := slices.ContainsFunc(rules.DisabilityFields[1:], func(slot string) bool { return held.Values[slot] != "" })
		return value == "" || value == "98" && !others
	case "name":
		urn := held.Values["urn"]
		return value == "" || value == rules.NestedPlacement(record.Values{"urn": urn})["name"] || value == fields.StandInName(record.Values{"urn": urn})
	}
	return value == ""
}

// schoolOwns reports whether the field's value comes from Register's list of schools.
func schoolOwns(held *record.Remote, field string) bool {
	return held.Facts[FactKnownSchool] != "" && (field == "name" || field == "postcode")
}

// derivedPartner reports whether Register fills in this identifier of a partner from the other.
func derivedPartner(ours record.Values, field string) bool {
	return field == partnerURN && ours[partnerUKPRN] != "" || field == partnerUKPRN && ours[partnerURN] != ""
}

// adoptValues links a record to one that Register already holds. Fields that agree become
// submitted, those that differ are left for a person, and those Register lacks stay New.
func adoptValues(want *record.Record, held *record.Remote) record.Version {
	version := record.Version{Ref: want.Ref, RemoteID: held.ID, Reported: record.Values{}, Echo: held.Values.Clone()}
	for _, field := range fields.Schema.Table(want.Entity).Fields {
		switch {
		case want.Values[field] == "":
			if enteredThere(held, want.Values, field) {
				version.Undecided = append(version.Undecided, field)
			}
		case holds(held, want.Values, field):
			version.Reported[field] = want.Values[field]
		case !lacks(held, field):
			version.Undecided = append(version.Undecided, field)
		}
	}
	return version
}

// enteredThere reports whether a field that we have no value for was filled in by a person, and
// not by Register from our other values. Nothing is asked about it until the source changes its group.
func enteredThere(held *record.Remote, ours record.Values, field string) bool {
	if lacks(held, field) || schoolOwns(held, field) || shows(held, ours, field) {
		return false
	}
	return !derivedPartner(ours, field) || !shows(held, ours, partnerURN) && !shows(held, ours, partnerUKPRN)
}

// lastEcho stands in for a read of Register with what it last showed.
func lastEcho(submitted record.Submitted, root record.Ref) *record.Remote {
	version := submitted.Live(root)
	if version == nil {
		return nil
	}
	trainee := &record.Remote{Entity: root.Entity, ID: version.RemoteID, Values: version.Echo}
	for _, child := range submitted {
		if child.Ref != root && !child.Deleted {
			trainee.Children = append(trainee.Children, record.Remote{Entity: child.Entity, ID: child.RemoteID, Values: child.Echo})
		}
	}
	return trainee
}
