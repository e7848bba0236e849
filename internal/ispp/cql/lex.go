package cql

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	end tokenKind = iota
	word
	quoted
	symbol
)

type token struct {
	kind     tokenKind
	text     string // without quotes, but with escapes
	position int    // in characters, from 1
}

func (t token) is(text string) bool { return t.kind == symbol && t.text == text }
func (t token) isString() bool      { return t.kind == word || t.kind == quoted }
func (t token) isComparison() bool  { return t.kind == symbol && isComparison(t.text) }

// keyword returns the reserved word that the token is, in lower case, or nothing.
func (t token) keyword() string {
	if lower := strings.ToLower(t.text); t.kind == word && isKeyword(lower) {
		return lower
	}
	return ""
}

func isKeyword(s string) bool {
	return slices.Contains([]string{"and", "or", "not", "prox", "sortby"}, s)
}

func isComparison(s string) bool {
	return slices.Contains([]string{"=", "==", "<>", "<", ">", "<=", ">="}, s)
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`()=<>"/`, r) }

// lex returns the tokens of a query, the last of kind end.
func lex(query string) ([]token, error) {
	var tokens []token
	position := 1
	for rest := query; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch {
		case unicode.IsSpace(r):
		case r == '"':
			text := unclosedPosition(tokens, rest[1:])
			if text == "" {
				var closed bool
				if text, closed = scan(rest[1:], func(r rune) bool { return r == '"' }); !closed {
					return nil, at(BadQuotes, position, "this quotation mark is never closed")
				}
				size++
			}
			tokens, size = append(tokens, token{quoted, text, position}), size+len(text)
		case endsWord(r):
			if len(rest) > 1 && isComparison(rest[:2]) {
				size = 2
			}
			tokens = append(tokens, token{symbol, rest[:size], position})
		default:
			text, _ := scan(rest, endsWord)
			if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 {
				return nil, at(SyntaxError, position, `the query ends in a backslash; write \\ to search for one`)
			}
			tokens, size = append(tokens, token{word, text, position}), len(text)
		}
		position += utf8.RuneCountInString(rest[:size])
		rest = rest[size:]
	}
	return append(tokens, token{kind: end, position: position}), nil
}

// scan returns the text before the first stop that no backslash escapes.
func scan(s string, stop func(rune) bool) (text string, stopped bool) {
	escaped := false
	for i, r := range s {
		if !escaped && stop(r) {
			return s[:i], true
		}
		escaped = !escaped && r == '\\'
	}
	return s, false
}

var unclosedPair = regexp.MustCompile(`^(-?[0-9.]+, ?-?[0-9.]+)(?:\s*$|\s*\)|\s+[^\s"])`)

// unclosedPosition returns the value in geostr="53.4,-1.5, whose closing quote
// ISPP's templates forget even when more of the query follows.
func unclosedPosition(before []token, rest string) string {
	if n := len(before); n < 2 || !before[n-1].is("=") || !strings.EqualFold(before[n-2].text, "geostr") {
		return ""
	}
	// An even number of quotes still to come can pair up without this one.
	if parts := unclosedPair.FindStringSubmatch(rest); parts != nil && (strings.Count(rest, `"`)-strings.Count(rest, `\"`))%2 == 0 {
		return parts[1]
	}
	return ""
}
