package match

import (
	"strings"

	"github.com/lodge/lodge/internal/ispp/words"
)

// stem is a word's first letter and next two consonants, which most misspellings
// keep. Words count as alike only if they share it, so keys can be made of it.
func stem(word string) string {
	if len(word) > 3 {
		word = strings.TrimSuffix(word, "s")
	}
	kept := make([]byte, 0, 3)
	for i := 0; i < len(word) && len(kept) < cap(kept); i++ {
		if i == 0 || strings.IndexByte("aeiouy", word[i]) < 0 && word[i] != word[i-1] {
			kept = append(kept, word[i])
		}
	}
	return string(kept)
}

// alike allows a plural, and in a longer word one slip of the keyboard.
func alike(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	switch {
	case a == b:
		return true
	case len(b)-len(a) > 1 || a[0] != b[0] || words.Numeric(a) || stem(a) != stem(b):
		return false
	case len(a) < 6:
		return b == a+"s"
	}
	for a != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	return a == b[1:] || len(a) == len(b) && (a[1:] == b[1:] || a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:])
}

// abbreviates reports whether either word is the start of the other, as univ is of university.
func abbreviates(a, b string) bool {
	return min(len(a), len(b)) > 3 && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a)) && stem(a) == stem(b) &&
		!commonplace[a] && !commonplace[b] && !trade[a] && !trade[b]
}
