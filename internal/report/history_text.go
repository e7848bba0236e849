package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
)

// WriteText writes the history for a person: its events, or with AsOf the records as they then stood.
func (h *History) WriteText(w io.Writer, style Style) error {
	p := &page{Style: style}
	p.line(0, p.paint(bold, h.SID), p.paint(plain, h.Name), p.paint(faint, h.RemoteID))
	p.values(2, "", h.Facts)
	p.line(0)
	if h.AsOf == "" || style.Everything {
		replies := map[string]record.Values{}
		for i := range h.Events {
			e := &h.Events[i]
			if p.event(e, replies[e.RemoteID]); e.Reply != nil {
				replies[e.RemoteID] = e.Reply
			}
		}
	}
	if h.AsOf != "" {
		p.submitted(h)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// event is given the register's reply before this one, about the same record.
func (p *page) event(e *Event, before record.Values) {
	what := string(e.Type)
	if e.Kind != "" {
		what += " " + string(e.Kind)
	}
	mark := map[EventType]colour{EventSubmitted: green, EventRefused: red}[e.Type]
	p.line(0, e.At.In(record.London).Format(timeLayout), p.paint(cmp.Or(mark, cyan), what), string(e.Entity), p.paint(plain, e.Title),
		p.paint(faint, map[bool]string{true: "(ended)"}[e.Ended]))

	var who []string
	switch {
	case e.Run != "" && mark != plain:
		who = append(who, "run "+e.Run, "started by "+e.By)
	case e.Run != "":
		who = append(who, "by "+e.By, "in run "+e.Run)
	case e.By != "":
		who = append(who, "by "+e.By)
	}
	if e.ApprovedBy != "" {
		who = append(who, "approved by "+e.ApprovedBy)
	}
	p.line(4, p.paint(faint, strings.Join(who, ", ")))

	isFirst := e.Kind == record.KindCreate || e.Kind == record.KindAdopt
	if !isFirst || p.Everything {
		p.fields(4, e.Fields)
	}
	if e.Message != "" {
		p.line(4, p.paint(plain, e.Message))
	}
	if isFirst && e.Type == EventSubmitted {
		p.line(4, "Its ID there is", p.paint(plain, e.RemoteID))
	}
	// The reply is news only where it is not what was sent.
	reply := e.Reply.Clone()
	delete(reply, record.EchoBody)
	maps.DeleteFunc(reply, func(field, value string) bool {
		touched := isFirst || e.Kind.Irreversible() && before[field] != value ||
			slices.ContainsFunc(e.Fields, func(f record.FieldChange) bool { return f.Field == field })
		return !p.Everything && (!touched || e.Submitted[field] == value)
	})
	p.values(4, "The reply shows", reply)
	p.line(0)
}

func (p *page) values(indent int, lead string, values record.Values) {
	var parts []string
	for _, field := range slices.Sorted(maps.Keys(values)) {
		parts = append(parts, field+" "+quoted(values[field]))
	}
	if len(parts) > 0 {
		p.line(indent, lead, p.paint(plain, strings.Join(parts, ", ")))
	}
}

func (p *page) submitted(h *History) {
	if len(h.Records) == 0 {
		p.line(0, "Nothing stood submitted at the end of", h.AsOf+".")
		return
	}
	p.line(0, p.paint(bold, "As submitted at the end of "+h.AsOf))
	for _, r := range h.Records {
		p.line(2, p.paint(bold, string(r.Entity)), p.paint(plain, r.Title), p.paint(faint, r.RemoteID))
		width := 0
		for _, v := range r.Values {
			width = max(width, len(v.Field))
		}
		for _, v := range r.Values {
			p.line(4, fmt.Sprintf("%-*s", width+1, v.Field+":"), p.paint(plain, v.Value))
		}
	}
}
