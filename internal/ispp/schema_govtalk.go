package ispp

// The government standards that both kinds of record import: GovTalk's addresses
// and contact details, BS 7666, and the ESD's metadata literals.

const (
	outcodePattern = `[A-Z]{1,2}[0-9R][0-9A-Z]?`
	incodePattern  = `[0-9][ABD-HJLNP-UW-Z]{2}`
)

var (
	restrictedText = nsCore.named("RestrictedStringType", xsString.matching(
		`[A-Za-z0-9 \t\r\n~!"@#$%&'()*+,\-./:;<=>?\[\\\]_{}^£€]*`, "unaccented letters, digits and plain punctuation"))
	yesOrNo     = nsCore.named("YesNoType", xsString.oneOf("yes", "no"))
	workOrHome  = nsCore.named("WorkHomeType", xsString.oneOf("work", "home"))
	phoneNumber = nsCore.named("TelephoneNumberType", xsString.matching(`[0-9 \-]{1,20}`, "1 to 20 digits, spaces and hyphens"))
	extension   = nsCore.named("TelephoneExtensionType", xsString.matching(`[0-9]{1,6}`, "1 to 6 digits"))
	countryCode = nsCore.named("TelCountryCodeType", xsString.matching(`[0-9]{1,3}`, "1 to 3 digits"))

	telephone = nsAddress.named("TelephoneStructure", dialled("Tel"))
	fax       = nsAddress.named("FaxStructure", dialled("Fax"))
	email     = nsAddress.named("EmailStructure", holding(nsAddress.one("EmailAddress", restrictedText)).
			with(optional("EmailUsage", workOrHome), optional("EmailPreferred", yesOrNo)))

	postcode = nsBS7666.named("PostCodeType", xsString.matching(
		outcodePattern+" "+incodePattern, "a postcode in capitals with one space, such as S2 4AN"))
	uprn = nsBS7666.named("UPRNtype", xsInteger.inRange(1, 999_999_999_999))

	gridMetres    = xsInteger.matching(`[0-9]+`, "digits").inRange(0, 9_999_999)
	gridReference = nsBS7666.named("CoordinateStructure", holding(nsBS7666.one("X", gridMetres), nsBS7666.one("Y", gridMetres)))

	ukAddress = declareUKAddress()
	literal   = declareLiterals()
)

func dialled(prefix string) *dataType {
	return holding(
		nsAddress.one(prefix+"NationalNumber", phoneNumber),
		nsAddress.maybe(prefix+"ExtensionNumber", extension),
		nsAddress.maybe(prefix+"CountryCode", countryCode),
	).with(optional(prefix+"Use", workOrHome), optional(prefix+"Mobile", yesOrNo), optional(prefix+"Preferred", yesOrNo))
}

func declareUKAddress() *dataType {
	const ns = nsAddress
	lines := ns.named("UKPostalAddressStructure", holding(
		ns.between(2, 5, "Line", ns.named("AddressLineType", restrictedText.sized(1, 35))),
		ns.maybe("PostCode", postcode),
	))
	structured := declareBS7666Address()
	return ns.named("UKAddressStructure", holding(
		choice{
			sequence{ns.one("A_5LineAddress", lines), ns.maybe("BS7666Address", structured)},
			ns.one("BS7666Address", structured),
		},
		ns.maybe("UniquePropertyReferenceNumber", uprn),
		choice{
			ns.maybe("SortCode", ns.named("MailSortCodeType", xsString.matching(`[0-9]{5}`, "5 digits"))),
			ns.maybe("WalkSort", ns.named("WalkSortCodeType", xsString.matching(`[0-9]{8}`, "8 digits"))),
		},
	))
}

func declareBS7666Address() *dataType {
	const ns = nsBS7666
	houseNumber := ns.named("AONrangeStructure", holding(
		ns.one("Number", xsInteger.inRange(1, 9999)),
		ns.maybe("Suffix", xsString.matching(`[A-Z]`, "one capital letter")),
	))
	description := ns.named("AONdescriptionType", xsString.matching(
		`[a-zA-Z0-9:;<=>?@%&'()*+,\-. ]*`, "unaccented letters, digits, spaces and :;<=>?@%&'()*+,-.").sized(1, 90))
	premises := ns.named("AONstructure", holding(choice{
		sequence{ns.one("StartRange", houseNumber), ns.maybe("EndRange", houseNumber), ns.maybe("Description", description)},
		ns.one("Description", description),
	}))
	locality := ns.named("LocalityType", xsString.sized(1, 35))
	town := ns.named("TownType", xsString.sized(1, 30))
	area := ns.named("AdministrativeAreaType", xsString.sized(1, 30))
	return ns.named("BSaddressStructure", holding(
		ns.maybe("SAON", premises),
		ns.one("PAON", premises),
		ns.one("StreetDescription", ns.named("StreetDescriptorType", xsString.sized(1, 100))),
		ns.maybe("UniqueStreetReferenceNumber", ns.named("USRNtype", xsInteger.inRange(1, 99_999_999))),
		choice{
			sequence{ns.one("Locality", locality), ns.maybe("Town", town), ns.maybe("AdministrativeArea", area)},
			sequence{ns.one("Town", town), ns.maybe("AdministrativeArea", area)},
			ns.one("AdministrativeArea", area),
		},
		ns.maybe("PostTown", ns.named("PostTownType", xsString.sized(1, 30))),
		ns.maybe("PostCode", postcode),
		ns.maybe("UniquePropertyReferenceNumber", uprn),
	))
}

// declareLiterals returns the type of DCTerms.Audience, having named the
// refinements of it that a sender may choose with xsi:type.
func declareLiterals() *dataType {
	const ns = nsESD
	populated := nsCore.named("PopulatedStringType", xsString.where("some text", func(s string) bool { return s != "" }))
	plain := ns.named("SimpleLiteralStructure", populated.with())
	item := ns.named("ItemReferenceStructure", plain.with(required("Id", xsString), optional("ConceptId", xsString)))
	for _, list := range []string{"GCL", "LGCL", "LGChL", "LGAL", "LGAtL", "LGSL", "LGIL", "IPSV"} {
		ns.named(list, item.with())
	}
	ns.named("ONS-SNAC", ns.named("AgencyReferenceStructure", plain.with(required("Id", xsString))).with())
	ns.named("IeeeStatus", plain.oneOf("draft", "final", "revised", "unavailable"))
	ns.named("Version", plain.matching(`[0-9][.0-9]*[0-9][ab]?`, "a version, such as 1.0"))
	ns.named("ISO639-2", plain.matching(`[a-z]{3}(/[a-z]{3})?`, "a three-letter language code"))
	ns.named("URI", plain.with())
	return plain
}
