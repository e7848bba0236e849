package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/submit"
)

// A session uploads as one council. The submission interface has no way to read, so nor has this.
type session struct {
	settings      *config.ISPP
	password      string
	client        *http.Client
	budget        engine.Budget
	reads, writes atomic.Int64
}

// Changes implements submit.Register.
func (*session) Changes(subject *record.Subject, _ record.Period) []record.Change {
	return changesOf(subject)
}

// Read implements submit.Register. An upload replaces the whole record, so rests on nothing that is there.
func (*session) Read(context.Context, string) (*record.Remote, error) { return nil, nil }

// ReadBack implements submit.Register.
func (*session) ReadBack(context.Context, []submit.Doubt, map[string]string) ([]submit.Outcome, error) {
	return nil, errors.New("an upload is repeated, and never read back")
}

// Reference implements engine.Session.
func (*session) Reference(context.Context) ([]byte, error) { return nil, nil }

// Observe implements engine.Session.
func (*session) Observe(context.Context, *record.Situation) ([]*record.Remote, error) {
	return nil, nil
}

// Requests implements engine.Session.
func (s *session) Requests() (reads, writes int) { return int(s.reads.Load()), int(s.writes.Load()) }

// Probe implements engine.Session. It uploads nothing at all, which the aggregator finds invalid only once it has accepted the password.
func (s *session) Probe(ctx context.Context) engine.Probe {
	ctx, cancel := context.WithTimeout(ctx, s.settings.Timeout)
	defer cancel()
	r, _, err := s.post(ctx, upload{}, &s.reads)
	if err != nil {
		return engine.Probe{VersionErr: s.outage(err.Error())}
	}
	switch stop := s.stopFor(r); {
	case stop != nil && stop.Code == CodeUnauthorized:
		return engine.Probe{TokenErr: stop}
	case stop != nil:
		return engine.Probe{VersionErr: stop}
	case r.Status != statusInvalid:
		return engine.Probe{VersionErr: s.notAggregator(r)}
	}
	return engine.Probe{Version: fmt.Sprintf("%s takes uploads by %s", s.settings.URL, map[bool]string{true: "SOAP", false: "REST"}[s.settings.SOAP])}
}
