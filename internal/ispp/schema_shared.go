package ispp

// Structures that the two schemas declare alike, each in its own namespace.

var (
	linkedText = xsString.with(optional("Href", xsAnyURI))
	provision  = xsString.with(hasProvision)

	hasProvision = required("HasProvision", xsBoolean)
)

func controlledList(ns namespace) *dataType {
	return ns.named("ControlledListStructure", xsString.with(
		required("Id", xsString),
		optional("ConceptId", xsString),
		required("ItemName", xsString),
		required("ListName", xsString),
		optional("HomeLocation", xsAnyURI),
	))
}

func description(ns namespace) *dataType {
	return ns.named("DescriptionStructure", holding(
		ns.one("DC.Description", xsString.with(required("Format", xsString.oneOf("plain")))),
		ns.many("DescriptionFormatted", xsString.with(
			required("Format", xsString.oneOf("html", "xhtml", "bbcode", "structuredtext", "rest", "wiki")),
			required("Refines", xsToken.oneOf("DC.Description")),
		)),
	))
}

func qualityAssurance(ns namespace, term *dataType) *dataType {
	return ns.named("QualityAssuranceStructure", holding(ns.between(1, unbounded, "QualityLevel", holding(
		ns.one("QualityStatus", term),
		ns.maybe("QualityStatusChangeDate", xsDateTime),
		ns.notes("Details"),
	))))
}

func specialNeeds(ns namespace) *dataType {
	return holding(ns.notes("Experience", "Confidence", "Details")).with(hasProvision)
}
