package fields

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/source"
)

// CodeList is one of Register's lists, searchable by code and by label. It is not safe for concurrent use.
type CodeList struct {
	Name    string
	Entries []rules.Entry
	// codes maps each accepted spelling to its code: the code itself and, where no other
	// code shares them, its shorter forms without leading zeros. A shared form maps to "".
	codes  map[string]string
	labels map[string][]rules.Entry
	// advised remembers the advice for each value, which takes a search of the whole list.
	advised map[string]string
}

// NewCodeList returns the named list.
func NewCodeList(name string, lists *rules.CodeLists) *CodeList {
	l := &CodeList{Name: name, Entries: lists.Entries(name), codes: map[string]string{}, labels: map[string][]rules.Entry{}, advised: map[string]string{}}
	for _, entry := range l.Entries {
		for short := entry.Code; len(short) > 1 && short[0] == '0'; {
			short = short[1:]
			if _, shared := l.codes[short]; shared {
				l.codes[short] = ""
			} else {
				l.codes[short] = entry.Code
			}
		}
	}
	for _, entry := range l.Entries {
		l.codes[entry.Code] = entry.Code
		if label := foldLabel(entry.Label); label != "" {
			l.labels[label] = append(l.labels[label], entry)
		}
	}
	return l
}

// foldLabel also drops "The", which Register gives to some universities and not to others.
func foldLabel(label string) string {
	return source.Fold(strings.ReplaceAll(strings.TrimPrefix(strings.ToLower(label), "the "), "&", "and"))
}

// Code returns the code that value is, with any lost zeros restored, or "".
func (l *CodeList) Code(value string) string { return l.codes[value] }

// Labelled returns the code of the only entry that has value as its label, or "".
func (l *CodeList) Labelled(value string) string {
	if entries := l.labels[foldLabel(value)]; len(entries) == 1 {
		return entries[0].Code
	}
	return ""
}

// Resolve returns the code that value is or else labels, or "".
func (l *CodeList) Resolve(value string) string {
	if code := l.Code(value); code != "" {
		return code
	}
	return l.Labelled(value)
}

// Nearest returns the few entries that value most resembles, the likeliest first.
func (l *CodeList) Nearest(value string) []rules.Entry {
	const shown, shownWhole = 3, 5
	if sharing := l.labels[foldLabel(value)]; len(sharing) > 1 {
		return sharing
	}
	distances := make(map[string]float64, len(l.Entries))
	for _, entry := range l.Entries {
		distances[entry.Code] = l.distance(value, entry)
	}
	nearest := slices.SortedStableFunc(slices.Values(l.Entries), func(a, b rules.Entry) int { return cmp.Compare(distances[a.Code], distances[b.Code]) })
	if len(nearest) > shownWhole {
		return nearest[:shown]
	}
	return nearest
}

// distance is the share of letters that differ, less a bonus for each word of the value that
// begins a word of the label: "Maths" is nearer to "mathematics" than to "dance".
func (l *CodeList) distance(value string, entry rules.Entry) float64 {
	const stem = 4
	if l.Code(value) == entry.Code {
		return -2
	}
	if isDigits(value) {
		return float64(source.Distance(value, entry.Code))
	}
	distance := float64(source.Distance(value, entry.Label)) / float64(max(len(value), len(entry.Label), 1))
	given, labelled := words(value), words(entry.Label)
	for _, word := range given {
		if slices.ContainsFunc(labelled, func(other string) bool { return strings.HasPrefix(other, word[:min(len(word), stem)]) }) {
			distance -= 1 / float64(len(given))
		}
	}
	return distance
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// advice is a sentence that names the entries nearest to a value that is not in the list.
func (l *CodeList) advice(value string) string {
	// More unknown values than this mean a wrong column, for which a search of each would be slow and no help.
	const mostSearched = 500
	advice, known := l.advised[value]
	switch {
	case known:
		return advice
	case len(l.advised) == mostSearched:
		return "See the " + l.Name + " list of Register's reference data"
	case len(l.labels[foldLabel(value)]) > 1:
		advice = "That label is shared by " + Describe(l.Nearest(value))
	default:
		advice = "The nearest are " + Describe(l.Nearest(value))
	}
	l.advised[value] = advice
	return advice
}

// Describe lists entries for a person: "10 (Female), 11 (Male)".
func Describe(entries []rules.Entry) string {
	all := make([]string, len(entries))
	for i, entry := range entries {
		all[i] = fmt.Sprintf("%s (%s)", entry.Code, entry.Label)
	}
	return strings.Join(all, ", ")
}
