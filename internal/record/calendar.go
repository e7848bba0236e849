package record

import (
	"fmt"
	"slices"
	"time"
)

// Calendar says how long a return's periods stay open.
type Calendar struct {
	// MonthsToSignOff is how long after its last day a period's data can still matter. It is under a year.
	MonthsToSignOff int
	// Periodless is set if the return has only NoPeriod, which neither opens nor closes.
	Periodless bool
}

// Current is the period that a time is in.
func (c Calendar) Current(now time.Time) Period {
	if c.Periodless {
		return NoPeriod
	}
	return PeriodOf(now)
}

// Opens is the first moment of the period in London.
func (c Calendar) Opens(p Period) time.Time {
	if c.Periodless {
		return time.Time{}
	}
	return time.Date(int(p), time.August, 1, 0, 0, 0, 0, London)
}

// Closes is the last second before the period's sign-off is over.
func (c Calendar) Closes(p Period) time.Time {
	if c.Periodless {
		return time.Time{}
	}
	return c.Opens(p).AddDate(1, c.MonthsToSignOff, 0).Add(-time.Second)
}

// Schedulable lists the periods that are open, and the next.
func (c Calendar) Schedulable(now time.Time) []Period {
	current := c.Current(now)
	if c.Periodless {
		return []Period{current}
	}
	return slices.DeleteFunc([]Period{current - 1, current, current + 1}, func(p Period) bool { return now.After(c.Closes(p)) })
}

// CheckSchedulable says why a period cannot have a schedule, if it cannot.
func (c Calendar) CheckSchedulable(p Period, now time.Time) error {
	if periods := c.Schedulable(now); !slices.Contains(periods, p) {
		return fmt.Errorf("only the open periods and the next, which are %v, can have a schedule; `lodge run --period %s` runs it once", periods, p)
	}
	return nil
}
