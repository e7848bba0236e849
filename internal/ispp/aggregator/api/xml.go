package api

import (
	"bytes"
	"encoding/xml"
	"net/http"
	"strconv"
	"sync"
)

// xmlWriter writes a reply. encoding/xml cannot keep the prefixes that ISPP's clients insist on.
// Names are always the program's own, and all text is escaped.
type xmlWriter struct {
	bytes.Buffer
	opened []string
}

// keptBytes is the largest buffer worth keeping for another reply.
const keptBytes = 256 << 10

var xmlWriters = sync.Pool{New: func() any { return new(xmlWriter) }}

func newXML() *xmlWriter {
	x := xmlWriters.Get().(*xmlWriter)
	x.WriteString(xml.Header)
	return x
}

// open starts an element. Attributes are names and values in turn.
func (x *xmlWriter) open(name string, attributes ...string) {
	x.WriteByte('<')
	x.WriteString(name)
	for i := 0; i < len(attributes); i += 2 {
		x.WriteByte(' ')
		x.WriteString(attributes[i])
		x.WriteString(`="`)
		x.text(attributes[i+1])
		x.WriteByte('"')
	}
	x.WriteByte('>')
	x.opened = append(x.opened, name)
}

// close ends the innermost element.
func (x *xmlWriter) close() {
	last := len(x.opened) - 1
	x.WriteString("</")
	x.WriteString(x.opened[last])
	x.WriteByte('>')
	x.opened = x.opened[:last]
}

func (x *xmlWriter) text(text string) {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '<' || c == '>' || c == '&' || c == '"' {
			_ = xml.EscapeText(x, []byte(text)) // a buffer takes every write
			return
		}
	}
	x.WriteString(text)
}

func (x *xmlWriter) leaf(name, text string, attributes ...string) {
	x.open(name, attributes...)
	x.text(text)
	x.close()
}

// optional writes a leaf only if it has text.
func (x *xmlWriter) optional(name, text string) {
	if text != "" {
		x.leaf(name, text)
	}
}

func (x *xmlWriter) number(name string, n int, attributes ...string) {
	x.leaf(name, strconv.Itoa(n), attributes...)
}

// send closes what is open and answers with the document. The writer must not be used again.
func (x *xmlWriter) send(w http.ResponseWriter, status int) {
	for len(x.opened) > 0 {
		x.close()
	}
	x.WriteByte('\n')
	w.Header().Set("Content-Type", "text/xml; charset=utf-8")
	w.Header().Set("Content-Length", strconv.Itoa(x.Len()))
	w.WriteHeader(status)
	_, _ = x.WriteTo(w) // a failure means that the client has gone
	if x.Reset(); x.Cap() <= keptBytes {
		xmlWriters.Put(x)
	}
}
