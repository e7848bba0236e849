// Package sandbox stands in for Register's API (v2026.1), in memory. It keeps
// Register's oddities, since a client that is only right against a tidier
// service is wrong, and it can fail on request in the ways a network does.
//
// It starts no goroutines. Whatever Register does in the background happens
// here when the next request or inspection finds that it is due.
package sandbox

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

const (
	// APIVersion is the only version served.
	APIVersion = "v2026.1"
	// BasePath is where the API lives on a Server.
	BasePath = "/api/" + APIVersion
	// ProviderUKPRN identifies the one provider that a Server has.
	ProviderUKPRN = "10000000"

	// Never, as a delay, means that the thing does not happen by itself.
	Never time.Duration = -1
)

// Options configure a Server. Only Token is needed.
type Options struct {
	// Token is the one bearer token accepted. With none, every request that
	// needs one is refused.
	Token string

	// RateLimit is the requests allowed from one address in each clock minute,
	// and EdgeLimit in each five minutes. 0 means no limit. Register allows 100,
	// and 1000 at its edge.
	RateLimit, EdgeLimit int

	// TRNRequestAfter is how long a new trainee's TRN request waits in Register's
	// queue. A deferral made meanwhile is undone when it runs. With 0 it runs at once.
	TRNRequestAfter time.Duration
	// TRNAfter is how long a TRN takes to arrive once requested, and AwardAfter
	// how long a recommendation takes to become an award. With 0 it is there for
	// the next request. Either may be Never.
	TRNAfter, AwardAfter time.Duration

	// Codes, Schools and Partners are what Register knows; nil means the built-in
	// set. Every school is a partner too.
	Codes    *rules.CodeLists
	Schools  []School
	Partners []Partner

	// Now is the clock; nil means time.Now. It must not call the Server.
	Now func() time.Time
	// Seed fixes the IDs, the TRNs and which requests meet a fault. 0 picks one at random.
	Seed uint64
	// Faults are the fault switches to start with.
	Faults Faults
}

// Server is a Register: an http.Handler for the API under BasePath, and for the
// sandbox's own controls under /_sandbox. It is safe for concurrent use.
type Server struct {
	opts      Options
	directory directory

	// mu guards all below. It does not make duplicate checks safe: see call.visible.
	mu       sync.Mutex
	skew     time.Duration
	timeline timeline
	store    store
	gate     gate
	faults   faultState
	log      requestLog
}

// New returns an empty Register.
func New(opts Options) *Server {
	if opts.Codes == nil {
		opts.Codes = rules.BuiltinCodeLists()
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Seed == 0 {
		opts.Seed = rand.Uint64()
	}
	s := &Server{
		opts:      opts,
		directory: newDirectory(opts.Schools, opts.Partners),
		// Separate streams, so that switching a fault on does not change the IDs.
		store:  newStore(rand.New(rand.NewPCG(opts.Seed, 1))),
		faults: faultState{random: rand.New(rand.NewPCG(opts.Seed, 2))},
		gate: gate{
			token:       opts.Token,
			application: window{limit: opts.RateLimit, length: time.Minute},
			edge:        window{limit: opts.EdgeLimit, length: 5 * time.Minute},
		},
	}
	s.setFaults(opts.Faults)
	return s
}

// lock takes mu, brings the background work up to date and returns the time.
func (s *Server) lock() time.Time {
	s.mu.Lock()
	now := s.opts.Now().Add(s.skew).UTC()
	s.timeline.runUntil(now)
	return now
}

// Now returns the time on the sandbox's clock.
func (s *Server) Now() time.Time {
	defer s.mu.Unlock()
	return s.lock()
}

// SetClock moves the sandbox's clock to t, from where it follows Options.Now.
// Going back undoes nothing.
func (s *Server) SetClock(t time.Time) {
	now := s.lock()
	defer s.mu.Unlock()
	s.skew += t.Sub(now)
}

func (s *Server) checker(now time.Time) rules.Checker {
	return rules.Checker{
		Codes:             s.opts.Codes,
		Now:               now,
		KnownSchool:       func(urn string) bool { return s.directory.schools[urn] != nil },
		KnownPartnerURN:   func(urn string) bool { return s.directory.partnerByURN(urn) != Partner{} },
		KnownPartnerUKPRN: func(ukprn string) bool { return s.directory.partnerByUKPRN(ukprn) != Partner{} },
	}
}
