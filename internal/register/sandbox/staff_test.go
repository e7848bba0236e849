package sandbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sandbox"
)

func (r *register) control(path string, body object) response {
	r.t.Helper()
	if body == nil {
		return r.raw("POST", "/_sandbox"+path, "")
	}
	return r.raw("POST", "/_sandbox"+path, encode(body))
}

func TestIssuingATRNNeedsNoTokenAndIsNotCounted(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.RateLimit = 1 })
	path, _ := r.create()
	trn := r.raw("POST", "/_sandbox"+path+"/trn", "", "Authorization", "").is(200).has("data", object{"state": "trn_received"}).text("data.trn")
	r.control(path+"/trn", nil).is(200).has("data", object{"trn": trn})
	r.raw("POST", "/_sandbox"+path+"/delete", "", "Authorization", "").is(401)
	same(t, len(r.Requests()), 1)
}

func TestTraineeMadeByHand(t *testing.T) {
	t.Parallel()
	r := start(t)
	values := postgraduate(object{
		"degrees_attributes": omit, "hesa_id": omit, "provider_trainee_id": omit, "itt_aim": omit,
		"itt_qualification_aim": omit, "course_year": omit, "fund_code": omit,
	})
	made := r.control("/trainees", object{
		"values": values, "degrees": []object{ukDegree()}, "placements": []object{{"urn": knownURN}}, "draft": true,
	}).is(201).has("data", object{
		"state": "draft", "record_source": "manual", "hesa_id": nil, "itt_aim": omit, "fund_code": omit, "ni_number": omit,
		"degrees.0.grade": "02", "placements.0.postcode": "BS3 1ZZ",
	})
	path := "/trainees/" + made.text("data.trainee_id")
	r.control(path+"/trn", nil).is(422)
	r.control(path+"/state", object{"state": "submitted_for_trn"}).is(200)
	same(t, r.listed(""), "Okafor")
	r.post("/trainees", postgraduate()).is(409)

	r.put(path, object{"sex": "11"}).refused(
		"hesa_id can't be blank", "itt_aim can't be blank", noAim, "course_year can't be blank", "fund_code can't be blank")
	r.put(path, postgraduate()).is(200).has("data", object{"itt_aim": "202", "ni_number": nil})

	r.control("/trainees", object{"trn": "7654321"}).is(201).has("data", object{"trn": "7654321", "state": "trn_received"})
}

func TestEditsOnTheWebsite(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, id := r.create(object{"training_initiative": "026", "training_partner_urn": "800101"})
	r.wait(time.Second)
	r.control(path+"/edit", object{"last_name": " Li ", "nationality": "", "disability1": "51", "training_partner_ukprn": "10800103"}).
		is(200).has("data", object{
		"last_name": "Li", "nationality": nil, "disability_disclosure": "disabled", "training_initiative": "026",
		"training_partner_urn": nil, "updated_at": "2026-10-14T09:30:13.345Z",
	})
	r.post("/trainees", postgraduate(object{"last_name": "Li"})).is(409)

	placementID := r.control(path+"/placements", object{"name": "Ours"}).is(200).text("data.placements.0.placement_id")
	r.control(path+"/placements/"+placementID+"/edit", object{"postcode": "N1 1AA"}).is(200)
	degreeID := r.control(path+"/degrees", foreignDegree()).is(200).text("data.degrees.0.degree_id")
	r.control(path+"/degrees/"+degreeID+"/edit", object{"country": "DE"}).is(200)
	held, _ := r.Trainee(id)
	same(t, held.Placements, []sandbox.Child{{ID: placementID, Values: rules.Values{"name": "Ours", "postcode": "N1 1AA"}}})
	same(t, held.Degrees[0].Values, rules.Values{"subject": "100425", "graduation_year": "2020", "non_uk_degree": "083", "country": "DE"})

	held.Values["last_name"], held.Placements[0].Values["name"] = "Changed", "Changed"
	r.get(path).has("", object{"last_name": "Li", "placements.0.name": "Ours"})

	r.control(path+"/placements/"+placementID+"/delete", nil).is(200).has("data", object{"placements.length": 0})
	r.control(path+"/degrees/"+degreeID+"/delete", nil).is(200).has("data", object{"degrees.length": 1})
	r.control(path+"/start", object{"started": false}).is(200)
	r.post(path+"/withdraw", withdrawal()).locked()
}

func TestDeletedTraineeStillAnswersByID(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, id := r.create()
	r.control(path+"/delete", nil).is(200)
	same(t, r.listed(""), "")
	r.put(path, object{"sex": "11"}).is(200).has("data", object{"state": "submitted_for_trn", "deleted": omit})
	r.raw("GET", "/_sandbox/trainees", "").has("data.0", object{"trainee_id": id, "deleted": true, "values.sex": "11"})
}

func TestStatesSetOnTheWebsite(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, _ := r.create()
	const today = "2026-10-14"
	for _, step := range []struct {
		state string
		want  object
	}{
		{"deferred", object{"state": "deferred", "defer_date": today}},
		{"reinstated", object{"state": "submitted_for_trn", "reinstate_date": today}},
		{"withdrawn", object{"state": "withdrawn", "withdrawal_date": today, "withdrawal_reasons.length": 1}},
		{"trn_received", object{"state": "trn_received", "withdrawal_date": nil, "withdrawal_reasons": nil}},
		{"awarded", object{"state": "awarded", "outcome_date": today, "awarded_at": today + "T00:00:00.000Z"}},
		{"reinstated", object{"state": "trn_received", "outcome_date": nil, "awarded_at": nil}},
	} {
		r.control(path+"/state", object{"state": step.state}).is(200).has("data", step.want)
	}
}

func TestClockAndFaultControls(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.control("/faults", object{"late_write": 1, "late_by": "2h"}).is(200)
	same(t, r.tryCreate(), "dropped")
	r.control("/clock", object{"now": "2026-10-14T11:30:00Z"}).is(200)
	same(t, len(r.Trainees()), 0)
	r.wait(time.Minute)
	same(t, r.Now(), time.Date(2026, time.October, 14, 11, 31, 0, 0, time.UTC))
	same(t, len(r.Trainees()), 1)
	r.control("/faults", nil).is(200)
	same(t, r.tryCreate(), "409")
}

func TestControlsRefuseMistakes(t *testing.T) {
	t.Parallel()
	type test struct {
		path   string
		body   object
		status int
		want   string
	}
	each(t, map[string]test{
		"no such control":   {"/reset", nil, 404, "Not found"},
		"no such trainee":   {"/trainees/x/trn", nil, 404, "trainee x: not found"},
		"no such degree":    {"T/degrees/x/delete", nil, 404, "degree x: not found"},
		"misspelt field":    {"T/edit", object{"surname": "A"}, 422, `there is no field "surname"`},
		"placement's date":  {"T/placements", object{"start_date": "2026-09-01"}, 422, `there is no field "start_date"`},
		"new trainee field": {"/trainees", object{"values": object{"sid": "1"}}, 422, `there is no field "sid"`},
		"unknown state":     {"T/state", object{"state": "gone"}, 422, `"gone" is not a state`},
		"misspelt fault":    {"/faults", object{"lost": 1}, 422, `unknown field "lost"`},
		"a percentage":      {"/faults", object{"html": 10}, 422, "give a probability from 0 to 1"},
		"bad delay":         {"/faults", object{"late_by": "soon"}, 422, "late_by"},
		"negative delay":    {"/faults", object{"retry_after": "-1s"}, 422, "cannot be negative"},
		"bad time":          {"/clock", object{"now": "noon"}, 422, "give a date or a time"},
		"blank token":       {"/token", nil, 422, "token is blank"},
	}, func(t *testing.T, r *register, c test) {
		path, _ := r.create()
		got := r.control(strings.Replace(c.path, "T", path, 1), c.body).is(c.status).text("errors.0.message")
		if !strings.Contains(got, c.want) {
			t.Errorf("message = %q, want it to hold %q", got, c.want)
		}
	})
}
