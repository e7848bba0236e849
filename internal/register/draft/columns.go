package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/source"
)

// evidence is why a column is taken for a field, the strongest first.
type evidence int

const (
	byFieldName evidence = iota
	byHESAName
	byOrdinaryName
	// The rest are only suggested.
	byLooseName
	byValues
)

// A match is a column that may hold a field.
type match struct {
	field, heading string
	evidence       evidence
}

// table is an export read as one kind.
type table struct {
	kind
	export
	columns []fields.Column
	matches []match
}

// looks are the fields whose values are hard to mistake.
var looks = map[string]*regexp.Regexp{
	"email":     regexp.MustCompile(`^\S+@\S+\.\S+$`),
	"hesa_id":   regexp.MustCompile(`^(\d{13}|\d{17}|\d\.\d+E\+16)$`),
	"ni_number": regexp.MustCompile(`^[A-Z]{2} ?(\d\d ?){3}[A-D]$`),
	"postcode":  regexp.MustCompile(`(?i)^[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}$`),
	"urn":       regexp.MustCompile(`^[14]\d{5}$`),
	"name":      regexp.MustCompile(`(?i)\b(school|academy|college|primary|nursery|high|grammar|junior|infants?)\b`),
}

// newTable matches an export's columns. sids are the trainees' SIDs, if they are known yet.
func newTable(k kind, e export, sids map[string]int) *table {
	t := &table{kind: k, export: e, columns: fields.Columns(k.entity)}
	for _, heading := range e.Columns {
		t.matchName(heading)
	}
	if _, found := t.sure("sid"); !found {
		for _, heading := range e.Columns {
			if t.mostly(heading, func(value string) bool { return sids[value] > 0 }) {
				t.matches = append(t.matches, match{"sid", heading, t.sidEvidence(heading)})
			}
		}
	}
	for _, column := range t.columns {
		if _, found := t.best(column.Name); !found {
			t.matchValues(column)
		}
	}
	slices.SortStableFunc(t.matches, func(a, b match) int { return cmp.Compare(a.evidence, b.evidence) })
	return t
}

// sidEvidence trusts a column of the trainees' SIDs only if its name agrees: row numbers can coincide with them.
func (t *table) sidEvidence(heading string) evidence {
	if headings["all"][source.Fold(heading)].meaning == "sid" {
		return byOrdinaryName
	}
	return byValues
}

func (t *table) matchName(heading string) {
	folded := source.Fold(heading)
	for _, column := range t.columns {
		if source.Fold(column.Name) != folded {
			continue
		}
		m := match{column.Name, heading, byFieldName}
		// Beside a placement, "Name" is as often the student's.
		if m.field == "name" && len(t.Rows) > 0 && !t.mostly(heading, looks["name"].MatchString) {
			m.evidence = byLooseName
		}
		t.matches = append(t.matches, m)
	}
	for _, section := range []string{"all", string(t.entity)} {
		if s, known := headings[section][folded]; known {
			t.matches = append(t.matches, match{s.meaning, heading, byHESAName + evidence(s.rank)})
		}
	}
}

// matchValues suggests columns that nothing else has claimed, by their values or a slip in their name.
func (t *table) matchValues(column fields.Column) {
	var list *fields.CodeList
	// Among numbered fields, values cannot show which is which.
	if column.List != "" && (column.Required || slices.Contains([]string{"study_mode", "ethnicity", "nationality", "grade"}, column.Name)) {
		list = fields.NewCodeList(column.List, rules.BuiltinCodeLists())
	}
	for _, heading := range t.Columns {
		if t.isMatched(heading) {
			continue
		}
		_, misspelt := source.Nearest(heading, []string{column.Name})
		look := looks[column.Name]
		switch {
		case misspelt && !strings.ContainsAny(column.Name, "0123456789"):
			t.matches = append(t.matches, match{column.Name, heading, byLooseName})
		case look != nil && t.mostly(heading, look.MatchString),
			list != nil && t.mostly(heading, func(value string) bool { return readLabel(list, value).sure }):
			t.matches = append(t.matches, match{column.Name, heading, byValues})
		}
	}
}

// mostly reports whether over half of a column's first few distinct values pass.
func (t *table) mostly(heading string, passes func(value string) bool) bool {
	const sampled = 50
	position, seen, passed := slices.Index(t.Columns, heading), map[string]bool{}, 0
	for _, row := range t.Rows {
		if value := row.Cells[position]; value != "" && !seen[value] && len(seen) < sampled {
			if seen[value] = true; passes(value) {
				passed++
			}
		}
	}
	return 2*passed > len(seen)
}

func (t *table) isMatched(heading string) bool {
	return slices.ContainsFunc(t.matches, func(m match) bool { return m.heading == heading })
}

func (t *table) matchesOf(field string) []match {
	return slices.DeleteFunc(slices.Clone(t.matches), func(m match) bool { return m.field != field })
}

func (t *table) best(field string) (match, bool) {
	if all := t.matchesOf(field); len(all) > 0 {
		return all[0], true
	}
	return match{}, false
}

// sure returns the column for a field, if its name leaves no doubt and it has no equal.
func (t *table) sure(field string) (match, bool) {
	var best []match
	for _, m := range t.matchesOf(field) {
		if m.evidence <= byOrdinaryName && (len(best) == 0 || m.evidence <= best[0].evidence) {
			best = append(slices.DeleteFunc(best, func(b match) bool { return b.evidence > m.evidence }), m)
		}
	}
	if len(best) != 1 {
		return match{}, false
	}
	return best[0], true
}

// dropTemplate leaves a trainee's degree and placement columns unmapped where they have tables of their own.
func (t *table) dropTemplate(degrees, placements bool) {
	own := slices.Concat(fields.Schema.Table(fields.Student).Fields, fields.OutcomeColumns())
	t.matches = slices.DeleteFunc(t.matches, func(m match) bool {
		switch {
		case m.field == "sid" || m.field == "trn" || slices.Contains(own, m.field):
			return false
		case strings.HasPrefix(m.field, "placement_"):
			return placements
		}
		return degrees
	})
}

// isTemplate recognises DfE's bulk template, which needs no sid.
func (t *table) isTemplate() bool {
	return !slices.ContainsFunc([]string{"provider_trainee_id", "degree_subject", "placement_1_urn"}, func(field string) bool {
		m, found := t.sure(field)
		return !found || m.evidence != byFieldName
	})
}
