package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
)

// Cause is every problem that breaks one rule in one field.
type Cause struct {
	Severity record.Severity `json:"severity"`
	// Entity is empty for a notice, which concerns the source or the register as a whole.
	Entity record.Entity `json:"entity"`
	Field  string        `json:"field"`
	Code   record.Code   `json:"code"`
	Count  int           `json:"count"`
	// Cases has one entry for each message, such as one for each code that is not mapped.
	Cases []Case `json:"cases"`
}

// Case is one message, and the records that it applies to.
type Case struct {
	Message string `json:"message"`
	// Places name each record by its origin and SID.
	Places []string `json:"places"`
}

// Causes groups the report's problems, errors first and then the commonest. The register's
// refusals are left out, as they are shown with their changes.
func (report *Report) Causes() []Cause {
	type causeKey struct {
		entity record.Entity
		record.Problem
	}
	var causes []Cause
	causeAt, caseAt := map[causeKey]int{}, map[causeKey]int{}
	add := func(entity record.Entity, problem record.Problem, place string) {
		whole := causeKey{entity, problem}
		rule := whole
		rule.Message = ""
		if _, ok := causeAt[rule]; !ok {
			causeAt[rule] = len(causes)
			causes = append(causes, Cause{Severity: problem.Severity, Entity: entity, Field: problem.Field, Code: problem.Code})
		}
		cause := &causes[causeAt[rule]]
		if _, ok := caseAt[whole]; !ok {
			caseAt[whole] = len(cause.Cases)
			cause.Cases = append(cause.Cases, Case{Message: problem.Message, Places: []string{}})
		}
		if cause.Count++; place != "" {
			c := &cause.Cases[caseAt[whole]]
			c.Places = append(c.Places, place)
		}
	}
	for _, r := range report.Records {
		for _, problem := range r.Problems {
			if problem.Severity == record.SeverityWarning || r.Status == record.StatusError {
				problem.Message = strings.TrimPrefix(problem.Message, r.Origin+": ")
				add(r.Entity, problem, r.place())
			}
		}
	}
	for _, notice := range report.Notices {
		add("", notice, "")
	}

	for _, cause := range causes {
		slices.SortStableFunc(cause.Cases, func(a, b Case) int { return len(b.Places) - len(a.Places) })
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Or(cmp.Compare(a.Severity, b.Severity), b.Count-a.Count) })
	return orEmpty(causes)
}

func (r *Record) place() string {
	if r.Origin == "" || r.SID == "" {
		return r.Origin + r.SID
	}
	return fmt.Sprintf("%s (%s)", r.Origin, r.SID)
}

// How much of a cause is shown, unless everything is asked for.
const (
	casesShown  = 10
	placesShown = 3
)

func (p *page) problems(causes []Cause) {
	p.causes("Warnings", causes, record.SeverityWarning)
	p.causes("Errors", causes, record.SeverityError)
}

func (p *page) causes(heading string, causes []Cause, severity record.Severity) {
	causes = slices.DeleteFunc(slices.Clone(causes), func(c Cause) bool { return c.Severity != severity })
	total := 0
	for _, cause := range causes {
		total += cause.Count
	}
	if total == 0 {
		return
	}
	p.heading(heading, total)
	mark := p.paint(map[record.Severity]colour{record.SeverityError: red, record.SeverityWarning: yellow}[severity], "!")
	for _, cause := range causes {
		about := strings.TrimSpace(string(cause.Entity) + " " + cause.Field)
		p.line(2, mark, p.paint(bold, about), p.paint(faint, fmt.Sprintf("[%s]", cause.Code)))
		cases := shorten(p, cause.Cases, casesShown)
		for _, c := range cases {
			p.line(6, p.paint(plain, c.Message))
			places := shorten(p, c.Places, placesShown)
			switch where := strings.Join(places, ", "); {
			case len(places) < len(c.Places):
				p.line(8, p.paint(faint, fmt.Sprintf("%d rows: %s, ...", len(c.Places), where)))
			case len(places) > 1:
				p.line(8, p.paint(faint, fmt.Sprintf("%d rows: %s", len(places), where)))
			case len(places) == 1:
				p.line(8, p.paint(faint, where))
			}
		}
		if left := len(cause.Cases) - len(cases); left > 0 {
			p.line(6, p.paint(faint, fmt.Sprintf("... and %d more like these; --all lists them", left)))
		}
	}
	p.line(0)
}

func shorten[T any](p *page, list []T, limit int) []T {
	if p.Everything {
		return list
	}
	return list[:min(len(list), limit)]
}
