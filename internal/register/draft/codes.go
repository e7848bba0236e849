package draft

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/source"
)

// mostCodes is the most values of one column that are worth listing in a configuration.
const mostCodes = 80

// partLists are the lists of which Lodge has only a part until it has read Register's.
var partLists = []string{"country", "nationality", "institution", "degree_subject", "degree_type"}

// A reading is what one of the university's values may mean. Its code is "" if nothing is known.
type reading struct {
	code string
	sure bool
}

var (
	numbers   = regexp.MustCompile(`\d+`)
	bracketed = regexp.MustCompile(`^(.+) \((.+)\)$`)
	// hasWord tells a label from a code.
	hasWord = regexp.MustCompile(`\pL{4}|\pL{3} `)
)

// readLabel reads a value as a label, part of one, or an abbreviation.
func readLabel(list *fields.CodeList, value string) reading {
	if code := list.Labelled(value); code != "" {
		return reading{code, true}
	}
	// Without its punctuation a grade of 2:1 is 21, which written so would be somebody's code.
	if s, known := abbreviations[list.Name][source.Fold(value)]; known && strings.Trim(value, "0123456789") != "" {
		return reading{s.meaning, s.rank == 0}
	}
	var fits []string
	for _, entry := range list.Entries {
		parts := bracketed.FindStringSubmatch(entry.Label)
		if list.Name == "degree_type" && parts != nil && parts[2] != "Hons" && slices.ContainsFunc(parts[1:], func(part string) bool { return source.Fold(part) == source.Fold(value) }) ||
			list.Name == "course_age_range" && slices.Equal(numbers.FindAllString(entry.Label, -1), numbers.FindAllString(value, -1)) {
			fits = append(fits, entry.Code)
		}
	}
	if len(fits) == 1 {
		return reading{fits[0], true}
	}
	return reading{}
}

// readCode reads a value as one of Register's codes. A short one may be the university's own and
// mean something else, unless its column has Register's or HESA's name.
func readCode(list *fields.CodeList, value string, m match) reading {
	value, _ = extract.Normalise(value, extract.Code) // A value that fails is no code.
	code := list.Code(value)
	isCountry := list.Name == "country" || list.Name == "nationality"
	distinctive := code == value && (len(code) > 2 || isCountry)
	return reading{code, code != "" && (distinctive || m.evidence <= byHESAName && (code == value || !slices.Contains(ambiguousHeadings, m.field)))}
}

// ambiguousHeadings are Register's names that any university might use for codes of its own.
var ambiguousHeadings = []string{"grade", "institution"}

// codes writes the table for one column, unless its values need none.
func (w *writer) codes(t *table, column fields.Column, m match) {
	list := fields.NewCodeList(column.List, cmp.Or(w.published, rules.BuiltinCodeLists()))
	isPart := w.published == nil && slices.Contains(partLists, column.List)
	values, counts := t.values(m.heading)

	readings, needed, unchecked := map[string]reading{}, false, 0
	values = slices.DeleteFunc(values, func(value string) bool {
		r, asCode := readLabel(list, value), readCode(list, value, m)
		// Register's own labels for routes differ from the built-in ones, so those are written out.
		asItIs := asCode.sure && !r.sure || list.Labelled(value) != "" && (column.List != "training_route" || w.published != nil)
		if r.code == "" || asCode.sure && !r.sure {
			r = asCode
		}
		if r.code == "" && isPart && (hasWord.MatchString(value) || hasCodeShape(list, value)) {
			unchecked++
			return true
		}
		readings[value], needed = r, needed || !asItIs
		return false
	})
	if !needed {
		return
	}

	w.line(4, "%s:", column.Name)
	if len(values) > mostCodes {
		w.todo(5, "", "%s: %q has %d different values; if it is the right column, map them in a file, as %s: %s.csv, with from and to columns",
			t.name, m.heading, len(values), column.Name, column.Name)
		return
	}
	var open []string
	shown := 0
	for _, value := range values {
		r, rows := readings[value], plural(counts[value], "row")
		switch {
		case r.sure:
			w.line(5, "%q: %q   # %s", value, r.code, labelOf(list, r.code))
			continue
		case r.code != "":
			w.line(5, "# %q: %q   # TODO %s: is this %s?", value, r.code, rows, labelOf(list, r.code))
		default:
			nearest := list.Nearest(value)
			shown = len(nearest)
			w.line(5, "# %q:    # TODO %s: the nearest are %s", value, rows, fields.Describe(nearest))
		}
		open = append(open, fmt.Sprintf("%q", value))
	}
	if len(open) > 0 {
		w.listChoices(5, list.Name, shown)
		w.open = append(w.open, fmt.Sprintf("%s: give Register's %s for %s", t.name, column.Name, abridge(open)))
	}
	if unchecked > 0 && !slices.ContainsFunc(values, func(value string) bool { return !readings[value].sure }) {
		w.line(5, `"*": "*"   # %s left as written, for the first plan to check against Register's full list`, plural(unchecked, "value"))
	}
}

// hasCodeShape reports whether a value could be one of the codes that a part of a list leaves out.
func hasCodeShape(list *fields.CodeList, value string) bool {
	shape := func(code string) string { return numbers.ReplaceAllString(code, "0") }
	sample := list.Entries[0].Code
	return len(value) == len(sample) && (shape(value) == "0") == (shape(sample) == "0")
}

// listChoices spares a person from looking up a short list, unless it is no longer than what is already shown.
func (w *writer) listChoices(depth int, list string, shown int) {
	const mostListed, perLine = 22, 3
	if all := cmp.Or(w.published, rules.BuiltinCodeLists()).Entries(list); len(all) > shown && len(all) <= mostListed {
		for entries := range slices.Chunk(all, perLine) {
			w.line(depth, "#   %s", fields.Describe(entries))
		}
	}
}

func labelOf(list *fields.CodeList, code string) string {
	if i := slices.IndexFunc(list.Entries, func(e rules.Entry) bool { return e.Code == code }); i >= 0 {
		return list.Entries[i].Label
	}
	return code
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func abridge(items []string) string {
	const shown = 4
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
