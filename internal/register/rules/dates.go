package rules

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// The academic cycles that exist in Register, by start year.
const (
	FirstCycle = 2015
	LastCycle  = 2030
)

// CycleOf returns the start year of the academic cycle, 1 August to 31 July,
// that contains date.
func CycleOf(date time.Time) int {
	year, month, _ := date.Date()
	if month < time.August {
		return year - 1
	}
	return year
}

// StartCycle returns the cycle under which Register lists a trainee: that of
// trainee_start_date or, if it is blank, of itt_start_date. It is false when
// that date is blank or unreadable.
func StartCycle(trainee Values) (int, bool) {
	date, ok := ParseDate(startDate(trainee))
	if !ok {
		return 0, false
	}
	return CycleOf(date), true
}

func startDate(trainee Values) string {
	if s := trainee["trainee_start_date"]; !IsBlank(s) {
		return s
	}
	return trainee["itt_start_date"]
}

// ParseDate reads an ISO 8601 date or date-time and keeps the date as written,
// at midnight UTC.
func ParseDate(s string) (time.Time, bool) {
	t, ok := ParseTime(s)
	if !ok {
		return time.Time{}, false
	}
	return dateOf(t), true
}

var (
	isoDate = regexp.MustCompile(`^(\d{4})(?:-(\d\d)(?:-(\d\d))?|(\d\d)(\d\d)|-?(\d{3})|-?[Ww](\d\d)-?([1-7]))$`)
	isoTime = regexp.MustCompile(`^([01]\d|2[0-4]):?([0-5]\d)(?::?([0-5]\d|60)(?:[.,](\d+))?)?(?:[Zz]|([-+])(\d\d):?(\d\d)?)?$`)
)

// ParseTime reads an ISO 8601 calendar, ordinal or week date, with or without a
// time. One with no offset is in UTC.
func ParseTime(s string) (time.Time, bool) {
	if len(s) == len(time.DateOnly) && s[7] == '-' && isDigits(s[:4]) && isDigits(s[5:7]) && isDigits(s[8:]) && s[4] == '-' {
		return calendarDate(atoi(s[:4]), atoi(s[5:7]), atoi(s[8:]))
	}
	datePart, timePart, timed := strings.Cut(strings.ToUpper(strings.TrimSpace(s)), "T")
	date, ok := parseDatePart(datePart)
	if !ok || !timed {
		return date, ok
	}
	m := isoTime.FindStringSubmatch(timePart)
	if m == nil {
		return time.Time{}, false
	}
	zone := time.UTC
	if m[5] != "" {
		zone = time.FixedZone("", atoi(m[5]+"1")*(atoi(m[6])*3600+atoi(m[7])*60))
	}
	nanos := atoi((m[4] + "000000000")[:9])
	return time.Date(date.Year(), date.Month(), date.Day(), atoi(m[1]), atoi(m[2]), min(atoi(m[3]), 59), nanos, zone), true
}

func parseDatePart(s string) (time.Time, bool) {
	m := isoDate.FindStringSubmatch(s)
	if m == nil {
		return time.Time{}, false
	}
	year, month, day := atoi(m[1]), m[2]+m[4], m[3]+m[5]
	switch {
	case month != "" && day == "":
		return calendarDate(year, atoi(month), 1)
	case month != "":
		return calendarDate(year, atoi(month), atoi(day))
	case m[6] != "":
		date := time.Date(year, time.January, atoi(m[6]), 0, 0, 0, 0, time.UTC)
		return date, date.Year() == year
	}
	// 4 January is always in week 1.
	fourth := time.Date(year, time.January, 4, 0, 0, 0, 0, time.UTC)
	sinceMonday := (int(fourth.Weekday()) + 6) % 7
	date := fourth.AddDate(0, 0, (atoi(m[7])-1)*7+atoi(m[8])-1-sinceMonday)
	weekYear, _ := date.ISOWeek()
	return date, weekYear == year
}

func calendarDate(year, month, day int) (time.Time, bool) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	_, m, d := date.Date()
	return date, int(m) == month && d == day
}

func dateOf(t time.Time) time.Time {
	year, month, day := t.Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
}

// yearsAgo takes 29 February back to the 28th, as Register does; time.AddDate
// would give 1 March.
func yearsAgo(now time.Time, years int) time.Time {
	then := now.AddDate(-years, 0, 0)
	if then.Day() != now.Day() {
		return then.AddDate(0, 0, -1)
	}
	return then
}

// atoi gives 0 for an empty string: an absent part of a date or time.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func isDigits(s string) bool {
	for i := range len(s) {
		if !isDigit(s[i]) {
			return false
		}
	}
	return s != ""
}
