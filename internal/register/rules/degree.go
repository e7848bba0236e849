package rules

import "slices"

// DegreeFields are the input fields of a degree that Register stores.
var DegreeFields = []string{"subject", "graduation_year", "grade", "uk_degree", "institution", "non_uk_degree", "country"}

// IsUKDegree reports how Register reads a degree. Any institution makes it UK,
// whatever the country. GB is not one of the UK's codes in the country list.
func IsUKDegree(v Values) bool {
	switch v["country"] {
	case "XF", "XG", "XH", "XI", "XK":
		return true
	}
	return IsBlank(v["country"]) || !IsBlank(v["institution"])
}

// Degree checks a whole degree.
func (c Checker) Degree(v Values) []Violation {
	if IsUKDegree(v) {
		return c.checkDegree(v, true, "")
	}
	return c.checkDegree(v, false, v["country"])
}

// StoredDegree checks a degree after a partial update, when whether it is UK no
// longer follows from its fields.
func (c Checker) StoredDegree(v Values, uk bool) []Violation {
	return c.checkDegree(v, uk, v["country"])
}

func (c Checker) checkDegree(v Values, uk bool, country string) []Violation {
	const needed = "must be entered if specifying a previous UK degree or non-UK degree"
	var r report
	// Register drops an unknown subject or grade, and then finds it missing.
	requireCode := func(field, list string) {
		if IsBlank(v[field]) {
			r.add(field, "required", needed)
		} else if c.Codes.refuses(list, v[field]) {
			r.add(field, "unknown_code", needed)
		}
	}
	requireCode("subject", "degree_subject")
	if IsBlank(v["graduation_year"]) {
		r.add("graduation_year", "required", needed)
	} else {
		c.checkGraduationYear(&r, WholeNumber(v["graduation_year"]))
	}
	r.inList(c.Codes, "country", "country", country)

	typeField, kind := "uk_degree", "UK"
	if uk {
		requireCode("grade", "degree_grade")
	} else {
		typeField, kind = "non_uk_degree", "non-UK"
		r.require("country", country)
	}
	if IsBlank(v[typeField]) {
		r.add(typeField, "required", "must be entered if specifying a previous "+kind+" degree")
	}
	r.inList(c.Codes, "degree_type", typeField, v[typeField])
	return r
}

func (c Checker) checkGraduationYear(r *report, digits string) {
	const field = "graduation_year"
	year, thisYear := atoi(digits), c.Now.UTC().Year()
	if year > thisYear+1 {
		r.add(field, "date_in_future", "must be in the past, for example 2014")
	}
	if year > thisYear+1 || year < thisYear-59 {
		r.add(field, "invalid_year", "is invalid")
	}
}

// DegreeKey is what Register compares to find a duplicate degree: every field
// but the institution, with blank and unrecognised parts empty.
type DegreeKey [6]string

// DegreeKeyOf takes a degree as Register echoes it.
func DegreeKeyOf(echo Values) DegreeKey {
	return DegreeKey{echo["subject"], echo["graduation_year"], echo["country"], echo["uk_degree"], echo["non_uk_degree"], echo["grade"]}
}

// Matches reports whether a request with key k duplicates a held degree. An
// empty part of k matches anything.
func (k DegreeKey) Matches(held DegreeKey) bool {
	for i, part := range k {
		if part != "" && part != held[i] {
			return false
		}
	}
	return true
}

// DegreeList checks a trainee's degrees as a set: that the route has the one it
// needs, and that no two are the same.
func (c Checker) DegreeList(route string, degrees []Values) []Violation {
	const field = "degrees_attributes"
	var r report
	if len(degrees) == 0 && NeedsDegree(route) {
		r.add(field, "degree_required", "must be entered if specifying a postgraduate training_route")
	}
	if len(degrees) < 2 {
		return r
	}
	var seen []DegreeKey
	for _, degree := range degrees {
		key := DegreeKeyOf(DegreeEcho(degree, c.Codes))
		if key != (DegreeKey{}) && slices.Contains(seen, key) {
			r.add(field, "duplicate_degree", "contains duplicate degrees")
			break
		}
		seen = append(seen, key)
	}
	return r
}

// NestedDegrees checks the degrees sent inside a new trainee, as a set and one
// by one. The messages do not say which degree is at fault.
func (c Checker) NestedDegrees(route string, degrees []Values) []Violation {
	all := c.DegreeList(route, degrees)
	for _, degree := range degrees {
		all = append(all, c.Degree(degree)...)
	}
	return all
}
