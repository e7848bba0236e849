package embedded

import (
	"context"
	"errors"
	"time"
)

const (
	keepInterval = 50 * time.Millisecond
	// keepIntervalLimit caps the back-off between hosts that keep failing.
	keepIntervalLimit = 10 * time.Second
)

// keep replaces the host whenever it goes, until ctx ends.
func (s *Stack) keep(ctx context.Context, joined State) {
	log := s.options.Logger
	hostPID := joined.HostPID
	backoff := keepInterval
	for pause(ctx, keepInterval) == nil {
		state, ready, err := s.tend()
		switch {
		case errors.Is(err, errDeleted):
			log.Error("the embedded stack has stopped", "error", err)
			return
		case err != nil:
			log.Error("the embedded stack did not restart", "error", err)
			backoff = min(2*backoff, keepIntervalLimit)
			_ = pause(ctx, backoff) // the loop's own pause sees a cancellation
		case ready && state.HostPID != hostPID:
			hostPID, backoff = state.HostPID, keepInterval
			if state.PostgresPort != joined.PostgresPort || s.options.Temporal && state.TemporalPort != joined.TemporalPort {
				log.Error("another program took the embedded stack's port while it restarted: start this command again")
			} else {
				log.Warn("the embedded stack stopped and has been restarted")
			}
		}
	}
}
