package rules

// DisabilityFields are the nine slots, in order.
var DisabilityFields = []string{
	"disability1", "disability2", "disability3", "disability4", "disability5",
	"disability6", "disability7", "disability8", "disability9",
}

// Disclosure is what Register concludes from a trainee's disability slots.
type Disclosure string

// The values of disability_disclosure.
const (
	DisabilityNotProvided Disclosure = "disability_not_provided"
	NoDisability          Disclosure = "no_disability"
	Disabled              Disclosure = "disabled"
)

// disabilityAnswers counts the slots by kind. Unknown codes count as nothing.
type disabilityAnswers struct {
	conditions, none, withheld int
	repeated                   bool
}

func countDisabilities(v Values) disabilityAnswers {
	var a disabilityAnswers
	var seen [100]bool
	for _, field := range DisabilityFields {
		switch code := v[field]; code {
		case "51", "53", "54", "55", "56", "57", "58", "59", "96":
			a.conditions++
			a.repeated = a.repeated || seen[atoi(code)]
			seen[atoi(code)] = true
		case "95":
			a.none++
		case "98", "99":
			a.withheld++
		}
	}
	return a
}

// DisabilityDisclosure reads any two answers as Disabled, even "none" twice.
func DisabilityDisclosure(v Values) Disclosure {
	switch a := countDisabilities(v); {
	case a.conditions > 0 || a.none+a.withheld > 1:
		return Disabled
	case a.none == 1:
		return NoDisability
	}
	return DisabilityNotProvided
}

func checkDisabilities(r *report, v Values) {
	if countDisabilities(v).repeated {
		*r = append(*r, Violation{Field: "disability1", Code: "duplicate_disability", Message: "disabilities contain duplicate values"})
	}
}

// Disclosure is the check that Register runs on a create alone, after every
// other: two or more of 95, 98 and 99 need a real disability beside them. Its
// message names no field.
func (Checker) Disclosure(v Values) []Violation {
	if DisabilityDisclosure(v) != Disabled || countDisabilities(v).conditions > 0 {
		return nil
	}
	return []Violation{{
		Field: "disability1", Code: "disclosure_without_disability",
		Message: "Trainee has been disclosed as disabled but no disabilities exist",
	}}
}
