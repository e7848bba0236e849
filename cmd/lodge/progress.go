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

// A progressBar shows a run's progress on standard error.
type progressBar struct {
	w        io.Writer
	terminal bool
	wording  *record.Wording
	pace     app.Pace
	// drawn is when a line was last written.
	drawn time.Time
}

func newProgressBar(w io.Writer, rateLimit int, wording *record.Wording) *progressBar {
	return &progressBar{w: w, wording: wording, terminal: isTerminal(w), pace: app.Pace{RateLimit: rateLimit}, drawn: time.Now()}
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
	if doing := progress.Preparing(b.wording.Register); doing != "" {
		return doing + "..."
	}
	if progress.Planned == 0 {
		return "Finishing..."
	}
	done := progress.Planned - progress.Pending
	filled := barWidth * done / progress.Planned
	line := fmt.Sprintf("[%s%s] %d/%d %s", strings.Repeat("#", filled), strings.Repeat(".", barWidth-filled), done, progress.Planned, b.wording.Subjects)
	if progress.MakingSure() {
		return fmt.Sprintf("%s, making sure of %d", line, progress.Unknown)
	}
	if left := b.pace.TimeLeft(progress, now); left > 0 {
		line += fmt.Sprintf(", about %s left", left)
	}
	return line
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
