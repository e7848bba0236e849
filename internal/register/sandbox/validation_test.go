package sandbox_test

import (
	"strings"
	"testing"
)

const (
	badEmail    = "email Enter an email address in the correct format, like name@example.com"
	noAim       = "itt_qualification_aim must be entered if 202 selected for itt_aim"
	badFundCode = "fund_code is not valid for this trainee"
	noDegree    = "degrees_attributes must be entered if specifying a postgraduate training_route"
	degreeNeeds = " must be entered if specifying a previous UK degree or non-UK degree"
	routeHint   = "Example values include '03', '09', '10', '11', '12', '14', '15', '16', '17', '18'..."
	agesHint    = "Example values include '13909', '13911', '13912', '13913', '13914', '13915', '13916', '13917', '13918', '13919'..."
	countryHint = "Example values include 'AD', 'AE', 'AF', 'AG', 'AI', 'AL', 'AM', 'AO', 'AR', 'AS'..."
	typeHint    = "Example values include '001', '002', '003', '005', '007', '009', '010', '012', '013', '014'..."
)

func badCode(field, value, hint string) string {
	return field + " has invalid reference data value of '" + value + "'. " + hint
}

// validationCase is a change to a valid trainee, and every error it draws.
type validationCase struct {
	change object
	errors []string
}

func accepts(change object) validationCase { return validationCase{change: change} }

func refuses(change object, errors ...string) validationCase { return validationCase{change, errors} }

func checkValidation(t *testing.T, cases map[string]validationCase) {
	t.Helper()
	each(t, cases, func(t *testing.T, r *register, c validationCase) {
		reply := r.post("/trainees", postgraduate(c.change))
		if len(c.errors) == 0 {
			reply.is(201)
			return
		}
		reply.refused(c.errors...)
		same(t, len(r.Trainees()), 0)
	})
}

func TestRequiredFields(t *testing.T) {
	t.Parallel()
	cases := map[string]validationCase{}
	for field := range strings.FieldsSeq(`first_names last_name date_of_birth sex email hesa_id training_route itt_aim
		course_subject_1 course_age_range study_mode course_year itt_start_date itt_end_date fund_code funding_method`) {
		for name, blank := range map[string]any{"omitted": omit, "null": nil, "empty": "", "spaces": "  "} {
			errors := []string{field + " can't be blank"}
			if _, isText := blank.(string); field == "email" && isText {
				errors = append(errors, badEmail)
			}
			change := object{"fund_code": "2"}
			change[field] = blank
			cases[field+" "+name] = refuses(change, errors...)
		}
	}
	checkValidation(t, cases)
}

func TestFormats(t *testing.T) {
	t.Parallel()
	long := strings.Repeat
	checkValidation(t, map[string]validationCase{
		"lengths count characters": accepts(object{"first_names": long("é", 60)}),
		"lengths come before trimming": refuses(object{"last_name": long("a", 60) + " "},
			"last_name is too long (maximum is 60 characters)"),
		"too long": refuses(object{
			"first_names": long("a", 61), "middle_names": long("a", 61), "provider_trainee_id": long("a", 51),
			"application_id": 12345678, "email": long("a", 250) + "@b.org",
		},
			"first_names is too long (maximum is 60 characters)", "middle_names is too long (maximum is 60 characters)",
			"provider_trainee_id is too long (maximum is 50 characters)", "application_id is too long (maximum is 7 characters)",
			"email is too long (maximum is 255 characters)"),
		"documented limits that are not enforced": accepts(object{
			"previous_last_name": long("a", 99), "ni_number": long("a", 99), "email": long("a", 99) + "@b.org", "course_year": 2024,
		}),
		"hesa_id of 17":        accepts(object{"hesa_id": long("x", 17)}),
		"hesa_id of 14":        refuses(object{"hesa_id": long("1", 14)}, "hesa_id must be 13 or 17 characters"),
		"fractional year":      refuses(object{"course_year": 1.5}, "course_year is not a valid course year"),
		"bad email":            refuses(object{"email": "a@b"}, badEmail),
		"unknown keys dropped": accepts(object{"colour": "red"}),
	})
}

func TestCodeLists(t *testing.T) {
	t.Parallel()
	const initiatives = "Valid values are '009', '011', '025', '026', '036'."
	checkValidation(t, map[string]validationCase{
		"short list":  refuses(object{"sex": "3"}, badCode("sex", "3", "Valid values are '10', '11', '12', '96', '99'.")),
		"long list":   refuses(object{"course_age_range": "1234"}, badCode("course_age_range", "1234", agesHint), badFundCode),
		"1 is not 01": refuses(object{"study_mode": "1"}, badCode("study_mode", "1", "Valid values are '01', '02', '31', '63', '64'.")),
		"case matters": refuses(object{"funding_method": "d"},
			badCode("funding_method", "d", "Valid values are '4', '6', '7', '8', '9', 'B', 'C', 'D', 'E'.")),
		"nothing is trimmed": refuses(object{"nationality": "GB "},
			badCode("nationality", "GB ", "Example values include 'AD', 'AE', 'AF', 'AG', 'AI', 'AL', 'AM', 'AO', 'AR', 'AT'...")),
		"ethnicity": refuses(object{"ethnicity": "1"},
			badCode("ethnicity", "1", "Example values include '100', '101', '103', '104', '119', '120', '121', '139', '140', '141'...")),
		"subject": refuses(object{"course_subject_2": "1"}, badCode("course_subject_2", "1",
			"Example values include '100048', '100050', '100061', '100068', '100069', '100071', '100078', '100079', '100091', '100092'...")),
		"initiatives": refuses(object{"training_initiative": "1", "additional_training_initiative": "2"},
			badCode("training_initiative", "1", initiatives), badCode("additional_training_initiative", "2", initiatives)),
		"numbers where only strings match": refuses(object{"itt_aim": 202, "fund_code": 7, "course_age_range": 13918},
			badCode("itt_aim", "202", "Valid values are '201', '202'."), badCode("fund_code", "7", "Valid values are '2', '7'."),
			badCode("course_age_range", "13918", agesHint)),
		"numbers elsewhere":  accepts(object{"sex": 10, "training_route": 12}),
		"unknown disability": accepts(object{"disability1": "00", "disability2": "00"}),
	})
}

func TestDateRules(t *testing.T) {
	t.Parallel()
	checkValidation(t, map[string]validationCase{
		"birth unreadable":   refuses(object{"date_of_birth": "04/03/2000"}, "date_of_birth is invalid"),
		"over 100":           refuses(object{"date_of_birth": "1926-10-13"}, "date_of_birth is invalid"),
		"nearly 100":         accepts(object{"date_of_birth": "1926-10-15"}),
		"born tomorrow":      refuses(object{"date_of_birth": "2026-10-15"}, "date_of_birth must be in the past"),
		"16 tomorrow":        refuses(object{"date_of_birth": "2010-10-15"}, "date_of_birth cannot be less than 16 years ago"),
		"16 today":           accepts(object{"date_of_birth": "2010-10-14"}),
		"start unreadable":   refuses(object{"itt_start_date": "2026-02-30"}, "itt_start_date is invalid", "trainee_start_date is invalid"),
		"start next year":    accepts(object{"itt_start_date": "2027-12-31", "itt_end_date": "2031-12-31", "fund_code": "2"}),
		"end unreadable":     refuses(object{"itt_end_date": "soon"}, "itt_end_date is invalid"),
		"end too late":       refuses(object{"itt_end_date": "2032-01-01"}, "itt_end_date must be within the next 5 years"),
		"end too early":      refuses(object{"itt_end_date": "2016-10-13"}, "itt_end_date must be within the last 10 years"),
		"end on the start":   refuses(object{"itt_end_date": "2026-09-01"}, "itt_end_date must be after itt_start_date"),
		"own start tomorrow": refuses(object{"trainee_start_date": "2026-10-15"}, "trainee_start_date must be in the past"),
		"own start with ITT": accepts(object{"trainee_start_date": "2026-11-01", "itt_start_date": "2026-11-01"}),
		"start too late": refuses(object{"itt_start_date": "2028-01-01", "itt_end_date": "2029-01-01", "fund_code": "2"},
			"itt_start_date must not be more than one year in the future"),
		"own start too early skips the route": refuses(object{"trainee_start_date": "2016-10-13", "fund_code": "2"},
			"trainee_start_date Cannot be more than 10 years in the past"),
	})
}

func TestCourseRules(t *testing.T) {
	t.Parallel()
	earlyYears := object{"training_route": "19", "course_subject_1": "100510", "course_age_range": "13920"}
	iqts := object{"training_route": "15", "fund_code": "2"}
	checkValidation(t, map[string]validationCase{
		"unknown route": refuses(object{"training_route": "99"}, badCode("training_route", "99", routeHint), badFundCode),
		"route 02": refuses(object{"training_route": "02", "fund_code": "2"},
			badCode("training_route", "school_direct_tuition_fee", routeHint)),
		"route 12 before 2022": refuses(object{"itt_start_date": "2022-07-31"}, badCode("training_route", "provider_led_postgrad", routeHint)),
		"route 12 in 2022":     accepts(object{"itt_start_date": "2022-08-01"}),
		"aim 202 needs more":   refuses(object{"itt_qualification_aim": omit}, noAim),
		"no aim needs more":    refuses(object{"itt_aim": nil, "itt_qualification_aim": nil}, "itt_aim can't be blank", noAim),
		"aim 201":              accepts(object{"itt_aim": "201", "itt_qualification_aim": nil}),
		"assessment only":      accepts(object{"training_route": "16", "study_mode": nil, "fund_code": "2"}),
		"primary subject": refuses(object{"course_age_range": "13914"},
			"course_subject_1 is invalid. It should be `100511` for the course_age_range provided"),
		"early years subject": refuses(with(earlyYears, object{"course_subject_1": "100511"}),
			"course_subject_1 is invalid. It should be `100510` for the training_route provided"),
		"repeated subjects": refuses(object{"course_subject_2": "100403", "course_subject_3": "100403"},
			"course_subject_2 might contain duplicate values", "course_subject_3 might contain duplicate values"),
		"repeated early years subject": accepts(with(earlyYears, object{"course_subject_2": "100510"})),
		"early years ages": refuses(with(earlyYears, object{"course_age_range": "13914"}),
			"course_age_range is invalid. It should be `13920` for the training_route provided"),
		"early years ages elsewhere": refuses(object{"course_age_range": "13920"},
			"course_age_range is invalid. It can only be used for early years training routes"),
		"iqts needs a country":   refuses(iqts, "iqts_country can't be blank"),
		"iqts country unknown":   refuses(with(iqts, object{"iqts_country": "GB"}), badCode("iqts_country", "GB", countryHint)),
		"iqts country elsewhere": refuses(object{"iqts_country": "FR"}, "iqts_country must be blank"),
		"repeated disability":    refuses(object{"disability1": "51", "disability9": "51"}, "disabilities contain duplicate values"),
	})
}

func TestUnpublishedRules(t *testing.T) {
	t.Parallel()
	checkValidation(t, map[string]validationCase{
		"fund code 7 on an unfunded route": refuses(object{"training_route": "21"}, badFundCode),
		"fund code 7 before funding is set": refuses(object{"itt_start_date": "2027-08-01", "itt_end_date": "2028-06-30"},
			badFundCode),
		"funded subject": accepts(object{"funding_method": "D"}),
		"funding without fund code 7": refuses(object{"funding_method": "D", "fund_code": "2"},
			"funding_method 'bursary' is not allowed when fund_code is '2' and course_subject_1 is 'mathematics'"),
		"physics needs no fund code": accepts(object{"funding_method": "4", "fund_code": "2", "course_subject_1": "100425"}),
		"unfunded type": refuses(object{"funding_method": "E"}, "funding_method 'grant' is not allowed when training_route is "+
			"'provider_led_postgrad' and course_subject_1 is 'mathematics' in academic cycle '2026 to 2027'"),
		"own start picks the cycle": accepts(object{"funding_method": "4", "trainee_start_date": "2026-07-31"}),
		"initiatives out of season": refuses(object{"training_initiative": "036", "additional_training_initiative": "025"},
			"training_initiative 'international_relocation_payment' is not available in academic cycle '2026 to 2027'",
			"additional_training_initiative 'transition_to_teach' is not available in academic cycle '2026 to 2027'"),
		"veterans replaces a bad initiative": accepts(object{"funding_method": "C", "training_initiative": "zzz"}),
		"unknown partner URN": refuses(object{"training_partner_urn": unknownURN},
			"training_partner_urn is invalid. The URN '999001' does not match any known training partners"),
		"unknown partner UKPRN": refuses(object{"training_partner_ukprn": "19999999"},
			"training_partner_ukprn is invalid. The UKPRN '19999999' does not match any known training partners"),
		"a null URN hides the UKPRN": accepts(object{"training_partner_urn": nil, "training_partner_ukprn": "19999999"}),
		"unknown employer": refuses(object{"employing_school_urn": unknownURN},
			"employing_school_id is invalid. The URN '999001' does not match any known schools"),
	})
}

func TestNestedChildRules(t *testing.T) {
	t.Parallel()
	degrees := func(all ...object) object { return object{"degrees_attributes": all} }
	checkValidation(t, map[string]validationCase{
		"postgraduate without a degree":  refuses(object{"degrees_attributes": []object{}}, noDegree),
		"undergraduate without a degree": accepts(object{"training_route": "11", "degrees_attributes": omit}),
		"same degree from two places": refuses(degrees(ukDegree(), ukDegree(object{"institution": "0112"})),
			"degrees_attributes contains duplicate degrees"),
		"degree errors have no prefix": refuses(degrees(ukDegree(), foreignDegree(object{"subject": nil})), "subject"+degreeNeeds),
		"placement errors have one": refuses(object{"placements_attributes": []object{{"urn": "12"}}},
			"placements_attributes urn is invalid", "placements_attributes name can't be blank"),
		"empty nationality": refuses(object{"nationality": ""}, "Nationalisations nationality must exist"),
	})
}

func TestRefusalShapes(t *testing.T) {
	t.Parallel()
	const one = `"message":"Validation failed: 1 error prohibited this trainee from being saved"`
	r := start(t)
	r.post("/trainees", postgraduate(object{"sex": nil})).equals(422, `{`+one+`,"errors":["sex can't be blank"]}`)
	r.post("/trainees", postgraduate(object{"email": ""})).has("", object{
		"message": "Validation failed: 2 errors prohibited this trainee from being saved",
	})
	r.post("/trainees", postgraduate(object{"hesa_id": 2610000000001})).crashed()

	contradiction := postgraduate(object{"disability1": "95", "disability2": "98"})
	r.post("/trainees", contradiction).equals(422,
		`{`+one+`,"errors":{"diversity":{"disability_ids":["Trainee has been disclosed as disabled but no disabilities exist"]}}}`)
	r.create()
	r.post("/trainees", contradiction).is(409)
}

func TestEnhancedErrors(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, _ := r.create()
	post := func(change object) response {
		return r.post("/trainees", postgraduate(change), "Enhanced-Errors", "true")
	}
	post(object{
		"email": nil, "degrees_attributes": []object{ukDegree(object{"subject": nil})}, "placements_attributes": []object{{"postcode": "N1"}},
	}).is(422).has("", object{"errors": object{
		"email":                 []string{"can't be blank"},
		"degrees_attributes":    object{"subject": []string{degreeNeeds[1:]}},
		"placements_attributes": object{"name": []string{"can't be blank"}},
	}})
	post(object{"degrees_attributes": omit}).is(422).has("errors", object{
		"degrees_attributes": []string{"must be entered if specifying a postgraduate training_route"},
	})
	r.put(path, object{"sex": ""}, "Enhanced-Errors", "true").is(422).has("errors", object{"sex": []string{"can't be blank"}})
	r.put(path, object{"sex": ""}, "Enhanced-Errors", "TRUE").refused("sex can't be blank")

	ungraded := ukDegree(object{"grade": nil})
	post(object{"degrees_attributes": []object{ungraded, ungraded}}).crashed()
	post(nil).crashed()
	same(t, len(r.Trainees()), 1)
}
