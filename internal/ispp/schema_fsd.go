package ispp

// serviceDescription declares the family-service record, as in ServiceTypes-v1-3c.xsd.
func serviceDescription() *element {
	const ns = nsFSD
	term := controlledList(ns)
	common := sequence{serviceMetadata(term), serviceCoverage(term), serviceDetails(term)}
	crbPolicy := optional("CRBPolicy", xsBoolean)

	// A service may hold its provider, which may hold its services.
	service := ns.named("ServiceStructure", &dataType{})
	provider := ns.named("ServiceProviderStructure", holding(
		common,
		ns.maybe("Services", holding(choice{ns.many("ServiceIdentifier", xsString), ns.many("Service", service)})),
	).with(crbPolicy))
	*service = *holding(
		common,
		ns.notes("WaitingList"),
		ns.maybe("CostDetails", ns.named("CostStructure", holding(ns.notes("Costs", "OtherCosts")).with(optional("ContactForCosts", xsBoolean)))),
		ns.notes("OfstedURN"),
		choice{ns.notes("ServiceProviderIdentifier"), ns.maybe("ServiceProvider", provider)},
	).with(crbPolicy)
	return ns.one("ServiceDescription", service)
}

func serviceMetadata(term *dataType) sequence {
	const ns = nsFSD
	return sequence{
		ns.many("DC.Contributor", linkedText.with(optional("Role", xsToken))),
		ns.one("DC.Creator", linkedText),
		ns.one("DC.Date.Created", xsDateTime),
		ns.maybe("DC.Date.Issued", xsDateTime),
		ns.maybe("DC.Date.Modified", xsDateTime),
		ns.maybe("DC.Date.Valid", holding(ns.maybe("StartDate", xsDateTime), ns.maybe("EndDate", xsDateTime))),
		ns.maybe("Description", description(ns)),
		ns.one("DC.Identifier", linkedText),
		ns.maybe("DC.Language", term),
		ns.one("DC.Publisher", linkedText),
		ns.many("DC.Subject", term),
		ns.one("DC.Title", xsString),
		ns.notes("DC.Type", "eGMS.Copyright"),
		ns.many("eGMS.Keyword", xsString),
	}
}

func serviceCoverage(term *dataType) sequence {
	const ns = nsFSD
	coverage := optional("Refines", xsToken.oneOf("DC.Coverage"))
	day := ns.named("DayOfWeek", xsString.oneOf("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"))
	age := ns.named("AgeStructure", holding(ns.maybe("Years", xsInt), ns.maybe("Months", xsInt)))
	return sequence{
		ns.many("AccessChannel", term.with(coverage)),
		ns.many("AreaCovered", term.with(coverage)),
		ns.maybe("Availability", ns.named("AvailabilityStructure", holding(
			ns.maybe("StartDateTime", xsDateTime),
			ns.maybe("EndDateTime", xsDateTime),
			ns.many("Period", holding(ns.maybe("StartTime", xsTime), ns.maybe("EndTime", xsTime)).with(required("Day", day))),
			ns.notes("Details"),
		).with(coverage))),
		ns.maybe("SuitableAgeRange", ns.named("AgeRangeStructure", holding(
			ns.maybe("From", age),
			ns.maybe("To", age),
			ns.notes("Details"),
		).with(optional("Refines", xsToken.oneOf("DCTERMS.Audience"))))),
	}
}

func serviceDetails(term *dataType) sequence {
	const ns = nsFSD
	numberType := ns.named("NumberType", xsString.oneOf("telephone", "fax", "mobile", "minicom", "freephone"))
	contact := ns.named("ContactDetailsStructure", holding(
		ns.maybe("Address", ns.named("AddressStructure", ukAddress.followedBy(ns.maybe("GridReference", gridReference)))),
		ns.many("ContactNumber", telephone.with(required("Type", numberType))),
		ns.maybe("EmailAddress", email),
		ns.maybe("WebsiteAddress", xsAnyURI),
	))
	return sequence{
		ns.many("Accreditation", term),
		ns.many("Contact", ns.named("ContactStructure", holding(
			ns.notes("Name"),
			ns.maybe("Roles", ns.named("RoleStructure", holding(ns.many("Role", term), ns.notes("Details")))),
			ns.one("ContactDetails", contact),
		).with(optional("MainContact", xsBoolean)))),
		ns.maybe("ContactDetails", contact),
		ns.many("DeliveryChannel", term),
		ns.notes("Directions"),
		ns.many("Facility", term),
		ns.many("LanguageSpoken", term),
		ns.notes("EligibilityCriteria"),
		ns.maybe("ReferralCriteria", ns.named("CriteriaStructure", holding(ns.many("Criteria", term), ns.notes("Details")))),
		ns.notes("ReferralProcedures"),
		ns.maybe("SpecialProvisions", ns.named("ProvisionStructure", holding(
			ns.maybe("WheelchairAccess", provision),
			ns.maybe("CulturalProvision", provision),
			ns.maybe("SpecialDiet", provision),
			ns.maybe("SpecialNeeds", specialNeeds(ns)),
			ns.notes("Details"),
		))),
		ns.notes("TravelInformation", "DisabledAccess", "LeisureCardInformation"),
		ns.many("PPAYPCategory", term),
		ns.notes("Notes"),
		ns.many("PublicationURL", xsAnyURI),
		ns.one("QualityAssurance", qualityAssurance(ns, term).with()),
	}
}
