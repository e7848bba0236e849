package record

import (
	"slices"
	"testing"
	"time"
)

func TestAPeriodStaysOpenUntilItsSignOff(t *testing.T) {
	for moment, want := range map[string][]Period{
		"2027-02-28T23:59:00Z": {2025, 2026, 2027},
		"2027-03-01T00:00:00Z": {2026, 2027},
		"2027-07-31T22:59:00Z": {2026, 2027},
		"2027-07-31T23:00:00Z": {2026, 2027, 2028}, // midnight in London
		"2028-02-29T12:00:00Z": {2026, 2027, 2028},
	} {
		now, err := time.Parse(time.RFC3339, moment)
		if got := (Calendar{MonthsToSignOff: 7}).Schedulable(now); err != nil || !slices.Equal(got, want) {
			t.Errorf("at %s the periods are %v, want %v (%v)", moment, got, want, err)
		}
	}
}

func TestThePeriodChangesAtMidnightInLondonWhereverTheMachineIs(t *testing.T) {
	for moment, want := range map[string]Period{
		"2027-07-31T22:59:00Z": 2026, "2027-07-31T23:00:00Z": 2027,
		"2027-08-01T06:00:00+08:00": 2026, "2027-07-31T20:00:00-04:00": 2027,
	} {
		now, err := time.Parse(time.RFC3339, moment)
		if got := PeriodOf(now); err != nil || got != want {
			t.Errorf("at %s the period is %s, want %s (%v)", moment, got, want, err)
		}
	}
}
