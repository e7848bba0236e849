package sandbox_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sandbox"
)

const createdAt = "2026-10-14T09:30:12.345Z"

func TestNewTraineeInFull(t *testing.T) {
	t.Parallel()
	r := start(t)
	created := r.post("/trainees", postgraduate(object{"trn": "1234567", "state": "awarded", "ethnic_group": "x"})).is(201)
	id := created.text("data.trainee_id")
	if !regexp.MustCompile(`^[1-9A-HJ-NP-Za-km-z]{24}$`).MatchString(id) {
		t.Errorf("trainee_id = %q, want 24 base58 characters", id)
	}
	want := postgraduate(object{
		"degrees_attributes": omit, "degrees": created.at("data.degrees"), "placements": []any{},
		"trainee_id": id, "ukprn": sandbox.ProviderUKPRN, "state": "submitted_for_trn", "record_source": "api",
		"created_at": createdAt, "updated_at": createdAt, "submitted_for_trn_at": createdAt,
		"course_year": 1, "trainee_start_date": "2026-09-01", "course_itt_start_date": "2026-09-01",
		"course_min_age": 11, "course_max_age": 16, "course_education_phase": "secondary", "course_level": "postgrad",
		"course_qualification": "QTS", "ethnicity": "997", "ethnic_background": "Not provided",
		"ethnic_group": "not_provided_ethnic_group", "disability1": "98", "disability_disclosure": "disability_not_provided",
		"diversity_disclosure": "diversity_not_disclosed",
	})
	for key := range strings.FieldsSeq(`middle_names previous_last_name application_id ni_number course_subject_2 course_subject_3
		pg_apprenticeship_start_date training_initiative additional_training_initiative training_partner_urn training_partner_ukprn
		employing_school_urn iqts_country trn awarded_at recommended_for_award_at course_title additional_ethnic_background
		defer_date defer_reason reinstate_date outcome_date withdrawal_date withdrawal_reasons withdrawal_trigger
		withdrawal_future_interest withdrawal_another_reason withdrawal_safeguarding_concern_reasons`) {
		want[key] = nil
	}
	created.equals(201, encode(object{"data": want}))
	r.get("/trainees/"+strings.ToUpper(id)).equals(200, encode(want))
}

func TestEchoOfANewTrainee(t *testing.T) {
	t.Parallel()
	type test struct{ sent, want object }
	each(t, map[string]test{
		"white space is tidied and case kept": {
			object{"first_names": " Ann \t Jo", "middle_names": "de  la ", "last_name": " O'NEIL", "hesa_id": " 12345  67890", "email": "A@Example.org"},
			object{"first_names": "Ann Jo", "middle_names": "de la", "last_name": "O'NEIL", "hesa_id": "12345 67890", "email": "A@Example.org"},
		},
		"JSON's own characters": {object{"previous_last_name": "a\"b\\c\nd:é"}, object{"previous_last_name": "a\"b\\c\nd:é"}},
		"ethnicity withheld":    {object{"ethnicity": "998"}, object{"ethnicity": "997", "diversity_disclosure": "diversity_not_disclosed"}},
		"ethnicity given": {object{"ethnicity": "120"}, object{
			"ethnic_background": "African", "ethnic_group": "black_ethnic_group", "diversity_disclosure": "diversity_disclosed",
		}},
		"another ethnicity":      {object{"ethnicity": "180"}, object{"ethnic_group": "other_ethnic_group"}},
		"a British nationality":  {object{"nationality": "JE"}, object{"nationality": "GB"}},
		"integers":               {object{"course_year": "02", "application_id": "0012"}, object{"course_year": 2, "application_id": 12}},
		"a date-time":            {object{"date_of_birth": "2000-03-04T23:30:00-05:00"}, object{"date_of_birth": "2000-03-04"}},
		"an unreadable date":     {object{"pg_apprenticeship_start_date": "soon"}, object{"pg_apprenticeship_start_date": nil}},
		"an empty start":         {object{"trainee_start_date": ""}, object{"trainee_start_date": "2026-09-01"}},
		"the veterans' bursary":  {object{"funding_method": "C", "training_initiative": "026"}, object{"training_initiative": nil}},
		"a school as a partner":  {object{"training_partner_urn": knownURN}, object{"training_partner_urn": knownURN, "training_partner_ukprn": nil}},
		"a partner by URN":       {object{"training_partner_urn": "800101"}, object{"training_partner_ukprn": "10800101"}},
		"a partner by UKPRN":     {object{"training_partner_ukprn": "10800101"}, object{"training_partner_urn": "800101"}},
		"no disability":          {object{"disability1": "95"}, object{"disability_disclosure": "no_disability", "diversity_disclosure": "diversity_disclosed"}},
		"disability unavailable": {object{"disability1": "99"}, object{"disability1": "99", "disability_disclosure": "disability_not_provided"}},
		"slots as sent": {
			object{"disability2": nil, "disability3": "xx", "disability5": "51"},
			object{"disability1": omit, "disability2": nil, "disability3": "xx", "disability5": "51", "disability_disclosure": "disabled"},
		},
		"placeholder URNs": {
			object{"training_partner_urn": "900010", "employing_school_urn": "900020"},
			object{"training_partner_urn": nil, "employing_school_urn": nil},
		},
		"a primary undergraduate": {
			object{"training_route": "11", "course_age_range": "13914", "course_subject_1": "100511"},
			object{"course_education_phase": "primary", "course_level": "undergrad", "course_min_age": 5, "course_max_age": 11},
		},
		"early years": {
			object{"training_route": "19", "course_age_range": "13920", "course_subject_1": "100510"},
			object{"course_education_phase": "early_years", "course_qualification": "EYTS", "course_min_age": 0},
		},
	}, func(_ *testing.T, r *register, c test) {
		r.post("/trainees", postgraduate(c.sent)).is(201).has("data", c.want)
	})
}

// The client predicts echoes with the rules package, so the two must agree.
func TestEchoIsAsTheRulesPredict(t *testing.T) {
	t.Parallel()
	r := start(t)
	change := object{
		"first_names": " Ann  Jo", "nationality": "IM", "ethnicity": "999", "course_year": "01", "employing_school_urn": "900000",
		"funding_method": "C", "training_initiative": "026", "itt_end_date": "20270630", "degrees_attributes": omit, "training_route": "11",
	}
	_, id := r.create(change)
	sent := rules.Values{}
	for field, value := range postgraduate(change) {
		sent[field], _ = value.(string)
	}
	held, _ := r.Trainee(id)
	same(t, held.Values, rules.TraineeEcho(sent))
}

func TestUpdateWithNullAndEmpty(t *testing.T) {
	t.Parallel()
	full := object{
		"middle_names": "May", "previous_last_name": "Ng", "ethnicity": "120", "disability1": "51", "application_id": 7, "ni_number": "QQ1",
		"itt_aim": "201", "course_subject_2": "100425", "course_subject_3": "100417", "study_mode": "64", "trainee_start_date": "2026-09-02",
		"pg_apprenticeship_start_date": "2026-09-03", "training_initiative": "026", "additional_training_initiative": "011",
		"training_partner_urn": "800101", "employing_school_urn": knownURN, "training_route": "15", "iqts_country": "FR", "fund_code": "2",
	}
	const kept, refused = "kept", "refused"
	type test struct{ null, empty any }
	cases := map[string]test{
		"ethnicity": {"997", "997"}, "disability1": {nil, ""}, "study_mode": {kept, "31"},
	}
	for fields, c := range map[string]test{
		`first_names last_name date_of_birth sex email hesa_id itt_aim course_age_range course_year itt_start_date
			itt_end_date fund_code funding_method nationality`: {kept, refused},
		`middle_names previous_last_name provider_trainee_id ni_number itt_qualification_aim additional_training_initiative`: {kept, ""},
		`application_id trainee_start_date pg_apprenticeship_start_date`:                                                     {kept, nil},
		`training_route course_subject_1 iqts_country`:                                                                       {kept, kept},
		`course_subject_2 course_subject_3 training_initiative training_partner_urn training_partner_ukprn
			employing_school_urn`: {nil, nil},
	} {
		for field := range strings.FieldsSeq(fields) {
			cases[field] = c
		}
	}
	for field, c := range cases {
		t.Run(field, func(t *testing.T) {
			t.Parallel()
			for sent, want := range map[any]any{nil: c.null, "": c.empty} {
				r := start(t)
				path, _ := r.create(full)
				if want == kept {
					want = r.get(path).at(field)
				}
				if reply := r.put(path, object{field: sent}); want == refused {
					reply.is(422)
				} else {
					reply.is(200).has("data", object{field: want})
				}
			}
		})
	}
}

func TestPartialUpdates(t *testing.T) {
	t.Parallel()
	email := object{"email": "new@example.org"}
	type test struct{ created, sent, want object }
	each(t, map[string]test{
		"other fields stay":      {nil, email, object{"email": "new@example.org", "nationality": "GB", "last_name": "Okafor"}},
		"the initiative is lost": {object{"training_initiative": "026"}, email, object{"training_initiative": nil}},
		"a stored veterans' bursary replaces nothing": {
			object{"funding_method": "C"}, object{"training_initiative": "026"}, object{"funding_method": "C", "training_initiative": "026"},
		},
		"primary becomes secondary": {
			object{"course_age_range": "13914", "course_subject_1": "100511"}, email,
			object{"course_education_phase": "secondary", "course_max_age": 11},
		},
		"early years becomes secondary": {
			object{"training_route": "19", "course_age_range": "13920", "course_subject_1": "100510"},
			object{"course_age_range": "13920"}, object{"course_education_phase": "secondary"},
		},
		"diversity is undisclosed": {object{"ethnicity": "120", "disability1": "51"}, email, object{
			"diversity_disclosure": "diversity_not_disclosed", "ethnicity": "120", "disability1": "51", "disability_disclosure": "disabled",
		}},
		"stale slots survive": {object{"disability1": "51", "disability2": "55"}, object{"disability1": "95"}, object{
			"disability1": "95", "disability2": "55", "disability_disclosure": "no_disability",
		}},
		"own start does not follow": {nil, object{"itt_start_date": "2026-09-08"}, object{
			"trainee_start_date": "2026-09-01", "course_itt_start_date": "2026-09-08",
		}},
		"leaving iQTS clears the country": {
			object{"training_route": "15", "iqts_country": "FR", "fund_code": "2"}, object{"training_route": "12"}, object{"iqts_country": nil},
		},
		"a new partner replaces both identifiers": {
			object{"training_partner_urn": "800101"}, object{"training_partner_ukprn": "10800103"},
			object{"training_partner_urn": nil, "training_partner_ukprn": "10800103"},
		},
		"nested children are dropped": {
			nil, object{"degrees_attributes": []object{foreignDegree()}, "placements_attributes": []object{{"urn": "bad"}}},
			object{"degrees.length": 1, "placements.length": 0},
		},
		"retired names do nothing": {nil, object{"course_subject_one": "100425", "trn": "1234567"}, object{"course_subject_1": "100403", "trn": nil}},
	}, func(_ *testing.T, r *register, c test) {
		path, _ := r.create(c.created)
		r.send("PATCH", path, c.sent).is(200).has("data", c.want)
		r.get(path).has("", c.want)
	})
}

func TestUpdateChecksTheWholeRecord(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, _ := r.create(object{"disability1": "51", "itt_start_date": "2026-11-01"})
	r.put(path, object{"disability2": "51"}).refused("disabilities contain duplicate values")
	r.put(path, object{"itt_start_date": "2026-11-02"}).refused("trainee_start_date must be in the past")
	r.delete(path + "/degrees/" + r.get(path).text("degrees.0.degree_id")).is(200)
	r.put(path, object{"sex": "11"}).refused(noDegree)

	r.post(path+"/degrees", ukDegree(object{"graduation_year": "1967"})).is(201)
	r.put(path, object{"sex": "11"}).is(200)
	r.SetClock(time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC))
	r.put(path, object{"sex": "10"}).refused("graduation_year is invalid")
}

func TestRefusedUpdateLosesTheNationality(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, _ := r.create()
	r.put(path, object{"sex": ""}).is(422)
	r.put(path, object{"sex": "", "nationality": nil}).is(422)
	r.get(path).has("", object{"nationality": "GB"})

	r.put(path, object{"sex": "", "nationality": "GB", "last_name": "Other"}).is(422)
	r.get(path).has("", object{"nationality": nil, "last_name": "Okafor"})

	r.put(path, object{"nationality": "FR"}).is(200)
	r.put(path, object{"nationality": ""}).is(422).has("", object{"errors": object{"nationalisations.nationality": []string{"must exist"}}})
	r.get(path).has("", object{"nationality": nil})
}

func TestWhatMovesUpdatedAt(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, _ := r.create()
	moves := func(what string, want bool, write func() response) response {
		t.Helper()
		before := r.get(path).text("updated_at")
		r.wait(time.Second)
		reply := write()
		if moved := r.get(path).text("updated_at") != before; moved != want || reply.status >= 300 {
			t.Errorf("%s: status %d, moved = %v, want %v", what, reply.status, moved, want)
		}
		return reply
	}
	school := object{"urn": knownURN}
	moves("a name", true, func() response { return r.put(path, object{"last_name": "Other"}) })
	moves("side fields", false, func() response { return r.put(path, object{"ni_number": "QQ1", "course_year": 2, "itt_aim": "201"}) })
	moves("the first placement", true, func() response { return r.post(path+"/placements", school) })
	placement := path + "/placements/" +
		moves("the second", false, func() response { return r.post(path+"/placements", school) }).text("data.placement_id")
	moves("a changed placement", false, func() response { return r.put(placement, object{"name": "A"}) })
	moves("a deleted placement", false, func() response { return r.delete(placement) })
	degree := path + "/degrees/" +
		moves("a degree", true, func() response { return r.post(path+"/degrees", foreignDegree()) }).text("data.degree_id")
	moves("a changed degree", true, func() response { return r.put(degree, object{"graduation_year": 2021}) })
	moves("a deleted degree", true, func() response { return r.delete(degree) })
}
