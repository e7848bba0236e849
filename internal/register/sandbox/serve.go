package sandbox

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"time"
)

const maxBodyBytes = 8 << 20

// ServeHTTP answers one request. It drops a connection by panicking with
// http.ErrAbortHandler, so call it through an http.Server, or use Transport.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer := s.answer(r)
	if answer.dropped {
		panic(http.ErrAbortHandler)
	}
	answer.setHeaders(w.Header())
	w.WriteHeader(answer.status)
	// A client that has gone away is no concern of Register's.
	_, _ = w.Write(answer.delivered())
	if answer.truncated {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

func (r reply) setHeaders(h http.Header) {
	h.Set("Content-Type", r.contentType)
	h.Set("Content-Length", strconv.Itoa(len(r.body)))
	if r.retryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(r.retryAfter))
	}
}

func (r reply) delivered() []byte {
	if r.truncated {
		return r.body[:len(r.body)/2]
	}
	return r.body
}

func (s *Server) answer(r *http.Request) reply {
	if path, ok := strings.CutPrefix(r.URL.Path, controlPath); ok {
		return s.control(r, path)
	}
	if !strings.HasPrefix(r.URL.Path, "/api") {
		return notFound("Not found")
	}

	c := &call{query: r.URL.Query(), enhancedErrors: r.Header.Get("Enhanced-Errors") == "true"}
	if path, ok := strings.CutPrefix(r.URL.Path, BasePath+"/"); ok {
		c.target = parseTarget(r.Method, path)
	}
	if refusal, refused := s.admit(r, c); refused {
		return refusal
	}

	handle := apiRoutes[c.pattern]
	if body, err := readBody(r); err != nil {
		handle = always(unreadableBody(err))
	} else if c.data, err = decodePayload(r.Header.Get("Content-Type"), body); err != nil {
		handle = always(plainError(http.StatusBadRequest, "Malformed JSON: "+err.Error()))
	}
	// A write here takes microseconds. Let others arrive, so that requests sent
	// together overlap as they would in Register.
	runtime.Gosched()

	c.now = s.lock()
	defer s.mu.Unlock()
	status, answer := s.apply(handle, c)
	if c.spared {
		c.fault = ""
	}
	s.log.add(r, c, status)
	return answer
}

// admit makes the checks that come before the body is read.
func (s *Server) admit(r *http.Request, c *call) (refusal reply, refused bool) {
	c.now = s.lock()
	defer s.mu.Unlock()
	c.visible = s.store.serial

	if refusal, refused = s.gate.throttle(r, c.now); !refused {
		refusal, refused = s.screen(r, c)
	}
	if refused {
		s.log.add(r, c, refusal.status)
	}
	return refusal, refused
}

func (s *Server) screen(r *http.Request, c *call) (refusal reply, refused bool) {
	switch {
	case s.faults.SwitchedOff:
		c.fault = FaultSwitchedOff
		return notFound("Not found"), true
	case c.pattern == routeOpen:
	case !s.gate.hasToken(r):
		return unauthorised(), true
	case !s.gate.spendToken():
		c.fault = FaultTokenExpired
		return unauthorised(), true
	case apiRoutes[c.pattern] == nil:
		return notFound("Not found"), true
	}
	c.fault = s.faults.draw(c.pattern, isRead(r))
	c.spared = c.fault == FaultDraft || c.fault == FaultHalfWithdrawal
	return reply{}, false
}

// apply runs a request under its fault. It returns the status that Register
// gave, and what the client gets, which may be something else.
func (s *Server) apply(handle handler, c *call) (status int, answer reply) {
	switch c.fault {
	case FaultThrottle:
		answer = throttled(min(max(1, wholeSeconds(s.faults.RetryAfter)), 60))
	case FaultBlocked:
		answer = reply{status: http.StatusForbidden, contentType: contentText, body: []byte("Forbidden\n")}
	case FaultTokenExpired:
		answer = unauthorised()
	case FaultSwitchedOff:
		answer = notFound("Not found")
	case FaultErrorBefore:
		answer = crashed()
	case FaultLateWrite:
		s.timeline.after(c.now, cmp.Or(s.faults.LateBy, DefaultLateBy), func(at time.Time) {
			c.now = at
			handle(s, c)
		})
		answer = reply{dropped: true}
	default:
		answer = handle(s, c)
	}
	status = answer.status

	switch c.fault {
	case FaultLostReply:
		answer.dropped = true
	case FaultTruncated:
		answer.truncated = true
	case FaultErrorAfter:
		answer = crashed()
	case FaultHTML:
		answer = gatewayPage(s.faults.gatewayStatus())
	default:
	}
	return status, answer
}

func always(answer reply) handler { return func(*Server, *call) reply { return answer } }

func isRead(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

func readBody(r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	return io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBodyBytes))
}

func unreadableBody(err error) reply {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return gatewayPage(http.StatusRequestEntityTooLarge)
	}
	return gatewayPage(http.StatusBadRequest)
}
