package signoff

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/report"
)

func text(name, title string) report.Column {
	return report.Column{Name: name, Title: title, Kind: report.TextColumn}
}

func count(name, title string) report.Column {
	return report.Column{Name: name, Title: title, Kind: report.CountColumn}
}

// peopleSection starts a list of people who each need attention. Its rows are made by person.row.
func peopleSection(name, title, advice string, columns ...report.Column) *report.Section {
	return &report.Section{Name: name, Title: title, Advice: advice, Blocking: true, Columns: append([]report.Column{
		{Name: "sid", Title: "SID", Kind: report.SIDColumn}, text("name", "Name"), {Name: "register_id", Title: "Register ID", Kind: report.IDColumn},
	}, columns...)}
}

func (p *person) row(cells ...string) []string {
	return append([]string{p.sid, p.name, p.remoteID}, cells...)
}

// trns covers those in Register who are in the period's source, or who started in the period.
func (y *year) trns() *report.Document {
	all := peopleSection("trns", "All trainees", "", text("trn", "TRN"), text("state", "State"), count("days_waiting", "Days waiting"))
	all.Blocking = false
	var people []*person
	for _, p := range y.people {
		if p.remote == nil {
			continue
		}
		if cycle, _ := rules.StartCycle(p.remote.Values); p.views[inSource] != nil || cycle == int(y.period) {
			people = append(people, p)
			all.Add(p.row(p.remote.Facts[plan.FactTRN], p.remote.Facts[plan.FactState], y.daysWaiting(p))...)
		}
	}
	waiting := y.awaitingTRN(people)
	d := y.document(TRNs, all, waiting)
	d.Verdict = fmt.Sprintf("Of %s in Register, %d with a TRN and %d without.", report.Plural(len(people), "trainee"), len(people)-len(waiting.Rows), len(waiting.Rows))
	return d
}

// awaitingTRN lists those of some people in Register who have no TRN, the longest wait first.
func (y *year) awaitingTRN(people []*person) *report.Section {
	s := peopleSection("no_trn", "No TRN", "Register looks for a TRN for 4 days, or 10 in October. Ask DfE about a longer wait.",
		text("state", "State"), text("requested", "Requested"), count("days_waiting", "Days waiting"))
	people = slices.DeleteFunc(slices.Clone(people), func(p *person) bool { return p.remote.Facts[plan.FactTRN] != "" })
	slices.SortStableFunc(people, func(a, b *person) int {
		return cmp.Compare(a.remote.Facts[plan.FactTRNRequested], b.remote.Facts[plan.FactTRNRequested])
	})
	for _, p := range people {
		s.Add(p.row(p.remote.Facts[plan.FactState], p.remote.Facts[plan.FactTRNRequested], y.daysWaiting(p))...)
	}
	return s
}

// daysWaiting is empty for a trainee who has a TRN, and for a draft, which has asked for none.
func (y *year) daysWaiting(p *person) string {
	requested, ok := rules.ParseDate(p.remote.Facts[plan.FactTRNRequested])
	if !ok || p.remote.Facts[plan.FactTRN] != "" {
		return ""
	}
	return strconv.Itoa(max(report.DaysBetween(requested, y.now.UTC()), 0))
}

var taskColumns = []report.Column{text("code", "Code"), text("what", "What"), text("next", "Next step")}

// unsent lists what the source has and Register lacks. A rejected proposal has had its answer.
func (c *cohort) unsent() *report.Section {
	s := peopleSection("unsent", "Not yet in Register", "", taskColumns...)
	for _, m := range c.members {
		c.addProblems(s, m.person, func(problem record.Problem) bool { return problem.Severity == record.SeverityError })
		// The rest go with a new trainee.
		changes := m.changes
		if m.remote == nil && len(changes) > 0 {
			changes = changes[:1]
		}
		for _, change := range changes {
			switch {
			case change.State == record.StateRejected, len(change.Versions) > 0:
			case change.State == record.StateReady || change.State == record.StateApproved:
				s.Add(m.row(string(record.StateReady), c.describe(change), "The next run sends it.")...)
			default:
				s.Add(m.row(string(change.Code), c.describe(change), change.Message)...)
			}
		}
	}
	return s
}

// forWebsite are the holds and warnings that only Register's website can clear.
var forWebsite = []record.Code{plan.CodeLocked, plan.CodeReinstate, plan.CodeUndoOutcome, plan.CodeOutcomeDiffers, plan.CodeCannotClear, plan.CodeDraft}

func (y *year) website() *report.Document {
	s := peopleSection("tasks", "To do", "Each leaves this list once Register shows it done.", taskColumns...)
	for _, p := range y.people {
		for _, change := range p.changes {
			if slices.Contains(forWebsite, change.Code) {
				s.Add(p.row(string(change.Code), y.describe(change), change.Message)...)
			}
		}
		y.addProblems(s, p, func(problem record.Problem) bool { return slices.Contains(forWebsite, problem.Code) })
	}
	d := y.document(Website, s)
	d.Verdict = "There is nothing to do on Register's website."
	if !d.Ready {
		d.Verdict = report.Plural(len(s.Rows), "thing") + " to do on Register's website, since its API cannot."
	}
	return d
}

func (y *year) addProblems(s *report.Section, p *person, wanted func(record.Problem) bool) {
	if p.subject == nil {
		return
	}
	for _, r := range p.subject.Records {
		for _, problem := range r.Problems {
			if wanted(problem) {
				s.Add(p.row(string(problem.Code), strings.TrimSpace(string(r.Entity)+" "+problem.Field), problem.Message)...)
			}
		}
	}
}

func (y *year) describe(change record.Change) string {
	what := strings.TrimSpace(fmt.Sprintf("%s %s %s", change.Kind, change.Entity, y.namer.Title(&record.Record{Ref: change.Ref})))
	var fields []string
	for _, field := range change.Fields {
		if field.To == "" {
			fields = append(fields, "no "+field.Field)
		} else {
			fields = append(fields, fmt.Sprintf("%s %q", field.Field, field.To))
		}
	}
	if len(fields) == 0 {
		return what
	}
	return what + ": " + strings.Join(fields, ", ")
}
