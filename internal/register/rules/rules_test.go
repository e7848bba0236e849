package rules

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// The sandbox's tests pin every message over HTTP. These cover what a validator
// sees besides: fields, codes, and a Checker that knows less than Register does.

var today = time.Date(2026, time.October, 14, 9, 30, 0, 0, time.UTC)

func validTrainee(changes Values) Values {
	v := Values{
		"hesa_id": "2610000000001", "first_names": "Anne", "last_name": "Okafor", "date_of_birth": "2000-03-04", "sex": "10",
		"email": "anne@example.org", "training_route": "12", "itt_aim": "201", "course_subject_1": "100403",
		"course_age_range": "13918", "study_mode": "01", "course_year": "1", "itt_start_date": "2026-09-01",
		"itt_end_date": "2027-06-30", "fund_code": "7", "funding_method": "D", "training_initiative": "026",
	}
	maps.Copy(v, changes)
	return v
}

// brief gives "field code" for each violation, with a ? if it is unpublished.
func brief(violations []Violation) string {
	var parts []string
	for _, v := range violations {
		part := v.Field + " " + v.Code
		if v.Unpublished {
			part += "?"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func TestTrainee(t *testing.T) {
	t.Parallel()
	never := func(string) bool { return false }
	informed := Checker{Codes: BuiltinCodeLists(), Now: today, KnownSchool: never, KnownPartnerURN: never, KnownPartnerUKPRN: never}
	for name, c := range map[string]struct {
		change               Values
		informed, uninformed string
	}{
		"valid":            {nil, "", ""},
		"empty is missing": {Values{"email": ""}, "email required", "email required"},
		"too long":         {Values{"last_name": strings.Repeat("a", 61)}, "last_name too_long", "last_name too_long"},
		"unknown code":     {Values{"sex": "1"}, "sex unknown_code", ""},
		"new initiative":   {Values{"training_initiative": "099"}, "training_initiative unknown_code", ""},
		"retired route": {Values{"training_route": "02", "fund_code": "2", "funding_method": "6"},
			"training_route route_unavailable", "training_route route_unavailable"},
		"funding":    {Values{"funding_method": "E"}, "funding_method funding_unavailable?", "funding_method funding_unavailable?"},
		"initiative": {Values{"training_initiative": "036"}, "training_initiative initiative_unavailable?", "training_initiative initiative_unavailable?"},
		"organisations": {Values{"employing_school_urn": "100000", "training_partner_ukprn": "10000001"},
			"training_partner_ukprn unknown_partner?, employing_school_urn unknown_school?", ""},
		"placeholders": {Values{"employing_school_urn": "900000", "training_partner_urn": "900030"}, "", ""},
	} {
		same(t, name, brief(informed.Trainee(validTrainee(c.change))), c.informed)
		same(t, name+", uninformed", brief(Checker{Now: today}.Trainee(validTrainee(c.change))), c.uninformed)
	}
}

func TestTodayIsInUTC(t *testing.T) {
	t.Parallel()
	justAfterMidnightInLondon := time.Date(2026, time.October, 14, 0, 30, 0, 0, time.FixedZone("BST", 3600))
	got := Checker{Now: justAfterMidnightInLondon}.Trainee(validTrainee(Values{"date_of_birth": "2010-10-14"}))
	same(t, "sixteen today in London", brief(got), "date_of_birth under_16")
}

func TestPlacementAtASchoolThatMayBeKnown(t *testing.T) {
	t.Parallel()
	unnamed := Values{"urn": "100000"}
	same(t, "cannot know", brief(Checker{}.Placement(unnamed)), "")
	same(t, "not known", brief(Checker{KnownSchool: func(string) bool { return false }}.Placement(unnamed)), "name required?")
	same(t, "placeholder", brief(Checker{}.Placement(Values{"urn": "900000"})), "name required")
	for postcode, want := range map[string]string{
		"ec1a1bb": "", " W1  0AX": "", "SW1A": "", "GIR 0AA": "", "N1 1A": "postcode invalid_postcode", "London": "postcode invalid_postcode",
	} {
		same(t, postcode, brief(Checker{}.Placement(Values{"urn": "100000", "postcode": postcode})), want)
	}
}

func TestDegreeTellsAnUnknownCodeFromAMissingOne(t *testing.T) {
	t.Parallel()
	degree := Values{"subject": "1", "graduation_year": "2024", "uk_degree": "083"}
	same(t, "with lists", brief(Checker{Codes: BuiltinCodeLists(), Now: today}.Degree(degree)), "subject unknown_code, grade required")
	same(t, "without", brief(Checker{Now: today}.Degree(degree)), "grade required")
}

func TestEmail(t *testing.T) {
	t.Parallel()
	label := strings.Repeat("a", 63)
	for want, addresses := range map[bool][]string{
		true: {"a@b.co", "O'Neil+x/y=z@a-b.c1.ORG", ".a.@b.co", "a@xn--bcher-kva.xn--p1ai", "a@" + label + ".org"},
		false: {
			"a", "@b.co", "a@b", "a@b.c", "a@b.c1", "a@b@c.org", "a..b@c.org", "a b@c.org", "a@b.org ", "é@b.org", `"a"@b.org`,
			"a@-b.org", "a@b-.org", "a@b--c.org", "a@.b.org", "a@b_c.org", "a@b.xn--", "a@a" + label + ".org",
			"a@" + strings.Repeat(label+".", 4) + "org",
		},
	} {
		for _, address := range addresses {
			same(t, address, isEmail(address), want)
		}
	}
}

func TestEchoes(t *testing.T) {
	t.Parallel()
	same(t, "trainee", TraineeEcho(Values{
		"last_name": " de  la\u00a0Rue", "middle_names": " ", "email": "", "nationality": "GG", "application_id": "007", "sid": "S1",
		"itt_start_date": "2026-09-01T10:00:00Z", "pg_apprenticeship_start_date": "soon", "disability2": "",
		"training_partner_urn": "900000", "training_partner_ukprn": "10000001", "funding_method": "C", "training_initiative": "026",
	}), Values{
		"last_name": "de la Rue", "nationality": "GB", "application_id": "7", "itt_start_date": "2026-09-01",
		"trainee_start_date": "2026-09-01", "disability1": "98", "ethnicity": "997", "funding_method": "C",
	})

	degree := Values{"grade": "09", "institution": "9999", "country": "FR", "graduation_year": "2019-07-15", "other_grade": "x"}
	same(t, "degree", DegreeEcho(degree, BuiltinCodeLists()), Values{"grade": "14", "graduation_year": "2019"})
	same(t, "degree without lists", DegreeEcho(degree, nil), Values{"grade": "14", "graduation_year": "2019", "institution": "9999"})

	for text, want := range map[string]string{"+012": "12", "-3": "-3", "-0": "0", "x1": "0", "12.5": "12"} {
		same(t, text, WholeNumber(text), want)
	}
}

func TestCheckingAValidTraineeAllocatesNothing(t *testing.T) {
	checker, v := Checker{Codes: BuiltinCodeLists(), Now: today}, validTrainee(nil)
	same(t, "allocations", testing.AllocsPerRun(100, func() { checker.Trainee(v) }), 0)
}

func BenchmarkTrainee(b *testing.B) {
	checker, v := Checker{Codes: BuiltinCodeLists(), Now: today}, validTrainee(nil)
	for b.Loop() {
		checker.Trainee(v)
	}
}
