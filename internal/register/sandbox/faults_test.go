package sandbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/sandbox"
)

// tryCreate describes what the client saw.
func (r *register) tryCreate(changes ...object) string {
	reply, err := r.try("POST", sandbox.BasePath+"/trainees", strings.NewReader(encode(object{"data": postgraduate(changes...)})))
	switch {
	case err != nil && reply.status == 0:
		return "dropped"
	case err != nil:
		return fmt.Sprint(reply.status, " cut short")
	case reply.header.Get("Content-Type") == "text/html":
		return "a page"
	}
	return fmt.Sprint(reply.status)
}

func (r *register) states() []string {
	var states []string
	for _, held := range r.Trainees() {
		states = append(states, held.State)
	}
	return states
}

func TestEachFault(t *testing.T) {
	t.Parallel()
	written := []string{sandbox.StateSubmitted}
	for fault, want := range map[sandbox.Fault]struct {
		seen   string
		logged int
		held   []string
	}{
		sandbox.FaultThrottle:    {"429", 429, nil},
		sandbox.FaultBlocked:     {"403", 403, nil},
		sandbox.FaultErrorBefore: {"500", 500, nil},
		sandbox.FaultDraft:       {"500", 500, []string{sandbox.StateDraft}},
		sandbox.FaultLateWrite:   {"dropped", 0, nil},
		sandbox.FaultErrorAfter:  {"500", 201, written},
		sandbox.FaultLostReply:   {"dropped", 201, written},
		sandbox.FaultTruncated:   {"201 cut short", 201, written},
		sandbox.FaultHTML:        {"a page", 201, written},
	} {
		for _, way := range []string{"socket", "transport"} {
			t.Run(string(fault)+" by "+way, func(t *testing.T) {
				t.Parallel()
				r := start(t, func(o *sandbox.Options) {
					for _, s := range o.Faults.Switches() {
						if s.Fault == fault {
							*s.Probability = 1
						}
					}
				})
				if way == "transport" {
					r.client = &http.Client{Transport: r.Transport()}
				}
				same(t, r.tryCreate(), want.seen)
				same(t, r.states(), want.held)
				same(t, r.Requests(), []sandbox.Request{
					{Time: startTime, Method: "POST", Path: "/api/v2026.1/trainees", Status: want.logged, Fault: fault},
				})
				r.get("/info").is(200)
			})
		}
	}
}

func TestFaultsOnReads(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.SetFaults(sandbox.Faults{Reads: true, Throttle: 1, RetryAfter: 7 * time.Second})
	same(t, r.get("/info").is(429).header.Get("Retry-After"), "7")
	r.SetFaults(sandbox.Faults{Reads: true, LateWrite: 1, ErrorAfter: 1, Draft: 1})
	r.get("/info").is(200)
	r.SetFaults(sandbox.Faults{SwitchedOff: true})
	r.get("/info").notFound("Not found")
}

func TestLateCreateDuplicatesItsRepeat(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.FailNext(sandbox.FaultLateWrite)
	same(t, r.tryCreate(), "dropped")
	r.wait(sandbox.DefaultLateBy - time.Second)
	same(t, r.listed(""), "")
	r.create()
	r.wait(time.Hour)
	r.get("/trainees").has("data", object{"length": 2, "0.created_at": "2026-10-14T09:30:42.345Z"})

	// One that was a duplicate when it was sent is still caught.
	r.FailNext(sandbox.FaultLateWrite)
	same(t, r.tryCreate(), "dropped")
	r.wait(time.Hour)
	same(t, len(r.Trainees()), 2)
}

func TestLateUpdateOverwritesANewerOne(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, _ := r.create()
	r.SetFaults(sandbox.Faults{LateBy: time.Second})
	r.FailNext(sandbox.FaultLateWrite)
	if _, err := r.try("PUT", sandbox.BasePath+path, strings.NewReader(`{"data":{"last_name":"Old"}}`)); err == nil {
		t.Fatal("the late update was answered")
	}
	r.put(path, object{"last_name": "New"}).is(200)
	r.wait(time.Second)
	same(t, r.Trainees()[0].Values["last_name"], "Old")
}

func TestDraftIsFoundOnlyByItsDuplicate(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.TRNAfter = 0 })
	r.SetFaults(sandbox.Faults{Draft: 1})
	same(t, r.tryCreate(), "500")
	same(t, r.listed(""), "")
	id := r.post("/trainees", postgraduate()).is(409).has("data.0", object{"state": "draft", "trn": nil}).text("data.0.trainee_id")
	same(t, r.Requests()[2].Fault, "")
	r.put("/trainees/"+id, object{"sex": "11"}).is(200).has("data", object{"state": "draft", "submitted_for_trn_at": nil})
	r.post("/trainees/"+id+"/withdraw", withdrawal()).locked()
}

func TestHalfFinishedWithdrawalCanBeRepeated(t *testing.T) {
	t.Parallel()
	r := start(t)
	r.FailNext(sandbox.FaultHalfWithdrawal)
	path, _ := r.create()
	r.post(path+"/withdraw", withdrawal()).crashed()
	r.get(path).has("", object{"state": "submitted_for_trn", "withdrawal_date": "2026-09-01"})
	r.post(path+"/withdraw", withdrawal()).is(200)
}

func TestTokenExpiresUntilReplaced(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.Faults.TokenExpiresAfter = 2 })
	r.get("/info").is(200)
	r.create()
	r.get("/info").equals(401, `{"error":"Unauthorized"}`)
	r.get("/reference-data").is(200)

	r.raw("POST", "/_sandbox/token", `{"token":"fresh"}`).is(200)
	r.get("/info").is(401)
	for range 3 {
		r.send("GET", "/info", nil, "Authorization", "fresh").is(200)
	}
}

func TestSeedFixesIDsAndFaults(t *testing.T) {
	t.Parallel()
	play := func(seed uint64) (seen string, held []sandbox.Trainee) {
		r := start(t, func(o *sandbox.Options) { o.Seed, o.TRNAfter, o.Faults.ErrorBefore = seed, 0, 0.25 })
		for n := range 200 {
			seen += r.tryCreate(object{"last_name": fmt.Sprint("Name", n)}) + " "
		}
		return seen, r.Trainees()
	}
	seen, held := play(7)
	again, heldAgain := play(7)
	same(t, again, seen)
	same(t, heldAgain, held)
	if n := strings.Count(seen, "500"); n < 30 || n > 70 {
		t.Errorf("%d of 200 requests failed, want about 50", n)
	}
	if other, otherHeld := play(8); other == seen || otherHeld[0].ID == held[0].ID {
		t.Error("another seed gave the same faults or IDs")
	}
}
