// Package provider is the return that a council makes to an ISPP aggregator: its childcare (ECD)
// and family-service (FSD) records, each uploaded as a whole document.
package provider

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

// Name is the return's name in settings, output and the ledger.
const Name = "ispp"

// Return is the ISPP return for one council.
type Return struct {
	inForce atomic.Pointer[inForce]
	client  *http.Client
}

// inForce is the settings that a return is working by.
type inForce struct {
	config.ISPP
	account, digest string
}

// New returns the return for validated settings.
func New(settings config.ISPP) (*Return, error) {
	first, err := takeUp(settings)
	if err != nil {
		return nil, err
	}
	r := &Return{client: newClient()}
	r.inForce.Store(first)
	return r, nil
}

func takeUp(settings config.ISPP) (*inForce, error) {
	if _, err := loadTables(context.Background(), settings.Source); err != nil {
		return nil, err
	}
	digest, err := settings.PlanDigest()
	// The aggregator keeps each account's records apart, so another account holds none of what was submitted.
	return &inForce{settings, strings.ToLower(settings.Username) + "@" + config.HostOf(settings.URL), digest}, err
}

// Reload implements engine.Return.
func (r *Return) Reload() (digest string, err error) {
	old := r.inForce.Load()
	if !old.File.Changed() {
		return old.digest, nil
	}
	loaded, err := config.Load(old.File.Path)
	if err != nil {
		return "", err
	}
	next, err := takeUp(loaded.ISPP)
	if err != nil {
		return "", err
	}
	if next.account != old.account || next.Institution != old.Institution {
		return "", fmt.Errorf("%s now names another institution, aggregator or account; restart `lodge serve` or `lodge worker`", old.File.Path)
	}
	r.inForce.Store(next)
	return next.digest, nil
}

// Settings implements engine.Return.
func (r *Return) Settings() engine.Settings {
	s := r.inForce.Load()
	return engine.Settings{Name: Name, Host: s.account, Timeout: s.Timeout, Settle: s.Settle, Repeatable: true, Calendar: record.Calendar{Periodless: true}}
}

// Schema implements engine.Return.
func (*Return) Schema() record.Schema { return schema }

// Title implements engine.Return.
func (*Return) Title(r *record.Record) string { return titleOf(r.Values) }

// Files implements engine.Return. It leaves out what may rightly go unchanged for months: documents,
// Ofsted's file and its enhancements.
func (r *Return) Files(record.Period) []string {
	s := &r.inForce.Load().Source
	return slices.DeleteFunc([]string{s.Childcare.File, s.Services.File}, func(path string) bool { return path == "" })
}

// Extract implements engine.Return.
func (r *Return) Extract(ctx context.Context, _ record.Period) (record.Extract, error) {
	return readSource(ctx, r.inForce.Load().Source)
}

// Validate implements engine.Return. It gives each valid record its document.
func (r *Return) Validate(extract *record.Extract, _ []byte) error {
	settings := &r.inForce.Load().ISPP
	for i := range extract.Records {
		complete(&extract.Records[i], settings)
	}
	return nil
}

// Resolve implements engine.Return. Nobody edits a council's records at the aggregator, so there are no sides to take.
func (*Return) Resolve(*record.Subject, record.Period, record.Resolution) ([]record.Version, []record.Difference) {
	return nil, nil
}

// Connect implements engine.Return.
func (r *Return) Connect(budget engine.Budget) (engine.Session, error) {
	settings := &r.inForce.Load().ISPP
	password, err := settings.Password()
	if err != nil {
		return nil, &engine.Stop{Kind: engine.Pause, Code: CodeNoPassword, Message: err.Error()}
	}
	return &session{settings: settings, password: password, client: r.client, budget: budget}, nil
}
