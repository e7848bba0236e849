package report

import (
	"slices"
	"time"

	"github.com/lodge/lodge/internal/record"
)

// Reporter is a return that has reports of its own.
type Reporter interface {
	// Topics lists its reports.
	Topics() []Topic
	// Deadlines lists a period's sign-offs, the earliest first.
	Deadlines(period record.Period) []Deadline
	// Reports makes a document for each topic. It reads nothing but its arguments and the clock.
	Reports(situation *record.Situation, plan record.Plan) []*Document
	// ExportedFacts names the register's facts about a root that an export shows.
	ExportedFacts() []string
}

// Topic is one of a return's reports.
type Topic struct {
	// Name is for commands and URLs.
	Name  string `json:"name"`
	Title string `json:"title"`
	// Lag is how many periods before the current one it is usually wanted for.
	Lag int `json:"-"`
}

// Deadline is the last day for signing off a period's data.
type Deadline struct {
	Topic
	Period record.Period `json:"period"`
	// Due is a date, at midnight UTC.
	Due time.Time `json:"due"`
}

// DaysLeft is 0 on the day itself, and negative after it.
func (d Deadline) DaysLeft(now time.Time) int { return DaysBetween(now.In(record.London), d.Due) }

// DaysBetween counts calendar days, taking each time's date where it stands.
func DaysBetween(from, to time.Time) int {
	date := func(t time.Time) time.Time { return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC) }
	return int(date(to).Sub(date(from)) / (24 * time.Hour))
}

// Document is one report for one period: a verdict, and the tables behind it.
type Document struct {
	Topic
	Period record.Period `json:"period,string,omitzero"`
	MadeAt time.Time     `json:"made_at"`
	// Due is the date to sign off by, as YYYY-MM-DD, if the report has one.
	Due string `json:"due,omitempty"`
	// Ready is set when no blocking section has a row, and nothing else is in the way. Verdict says so in a sentence.
	Ready   bool   `json:"ready"`
	Verdict string `json:"verdict"`
	// Notes say who is counted, and how.
	Notes    []string   `json:"notes"`
	Sections []*Section `json:"sections"`
}

// Section returns the section with that name, or nil.
func (d *Document) Section(name string) *Section {
	if i := slices.IndexFunc(d.Sections, func(s *Section) bool { return s.Name == name }); i >= 0 {
		return d.Sections[i]
	}
	return nil
}

// Section is one table of a document.
type Section struct {
	// Name is for scripts and URLs, and Title for people. A title also names a sheet, so has at most 31 characters.
	Name  string `json:"name"`
	Title string `json:"title"`
	// Advice says what to do about its rows.
	Advice string `json:"advice,omitempty"`
	// Blocking is set if each row needs a person.
	Blocking bool     `json:"blocking"`
	Columns  []Column `json:"columns"`
	// Rows have a cell for each column. Total, if there is one, is a last row that sums them.
	Rows  [][]string `json:"rows"`
	Total []string   `json:"total,omitempty"`
}

// Add appends a row.
func (s *Section) Add(cells ...string) { s.Rows = append(s.Rows, cells) }

// Table gives a header of column names, and then the rows.
func (s *Section) Table() [][]string {
	header := make([]string, len(s.Columns))
	for i, column := range s.Columns {
		header[i] = column.Name
	}
	return append([][]string{header}, s.Rows...)
}

// Column describes one cell of each row.
type Column struct {
	Name  string     `json:"name"`
	Title string     `json:"title"`
	Kind  ColumnKind `json:"kind"`
}

// ColumnKind says what a column's cells hold. Any cell may be empty.
type ColumnKind string

// A count is a whole number. A SID names a subject that has a history, and an ID stands in for it in a row that has none.
const (
	TextColumn  ColumnKind = "text"
	CountColumn ColumnKind = "count"
	SIDColumn   ColumnKind = "sid"
	IDColumn    ColumnKind = "id"
)
