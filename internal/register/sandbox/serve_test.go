package sandbox_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
)

func TestAuthenticationAndRouting(t *testing.T) {
	t.Parallel()
	const (
		info         = `{"status":"ok","version":{"requested":"v2026.1","latest":"v2026.1"}}`
		unauthorised = `{"error":"Unauthorized"}`
		noRoute      = `{"errors":[{"error":"NotFound","message":"Not found"}]}`
	)
	type test struct {
		method, path, authorization string
		status                      int
		body                        string
	}
	each(t, map[string]test{
		"bearer token":                 {"GET", "/api/v2026.1/info", "Bearer " + token, 200, info},
		"bare token":                   {"GET", "/api/v2026.1/info", token, 200, info},
		"no token":                     {"GET", "/api/v2026.1/info", "", 401, unauthorised},
		"wrong token":                  {"GET", "/api/v2026.1/trainees", "Bearer other", 401, unauthorised},
		"retired version":              {"GET", "/api/v2025.0/info", token, 404, noRoute},
		"retired version, no token":    {"GET", "/api/v2025.0/info", "", 401, unauthorised},
		"retired code lists, no token": {"GET", "/api/v2026.0/reference-data", "", 401, unauthorised},
		"unknown route":                {"GET", "/api/v2026.1/schools", token, 404, noRoute},
		"no delete of a trainee":       {"DELETE", "/api/v2026.1/trainees/abc", token, 404, noRoute},
		"outside the API":              {"GET", "/", "", 404, noRoute},
	}, func(_ *testing.T, r *register, c test) {
		r.raw(c.method, c.path, "", "Authorization", c.authorization).equals(c.status, c.body)
	})
}

func TestWithNoTokenSetNothingIsLetIn(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.Token = "" })
	r.send("GET", "/info", nil, "Authorization", "").is(401)
}

func TestReferenceData(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.send("GET", "/reference-data", nil, "Authorization", "").is(200).has("", object{
		"sex.entries.length": 5, "withdrawal_reasons.triggers": []string{"provider", "trainee"},
	})
	r.get("/reference-data?field=sex").is(200).has("", object{
		"metadata.name": "sex", "entries.0": object{"code": "10", "display_name": "Female", "start_year": nil, "end_year": nil},
	})
	r.get("/reference-data?field=x").notFound("Reference data field 'x' not found")
}

func TestLoadedListsAndSchoolsAreServedAsGiven(t *testing.T) {
	t.Parallel()
	body, err := os.ReadFile(testenv.Shared(t, "register/reference-data.json"))
	must(t, err)
	codes, err := rules.ParseCodeLists(body)
	must(t, err)
	file, err := os.ReadFile(testenv.Shared(t, "register/schools.csv"))
	must(t, err)
	schools, err := sandbox.ReadSchools(strings.NewReader(string(file)))
	must(t, err)
	same(t, len(schools), 300)

	r := start(t, func(o *sandbox.Options) { o.Codes, o.Schools = codes, schools })
	same(t, string(r.get("/reference-data").body), string(body))
	path, _ := r.create(object{"nationality": "VN"})
	r.post(path+"/placements", object{"urn": "100000"}).is(201).has("data", object{"address": "URN 100000, London, EC3A 5DE"})
	r.post(path+"/placements", object{"urn": knownURN}).unprocessable("name can't be blank")
}

func TestReadSchools(t *testing.T) {
	t.Parallel()
	schools, err := sandbox.ReadSchools(strings.NewReader("\ufeffName,URN,phase,postcode,town\nA School, 100001 ,x,N1 1AA,London\n"))
	must(t, err)
	same(t, schools, []sandbox.School{{URN: "100001", Name: "A School", Town: "London", Postcode: "N1 1AA"}})

	for text, want := range map[string]string{
		"":                                     "no urn column",
		"urn,name,town\n":                      "no postcode column",
		"urn,name,town,postcode\n12,A,B,C\n":   "line 2: a school needs a six-digit urn",
		"urn,name,town,postcode\n100001,A,B\n": "wrong number of fields",
	} {
		if _, err := sandbox.ReadSchools(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ReadSchools(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestBodiesWithNoData(t *testing.T) {
	t.Parallel()
	type test struct{ body, contentType string }
	each(t, map[string]test{
		"no body":                {"", "application/json"},
		"no data":                {`{"first_names":"A"}`, "application/json"},
		"empty data":             {`{"data":{}}`, "application/json"},
		"only unknown keys":      {`{"data":{"colour":"red"}}`, "application/json"},
		"an object for a scalar": {`{"data":{"first_names":{"a":1}}}`, "application/json"},
		"data is not an object":  {`{"data":"x"}`, "application/json"},
		"not an object":          {`[1]`, "application/json"},
		"not labelled as JSON":   {`{"data":{"first_names":"A"}}`, "text/plain"},
	}, func(_ *testing.T, r *register, c test) {
		r.raw("POST", sandbox.BasePath+"/trainees", c.body, "Content-Type", c.contentType).refused(missingData)
	})
}

func TestUnreadableBodies(t *testing.T) {
	t.Parallel()
	r := start(t)
	for _, body := range []string{`{"data":`, `{"data":{}} x`} {
		r.raw("POST", sandbox.BasePath+"/trainees", body).is(400).has("", object{"errors.length": 1}).text("errors.0")
	}
	r.client = &http.Client{Transport: r.Transport()}
	r.raw("POST", sandbox.BasePath+"/trainees", strings.Repeat(" ", 9<<20)).is(413)
}

func TestOrderOfChecks(t *testing.T) {
	t.Parallel()
	r := start(t)
	open, _ := r.create()
	locked, id := r.create(object{"last_name": "Locked"})
	must(t, r.SetState(id, sandbox.StateWithdrawn))
	gone, nothing := "/trainees/"+missingID, object{}

	r.put(gone, nothing, "Authorization", "").is(401)
	for _, part := range []string{"", "/placements/" + missingID, "/degrees/" + missingID} {
		r.put(gone+part, nothing).notFound("Trainee(s) not found")
		r.put(locked+part, nothing).locked()
	}
	r.put(open+"/placements/"+missingID, nothing).notFound("Placement(s) not found")
	r.put(open+"/degrees/"+missingID, nothing).notFound("Degree(s) not found")
	r.put(open, nothing).refused(missingData)
	for _, part := range []string{"/placements", "/degrees", "/withdraw"} {
		r.post(gone+part, nothing).notFound("Trainee(s) not found")
		r.post(locked+part, nothing).locked()
		r.post(open+part, nothing).refused(missingData)
	}
	for part, key := range map[string]string{"/defer": "defer_date", "/update-qts-or-eyts-status": "qts_standards_met_date"} {
		r.post(gone+part, nothing).refused(missingData)
		r.post(gone+part, object{key: "2026-10-01"}).notFound("Trainee(s) not found")
	}
	// Validation comes before the duplicate check.
	r.post("/trainees", postgraduate(object{"sex": nil})).refused("sex can't be blank")
}

func TestRateLimit(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.RateLimit = 3 })
	r.get("/info").is(200)
	r.send("GET", "/info", nil, "Authorization", "").is(401)
	r.raw("GET", "/api/nowhere", "").is(404)

	refusal := r.post("/trainees", postgraduate()).is(429)
	same(t, string(refusal.body), "Retry later\n")
	same(t, refusal.header.Get("Content-Type"), "text/plain")
	same(t, refusal.header.Get("Retry-After"), "48")
	same(t, len(r.Trainees()), 0)
	r.send("GET", "/info", nil, "Authorization", "").is(429)
	r.raw("GET", "/_sandbox/requests", "").is(200).has("", object{"reads": 3, "writes": 0, "throttled": 2})

	other := httptest.NewRequestWithContext(t.Context(), "GET", sandbox.BasePath+"/reference-data", http.NoBody)
	recorder := httptest.NewRecorder()
	r.ServeHTTP(recorder, other)
	same(t, recorder.Code, 200)

	r.wait(47 * time.Second)
	same(t, r.get("/info").is(429).header.Get("Retry-After"), "1")
	r.wait(time.Second)
	r.get("/info").is(200)
}

func TestEdgeLimit(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.EdgeLimit = 1 })
	r.get("/info").is(200)
	r.wait(4 * time.Minute)
	same(t, r.get("/info").is(429).header.Get("Content-Type"), "text/html")
	r.wait(time.Minute)
	r.get("/info").is(200)
}

func TestRequestLogKeepsTheLatest(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.client = &http.Client{Transport: r.Transport()}
	for range sandbox.RequestsKept {
		r.get("/info")
	}
	r.create()
	r.get("/trainees?page=2")

	log := r.Requests()
	same(t, len(log), sandbox.RequestsKept)
	same(t, log[len(log)-2:], []sandbox.Request{
		{Time: startTime, Method: "POST", Path: "/api/v2026.1/trainees", Status: 201},
		{Time: startTime, Method: "GET", Path: "/api/v2026.1/trainees", Query: "page=2", Status: 404},
	})
	reads, writes, throttled := r.Counts()
	same(t, []int{reads, writes, throttled}, []int{sandbox.RequestsKept + 1, 1, 0})
}
