package register

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

// pageSize keeps a page well inside Register's five-second limit on a query.
const pageSize = 400

// Read returns one trainee, or nil if Register has none with that ID.
func (c *client) Read(ctx context.Context, id string) (*record.Remote, error) {
	r, err := c.get(ctx, "/trainees/"+url.PathEscape(id), nil)
	if err != nil || r.notFound(noTrainee) {
		return nil, err
	}
	// Alone among replies this has no "data" wrapper (v2026.1), though DfE documents one.
	var bare object
	if err := r.decode(&bare); err != nil || r.status != http.StatusOK {
		return nil, c.unreadable(r, err)
	}
	trainee, err := bare.remote(fields.Student)
	if err != nil && bare["data"] != nil {
		trainee, err = r.data(fields.Student)
	}
	if err != nil {
		return nil, c.unreadable(r, err)
	}
	return trainee, nil
}

// list returns every trainee whose start falls in the cycle, or an error: never only some.
func (c *client) list(ctx context.Context, cycle int) ([]*record.Remote, error) {
	return c.listWhere(ctx, cycle, nil)
}

// listWhere is list with a filter.
//
// Register sorts by time of last change, so numbered pages skip a row whenever an earlier one is
// edited. Each request instead asks for the first page of those changed since the last one seen.
// An edited row can then only move ahead, and be seen twice.
func (c *client) listWhere(ctx context.Context, cycle int, filter url.Values) ([]*record.Remote, error) {
	var all trainees
	var since time.Time
	for size := pageSize; ; {
		query := url.Values{"academic_cycle": {strconv.Itoa(cycle)}, "sort_order": {"asc"}, "per_page": {strconv.Itoa(size)}}
		maps.Copy(query, filter)
		if !since.IsZero() {
			query.Set("since", since.Format(time.RFC3339Nano))
		}
		r, err := c.get(ctx, "/trainees", query)
		if err != nil {
			return nil, err
		}
		if r.notFound(noTrainees) || r.unknownCycle() {
			return all.list, nil
		}
		var page struct {
			Data []object `json:"data"`
			Meta *struct {
				TotalCount int `json:"total_count"`
			} `json:"meta"`
		}
		if err := r.decode(&page); err != nil || r.status != http.StatusOK || page.Meta == nil || len(page.Data) == 0 {
			return nil, c.unreadable(r, err)
		}
		decoded, err := remotes(page.Data, fields.Student)
		if err != nil {
			return nil, c.unreadable(r, err)
		}
		all.add(decoded...)
		// The count and the page are two queries, so a full page proves nothing by matching it.
		if len(page.Data) < size && len(page.Data) >= page.Meta.TotalCount {
			return all.list, nil
		}

		last, err := page.Data[len(page.Data)-1].updatedAt()
		switch {
		case err != nil:
			return nil, c.unreadable(r, err)
		case last.After(since):
			since, size = last, pageSize
		case len(page.Data) < size:
			return nil, c.outage("it lists fewer trainees than it counts")
		default:
			size *= 2 // a whole page changed at one instant, so only a larger page gets past it
		}
	}
}

func (r *reply) unknownCycle() bool {
	return r.status == http.StatusUnprocessableEntity &&
		slices.ContainsFunc(r.errors(), func(m string) bool { return strings.HasPrefix(m, "academic_cycle ") })
}

func (c *client) unreadable(r *reply, cause error) error {
	if cause == nil {
		return c.outage(fmt.Sprintf("an unexpected reply with status %d", r.status))
	}
	return c.outage(fmt.Sprintf("an unreadable reply with status %d: %v", r.status, cause))
}

// trainees holds the latest copy of each trainee, in the order first seen.
type trainees struct {
	list  []*record.Remote
	index map[string]int
}

func (t *trainees) add(seen ...*record.Remote) {
	if t.index == nil {
		t.index = map[string]int{}
	}
	for _, trainee := range seen {
		if i, ok := t.index[trainee.ID]; ok {
			t.list[i] = trainee
		} else {
			t.index[trainee.ID], t.list = len(t.list), append(t.list, trainee)
		}
	}
}

func (t *trainees) has(id string) bool {
	_, ok := t.index[id]
	return ok
}
