package extract

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// reading is what a cell's text can mean as a date.
type reading int

const (
	notADate reading = iota
	// certain has one meaning in any country.
	certain
	onlyDayFirst
	onlyMonthFirst
	// eitherOrder is a date such as 03/04/2024.
	eitherOrder
	twoDigitYear
)

var (
	timeOfDay = regexp.MustCompile(`(?i)(?:T|,? +)(\d{1,2}):(\d\d)(?::\d\d(?:[.,]\d+)?)? ?([AP]M)? ?(Z|UTC|GMT|BST|[+-]\d\d(?::?\d\d)?)?$`)
	weekday   = regexp.MustCompile(`^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? `)
	ordinal   = regexp.MustCompile(`(\d)(?:st|nd|rd|th)\b(?: of\b)?`)
	// unspaced is the form that SAS and Stata write: 01OCT2024.
	unspaced = regexp.MustCompile(`^(\d{1,2})([a-z]{3})(\d+)$`)
)

// parseDate returns the date that text means, reading it day-first where there is a choice.
func parseDate(text string) (time.Time, reading) {
	if len(text) == len(time.DateOnly) && text[4] == '-' && text[7] == '-' {
		return dateFromParts(text[:4], text[5:7], text[8:])
	}
	var clock []string
	if strings.Contains(text, ":") {
		if clock = timeOfDay.FindStringSubmatch(text); clock == nil {
			return time.Time{}, notADate
		}
		text = strings.TrimSuffix(text, clock[0])
	}
	parts := dateParts(text)
	if len(parts) != 3 {
		return time.Time{}, notADate
	}
	date, how := dateFromParts(parts[0], parts[1], parts[2])
	if clock != nil {
		date = dayInLondon(date, clock[1], clock[2], strings.ToUpper(clock[3]), strings.ToUpper(clock[4]))
	}
	return date, how
}

func dateParts(text string) []string {
	if len(text) == len("20060102") && isDigits(text) {
		return []string{text[:4], text[4:6], text[6:]}
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r > '9' }) {
		text = weekday.ReplaceAllString(strings.ToLower(text), "")
		text = unspaced.ReplaceAllString(ordinal.ReplaceAllString(text, "$1"), "$1 $2 $3")
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == '-' || r == '.' || r == ' ' || r == ',' })
}

func dateFromParts(first, second, third string) (time.Time, reading) {
	var year, month, day int
	switch {
	case len(first) == 4 && isDigits(first):
		year, month, day = number(first, 4), max(number(second, 2), monthNamed(second)), number(third, 2)
	case monthNamed(first) > 0:
		year, month, day = number(third, 4), monthNamed(first), number(second, 2)
	case monthNamed(second) > 0:
		year, month, day = number(third, 4), monthNamed(second), number(first, 2)
	default:
		return numericDate(number(first, 2), number(second, 2), third)
	}
	if date, ok := calendarDate(year, month, day); ok {
		return date, certain
	}
	if len(third) == 2 && isDigits(third) && (len(first) != 4 || !isDigits(first)) && day > 0 {
		return time.Time{}, twoDigitYear
	}
	return time.Time{}, notADate
}

func numericDate(first, second int, year string) (time.Time, reading) {
	if len(year) == 2 && isDigits(year) && first > 0 && second > 0 {
		return time.Time{}, twoDigitYear
	}
	dayFirst, canBeDayFirst := calendarDate(number(year, 4), second, first)
	monthFirst, canBeMonthFirst := calendarDate(number(year, 4), first, second)
	switch {
	case canBeDayFirst && first == second:
		return dayFirst, certain
	case canBeDayFirst && canBeMonthFirst:
		return dayFirst, eitherOrder
	case canBeDayFirst:
		return dayFirst, onlyDayFirst
	case canBeMonthFirst:
		return monthFirst, onlyMonthFirst
	}
	return time.Time{}, notADate
}

func calendarDate(year, month, day int) (time.Time, bool) {
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	_, m, d := date.Date()
	return date, year >= 1000 && int(m) == month && d == day
}

// dayInLondon moves a moment given with a zone to the day it was in the UK: an export in UTC
// writes 1 October as 23:00 on 30 September. Midnight, in any zone, stands for its own date.
func dayInLondon(date time.Time, hours, minutes, meridiem, zone string) time.Time {
	hour := number(hours, 2)
	if meridiem != "" {
		hour %= 12
	}
	if meridiem == "PM" {
		hour += 12
	}
	sinceMidnight := time.Duration(hour*60+number(minutes, 2)) * time.Minute
	if zone == "" || zone == "BST" || sinceMidnight == 0 {
		return date
	}
	if zone[0] == '+' || zone[0] == '-' {
		digits := strings.ReplaceAll(zone[1:], ":", "")
		offset := time.Duration(number(digits[:2], 2)*60+number(digits[2:], 2)) * time.Minute
		if zone[0] == '-' {
			offset = -offset
		}
		sinceMidnight -= offset
	}
	return date.Add(sinceMidnight).In(record.London)
}

// number is the value of up to so many digits, or 0 for anything else.
func number(text string, most int) int {
	if len(text) > most || !isDigits(text) {
		return 0
	}
	n, _ := strconv.Atoi(text)
	return n
}

var monthNames = strings.Fields("january february march april may june july august september october november december")

// monthNamed takes a lower-case name, or at least its first three letters, and gives 0 for anything else.
func monthNamed(text string) int {
	if len(text) >= 3 {
		for i, name := range monthNames {
			if strings.HasPrefix(name, text) {
				return i + 1
			}
		}
	}
	return 0
}
