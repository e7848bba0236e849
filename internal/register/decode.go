package register

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/plan"
)

var errNoID = errors.New("a record in its reply has no ID")

// An object is a trainee, degree or placement as Register returns it. Register may add keys
// within a version, so only those that are asked for are looked at.
type object map[string]any

// text returns a string or number as text, and "" for anything else.
func (o object) text(key string) string {
	if number, ok := o[key].(float64); ok {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	text, _ := o[key].(string)
	return text
}

// listOf returns the items of a list, if it is one and all of them are Ts.
func listOf[T any](value any) (items []T, ok bool) {
	list, ok := value.([]any)
	items = make([]T, len(list))
	for i := 0; ok && i < len(list); i++ {
		items[i], ok = list[i].(T)
	}
	return items, ok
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
	names := fields.Schema.Table(entity).Fields
	remote := &record.Remote{Entity: entity, ID: o.text(resourceOf(entity) + "_id"), Values: make(record.Values, min(len(o)/3, len(names)))}
	if remote.ID == "" {
		return nil, errNoID
	}
	for _, field := range names {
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
			// A missing list is an error, not an empty one: that would make linked children look gone.
			children, ok := listOf[map[string]any](o[string(childEntity)+"s"])
			if !ok {
				return nil, fmt.Errorf("a trainee in its reply has no list of %ss", childEntity)
			}
			for _, child := range children {
				decoded, err := object(child).remote(childEntity)
				if err != nil {
					return nil, err
				}
				remote.Children = append(remote.Children, *decoded)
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
			if reasons, ok := listOf[string](o[key]); ok {
				facts.Set(key, fields.JoinReasons(reasons))
			}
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

// decode reads a reply in one pass. Most of a run's time would otherwise go here.
func (r *reply) decode(into any) error {
	return json.Unmarshal(r.body, into, lenient...)
}

// data decodes a reply of the form {"data": record}.
func (r *reply) data(entity record.Entity) (*record.Remote, error) {
	var body struct {
		Data object `json:"data"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	return body.Data.remote(entity)
}

// matches decodes the records that a 409 names.
func (r *reply) matches(entity record.Entity) ([]*record.Remote, error) {
	var body struct {
		Data []object `json:"data"`
	}
	if err := r.decode(&body); err != nil {
		return nil, err
	}
	return remotes(body.Data, entity)
}
