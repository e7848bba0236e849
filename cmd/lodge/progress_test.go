package main

import (
	"testing"
	"time"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
)

func TestProgressShowsTheTimeLeft(t *testing.T) {
	start := time.Date(2026, time.October, 1, 9, 0, 10, 0, time.UTC)
	for name, c := range map[string]struct {
		rateLimit, pending, unknown int
		want                        string
	}{
		"by the pace so far":           {0, 300, 0, "[######..................] 100/400 trainees, about 15s left"},
		"by whole minutes of a limit":  {100, 300, 0, "[######..................] 100/400 trainees, about 2m45s left"},
		"or that it waits to be sure":  {100, 2, 2, "[#######################.] 398/400 trainees, making sure of 2"},
		"or nothing, once all is sent": {100, 0, 0, "[########################] 400/400 trainees"},
	} {
		bar := &progressBar{wording: &record.Wording{Subjects: "trainees"}, pace: app.Pace{RateLimit: c.rateLimit}}
		bar.line(app.Progress{Stage: record.StageSubmit, Planned: 400, Pending: 400}, start)
		got := bar.line(app.Progress{Stage: record.StageSubmit, Planned: 400, Pending: c.pending, Unknown: c.unknown}, start.Add(5*time.Second))
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
