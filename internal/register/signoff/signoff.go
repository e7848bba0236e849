// Package signoff makes Register's reports: whether the census and the performance profiles can be
// signed off, who lacks a TRN, and what is left to do on the website. It is pure.
package signoff

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/report"
)

// The reports.
var (
	Census      = report.Topic{Name: "census", Title: "Census"}
	Performance = report.Topic{Name: "performance", Title: "Performance profiles", Lag: 1}
	TRNs        = report.Topic{Name: "trns", Title: "TRNs"}
	Website     = report.Topic{Name: "website", Title: "To do on Register's website"}
)

// CensusDay is the second Wednesday of the period's October.
func CensusDay(period record.Period) time.Time {
	eighth := time.Date(int(period), time.October, 8, 0, 0, 0, 0, time.UTC)
	return eighth.AddDate(0, 0, int(time.Wednesday-eighth.Weekday()+7)%7)
}

// Deadlines are 31 October for the period's census, and the end of the February after it for its performance profiles.
func Deadlines(period record.Period) []report.Deadline {
	return []report.Deadline{
		{Topic: Census, Period: period, Due: time.Date(int(period), time.October, 31, 0, 0, 0, 0, time.UTC)},
		{Topic: Performance, Period: period, Due: time.Date(int(period)+2, time.March, 0, 0, 0, 0, 0, time.UTC)},
	}
}

// A year is all that the reports are made from.
type year struct {
	period record.Period
	now    time.Time
	codes  *rules.CodeLists
	namer  report.Namer
	people []*person
	// notes apply to both sign-offs.
	notes []string
}

// Reports makes every report from a plan of the whole period, for which everyone was observed.
func Reports(situation *record.Situation, planned record.Plan, namer report.Namer, codes *rules.CodeLists, now time.Time) []*report.Document {
	y := &year{period: situation.Period, now: now, codes: codes, namer: namer, people: gather(situation, planned)}
	keptOnWebsite := !slices.ContainsFunc(y.people, func(p *person) bool {
		return slices.ContainsFunc(p.views[:inRegister], func(v *view) bool { return v != nil && v.outcomes != outcomes{} })
	})
	for _, p := range y.people {
		p.borrowOutcomes(keptOnWebsite)
	}
	if keptOnWebsite {
		y.notes = append(y.notes, "The source gives no deferrals, withdrawals or awards, so Register's stand for all three counts.")
	}
	if n := len(situation.Forgotten); n > 0 {
		y.notes = append(y.notes, fmt.Sprintf("Nobody erased with `lodge forget` is counted, so Register's own figures may be up to %d higher.", n))
	}
	return []*report.Document{y.census(), y.performance(), y.trns(), y.website()}
}

// A rule gives the standing under which a sign-off counts a view, or "" if it does not.
type rule func(*view) standing

func atCensus(period record.Period) rule {
	first, census := day(period.Start()), day(CensusDay(period))
	return func(v *view) standing {
		if stood := v.on(census); v.start >= first && v.start <= census && stood != withdrawn && stood != deferred {
			return training
		}
		return ""
	}
}

func atEnd(period record.Period) rule {
	eve, last := day(period.Start().AddDate(0, 0, -1)), day(period.End())
	return func(v *view) standing {
		if before := v.on(eve); v.start != "" && v.start <= last && before != withdrawn && before != awarded {
			return v.on(last)
		}
		return ""
	}
}

func (y *year) census() *report.Document {
	c := y.cohort(atCensus(y.period))
	placements, overdue := c.tooFewPlacements(), c.noOutcome()
	placements.Blocking, overdue.Blocking = false, false
	return y.signOff(Deadlines(y.period)[0], CensusDay(y.period),
		fmt.Sprintf("It counts those who started from %s to census day, %s, and had not withdrawn or deferred by the end of that day.",
			spoken(y.period.Start()), spoken(CensusDay(y.period))),
		c.headcounts(), placements, overdue, c.differences(), c.unsent(), y.awaitingTRN(c.inRegister()))
}

func (y *year) performance() *report.Document {
	c := y.cohort(atEnd(y.period))
	c.endedBy = day(y.period.End())
	return y.signOff(Deadlines(y.period)[1], y.period.End(),
		fmt.Sprintf("It counts those who had started by %s and had not withdrawn or been awarded before %s, each as they stood on the last day.",
			spoken(y.period.End()), spoken(y.period.Start())),
		c.headcounts(), c.standings(), c.differences(), c.unsent(), y.awaitingTRN(c.inRegister()), c.tooFewPlacements(), c.noOutcome())
}

// signOff gives the verdict on a count that is taken at the end of the day countedOn.
func (y *year) signOff(deadline report.Deadline, countedOn time.Time, counted string, sections ...*report.Section) *report.Document {
	d := y.document(deadline.Topic, sections...)
	d.Due, d.Notes = day(deadline.Due), append([]string{counted}, y.notes...)
	var faults []string
	for _, s := range sections {
		if s.Blocking && len(s.Rows) > 0 {
			faults = append(faults, fmt.Sprintf("%s (%d)", strings.ToLower(s.Title[:1])+s.Title[1:], len(s.Rows)))
		}
	}
	switch total := sections[0].Total; {
	case !d.Ready:
		d.Verdict = "Not ready to sign off: " + strings.Join(faults, ", ") + "."
	case len(sections[0].Rows) == 0:
		d.Ready, d.Verdict = false, "Nobody is counted, so there is nothing to sign off. Check the period."
	case day(y.now) <= day(countedOn):
		d.Ready, d.Verdict = false, "Too early to sign off: nothing is in the way so far, but the count is taken at the end of "+spoken(countedOn)+"."
	default:
		d.Verdict = "Ready to sign off: the source, submitted data and Register agree, with a headcount of " + total[len(total)-1] + "."
	}
	if deadline.DaysLeft(y.now) >= 0 {
		d.Verdict += " The deadline is " + spoken(deadline.Due) + "."
	} else {
		d.Verdict += " The deadline was " + spoken(deadline.Due) + "."
	}
	return d
}

func (y *year) document(topic report.Topic, sections ...*report.Section) *report.Document {
	blocked := slices.ContainsFunc(sections, func(s *report.Section) bool { return s.Blocking && len(s.Rows) > 0 })
	return &report.Document{Topic: topic, Period: y.period, MadeAt: y.now, Ready: !blocked, Notes: []string{}, Sections: sections}
}

func spoken(date time.Time) string { return date.Format("2 January 2006") }
