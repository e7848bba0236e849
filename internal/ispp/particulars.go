package ispp

import (
	"slices"
	"strings"
	"time"
)

// Particulars are what a family reads once it has found a record, beyond the Summary. Each may have several lines.
type Particulars struct {
	Times, FundedTimes, Costs, Vacancies string
	Pickups, Facilities, Inspection      string
	Referral, Languages, Travel          string
}

// Particulars describes the record as it was sent. For the public, ask d.Public().
func (d *Document) Particulars() Particulars {
	root := d.root
	if d.kind == FSD {
		return Particulars{
			Times:      lines(periods(root.child("Availability")), prose(root.child("Availability", "Details"))),
			Costs:      prose(root.child("CostDetails")),
			Vacancies:  prose(root.child("WaitingList")),
			Facilities: prose(append(root.all("Facility"), root.child("DisabledAccess"))...),
			Referral:   prose(root.child("ReferralCriteria"), root.child("ReferralProcedures")),
			Languages:  prose(root.all("LanguageSpoken")...),
			Travel:     prose(root.child("Directions"), root.child("TravelInformation")),
		}
	}
	details := root.child("ProviderDetails")
	return Particulars{
		Times:       prose(details.child("ChildcareTimes"), details.child("ChildcarePeriods")),
		FundedTimes: prose(details.child("TimesOfFundedPlaces")),
		Costs:       prose(details.child("CostDetails")),
		Vacancies:   prose(details.child("FutureVacancyDetails")),
		Pickups:     prose(details.child("Pickups")),
		Facilities:  prose(details.child("Facilities")),
		Inspection:  inspection(details.child("RegistrationDetails", "LastInspection")),
	}
}

func prose(nodes ...*node) string {
	var texts []string
	for _, n := range nodes {
		texts = append(texts, n.prose()...)
	}
	return lines(texts...)
}

func lines(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n")
}

// periods gives each day's times as the sender wrote them, without seconds or a zone.
func periods(availability *node) string {
	var days []string
	for _, period := range availability.all("Period") {
		day := period.attr("Day")
		for _, end := range [][2]string{{"StartTime", " from "}, {"EndTime", " until "}} {
			if clock := period.child(end[0]).value(); clock != "" {
				day += end[1] + clock[:len("15:04")]
			}
		}
		days = append(days, day)
	}
	return lines(days...)
}

func inspection(n *node) string {
	judgement, date := oneLine(n.child("InspectionOverallJudgementDescription")), n.child("InspectionDate").value()
	if day, err := time.Parse(time.DateOnly, date[:min(len(date), len(time.DateOnly))]); err == nil {
		return judgement + ", " + day.Format("2 January 2006")
	}
	return judgement
}
