package signoff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lodge/lodge/internal/register/plan"
	"github.com/lodge/lodge/internal/report"
)

// A cohort is the people that one sign-off is about: those whom any of the three places counts.
type cohort struct {
	*year
	members []member
	// endedBy leaves out of the lists of missing placements and outcomes any course that ends later.
	endedBy string
}

type member struct {
	*person
	// cells has, for each place, how it counts them. It is zero where they are not counted.
	cells [places]cell
}

type cell struct {
	course
	standing standing
}

type course struct{ route, subject string }

func (y *year) cohort(counted rule) *cohort {
	c := &cohort{year: y, endedBy: "9999-12-31"}
	for _, p := range y.people {
		m := member{person: p}
		for place, v := range p.views {
			if v == nil {
				continue
			}
			if stood := counted(v); stood != "" {
				m.cells[place] = cell{course{v.route, v.subject}, stood}
			}
		}
		// Rows that belong to no student could be anybody's.
		if stray := p.subject != nil && p.views == [places]*view{}; stray || m.cells != [places]cell{} {
			c.members = append(c.members, m)
		}
	}
	return c
}

// inRegister lists those whom Register counts.
func (c *cohort) inRegister() (people []*person) {
	for _, m := range c.members {
		if m.cells[inRegister].standing != "" {
			people = append(people, m.person)
		}
	}
	return people
}

var countColumns = []report.Column{count("source", "Source"), count("submitted", "Submitted"), count("register", "Register")}

type counts [places]int

func (n counts) after(labels ...string) []string {
	return append(labels, strconv.Itoa(n[inSource]), strconv.Itoa(n[inSubmitted]), strconv.Itoa(n[inRegister]))
}

func tally[K comparable](members []member, key func(cell) K) (byKey map[K]counts, total counts) {
	byKey = map[K]counts{}
	for _, m := range members {
		for place, cell := range m.cells {
			if cell.standing != "" {
				n := byKey[key(cell)]
				n[place]++
				total[place]++
				byKey[key(cell)] = n
			}
		}
	}
	return byKey, total
}

func (c *cohort) headcounts() *report.Section {
	s := &report.Section{Name: "headcounts", Title: "Headcounts", Columns: append([]report.Column{
		text("route", "Route"), text("route_name", "Route name"), text("subject", "Subject"), text("subject_name", "Subject name"),
	}, countColumns...)}
	byCourse, total := tally(c.members, func(cell cell) course { return cell.course })
	for _, k := range slices.SortedFunc(maps.Keys(byCourse), func(a, b course) int {
		return cmp.Or(cmp.Compare(a.route, b.route), cmp.Compare(a.subject, b.subject))
	}) {
		s.Add(byCourse[k].after(k.route, c.codes.Label("training_route", k.route), k.subject, c.codes.Label("course_subject", k.subject))...)
	}
	s.Total = total.after("Total", "", "", "")
	return s
}

func (c *cohort) standings() *report.Section {
	s := &report.Section{Name: "outcomes", Title: "Outcomes", Columns: append([]report.Column{text("outcome", "Outcome")}, countColumns...)}
	byStanding, total := tally(c.members, func(cell cell) standing { return cell.standing })
	for _, stood := range standings {
		s.Add(byStanding[stood].after(string(stood))...)
	}
	s.Total = total.after("Total")
	return s
}

// differences names everyone whom the three places count differently, even where two such cancel out in a total.
func (c *cohort) differences() *report.Section {
	s := peopleSection("differences", "Differences", "Run Lodge, or correct whichever is wrong. `lodge link` links a trainee who has no SID.",
		text("source", "Source"), text("submitted", "Submitted"), text("register", "Register"))
	for _, m := range c.members {
		if m.cells[inSource] != m.cells[inSubmitted] || m.cells[inSource] != m.cells[inRegister] {
			s.Add(m.row(m.describe(inSource), m.describe(inSubmitted), m.describe(inRegister))...)
		}
	}
	return s
}

func (m member) describe(place int) string {
	v, cell := m.views[place], m.cells[place]
	switch {
	case v == nil && place == inRegister && m.remote != nil:
		return "a draft"
	case v == nil:
		return "absent"
	case cell.standing != "":
		return fmt.Sprintf("route %s, subject %s, %s", cmp.Or(cell.route, "missing"), cmp.Or(cell.subject, "missing"), cell.standing)
	}
	var events []string
	for _, event := range [][2]string{{"started", v.start}, {"deferred", v.deferred}, {"withdrawn", v.withdrawn}, {"awarded", v.awarded}} {
		if event[1] != "" {
			events = append(events, event[0]+" "+event[1])
		}
	}
	return "not counted: " + cmp.Or(strings.Join(events, ", "), "no start date")
}

func (c *cohort) tooFewPlacements() *report.Section {
	s := peopleSection("too_few_placements", "Too few placements", "An award needs them. Add them to the source, and run Lodge.",
		count("placements", "In Register"), count("needed", "Needed"))
	for _, p := range c.inRegister() {
		if has, needs, tooFew := p.lacksPlacements(); tooFew && p.views[inRegister].end <= c.endedBy {
			s.Add(p.row(strconv.Itoa(has), strconv.Itoa(needs))...)
		}
	}
	return s
}

func (c *cohort) noOutcome() *report.Section {
	s := peopleSection("no_outcome", "End date passed, no outcome", "Give each an award, a withdrawal, a deferral or a later itt_end_date.",
		text("itt_end_date", "End date"))
	for _, p := range c.inRegister() {
		if end := p.views[inRegister].end; end != "" && end < day(c.now) && end <= c.endedBy && plan.OutcomeShown(p.remote.Facts) == nil {
			s.Add(p.row(end)...)
		}
	}
	return s
}
