package activities

import (
	"context"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// Night is one firing of a schedule.
type Night struct {
	Period record.Period `json:"period,omitzero"`
	// Due is when it should have fired, which may be long before a worker hears of it.
	Due time.Time `json:"due"`
}

// Started is the run that a night had. Code says why, if it failed before it could begin.
type Started struct {
	Run  string      `json:"run"`
	Code record.Code `json:"code,omitempty"`
}

// Scheduled is the activity of a schedule's workflow.
type Scheduled struct {
	// Start must be safe to repeat.
	Start func(context.Context, Night) (Started, error)
}

// StartRun starts the night's run, and does not wait for it.
func (s *Scheduled) StartRun(ctx context.Context, night Night) (Started, error) {
	ctx, stop := keepAlive(ctx)
	defer stop()
	started, err := s.Start(ctx, night)
	return started, withoutText(ctx, err)
}
