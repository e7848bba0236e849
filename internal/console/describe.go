package console

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// A describer puts one page's records into words.
type describer struct {
	*console
	period record.Period
	book   record.CodeBook
	lists  map[[2]string][]record.Label
	names  map[string]string
}

// describerOf loads the code lists, and the names of the subjects that a page mentions.
func (c *console) describerOf(ctx context.Context, period record.Period, sids []string) (d *describer, err error) {
	d = &describer{console: c, period: period, lists: map[[2]string][]record.Label{}}
	if d.book, err = c.app.Engine.CodeBook(ctx); err != nil {
		return nil, err
	}
	d.names, err = c.ledger.Names(ctx, sids)
	return d, err
}

func sidsOf[T any](items []T, sid func(T) string) []string {
	sids := make([]string, len(items))
	for i, item := range items {
		sids[i] = sid(item)
	}
	return sids
}

// A person is a subject, as a link to its page.
type person struct{ Name, SID, Link string }

func (d *describer) person(sid string) person {
	if sid == "" {
		return person{}
	}
	p := person{Name: d.names[sid], SID: report.Printable(sid), Link: subjectLink(d.period, sid)}
	if p.Name == "" {
		p.Name, p.SID = p.SID, ""
	}
	return p
}

func subjectLink(period record.Period, sid string) string {
	return link("/record", "sid", sid, "period", period.String())
}

// A value is what a field holds. Code is set if Text is a code's label.
type value struct{ Text, Code string }

func (d *describer) codes(entity record.Entity, field string) []record.Label {
	key := [2]string{string(entity), field}
	if _, known := d.lists[key]; !known {
		d.lists[key] = d.book(entity, field)
	}
	return d.lists[key]
}

func (d *describer) value(entity record.Entity, field, text string) value {
	if text == "" {
		return value{}
	}
	// A field may hold several codes.
	var labels []string
	for code := range strings.SplitSeq(text, ";") {
		codes := d.codes(entity, field)
		i := slices.IndexFunc(codes, func(label record.Label) bool { return label.Code == code && label.Text != "" })
		if i < 0 {
			return value{Text: report.Printable(text)}
		}
		labels = append(labels, record.Capitalise(codes[i].Text))
	}
	if len(labels) > 1 {
		return value{Text: strings.Join(labels, "; ")}
	}
	return value{Text: labels[0], Code: text}
}

// noun is an entity's name in mid-sentence.
func (c *console) noun(entity record.Entity) string {
	return lowerFirst(c.wording.Name(string(entity)))
}

// title names a child, and is empty for a root.
func (c *console) title(ref record.Ref) string {
	if ref.Entity == c.ledger.Root || ref.Entity == "" {
		return ""
	}
	return report.Printable(c.app.Engine.Return.Title(&record.Record{Ref: ref}))
}

// A fieldView is one field of a change or a difference.
type fieldView struct {
	Name                string
	From, To, Submitted value
}

func (d *describer) fields(entity record.Entity, changes []record.FieldChange, submitted record.Values) []fieldView {
	views := make([]fieldView, len(changes))
	for i, f := range changes {
		views[i] = fieldView{d.wording.Name(f.Field), d.value(entity, f.Field, f.From), d.value(entity, f.Field, f.To), d.value(entity, f.Field, submitted[f.Field])}
	}
	return views
}

// A changeView is one line of a plan.
type changeView struct {
	// Mark is its symbol, and Action says the same in words.
	Mark          tag
	Action, Title string
	Fields        []fieldView
	Flags         []string
	Message       string
}

var marks = map[record.Kind]tag{
	record.KindCreate: {"+", "good"}, record.KindAmend: {"~", "warn"}, record.KindClear: {"−", "bad"}, record.KindDelete: {"−", "bad"},
	record.KindAdopt: {"=", "info"}, record.KindRekey: {"→", "info"},
}

// verbs has the kinds whose own names would mean little to a returns officer.
var verbs = map[record.Kind]string{record.KindAdopt: "Link", record.KindRekey: "Correct", record.KindClear: "Empty a field of", record.KindAward: "Recommend an award for"}

func (c *console) action(kind record.Kind, entity record.Entity) string {
	return cmp.Or(verbs[kind], c.wording.Name(string(kind))) + " " + c.noun(entity)
}

func (d *describer) change(c record.Change) changeView {
	view := changeView{
		Mark: cmp.Or(marks[c.Kind], tag{"!", "bad"}), Action: d.action(c.Kind, c.Entity), Title: d.title(c.Ref),
		Fields: d.fields(c.Entity, c.Fields, nil), Message: sentence(c.Message),
	}
	for _, flag := range c.Flags {
		view.Flags = append(view.Flags, cmp.Or(d.wording.Flags[flag], d.wording.Name(string(flag))))
	}
	return view
}

// A subjectChanges is one subject's part of a plan.
type subjectChanges struct {
	Person  person
	Changes []changeView
}

func (d *describer) bySubject(changes []record.Change) (subjects []subjectChanges) {
	var sids []string
	for _, c := range changes {
		i := slices.Index(sids, c.SID)
		if i < 0 {
			i, sids, subjects = len(sids), append(sids, c.SID), append(subjects, subjectChanges{Person: d.person(c.SID)})
		}
		subjects[i].Changes = append(subjects[i].Changes, d.change(c))
	}
	return subjects
}

// causeTitle says what a group of findings has in common.
func (c *console) causeTitle(cause record.Cause) string {
	title := cmp.Or(c.wording.Causes[cause.Code].Title, c.wording.Name(string(cause.Code)))
	if cause.Field == "" || strings.Contains(string(cause.Code), cause.Field) {
		return title
	}
	return c.wording.Name(cause.Field) + ": " + lowerFirst(title)
}
