package console

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

type topicView struct {
	Title, Link string
	Period      record.Period
	Deadline    *deadlineView
}

type deadlineView struct {
	Title, Link, Due string
	Period           record.Period
	Left             string
	Soon             bool
}

func reportLink(name string, period record.Period) string {
	return link("/reports/"+name, "period", period.String())
}

func describeDeadline(deadline report.Deadline) *deadlineView {
	const soon = 14
	days := deadline.DaysLeft(time.Now().In(record.London))
	view := &deadlineView{
		Title: deadline.Title, Link: reportLink(deadline.Name, deadline.Period), Due: deadline.Due.Format(dateLayout), Period: deadline.Period,
		Left: "in " + plural(days, "day", "days"), Soon: days >= 0 && days <= soon,
	}
	switch {
	case days == 0:
		view.Left = "today"
	case days < 0:
		view.Left = plural(-days, "day", "days") + " ago"
	}
	return view
}

// reportsTitle speaks of signing off only if there are periods to sign off.
func (c *console) reportsTitle() string {
	if c.wording.Periodless {
		return "Reports"
	}
	return "Sign-off"
}

func (c *console) reports(*http.Request) (page, error) {
	var topics []topicView
	for _, topic := range c.app.Topics() {
		period := c.currentPeriod() - record.Period(topic.Lag)
		view := topicView{Title: topic.Title, Link: reportLink(topic.Name, period), Period: period}
		for _, deadline := range c.app.Engine.Return.(report.Reporter).Deadlines(period) {
			if deadline.Name == topic.Name {
				view.Deadline = describeDeadline(deadline)
			}
		}
		topics = append(topics, view)
	}
	return page{template: "reports", title: c.reportsTitle(), section: "/reports", data: topics}, nil
}

type reportPage struct {
	scope
	Job jobState
	// Document is nil if the report has never been made.
	Document *report.Document
	// Outdated is set if Lodge has learnt or sent more since it was made.
	Outdated bool
	Due      *deadlineView
	Sections []sectionView
	// Clear has the titles of the checks that found nothing.
	Clear  []string
	Export string
}

type sectionView struct {
	*report.Section
	// Shown are the columns that Cells and Foot have.
	Shown []report.Column
	Cells [][]cell
	Foot  []cell
	Pager *pager
}

type cell struct {
	Label, Text, Link string
	Count             bool
}

func (c *console) report(r *http.Request) (page, error) {
	topic, err := c.app.Topic(r.PathValue("name"))
	if err != nil {
		return page{}, errNotFound
	}
	s, err := c.scopeOf(r)
	if err != nil {
		return page{}, err
	}
	data := reportPage{scope: s, Job: c.jobs.state(jobKey{reports: true, period: s.Period}), Export: reportLink(topic.Name+"/export", s.Period)}
	excerpt, err := c.excerptOf(r, s.Period, topic.Name)
	if err != nil {
		return page{}, err
	}
	if excerpt != nil {
		document := excerpt.Document
		data.Document = document
		if data.Outdated, err = c.ledger.MovedSince(r.Context(), s.Period, document.MadeAt); err != nil {
			return page{}, err
		}
		if due, err := time.Parse(time.DateOnly, document.Due); err == nil {
			data.Due = describeDeadline(report.Deadline{Due: due})
		}
		var figures []sectionView
		for _, section := range document.Sections {
			switch {
			case len(section.Rows) > 0 && section.Blocking:
				data.Sections = append(data.Sections, describeSection(r, s.Period, section, excerpt.Sizes[section.Name]))
			case len(section.Rows) > 0:
				figures = append(figures, describeSection(r, s.Period, section, excerpt.Sizes[section.Name]))
			case section.Blocking:
				data.Clear = append(data.Clear, section.Title)
			}
		}
		// What stops the sign-off comes first.
		data.Sections = append(data.Sections, figures...)
	}
	return page{template: "report", title: topic.Title, section: "/reports", data: data}, nil
}

// excerptOf has every row only if the request is for a later page of a section. It is nil if the report has never been made.
func (c *console) excerptOf(r *http.Request, period record.Period, topic string) (*report.Excerpt, error) {
	excerpt, err := c.app.Engine.LastExcerpt(r.Context(), period, topic)
	if excerpt == nil || !slices.ContainsFunc(excerpt.Document.Sections, func(s *report.Section) bool { return r.Form.Has(s.Name) }) {
		return excerpt, err
	}
	whole, err := c.app.LastReport(r.Context(), period, topic)
	if whole == nil {
		return nil, err
	}
	return &report.Excerpt{Document: whole, Sizes: whole.Excerpt().Sizes}, nil
}

func describeSection(r *http.Request, period record.Period, section *report.Section, size int) sectionView {
	view := sectionView{Section: section, Pager: newPager(r, section.Name, report.ExcerptRows, section.Title)}
	section.Advice = report.WithoutCommands(section.Advice)
	rows := section.Rows[view.Pager.within(size).Offset:view.Pager.Last]
	// An ID is long and says little. It gets a column only where there is no SID to lead to it.
	sid := slices.IndexFunc(section.Columns, func(c report.Column) bool { return c.Kind == report.SIDColumn })
	linked := sid >= 0 && !slices.ContainsFunc(rows, func(row []string) bool { return row[sid] == "" })
	hidden := func(c report.Column) bool { return linked && c.Kind == report.IDColumn }
	cellsOf := func(row []string) (cells []cell) {
		for i, text := range row {
			column := section.Columns[i]
			next := cell{Label: column.Title, Text: report.Printable(report.WithoutCommands(text)), Count: column.Kind == report.CountColumn}
			if i == sid && text != "" {
				next.Link = subjectLink(period, text)
			}
			if !hidden(column) {
				cells = append(cells, next)
			}
		}
		return cells
	}
	view.Shown, view.Foot = slices.DeleteFunc(slices.Clone(section.Columns), hidden), cellsOf(section.Total)
	if view.Foot != nil {
		view.Foot[0].Label = "" // it says "Total"
	}
	for _, row := range rows {
		view.Cells = append(view.Cells, cellsOf(row))
	}
	return view
}

func (c *console) refreshReports(r *http.Request) (outcome, error) {
	period, err := periodOf(r, c.currentPeriod())
	if err != nil {
		return outcome{}, err
	}
	c.jobs.start(jobKey{reports: true, period: period}, func(ctx context.Context) error {
		_, err := c.app.Engine.Reports(ctx, period)
		return err
	})
	return outcome{}, nil
}

func (c *console) exportReport(w http.ResponseWriter, r *http.Request) error {
	topic, unknown := c.app.Topic(r.PathValue("name"))
	period, err := periodOf(r, c.currentPeriod())
	if unknown != nil || err != nil {
		return errNotFound
	}
	document, err := c.app.LastReport(r.Context(), period, topic.Name)
	if err != nil {
		return err
	}
	if document == nil {
		return errNotFound
	}
	return download(w, topic.Name, period, ".xlsx", document.WriteExcel)
}
