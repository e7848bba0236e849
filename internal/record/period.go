package record

import (
	"errors"
	"strconv"
	"time"
)

// Period is a reporting period, named by the year it starts in: 2026 is 1 August 2026 to 31 July 2027.
type Period int

// ParsePeriod reads a period that a person has given.
func ParsePeriod(text string) (Period, error) {
	year, err := strconv.Atoi(text)
	if err != nil || year < 2000 || year > 2099 {
		return 0, errors.New("a period is the year it starts in, such as 2026")
	}
	return Period(year), nil
}

// NoPeriod is the period of a return that has none.
const NoPeriod Period = 0

// PeriodOf returns the period that contains a time, by its date in London.
func PeriodOf(date time.Time) Period {
	if date = date.In(London); date.Month() < time.August {
		return Period(date.Year() - 1)
	}
	return Period(date.Year())
}

// Start is the period's first day.
func (p Period) Start() time.Time { return time.Date(int(p), time.August, 1, 0, 0, 0, 0, time.UTC) }

// End is the period's last day.
func (p Period) End() time.Time { return time.Date(int(p)+1, time.July, 31, 0, 0, 0, 0, time.UTC) }

// Contains reports whether a YYYY-MM-DD date lies in the period.
func (p Period) Contains(date string) bool {
	day, err := time.Parse(time.DateOnly, date)
	return err == nil && PeriodOf(day) == p
}

// String is empty for NoPeriod.
func (p Period) String() string {
	if p == NoPeriod {
		return ""
	}
	return strconv.Itoa(int(p))
}

// After puts words before the period, as in " for 2026". It is empty for NoPeriod.
func (p Period) After(words string) string {
	if p == NoPeriod {
		return ""
	}
	return words + p.String()
}
