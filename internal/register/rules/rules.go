// Package rules states what Register's API (v2026.1) accepts and what it gives
// back. Lodge's validator and the sandbox both use it, so a record that passes
// one passes the other. It has no network and no clock of its own.
package rules

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Values holds a record's fields under the API's names. A missing key and an
// empty string both mean blank.
type Values = map[string]string

// Violation is one rule that a record breaks.
type Violation struct {
	// Field is the input field to correct.
	Field string
	// Code names the rule, for scripts. It is stable.
	Code string
	// Message is Register's exact text, field name first. It can quote a value.
	Message string
	// Unpublished marks a rule that rests on data Register does not publish
	// (funding, initiatives, schools, partners), so our copy may be out of date.
	Unpublished bool
}

// Checker applies Register's rules. Every check returns all that fail, and nil
// for a valid record. It is safe for concurrent use if its look-ups are.
type Checker struct {
	// Codes are the published code lists. With nil, no code is refused as unknown.
	Codes *CodeLists
	// Now fixes "today", which Register takes in UTC.
	Now time.Time

	// KnownSchool, KnownPartnerURN and KnownPartnerUKPRN stand for Register's
	// private tables. With nil the answer cannot be known, so nothing that
	// depends on it is reported.
	KnownSchool       func(urn string) bool
	KnownPartnerURN   func(urn string) bool
	KnownPartnerUKPRN func(ukprn string) bool

	// Numbers names the fields that were sent as JSON numbers. Register compares
	// some codes as strings, so a number fails there even when its digits are right.
	Numbers []string
}

// IsBlank reports whether Register reads s as no value: empty, or all white space.
func IsBlank(s string) bool { return strings.TrimSpace(s) == "" }

// report collects the violations of one record.
type report []Violation

func (r *report) add(field, code, text string) {
	*r = append(*r, Violation{Field: field, Code: code, Message: field + " " + text})
}

func (r *report) addUnpublished(field, code, text string) {
	*r = append(*r, Violation{Field: field, Code: code, Message: field + " " + text, Unpublished: true})
}

func (r *report) require(field, value string) {
	if IsBlank(value) {
		r.add(field, "required", "can't be blank")
	}
}

func (r *report) limit(field, value string, most int) {
	if len(value) > most && utf8.RuneCountInString(value) > most {
		r.add(field, "too_long", "is too long (maximum is "+strconv.Itoa(most)+" characters)")
	}
}

// inList refuses a code that is given and is not in the list.
func (r *report) inList(codes *CodeLists, list, field, value string) {
	if codes.refuses(list, value) {
		r.unknownCode(field, value, codes.hint(list))
	}
}

func (r *report) unknownCode(field, value, hint string) {
	r.add(field, "unknown_code", invalidCodeText(value, hint))
}

func invalidCodeText(value, hint string) string {
	return "has invalid reference data value of '" + value + "'. " + hint
}
