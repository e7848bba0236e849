// Package engine is a run's steps, without Temporal. Each step takes a run's ID, keeps what it
// learns in the ledger, and is safe to repeat, even at the same time as itself.
package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
	"github.com/lodge/lodge/internal/submit"
)

// Return is one kind of submission to one register: all that the engine does not know.
type Return interface {
	Settings() Settings
	// Reload takes up any change to the settings' file, since a worker may be up for years. It returns
	// a digest of the settings that shape a plan. After an error the old ones stay in force.
	Reload() (digest string, err error)
	Schema() record.Schema
	// Title names a record for people, or is empty if its SID says enough.
	Title(r *record.Record) string

	// Files lists the files that Extract reads.
	Files(period record.Period) []string
	// Extract reads the source as one snapshot.
	Extract(ctx context.Context, period record.Period) (record.Extract, error)
	// Validate adds problems to an extract, given the register's code lists or nil.
	Validate(extract *record.Extract, reference []byte) error
	// Normalise tidies a value that a person has typed, as Extract would a cell.
	Normalise(entity record.Entity, field, text string) (string, error)
	// Plan and Resolve are pure.
	Plan(situation *record.Situation) record.Plan
	Resolve(subject *record.Subject, period record.Period, resolution record.Resolution) ([]record.Version, []record.Difference)

	// Connect reads the credentials afresh. It makes no request.
	Connect(budget Budget) (Session, error)
}

// Settings are a return's name, and how its register is to be treated.
type Settings struct {
	Name string
	// Host is the register's host and port, after the account if submitted data belongs to that.
	Host string
	// RateLimit is in requests a minute, and 0 for none.
	RateLimit int
	// Timeout bounds a request. Settle is how long after that a write may still land.
	Timeout, Settle time.Duration
	// Repeatable is set if a write does no harm a second time. The session is then never asked to read back.
	Repeatable bool
	Calendar   record.Calendar
	// TokenExpires is zero if it is not known.
	TokenExpires time.Time

	// AwaitedFact is what the register gives each root in its own time, and CollectEvery how often to ask for it.
	AwaitedFact  string
	CollectEvery time.Duration
	// WriteBack's parameters are the SID, the root's facts, and its ID under RootIDName.
	WriteBack  source.WriteBack
	RootIDName string
}

// Session is a return's dealings with its register for one step.
type Session interface {
	submit.Register
	// Probe tests the credentials and the API's version.
	Probe(ctx context.Context) Probe
	// Reference reads the register's code lists.
	Reference(ctx context.Context) ([]byte, error)
	// Observe reads every root that the situation's subjects could be, linked or not.
	Observe(ctx context.Context, situation *record.Situation) ([]*record.Remote, error)
	// Requests counts the requests made so far.
	Requests() (reads, writes int)
}

// Probe is the result of testing a connection. An error in one part leaves the other untested.
type Probe struct {
	TokenErr, VersionErr error
	// Version describes the API that answered.
	Version string
}

// Budget is the rate limit, as a session sees it.
type Budget interface {
	// Take waits until one request may be made.
	Take(ctx context.Context) error
	// Block holds back every request for a time.
	Block(ctx context.Context, wait time.Duration)
}

// Stop is an error that says why a run cannot go on. Its code may be logged. Its message may
// name people, so it goes only to the ledger and the person at the terminal.
type Stop struct {
	Kind    StopKind
	Code    record.Code
	Message string
}

func (s *Stop) Error() string { return s.Message }

// StopKind says what can get a run going again.
type StopKind int

const (
	// Outage may pass by itself. The run pauses only if it lasts.
	Outage StopKind = iota
	// Pause needs a person to put something right, and then retry.
	Pause
	// Failure needs a new run.
	Failure
)

// RequestError reports a request that makes no sense for the run or record that it names.
type RequestError string

func (e RequestError) Error() string { return string(e) }

// RequestErrorf formats a RequestError.
func RequestErrorf(format string, args ...any) error {
	return RequestError(fmt.Sprintf(format, args...))
}

// Why the engine itself stops a run.
const (
	CodeSource     record.Code = "source_unreadable"
	CodeUnknownSID record.Code = "unknown_sid"
	// CodeOutage is also the code of an error that nothing foresaw.
	CodeOutage record.Code = "outage"
)

// Engine runs one return for one institution.
type Engine struct {
	Return Return
	Ledger *ledger.Ledger
	budget *ledger.Budget
	// started is when this process took up the return.
	started time.Time
}

// New returns the engine for a return and its ledger.
func New(r Return, l *ledger.Ledger) *Engine {
	return &Engine{Return: r, Ledger: l, budget: l.Budget(r.Settings().RateLimit), started: time.Now()}
}

// Connect opens a session that draws on the shared rate limit.
func (e *Engine) Connect() (Session, error) {
	_, _ = e.Return.Reload() // a file that is being edited need not stop a run that has its plan
	return e.Return.Connect(e.budget)
}

// ScopeOf names the ledger of an institution's return.
func ScopeOf(institution string, r Return) ledger.Scope {
	settings := r.Settings()
	return ledger.Scope{Institution: institution, Return: settings.Name, Host: settings.Host, Root: r.Schema().Root()}
}
