package register

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
)

// Why Register pauses a run. None of these says anything about a trainee.
const (
	CodeNoToken        record.Code = "no_token"
	CodeUnauthorized   record.Code = "unauthorized"
	CodeForbidden      record.Code = "forbidden"
	CodeUnknownVersion record.Code = "unknown_api_version"
)

// The 404s that are about a record. Any other is about the URL.
const (
	noTrainee   = "Trainee(s) not found"
	noPlacement = "Placement(s) not found"
	noDegree    = "Degree(s) not found"
	noTrainees  = "No trainees found"
)

// lenient reads what the standard library would.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// A reply is a whole response.
type reply struct {
	status int
	body   []byte
}

func (r *reply) isJSON() bool {
	return bytes.HasPrefix(bytes.TrimSpace(r.body), []byte("{")) && jsontext.Value(r.body).IsValid(lenient...)
}

// notFound reports whether it is a 404 with one of these messages.
func (r *reply) notFound(messages ...string) bool {
	return r.status == http.StatusNotFound && slices.ContainsFunc(r.errors(), func(m string) bool { return slices.Contains(messages, m) })
}

// locked reports whether it refuses a write for the trainee's state.
func (r *reply) locked() bool {
	return r.status == http.StatusUnprocessableEntity && bytes.Contains(r.body, []byte(`"StateTransitionError"`))
}

// errors lists the reply's messages, whichever of Register's shapes they come in.
func (r *reply) errors() []string {
	var body struct{ Errors json.RawMessage }
	if json.Unmarshal(r.body, &body) != nil {
		return nil
	}
	return messagesIn("", body.Errors)
}

// messagesIn flattens strings, {error, message} objects, and lists of either keyed by field.
func messagesIn(field string, raw json.RawMessage) []string {
	var text string
	var list []json.RawMessage
	var object map[string]json.RawMessage
	var messages []string
	switch {
	case json.Unmarshal(raw, &text) == nil && text != "":
		return []string{strings.TrimSpace(field + " " + strings.ReplaceAll(text, "\x00", ""))}
	case json.Unmarshal(raw, &list) == nil:
		for _, item := range list {
			messages = append(messages, messagesIn(field, item)...)
		}
	case json.Unmarshal(raw, &object) == nil && object["message"] != nil:
		return messagesIn(field, object["message"])
	default:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			messages = append(messages, messagesIn(key, object[key])...)
		}
	}
	return messages
}

// stopFor returns the error for a reply that concerns the token, the URL or the service, and nil
// for one that concerns the request.
func (c *client) stopFor(r *reply) error {
	pause := func(code record.Code, format string, args ...any) error {
		return &engine.Stop{Kind: engine.Pause, Code: code, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case r.status == http.StatusUnauthorized:
		return pause(CodeUnauthorized, "Register refused the token, which may have expired; put a current one in register.token_file")
	case r.status == http.StatusForbidden:
		return pause(CodeForbidden, "Register, or a proxy before it, forbids this machine's requests (403); ask DfE or your network team why")
	case r.status == http.StatusNotFound && !r.notFound(noTrainee, noPlacement, noDegree, noTrainees),
		r.status >= 300 && r.status < 400:
		return pause(CodeUnknownVersion, "%s is not a Register API that is being served (%d); check register.url, and that its version has not been retired", c.base, r.status)
	case r.status >= 500, r.status == http.StatusTooManyRequests, r.status == http.StatusRequestTimeout:
		return c.outage(fmt.Sprintf("status %d", r.status))
	}
	return nil
}
