package sandbox

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

// A trainee's states.
const (
	StateDraft       = "draft"
	StateSubmitted   = "submitted_for_trn"
	StateTRNReceived = "trn_received"
	StateDeferred    = "deferred"
	StateWithdrawn   = "withdrawn"
	StateRecommended = "recommended_for_award"
	StateAwarded     = "awarded"
)

// row is what trainees and their children have in common.
type row struct {
	id string
	// serial orders every row of the store by creation.
	serial           uint64
	created, updated time.Time
}

type trainee struct {
	row
	details
	state, trn, source string
	// deleted and notStarted are set on the website, and never shown by the API.
	deleted, notStarted bool
	// bare marks a record that has never had the fields only the API collects.
	bare bool

	submitted, recommended, awarded time.Time
	// outcome holds what deferrals, withdrawals and awards store, as echoed.
	outcome           rules.Values
	withdrawalReasons []string

	placements, degrees []*child
	// placementsStarted is set by the first placement created on its own.
	placementsStarted bool

	// cycle and courseStart are kept parsed, for listing.
	cycle       int
	courseStart time.Time
}

// details are the parts of a trainee that a POST or PUT writes.
type details struct {
	// fields holds the input fields as echoed, but for the disability slots. A
	// missing key is null, which Register keeps apart from "".
	fields rules.Values
	// slots holds the disabilities exactly as sent.
	slots params

	// These three follow the last request, not the stored fields.
	phase              string
	disability         rules.Disclosure
	diversityDisclosed bool
}

// child is a placement or a degree.
type child struct {
	row
	fields rules.Values

	// school is set on a placement at a known school, which has no fields of its own.
	school *School

	// uk and original belong to a degree. Its *_uuid keys follow original,
	// which an update does not keep in step.
	uk       bool
	original rules.Values
}

func (t *trainee) locked() bool {
	return t.state == StateRecommended || t.state == StateAwarded || t.state == StateWithdrawn
}

type store struct {
	random  *rand.Rand
	serial  uint64
	lastTRN int

	// trainees is oldest first. None is ever removed.
	trainees []*trainee
	byID     map[string]*trainee
	// byBirth is keyed on date of birth, then lower-case last name.
	byBirth map[string]map[string][]*trainee
}

func newStore(random *rand.Rand) store {
	return store{
		random:  random,
		lastTRN: 1_000_000 + random.IntN(4_000_000),
		byID:    map[string]*trainee{},
		byBirth: map[string]map[string][]*trainee{},
	}
}

func (s *store) newRow(now time.Time) row {
	const base58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	var id [24]byte
	for i := range id {
		id[i] = base58[s.random.IntN(len(base58))]
	}
	s.serial++
	return row{id: string(id[:]), serial: s.serial, created: now, updated: now}
}

func (s *store) newTRN() string {
	s.lastTRN++
	return strconv.Itoa(s.lastTRN)
}

// add stores a new draft.
func (s *store) add(d details, source string, now time.Time) *trainee {
	t := &trainee{row: s.newRow(now), state: StateDraft, source: source, outcome: rules.Values{}}
	s.trainees = append(s.trainees, t)
	s.byID[strings.ToLower(t.id)] = t
	s.setDetails(t, d)
	return t
}

// find ignores case, and reaches drafts and deleted trainees too.
func (s *store) find(id string) *trainee { return s.byID[strings.ToLower(id)] }

// setDetails replaces a trainee's details and keeps the indexes true.
func (s *store) setDetails(t *trainee, d details) {
	if t.fields != nil {
		names, name := s.namesakes(t)
		names[name] = slices.DeleteFunc(names[name], func(other *trainee) bool { return other == t })
	}
	t.details = d
	names, name := s.namesakes(t)
	names[name] = append(names[name], t)

	t.courseStart, _ = rules.ParseDate(t.fields["itt_start_date"])
	var dated bool
	if t.cycle, dated = rules.StartCycle(t.fields); !dated {
		t.cycle = rules.CycleOf(t.created)
	}
}

// namesakes returns where byBirth files t.
func (s *store) namesakes(t *trainee) (names map[string][]*trainee, name string) {
	born := t.fields["date_of_birth"]
	if s.byBirth[born] == nil {
		s.byBirth[born] = map[string][]*trainee{}
	}
	return s.byBirth[born], strings.ToLower(t.fields["last_name"])
}
