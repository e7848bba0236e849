package ispp

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// textRule says what the text of an element or attribute may be.
type textRule struct {
	expected  string // completes "expected ..."
	valid     func(string) bool
	collapsed bool // white space is trimmed and squeezed first
}

const xmlSpace = " \t\r\n"

func collapse(s string) string {
	if !strings.ContainsAny(s, xmlSpace) {
		return s
	}
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return strings.ContainsRune(xmlSpace, r) }), " ")
}

func anything(string) bool { return true }

func primitive(expected string, valid func(string) bool) *dataType {
	return &dataType{text: &textRule{expected, valid, true}}
}

// XML Schema's own types.
var (
	xsString   = nsXSD.named("string", &dataType{text: &textRule{"text", anything, false}})
	xsToken    = nsXSD.named("token", &dataType{base: xsString, text: &textRule{"text", anything, true}})
	xsLanguage = nsXSD.named("language", xsToken.matching(`[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*`, "a language code, such as en or en-GB"))
	xsBoolean  = nsXSD.named("boolean", primitive("true, false, 1 or 0", func(s string) bool { return isTrue(s) || s == "false" || s == "0" }))
	xsInteger  = nsXSD.named("integer", primitive("a whole number", whole(`[+-]?[0-9]+`).MatchString))
	xsInt      = nsXSD.named("int", xsInteger.inRange(math.MinInt32, math.MaxInt32))
	xsDate     = nsXSD.named("date", primitive("a date, such as 2026-09-01", isDate))
	xsTime     = nsXSD.named("time", primitive("a time, such as 08:30:00", whole(clockPattern+zonePattern).MatchString))
	xsDateTime = nsXSD.named("dateTime", primitive("a date and time, such as 2026-09-01T08:30:00", isDateTime))
	xsAnyURI   = nsXSD.named("anyURI", primitive("a URI, such as https://example.org/page", isURI))
)

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

// where derives a type whose text must also pass a test.
func (t *dataType) where(expected string, valid func(string) bool) *dataType {
	derived, inherited := t.with(), t.text.valid
	derived.text = &textRule{expected, func(s string) bool { return valid(s) && inherited(s) }, t.text.collapsed}
	return derived
}

func (t *dataType) matching(pattern, expected string) *dataType {
	return t.where(expected, whole(pattern).MatchString)
}

func (t *dataType) oneOf(values ...string) *dataType {
	return t.where(either(values), func(s string) bool { return slices.Contains(values, s) })
}

func (t *dataType) sized(least, most int) *dataType {
	return t.where(fmt.Sprintf("%d to %d characters of %s", least, most, t.text.expected), func(s string) bool {
		n := utf8.RuneCountInString(s)
		return least <= n && n <= most
	})
}

func (t *dataType) inRange(least, most int64) *dataType {
	return t.where(fmt.Sprintf("a whole number from %d to %d", least, most), func(s string) bool {
		n, err := strconv.ParseInt(s, 10, 64)
		return err == nil && least <= n && n <= most
	})
}

const (
	dayPattern   = `(-?(?:[1-9][0-9]{4,17}|[0-9]{4}))-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])`
	clockPattern = `(?:(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?|24:00:00(?:\.0+)?)`
	zonePattern  = `(?:Z|[+-](?:(?:0[0-9]|1[0-3]):[0-5][0-9]|14:00))?`
)

var (
	datePattern     = whole(dayPattern + zonePattern)
	dateTimePattern = whole(dayPattern + "T" + clockPattern + zonePattern)
)

func isDate(s string) bool     { return dayExists(datePattern.FindStringSubmatch(s)) }
func isDateTime(s string) bool { return dayExists(dateTimePattern.FindStringSubmatch(s)) }

func dayExists(parts []string) bool {
	if parts == nil {
		return false
	}
	year, month, day := number(parts[1]), number(parts[2]), number(parts[3])
	// The calendar repeats every 400 years. XML Schema 1.0 has no year zero.
	return year != 0 && time.Date(2000+year%400, time.Month(month), day, 0, 0, 0, 0, time.UTC).Day() == day
}

// number reads digits that have already been validated. Absent text is 0.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// uriPattern is RFC 3986's URI-reference. XML Schema escapes spaces, accents and
// the like before applying it, so only the delimiters and % are restricted.
// net/url differs both ways: it refuses a space in a host, and allows a second #.
var uriPattern = func() *regexp.Regexp {
	except := func(delimiters string) string { return `(?:[^%#\[\]` + delimiters + `]|%[0-9A-Fa-f]{2})` }
	var (
		scheme    = `[A-Za-z][A-Za-z0-9+.-]*:`
		authority = `//(?:` + except(`/?@`) + `*@)?(?:\[[^\]]*\]|` + except(`/?@:`) + `*)(?::[0-9]+)?`
		segments  = `(?:/` + except(`?`) + `*)?`
		rooted    = `/(?:` + except(`/?`) + `+` + segments + `)?`
		start     = `(?:` + scheme + `)?(?:` + authority + segments + `|` + rooted + `)?` +
			`|` + scheme + except(`/?`) + `+` + segments + `|` + except(`/?:`) + `+` + segments
	)
	return whole(`(?:` + start + `)(?:\?` + except(``) + `*)?(?:#(?:` + except(``) + `|[\[\]])*)?`)
}()

func isURI(s string) bool { return uriPattern.MatchString(s) }
