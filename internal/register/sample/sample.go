// Package sample generates realistic trainees for the demo, tests and benchmarks. Nobody here
// is real: every SID starts with GEN, and every email is at example.org.
package sample

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// Trainee is one generated student, with values as an extract would give them.
type Trainee struct {
	SID    string
	Values record.Values
	// Degree is nil on an undergraduate route.
	Degree     record.Values
	Placements []record.Values
}

// Generate returns n trainees who start in the period, each placed at two of the schools, or at
// as many as there are. They pass Register's rules, with no warning, from the period's first day
// until the rules' own ten-year limits. No two share an ID, an email, or a surname and birth date.
// The same arguments give the same trainees, and a larger n only adds to them.
func Generate(seed uint64, n int, period record.Period, schools []sandbox.School) []Trainee {
	g := generator{
		random:  rand.New(rand.NewPCG(seed, uint64(period))), //nolint:gosec // Repeatable by design.
		period:  period,
		schools: schools,
		taken:   make(map[identity]bool, n),
		funding: map[[2]string]funding{},
	}
	trainees := make([]Trainee, n)
	for i := range trainees {
		trainees[i] = g.trainee(i + 1)
	}
	return trainees
}

type generator struct {
	random  *rand.Rand
	period  record.Period
	schools []sandbox.School
	taken   map[identity]bool
	// funding remembers what the period offers for a route and subject.
	funding map[[2]string]funding
}

// identity is what would make two trainees look like one person, given that emails differ.
type identity struct{ surname, born string }

func (g *generator) trainee(number int) Trainee {
	year := int(g.period) % 100
	t := Trainee{SID: fmt.Sprintf("GEN%02d%06d", year, number), Values: make(record.Values, 28)}
	t.Values["provider_trainee_id"] = t.SID
	// No provider has the UKPRN 99999999.
	t.Values["hesa_id"] = fmt.Sprintf("%02d99999999%07d", year, number)

	postgraduate := g.course(t.Values)
	born := g.person(t.Values, number, postgraduate)
	if postgraduate {
		t.Degree = g.degree(born, t.Values["course_subject_1"])
		if g.oneIn(2) {
			t.Values["application_id"] = strconv.Itoa(1_000_000 + number)
		}
	}
	t.Placements = g.placements()
	return t
}

// person fills in who the trainee is, and returns the year of their birth.
func (g *generator) person(v record.Values, number int, postgraduate bool) int {
	sex, names := "10", femaleNames
	if g.oneIn(3) {
		sex, names = "11", maleNames
	}
	v["sex"], v["first_names"] = sex, pick(g, names)
	if g.oneIn(2) {
		v["middle_names"] = pick(g, names)
	}

	var who identity
	var born time.Time
	for who.surname == "" || g.taken[who] {
		// A clash takes a second surname, so that common ones cannot run out of birthdays.
		if who.surname != "" || g.oneIn(25) {
			who.surname = pick(g, surnames) + "-" + pick(g, surnames)
		} else {
			who.surname = pick(g, surnames)
		}
		born = g.birthDate(postgraduate)
		who.born = born.Format(time.DateOnly)
	}
	g.taken[who] = true
	v["last_name"], v["date_of_birth"] = who.surname, who.born
	v["email"] = fmt.Sprintf("%s.%s.%d.%d@example.org", mailbox(v["first_names"]), mailbox(who.surname), g.period%100, number)
	if g.oneIn(15) {
		v["previous_last_name"] = pick(g, surnames)
	}

	v["nationality"] = "GB"
	if g.oneIn(10) {
		v["nationality"] = pick(g, countries)
	}
	if !g.oneIn(12) {
		v["ethnicity"] = pick(g, ethnicities)
	}
	v["disability1"] = pick(g, disabilityAnswers)
	if v["disability1"] == "51" && g.oneIn(4) {
		v["disability2"] = "55"
	}
	return born.Year()
}

func (g *generator) birthDate(postgraduate bool) time.Time {
	youngest, spread := 18, 3
	if postgraduate {
		youngest, spread = 21, 6
	}
	if g.oneIn(5) {
		spread = 25
	}
	return g.period.Start().AddDate(-youngest, 0, -g.random.IntN(spread*365))
}

func (g *generator) placements() []record.Values {
	if len(g.schools) == 0 {
		return nil
	}
	first := g.random.IntN(len(g.schools))
	placements := []record.Values{g.placement(g.schools[first], g.monday(time.October))}
	if len(g.schools) > 1 {
		second := (first + 1 + g.random.IntN(len(g.schools)-1)) % len(g.schools)
		placements = append(placements, g.placement(g.schools[second], g.monday(time.February)))
	}
	return placements
}

func (g *generator) placement(school sandbox.School, start string) record.Values {
	v := record.Values{"start_date": start}
	v.Set("urn", school.URN)
	v.Set("name", school.Name)
	v.Set("postcode", school.Postcode)
	return v
}

// monday is the first or second Monday of that month of the period.
func (g *generator) monday(month time.Month) string {
	year := int(g.period)
	if month < time.August {
		year++
	}
	first := time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
	return first.AddDate(0, 0, int(time.Monday-first.Weekday()+7)%7+7*g.random.IntN(2)).Format(time.DateOnly)
}

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func pick[T any](g *generator, from []T) T { return from[g.random.IntN(len(from))] }

var plainLetters = strings.NewReplacer("'", "", " ", "", "á", "a", "â", "a", "é", "e", "ë", "e", "í", "i", "ł", "l", "ó", "o", "ü", "u")

// mailbox spells a name as Register's rule for emails allows.
func mailbox(name string) string { return plainLetters.Replace(strings.ToLower(name)) }
