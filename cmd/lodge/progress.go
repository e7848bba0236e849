package main

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/record"
)

const (
	barWidth = 24
	// logInterval spaces progress lines when they go to a file and not a terminal.
	logInterval = 15 * time.Second
)

var stageLabels = map[record.Stage]string{
	"":                  "Starting",
	record.StageQueued:  "Waiting for another run to finish sending",
	record.StageSettle:  "Checking what an earlier run left in flight",
	record.StageExtract: "Reading the source",
	record.StageObserve: "Reading Register",
	record.StagePlan:    "Planning",
}

// A progressBar shows a run's progress on standard error.
type progressBar struct {
	w        io.Writer
	terminal bool
	// rateLimit is in requests a minute, and 0 for none.
	rateLimit int
	total     int
	// began is when sending started, and drawn when a line was last written.
	began, drawn time.Time
}

func newProgressBar(w io.Writer, rateLimit int) *progressBar {
	return &progressBar{w: w, terminal: isTerminal(w), rateLimit: rateLimit, drawn: time.Now()}
}

func (b *progressBar) show(progress app.Progress) {
	line := b.line(progress, time.Now())
	if b.terminal {
		b.write("\r\x1b[K" + line)
	} else if time.Since(b.drawn) >= logInterval {
		b.write(line + "\n")
	}
}

func (b *progressBar) line(progress app.Progress, now time.Time) string {
	if label, ok := stageLabels[progress.Stage]; ok {
		return label + "..."
	}
	if b.total == 0 {
		b.began = now
	}
	b.total = max(b.total, progress.Planned, progress.Pending)
	if b.total == 0 {
		return "Finishing..."
	}
	done := b.total - progress.Pending
	filled := barWidth * done / b.total
	line := fmt.Sprintf("[%s%s] %d/%d students", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), done, b.total)
	if progress.Pending > 0 && progress.Unknown >= progress.Pending {
		return fmt.Sprintf("%s, making sure of %d", line, progress.Unknown)
	}
	if left := b.timeLeft(done, progress.Pending, now); left > 0 {
		line += fmt.Sprintf(", about %s left", left)
	}
	return line
}

// timeLeft is 0 if there is nothing to go on yet.
func (b *progressBar) timeLeft(done, pending int, now time.Time) time.Duration {
	elapsed := now.Sub(b.began)
	var left time.Duration
	if done > 0 && pending > 0 && elapsed > 0 {
		left = max(elapsed*time.Duration(pending)/time.Duration(done), time.Second)
	}
	if b.rateLimit > 0 && b.total > b.rateLimit && pending > 0 {
		// Each minute's allowance goes in a burst, so the pace so far says little.
		perMinute := b.rateLimit
		if elapsed > 2*time.Minute {
			perMinute = min(perMinute, max(1, int(float64(done)/elapsed.Minutes())))
		}
		left = now.Truncate(time.Minute).Add(time.Duration((pending+perMinute-1)/perMinute) * time.Minute).Sub(now)
	}
	return left.Round(time.Second)
}

func (b *progressBar) clear() {
	if b.terminal {
		b.write("\r\x1b[K")
	}
}

func (b *progressBar) write(text string) {
	b.drawn = time.Now()
	_, _ = io.WriteString(b.w, text) // progress that cannot be shown is no reason to stop
}
