package cql

import (
	"iter"
	"strings"
	"unicode"
)

// Term is a search term as written, without its quotes. In it * stands for any
// characters, ? for one, and ^ for the start or end of the field, unless a
// backslash comes first.
type Term string

// characters yields each character, and whether it is a mask.
func (t Term) characters() iter.Seq2[rune, bool] {
	return func(yield func(rune, bool) bool) {
		escaped := false
		for _, r := range string(t) {
			if r == '\\' && !escaped {
				escaped = true
				continue
			}
			if !yield(r, !escaped && strings.ContainsRune("*?^", r)) {
				return
			}
			escaped = false
		}
	}
}

// Text returns the term without its escapes, taking masks as ordinary characters.
func (t Term) Text() string {
	var b strings.Builder
	for r := range t.characters() {
		b.WriteRune(r)
	}
	return b.String()
}

// Masked reports whether the term has a mask.
func (t Term) Masked() bool {
	for _, mask := range t.characters() {
		if mask {
			return true
		}
	}
	return false
}

// Everything reports whether the term is a lone *.
func (t Term) Everything() bool { return strings.TrimSpace(string(t)) == "*" }

// Words splits the term at white space.
func (t Term) Words() []Term {
	var list []Term
	for word := range strings.FieldsFuncSeq(string(t), unicode.IsSpace) {
		list = append(list, Term(word))
	}
	return list
}

// Stem returns the text before the mask, if the only mask is a final *.
func (t Term) Stem() (text string, ok bool) {
	rest, ok := strings.CutSuffix(string(t), "*")
	if !ok || !t.Masked() || Term(rest).Masked() {
		return "", false
	}
	return Term(rest).Text(), true
}
