package register

import (
	"context"
	"fmt"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/register/fields"
)

// inForce is the settings that a return is working by.
type inForce struct {
	config.Register
	host, digest string
}

func takeUp(settings config.Register) (*inForce, error) {
	if err := fields.CheckMappings(context.Background(), settings.Source); err != nil {
		return nil, err
	}
	digest, err := settings.PlanDigest()
	return &inForce{settings, config.HostOf(settings.URL), digest}, err
}

func (r *Return) settings() *inForce { return r.inForce.Load() }

// Reload implements engine.Return.
func (r *Return) Reload() (digest string, err error) {
	old := r.settings()
	if !old.File.Changed() {
		return old.digest, nil
	}
	loaded, err := config.Load(old.File.Path)
	if err != nil {
		return "", err
	}
	next, err := takeUp(loaded.Register)
	if err != nil {
		return "", err
	}
	// The ledger was opened for one institution and host.
	if next.host != old.host || next.Institution != old.Institution {
		return "", fmt.Errorf("%s now names another institution or Register; restart `lodge serve` or `lodge worker`", old.File.Path)
	}
	next.RateLimit = old.RateLimit // which the engine's budget was made with
	r.inForce.Store(next)
	return next.digest, nil
}
