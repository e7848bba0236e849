package sample

import (
	"strconv"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

const (
	routeSalaried       = "03"
	routeApprenticeship = "10"
	routePostgraduate   = "12"

	subjectEarlyYears = "100510"
	subjectPrimary    = "100511"

	// Register has route 12 only from this period.
	routePostgraduateSince record.Period = 2022
)

// course fills in what the trainee studies, and reports whether it needs a degree.
func (g *generator) course(v record.Values) bool {
	route := pick(g, routes)
	if route == routePostgraduate && g.period < routePostgraduateSince {
		route = routeSalaried
	}
	postgraduate := rules.NeedsDegree(route)
	v["training_route"], v["itt_aim"], v["course_year"], v["study_mode"] = route, "202", "1", "01"

	years := 3
	v["itt_qualification_aim"] = pick(g, []string{"002", "004", "008"})
	if postgraduate {
		years = 1
		v["itt_qualification_aim"] = pick(g, []string{"020", "020", "021", "031"})
		if g.oneIn(12) {
			years, v["study_mode"] = 2, "31"
		}
	}
	v["itt_start_date"] = g.monday(time.September)
	v["itt_end_date"] = time.Date(int(g.period)+years, time.June, 30, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	// Any other start date would be refused until it had passed.
	v["trainee_start_date"] = v["itt_start_date"]

	switch {
	case rules.IsEarlyYears(route):
		v["course_age_range"], v["course_subject_1"] = "13920", subjectEarlyYears
	case g.random.IntN(5) < 2:
		v["course_age_range"], v["course_subject_1"] = pick(g, []string{"13909", "13912", "13914", "13914"}), subjectPrimary
	default:
		v["course_age_range"], v["course_subject_1"] = pick(g, []string{"13918", "13919"}), pick(g, secondarySubjects)
		if second := pick(g, secondarySubjects); g.oneIn(8) && second != v["course_subject_1"] {
			v["course_subject_2"] = second
		}
	}

	if route == routeApprenticeship {
		v["pg_apprenticeship_start_date"] = v["itt_start_date"]
	}
	if (route == routeSalaried || route == routeApprenticeship) && len(g.schools) > 0 {
		v.Set("employing_school_urn", pick(g, g.schools).URN)
	}
	funded := g.bestFunding(route, v["course_subject_1"])
	v["fund_code"], v["funding_method"] = funded.code, funded.method
	return postgraduate
}

// funding is a fund_code and a funding_method.
type funding struct{ code, method string }

// bestFunding asks the rules what the period offers, since that changes every year.
func (g *generator) bestFunding(route, subject string) funding {
	key := [2]string{route, subject}
	if known, ok := g.funding[key]; ok {
		return known
	}
	bursary := "B"
	if rules.NeedsDegree(route) {
		bursary = "D"
	}
	best := funding{"2", "6"}
	for _, method := range []string{"6", "E", bursary} {
		offered := true
		for _, violation := range (rules.Checker{Now: g.period.Start()}).Trainee(rules.Values{
			"training_route": route, "course_subject_1": subject, "course_age_range": "13918",
			"itt_start_date": g.period.Start().Format(time.DateOnly), "fund_code": "7", "funding_method": method,
		}) {
			offered = offered && !violation.Unpublished
		}
		if offered {
			best = funding{"7", method}
		}
	}
	g.funding[key] = best
	return best
}

func (g *generator) degree(born int, teaching string) record.Values {
	subject := teaching
	if subject == subjectPrimary || subject == subjectEarlyYears {
		subject = pick(g, secondarySubjects)
	}
	v := record.Values{"subject": subject, "graduation_year": strconv.Itoa(min(born+21+g.random.IntN(3), int(g.period)))}
	kind := pick(g, []string{"051", "051", "083", "083", "200", "205"})
	if g.oneIn(12) {
		v["non_uk_degree"], v["country"] = kind, pick(g, countries)
		return v
	}
	v["uk_degree"], v["institution"], v["grade"] = kind, pick(g, institutions), pick(g, []string{"01", "02", "02", "02", "03"})
	return v
}
