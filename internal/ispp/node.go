package ispp

import (
	"encoding/xml"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// node is an element of a record. Its readers accept a nil node, which stands for
// an absent element, and go by local name, which is unambiguous once validated.
type node struct {
	name     xml.Name
	attrs    []xml.Attr // without namespace declarations and schema hints
	text     string
	children []*node
	line     int
	xsiType  xml.Name  // the type that the element claims in place of its declared one
	typ      *dataType // set by validation, and by a Builder
}

// child follows a path of names, taking the first element of each.
func (n *node) child(path ...string) *node {
	for _, name := range path {
		if n == nil {
			return nil
		}
		i := slices.IndexFunc(n.children, func(c *node) bool { return c.name.Local == name })
		if i < 0 {
			return nil
		}
		n = n.children[i]
	}
	return n
}

// all returns every child of that name.
func (n *node) all(name string) []*node {
	if n == nil {
		return nil
	}
	var found []*node
	for _, c := range n.children {
		if c.name.Local == name {
			found = append(found, c)
		}
	}
	return found
}

// value returns the text, trimmed, and with each accented letter as one character.
func (n *node) value() string {
	if n == nil {
		return ""
	}
	return norm.NFC.String(strings.TrimSpace(n.text))
}

func (n *node) attr(name string) string {
	if n == nil {
		return ""
	}
	for _, a := range n.attrs {
		if a.Name == (xml.Name{Local: name}) {
			return a.Value
		}
	}
	return ""
}

// walk visits n and everything inside it, in document order.
func (n *node) walk(visit func(*node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, c := range n.children {
		c.walk(visit)
	}
}

func (n *node) clone() *node {
	c := *n
	c.line = 0
	c.attrs = slices.Clone(n.attrs)
	c.children = make([]*node, len(n.children))
	for i, child := range n.children {
		c.children[i] = child.clone()
	}
	return &c
}

// add inserts a new child where the schema puts it, after any others of its name.
func (n *node) add(declared *element) *node {
	rank := func(name xml.Name) int {
		return slices.IndexFunc(n.typ.children, func(e *element) bool { return e.name == name })
	}
	at, own := len(n.children), rank(declared.name)
	for at > 0 && rank(n.children[at-1].name) > own {
		at--
	}
	child := &node{name: declared.name, typ: declared.typ}
	n.children = slices.Insert(n.children, at, child)
	return child
}

func (n *node) remove(child *node) {
	n.children = slices.DeleteFunc(n.children, func(c *node) bool { return c == child })
}

func isTrue(boolean string) bool { return boolean == "true" || boolean == "1" }
