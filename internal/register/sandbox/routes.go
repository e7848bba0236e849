package sandbox

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

// call is one API request, read and ready to apply.
type call struct {
	target
	query          url.Values
	data           payload
	enhancedErrors bool

	// now is when the request takes effect.
	now time.Time
	// visible is the last row that existed when the request arrived. Duplicate
	// checks see no later one, so two requests that overlap can both succeed, as
	// in Register, where neither an index nor a lock backs the check.
	visible uint64

	// fault is the one drawn for this request; spared is set while it is a crash
	// that the request has not got far enough to meet.
	fault  Fault
	spared bool
}

// crashesAt reports whether the request is to stop at this crash point.
func (c *call) crashesAt(point Fault) bool {
	if c.fault == point {
		c.spared = false
	}
	return c.fault == point
}

// target is a request's method and path, with the IDs taken out.
type target struct {
	// pattern is such as "PUT trainees/*/degrees/*".
	pattern            string
	traineeID, childID string
}

func parseTarget(method, path string) target {
	var t target
	parts := strings.Split(strings.Trim(path, "/"), "/")
	if len(parts) > 1 && parts[0] == "trainees" {
		t.traineeID, parts[1] = parts[1], "*"
		if len(parts) > 3 {
			t.childID, parts[3] = parts[3], "*"
		}
	}
	switch method {
	case http.MethodPatch:
		method = http.MethodPut
	case http.MethodHead:
		method = http.MethodGet
	}
	t.pattern = method + " " + strings.Join(parts, "/")
	return t
}

// Handlers run with Server.mu held.
type (
	handler        func(*Server, *call) reply
	traineeHandler func(*Server, *call, *trainee) reply
	childHandler   func(*Server, *call, *trainee, *child) reply
)

const (
	// routeOpen is the one route that needs no token.
	routeOpen     = "GET reference-data"
	routeCreate   = "POST trainees"
	routeWithdraw = "POST trainees/*/withdraw"
)

// Each route's wrappers are Register's checks, in the order it makes them.
var apiRoutes = map[string]handler{
	"GET info": showInfo,
	routeOpen:  showReferenceData,

	"GET trainees":   listTrainees,
	routeCreate:      createTrainee,
	"GET trainees/*": found(showTrainee),
	"PUT trainees/*": found(unlocked(updateTrainee)),

	"GET trainees/*/placements":      found(placementKind.index),
	"POST trainees/*/placements":     found(unlocked(createPlacement)),
	"GET trainees/*/placements/*":    found(placementKind.found(placementKind.show)),
	"PUT trainees/*/placements/*":    found(unlocked(placementKind.found(updatePlacement))),
	"DELETE trainees/*/placements/*": found(unlocked(placementKind.found(placementKind.destroy))),

	"GET trainees/*/degrees":      found(degreeKind.index),
	"POST trainees/*/degrees":     found(unlocked(createDegree)),
	"GET trainees/*/degrees/*":    found(degreeKind.found(degreeKind.show)),
	"PUT trainees/*/degrees/*":    found(unlocked(degreeKind.found(updateDegree))),
	"DELETE trainees/*/degrees/*": found(unlocked(degreeKind.found(degreeKind.destroy))),

	"POST trainees/*/defer": withData(isDeferralKey, found(deferTrainee)),
	routeWithdraw:           found(withdrawTrainee),
	"POST trainees/*/update-qts-or-eyts-status": withData(isAwardKey, found(recommendTrainee)),
	"POST trainees/*/recommend-for-qts":         withData(isAwardKey, found(recommendTrainee)),
}

func found(next traineeHandler) handler {
	return func(s *Server, c *call) reply {
		t := s.store.find(c.traineeID)
		if t == nil {
			return notFound("Trainee(s) not found")
		}
		return next(s, c, t)
	}
}

func unlocked(next traineeHandler) traineeHandler {
	return func(s *Server, c *call, t *trainee) reply {
		if t.locked() {
			return wrongState()
		}
		return next(s, c, t)
	}
}

func (k childKind) found(next childHandler) traineeHandler {
	return func(s *Server, c *call, t *trainee) reply {
		held := k.find(t, c.childID)
		if held == nil {
			return notFound(k.missing)
		}
		return next(s, c, t, held)
	}
}

func withData(known func(string) bool, next handler) handler {
	return func(s *Server, c *call) reply {
		if len(c.data.scalars(known)) == 0 {
			return missingData()
		}
		return next(s, c)
	}
}

func showInfo(*Server, *call) reply {
	return objectReply(http.StatusOK, func(w *jsonWriter) {
		w.key("status").text("ok")
		w.key("version").object(func() {
			w.key("requested").text(APIVersion)
			w.key("latest").text(APIVersion)
		})
	})
}

func showReferenceData(s *Server, c *call) reply {
	field := c.query.Get("field")
	if rules.IsBlank(field) {
		field = ""
	}
	body, ok := s.opts.Codes.JSON(field)
	if !ok {
		return notFound("Reference data field '" + field + "' not found")
	}
	return reply{status: http.StatusOK, contentType: contentJSON, body: body}
}
