package rules

import (
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

//go:embed builtin.txt
var builtinText string

// BuiltinCodeLists returns the sandbox's own lists: short ones whole, and a few
// dozen entries of long ones. Real data needs Register's full lists.
func BuiltinCodeLists() *CodeLists { return builtinCodeLists() }

var builtinCodeLists = sync.OnceValue(func() *CodeLists {
	body, err := json.Marshal(builtinLists())
	if err != nil {
		panic(err)
	}
	codes, err := ParseCodeLists(body)
	if err != nil {
		panic(err)
	}
	return codes
})

// publishedList is a list in the shape of GET /reference-data.
type publishedList struct {
	Metadata       listMetadata     `json:"metadata"`
	Triggers       []string         `json:"triggers,omitempty"`
	FutureInterest []string         `json:"future_interest,omitempty"`
	Entries        []publishedEntry `json:"entries"`
}

type listMetadata struct {
	Name  string `json:"name"`
	Title string `json:"display_name"`
}

// publishedEntry carries the years of an ordinary code or the details of a
// withdrawal reason, never both.
type publishedEntry struct {
	Code  string `json:"code"`
	Label string `json:"display_name"`
	*codeYears
	*reasonDetails
}

type codeYears struct {
	Start *int `json:"start_year"`
	End   *int `json:"end_year"`
}

type reasonDetails struct {
	Trigger            string `json:"trigger"`
	NeedsAnotherReason bool   `json:"requires_another_reason"`
	NeedsConcerns      bool   `json:"requires_safeguarding_concern_reasons"`
}

func builtinLists() map[string]*publishedList {
	lists := map[string]*publishedList{}
	start := func(name, title string) *publishedList {
		lists[name] = &publishedList{Metadata: listMetadata{name, title}}
		return lists[name]
	}

	var list *publishedList
	for line := range contentLines(builtinText) {
		first, rest, _ := strings.Cut(line, " ")
		switch {
		case first[0] == '[':
			list = start(strings.Trim(first, "[]"), rest)
		case list.Metadata.Name == listWithdrawalReasons:
			list.addReason(first)
		default:
			list.add(first, rest, nil)
		}
	}
	lists[listWithdrawalReasons].Triggers = withdrawalTriggers
	lists[listWithdrawalReasons].FutureInterest = futureInterests

	list = start("course_subject", "Course subject")
	for _, code := range slices.Sorted(maps.Keys(subjects)) {
		list.add(code, sentenceCase(subjects[code].name), nil)
	}
	degrees := lists["degree_subject"]
	degrees.Entries = append(degrees.Entries, list.Entries...)
	slices.SortFunc(degrees.Entries, func(a, b publishedEntry) int { return strings.Compare(a.Code, b.Code) })

	list = start("training_route", "Training route")
	for _, code := range slices.Sorted(maps.Keys(routes)) {
		var since *int
		if code == routePostgrad {
			since = new(routePostgradFirstCycle)
		}
		list.add(code, routes[code].label, since)
	}
	return lists
}

func (l *publishedList) add(code, label string, startYear *int) {
	l.Entries = append(l.Entries, publishedEntry{Code: code, Label: label, codeYears: &codeYears{Start: startYear}})
}

// addReason takes "trigger/code".
func (l *publishedList) addReason(line string) {
	trigger, code, _ := strings.Cut(line, "/")
	l.Entries = append(l.Entries, publishedEntry{
		Code:          code,
		Label:         sentenceCase(strings.ReplaceAll(code, "_", " ")),
		reasonDetails: &reasonDetails{trigger, needsAnotherReason(code), code == reasonSafeguarding},
	})
}

func sentenceCase(s string) string { return strings.ToUpper(s[:1]) + s[1:] }
