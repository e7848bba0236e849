package register

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/submit"
)

// A countingBudget never waits.
type countingBudget struct{ taken, blockedFor atomic.Int64 }

func (b *countingBudget) Take(context.Context) error { b.taken.Add(1); return nil }

func (b *countingBudget) Block(_ context.Context, wait time.Duration) {
	b.blockedFor.Store(int64(wait))
}

func serve(t *testing.T, handler http.HandlerFunc) (*session, *countingBudget) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	budget := &countingBudget{}
	return &session{newClient(server.URL+sandbox.BasePath, "token", time.Minute, newTransport(), budget), &codeCache{}}, budget
}

func placementWrite() *record.Write {
	return &record.Write{
		Slot:   record.Slot{Ref: record.Ref{Entity: fields.Placement, SID: "S1"}, Kind: record.KindCreate},
		RootID: "T1", Body: []byte(`{"data":{"name":"School"}}`),
	}
}

func TestAWriteIsSentOnceWhateverTheReply(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status int
		body   string
		want   submit.Result
		stop   record.Code
	}{
		"a dropped connection":       {0, "", submit.Unknown, ""},
		"a 500":                      {500, `{"error":"Internal server error"}`, submit.Unknown, ""},
		"a gateway's 503":            {503, "<html>", submit.Unknown, ""},
		"a gateway's 200":            {200, "<html>", submit.Unknown, ""},
		"a 201 with no ID":           {201, `{"data":{}}`, submit.Unknown, ""},
		"a redirect":                 {307, "", submit.Unknown, ""},
		"a request timeout":          {408, "", submit.Unknown, ""},
		"a 429":                      {429, "Retry later\n", submit.NotSent, ""},
		"a 401":                      {401, `{"error":"Unauthorized"}`, submit.NotSent, CodeUnauthorized},
		"a 403":                      {403, "Forbidden\n", submit.NotSent, CodeForbidden},
		"an unknown route":           {404, `{"errors":[{"error":"NotFound","message":"Not found"}]}`, submit.NotSent, CodeUnknownVersion},
		"a missing trainee":          {404, `{"errors":[{"error":"NotFound","message":"Trainee(s) not found"}]}`, submit.Absent, ""},
		"a 422":                      {422, `{"errors":[{"error":"UnprocessableEntity","message":"urn is invalid"}]}`, submit.Refused, ""},
		"a refusal that is not JSON": {413, "<html>", submit.Refused, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var posts atomic.Int32
			s, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					_, _ = io.WriteString(w, "{}")
					return
				}
				posts.Add(1)
				if r.Header.Get("Idempotency-Key")+r.Header.Get("Enhanced-Errors") != "" {
					t.Errorf("headers are %v", r.Header)
				}
				if c.status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Location", "/elsewhere")
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			})
			// net/http replays only on a connection that it has used before.
			if _, err := s.get(t.Context(), "/info", nil); err != nil {
				t.Fatal(err)
			}
			outcome := s.Send(t.Context(), placementWrite())
			stop := &engine.Stop{}
			errors.As(outcome.Stop, &stop)
			if outcome.Result != c.want || stop.Code != c.stop || posts.Load() != 1 {
				t.Errorf("result %d and stop %q after %d requests, want %d and %q after 1", outcome.Result, stop.Code, posts.Load(), c.want, c.stop)
			}
		})
	}
}

func TestAConnectionNeverMadeIsNotInDoubt(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.NotFoundHandler())
	server.Close()
	s := &session{newClient(server.URL, "token", time.Minute, newTransport(), &countingBudget{}), &codeCache{}}
	if outcome := s.Send(t.Context(), placementWrite()); outcome.Result != submit.NotSent || outcome.Stop == nil {
		t.Errorf("outcome is %+v, want not sent and an outage", outcome)
	}
}

// A thawed context is past its deadline but does not know, like that of a process just woken.
type thawed struct{ context.Context }

func (thawed) Deadline() (time.Time, bool) { return time.Now().Add(-time.Second), true }

func TestNothingIsSentAfterTheDeadline(t *testing.T) {
	t.Parallel()
	s, _ := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request arrived") })
	if outcome := s.Send(thawed{t.Context()}, placementWrite()); outcome.Result != submit.NotSent {
		t.Errorf("outcome is %+v, want not sent", outcome)
	}
}

func TestEachAttemptAtAReadDrawsOnTheBudget(t *testing.T) {
	t.Parallel()
	register := sandbox.New(sandbox.Options{Token: "token", Faults: sandbox.Faults{Reads: true, RetryAfter: 7 * time.Second}})
	register.FailNext(sandbox.FaultTruncated, sandbox.FaultHTML, sandbox.FaultThrottle, sandbox.FaultErrorBefore)
	s, budget := serve(t, register.ServeHTTP)
	if _, err := s.Reference(t.Context()); err != nil {
		t.Fatal(err)
	}
	if taken, blocked := budget.taken.Load(), time.Duration(budget.blockedFor.Load()); taken != 5 || blocked != 7*time.Second {
		t.Errorf("%d drawn and blocked for %s, want 5 and 7s", taken, blocked)
	}
}

func TestListing(t *testing.T) {
	t.Parallel()
	fill := func(t *testing.T, n int, tick time.Duration) (*sandbox.Server, []string) {
		var elapsed atomic.Int64
		start := time.Now()
		register := sandbox.New(sandbox.Options{Token: "token", TRNAfter: sandbox.Never,
			Now: func() time.Time { return start.Add(time.Duration(elapsed.Add(int64(tick)))) }})
		ids := make([]string, n)
		for i := range ids {
			var err error
			ids[i], err = register.CreateTrainee(sandbox.NewTrainee{Values: record.Values{"last_name": fmt.Sprint(i), "itt_start_date": "2024-09-02"}})
			if err != nil {
				t.Fatal(err)
			}
		}
		return register, ids
	}
	check := func(t *testing.T, s *session, cycle int, want []string) {
		t.Helper()
		listed, err := s.list(t.Context(), cycle)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, trainee := range listed {
			got = append(got, trainee.ID)
		}
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("listed %d trainees, want each of %d once", len(got), len(want))
		}
	}

	for _, n := range []int{0, 1, pageSize, pageSize + 1, 2 * pageSize} {
		for _, tick := range []time.Duration{0, time.Millisecond} {
			t.Run(fmt.Sprintf("%d trainees made %s apart", n, tick), func(t *testing.T) {
				register, ids := fill(t, n, tick)
				s, _ := serve(t, register.ServeHTTP)
				check(t, s, 2024, ids)
			})
		}
	}
	t.Run("a cycle that Register does not have is empty", func(t *testing.T) {
		register, _ := fill(t, 1, 0)
		s, _ := serve(t, register.ServeHTTP)
		check(t, s, 2001, nil)
	})
	t.Run("rows that move between pages are not missed", func(t *testing.T) {
		register, ids := fill(t, 3*pageSize, time.Millisecond)
		var page atomic.Int32
		s, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			n := int(page.Add(1))
			for _, id := range []string{ids[n], ids[n+10], ids[len(ids)-n]} {
				if err := register.EditTrainee(id, record.Values{"first_names": "Edited"}); err != nil {
					t.Error(err)
				}
			}
			register.ServeHTTP(w, r)
		})
		check(t, s, 2024, ids)
	})
	t.Run("an unknown route is not an empty list", func(t *testing.T) {
		register, _ := fill(t, 1, 0)
		register.SetFaults(sandbox.Faults{SwitchedOff: true})
		s, _ := serve(t, register.ServeHTTP)
		var stop *engine.Stop
		if _, err := s.list(t.Context(), 2024); !errors.As(err, &stop) || stop.Code != CodeUnknownVersion {
			t.Errorf("error is %v", err)
		}
	})
}

func TestErrorsOfEveryShapeAreRead(t *testing.T) {
	t.Parallel()
	for body, want := range map[string][]string{
		`{"message":"Validation failed","errors":["email is bad","sex is bad"]}`:  {"email is bad", "sex is bad"},
		`{"errors":[{"error":"UnprocessableEntity","message":"urn is invalid"}]}`: {"urn is invalid"},
		`{"errors":{"since":["X is not a valid date"]}}`:                          {"since X is not a valid date"},
		`{"errors":{"diversity":{"disability_ids":["are missing"]}}}`:             {"disability_ids are missing"},
		`{"error":"Unauthorized"}`:                                                nil,
		`<html>`:                                                                  nil,
	} {
		if diff := cmp.Diff(want, (&reply{body: []byte(body)}).errors()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", body, diff)
		}
	}
}
