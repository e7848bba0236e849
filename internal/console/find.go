package console

import (
	"net/http"
	"strings"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

const foundPerPage = 50

var conditions = []record.Condition{record.InStep, record.Waiting, record.InError}

type findPage struct {
	scope
	Text       string
	Conditions []tab
	Facts      []string
	Found      []foundView
	Pager      *pager
}

type foundView struct {
	Person    person
	Period    record.Period
	Condition tag
	Facts     []fact
}

// A fact is a name and a value.
type fact struct{ Name, Value string }

func (c *console) facts(known record.Values) (facts []fact) {
	for _, name := range c.wording.Facts {
		text := report.Printable(known[name])
		if text == strings.ToLower(text) {
			text = c.wording.Name(text) // a state, such as trn_received
		}
		facts = append(facts, fact{c.wording.Name(name), text})
	}
	return facts
}

func conditionLink(period record.Period, condition record.Condition) string {
	return link("/find", "period", period.String(), "condition", string(condition))
}

// find lists a period's subjects, or searches every period's.
func (c *console) find(r *http.Request) (page, error) {
	s, err := c.scopeOf(r)
	if err != nil {
		return page{}, err
	}
	data := findPage{scope: s, Text: strings.TrimSpace(r.FormValue("q")), Pager: newPager(r, "page", foundPerPage, c.wording.Subjects)}
	query := ledger.Query{
		Period: s.Period, Text: data.Text, AllPeriods: data.Text != "", Facts: c.wording.SearchFacts, Condition: record.Condition(r.FormValue("condition")),
	}
	data.Conditions = []tab{{Text: "All", Link: conditionLink(s.Period, ""), Current: query.Condition == ""}}
	for _, condition := range conditions {
		data.Conditions = append(data.Conditions, tab{Text: conditionTags[condition].Text, Link: conditionLink(s.Period, condition), Current: query.Condition == condition})
	}
	for _, name := range c.wording.Facts {
		data.Facts = append(data.Facts, c.wording.Name(name))
	}

	found, total, err := c.ledger.Find(r.Context(), query, data.Pager.window)
	data.Pager.count(total)
	for _, listed := range found {
		d := describer{period: listed.Period, names: map[string]string{listed.SID: listed.Name}}
		view := foundView{d.person(listed.SID), listed.Period, conditionTags[listed.Condition], c.facts(listed.Facts)}
		if listed.Left {
			view.Condition = leftTag
		}
		data.Found = append(data.Found, view)
	}
	return page{template: "find", title: record.Capitalise(c.wording.Subjects), section: "/find", data: data}, err
}
