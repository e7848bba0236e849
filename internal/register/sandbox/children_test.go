package sandbox_test

import (
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/register/sandbox"
)

const badPostcode = "postcode Enter a valid postcode (for example, BN1 1AA)"

func placement(urn, name, postcode, address any) object {
	return object{"urn": urn, "name": name, "postcode": postcode, "address": address}
}

var atKnownSchool = placement(knownURN, "Alder Sample Primary School", "BS3 1ZZ", "URN 800001, Bristol, BS3 1ZZ")

func TestNewPlacements(t *testing.T) {
	t.Parallel()
	type test struct{ sent, alone, nested object }
	each(t, map[string]test{
		"known school": {object{"urn": knownURN, "name": "Ours", "postcode": "nonsense"}, atKnownSchool, atKnownSchool},
		"unknown school": {
			object{"urn": unknownURN, "name": "Ours", "postcode": "AB1 2CD"},
			placement(unknownURN, "Ours", "AB1 2CD", "URN 999001, AB1 2CD"), placement(unknownURN, "Ours", nil, "URN 999001"),
		},
		"placeholder": {
			object{"urn": "900020", "name": "Ours", "postcode": "n11aa"},
			placement("900020", "Ours", "n11aa", nil), placement("900020", "Establishment does not have a URN", nil, nil),
		},
		"no URN": {
			object{"name": "Ours", "postcode": "N1", "start_date": "2026-09-01"},
			placement(nil, "Ours", "N1", "N1"), placement(nil, "Ours", nil, nil),
		},
	}, func(_ *testing.T, r *register, c test) {
		path, _ := r.create(object{"placements_attributes": []object{c.sent}})
		r.post(path+"/placements", c.sent).is(201).has("data", c.alone).has("data", object{"start_date": omit, "created_at": createdAt})
		r.get(path+"/placements").has("data.0", c.nested).has("data.1", c.alone)
	})
}

func TestNestedPlacementsKeepTheirOrderAndTheirTwins(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, _ := r.create(object{"placements_attributes": []object{
		{"urn": "900000"}, {"urn": "900010"}, {"urn": "900030", "postcode": "nonsense"}, {"urn": knownURN}, {"urn": knownURN},
	}})
	r.post(path+"/placements", object{"urn": knownURN}).is(201)
	r.get(path).has("placements", object{
		"length": 6, "0.name": "Placement outside England and Wales", "1.name": "Not applicable or not available", "2.name": "Not available",
	})
}

func TestRefusedPlacements(t *testing.T) {
	t.Parallel()
	each(t, map[string]validationCase{
		"short URN":             refuses(object{"urn": "12345", "name": "A"}, "urn is invalid"),
		"unknown school":        refuses(object{"urn": unknownURN}, "name can't be blank"),
		"placeholder":           refuses(object{"urn": "900000"}, "name can't be blank"),
		"no name, bad postcode": refuses(object{"postcode": "12345"}, "name can't be blank", badPostcode),
	}, func(_ *testing.T, r *register, c validationCase) {
		path, _ := r.create()
		r.post(path+"/placements", c.change).unprocessable(c.errors...)
		r.get(path+"/placements").equals(200, `{"data":[]}`)
	})
}

func TestPlacementUpdates(t *testing.T) {
	t.Parallel()
	r := start(t)
	trainee, _ := r.create()
	path := trainee + "/placements/" + r.post(trainee+"/placements", object{"urn": knownURN}).text("data.placement_id")

	r.put(path, object{"urn": knownURN, "postcode": "N1 1AA"}).is(200).has("data", atKnownSchool)
	r.put(path, object{"postcode": "N1 1AA"}).unprocessable("name can't be blank")
	r.put(path, object{"name": "Ours"}).is(200).has("data", placement(nil, "Ours", nil, nil))
	r.put(path, object{"urn": unknownURN, "postcode": "N1 1AA"}).has("data", placement(unknownURN, "Ours", "N1 1AA", "URN 999001, N1 1AA"))
	r.put(path, object{"postcode": nil}).has("data", placement(unknownURN, "Ours", nil, "URN 999001"))
	r.put(path, object{"start_date": "2026-09-01"}).refused(missingData)
	r.send("PATCH", path, object{"urn": knownURN}).is(200)
	r.get(strings.ToLower(path)).is(200).has("data", atKnownSchool)

	r.delete(path).is(200).has("data", object{"last_name": "Okafor", "placements": []any{}})
	r.delete(path).notFound("Placement(s) not found")
}

func TestNewDegrees(t *testing.T) {
	t.Parallel()
	type test struct{ sent, want object }
	each(t, map[string]test{
		"UK": {ukDegree(object{"other_grade": "x"}), ukDegree(object{
			"graduation_year": 2024, "country": nil, "non_uk_degree": nil, "other_grade": nil, "updated_at": createdAt,
		})},
		"non-UK":                 {foreignDegree(object{"grade": "zz"}), object{"country": "FR", "grade": nil, "institution": nil, "institution_uuid": nil}},
		"replaced codes":         {ukDegree(object{"grade": "09", "institution": "0133"}), object{"grade": "14", "institution": "0149"}},
		"unknown institution":    {ukDegree(object{"institution": "9999"}), object{"institution": nil}},
		"a UK country":           {ukDegree(object{"institution": nil, "country": "XH"}), object{"country": nil}},
		"institution makes UK":   {ukDegree(object{"country": "FR"}), object{"country": nil}},
		"GB with an institution": {ukDegree(object{"country": "GB"}), object{"country": nil}},
		"a date for the year":    {ukDegree(object{"graduation_year": "2027-07-15"}), object{"graduation_year": 2027}},
	}, func(t *testing.T, r *register, c test) {
		nested, _ := r.create(object{"degrees_attributes": []object{c.sent}})
		r.get(nested).has("degrees.0", c.want)
		path, _ := r.create(object{"training_route": "11", "degrees_attributes": omit})
		same(t, len(r.post(path+"/degrees", c.sent).is(201).has("data", c.want).text("data.subject_uuid")), 36)
	})
}

func TestRefusedDegrees(t *testing.T) {
	t.Parallel()
	const noUKType = "uk_degree must be entered if specifying a previous UK degree"
	each(t, map[string]validationCase{
		"nothing but a place": refuses(object{"institution": "0119"},
			"subject"+degreeNeeds, "graduation_year"+degreeNeeds, "grade"+degreeNeeds, noUKType),
		"unknown codes": refuses(ukDegree(object{"subject": "1", "grade": "1", "uk_degree": "1"}),
			"subject"+degreeNeeds, "grade"+degreeNeeds, badCode("uk_degree", "1", typeHint)),
		"no non-UK type":        refuses(foreignDegree(object{"non_uk_degree": nil}), "non_uk_degree must be entered if specifying a previous non-UK degree"),
		"unknown non-UK type":   refuses(foreignDegree(object{"non_uk_degree": "1"}), badCode("non_uk_degree", "1", typeHint)),
		"GB is not a country":   refuses(foreignDegree(object{"country": "GB"}), badCode("country", "GB", countryHint)),
		"foreign, with a place": refuses(foreignDegree(object{"institution": "0119"}), "grade"+degreeNeeds, noUKType),
		"too long ago":          refuses(ukDegree(object{"graduation_year": 1966}), "graduation_year is invalid"),
		"not a year":            refuses(ukDegree(object{"graduation_year": "soon"}), "graduation_year is invalid"),
		"too far ahead": refuses(ukDegree(object{"graduation_year": 2028}),
			"graduation_year is invalid", "graduation_year must be in the past, for example 2014"),
	}, func(_ *testing.T, r *register, c validationCase) {
		path, _ := r.create(object{"training_route": "11", "degrees_attributes": omit})
		r.post(path+"/degrees", c.change).unprocessable(c.errors...)
	})
}

func TestDuplicateDegrees(t *testing.T) {
	t.Parallel()
	r := start(t)
	trainee, _ := r.create(object{"degrees_attributes": []object{ukDegree(object{"grade": "14"})}})
	held := r.get(trainee + "/degrees").at("data")
	for _, change := range []object{
		{"grade": "14"}, {"grade": "09", "graduation_year": "2024-07-01"}, {"grade": "14", "institution": "0112"},
		{"grade": nil}, {"grade": "14", "subject": "bad"},
	} {
		r.post(trainee+"/degrees", ukDegree(change)).has("", object{"data": held}).fails(409, "Conflict", "This is a duplicate degree")
	}
	second := trainee + "/degrees/" + r.post(trainee+"/degrees", ukDegree()).is(201).text("data.degree_id")
	r.put(second, ukDegree()).is(200)
	r.put(second, object{"grade": "14"}).is(409).has("", object{"data": held})
}

func TestDegreeUpdates(t *testing.T) {
	t.Parallel()
	r := start(t)
	trainee, _ := r.create(object{"degrees_attributes": []object{ukDegree(), foreignDegree()}})
	held := r.get(trainee).has("degrees", object{"0.graduation_year": 2020, "1.graduation_year": 2024})
	path := trainee + "/degrees/" + held.text("degrees.1.degree_id")

	r.put(path, object{"subject": "100417", "graduation_year": "2019"}).is(200).has("data", object{
		"subject": "100417", "grade": "02", "institution": "0119", "subject_uuid": held.text("degrees.1.subject_uuid"),
	})
	r.get(trainee).has("degrees", object{"0.graduation_year": 2019})
	r.put(path, object{"grade": nil}).unprocessable("grade" + degreeNeeds)
	r.put(path, object{"uk_degree": "1"}).unprocessable(badCode("uk_degree", "1", typeHint))
	r.put(path, object{"non_uk_degree": "051"}).unprocessable("uk_degree must be entered if specifying a previous UK degree")
	r.put(path, object{"non_uk_degree": "051", "country": "DE"}).is(200).has("data", object{
		"uk_degree": nil, "non_uk_degree": "051", "country": "DE", "institution": "0119",
	})
	r.put(trainee, object{"sex": "11"}).is(200)
	r.put(path, object{"institution": nil, "grade": nil}).is(200).has("data", object{"institution": nil, "grade": nil, "country": "DE"})
	r.put(path, object{"uk_degree": "083", "grade": "01"}).is(200).has("data", object{"country": nil, "non_uk_degree": nil})

	r.delete(path).is(200).has("data", object{"degrees.length": 1})
	r.get(path).notFound("Degree(s) not found")
}

func TestLockedTraineesCanOnlyBeRead(t *testing.T) {
	t.Parallel()
	each(t, map[string]string{
		"withdrawn": sandbox.StateWithdrawn, "recommended": sandbox.StateRecommended, "awarded": sandbox.StateAwarded,
	}, func(t *testing.T, r *register, state string) {
		path, id := r.create(object{"placements_attributes": []object{{"urn": knownURN}}})
		must(t, r.SetState(id, state))
		r.put(path, object{"sex": "11"}).locked()
		for kind, data := range map[string]object{"placement": {"urn": knownURN}, "degree": foreignDegree()} {
			list := path + "/" + kind + "s"
			one := list + "/" + r.get(list).text("data.0."+kind+"_id")
			r.get(one).is(200)
			r.post(list, data).locked()
			r.put(one, data).locked()
			r.delete(one).locked()
		}
	})
}
