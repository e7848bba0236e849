package ispp

// providerDescription declares the childcare record, as in ProviderTypes-v1-1e.xsd.
func providerDescription() *element {
	const ns = nsECD
	term := controlledList(ns)
	return ns.one("ProviderDescription", ns.named("ProviderStructure", holding(
		ns.notes("DC.Title"),
		ns.one("DC.Identifier", linkedText),
		ns.maybe("Description", description(ns)),
		ns.many("DCTerms.Audience", literal),
		ns.maybe("DC.Language", xsLanguage),
		ns.many("DC.Subject", term),
		ns.maybe("DC.Creator", linkedText),
		ns.one("DC.Publisher", linkedText),
		ns.one("DC.Date.Created", xsDateTime),
		ns.maybe("DC.Date.Modified", xsDateTime),
		ns.notes("eGMS.Copyright"),
		ns.many("eGMS.Keyword", xsString),
		ns.one("ProviderDetails", providerDetails(term)),
	)))
}

func providerDetails(term *dataType) *dataType {
	const ns = nsECD
	contact := ns.named("ContactInformationStructure", holding(
		ns.notes("ContactName"),
		ns.maybe("TelephoneNumber", telephone),
		ns.maybe("FaxNumber", fax),
		ns.maybe("PostalAddress", ukAddress),
		ns.maybe("PostcodeOutcode", ns.named("OutcodeType", xsString.matching(outcodePattern, "the first half of a postcode, such as S2"))),
		ns.maybe("EmailAddress", email),
		ns.notes("WebsiteAddress"),
	))
	age := ns.named("ChildcareAgeType", xsInt.inRange(0, 25))
	ages := ns.named("ChildcareAgeListStructure", holding(
		ns.many("ChildcareAge", ns.named("ChildcareAgeStructure", holding(
			ns.one("AgeFrom", age),
			ns.one("AgeTo", age.with()),
			ns.maybe("ChildNumberLimit", xsInteger),
		))),
		ns.maybe("ChildNumberOverallLimit", xsInt),
	))
	periods := ns.named("ChildcarePeriodListStructure", holding(ns.many("ChildcarePeriod", ns.named("ChildcarePeriodType", xsString.with()))))
	times := holding(ns.notes("Times", "OtherHours", "Availability"))
	facility := ns.named("FacilitiesStructure", xsString.with(hasProvision))

	return ns.named("ProviderDetailStructure", holding(
		ns.one("ProviderName", xsString),
		ns.one("ConsentVisibleAddress", xsBoolean),
		ns.maybe("SettingDetails", contact),
		ns.maybe("ContactDetails", contact),
		ns.one("ChildcareType", xsString),
		ns.maybe("ProvisionType", ns.named("ProvisionTypeType", xsString.oneOf("CCD", "CCN", "CMR", "HCR"))),
		ns.maybe("ChildcareAges", ages),
		ns.maybe("ChildcarePeriods", periods),
		ns.maybe("ChildcareTimes", times),
		ns.maybe("TimesOfFundedPlaces", times),
		ns.maybe("CostDetails", holding(ns.notes("Costs", "OtherCosts")).with(required("ContactForCosts", xsBoolean))),
		ns.maybe("Pickups", holding(ns.notes("SchoolList", "Details")).with(hasProvision)),
		ns.maybe("FutureVacancyDetails", holding(
			ns.notes("VacancyInformation"),
			ns.maybe("TotalVacancies", xsInt),
		).with(required("ContactForVacancies", xsBoolean))),
		ns.maybe("SpecialProvisions", holding(
			ns.maybe("SpecialNeeds", specialNeeds(ns)),
			ns.maybe("SpecialDiet", facility),
			ns.maybe("CulturalProvision", facility),
			ns.maybe("WheelchairAccess", facility),
		)),
		ns.notes("Facilities", "QualityAwards", "OtherInformation", "Country"),
		ns.maybe("CISID", xsInt),
		ns.maybe("ModificationDate", xsDate),
		ns.maybe("RegistrationDetails", registration()),
		ns.maybe("CaterForOverEights", xsBoolean),
		ns.maybe("ImmediateVacancies", xsBoolean),
		ns.maybe("NotRegisteredUnderTwoHours", xsBoolean),
		ns.maybe("RegistrationExempt", xsBoolean),
		ns.many("LinkedRegistration", xsString),
		ns.one("QualityAssurance", qualityAssurance(ns, term)),
		ns.one("FromOfsted", xsBoolean),
		ns.notes("OfstedURN"),
	))
}

func registration() *dataType {
	const ns = nsECD
	register := ns.named("RegistrationTypeType", xsString.oneOf("EYR", "CCR", "VCR"))
	notice := ns.named("WelfareNoticeDetailType", holding(
		ns.one("WelfareNoticeCategoryDescription", ns.named("WelfareNoticeCategoryDescriptionType", xsString.sized(1, 80))),
		ns.one("WelfareNoticeStartDate", xsDate),
		ns.maybe("WelfareNoticeEndDate", xsDate),
		ns.maybe("RegistrationSuspensionDetail", ns.named("RegistrationSuspensionDetailType", holding(
			ns.one("SuspensionType", xsString),
			ns.one("SuspensionStartDate", xsDate),
			ns.maybe("SuspensionEndDate", xsDate),
		))),
		ns.maybe("RegistrationCancellationDetail", ns.named("RegistrationCancellationDetailType", holding(ns.one("NOIDate", xsDate)))),
	))
	return ns.named("RegistrationStructure", holding(
		ns.one("RegistrationDate", xsDate),
		ns.one("RegistrationConditions", holding(ns.many("RegistrationCondition", xsString))),
		ns.one("RegistrationTypes", holding(ns.between(1, 3, "RegistrationType", register))),
		ns.one("RegistrationStatus", ns.named("RegistrationStatusDetailStructure", holding(
			ns.one("RegistrationStatus", ns.named("RegistrationStatusType", xsString.with())),
			ns.one("RegistrationStatusStartDate", xsDate),
		))),
		ns.maybe("LastInspection", ns.named("InspectionStructure", holding(
			ns.one("InspectionType", xsString),
			ns.one("InspectionDate", xsDate),
			ns.one("InspectionOverallJudgementDescription", ns.named("InspectionOverallJudgementDescriptionType", xsString.sized(1, 80))),
		))),
		ns.maybe("WelfareNoticeHistoryList", holding(ns.many("WelfareNoticeDetail", notice))),
	).with(required("RegistrationId", ns.named("ChildCareReferenceNumber", xsString.sized(6, 20)))))
}
