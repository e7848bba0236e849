package sandbox

import (
	"fmt"
	"strconv"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

// jsonWriter appends JSON in the order given. It is here because a list can
// hold 20,000 trainees of 80 keys, some of which come and go.
type jsonWriter struct{ buf []byte }

// next writes the comma that a value or key needs before it.
func (w *jsonWriter) next() {
	if n := len(w.buf); n > 0 && w.buf[n-1] != '{' && w.buf[n-1] != '[' && w.buf[n-1] != ':' {
		w.buf = append(w.buf, ',')
	}
}

func (w *jsonWriter) key(name string) *jsonWriter {
	w.text(name)
	w.buf = append(w.buf, ':')
	return w
}

func (w *jsonWriter) raw(literal string) {
	w.next()
	w.buf = append(w.buf, literal...)
}

func (w *jsonWriter) null() { w.raw("null") }

func (w *jsonWriter) int(n int) { w.raw(strconv.Itoa(n)) }

func (w *jsonWriter) text(s string) {
	w.raw(`"`)
	done := 0
	for i := range len(s) {
		if b := s[i]; b < ' ' || b == '"' || b == '\\' {
			w.buf = fmt.Appendf(append(w.buf, s[done:i]...), `\u%04x`, b)
			done = i + 1
		}
	}
	w.buf = append(append(w.buf, s[done:]...), '"')
}

func (w *jsonWriter) textOrNull(s string) {
	if s == "" {
		w.null()
		return
	}
	w.text(s)
}

// timestamp writes null for the zero time.
func (w *jsonWriter) timestamp(t time.Time, layout string) {
	if t.IsZero() {
		w.null()
		return
	}
	w.text(t.Format(layout))
}

func (w *jsonWriter) object(members func()) {
	w.raw("{")
	members()
	w.buf = append(w.buf, '}')
}

func writeArray[T any](w *jsonWriter, items []T, write func(*jsonWriter, T)) {
	w.raw("[")
	for _, item := range items {
		write(w, item)
	}
	w.buf = append(w.buf, ']')
}

// field writes a stored field: null if it is missing, and "" if it is empty.
func (w *jsonWriter) field(stored rules.Values, name string) {
	w.key(name)
	switch value, ok := stored[name]; {
	case !ok:
		w.null()
	case name == "course_year" || name == "application_id" || name == "graduation_year":
		w.raw(rules.WholeNumber(value))
	default:
		w.text(value)
	}
}
