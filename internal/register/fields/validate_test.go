package fields

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/rules"
)

var testChecker = rules.Checker{Codes: rules.BuiltinCodeLists(), Now: record.Period(2026).End()}

// validated extracts a valid row of an entity with some cells changed, and validates it twice.
func validated(t *testing.T, checker rules.Checker, entity record.Entity, changes cells) record.Record {
	t.Helper()
	rows := map[record.Entity]cells{
		Student:   trainee(nil),
		Degree:    {"sid": "S1", "subject": "100403", "graduation_year": "2021", "grade": "01", "uk_degree": "083", "institution": "0001"},
		Placement: {"sid": "S1", "urn": "100000", "start_date": "2026-10-01"},
	}
	maps.Copy(rows[entity], changes)
	records := mustExtract(t, files(t, text(rows[Student]), text(rows[Degree]), text(rows[Placement]))).Records
	Validate(records, checker)
	Validate(records, checker)
	return map[record.Entity]record.Record{Student: records[0], Degree: records[1], Placement: records[2]}[entity]
}

func TestValidate(t *testing.T) {
	t.Parallel()
	abroad := func(grade string) cells {
		return cells{"institution": "", "uk_degree": "", "non_uk_degree": "083", "country": "fr", "grade": grade}
	}
	for name, c := range map[string]struct {
		entity  record.Entity
		changes cells
		want    string
	}{
		"valid student":                   {Student, nil, ""},
		"required value":                  {Student, cells{"email": ""}, "error required email"},
		"conditionally required value":    {Student, cells{"itt_aim": "202"}, "error required itt_qualification_aim"},
		"missing aim only once":           {Student, cells{"itt_aim": ""}, "error required itt_aim"},
		"bad start date only once":        {Student, cells{"itt_start_date": "7/9/26"}, "error two_digit_year itt_start_date"},
		"damaged HESA ID only once":       {Student, cells{"hesa_id": "2.61124E+16"}, "error spreadsheet_damage hesa_id"},
		"ragged row only once":            {Student, cells{"last_name": "A,B"}, "error malformed_row "},
		"published rule":                  {Student, cells{"email": "ada"}, "error invalid_email email"},
		"unpublished rule":                {Student, cells{"funding_method": "D"}, "warning funding_needs_fund_code funding_method"},
		"unknown code":                    {Student, cells{"sex": "F"}, "error unknown_code sex"},
		"unknown disability":              {Student, cells{"disability3": "52"}, "error unknown_code disability3"},
		"two answers and no disability":   {Student, cells{"disability1": "95", "disability2": "98"}, "error disclosure_without_disability disability1"},
		"application ID with letters":     {Student, cells{"application_id": "A1"}, "error not_whole_number application_id"},
		"unreadable apprenticeship date":  {Student, cells{"pg_apprenticeship_start_date": "TBC"}, "error invalid_date pg_apprenticeship_start_date"},
		"UKPRN given as a URN":            {Student, cells{"training_partner_urn": "10007774"}, "error invalid_identifier training_partner_urn"},
		"UKPRN beside a placeholder":      {Student, cells{"training_partner_urn": "900020", "training_partner_ukprn": "10007774"}, "error value_discarded training_partner_ukprn"},
		"initiative that C would replace": {Student, cells{"training_route": "11", "fund_code": "7", "funding_method": "c", "training_initiative": "026"}, "error value_discarded training_initiative"},
		"bad TRN":                         {Student, cells{"trn": "pending"}, "warning invalid_trn trn"},
		"damaged TRN":                     {Student, cells{"trn": "#N/A"}, "warning spreadsheet_damage trn"},
		"unknown institution":             {Degree, cells{"institution": "9998"}, "error unknown_code institution"},
		"non-UK degree":                   {Degree, abroad(""), ""},
		"unknown grade abroad":            {Degree, abroad("A"), "error unknown_code grade"},
		"institution and foreign country": {Degree, cells{"country": "FR"}, "error value_discarded country"},
		"institution and GB":              {Degree, cells{"country": "GB"}, ""},
		"UK degree with no grade":         {Degree, cells{"grade": ""}, "error required grade"},
		"placeholder URN with no name":    {Placement, cells{"urn": "900020"}, ""},
		"short URN":                       {Placement, cells{"urn": "1000"}, "error invalid_urn urn"},
		"neither URN nor name":            {Placement, cells{"urn": ""}, "error required name"},
		"bad postcode":                    {Placement, cells{"postcode": "London"}, "error invalid_postcode postcode"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			rec := validated(t, testChecker, c.entity, c.changes)
			var got []string
			for _, p := range rec.Problems {
				got = append(got, fmt.Sprintf("%s %s %s", p.Severity, p.Code, p.Field))
				if !strings.HasPrefix(p.Message, rec.Origin+": ") || !strings.Contains(p.Message, p.Field) {
					t.Errorf("message %q does not give the origin and the field", p.Message)
				}
			}
			check(t, c.want, strings.Join(got, ", "))
		})
	}
}

func TestLeadingZerosAreRestored(t *testing.T) {
	t.Parallel()
	for _, checker := range []rules.Checker{testChecker, {Now: testChecker.Now}} {
		student := validated(t, checker, Student, cells{"training_route": "9", "study_mode": "1", "itt_qualification_aim": "20"})
		degree := validated(t, checker, Degree, cells{"institution": "1", "uk_degree": "83"})
		check(t, []string{"09", "01", "020", "0001", "083"}, []string{
			student.Values["training_route"], student.Values["study_mode"], student.Values["itt_qualification_aim"],
			degree.Values["institution"], degree.Values["uk_degree"],
		})
		check(t, nil, append(student.Problems, degree.Problems...))
	}
}

func TestZerosAreNotGuessedWhereTwoCodesFit(t *testing.T) {
	t.Parallel()
	codes, err := rules.ParseCodeLists([]byte(`{"institution": {"entries": [{"code": "07"}, {"code": "007"}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	checker := rules.Checker{Codes: codes, Now: testChecker.Now}
	check(t, []string{"degree S1 [unknown_code institution]", "degree S1"}, outline([]record.Record{
		validated(t, checker, Degree, cells{"institution": "7"}), validated(t, checker, Degree, cells{"institution": "07"}),
	}))
}

func TestWithoutListsNoCodeIsUnknown(t *testing.T) {
	t.Parallel()
	check(t, nil, validated(t, rules.Checker{Now: testChecker.Now}, Degree, cells{"institution": "9998"}).Problems)
}

func TestStandInName(t *testing.T) {
	t.Parallel()
	check(t, []string{"Hillside", "School 100000", "Not available", ""}, []string{
		StandInName(record.Values{"urn": "100000", "name": "Hillside"}), StandInName(record.Values{"urn": "100000"}),
		StandInName(record.Values{"urn": "900030"}), StandInName(nil),
	})
}

func TestDegreeKeyTellsDegreesApart(t *testing.T) {
	t.Parallel()
	const header = "sid,degree_key,subject,graduation_year,grade,uk_degree,institution\n"
	degrees := func(content string) []record.Record {
		records := mustExtract(t, files(t, text(trainee(nil)), content, "")).Records
		Validate(records, testChecker)
		return records[1:]
	}
	check(t, []string{
		"degree S1 first", "degree S1 second",
		"degree S2 a [duplicate_degree ]", "degree S2 b [duplicate_degree ]",
		"degree S3 a [duplicate_key ]", "degree S3 a [duplicate_key ]",
	}, outline(degrees(header+
		"S1,first,100403,2021,01,083,0001\nS1,second,100403,2022,12,205,0001\n"+
		"S2,a,100403,2021,01,083,0001\nS2,b,100403,2021,1,83,0002\n"+
		"S3,a,100403,2021,01,083,0001\nS3,a,100403,2022,12,205,0001\nS4,1,,,,,\n")))

	unkeyed := degrees("sid,subject,graduation_year,grade,uk_degree\nS1,100403,2021,01,083\nS1,100403,2022,12,205\n")
	check(t, "degrees.csv line 2: this degree has the same sid as the degree at degrees.csv line 3, and there can be only one; remove or correct one of them, "+
		"or, to report several degrees for one student, give each its own value in a degree_key column of the degrees table", unkeyed[0].Problems[0].Message)
}

func TestNormalise(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		entity            record.Entity
		field, text, want string
	}{
		{Student, "date_of_birth", " 10/12/2000", "2000-12-10"},
		{Student, "last_name", "King\u00a0 Noel", "King Noel"},
		{Student, "email", "", ""},
		{Placement, "postcode", "ec3a5de", "EC3A 5DE"},
		{Student, "email", "a\x00", "email has the control character U+0000 in it; type the value again"},
		{Degree, "grde", "01", `a degree has no field called "grde": the nearest is grade`},
	} {
		got, err := Normalise(c.entity, c.field, c.text)
		if err != nil {
			got = err.Error()
		}
		check(t, c.want, got)
	}
}
