package console

import (
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/web"
)

// forUser is a part of a page, with the person who is looking at it.
type forUser struct {
	User web.User
	Part any
}

func (c *console) funcs() template.FuncMap {
	return template.FuncMap{
		"words":      func() *record.Wording { return c.wording },
		"capitalise": record.Capitalise,
		"number":     number,
		"plural":     plural,
		"subjects":   c.subjects,
		"period":     periodName,
		"time":       timeText,
		"date":       func(t time.Time) string { return t.In(record.London).Format(dateLayout) },
		"stateTag":   runTag,
		"for":        func(page web.Page, part any) forUser { return forUser{page.User, part} },
	}
}

const dateLayout = "2 January 2006"

func timeText(t time.Time) string { return t.In(record.London).Format("2 Jan 2006 at 15:04") }

// lowerFirst fits a name to the middle of a sentence. It leaves alone one that starts with an abbreviation.
func lowerFirst(name string) string {
	if letters := []rune(name); len(letters) > 1 && !unicode.IsUpper(letters[1]) {
		return string(unicode.ToLower(letters[0])) + string(letters[1:])
	}
	return name
}

var british = message.NewPrinter(language.BritishEnglish)

func number(n int) string { return british.Sprint(n) }

// plural counts things: 1 change, 1,200 changes.
func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return number(n) + " " + many
}

func (c *console) subjects(n int) string { return plural(n, c.wording.Subject, c.wording.Subjects) }

// periodName is empty for a return that has no periods.
func periodName(period record.Period) string {
	if period == 0 {
		return ""
	}
	return fmt.Sprintf("%d to %d", period, period+1)
}

// roughly rounds a time to what is worth saying.
func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return plural(max(1, int(d.Seconds())), "second", "seconds")
	case d < 90*time.Minute:
		return plural(int(d.Round(time.Minute).Minutes()), "minute", "minutes")
	}
	return fmt.Sprintf("%.1f hours", d.Hours())
}

// sentence fits a message or an error for a page. One that starts with a field's name keeps that as it is.
func sentence(text string) string {
	text = report.Printable(report.WithoutCommands(strings.Join(strings.Fields(text), " ")))
	if first, _, _ := strings.Cut(text, " "); !strings.ContainsFunc(strings.TrimRight(first, ":,"), func(r rune) bool { return !unicode.IsLetter(r) }) {
		text = record.Capitalise(text)
	}
	if text == "" || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

// A tag is a short status, and the tone of its colour.
type tag struct{ Text, Tone string }

func runTag(state record.RunState) tag {
	return map[record.RunState]tag{
		record.RunRunning: {"Running", "info"}, record.RunAwaitingApproval: {"Awaiting approval", "warn"}, record.RunPaused: {"Paused", "bad"},
		record.RunCompleted: {"Completed", "good"}, record.RunSuperseded: {"Superseded", ""}, record.RunCancelled: {"Cancelled", ""},
		record.RunFailed: {"Failed", "bad"},
	}[state]
}

var conditionTags = map[record.Condition]tag{
	record.InStep: {"In step", "good"}, record.Waiting: {"Waiting", "warn"}, record.InError: {"In error", "bad"},
}

var leftTag = tag{Text: "Not in the source"}

var statusTags = map[record.Status]tag{
	record.StatusNew: {"New", "good"}, record.StatusAmended: {"Amended", "warn"}, record.StatusUnchanged: {"Unchanged", ""},
	record.StatusDelete: {"Delete", "bad"}, record.StatusError: {"Error", "bad"},
}

var findingTags = map[record.FindingKind]tag{
	record.FindingError: {"Error", "bad"}, record.FindingRefusal: {"Refused", "bad"}, record.FindingHold: {"Held", "warn"},
	record.FindingWarning: {"Warning", ""},
}
