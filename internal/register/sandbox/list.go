package sandbox

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

const defaultPerPage = 50

var statusFilters = map[string]func(t *trainee, now time.Time) bool{
	"course_not_yet_started": func(t *trainee, now time.Time) bool {
		return t.courseStart.After(now) && t.state != StateDeferred && t.state != StateWithdrawn
	},
	"in_training": func(t *trainee, now time.Time) bool {
		return !t.courseStart.IsZero() && !t.courseStart.After(now) &&
			(t.state == StateSubmitted || t.state == StateTRNReceived || t.state == StateRecommended)
	},
	"deferred":  func(t *trainee, _ time.Time) bool { return t.state == StateDeferred },
	"awarded":   func(t *trainee, _ time.Time) bool { return t.state == StateAwarded },
	"withdrawn": func(t *trainee, _ time.Time) bool { return t.state == StateWithdrawn },
}

type listQuery struct {
	cycle, page, perPage int
	since                time.Time
	status               func(*trainee, time.Time) bool
	hasTRN               string
	search               []string
	ascending            bool
}

func parseListQuery(query url.Values, now time.Time) (listQuery, *errorTree) {
	q := listQuery{cycle: rules.CycleOf(now), page: max(1, wholeNumber(query.Get("page"))), perPage: defaultPerPage}
	problems := &errorTree{}
	given := func(key string) (string, bool) { return query.Get(key), !rules.IsBlank(query.Get(key)) }

	if text, ok := given("status"); ok {
		if q.status = statusFilters[text]; q.status == nil {
			problems.add(text+" is not a valid status", "status")
		}
	}
	if text, ok := given("since"); ok {
		if q.since, ok = rules.ParseTime(text); !ok {
			problems.add(text+" is not a valid date", "since")
		}
	}
	if text, ok := given("academic_cycle"); ok {
		if q.cycle = wholeNumber(text); q.cycle < rules.FirstCycle || q.cycle > rules.LastCycle {
			problems.add(text+" is not a valid academic cycle year", "academic_cycle")
		}
	}
	if text, ok := given("sort_order"); ok {
		if q.ascending = text == "asc"; !q.ascending && text != "desc" {
			problems.add("is not included in the list", "sort_order")
		}
	}
	if text, ok := given("has_trn"); ok {
		q.hasTRN = text
	}
	if n := wholeNumber(query.Get("per_page")); query.Has("per_page") && n >= 0 {
		q.perPage = n
	}
	q.search = strings.Fields(strings.ToLower(query.Get("text_search")))
	return q, problems
}

// wholeNumber reads text as 0, and clamps to 32 bits so that products cannot overflow.
func wholeNumber(text string) int {
	n, _ := strconv.ParseInt(rules.WholeNumber(text), 10, 32)
	return int(n)
}

func (q listQuery) keeps(t *trainee, now time.Time) bool {
	return t.cycle == q.cycle && t.state != StateDraft && !t.deleted && !t.updated.Before(q.since) &&
		(q.status == nil || q.status(t, now)) &&
		(q.hasTRN == "" || (q.hasTRN == "true") == (t.trn != "")) &&
		(len(q.search) == 0 || matchesSearch(t, q.search))
}

// matchesSearch is the website's search box, which the API accepts by accident.
func matchesSearch(t *trainee, terms []string) bool {
	text := " " + strings.ToLower(strings.Join([]string{
		t.fields["first_names"], t.fields["middle_names"], t.fields["last_name"], t.fields["provider_trainee_id"], t.trn,
	}, " "))
	return !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(text, " "+term) })
}

func listTrainees(s *Server, c *call) reply {
	q, problems := parseListQuery(c.query, c.now)
	if n := len(problems.branches); n > 0 {
		return validationFailed(n, "this request being run", problems.write)
	}
	var found []*trainee
	for _, t := range s.store.trainees {
		if q.keeps(t, c.now) {
			found = append(found, t)
		}
	}
	first := (q.page - 1) * q.perPage
	if q.perPage == 0 || first >= len(found) {
		return notFound("No trainees found")
	}
	slices.SortFunc(found, func(a, b *trainee) int {
		order := b.updated.Compare(a.updated)
		if q.ascending {
			order = -order
		}
		return cmp.Or(order, cmp.Compare(b.serial, a.serial))
	})
	page := found[first:min(first+q.perPage, len(found))]

	return objectReply(http.StatusOK, func(w *jsonWriter) {
		const typicalSize = 3000
		w.buf = slices.Grow(w.buf, len(page)*typicalSize)
		writeArray(w.key("data"), page, writeTrainee)
		w.key("meta").object(func() {
			w.key("current_page").int(q.page)
			w.key("total_pages").int((len(found) + q.perPage - 1) / q.perPage)
			w.key("total_count").int(len(found))
			w.key("per_page").int(q.perPage)
		})
	})
}
