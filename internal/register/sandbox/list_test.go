package sandbox_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// listed gives the last names on a page, in order.
func (r *register) listed(query string) string {
	r.t.Helper()
	reply := r.get("/trainees?" + query)
	if reply.status == 404 {
		reply.notFound("No trainees found")
		return ""
	}
	var page struct {
		Data []struct {
			LastName string `json:"last_name"`
		}
	}
	must(r.t, json.Unmarshal(reply.is(200).body, &page))
	var names []string
	for _, trainee := range page.Data {
		names = append(names, trainee.LastName)
	}
	return strings.Join(names, " ")
}

func TestListing(t *testing.T) {
	t.Parallel()
	r := start(t)
	same(t, r.listed(""), "")
	add := func(name, state string, change object) string {
		_, id := r.create(change, object{"last_name": name})
		must(t, r.SetState(id, state))
		return id
	}
	future := object{"itt_start_date": "2027-01-04"}
	add("Waiting", sandbox.StateSubmitted, nil)
	add("Future", sandbox.StateSubmitted, future)
	r.wait(time.Minute)
	add("Deferred", sandbox.StateDeferred, future)
	r.wait(time.Minute)
	add("Withdrawn", sandbox.StateWithdrawn, nil)
	r.wait(time.Minute)
	add("Recommended", sandbox.StateRecommended, nil)
	add("Awarded", sandbox.StateAwarded, nil)
	add("Earlier", sandbox.StateSubmitted, object{"trainee_start_date": "2026-07-31"})
	must(t, r.DeleteTrainee(add("Deleted", sandbox.StateSubmitted, nil)))
	_, err := r.CreateTrainee(sandbox.NewTrainee{Values: rules.Values{"last_name": "Draft", "itt_start_date": "2026-09-01"}, Draft: true})
	must(t, err)

	for query, want := range map[string]string{
		"":                                      "Awarded Recommended Withdrawn Deferred Future Waiting",
		"sort_order=asc":                        "Future Waiting Deferred Withdrawn Awarded Recommended",
		"academic_cycle=2025":                   "Earlier",
		"academic_cycle=2030":                   "",
		"since=2026-10-14T09:32:12.345Z":        "Awarded Recommended Withdrawn",
		"since=2026-10-14T10:32:12.346%2B01:00": "Awarded Recommended",
		"since=2026-10-15":                      "",
		"status=in_training":                    "Recommended Waiting",
		"status=course_not_yet_started":         "Future",
		"status=deferred":                       "Deferred",
		"status=withdrawn":                      "Withdrawn",
		"status=awarded":                        "Awarded",
		"has_trn=true":                          "Awarded Recommended",
		"has_trn=1":                             "Withdrawn Deferred Future Waiting",
		"has_trn=&per_page=1":                   "Awarded",
		"per_page=4&page=2":                     "Future Waiting",
		"per_page=3&page=3":                     "",
		"per_page=0":                            "",
		"per_page=many":                         "",
		"text_search=wai+anne":                  "Waiting",
		"page=99999999999999999999&per_page=99999999999999999999": "",
	} {
		if got := r.listed(query); got != want {
			t.Errorf("?%s lists %q, want %q", query, got, want)
		}
	}
	r.get("/trainees").has("", object{
		"meta": object{"current_page": 1, "total_pages": 1, "total_count": 6, "per_page": 50}, "data.0.degrees.length": 1,
	})
	r.get("/trainees?per_page=4&page=2").has("meta", object{"current_page": 2, "total_pages": 2})
	r.get("/trainees?per_page=100000").has("meta", object{"per_page": 100000})
}

func TestRowsMoveBetweenPagesAndCycles(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, id := r.create(object{"last_name": "First"})
	r.create(object{"last_name": "Second"})
	same(t, r.listed("per_page=1"), "Second")
	r.wait(time.Second)
	_, err := r.IssueTRN(id)
	must(t, err)
	same(t, r.listed("per_page=1&page=2"), "Second")

	r.put(path, object{"trainee_start_date": "2026-07-01"}).is(200)
	same(t, r.listed("academic_cycle=2025"), "First")
	r.put(path, object{"trainee_start_date": ""}).is(200)
	same(t, r.listed("academic_cycle=2025"), "")
}

func TestBadListParameters(t *testing.T) {
	t.Parallel()
	start(t).get("/trainees?academic_cycle=2031&since=yesterday&status=draft&sort_order=up").equals(422, `{
		"message": "Validation failed: 4 errors prohibited this request being run",
		"errors": {
			"academic_cycle": ["2031 is not a valid academic cycle year"], "since": ["yesterday is not a valid date"],
			"status": ["draft is not a valid status"], "sort_order": ["is not included in the list"]}}`)
}
