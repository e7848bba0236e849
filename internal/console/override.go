package console

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

func (c *console) canOverride(entity record.Entity, field string) bool {
	return !slices.Contains(c.wording.WorkedOut, field) && slices.ContainsFunc(c.app.Engine.Return.Schema(), func(t record.Table) bool {
		return t.Entity == entity && slices.Contains(t.Fields, field) && !slices.Contains(t.KeyFields, field)
	})
}

func targetQuery(period record.Period, ref record.Ref, field string) string {
	return link("", "period", period.String(), "sid", ref.SID, "entity", string(ref.Entity), "key", string(ref.Key), "field", field)
}

func overrideLink(period record.Period, ref record.Ref, field string) string {
	return "/override" + targetQuery(period, ref, field)
}

// targetOf loads the subject of the field that a request names.
func (c *console) targetOf(r *http.Request) (*dossier, engine.Target, error) {
	ref := record.Ref{Entity: record.Entity(r.FormValue("entity")), SID: r.FormValue("sid"), Key: record.Key(r.FormValue("key"))}
	target := engine.Target{SID: ref.SID, Field: r.FormValue("field"), Ref: &ref}
	if !c.canOverride(ref.Entity, target.Field) {
		return nil, target, errNotFound
	}
	known, err := c.dossierOf(r)
	return known, target, err
}

type overrideView struct {
	Name, About    string
	Value, Derived value
	Reason, By     string
	At             time.Time
	Remove         string
}

func (d *describer) overrides(known *dossier) (views []overrideView) {
	for _, o := range known.overrides {
		views = append(views, overrideView{
			Name: d.wording.Name(o.Field), About: d.title(o.Ref), Value: d.value(o.Entity, o.Field, o.Value), Derived: d.value(o.Entity, o.Field, o.Derived),
			Reason: report.Printable(o.Reason), By: o.By, At: o.At, Remove: "/override/remove" + targetQuery(known.Period, o.Ref, o.Field),
		})
	}
	return views
}

type overridePage struct {
	Person        person
	About, Action string
	Derived       value
	// Codes are the choices, if the field is coded.
	Codes                   []record.Label
	Value, Reason           string
	ValueError, ReasonError string
}

func (c *console) overrideForm(r *http.Request) (page, error) {
	return c.overridePage(r, func(*overridePage) {})
}

// overridePage gives the form as it first appears, changed by edit.
func (c *console) overridePage(r *http.Request, edit func(*overridePage)) (page, error) {
	known, target, err := c.targetOf(r)
	if err != nil {
		return page{}, err
	}
	source := (&record.Subject{Records: known.source()}).Record(*target.Ref)
	if source == nil {
		return page{}, errNotFound
	}
	d, err := c.describerOf(r.Context(), known.Period, []string{known.SID})
	if err != nil {
		return page{}, err
	}
	data := overridePage{
		Person: d.person(known.SID), About: d.title(source.Ref), Action: overrideLink(known.Period, source.Ref, target.Field),
		Derived: d.value(source.Entity, target.Field, source.DerivedValue(target.Field)), Value: source.Values[target.Field],
	}
	for _, label := range d.codes(source.Entity, target.Field) {
		data.Codes = append(data.Codes, record.Label{Code: label.Code, Text: record.Capitalise(label.Text)})
	}
	slices.SortFunc(data.Codes, func(a, b record.Label) int { return cmp.Compare(a.Text, b.Text) })
	edit(&data)
	return page{template: "override", title: "Override " + lowerFirst(c.wording.Name(target.Field)), section: "/find", data: data}, nil
}

func (c *console) override(r *http.Request) (outcome, error) {
	known, target, err := c.targetOf(r)
	if err != nil {
		return outcome{}, err
	}
	text, reason := r.PostFormValue("value"), strings.TrimSpace(r.PostFormValue("reason"))
	refuse := func(valueError, reasonError string) (outcome, error) {
		form, err := c.overridePage(r, func(p *overridePage) {
			p.Value, p.Reason, p.ValueError, p.ReasonError = text, reason, valueError, reasonError
		})
		form.status = http.StatusUnprocessableEntity
		return outcome{page: &form}, err
	}
	if reason == "" {
		return refuse("", "Say why the source’s value is not to be used.")
	}
	_, err = c.app.Engine.Override(r.Context(), known.Period, target, text, reason, by(r))
	if errors.As(err, new(engine.RequestError)) {
		// The value at fault is the form's, so there is nothing to correct elsewhere.
		return refuse(sentence(strings.TrimSuffix(err.Error(), "; correct it in the source")), "")
	}
	if err != nil {
		return outcome{}, err
	}
	return outcome{path: c.lookAt(known), notice: c.wording.Name(target.Field) + " is overridden. The next run sends it."}, nil
}

func (c *console) removeOverride(r *http.Request) (outcome, error) {
	known, target, err := c.targetOf(r)
	if err != nil {
		return outcome{}, err
	}
	if _, err := c.app.Engine.RemoveOverride(r.Context(), target, by(r)); err != nil {
		return outcome{}, err
	}
	return outcome{path: c.lookAt(known), notice: c.wording.Name(target.Field) + " is no longer overridden. The next run reports the source’s value."}, nil
}
