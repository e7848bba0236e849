package sandbox

import (
	"crypto/subtle"
	"net"
	"net/http"
	"strings"
	"time"
)

// gate is what a request must pass before Register looks at it.
type gate struct {
	edge, application window

	token string
	// expiring is set while the token has only usesLeft requests in it.
	expiring bool
	usesLeft int
}

// SetToken replaces the token with one that does not expire.
func (s *Server) SetToken(token string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gate.token, s.gate.expiring = token, false
}

// hasToken takes the token with or without "Bearer ".
func (g *gate) hasToken(r *http.Request) bool {
	given := strings.TrimSpace(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(g.token)) == 1
}

// spendToken is false once the token has expired.
func (g *gate) spendToken() bool {
	if g.expiring {
		g.usesLeft--
	}
	return !g.expiring || g.usesLeft >= 0
}

// throttle counts every request by its source address, whatever becomes of it.
func (g *gate) throttle(r *http.Request, now time.Time) (refusal reply, refused bool) {
	address, _, _ := net.SplitHostPort(r.RemoteAddr)
	if g.edge.exceeded(address, now) {
		return gatewayPage(http.StatusTooManyRequests), true
	}
	if g.application.exceeded(address, now) {
		return throttled(wholeSeconds(g.application.end.Sub(now))), true
	}
	return reply{}, false
}

// window is a fixed rate window, aligned to the clock.
type window struct {
	limit  int
	length time.Duration
	end    time.Time
	counts map[string]int
}

func (w *window) exceeded(address string, now time.Time) bool {
	if w.limit <= 0 {
		return false
	}
	if end := now.Truncate(w.length).Add(w.length); !end.Equal(w.end) {
		w.end, w.counts = end, map[string]int{}
	}
	w.counts[address]++
	return w.counts[address] > w.limit
}

// wholeSeconds rounds up.
func wholeSeconds(d time.Duration) int { return int((d + time.Second - 1) / time.Second) }
