package app

import (
	"context"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

// Progress is how far a run has got.
type Progress struct {
	Stage record.Stage
	// Planned counts the subjects with changes, Pending those that it has yet to finish with, and
	// Unknown the writes in flight.
	Planned, Pending, Unknown int
}

// ProgressOf counts a run's progress.
func (a *App) ProgressOf(ctx context.Context, run *ledger.Run) (p Progress, err error) {
	p.Stage = run.Stage
	p.Planned, p.Pending, p.Unknown, err = a.Engine.Ledger.Progress(ctx, run.ID)
	return p, err
}

// Preparing says what a run is doing before it sends, and is empty once it has begun to.
func (p Progress) Preparing(register string) string {
	return map[record.Stage]string{
		"":                  "Starting",
		record.StageQueued:  "Waiting for another run to finish sending",
		record.StageSettle:  "Checking what an earlier run left in flight",
		record.StageExtract: "Reading the source",
		record.StageObserve: "Reading " + register,
		record.StagePlan:    "Planning",
	}[p.Stage]
}

// MakingSure reports whether all that is left is to learn what became of writes already sent.
func (p Progress) MakingSure() bool { return p.Pending > 0 && p.Unknown >= p.Pending }

// Pace estimates the time that a run has left, from what it has been shown of one spell of sending.
type Pace struct {
	// RateLimit is in requests a minute, and 0 for none.
	RateLimit int
	// began is the time of the first look, and atFirst how many subjects were pending then.
	began   time.Time
	atFirst int
}

// TimeLeft is 0 if there is nothing to go on yet.
func (p *Pace) TimeLeft(progress Progress, now time.Time) time.Duration {
	pending := progress.Pending
	if p.began.IsZero() || pending > p.atFirst {
		p.began, p.atFirst = now, pending
	}
	done, elapsed := p.atFirst-pending, now.Sub(p.began)
	var left time.Duration
	if done > 0 && pending > 0 && elapsed > 0 {
		left = max(elapsed*time.Duration(pending)/time.Duration(done), time.Second)
	}
	if p.RateLimit > 0 && progress.Planned > p.RateLimit && pending > 0 {
		// Each minute's allowance goes in a burst, so the pace so far says little.
		perMinute := p.RateLimit
		if elapsed > 2*time.Minute {
			perMinute = min(perMinute, max(1, int(float64(done)/elapsed.Minutes())))
		}
		left = now.Truncate(time.Minute).Add(time.Duration((pending+perMinute-1)/perMinute) * time.Minute).Sub(now)
	}
	return left.Round(time.Second)
}
