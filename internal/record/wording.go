package record

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Wording is how a return speaks of itself to people. Its maps need not be complete.
type Wording struct {
	// Title names the return.
	Title string
	// Register names the register in mid-sentence, as in "Register" or "the aggregator".
	Register string
	// Subject and Subjects are its words for a root, in lower case.
	Subject, Subjects string
	// Secret is its word for what it signs in with.
	Secret string
	// Unlinked says what follows from unlinking a root.
	Unlinked string
	// Periodless is set if the return has no reporting periods, so that none is ever shown.
	Periodless bool
	// WriteOnly is set if the register is never read, so that it has no values to show and nothing to link to.
	WriteOnly bool

	// Identity lists the root's fields and facts by which a person would tell two apart.
	Identity []string
	// Facts are those of the register's that are shown.
	Facts []string
	// SearchFields and SearchFacts find a root, besides its title and its IDs. SearchHint lists them for people.
	SearchFields, SearchFacts []string
	SearchHint                string
	// FactOf names the fact that answers a field which is not compared, where their names differ.
	FactOf map[string]string
	// WorkedOut lists the compared fields that the return fills in itself, so that no override is offered.
	WorkedOut []string
	// ToDo names the report that lists what can be done only by hand, if there is one.
	ToDo string

	// Names has the names of fields, and the single words within them, that are not simply written out.
	Names  map[string]string
	Causes map[Code]CauseWording
	Flags  map[Flag]string
}

// CauseWording titles a code. For a difference, Ours and Theirs say what taking each side does.
type CauseWording struct{ Title, Ours, Theirs string }

// Name turns the name of a field, entity, state or code into words: itt_start_date into "ITT start date".
func (w *Wording) Name(name string) string {
	if whole, ok := w.Names[name]; ok {
		return Capitalise(whole)
	}
	words := strings.Split(name, "_")
	for i, word := range words {
		if written, ok := w.Names[word]; ok {
			words[i] = written
		}
	}
	return Capitalise(strings.Join(words, " "))
}

// Capitalise makes the first letter a capital.
func Capitalise(text string) string {
	for _, first := range text {
		return string(unicode.ToUpper(first)) + strings.TrimPrefix(text, string(first))
	}
	return ""
}

// plainLetters are those that Unicode does not treat as a letter with an accent.
var plainLetters = strings.NewReplacer("ł", "l", "ø", "o", "đ", "d", "ı", "i", "ß", "ss", "æ", "ae", "œ", "oe")

// SearchWords splits text into words that match whatever their case, accents and punctuation.
func SearchWords(text string) []string {
	return strings.Fields(strings.Map(func(r rune) rune {
		switch {
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return -1
	}, plainLetters.Replace(norm.NFD.String(strings.ToLower(text)))))
}

// Label is one entry of a code list.
type Label struct{ Code, Text string }

// CodeBook returns a field's code list, or nil if it has none.
type CodeBook func(entity Entity, field string) []Label
