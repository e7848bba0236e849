package ispp

import (
	"encoding/xml"
	"fmt"
	"strings"
)

// Code names a kind of problem. Codes are stable, and docs/ispp-records.md lists them.
type Code string

const (
	TooLarge            Code = "TOO_LARGE"
	TooDeep             Code = "TOO_DEEP"
	BadEncoding         Code = "BAD_ENCODING"
	NotXML              Code = "NOT_XML"
	DoctypeForbidden    Code = "DOCTYPE_FORBIDDEN"
	UnknownRoot         Code = "UNKNOWN_ROOT"
	MissingElement      Code = "MISSING_ELEMENT"
	UnexpectedElement   Code = "UNEXPECTED_ELEMENT"
	UnexpectedText      Code = "UNEXPECTED_TEXT"
	MissingAttribute    Code = "MISSING_ATTRIBUTE"
	UnexpectedAttribute Code = "UNEXPECTED_ATTRIBUTE"
	InvalidValue        Code = "INVALID_VALUE"
	InvalidIdentifier   Code = "INVALID_IDENTIFIER"
	InvalidEnvelope     Code = "INVALID_ENVELOPE"
)

// Problem is one thing wrong with a record.
type Problem struct {
	Code Code
	// Line is where the element starts. It is 0 for a record made by a Builder,
	// and for a problem with the input as a whole.
	Line int
	// Element is a path from the root, as a Builder takes it, or the root's own name.
	Element string
	// Message says what was expected. It may quote the record, so it is for the
	// sender and not for a log.
	Message string
}

func (p Problem) String() string {
	var where []string
	if p.Line > 0 {
		where = append(where, fmt.Sprintf("line %d", p.Line))
	}
	if p.Element != "" {
		where = append(where, p.Element)
	}
	if where == nil {
		return fmt.Sprintf("%s: %s", p.Code, p.Message)
	}
	return fmt.Sprintf("%s: %s: %s", p.Code, strings.Join(where, ", "), p.Message)
}

const maxProblems = 10

// Invalid is the error for input that is refused. It holds from one to ten problems.
type Invalid struct{ Problems []Problem }

// Code returns the code of the first problem.
func (e *Invalid) Code() Code { return e.Problems[0].Code }

// Error gives each problem a line.
func (e *Invalid) Error() string {
	lines := make([]string, len(e.Problems))
	for i, p := range e.Problems {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

func refuse(code Code, line int, element, format string, args ...any) error {
	return &Invalid{[]Problem{{code, line, clip(element), fmt.Sprintf(format, args...)}}}
}

func tooLarge(limit int) error {
	return refuse(TooLarge, 0, "", "expected at most %d MiB; send one record at a time", limit>>20)
}

// clip shortens input that a message repeats, so that a reply stays small.
func clip(s string) string {
	const most = 120
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "..."
}

func qualified(name xml.Name) string {
	if name.Space == "" {
		return clip(name.Local) + " in no namespace"
	}
	return clip(name.Local) + " in namespace " + clip(name.Space)
}

// either lists alternatives: "a, b or c".
func either(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " or " + items[len(items)-1]
}
