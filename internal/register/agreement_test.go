package register_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// awkward lists, by field, values at and past the edges of Register's rules. Schools and partners
// are all known ones: Register does not publish those lists, so no validator could agree on others.
func awkward() map[string][]string {
	codes := rules.BuiltinCodeLists()
	of := func(list string, more ...string) []string {
		for _, entry := range codes.Entries(list) {
			more = append(more, entry.Code)
		}
		return append(more, "X9")
	}
	long := func(n int) string { return string(slices.Repeat([]rune{'é'}, n)) }
	names := []string{"O'Neil  Smith", " padded ", "100%_", "Zoë", `"quoted", too`, "=1+1", "李", long(60), long(61)}
	dates := []string{day("08-01"), day("09-15"), day("07-31"), lastYear, "2099-01-01", "1999-01-01", "31/12/2024", "2025-02-30", "soon"}
	partners := sandbox.BuiltinPartners()
	values := map[string][]string{
		"first_names": names, "middle_names": names, "previous_last_name": names, "name": names,
		"date_of_birth": {"1900-01-01", "2020-01-01", "2099-01-01", "29/02/1988"},
		"email":         {"A.B+c@Example.ORG", "a@b", "a..b@example.org", "é@example.org", "a b@example.org", "a@xn--e1a.org"},
		"hesa_id":       {"123", "2.61124E+16"}, "application_id": {"0012", "12345678", "A1", "0", "-5", "1.5"},
		"ni_number": {"QQ123456C", "qq 12 34 56 c"}, "course_year": {"0", "03", "2024", "-1", "1.5", "first"},
		"sex": of("sex"), "nationality": of("nationality", "JE", "gb"), "ethnicity": of("ethnicity"),
		"training_route": of("training_route", "9"), "itt_aim": of("itt_aim"), "itt_qualification_aim": of("itt_qualification_aim"),
		"course_age_range": of("course_age_range"), "study_mode": of("study_mode"), "fund_code": of("fund_code"),
		"funding_method": of("funding_method"), "iqts_country": of("country"),
		"training_initiative": of("training_initiative"), "additional_training_initiative": of("training_initiative"),
		"itt_start_date": dates, "itt_end_date": dates, "trainee_start_date": dates, "pg_apprenticeship_start_date": dates, "start_date": dates,
		"training_partner_urn":   {partners[0].URN, partners[1].URN, "900010", "12"},
		"training_partner_ukprn": {partners[0].UKPRN, partners[2].UKPRN, "12"},
		"employing_school_urn":   {schools[2].URN, "900000", "12"},
		"subject":                of("degree_subject"), "grade": of("degree_grade"), "institution": of("institution", "0133"),
		"uk_degree": of("degree_type"), "non_uk_degree": of("degree_type"), "country": of("country", "GB", "XF", "XK"),
		"graduation_year": {"2019-07-15", "1900", "2099", "19"},
		"urn":             {schools[3].URN, "999001", "900000", "900020", "12345"}, "postcode": {"ab12cd", "AB1", "nowhere"},
	}
	for _, field := range []string{"course_subject_1", "course_subject_2", "course_subject_3"} {
		values[field] = of("course_subject", "100510", "100511", "100425")
	}
	for _, slot := range rules.DisabilityFields {
		values[slot] = of("disability")
	}
	return values
}

// What the validator passes without a warning, the sandbox accepts through the real client, both
// as a create and as an update, and its echo shows no drift.
func TestValidatorAgreesWithSandbox(t *testing.T) {
	t.Parallel()
	const trainees = 400
	values := awkward()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t)
			random := rand.New(rand.NewPCG(seed, 0))
			w.Source = sample.Generate(seed, trainees, registertest.Period, schools)
			for round := range 2 {
				for _, trainee := range w.Source {
					disturb(random, trainee, values)
				}
				clean := map[string]bool{}
				for _, subject := range w.Plan().Subjects {
					clean[subject.SID] = !slices.ContainsFunc(subject.Records, func(r record.Record) bool {
						return slices.ContainsFunc(r.Problems, func(p record.Problem) bool { return p.Code != "cannot_clear" })
					})
				}
				sent := w.checkAccepted(clean)
				if passed := len(slices.DeleteFunc(slices.Clone(w.Source), func(t sample.Trainee) bool { return !clean[t.SID] })); sent < trainees/10 || passed > trainees*9/10 {
					t.Errorf("round %d: %d passed and %d changes were sent, which tests too little", round, passed, sent)
				}
				w.Source = slices.DeleteFunc(w.Source, func(t sample.Trainee) bool { return !clean[t.SID] })
			}
		})
	}
}

func disturb(random *rand.Rand, trainee sample.Trainee, values map[string][]string) {
	for range 1 + random.IntN(3) {
		table := fields.Schema[[]int{0, 0, 0, 1, 2}[random.IntN(5)]]
		records := trainee.Records(table.Entity)
		field := table.Fields[random.IntN(len(table.Fields))]
		if choices := append(slices.Clip(values[field]), ""); len(records) > 0 && field != "provider_trainee_id" {
			records[random.IntN(len(records))].Set(field, choices[random.IntN(len(choices))])
		}
	}
}

// checkAccepted runs, approves everything, and returns how many of the clean students' changes were made.
func (w world) checkAccepted(clean map[string]bool) (sent int) {
	run := w.Answer(w.Run().ID, record.Approve, everything)
	for _, change := range run.Changes {
		if clean[change.SID] && change.State == record.StateRefused {
			w.t.Errorf("%s passed, but its %s %s was refused: %s", change.SID, change.Kind, change.Entity, change.Message)
		}
		if clean[change.SID] && change.State == record.StateConfirmed {
			sent++
		}
	}
	after := w.Plan()
	for _, change := range after.Changes {
		if clean[change.SID] && (change.State != record.StateHeld || change.Code == "conflict") {
			w.t.Errorf("%s still has %s %s planned: %+v %s", change.SID, change.Kind, change.Entity, change.Fields, change.Message)
		}
	}
	for _, subject := range after.Subjects {
		for _, r := range subject.Records {
			for _, problem := range r.Problems {
				if clean[r.SID] && problem.Code != "cannot_clear" {
					w.t.Errorf("%s: %s", r.SID, problem.Message)
				}
			}
		}
	}
	return sent
}
