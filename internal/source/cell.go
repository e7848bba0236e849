package source

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Tidy removes the differences that nobody can see: padding, no-break and zero-width
// spaces, and accents stored apart from their letters.
func Tidy(cell string) string {
	if !isASCII(cell) {
		cell = norm.NFC.String(strings.Map(visible, cell))
	}
	return strings.TrimSpace(cell)
}

func visible(r rune) rune {
	switch r {
	case '\u00ad', '\u200b', '\u200e', '\u200f', '\u202a', '\u202c', '\u202d', '\u2060', '\ufeff':
		return -1
	}
	if unicode.Is(unicode.Zs, r) {
		return ' '
	}
	return r
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// fileCell also undoes the conventions of files: a database export's word for null, and the
// two ways of stopping a spreadsheet from dropping leading zeros, '09 and ="09".
func fileCell(cell string) string {
	cell = Tidy(cell)
	switch {
	case cell == "NULL", cell == "null", cell == `\N`: // but Null is a surname
		return ""
	case strings.HasPrefix(cell, "'"):
		return strings.TrimSpace(cell[1:])
	case len(cell) >= len(`=""`) && strings.HasPrefix(cell, `="`) && strings.HasSuffix(cell, `"`):
		return strings.TrimSpace(cell[2 : len(cell)-1])
	}
	return cell
}
