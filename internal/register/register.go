// Package register is the return to DfE's Register of trainee teachers, API v2026.1.
package register

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/register/rules"
)

// Name is the return's name in settings, output and the ledger.
const Name = "register"

// CodeCodesUnchecked is the notice on an offline plan made before Register has ever been read.
const CodeCodesUnchecked record.Code = "codes_unchecked"

// Return is the Register return for one institution.
type Return struct {
	// Now is the clock by which dates are checked and reports are made.
	Now func() time.Time

	inForce   atomic.Pointer[inForce]
	transport http.RoundTripper
	codes     codeCache
}

// New returns the return for validated settings.
func New(settings config.Register) (*Return, error) {
	first, err := takeUp(settings)
	if err != nil {
		return nil, err
	}
	r := &Return{Now: time.Now, transport: newTransport()}
	r.inForce.Store(first)
	return r, nil
}

// Settings implements engine.Return.
func (r *Return) Settings() engine.Settings {
	s := r.settings()
	return engine.Settings{
		Name: Name, Host: s.host, RateLimit: s.RateLimit, Timeout: s.Timeout, Settle: s.Settle, TokenExpires: s.TokenExpires,
		// The performance profiles are signed off by the end of February.
		Calendar:    record.Calendar{MonthsToSignOff: 7},
		AwaitedFact: plan.FactTRN, CollectEvery: s.TRNPoll, WriteBack: s.WriteBack, RootIDName: "trainee_id",
	}
}

// Schema implements engine.Return.
func (*Return) Schema() record.Schema { return fields.Schema }

// Title implements engine.Return.
func (*Return) Title(r *record.Record) string {
	switch r.Entity {
	case fields.Student:
		return strings.TrimSpace(r.Values["first_names"] + " " + r.Values["last_name"])
	case fields.Degree:
		return string(r.Key)
	case fields.Placement:
		key := fields.Schema.Table(fields.Placement).KeyValues(r.Key)
		title := key["name"]
		if urn := key["urn"]; urn != "" && title != "" {
			title += " (" + urn + ")"
		} else if urn != "" {
			title = "URN " + urn
		}
		if start := key["start_date"]; start != "" {
			title += " from " + start
		}
		return strings.TrimSpace(title)
	}
	return ""
}

// Files implements engine.Return.
func (r *Return) Files(period record.Period) []string {
	s := &r.settings().Source
	return slices.DeleteFunc([]string{s.Trainees.Path(period), s.Degrees.Path(period), s.Placements.Path(period)}, func(path string) bool { return path == "" })
}

// Extract implements engine.Return.
func (r *Return) Extract(ctx context.Context, period record.Period) (record.Extract, error) {
	return fields.Extract(ctx, r.settings().Source, period)
}

// ExtractInParts implements engine.Divider.
func (r *Return) ExtractInParts(ctx context.Context, period record.Period) (record.Extract, []func() []record.Record, error) {
	return fields.ExtractInParts(ctx, r.settings().Source, period)
}

// Validate implements engine.Return.
func (r *Return) Validate(extract *record.Extract, reference []byte) (err error) {
	checker := rules.Checker{Now: r.Now()}
	if reference == nil {
		extract.Notices = append(extract.Notices, record.Problem{
			Code: CodeCodesUnchecked, Severity: record.SeverityWarning,
			Message: "Codes were not checked, as Lodge has not yet read Register's lists. Plan once without --offline to fetch them.",
		})
	} else if checker.Codes, err = r.codes.parse(reference); err != nil {
		return fmt.Errorf("read Register's code lists: %w", err)
	}
	fields.Validate(extract.Records, checker)
	unknown, err := fields.UnknownTargets(context.Background(), r.settings().Source, checker.Codes)
	extract.Notices = append(extract.Notices, unknown...)
	return err
}

// Normalise implements engine.Return.
func (*Return) Normalise(entity record.Entity, field, text string) (string, error) {
	return fields.Normalise(entity, field, text)
}

// Plan implements engine.Return.
func (r *Return) Plan(situation *record.Situation) record.Plan {
	return plan.Run(situation, plan.MassDelete(r.settings().MassDelete))
}

// Resolve implements engine.Return.
func (*Return) Resolve(subject *record.Subject, period record.Period, resolution record.Resolution) ([]record.Version, []record.Difference) {
	return plan.Resolve(subject, period, resolution)
}

// Connect implements engine.Return.
func (r *Return) Connect(budget engine.Budget) (engine.Session, error) {
	token, err := r.settings().Token()
	if err != nil {
		return nil, &engine.Stop{Kind: engine.Pause, Code: CodeNoToken, Message: err.Error()}
	}
	return &session{newClient(r.settings().URL, token, r.settings().Timeout, r.transport, budget), &r.codes}, nil
}

// A session is the engine's view of a client.
type session struct {
	*client
	codes *codeCache
}

func (*session) Changes(subject *record.Subject, period record.Period) []record.Change {
	return plan.Changes(subject, period)
}
