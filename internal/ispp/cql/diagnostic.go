package cql

import (
	"fmt"
	"strconv"
)

// Numbers from SRU's list of diagnostics. Parse gives those in the first group;
// the rest are for the code that runs a query.
const (
	SyntaxError       = 10
	TooManyCharacters = 12
	BadParentheses    = 13
	BadQuotes         = 14
	TooManyBooleans   = 38
	TooManySortKeys   = 84

	UnsupportedContextSet       = 15
	UnsupportedIndex            = 16
	UnsupportedRelation         = 19
	UnsupportedRelationModifier = 20
	EmptyTerm                   = 27
	UnsupportedMasking          = 28
	MaskedWordTooShort          = 29
	InvalidTerm                 = 36
	UnsupportedProximity        = 39
	UnsupportedBooleanModifier  = 46
	UnsupportedSort             = 80
)

// Diagnostic is an error in SRU's terms.
type Diagnostic struct {
	Number  int
	Details string // what the standard asks for with that number: a limit, a position, a name
	Message string // a sentence for people
}

// Diagnose returns a diagnostic with a formatted message.
func Diagnose(number int, details, format string, args ...any) *Diagnostic {
	return &Diagnostic{number, details, fmt.Sprintf(format, args...)}
}

// URI returns the diagnostic's standard identifier.
func (d *Diagnostic) URI() string { return "info:srw/diagnostic/1/" + strconv.Itoa(d.Number) }

func (d *Diagnostic) Error() string { return d.Message }

func overLimit(number, limit int, what string) error {
	return &Diagnostic{number, strconv.Itoa(limit), fmt.Sprintf("a query may have at most %d %s", limit, what)}
}

func at(number, position int, format string, args ...any) error {
	return &Diagnostic{number, strconv.Itoa(position), fmt.Sprintf("at character %d: ", position) + fmt.Sprintf(format, args...)}
}
