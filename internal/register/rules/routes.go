package rules

const (
	routeRetired  = "02"
	routePostgrad = "12"
	routeIQTS     = "15"

	routePostgradFirstCycle = 2022

	ageRangeEarlyYears = "13920"
	subjectEarlyYears  = "100510"
	subjectPrimary     = "100511"
)

type route struct {
	// name is how Register's messages refer to the route.
	name, label string
	// placements is how many an award needs.
	placements                                int
	undergraduate, earlyYears, assessmentOnly bool
}

var routes = map[string]route{
	"02": {name: "school_direct_tuition_fee", label: "School Direct tuition fee", placements: 2},
	"03": {name: "school_direct_salaried", label: "School Direct salaried", placements: 2},
	"09": {name: "opt_in_undergrad", label: "Undergraduate opt-in", placements: 2, undergraduate: true},
	"10": {name: "pg_teaching_apprenticeship", label: "Postgraduate teaching apprenticeship", placements: 2},
	"11": {name: "provider_led_undergrad", label: "Undergraduate fee funded", placements: 2, undergraduate: true},
	"12": {name: "provider_led_postgrad", label: "Postgraduate fee funded", placements: 2},
	"14": {name: "teacher_degree_apprenticeship", label: "Teacher degree apprenticeship", placements: 2, undergraduate: true},
	"15": {name: "iqts", label: "iQTS", placements: 1},
	"16": {name: "assessment_only", label: "Assessment only", assessmentOnly: true},
	"17": {name: "early_years_assessment_only", label: "Early years assessment only", earlyYears: true, assessmentOnly: true},
	"18": {name: "early_years_undergrad", label: "Early years undergraduate", undergraduate: true, earlyYears: true},
	"19": {name: "early_years_postgrad", label: "Early years postgraduate", earlyYears: true},
	"20": {name: "early_years_salaried", label: "Early years salaried", earlyYears: true},
	"21": {name: "hpitt_postgrad", label: "High potential ITT", placements: 2},
}

// NeedsDegree reports whether a trainee on this route must have a degree: every
// route but the undergraduate ones, and an unknown route too.
func NeedsDegree(route string) bool { return !IsBlank(route) && !routes[route].undergraduate }

// IsEarlyYears reports whether the route leads to EYTS rather than QTS.
func IsEarlyYears(route string) bool { return routes[route].earlyYears }

// PlacementsForAward is how many placements a trainee on this route needs
// before an award. Register counts duplicates.
func PlacementsForAward(route string) int { return routes[route].placements }

// routeName falls back to the code, as Register's messages do for an unknown route.
func routeName(code string) string {
	if r, ok := routes[code]; ok {
		return r.name
	}
	return code
}

var ageRanges = map[string][2]int{
	"13909": {3, 7}, "13911": {3, 9}, "13912": {3, 11}, "13913": {5, 9}, "13914": {5, 11}, "13915": {7, 11},
	"13916": {7, 14}, "13917": {9, 14}, "13918": {11, 16}, "13919": {11, 19}, ageRangeEarlyYears: {0, 5},
}

// AgeRange returns the youngest and oldest pupils of a course_age_range code.
func AgeRange(code string) (youngest, oldest int, known bool) {
	ages, known := ageRanges[code]
	return ages[0], ages[1], known
}

// IsPrimary reports whether a course_age_range code is a primary one.
func IsPrimary(ageRange string) bool {
	_, oldest, known := AgeRange(ageRange)
	return known && oldest <= 11 && ageRange != ageRangeEarlyYears
}
