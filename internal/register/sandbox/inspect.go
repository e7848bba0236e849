package sandbox

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

// Trainee is a copy of one trainee that a Server holds.
type Trainee struct {
	ID    string `json:"trainee_id"`
	TRN   string `json:"trn"`
	State string `json:"state"`
	// Deleted is true once staff have deleted the trainee on the website.
	Deleted bool `json:"deleted"`
	// Values are the input fields as echoed, and Outcome the defer_*, withdrawal_*,
	// reinstate_date and outcome_date fields. Blank values are absent.
	Values            rules.Values `json:"values"`
	Outcome           rules.Values `json:"outcome"`
	WithdrawalReasons []string     `json:"withdrawal_reasons"`
	Degrees           []Child      `json:"degrees"`
	Placements        []Child      `json:"placements"`
}

// Child is a copy of a degree or a placement.
type Child struct {
	ID string `json:"id"`
	// Values are the input fields as echoed. Blank values are absent.
	Values rules.Values `json:"values"`
}

// Trainees returns everything held, oldest first, drafts and deleted trainees included.
func (s *Server) Trainees() []Trainee {
	s.lock()
	defer s.mu.Unlock()
	all := make([]Trainee, len(s.store.trainees))
	for i, t := range s.store.trainees {
		all[i] = t.snapshot()
	}
	return all
}

// Trainee returns one trainee, whatever its state.
func (s *Server) Trainee(id string) (held Trainee, found bool) {
	s.lock()
	defer s.mu.Unlock()
	if t := s.store.find(id); t != nil {
		return t.snapshot(), true
	}
	return Trainee{}, false
}

func (t *trainee) snapshot() Trainee {
	values := withoutBlanks(t.fields)
	maps.Copy(values, withoutBlanks(t.shownSlots().values()))
	return Trainee{
		ID: t.id, TRN: t.trn, State: t.state, Deleted: t.deleted,
		Values: values, Outcome: withoutBlanks(t.outcome), WithdrawalReasons: slices.Clone(t.withdrawalReasons),
		Degrees: snapshotChildren(t.degrees), Placements: snapshotChildren(t.placements),
	}
}

func snapshotChildren(children []*child) []Child {
	var all []Child
	for _, c := range children {
		all = append(all, Child{ID: c.id, Values: withoutBlanks(c.echo())})
	}
	return all
}

func withoutBlanks(v rules.Values) rules.Values {
	kept := make(rules.Values, len(v)+1)
	for field, value := range v {
		if !rules.IsBlank(value) {
			kept[field] = value
		}
	}
	return kept
}

// RequestsKept is how many requests a Server remembers.
const RequestsKept = 10_000

// Request is one API request that a Server received.
type Request struct {
	Time   time.Time `json:"time"`
	Method string    `json:"method"`
	Path   string    `json:"path"`
	Query  string    `json:"query,omitempty"`
	// Status is what Register answered, even if a fault kept that from the
	// client. It is 0 for a late write.
	Status int `json:"status"`
	// Fault is the fault that hit the request, or "".
	Fault Fault `json:"fault,omitempty"`
}

// Requests returns the last RequestsKept API requests, oldest first.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Concat(s.log.ring[s.log.oldest:], s.log.ring[:s.log.oldest])
}

// Counts returns how many API requests have ever arrived. One answered 429 is
// counted as throttled only; any other is a read or a write, refused or not.
func (s *Server) Counts() (reads, writes, throttled int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.reads, s.log.writes, s.log.throttled
}

type requestLog struct {
	ring                     []Request
	oldest                   int
	reads, writes, throttled int
}

func (l *requestLog) add(r *http.Request, c *call, status int) {
	switch {
	case status == http.StatusTooManyRequests:
		l.throttled++
	case isRead(r):
		l.reads++
	default:
		l.writes++
	}
	entry := Request{Time: c.now, Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Status: status, Fault: c.fault}
	if len(l.ring) < RequestsKept {
		l.ring = append(l.ring, entry)
		return
	}
	l.ring[l.oldest] = entry
	l.oldest = (l.oldest + 1) % RequestsKept
}
