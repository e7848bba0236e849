package sample

import (
	"fmt"
	"strconv"
)

func (d *draft) childcare(a activity, visible bool) {
	const details, setting = "ProviderDetails/", "ProviderDetails/SettingDetails"
	manager := d.person()
	title, provider, provision := manager, manager, "CMR"
	if a.name != childminder.name {
		title, provision = pick(d, brandStarts)+" "+pick(d, brandEnds)+" "+a.name, "CCN"
		if d.chance(50) {
			title = d.district + " " + a.name
		}
		if provider = title; d.chance(25) {
			provider = d.placeName() + " Childcare Ltd"
		}
	}
	d.describe(title, a)
	d.Set(details+"ProviderName", provider).Set(details+"ConsentVisibleAddress", strconv.FormatBool(visible))
	d.Set(details+"ChildcareType", a.name).Set(details+"ProvisionType", provision)

	d.Set(setting+"/ContactName", manager).Set(setting+"/TelephoneNumber/TelNationalNumber", d.phone())
	d.address(setting + "/PostalAddress")
	d.online(setting, title)

	const ages = details + "ChildcareAges/ChildcareAge/"
	d.Set(ages+"AgeFrom", strconv.Itoa(a.youngest+d.IntN(2))).Set(ages+"AgeTo", strconv.Itoa(a.oldest+d.IntN(2)))
	d.Set(details+"ChildcareTimes/Times", fmt.Sprintf("Monday to Friday, 0%d:30 to %d:00", 7+d.IntN(2), 15+d.IntN(4)))
	d.Set(details+"CostDetails/Costs", fmt.Sprintf("£%d.%d0 an hour", 4+d.IntN(5), d.IntN(10)))
	d.flag(details+"CostDetails/@ContactForCosts", 30)
	if d.chance(30) {
		d.Set(details+"Pickups/@HasProvision", "true").Set(details+"Pickups/SchoolList", d.placeName()+" Primary School")
	}
	d.provisions(details + "SpecialProvisions")
	d.Set(details+"Facilities", pick(d, facilities))
	if !visible && d.chance(25) {
		// Providers do this, and the public form has to cope.
		d.Set(details+"OtherInformation", fmt.Sprintf("Visits are welcome at %s, %s.", d.street, d.place.Postcode))
	}
	d.flag(details+"ImmediateVacancies", 40)
	d.quality(details + "QualityAssurance")

	registered := d.chance(85)
	d.Set(details+"FromOfsted", strconv.FormatBool(registered))
	if registered {
		// Ofsted's numbers do not start with Z.
		d.registration(details+"RegistrationDetails/", fmt.Sprintf("Z%c%06d", 'A'+d.IntN(26), d.n%1_000_000))
	}
}

func (d *draft) registration(path, urn string) {
	since := fmt.Sprintf("%d-%02d-%02d", 2008+d.IntN(14), 1+d.IntN(12), 1+d.IntN(28))
	d.Set("ProviderDetails/OfstedURN", urn).Set(path+"@RegistrationId", urn)
	d.Set(path+"RegistrationDate", since).Set(path+"RegistrationConditions", "")
	for i, register := range []string{"EYR", "CCR", "VCR"}[:1+d.IntN(3)] {
		d.Set(fmt.Sprintf("%sRegistrationTypes/RegistrationType[%d]", path, i+1), register)
	}
	d.Set(path+"RegistrationStatus/RegistrationStatus", "ACTV").Set(path+"RegistrationStatus/RegistrationStatusStartDate", since)
}

func (d *draft) service(a activity) {
	title := d.district + " " + a.name
	d.describe(title, a)
	d.address("ContactDetails/Address")
	d.Set("ContactDetails/ContactNumber/TelNationalNumber", d.phone()).Set("ContactDetails/ContactNumber/@Type", "telephone")
	d.online("ContactDetails", title)

	start := 9 + d.IntN(10)
	d.Set("Availability/Period/@Day", pick(d, days))
	d.Set("Availability/Period/StartTime", fmt.Sprintf("%02d:00:00", start)).Set("Availability/Period/EndTime", fmt.Sprintf("%02d:30:00", start+1))
	d.Set("SuitableAgeRange/From/Years", strconv.Itoa(a.youngest)).Set("SuitableAgeRange/To/Years", strconv.Itoa(a.oldest+d.IntN(3)))
	d.term("LanguageSpoken[1]", "ISO 639-1", english)
	if d.chance(25) {
		d.term("LanguageSpoken[2]", "ISO 639-1", pick(d, otherLanguages))
	}
	if d.chance(30) {
		d.term("AccessChannel", "LGCHL-1.01", byPost)
	}
	if d.chance(60) {
		d.term("ReferralCriteria/Criteria", "ReferralCriteria 1.0", selfReferral)
	}
	if d.chance(40) {
		d.Set("EligibilityCriteria", pick(d, eligibility))
	}
	d.provisions("SpecialProvisions")
	d.Set("CostDetails/Costs", pick(d, []string{"Free", "£2 a session", "£5 a session", "£45 a term"}))
	d.quality("QualityAssurance")
}
