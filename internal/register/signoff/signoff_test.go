package signoff

import (
	"testing"

	"github.com/lodge/lodge/internal/record"
)

func TestDates(t *testing.T) {
	t.Parallel()
	// 1 October was a Wednesday in 2025 and a Thursday in 2026, and 2028 is a leap year.
	for period, want := range map[record.Period][3]string{
		2025: {"2025-10-08", "2025-10-31", "2027-02-28"},
		2026: {"2026-10-14", "2026-10-31", "2028-02-29"},
	} {
		deadlines := Deadlines(period)
		if got := [3]string{day(CensusDay(period)), day(deadlines[0].Due), day(deadlines[1].Due)}; got != want {
			t.Errorf("%s: census day and deadlines are %v, want %v", period, got, want)
		}
	}
}

func TestWhoIsCounted(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		start string
		outcomes
		census, performance standing
	}{
		"starts on census day":             {"2026-10-14", outcomes{}, training, training},
		"starts the day after":             {"2026-10-15", outcomes{}, "", training},
		"starts next period":               {"2027-08-01", outcomes{}, "", ""},
		"is in their second year":          {"2025-09-01", outcomes{}, "", training},
		"was awarded last period":          {"2025-09-01", outcomes{awarded: "2026-07-31"}, "", ""},
		"withdraws on census day":          {"2026-09-01", outcomes{withdrawn: "2026-10-14"}, "", withdrawn},
		"withdraws the day after":          {"2026-09-01", outcomes{withdrawn: "2026-10-15"}, training, withdrawn},
		"is away on census day":            {"2026-09-01", outcomes{deferred: "2026-10-01", returned: "2027-01-04"}, "", training},
		"is back by census day":            {"2026-09-01", outcomes{deferred: "2026-09-10", returned: "2026-10-14"}, training, training},
		"defers, and withdraws next year":  {"2026-09-01", outcomes{deferred: "2027-03-01", withdrawn: "2027-08-01"}, training, deferred},
		"is awarded on the last day":       {"2026-09-01", outcomes{awarded: "2027-07-31"}, training, awarded},
		"is awarded after the period ends": {"2026-09-01", outcomes{awarded: "2027-08-01"}, training, training},
	} {
		v := &view{start: c.start, outcomes: c.outcomes}
		if census, performance := atCensus(2026)(v), atEnd(2026)(v); census != c.census || performance != c.performance {
			t.Errorf("one who %s: counted as %q and %q, want %q and %q", name, census, performance, c.census, c.performance)
		}
	}
}
