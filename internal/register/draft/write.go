package draft

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/source"
)

// writer builds the tables' settings as text, since the comments matter as much as the values.
// Go's quoted strings are valid in YAML too.
type writer struct {
	published   *rules.CodeLists
	text        strings.Builder
	found, open []string
}

func (w *writer) line(depth int, format string, args ...any) {
	line := strings.Join(strings.FieldsFunc(fmt.Sprintf(format, args...), func(r rune) bool { return r < ' ' }), " ")
	w.text.WriteString(strings.Repeat("  ", depth) + line + "\n")
}

// todo writes a setting, if there is one, as a comment that works once its "# " is removed.
func (w *writer) todo(depth int, setting, format string, args ...any) {
	question := fmt.Sprintf(format, args...)
	w.open = append(w.open, question)
	_, question, _ = strings.Cut(question, ": ")
	if setting != "" {
		setting = "# " + setting + "   "
	}
	w.line(depth, "%s# TODO %s", setting, question)
}

func (w *writer) absent(k kind) {
	w.found = append(w.found, "no separate table of "+k.name)
	w.line(2, "# %s: {file: %s.csv}", k.name, k.name)
}

func (w *writer) table(t *table, rivals []export) {
	w.found = append(w.found, fmt.Sprintf("%s: %s, %s", t.Name, t.name, plural(len(t.Rows), "row")))
	w.line(2, "%s:", t.name)
	indent := "" // A choice between exports is left to a person: either would give a plausible plan.
	if len(rivals) > 0 {
		indent = "# "
		w.todo(3, "", "%s: %s and %s both look like %s; keep one file, or join them. The mapping is drafted for the first", t.name, t.Name, rivals[0].Name, t.name)
	}
	for _, e := range append([]export{t.export}, rivals...) {
		w.line(3, "%sfile: %q", indent, e.file)
		if e.Sheet != "" {
			w.line(3, "%ssheet: %q", indent, source.Tidy(e.Sheet))
		}
	}
	lacking := w.columns(t)
	w.constants(t, lacking)

	w.line(3, "codes:   # your code: Register's")
	for _, column := range t.columns {
		if m, found := t.best(column.Name); found && column.List != "" {
			w.codes(t, column, m)
		}
	}
	w.ignore(t)
}

// columns writes the headings, and returns the required fields for which there is no column.
func (w *writer) columns(t *table) (lacking []fields.Column) {
	t.shareDegreeType()
	w.line(3, "columns:   # Register's field: your heading")
	for _, column := range t.columns {
		m, sure := t.sure(column.Name)
		candidates := t.matchesOf(column.Name)
		switch {
		case sure:
			w.line(4, "%s: %q", column.Name, m.heading)
		case column.Name == "sid" && t.isTemplate():
		case len(candidates) > 0:
			for _, m := range candidates {
				w.todo(4, fmt.Sprintf("%s: %q", m.field, m.heading), "%s: is %q the %s? %s", t.name, m.heading, m.field, doubts[m.evidence])
			}
		case column.Name == "degree_key" && t.repeatsSIDs():
			w.todo(4, "degree_key:", "%s: some students have several; name a column that tells a student's degrees apart", t.name)
		case (column.Required || column.Name == "study_mode") && (column.List != "" || column.Name == "course_year" || strings.HasPrefix(column.Name, "itt_")):
			lacking = append(lacking, column)
		case column.Required:
			w.todo(4, column.Name+":", "%s: name the column that holds %s, which is required", t.name, column.Name)
		}
	}
	return lacking
}

var doubts = map[evidence]string{
	byFieldName:    "Another column could be too",
	byHESAName:     "Another column could be too",
	byOrdinaryName: "Another column could be too",
	byLooseName:    "Its name could mean something else",
	byValues:       "Its values look like it",
}

// shareDegreeType gives a lone column of degree types to non-UK degrees as well, if there can be any.
func (t *table) shareDegreeType() {
	m, found := t.sure("uk_degree")
	_, separate := t.best("non_uk_degree")
	_, country := t.best("country")
	_, templateCountry := t.best("degree_country")
	if found && !separate && (country || templateCountry) {
		t.matches = append(t.matches, match{"non_uk_degree", m.heading, m.evidence})
	}
}

func (t *table) repeatsSIDs() bool {
	sid, found := t.best("sid")
	if !found {
		return false
	}
	values, counts := t.values(sid.heading)
	return len(values) > 0 && counts[values[0]] > 1
}

func (w *writer) constants(t *table, lacking []fields.Column) {
	w.line(3, "constants:   # field: its value in every row")
	for _, column := range lacking {
		w.todo(4, column.Name+":", "%s: no column holds %s; give everyone one value, or name its column", t.name, column.Name)
		w.listChoices(4, column.List, 0)
	}
	w.line(3, "defaults:   # field: its value where the cell is empty")
	for _, column := range t.columns {
		m, found := t.best(column.Name)
		if !found || !column.Required || column.List == "" {
			continue
		}
		if empty := t.emptyCells(m.heading); empty > 0 {
			w.todo(4, column.Name+":", "%s: %s is required, but %q is empty in %s; give a default, or fill them in", t.name, column.Name, m.heading, plural(empty, "row"))
			w.listChoices(4, column.List, 0)
		}
	}
}

// ignore lists the columns that are not mapped. One that is only suggested is left out, so that
// every plan mentions it, unless its heading is a field's name and it would be read.
func (w *writer) ignore(t *table) {
	var ignored, unknown []string
	for _, heading := range slices.Concat(t.Columns, t.Unused) {
		var used, suggested bool
		for _, m := range t.matches {
			if sure, found := t.sure(m.field); m.heading == heading {
				used, suggested = used || sure == m, suggested || !found
			}
		}
		isFieldName := slices.ContainsFunc(t.columns, func(c fields.Column) bool { return source.Fold(c.Name) == source.Fold(heading) })
		if quoted := strconv.Quote(heading); !used && (!suggested || isFieldName) && !slices.Contains(ignored, quoted) {
			if ignored = append(ignored, quoted); !suggested {
				unknown = append(unknown, quoted)
			}
		}
	}
	if len(unknown) > 0 {
		w.todo(3, "", "%s: nothing is read from %s; map any that holds one of Register's fields", t.name, abridge(unknown))
	}
	if len(ignored) > 0 {
		w.line(3, "ignore: [%s]", strings.Join(ignored, ", "))
	}
}
