package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

const (
	controlPath = "/_sandbox/"
	// controlOpen is the one control that needs no token.
	controlOpen = "POST trainees/*/trn"
)

// A control does one thing outside the API. It is neither limited nor counted.
type control func(s *Server, at target, body []byte) (reply, error)

var controls = map[string]control{
	"GET trainees": func(s *Server, _ target, _ []byte) (reply, error) {
		return encoded(map[string][]Trainee{"data": s.Trainees()})
	},
	"GET requests":  showRequests,
	"POST trainees": createByHand,

	controlOpen: action(func(s *Server, at target, _ struct{}) error {
		_, err := s.IssueTRN(at.traineeID)
		return err
	}),
	"POST trainees/*/edit":   action(func(s *Server, at target, v rules.Values) error { return s.EditTrainee(at.traineeID, v) }),
	"POST trainees/*/delete": action(func(s *Server, at target, _ struct{}) error { return s.DeleteTrainee(at.traineeID) }),
	"POST trainees/*/state": action(func(s *Server, at target, in struct{ State string }) error {
		return s.SetState(at.traineeID, in.State)
	}),
	"POST trainees/*/start": action(func(s *Server, at target, in struct{ Started bool }) error {
		return s.SetNotStarted(at.traineeID, !in.Started)
	}),

	"POST trainees/*/placements":          addAction((*Server).AddPlacement),
	"POST trainees/*/placements/*/edit":   editAction((*Server).EditPlacement),
	"POST trainees/*/placements/*/delete": removeAction((*Server).RemovePlacement),
	"POST trainees/*/degrees":             addAction((*Server).AddDegree),
	"POST trainees/*/degrees/*/edit":      editAction((*Server).EditDegree),
	"POST trainees/*/degrees/*/delete":    removeAction((*Server).RemoveDegree),

	"POST clock":  action(setClock),
	"POST token":  action(setToken),
	"POST faults": action(setFaults),
}

func (s *Server) control(r *http.Request, path string) reply {
	at := parseTarget(r.Method, path)
	// An expired token still works here, or nobody could replace it.
	s.mu.Lock()
	allowed := at.pattern == controlOpen || s.gate.hasToken(r)
	s.mu.Unlock()
	if !allowed {
		return unauthorised()
	}
	run := controls[at.pattern]
	if run == nil {
		return notFound("Not found")
	}
	body, err := readBody(r)
	if err != nil {
		return unreadableBody(err)
	}
	answer, err := run(s, at, body)
	switch {
	case errors.Is(err, ErrNotFound):
		return notFound(err.Error())
	case err != nil:
		return unprocessable(err.Error())
	}
	return answer
}

// action answers with the trainee that it changed, if there is one.
func action[T any](do func(*Server, target, T) error) control {
	return func(s *Server, at target, body []byte) (reply, error) {
		in, err := decodeStrictly[T](body)
		if err != nil {
			return reply{}, err
		}
		if err := do(s, at, in); err != nil {
			return reply{}, err
		}
		if at.traineeID == "" {
			return encoded(map[string]string{"status": "ok"})
		}
		return s.traineeReply(http.StatusOK, at.traineeID), nil
	}
}

func addAction(add func(*Server, string, rules.Values) (string, error)) control {
	return action(func(s *Server, at target, v rules.Values) error {
		_, err := add(s, at.traineeID, v)
		return err
	})
}

func editAction(edit func(*Server, string, string, rules.Values) error) control {
	return action(func(s *Server, at target, v rules.Values) error { return edit(s, at.traineeID, at.childID, v) })
}

func removeAction(remove func(*Server, string, string) error) control {
	return action(func(s *Server, at target, _ struct{}) error { return remove(s, at.traineeID, at.childID) })
}

func createByHand(s *Server, _ target, body []byte) (reply, error) {
	n, err := decodeStrictly[NewTrainee](body)
	if err != nil {
		return reply{}, err
	}
	id, err := s.CreateTrainee(n)
	if err != nil {
		return reply{}, err
	}
	return s.traineeReply(http.StatusCreated, id), nil
}

func showRequests(s *Server, _ target, _ []byte) (reply, error) {
	var out struct {
		Reads     int       `json:"reads"`
		Writes    int       `json:"writes"`
		Throttled int       `json:"throttled"`
		Requests  []Request `json:"requests"`
	}
	out.Reads, out.Writes, out.Throttled = s.Counts()
	out.Requests = append([]Request{}, s.Requests()...)
	return encoded(out)
}

func setClock(s *Server, _ target, in struct{ Now string }) error {
	now, ok := rules.ParseTime(in.Now)
	if !ok {
		return fmt.Errorf("now is %q: give a date or a time, such as 2026-09-14T09:30:00Z", in.Now)
	}
	s.SetClock(now)
	return nil
}

func setToken(s *Server, _ target, in struct{ Token string }) error {
	if rules.IsBlank(in.Token) {
		return errors.New("token is blank: give the new one")
	}
	s.SetToken(in.Token)
	return nil
}

// faultsBody is Faults with its durations written as in Go, such as "30s".
type faultsBody struct {
	Faults
	Late  string `json:"late_by"`
	Retry string `json:"retry_after"`
}

func setFaults(s *Server, _ target, in faultsBody) (err error) {
	if in.LateBy, err = time.ParseDuration(cmp.Or(in.Late, "0")); err != nil {
		return fmt.Errorf("late_by: %w", err)
	}
	if in.RetryAfter, err = time.ParseDuration(cmp.Or(in.Retry, "0")); err != nil {
		return fmt.Errorf("retry_after: %w", err)
	}
	if err := in.Validate(); err != nil {
		return err
	}
	s.SetFaults(in.Faults)
	return nil
}

// traineeReply needs the trainee to exist, which once true stays true.
func (s *Server) traineeReply(status int, id string) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	return dataReply(status, s.store.find(id), writeTrainee)
}

// decodeStrictly takes an empty body as the zero value.
func decodeStrictly[T any](body []byte) (in T, err error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return in, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&in); err != nil {
		return in, fmt.Errorf("read body: %w", err)
	}
	return in, nil
}

func encoded[T any](value T) (reply, error) {
	body, err := json.Marshal(value)
	return reply{status: http.StatusOK, contentType: contentJSON, body: body}, err
}
