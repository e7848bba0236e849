package report

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lodge/lodge/internal/record"
)

// Style is how text is laid out.
type Style struct {
	Colour bool
	// Everything lifts the limit on how many entries a section lists.
	Everything bool
	// TotalsOnly leaves out the lists, and NoHints the commands that approve and reject.
	TotalsOnly, NoHints bool
	// CommandFlags ends each command that is suggested.
	CommandFlags string
	// Return is set if a command must name the return to reach it.
	Return string
}

// suggestion is a command that works on one return, as a message quotes it.
var suggestion = regexp.MustCompile("`lodge (?:approve|cancel|check|export|forget|history|link|override|plan|reject|report|resolve|retry|run|schedule|status|unlink)\\b[^`]*")

// Suggesting names the return in each command that text suggests. Messages are stored without, as
// whether it is needed depends on the settings of whoever reads them.
func (s Style) Suggesting(text string) string {
	if s.Return == "" {
		return text
	}
	return suggestion.ReplaceAllString(text, "$0 --return "+s.Return)
}

// sectionLimit keeps a first load from scrolling what needs a person off the screen.
// Proposals are always listed in full, since approving covers them all.
const sectionLimit = 20

const timeLayout = "2 Jan 2006 15:04"

type colour string

const (
	plain  colour = ""
	bold   colour = "1"
	faint  colour = "2"
	red    colour = "31"
	green  colour = "32"
	yellow colour = "33"
	cyan   colour = "36"
)

var symbols = map[record.Kind]struct {
	text   string
	colour colour
}{
	record.KindCreate: {"+", green}, record.KindAmend: {"~", yellow}, record.KindClear: {"-", red},
	record.KindDelete: {"-", red}, record.KindAdopt: {"=", cyan}, record.KindRekey: {">", cyan},
	record.KindDefer: {"*", yellow}, record.KindWithdraw: {"*", red}, record.KindAward: {"*", green},
}

// The sections, with what needs a person last, where it stays on the screen.
var sections = []struct {
	heading string
	states  []record.State
}{
	{"Done", []record.State{record.StateConfirmed}},
	{"Ready to send", []record.State{record.StateReady, record.StateApproved}},
	{"Sent, outcome not yet known", []record.State{record.StateSending}},
	{"Not sent", []record.State{record.StateDropped, record.StateStale, record.StateExpired}},
	{"Rejected", []record.State{record.StateRejected}},
	{"Refused", []record.State{record.StateRefused}},
	{"Held", []record.State{record.StateHeld}},
	{"Needs approval", []record.State{record.StateProposed}},
}

type page struct {
	strings.Builder
	Style
}

// WriteText writes the report for a person.
func (report *Report) WriteText(w io.Writer, schema record.Schema, style Style) error {
	p := &page{Style: style}
	if !style.TotalsOnly {
		p.lists(report)
	}
	p.table(report, schema)
	p.closing(report)
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) lists(report *Report) {
	for _, section := range sections {
		var changes []*Change
		for i := range report.Changes {
			if c := &report.Changes[i]; slices.Contains(section.states, c.State) && !c.follows {
				changes = append(changes, c)
			}
		}
		p.changes(section.heading, changes)
	}
	p.problems(report.Causes())
	if p.Everything {
		p.unchanged(report)
	}
}

// line writes one line. Any part that came from a source or the register must have been through paint.
func (p *page) line(indent int, parts ...string) {
	p.WriteString(strings.Repeat(" ", indent) + p.Suggesting(strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), " ")) + "\n")
}

// paint makes text safe for a terminal, and colours it.
func (p *page) paint(c colour, text string) string {
	text = Printable(text)
	if !p.Colour || c == plain || text == "" {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// Printable replaces the characters with which text could take over a terminal or disguise itself.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func (p *page) heading(text string, count int) {
	p.line(0, p.paint(bold, fmt.Sprintf("%s (%d)", text, count)))
}

// more closes a section, saying how many entries it left out.
func (p *page) more(count int) {
	if count > 0 {
		p.line(2, p.paint(faint, fmt.Sprintf("... and %d more; --all lists them", count)))
	}
	p.line(0)
}

func (p *page) changes(heading string, changes []*Change) {
	if len(changes) == 0 {
		return
	}
	p.heading(heading, len(changes))
	subjects := 0
	for i, c := range changes {
		first := i == 0 || changes[i-1].SID != c.SID
		if first {
			if subjects++; subjects > sectionLimit && !p.Everything && c.State != record.StateProposed {
				p.more(len(changes) - i)
				return
			}
			p.line(2, p.paint(bold, c.SID), p.paint(plain, c.Name))
		}
		p.change(c)
	}
	p.more(0)
}

func (p *page) change(c *Change) {
	symbol := symbols[c.Kind]
	var id, flags string
	if c.ID != "" && (c.State == record.StateProposed || c.State == record.StateRejected) {
		id = "[" + c.ID + "]"
	}
	for _, flag := range c.Flags {
		flags += " !" + string(flag)
	}
	p.line(4, p.paint(symbol.colour, symbol.text+" "+string(c.Kind)), string(c.Entity), p.paint(plain, c.Title),
		p.paint(cyan, id), p.paint(red, strings.TrimSpace(flags)))

	if c.Kind != record.KindCreate || p.Everything {
		p.fields(8, c.Fields)
	}
	// A proposal's sentence asks a question, which is only worth showing while it is open.
	answered := slices.Contains([]record.State{record.StateApproved, record.StateRejected, record.StateDropped}, c.State)
	if c.Message != "" && !answered {
		p.line(8, p.paint(faint, c.Message))
	}
}

func (p *page) fields(indent int, fields []record.FieldChange) {
	width := 0
	for _, field := range fields {
		width = max(width, len(field.Field))
	}
	for _, field := range fields {
		p.line(indent, fmt.Sprintf("%-*s", width+1, field.Field+":"), p.paint(red, quoted(field.From)), "->", p.paint(green, quoted(field.To)))
	}
}

func quoted(value string) string {
	if value == "" {
		return "(empty)"
	}
	return strconv.Quote(value)
}

func (p *page) unchanged(report *Report) {
	records := slices.DeleteFunc(slices.Clone(report.Records), func(r Record) bool { return r.Status != record.StatusUnchanged })
	if len(records) == 0 {
		return
	}
	p.heading("Unchanged", len(records))
	for _, r := range records {
		p.line(2, p.paint(bold, r.SID), string(r.Entity), p.paint(plain, r.Title), p.paint(faint, r.RemoteID))
	}
	p.more(0)
}
