package extract

import (
	"strings"
	"testing"
	"unicode"

	"github.com/lodge/lodge/internal/record"
)

func TestValuesHaveOneSpelling(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind  Kind
		want  string
		cells []string
	}{
		{Date, "2024-10-01", []string{
			"2024-10-01", "2024/10/01", "2024-10-1", "20241001", "01/10/2024", "1/10/2024", "01.10.2024", "01-10-2024",
			"1 Oct 2024", "01-OCT-2024", "01OCT2024", "1st October 2024", "Tuesday, 1st of October 2024", "October 1, 2024",
			"2024-10-01T09:30:00", "2024-10-01 23:59:59.123", "01/10/2024 00:00", "01/10/2024 12:00:00 AM",
			"2024-10-01T00:00:00Z", "2024-09-30T23:00:00.000Z", "2024-10-01 00:00:00+01", "2024-10-01T00:00:00+02:00",
			"2024-09-30T19:30:00-0400", "2024-09-30 11:30 PM UTC",
		}},
		{Date, "2024-12-31", []string{"31/12/2024", "2024-12-31T23:30:00Z"}},
		{Date, "2024-08-02", []string{"2nd August 2024", "2 Aug. 2024"}},
		{Year, "2019", []string{"2019", "2019.0", "2019-07-15", "15/07/2019", "07/15/2019", "Jul 2019", "07/2019", "2019-07"}},
		{Code, "100409", []string{"100409", "100,409", "100.409", "100 409", "100409.0", "100,409.00", "100409,00", "1.00409E+05"}},
		{Code, "09", []string{"09"}},
		{Code, "GB", []string{"gb"}},
		{Number, "0", []string{"0", "00", "0.0"}},
		{Number, "10", []string{"010"}},
		{Name, "van der Berg", []string{"van  der\tBerg", "van der\nBerg"}},
		{Postcode, "EC3A 5DE", []string{"EC3A 5DE", "ec3a5de", "EC3A  5DE", "EC 3A 5DE", "E C3A5DE"}},
		{Postcode, "N1 1AA", []string{"n11aa"}},
		{Postcode, "SW1A", []string{"sw1a"}},
		{Text, "24/25-1.0", []string{"24/25-1.0"}},
	} {
		for _, cell := range c.cells {
			if got, problem := readCell(cell, c.kind, doubt{}); got != c.want || problem != nil {
				t.Errorf("%q = %q, %v; want %q", cell, got, problem, c.want)
			}
		}
	}
}

func TestDoubtfulValuesAreRefusedWithTheirCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind  Kind
		want  record.Code
		cells []string
	}{
		{Date, CodeMonthFirstDate, []string{"10/25/2024", "10/25/2024 1:00 PM"}},
		{Date, CodeTwoDigitYear, []string{"01/10/24", "1-Oct-24", "Oct 1, 24", "24-10-01"}},
		{Date, CodeInvalidDate, []string{"2023-02-29", "31/04/2024", "2024-25-10", "2024-10", "2024", "0000-00-00", "01102024", "soon", "1 Oct 2024 at 9:", "infinity"}},
		{Date, CodeSpreadsheetDamage, []string{"45566", "45566.5", "########"}},
		{Year, CodeTwoDigitYear, []string{"19", "Jul-19", "15/07/19"}},
		{Year, CodeInvalidDate, []string{"2011/12", "2018-2019", "last year"}},
		{Year, CodeSpreadsheetDamage, []string{"43661"}},
		{Code, CodeSpreadsheetDamage, []string{"2.61124E+16", "7,5729E+12", "3E+16", "2.6112400012345672E+16", "#N/A"}},
		{Number, CodeNotWholeNumber, []string{"1.5", "-1", "A123"}},
		{Name, CodeBadCharacter, []string{"A\x00B", "A\x1fB", "Zo\ufffd", "O\u0092Brien"}},
		{Text, CodeBadCharacter, []string{"a\nb", "a\tb"}},
		{Text, CodeTooLong, []string{strings.Repeat("é", MaxValueLength+1)}},
	} {
		for _, cell := range c.cells {
			if got, problem := readCell(cell, c.kind, doubt{}); problem == nil || problem.code != c.want {
				t.Errorf("%q = %q, %v; want %s", cell, got, problem, c.want)
			}
		}
	}
}

func FuzzReadCell(f *testing.F) {
	for _, cell := range []string{"1 Oct 2024 9:30 PM+01", "1.0E+01", "é 1aa", "a\x1f", "2019-07"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		for kind := Text; kind <= Postcode; kind++ {
			value, problem := readCell(cell, kind, doubt{})
			if strings.ContainsFunc(value, unicode.IsControl) || problem != nil && strings.ContainsFunc(problem.text, unicode.IsControl) {
				t.Fatalf("%q as kind %d let a control character through: %q, %v", cell, kind, value, problem)
			}
		}
	})
}
