package sandbox

import (
	"slices"
	"sort"
	"time"
)

// timeline is the work that Register will do in the background, soonest first.
type timeline struct{ events []event }

type event struct {
	due time.Time
	run func(at time.Time)
}

// after schedules run, behind anything else due at the same moment. A negative
// delay, such as Never, schedules nothing.
func (l *timeline) after(from time.Time, delay time.Duration, run func(at time.Time)) {
	if delay < 0 {
		return
	}
	due := from.Add(delay)
	i := sort.Search(len(l.events), func(i int) bool { return l.events[i].due.After(due) })
	l.events = slices.Insert(l.events, i, event{due, run})
}

// runUntil gives each event the time it was due, not the time it was noticed,
// so the result does not depend on how often anyone looks.
func (l *timeline) runUntil(now time.Time) {
	for len(l.events) > 0 && !l.events[0].due.After(now) {
		next := l.events[0]
		l.events[0] = event{}
		l.events = l.events[1:]
		next.run(next.due)
	}
}
