package rules

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// dfeCycles is DfE's own statement of what the cycle files restate.
type dfeCycles struct {
	Cycles map[int]struct {
		Label        string   `json:"label"`
		Initiatives  []string `json:"training_initiative_codes"`
		Veterans     bool     `json:"veterans_bursary_available"`
		FundedRoutes []string `json:"fund_code_7_routes"`
		Funding      []struct {
			Route    string   `json:"training_route"`
			Type     string   `json:"funding_type"`
			Subjects []string `json:"course_subject_1"`
		} `json:"funding"`
	} `json:"academic_cycles"`
	MethodTypes map[string]string `json:"funding_method_types"`
	Exception   struct {
		Cycles   []int    `json:"cycles"`
		Subjects []string `json:"course_subject_1"`
	} `json:"fund_code_exception"`
	Subjects    map[string]string `json:"course_subject_names"`
	Routes      map[string]string `json:"training_route_names"`
	Initiatives map[string]string `json:"training_initiative_names"`
	AgeRanges   map[string][2]int `json:"course_age_ranges"`
}

func readDfECycles(t *testing.T) dfeCycles {
	t.Helper()
	var dfe dfeCycles
	if err := json.Unmarshal(readShared(t, "funding-and-cycle-rules.json"), &dfe); err != nil {
		t.Fatal(err)
	}
	same(t, "number of cycles", len(dfe.Cycles), LastCycle-FirstCycle+1)
	return dfe
}

// refusals words what DfE's data says of one combination.
func (dfe dfeCycles) refusals(year int, v Values) (want []string) {
	data, kind := dfe.Cycles[year], dfe.MethodTypes[v["funding_method"]]
	route, subject, eligible := v["training_route"], v["course_subject_1"], v["fund_code"] == "7"
	if eligible && !slices.Contains(data.FundedRoutes, route) {
		want = append(want, "fund_code is not valid for this trainee")
	}
	if kind == "" {
		return want
	}
	if !eligible && !(slices.Contains(dfe.Exception.Cycles, year) && slices.Contains(dfe.Exception.Subjects, subject)) {
		return append(want, fmt.Sprintf("funding_method '%s' is not allowed when fund_code is '2' and course_subject_1 is '%s'", kind, dfe.Subjects[subject]))
	}
	for _, row := range data.Funding {
		if row.Route == route && row.Type == kind && slices.Contains(row.Subjects, subject) {
			return want
		}
	}
	return append(want, fmt.Sprintf("funding_method '%s' is not allowed when training_route is '%s' and course_subject_1 is '%s' in academic cycle '%s'",
		kind, dfe.Routes[route], dfe.Subjects[subject], data.Label))
}

func TestFundingAgreesWithDfEForEveryCombination(t *testing.T) {
	t.Parallel()
	dfe, v := readDfECycles(t), validTrainee(nil)
	for year := range dfe.Cycles {
		in := cycle{year, cycles()[year]}
		for v["training_route"] = range dfe.Routes {
			for v["course_subject_1"] = range dfe.Subjects {
				for v["funding_method"] = range dfe.MethodTypes {
					for _, v["fund_code"] = range []string{"2", "7"} {
						var got report
						Checker{}.checkFunding(&got, v, in)
						if want := dfe.refusals(year, v); !slices.EqualFunc(got, want, func(g Violation, w string) bool { return g.Message == w }) {
							t.Fatalf("cycle %d, %v:\ngot  %v\nwant %q", year, v, got, want)
						}
					}
				}
			}
		}
	}
}

func TestInitiativesAndAgesAgreeWithDfE(t *testing.T) {
	t.Parallel()
	dfe := readDfECycles(t)
	same(t, "age ranges", ageRanges, dfe.AgeRanges)
	for code, name := range dfe.Initiatives {
		same(t, "initiative "+code, initiativeNames[code], name)
	}
	for year, data := range dfe.Cycles {
		want := data.Initiatives
		if data.Veterans {
			want = append(want, initiativeVeterans)
		}
		same(t, data.Label, cycles()[year].initiatives, want)
	}
}

func TestAMistakeInACycleFileIsNamed(t *testing.T) {
	t.Parallel()
	for want, file := range map[string]struct{ name, text string }{
		"the name must be the cycle's start year":      {"next.txt", ""},
		`"maths" is not a subject group`:               {"2028.txt", "12 bursary: maths"},
		`"12 loan" is not a route and a funding type`:  {"2028.txt", "12 loan: physics"},
		`"13 grant" is not a route and a funding type`: {"2028.txt", "13 grant: physics"},
	} {
		_, err := readCycles(fstest.MapFS{"cycles/" + file.name: {Data: []byte(file.text)}})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), file.name) {
			t.Errorf("%s: got %v, want %q", file.text, err, want)
		}
	}
}
