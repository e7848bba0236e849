package ispp

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
)

// validator checks a tree against the declarations. On the way it gives each node
// its type and makes its white space canonical.
type validator struct {
	problems []Problem
	path     []*node // from the root to the element in hand
}

func validate(root *node, typ *dataType) error {
	v := validator{path: make([]*node, 0, maxDepth)}
	v.element(root, typ)
	// The schemas allow an empty identifier, but it is what an update is known by.
	if id := root.child("DC.Identifier"); id != nil && (id.value() == "" || len(id.value()) > MaxIdentifierBytes) {
		v.path = append(v.path, root)
		v.reportChild(id, InvalidIdentifier, "expected an identifier of 1 to %d bytes that is unique within your source", MaxIdentifierBytes)
	}
	if v.problems != nil {
		return &Invalid{v.problems}
	}
	return nil
}

func (v *validator) element(n *node, declared *dataType) {
	if len(v.problems) == maxProblems {
		return
	}
	v.path = append(v.path, n)
	n.typ = v.typeOf(n, declared)
	v.attributes(n)
	switch {
	case n.typ.text == nil:
		v.children(n)
	case len(n.children) > 0:
		v.reportChild(n.children[0], UnexpectedElement, "expected only text in %s; write < as &lt;", n.name.Local)
	default:
		n.text = v.text(n.text, n.typ.text, "")
	}
	v.path = v.path[:len(v.path)-1]
}

func (v *validator) typeOf(n *node, declared *dataType) *dataType {
	if n.xsiType == (xml.Name{}) {
		return declared
	}
	switch claimed := namedTypes[n.xsiType]; {
	case claimed == declared:
		n.xsiType = xml.Name{}
	case claimed.derivesFrom(declared) && imports(namespace(v.path[0].name.Space), namespace(n.xsiType.Space)):
		return claimed
	default:
		v.report("xsi:type", InvalidValue, "expected the element's own type or one derived from it, but found %s", qualified(n.xsiType))
	}
	return declared
}

func (v *validator) text(s string, rule *textRule, attr string) string {
	if rule.collapsed {
		s = collapse(s)
	}
	switch {
	case rule.valid(s):
	case s == "":
		v.report(attr, InvalidValue, "expected %s, but it is empty", rule.expected)
	default:
		v.report(attr, InvalidValue, "expected %s, but found %q", rule.expected, clip(s))
	}
	return s
}

// XML reads a tab or a line break in an attribute as a space; encoding/xml does not.
var attributeSpaces = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")

func (v *validator) attributes(n *node) {
	for i, a := range n.attrs {
		switch declared := n.typ.attribute(a.Name.Local); {
		case a.Name == xml.Name{Space: nsXSI, Local: "nil"}:
			v.report("xsi:nil", UnexpectedAttribute, "expected a value, or the element left out; no element may be nil")
		case declared == nil || a.Name.Space != "":
			v.report(a.Name.Local, UnexpectedAttribute, "expected %s", attributeNames(n.typ))
		default:
			n.attrs[i].Value = v.text(attributeSpaces.Replace(a.Value), declared.text, declared.name)
		}
	}
	for _, declared := range n.typ.attrs {
		if declared.required && !slices.ContainsFunc(n.attrs, func(a xml.Attr) bool { return a.Name == xml.Name{Local: declared.name} }) {
			v.report("", MissingAttribute, "expected the attribute %s, holding %s", declared.name, declared.text.expected)
		}
	}
	slices.SortFunc(n.attrs, func(a, b xml.Attr) int { return strings.Compare(a.Name.Local, b.Name.Local) })
}

func attributeNames(t *dataType) string {
	if len(t.attrs) == 0 {
		return "no attributes"
	}
	var names []string
	for _, a := range t.attrs {
		names = append(names, a.name)
	}
	return "only " + either(names) + ", with no prefix"
}

func (v *validator) children(n *node) {
	if stray := strings.Trim(n.text, xmlSpace); stray != "" {
		v.report("", UnexpectedText, "expected only elements, but found the text %q", clip(stray))
	}
	n.text = ""
	at := n.typ.start // nil after one child out of place, since the rest would only echo it
	for i, child := range n.children {
		if at != nil {
			if e := at.edge(child.name); e != nil {
				at = e.next
				v.element(child, e.element.typ)
				continue
			}
			v.misplaced(n, i, at)
			at = nil
		}
		if declared := n.typ.child(child.name.Local); declared != nil && declared.name == child.name {
			v.element(child, declared.typ)
		}
	}
	if at != nil && !at.final {
		v.report("", MissingElement, "expected %s before the end of %s", either(at.names(true)), n.name.Local)
	}
}

// misplaced explains why a child cannot come where it does.
func (v *validator) misplaced(parent *node, i int, at *state) {
	child, needed := parent.children[i], at.names(true)
	declared := parent.typ.child(child.name.Local)
	neededComesLater := slices.ContainsFunc(parent.children[i:], func(c *node) bool { return slices.Contains(needed, c.name.Local) })
	switch {
	case declared != nil && declared.name != child.name:
		v.reportChild(child, UnexpectedElement, "expected %s, but found %s", qualified(declared.name), qualified(child.name))
	case at.leadsTo(child.name, map[*state]bool{}) && !neededComesLater:
		v.reportChild(child, MissingElement, "expected %s before %s", either(needed), child.name.Local)
	default:
		expected := at.names(false)
		if at.final {
			expected = append(expected, "the end of "+parent.name.Local)
		}
		v.reportChild(child, UnexpectedElement, "expected %s, but found %s", either(expected), clip(child.name.Local))
	}
}

func (s *state) edge(name xml.Name) *edge {
	for i := range s.edges {
		if want := s.edges[i].element.name; want.Local == name.Local && want.Space == name.Space {
			return &s.edges[i]
		}
	}
	return nil
}

func (s *state) names(onlyRequired bool) []string {
	var names []string
	for _, e := range s.edges {
		if name := e.element.name.Local; (e.required || !onlyRequired) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *state) leadsTo(name xml.Name, seen map[*state]bool) bool {
	if seen[s] {
		return false
	}
	seen[s] = true
	return slices.ContainsFunc(s.edges, func(e edge) bool { return e.element.name == name || e.next.leadsTo(name, seen) })
}

func (v *validator) reportChild(child *node, code Code, format string, args ...any) {
	v.path = append(v.path, child)
	v.report("", code, format, args...)
	v.path = v.path[:len(v.path)-1]
}

// report records a problem with the element in hand, or with one of its attributes.
func (v *validator) report(attr string, code Code, format string, args ...any) {
	if len(v.problems) == maxProblems {
		return
	}
	var steps []string
	for i, n := range v.path[1:] {
		step := clip(n.name.Local)
		if namesakes := v.path[i].all(n.name.Local); len(namesakes) > 1 {
			step += fmt.Sprintf("[%d]", slices.Index(namesakes, n)+1)
		}
		steps = append(steps, step)
	}
	if steps == nil {
		steps = []string{v.path[0].name.Local}
	}
	if attr != "" {
		steps = append(steps, "@"+clip(attr))
	}
	v.problems = append(v.problems, Problem{code, v.path[len(v.path)-1].line, strings.Join(steps, "/"), fmt.Sprintf(format, args...)})
}
