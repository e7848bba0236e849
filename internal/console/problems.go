package console

import (
	"bytes"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/sheet"
)

const (
	choicesPerPage  = 10
	findingsPerPage = 50
)

type problemsPage struct {
	scope
	// Faults stop a record from being sent. Warnings do not.
	Faults, Warnings []causeView
	Choices          []findingView
	Pager            *pager
}

type causeView struct {
	Tag                tag
	Title, Where, Link string
	Count              int
}

func causeLink(path string, period record.Period, cause record.Cause) string {
	return link(path, "period", period.String(), "kind", string(cause.Kind), "entity", string(cause.Entity), "field", cause.Field, "code", string(cause.Code))
}

// causeOf is nil if the request names none.
func causeOf(r *http.Request) *record.Cause {
	if r.FormValue("kind") == "" {
		return nil
	}
	return &record.Cause{
		Kind: record.FindingKind(r.FormValue("kind")), Entity: record.Entity(r.FormValue("entity")), Field: r.FormValue("field"), Code: record.Code(r.FormValue("code")),
	}
}

func (c *console) problems(r *http.Request) (page, error) {
	s, err := c.scopeOf(r)
	if err != nil {
		return page{}, err
	}
	causes, err := c.ledger.Causes(r.Context())
	if err != nil {
		return page{}, err
	}
	data, choices := problemsPage{scope: s, Pager: newPager(r, "page", choicesPerPage, "choices")}, 0
	for _, cause := range causes {
		view := causeView{findingTags[cause.Kind], c.causeTitle(cause.Cause), c.wording.Name(string(cause.Entity)), causeLink("/cause", s.Period, cause.Cause), cause.Count}
		switch {
		case cause.Period != s.Period:
		case slices.Contains(choiceKinds, cause.Kind):
			choices += cause.Count
		case cause.Kind == record.FindingWarning:
			data.Warnings = append(data.Warnings, view)
		default:
			data.Faults = append(data.Faults, view)
		}
	}
	if choices > 0 {
		findings, _, err := c.ledger.Findings(r.Context(), ledger.FindingQuery{Period: s.Period, Kinds: choiceKinds}, data.Pager.within(choices))
		if err != nil {
			return page{}, err
		}
		if data.Choices, err = c.describeFindings(r, s.Period, findings); err != nil {
			return page{}, err
		}
	}
	return page{template: "problems", title: "Problems", section: "/problems", data: data}, nil
}

type causePage struct {
	Period   record.Period
	Tag      tag
	Findings []findingView
	Export   string
	Pager    *pager
}

func (c *console) cause(r *http.Request) (page, error) {
	period, err := periodOf(r, c.currentPeriod())
	cause := causeOf(r)
	if err != nil || cause == nil || findingTags[cause.Kind].Text == "" {
		return page{}, errNotFound
	}
	data := causePage{Period: period, Tag: findingTags[cause.Kind], Export: causeLink("/problems/export", period, *cause), Pager: newPager(r, "page", findingsPerPage, "problems")}
	findings, total, err := c.ledger.Findings(r.Context(), ledger.FindingQuery{Period: period, Cause: cause}, data.Pager.window)
	if err != nil {
		return page{}, err
	}
	data.Pager.count(total)
	title := "Nothing has this problem now"
	if total > 0 {
		title = c.causeTitle(*cause)
	}
	data.Findings, err = c.describeFindings(r, period, findings)
	return page{template: "cause", title: title, section: "/problems", data: data}, err
}

// exportProblems gives the problems that the pages show: a period's, or those of one cause.
func (c *console) exportProblems(w http.ResponseWriter, r *http.Request) error {
	period, err := periodOf(r, c.currentPeriod())
	if err != nil {
		return err
	}
	findings, _, err := c.ledger.Findings(r.Context(), ledger.FindingQuery{Period: period, Cause: causeOf(r)}, ledger.Window{})
	if err != nil {
		return err
	}
	names, err := c.ledger.Names(r.Context(), sidsOf(findings, func(f record.Finding) string { return f.SID }))
	if err != nil {
		return err
	}
	rows := [][]string{{"sid", "name", "entity", "record", "source", "kind", "field", "code", "problem"}}
	for _, f := range findings {
		message := []string{sentence(f.Message)}
		if f.Message == "" {
			message[0] = sentence(c.causeTitle(f.Cause))
		}
		for _, field := range f.Fields {
			message = append(message, field.Field+` is "`+field.To+`" in the source, and "`+field.From+`" in `+c.wording.Register+".")
		}
		rows = append(rows, []string{f.SID, names[f.SID], string(f.Entity), c.title(f.Ref()), f.Origin, string(f.Kind), f.Field, string(f.Code), strings.Join(message, "\n")})
	}
	if r.FormValue("format") == "csv" {
		return download(w, "problems", period, ".csv", func(w io.Writer) error { return sheet.WriteCSV(w, rows) })
	}
	return download(w, "problems", period, ".xlsx", func(w io.Writer) error { return sheet.WriteWorkbook(w, sheet.Sheet{Name: "Problems", Rows: rows}) })
}

var mediaTypes = map[string]string{".csv": "text/csv; charset=utf-8", ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}

// download sends a whole file, or none of it.
func download(w http.ResponseWriter, name string, period record.Period, extension string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if period != 0 {
		name += "-" + period.String()
	}
	w.Header().Set("Content-Type", mediaTypes[extension])
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + extension}))
	_, _ = content.WriteTo(w) // a failure means that the browser has gone
	return nil
}
