package sandbox

import (
	"fmt"
	"net/http"

	"github.com/lodge/lodge/internal/register/rules"
)

const (
	contentJSON = "application/json; charset=utf-8"
	contentText = "text/plain"
	contentHTML = "text/html"
)

// reply is an HTTP response, and how much of it reaches the client.
type reply struct {
	status      int
	contentType string
	body        []byte
	// retryAfter is in seconds; 0 sends no header.
	retryAfter         int
	dropped, truncated bool
}

func jsonReply(status int, write func(*jsonWriter)) reply {
	w := jsonWriter{buf: make([]byte, 0, 4096)}
	write(&w)
	return reply{status: status, contentType: contentJSON, body: w.buf}
}

func objectReply(status int, members func(*jsonWriter)) reply {
	return jsonReply(status, func(w *jsonWriter) { w.object(func() { members(w) }) })
}

func dataReply[T any](status int, value T, write func(*jsonWriter, T)) reply {
	return objectReply(status, func(w *jsonWriter) { write(w.key("data"), value) })
}

func bareError(status int, message string) reply {
	return objectReply(status, func(w *jsonWriter) { w.key("error").text(message) })
}

func unauthorised() reply { return bareError(http.StatusUnauthorized, "Unauthorized") }

func crashed() reply { return bareError(http.StatusInternalServerError, "Internal server error") }

func throttled(seconds int) reply {
	return reply{status: http.StatusTooManyRequests, contentType: contentText, body: []byte("Retry later\n"), retryAfter: seconds}
}

// gatewayPage comes from something in front of Register, which knows no JSON.
func gatewayPage(status int) reply {
	const page = "<html><head><title>%d %s</title></head><body><h1>Sorry, the service is unavailable</h1></body></html>\n"
	return reply{status: status, contentType: contentHTML, body: fmt.Appendf(nil, page, status, http.StatusText(status))}
}

func writeNamedErrors(w *jsonWriter, name string, messages ...string) {
	writeArray(w.key("errors"), messages, func(w *jsonWriter, message string) {
		w.object(func() {
			w.key("error").text(name)
			w.key("message").text(message)
		})
	})
}

func namedErrors(status int, name string, messages ...string) reply {
	return objectReply(status, func(w *jsonWriter) { writeNamedErrors(w, name, messages...) })
}

func notFound(message string) reply { return namedErrors(http.StatusNotFound, "NotFound", message) }

func unprocessable(messages ...string) reply {
	return namedErrors(http.StatusUnprocessableEntity, "UnprocessableEntity", messages...)
}

func wrongState() reply {
	return namedErrors(http.StatusUnprocessableEntity, "StateTransitionError",
		"It’s not possible to perform this action while the trainee is in its current state")
}

func conflict[T any](message string, matches []T, write func(*jsonWriter, T)) reply {
	return objectReply(http.StatusConflict, func(w *jsonWriter) {
		writeNamedErrors(w, "Conflict", message)
		writeArray(w.key("data"), matches, write)
	})
}

func plainError(status int, message string) reply {
	return objectReply(status, func(w *jsonWriter) { writeTexts(w.key("errors"), []string{message}) })
}

func missingData() reply {
	return plainError(http.StatusUnprocessableEntity, "Param is missing or the value is empty or invalid: data")
}

// validationFailed is the envelope of a refused trainee or list request.
func validationFailed(count int, consequence string, writeErrors func(*jsonWriter)) reply {
	noun := "errors"
	if count == 1 {
		noun = "error"
	}
	return objectReply(http.StatusUnprocessableEntity, func(w *jsonWriter) {
		w.key("message").text(fmt.Sprintf("Validation failed: %d %s prohibited %s", count, noun, consequence))
		writeErrors(w.key("errors"))
	})
}

func writeTexts(w *jsonWriter, texts []string) { writeArray(w, texts, (*jsonWriter).text) }

func messagesOf(violations []rules.Violation) []string {
	messages := make([]string, len(violations))
	for i, v := range violations {
		messages[i] = v.Message
	}
	return messages
}
