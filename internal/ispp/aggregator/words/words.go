// Package words splits and stems English text, in the same way for records and for queries.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// Each calls visit with each word of a text, in lower case and without accents or apostrophes.
// The word is valid only during the call. It returns the buffer, for the next call to reuse.
func Each(text string, buffer []byte, visit func(word []byte)) []byte {
	word := buffer[:0]
	for _, r := range norm.NFKD.String(text) {
		switch {
		case 'a' <= r && r <= 'z', '0' <= r && r <= '9':
			word = append(word, byte(r))
		case 'A' <= r && r <= 'Z':
			word = append(word, byte(r)+'a'-'A')
		case r == '\'' || r == '’' || r >= utf8.RuneSelf && unicode.In(r, unicode.Mn, unicode.Cf):
		case r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)):
			word = utf8.AppendRune(word, unicode.ToLower(r))
		// Pre-school, pre school and preschool are one word.
		case len(word) > 0 && string(word) != "pre":
			visit(word)
			word = word[:0]
		}
	}
	if len(word) > 0 {
		visit(word)
	}
	return word
}

// Split returns the words that Each visits.
func Split(text string) []string {
	var all []string
	Each(text, nil, func(word []byte) { all = append(all, string(word)) })
	return all
}

// Stem returns what a word from Split shares with its other forms, as "nursery" does with "nurseries".
func Stem(word string) string {
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// IsFiller reports whether a word from Split is one that a searcher does not mean to require.
func IsFiller(word string) bool {
	return strings.Contains(" a an and at for in near of on or the to with ", " "+word+" ")
}
