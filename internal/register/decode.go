package register

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/plan"
)

var errNoID = errors.New("a record in its reply has no ID")

// An object is a trainee, degree or placement as Register returns it. Register may add keys
// within a version, so only those that are asked for are decoded.
type object map[string]json.RawMessage

// text returns a string or number as text, and "" for anything else.
func (o object) text(key string) string {
	raw := o[key]
	var text string
	switch {
	case len(raw) == 0:
	case raw[0] == '"':
		_ = json.Unmarshal(raw, &text) // already checked, as part of the whole reply
	case raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9':
		text = string(raw)
	}
	return text
}

func (o object) updatedAt() (time.Time, error) { return time.Parse(time.RFC3339, o.text("updated_at")) }

// resourceOf is Register's word for an entity, as in trainee_id and /trainees.
func resourceOf(entity record.Entity) string {
	if entity == fields.Student {
		return "trainee"
	}
	return string(entity)
}

func (o object) remote(entity record.Entity) (*record.Remote, error) {
	remote := &record.Remote{Entity: entity, ID: o.text(resourceOf(entity) + "_id"), Values: record.Values{}}
	if remote.ID == "" {
		return nil, errNoID
	}
	for _, field := range fields.Schema.Table(entity).Fields {
		remote.Values.Set(field, o.text(field))
	}
	switch entity {
	case fields.Placement:
		if atKnownSchool(remote.Values, o.text("address")) {
			remote.Facts = record.Values{plan.FactKnownSchool: "yes"}
		}
	case fields.Student:
		remote.Facts = o.traineeFacts()
		for _, childEntity := range []record.Entity{fields.Degree, fields.Placement} {
			var children []object
			// A missing list is an error, not an empty one: that would make linked children look gone.
			if err := json.Unmarshal(o[string(childEntity)+"s"], &children); err != nil {
				return nil, err
			}
			decoded, err := remotes(children, childEntity)
			if err != nil {
				return nil, err
			}
			for _, child := range decoded {
				remote.Children = append(remote.Children, *child)
			}
		}
	}
	return remote, nil
}

var outcomeColumns = fields.OutcomeColumns()

func (o object) traineeFacts() record.Values {
	facts := record.Values{}
	facts.Set(plan.FactState, o.text(plan.FactState))
	facts.Set(plan.FactTRN, o.text(plan.FactTRN))
	facts.Set(plan.FactTRNRequested, o.date(plan.FactTRNRequested))
	for _, field := range outcomeColumns {
		switch key := fields.ShownAs(field); {
		case field == fields.Reasons:
			var reasons []string
			_ = json.Unmarshal(o[key], &reasons) // anything but a list of codes counts as none
			facts.Set(key, fields.JoinReasons(reasons))
		case strings.HasSuffix(key, "_date"):
			facts.Set(key, o.date(key))
		default:
			facts.Set(key, o.text(key))
		}
	}
	return facts
}

// date returns a date, or the day of a time, as YYYY-MM-DD.
func (o object) date(key string) string {
	day, _, _ := strings.Cut(o.text(key), "T")
	return day
}

func remotes(objects []object, entity record.Entity) ([]*record.Remote, error) {
	decoded := make([]*record.Remote, len(objects))
	for i, o := range objects {
		var err error
		if decoded[i], err = o.remote(entity); err != nil {
			return nil, err
		}
	}
	return decoded, nil
}

// atKnownSchool tells by the address, which has a town only for a school on Register's list.
func atKnownSchool(placement record.Values, address string) bool {
	unknown := "URN " + placement["urn"]
	return placement["urn"] != "" && address != "" && address != unknown && address != unknown+", "+placement["postcode"]
}

// data decodes a reply of the form {"data": record}.
func (r *reply) data(entity record.Entity) (*record.Remote, error) {
	var body struct{ Data object }
	if err := json.Unmarshal(r.body, &body); err != nil {
		return nil, err
	}
	return body.Data.remote(entity)
}

// matches decodes the records that a 409 names.
func (r *reply) matches(entity record.Entity) ([]*record.Remote, error) {
	var body struct{ Data []object }
	if err := json.Unmarshal(r.body, &body); err != nil {
		return nil, err
	}
	return remotes(body.Data, entity)
}
