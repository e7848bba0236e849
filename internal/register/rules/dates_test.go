package rules

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	t.Parallel()
	for want, texts := range map[string][]string{
		"2026-09-01T00:00:00Z":         {"2026-09-01", " 2026-09-01 ", "20260901", "2026-09", "2026-244", "2026244", "2026-W36-2", "2026W362"},
		"2026-09-01T23:30:00Z":         {"2026-09-01T23:30", "2026-09-01t23:30:00z", "20260901T233000Z"},
		"2026-09-01T23:30:05.25-05:30": {"2026-09-01T23:30:05.250-05:30", "2026-09-01T23:30:05,25-0530"},
		"2024-02-29T00:00:00Z":         {"2024-02-29"},
		"unreadable": {
			"", "2026", "01/09/2026", "2026-9-1", "2026-02-29", "2026-13-01", "2026-00-10", "2026-366", "2025-W53-1",
			"2026-09-01 10:00", "2026-09-01T", "2026-09-01T25:00", "2026-09-01x",
		},
	} {
		for _, text := range texts {
			got := "unreadable"
			if parsed, ok := ParseTime(text); ok {
				got = parsed.Format(time.RFC3339Nano)
			}
			same(t, text, got, want)
		}
	}
}

func TestStartCycle(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		own, course string
		want        int
	}{
		"first day":          {"", "2026-08-01", 2026},
		"last day":           {"", "2026-07-31T23:30:00-05:00", 2025},
		"own date wins":      {"2026-07-31", "2026-09-01", 2025},
		"even if unreadable": {"soon", "2026-09-01", 0},
		"neither":            {"", "", 0},
	} {
		got, ok := StartCycle(Values{"trainee_start_date": c.own, "itt_start_date": c.course})
		same(t, name, got, c.want)
		same(t, name, ok, c.want != 0)
	}
}

func TestYearsAgoFromALeapDay(t *testing.T) {
	t.Parallel()
	leapDay := time.Date(2028, time.February, 29, 12, 0, 0, 0, time.UTC)
	same(t, "ten years", yearsAgo(leapDay, 10).Format(time.DateOnly), "2018-02-28")
	same(t, "sixteen years", yearsAgo(leapDay, 16).Format(time.DateOnly), "2012-02-29")
}
