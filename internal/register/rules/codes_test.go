package rules

import (
	"os"
	"slices"
	"testing"

	"github.com/lodge/lodge/internal/testenv"
)

func readShared(t *testing.T, name string) []byte {
	t.Helper()
	body, err := os.ReadFile(testenv.Shared(t, "register/"+name))
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func TestBuiltinListsAgreeWithRegisters(t *testing.T) {
	t.Parallel()
	published, err := ParseCodeLists(readShared(t, "reference-data.json"))
	if err != nil {
		t.Fatal(err)
	}
	builtin := BuiltinCodeLists()
	long := []string{"country", "nationality", "degree_subject", "degree_type", "institution"}
	same(t, "number of lists", len(builtin.lists), len(published.lists))
	reasons := func(lists *CodeLists) map[string][]string {
		codes := map[string][]string{}
		for trigger, entries := range lists.reasons {
			for _, entry := range entries {
				codes[trigger] = append(codes[trigger], entry.Code)
			}
		}
		return codes
	}
	same(t, "withdrawal reasons", reasons(builtin), reasons(published))
	for name, list := range published.lists {
		for _, entry := range builtin.Entries(name) {
			if !published.Has(name, entry.Code) || entry.Label == "" {
				t.Errorf("%s: %v is not Register's, or has no label", name, entry)
			}
		}
		if !slices.Contains(long, name) {
			same(t, name+" length", len(builtin.Entries(name)), len(list.entries))
		}
		// No message quotes the degree subjects.
		if name != "degree_subject" {
			same(t, name+" hint", builtin.hint(name), list.hint)
		}
	}
}

func TestParseCodeLists(t *testing.T) {
	t.Parallel()
	codes, err := ParseCodeLists([]byte(`{"version": 3, "sex": {"entries": [
		{"code": "11", "display_name": "Male"}, {"code": "10", "display_name": "Female"}]}}`))
	if err != nil {
		t.Fatal(err)
	}
	same(t, "entries", codes.Entries("sex"), []Entry{{"11", "Male"}, {"10", "Female"}})
	same(t, "a list it lacks is not checked",
		Checker{Codes: codes, Now: today}.Trainee(validTrainee(Values{"sex": "12", "nationality": "??"})),
		[]Violation{{Field: "sex", Code: "unknown_code", Message: "sex has invalid reference data value of '12'. Valid values are '10', '11'."}})

	for _, body := range []string{``, `<html>`, `[]`, `{}`, `{"error":"Unauthorized"}`} {
		if _, err := ParseCodeLists([]byte(body)); err == nil {
			t.Errorf("ParseCodeLists(%q) gave no error", body)
		}
	}
}

func TestNilCodeListsAreEmpty(t *testing.T) {
	t.Parallel()
	var none *CodeLists
	_, found := none.JSON("")
	if found || none.Has("sex", "10") || none.Entries("sex") != nil {
		t.Error("nil lists hold something")
	}
}
