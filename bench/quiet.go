package main

import (
	"fmt"
	"os"
	"runtime"
	"time"
)

// awaitQuiet waits for what setting up has left running, such as a vacuum or a run's follow-up.
// It does not wait where there is no /proc.
func (b *bench) awaitQuiet() {
	const spell, patience = time.Second, 3 * time.Minute
	for began := time.Now(); !b.tiny && b.ctx.Err() == nil && time.Since(began) < patience; {
		before, err := idleSeconds()
		if err != nil {
			return
		}
		time.Sleep(spell)
		if get(idleSeconds())-before > 0.85*spell.Seconds()*float64(runtime.NumCPU()) {
			return
		}
	}
}

// idleSeconds is summed over all cores.
func idleSeconds() (idle float64, err error) {
	text, err := os.ReadFile("/proc/uptime")
	if err == nil {
		_, err = fmt.Sscan(string(text), new(float64), &idle)
	}
	return idle, err
}
