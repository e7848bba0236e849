package ispp

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lodge/lodge/internal/ispp/words"
)

// foldedText is a text's letters and digits, each byte with its place in the text.
type foldedText struct {
	text    string
	letters string
	places  []span
}

// filler is how a space or an apostrophe is written in a URL or in HTML.
var filler = regexp.MustCompile(`^(?:%[0-9A-Fa-f]{2}|&#?\w{2,6};|</?\w{1,6} ?/?>)`)

func foldText(text string) foldedText {
	letters, places := make([]byte, 0, len(text)), make([]span, 0, len(text))
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == '%' || r == '&' || r == '<' {
			size = max(size, len(filler.FindString(text[i:min(i+12, len(text))])))
		}
		if r = words.Fold(r); r != 0 {
			for letters = utf8.AppendRune(letters, r); len(places) < len(letters); {
				places = append(places, span{i, i + size})
			}
		}
		i += size
	}
	return foldedText{text, string(letters), places}
}

// find returns each place where a phrase stands as whole words or, if insideWords
// is set, is written without spaces.
func (t foldedText) find(phrase string, insideWords bool) []span {
	breakAt := func(i int) bool {
		return i == 0 || i == len(t.places) || t.places[i-1].end < t.places[i].start
	}
	var spans []span
	for from := 0; phrase != ""; from++ {
		i := strings.Index(t.letters[from:], phrase)
		if i < 0 {
			break
		}
		from += i
		end := from + len(phrase)
		s := span{t.places[from].start, t.places[end-1].end}
		// A number may run into the name: "12Acacia Avenue".
		starts := breakAt(from) || words.Numeric(t.letters[from-1:]) && !words.Numeric(phrase)
		if starts && breakAt(end) || insideWords && !strings.ContainsFunc(t.text[s.start:s.end], unicode.IsSpace) {
			spans, from = append(spans, s), end-1
		}
	}
	return spans
}
