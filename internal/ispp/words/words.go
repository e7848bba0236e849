// Package words reads names and addresses as people vary them, for the code that
// compares two records and the code that keeps an address out of free text.
package words

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Fold returns a letter in lower case without its accent, a digit as it is, and 0
// for anything else.
func Fold(r rune) rune {
	if r >= utf8.RuneSelf {
		r, _ = utf8.DecodeRuneInString(norm.NFKD.String(string(r)))
	}
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return unicode.ToLower(r)
	}
	return 0
}

// Split returns the folded words of a text. An apostrophe does not end a word, so
// "St. Mary's" gives st and marys.
func Split(text string) []string {
	return strings.Fields(strings.Map(func(r rune) rune {
		if r == '\'' || r == '’' || r == '`' || unicode.Is(unicode.Mn, r) {
			return -1
		}
		return max(Fold(r), ' ')
	}, text))
}

// Numeric reports whether a word starts with a digit, as 12, 12a and 3rd do.
func Numeric(word string) bool { return word != "" && '0' <= word[0] && word[0] <= '9' }

// Set makes a set of the words in a list written with spaces.
func Set(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

var streetTypes = func() map[string][]string {
	types := map[string][]string{}
	for group := range strings.FieldsSeq(`approach avenue/ave/av boulevard/blvd close/cl court/ct crescent/cres/cr croft
		drive/dr gardens/gdns gate green/grn grove/gr/gro highway/hwy hill lane/ln mews mount parade/pde park/pk
		parkway/pkwy place/pl rise road/rd row square/sq street/st/str terrace/terr/ter vale view walk way yard`) {
		spellings := strings.Split(group, "/")
		for _, spelling := range spellings {
			types[spelling] = spellings
		}
	}
	return types
}()

// StreetType returns the spellings of a word such as road or rd, the full one
// first. It returns nil for a word that does not end the name of a street.
func StreetType(word string) []string { return streetTypes[word] }

var units = Set("flat apartment apt unit suite room floor block")

// Unit reports whether a word introduces part of a building, as in Flat 2.
func Unit(word string) bool { return units[word] }
