package ispp

import (
	"encoding/xml"
	"slices"
)

// This file is the notation in which the schema_*.go files restate ISPP's XML schemas.

// namespace declares the elements and types that belong to it.
type namespace string

const (
	nsECD     namespace = "http://dcsf.gov.uk/XMLSchema/Childcare"
	nsFSD     namespace = "http://dcsf.gov.uk/XMLSchema/ServiceDirectory"
	nsAddress namespace = "http://www.govtalk.gov.uk/people/AddressAndPersonalDetails"
	nsBS7666  namespace = "http://www.govtalk.gov.uk/people/bs7666"
	nsCore    namespace = "http://www.govtalk.gov.uk/core"
	nsESD     namespace = "http://www.esd.org.uk/standards"
	nsXSD     namespace = "http://www.w3.org/2001/XMLSchema"
)

// imports reports whether the schema of a kind of record can see another's types.
func imports(schema, other namespace) bool {
	if schema == nsECD {
		return other != nsFSD
	}
	return other != nsECD && other != nsESD
}

// dataType says what an element may hold: attributes, and either text or children.
type dataType struct {
	base     *dataType // what it was derived from, for xsi:type
	attrs    []attribute
	text     *textRule  // nil when it holds children
	content  particle   // the children, as declared
	start    *state     // the children, as an automaton
	children []*element // the children, once each in schema order
}

type attribute struct {
	name     string
	text     *textRule
	required bool
}

func required(name string, t *dataType) attribute { return attribute{name, t.text, true} }
func optional(name string, t *dataType) attribute { return attribute{name, t.text, false} }

// namedTypes holds what an xsi:type may name. It is complete once the package is initialised.
var namedTypes = map[xml.Name]*dataType{}

func (ns namespace) named(name string, t *dataType) *dataType {
	namedTypes[xml.Name{Space: string(ns), Local: name}] = t
	return t
}

// holding declares a type whose children come in the order given.
func holding(parts ...particle) *dataType {
	t := &dataType{content: sequence(parts)}
	t.start = t.content.before(&state{final: true})
	for _, e := range t.content.elements() {
		if t.child(e.name.Local) == nil {
			t.children = append(t.children, e)
		}
	}
	return t
}

// with derives a type that has more attributes.
func (t *dataType) with(attrs ...attribute) *dataType {
	derived := *t
	derived.base, derived.attrs = t, slices.Concat(t.attrs, attrs)
	return &derived
}

// followedBy derives a type that has more children.
func (t *dataType) followedBy(parts ...particle) *dataType {
	derived := holding(t.content, sequence(parts))
	derived.base, derived.attrs = t, t.attrs
	return derived
}

func (t *dataType) derivesFrom(base *dataType) bool {
	return t != nil && (t == base || t.base.derivesFrom(base))
}

func (t *dataType) child(name string) *element {
	for _, e := range t.children {
		if e.name.Local == name {
			return e
		}
	}
	return nil
}

func (t *dataType) attribute(name string) *attribute {
	for i := range t.attrs {
		if t.attrs[i].name == name {
			return &t.attrs[i]
		}
	}
	return nil
}

// particle is an element, a sequence or a choice.
type particle interface {
	// before returns the state that reads this particle and then behaves as next.
	before(next *state) *state
	elements() []*element
}

// state is a point among an element's children. XML Schema requires that a
// child's name alone decides which edge it takes.
type state struct {
	edges []edge
	final bool // the parent may end here
}

type edge struct {
	element  *element
	next     *state
	required bool // it, or another branch of its choice, must come before anything later
}

func (s *state) or(other *state) *state {
	return &state{edges: slices.Concat(s.edges, other.edges), final: s.final || other.final}
}

const unbounded = -1

type element struct {
	name     xml.Name
	typ      *dataType
	min, max int
}

func (ns namespace) between(least, most int, name string, t *dataType) *element {
	return &element{xml.Name{Space: string(ns), Local: name}, t, least, most}
}
func (ns namespace) one(name string, t *dataType) *element   { return ns.between(1, 1, name, t) }
func (ns namespace) maybe(name string, t *dataType) *element { return ns.between(0, 1, name, t) }
func (ns namespace) many(name string, t *dataType) *element  { return ns.between(0, unbounded, name, t) }

// notes declares a run of optional elements of free text.
func (ns namespace) notes(names ...string) sequence {
	var run sequence
	for _, name := range names {
		run = append(run, ns.maybe(name, xsString))
	}
	return run
}

func (e *element) elements() []*element { return []*element{e} }

func (e *element) before(next *state) *state {
	s := next
	if e.max == unbounded {
		s = (&state{edges: []edge{{element: e}}}).or(next)
		s.edges[0].next = s
	}
	for range e.max - e.min {
		s = (&state{edges: []edge{{element: e, next: s}}}).or(next)
	}
	for range e.min {
		s = &state{edges: []edge{{element: e, next: s, required: true}}}
	}
	return s
}

type sequence []particle

func (parts sequence) before(next *state) *state {
	for _, p := range slices.Backward(parts) {
		next = p.before(next)
	}
	return next
}

func (parts sequence) elements() []*element {
	var all []*element
	for _, p := range parts {
		all = append(all, p.elements()...)
	}
	return all
}

// choice lists its branches so that each element first appears in its proper
// place, which is the order that a Builder follows.
type choice []particle

func (branches choice) before(next *state) *state {
	s := &state{}
	for _, p := range branches {
		s = s.or(p.before(next))
	}
	return s
}

func (branches choice) elements() []*element { return sequence(branches).elements() }
