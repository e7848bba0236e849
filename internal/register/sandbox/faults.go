package sandbox

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

// Fault names one way for a request to go wrong.
type Fault string

// The faults. The Faults struct says what each does.
const (
	FaultLostReply      Fault = "lost_reply"
	FaultErrorBefore    Fault = "error_before"
	FaultErrorAfter     Fault = "error_after"
	FaultLateWrite      Fault = "late_write"
	FaultTruncated      Fault = "truncated"
	FaultHTML           Fault = "html"
	FaultThrottle       Fault = "throttle"
	FaultBlocked        Fault = "blocked"
	FaultDraft          Fault = "draft"
	FaultHalfWithdrawal Fault = "half_withdrawal"
	FaultTokenExpired   Fault = "token_expired"
	FaultSwitchedOff    Fault = "switched_off"
)

// DefaultLateBy is how late a late write is unless Faults.LateBy says otherwise.
const DefaultLateBy = 30 * time.Second

// Faults are the fault switches. Each float is a probability, from 0 to 1. They
// are drawn in the order below and a request meets the first that comes up, so
// never more than one. The zero value is a Register that always works.
type Faults struct {
	// Throttle answers 429, and Blocked a plain-text 403. Nothing is written.
	Throttle float64 `json:"throttle"`
	Blocked  float64 `json:"blocked"`
	// ErrorBefore answers 500 and writes nothing.
	ErrorBefore float64 `json:"error_before"`
	// Draft crashes a create once it has saved the trainee, leaving a draft.
	Draft float64 `json:"draft"`
	// HalfWithdrawal crashes a withdrawal once it has saved the details, leaving the state as it was.
	HalfWithdrawal float64 `json:"half_withdrawal"`
	// LateWrite drops the connection, and writes LateBy later. The write's
	// duplicate check misses whatever was created meanwhile.
	LateWrite float64 `json:"late_write"`
	// ErrorAfter writes, then answers 500.
	ErrorAfter float64 `json:"error_after"`
	// LostReply writes, then drops the connection.
	LostReply float64 `json:"lost_reply"`
	// Truncated writes, then drops the connection half-way through the body.
	Truncated float64 `json:"truncated"`
	// HTML writes, then answers with a gateway's page: 502, 503, 504 or even 200.
	HTML float64 `json:"html"`

	// Reads lets the faults that make sense for a GET hit those too.
	Reads bool `json:"reads"`
	// LateBy is measured on the sandbox's clock; 0 means DefaultLateBy.
	LateBy time.Duration `json:"-"`
	// RetryAfter is what Throttle asks for, from 1 to 60 seconds; 0 means 1.
	RetryAfter time.Duration `json:"-"`

	// TokenExpiresAfter is how many more requests the token is good for; 0 means
	// any number. SetToken issues a fresh one, and SetFaults starts the count again.
	TokenExpiresAfter int `json:"token_expires_after"`
	// SwitchedOff answers every API request as an unknown route.
	SwitchedOff bool `json:"switched_off"`
}

// Switch is one probability of a Faults.
type Switch struct {
	Fault       Fault
	Probability *float64
	// Effect completes "the chance that a request ...".
	Effect string
}

// Switches lists the probabilities, in the order they are drawn.
func (f *Faults) Switches() []Switch {
	return []Switch{
		{FaultThrottle, &f.Throttle, "is answered 429"},
		{FaultBlocked, &f.Blocked, "is answered 403"},
		{FaultErrorBefore, &f.ErrorBefore, "is answered 500 and not applied"},
		{FaultDraft, &f.Draft, "to create a trainee crashes and leaves a draft"},
		{FaultHalfWithdrawal, &f.HalfWithdrawal, "to withdraw crashes before the state changes"},
		{FaultLateWrite, &f.LateWrite, "loses its connection and is applied later"},
		{FaultErrorAfter, &f.ErrorAfter, "is applied and answered 500"},
		{FaultLostReply, &f.LostReply, "is applied and loses its connection"},
		{FaultTruncated, &f.Truncated, "is applied and gets half its reply"},
		{FaultHTML, &f.HTML, "is applied and answered with an HTML page"},
	}
}

// Validate reports a switch that is out of range.
func (f *Faults) Validate() error {
	for _, s := range f.Switches() {
		if p := *s.Probability; !(p >= 0 && p <= 1) {
			return fmt.Errorf("fault %s is %v: give a probability from 0 to 1", s.Fault, p)
		}
	}
	if f.LateBy < 0 || f.RetryAfter < 0 || f.TokenExpiresAfter < 0 {
		return errors.New("a fault's delay or count cannot be negative")
	}
	return nil
}

// SetFaults replaces all the fault switches. Late writes on their way still land.
func (s *Server) SetFaults(f Faults) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setFaults(f)
}

func (s *Server) setFaults(f Faults) {
	s.faults.Faults = f
	s.gate.expiring, s.gate.usesLeft = f.TokenExpiresAfter > 0, f.TokenExpiresAfter
}

// FailNext queues faults, each for the next request that it can hit, ahead of
// any probability. They pass over reads unless Faults.Reads is set.
func (s *Server) FailNext(faults ...Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults.queue = append(s.faults.queue, faults...)
}

type faultState struct {
	Faults
	random *rand.Rand
	queue  []Fault
}

// draw returns the fault for a request, or "".
func (f *faultState) draw(route string, read bool) Fault {
	if read && !f.Reads {
		return ""
	}
	if len(f.queue) > 0 && f.queue[0].canHit(route, read) {
		next := f.queue[0]
		f.queue = f.queue[1:]
		return next
	}
	for _, s := range f.Switches() {
		if *s.Probability > 0 && s.Fault.canHit(route, read) && f.random.Float64() < *s.Probability {
			return s.Fault
		}
	}
	return ""
}

func (f Fault) canHit(route string, read bool) bool {
	switch f {
	case FaultDraft:
		return route == routeCreate
	case FaultHalfWithdrawal:
		return route == routeWithdraw
	case FaultLateWrite, FaultErrorAfter:
		return !read
	default:
		return true
	}
}

func (f *faultState) gatewayStatus() int {
	statuses := [...]int{http.StatusOK, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return statuses[f.random.IntN(len(statuses))]
}
