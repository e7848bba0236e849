package sandbox_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lodge/lodge/internal/register/sandbox"
)

const (
	token       = "sandbox_secret"
	knownURN    = "800001"
	unknownURN  = "999001"
	missingID   = "nosuchid"
	stateLocked = "It’s not possible to perform this action while the trainee is in its current state"
	missingData = "Param is missing or the value is empty or invalid: data"
)

var startTime = time.Date(2026, time.October, 14, 9, 30, 12, 345_000_000, time.UTC)

// object is a JSON object. As a change, the value omit takes a key out.
type object = map[string]any

var omit = &struct{}{}

func with(base object, changes ...object) object {
	out := maps.Clone(base)
	for _, change := range changes {
		maps.Copy(out, change)
	}
	maps.DeleteFunc(out, func(_ string, v any) bool { return v == any(omit) })
	return out
}

func ukDegree(changes ...object) object {
	return with(object{
		"subject": "100403", "graduation_year": "2024", "grade": "02", "uk_degree": "083", "institution": "0119",
	}, changes...)
}

func foreignDegree(changes ...object) object {
	return with(object{"subject": "100425", "graduation_year": "2020", "non_uk_degree": "083", "country": "FR"}, changes...)
}

// postgraduate is a valid new trainee.
func postgraduate(changes ...object) object {
	return with(object{
		"provider_trainee_id": "S1", "hesa_id": "2610000000001", "first_names": "Anne-Marie Jo", "last_name": "Okafor",
		"date_of_birth": "2000-03-04", "sex": "10", "email": "anne@example.org", "nationality": "GB",
		"training_route": "12", "itt_aim": "202", "itt_qualification_aim": "020", "course_subject_1": "100403",
		"course_age_range": "13918", "study_mode": "01", "course_year": "1", "itt_start_date": "2026-09-01",
		"itt_end_date": "2027-06-30", "fund_code": "7", "funding_method": "6", "degrees_attributes": []object{ukDegree()},
	}, changes...)
}

// register is a sandbox on a real socket, with a clock that moves only when told.
type register struct {
	*sandbox.Server
	t       *testing.T
	url     string
	client  *http.Client
	elapsed atomic.Int64
}

func start(t *testing.T, configure ...func(*sandbox.Options)) *register {
	t.Helper()
	r := &register{t: t}
	options := sandbox.Options{
		Token: token, TRNAfter: sandbox.Never, AwardAfter: sandbox.Never, Seed: 1,
		Now: func() time.Time { return startTime.Add(time.Duration(r.elapsed.Load())) },
	}
	for _, change := range configure {
		change(&options)
	}
	r.Server = sandbox.New(options)
	server := httptest.NewServer(r.Server)
	t.Cleanup(server.Close)
	r.url, r.client = server.URL, server.Client()
	return r
}

func (r *register) wait(d time.Duration) { r.elapsed.Add(int64(d)) }

type response struct {
	t      *testing.T
	status int
	header http.Header
	body   []byte
}

// try sends body as it is. Headers come in pairs, and an empty one is left out.
func (r *register) try(method, path string, body io.Reader, headers ...string) (response, error) {
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.url+path, body)
	if err != nil {
		return response{}, err
	}
	headers = append([]string{"Authorization", "Bearer " + token, "Content-Type", "application/json"}, headers...)
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i+1] == "" {
			request.Header.Del(headers[i])
		}
	}
	reply, err := r.client.Do(request)
	if err != nil {
		return response{}, err
	}
	defer func() { _ = reply.Body.Close() }()
	text, err := io.ReadAll(reply.Body)
	return response{r.t, reply.StatusCode, reply.Header, text}, err
}

func (r *register) raw(method, path, body string, headers ...string) response {
	r.t.Helper()
	reply, err := r.try(method, path, strings.NewReader(body), headers...)
	must(r.t, err)
	return reply
}

// send makes an API request, with data wrapped as the API wants it.
func (r *register) send(method, path string, data object, headers ...string) response {
	r.t.Helper()
	body := ""
	if data != nil {
		body = encode(object{"data": data})
	}
	return r.raw(method, sandbox.BasePath+path, body, headers...)
}

func (r *register) get(path string) response {
	r.t.Helper()
	return r.send(http.MethodGet, path, nil)
}

func (r *register) post(path string, data object, headers ...string) response {
	r.t.Helper()
	return r.send(http.MethodPost, path, data, headers...)
}

func (r *register) put(path string, data object, headers ...string) response {
	r.t.Helper()
	return r.send(http.MethodPut, path, data, headers...)
}

func (r *register) delete(path string) response {
	r.t.Helper()
	return r.send(http.MethodDelete, path, nil)
}

// create adds a trainee, and returns their path and ID.
func (r *register) create(changes ...object) (path, id string) {
	r.t.Helper()
	id = r.post("/trainees", postgraduate(changes...)).is(http.StatusCreated).text("data.trainee_id")
	return "/trainees/" + id, id
}

func (r response) is(status int) response {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status = %d, want %d: %s", r.status, status, r.body)
	}
	return r
}

// at follows a path such as "data.degrees.0.grade", and gives omit if it leads nowhere.
func (r response) at(path string) any {
	r.t.Helper()
	var value any
	if err := json.Unmarshal(r.body, &value); err != nil {
		r.t.Fatalf("body is not JSON: %v: %s", err, r.body)
	}
	for step := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '.' }) {
		members, _ := value.(object)
		if items, ok := value.([]any); ok {
			members = object{"length": float64(len(items))}
			for i, item := range items {
				members[fmt.Sprint(i)] = item
			}
		}
		var found bool
		if value, found = members[step]; !found {
			return omit
		}
	}
	return value
}

func (r response) text(path string) string {
	r.t.Helper()
	text, ok := r.at(path).(string)
	if !ok {
		r.t.Fatalf("no string at %s: %s", path, r.body)
	}
	return text
}

// has compares the value at each path under a prefix. A want of omit means no such key.
func (r response) has(prefix string, want object) response {
	r.t.Helper()
	for path, value := range want {
		got := r.at(prefix + "." + path)
		if (got == any(omit)) != (value == any(omit)) || encode(got) != encode(value) {
			r.t.Errorf("%s = %s, want %s", path, encode(got), encode(value))
		}
	}
	return r
}

// equals compares the whole body as JSON.
func (r response) equals(status int, want string) {
	r.t.Helper()
	same(r.t, r.is(status).at(""), response{t: r.t, body: []byte(want)}.at(""))
}

// refused checks a 422 whose errors are strings, in any order.
func (r response) refused(want ...string) {
	r.t.Helper()
	var body struct{ Errors []string }
	must(r.t, json.Unmarshal(r.is(http.StatusUnprocessableEntity).body, &body))
	sameSet(r.t, body.Errors, want)
}

// fails checks errors that are objects, in any order.
func (r response) fails(status int, name string, want ...string) {
	r.t.Helper()
	var body struct {
		Errors []struct{ Error, Message string }
	}
	must(r.t, json.Unmarshal(r.is(status).body, &body))
	var got []string
	for _, e := range body.Errors {
		same(r.t, e.Error, name)
		got = append(got, e.Message)
	}
	sameSet(r.t, got, want)
}

func (r response) notFound(message string) {
	r.t.Helper()
	r.fails(http.StatusNotFound, "NotFound", message)
}

func (r response) unprocessable(want ...string) {
	r.t.Helper()
	r.fails(http.StatusUnprocessableEntity, "UnprocessableEntity", want...)
}

func (r response) locked() {
	r.t.Helper()
	r.fails(http.StatusUnprocessableEntity, "StateTransitionError", stateLocked)
}

func (r response) crashed() {
	r.t.Helper()
	r.equals(http.StatusInternalServerError, `{"error":"Internal server error"}`)
}

func encode(value any) string {
	var out bytes.Buffer
	if err := json.NewEncoder(&out).Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSpace(out.String())
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func sameSet(t *testing.T, got, want []string) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// each runs one parallel subtest for every case, on a sandbox of its own.
func each[C any](t *testing.T, cases map[string]C, run func(t *testing.T, r *register, c C)) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, start(t), c)
		})
	}
}
