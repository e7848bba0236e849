package histories

import (
	"bytes"
	"encoding/json"
	"hash/fnv"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/register/sandbox"
)

// network is what lies between Lodge and the sandbox: faults, and the passing of time.
type network struct {
	faultRate   float64
	mayThrottle bool
	// token is the one that Register accepts.
	token string
	// sender is the run whose step is under way, if any.
	sender *run
	// requests counts them by what they are about. Faults are drawn from that count, so that a
	// seed meets the same ones in whatever order parallel requests arrive.
	requests map[string]uint64
	late     []lateWrite
	// ahead is how far the history has moved time on.
	ahead time.Duration
}

type lateWrite struct {
	due     time.Time
	run     *run
	student *student
}

var writeFaults = []sandbox.Fault{
	sandbox.FaultLostReply, sandbox.FaultLostReply, sandbox.FaultLateWrite, sandbox.FaultLateWrite, sandbox.FaultLateWrite,
	sandbox.FaultErrorBefore, sandbox.FaultErrorBefore, sandbox.FaultErrorAfter, sandbox.FaultTruncated, sandbox.FaultHTML,
	sandbox.FaultDraft, sandbox.FaultTokenExpired, sandbox.FaultBlocked,
}

var readFaults = []sandbox.Fault{
	sandbox.FaultLostReply, sandbox.FaultErrorBefore, sandbox.FaultTruncated, sandbox.FaultHTML, sandbox.FaultTokenExpired,
}

// serve passes one request to the sandbox under its fault, and shows the model what it did.
func (h *history) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	h.mu.Lock()
	defer h.mu.Unlock()
	h.catchUp()

	path := strings.TrimPrefix(r.URL.Path, sandbox.BasePath)
	about := h.addressee(path, body)
	fault, lateBy := h.drawFault(r, path, about)
	faults := sandbox.Faults{Reads: true, LateBy: lateBy}
	for _, s := range faults.Switches() {
		if s.Fault == fault {
			*s.Probability = 1
		}
	}
	h.sandbox.SetFaults(faults)
	switch fault {
	case sandbox.FaultTokenExpired:
		h.token += "+"
		h.sandbox.SetToken(h.token)
	case sandbox.FaultLateWrite:
		h.late = append(h.late, lateWrite{h.sandbox.Now().Add(lateBy), h.sender, about})
		slices.SortStableFunc(h.late, func(a, b lateWrite) int { return a.due.Compare(b.due) })
	default:
	}

	if r.Method == http.MethodGet {
		if fault != "" {
			h.event("fault on a read", "%s %s", path, fault)
		}
	} else {
		h.event("write", "%s %s for %s", r.Method, path, about)
		if fault != "" {
			h.event("fault "+string(fault), "")
		}
		if h.sender == nil || h.sender.stopped {
			h.broken("a write was sent with no run entitled to send")
		}
		// Deferred, as the sandbox drops a connection by panicking.
		defer h.observe(h.sender)
	}
	h.sandbox.ServeHTTP(w, r)
}

// addressee returns the student that a request is about, if it is about one.
func (h *history) addressee(path string, body []byte) *student {
	if parts := strings.Split(path, "/"); len(parts) > 2 {
		if e := h.entry(parts[2]); e != nil {
			return e.owner
		}
	}
	var create struct {
		Data struct {
			SID string `json:"provider_trainee_id"`
		}
	}
	if json.Unmarshal(body, &create) != nil {
		return nil
	}
	return h.student(create.Data.SID)
}

func (h *history) drawFault(r *http.Request, path string, about *student) (fault sandbox.Fault, lateBy time.Duration) {
	if h.faultRate == 0 && !h.mayThrottle || h.sender == nil || r.Header.Get("Authorization") != "Bearer "+h.token {
		return "", 0
	}
	topic := r.Method + about.String()
	h.requests[topic]++
	hash := fnv.New64a()
	hash.Write([]byte(topic))
	random := rand.New(rand.NewPCG(h.seed+h.requests[topic]<<32, hash.Sum64()))
	switch {
	case r.Method == http.MethodGet && random.Float64() < h.faultRate/10:
		return readFaults[random.IntN(len(readFaults))], 0
	case r.Method == http.MethodGet:
		return "", 0
	case h.mayThrottle:
		h.mayThrottle = false // each costs a real second
		return sandbox.FaultThrottle, 0
	case random.Float64() >= h.faultRate:
		return "", 0
	}
	fault = writeFaults[random.IntN(len(writeFaults))]
	if fault == sandbox.FaultDraft {
		if path != "/trainees" || about == nil || about.renamed {
			return sandbox.FaultErrorAfter, 0
		}
		about.pinned = true
	}
	delays := []time.Duration{20 * time.Second, 70 * time.Second, settle, timeout + settle - time.Second}
	return fault, delays[random.IntN(len(delays))]
}

// catchUp brings the sandbox's clock level with the ledger's, landing late writes one by one.
func (h *history) catchUp() {
	now := time.Now().Add(h.ahead)
	for len(h.late) > 0 && !h.late[0].due.After(now) {
		write := h.late[0]
		h.late = h.late[1:]
		h.clock.Store(write.due.UnixNano())
		h.note("a late write lands for %s", write.student)
		h.observe(write.run)
	}
	h.clock.Store(now.UnixNano())
}

func (h *history) advance(d time.Duration) {
	h.note("%s pass", d.Round(time.Second))
	h.ahead += d
	h.catchUp()
	h.must(h.age(h.ctx, d))
}

// awaitLateWrites moves time on until none is on its way for the student, or with nil for anyone.
func (h *history) awaitLateWrites(s *student) {
	for _, write := range slices.Backward(h.late) {
		if s == nil || write.student == s {
			h.advance(write.due.Sub(h.sandbox.Now()))
			return
		}
	}
}
