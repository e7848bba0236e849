package ispp

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Builder makes a record from values given in any order, and puts each where the
// schema wants it. Mistakes are kept for Build to report, so calls can be chained.
//
// A path names elements from below the root, without prefixes, and may end in an
// attribute. A repeated element takes a position, counted from 1:
//
//	ProviderDetails/SettingDetails/PostalAddress/A_5LineAddress/Line[2]
//	DC.Subject[1]/@Id
type Builder struct {
	root *node
	// positions lets a caller skip one, or set the second before the first.
	positions map[*node]int
	problems  []Problem
}

// NewBuilder starts an empty record of kind ECD or FSD.
func NewBuilder(kind Kind) *Builder {
	return &Builder{root: &node{name: roots[kind].name, typ: roots[kind].typ}, positions: map[*node]int{}}
}

// Edit starts a new record from a copy of this one.
func (d *Document) Edit() *Builder {
	b := &Builder{root: d.root.clone(), positions: map[*node]int{}}
	b.root.walk(func(n *node) {
		for i := 1; i < len(n.children); i++ {
			if previous := n.children[i-1]; previous.name == n.children[i].name {
				b.positions[n.children[i]] = b.position(previous) + 1
			}
		}
	})
	return b
}

// Set gives an element its text or an attribute its value, making the elements
// on the way. An empty value makes an empty element.
func (b *Builder) Set(path, value string) *Builder {
	if !utf8.ValidString(value) || strings.ContainsFunc(value, forbiddenInXML) {
		b.report(InvalidValue, path, "expected text without control characters, but found %q", clip(value))
		return b
	}
	_, n, attr := b.find(path, true)
	switch {
	case n == nil:
	case attr == "":
		n.text = value
	default:
		n.attrs = append(withoutAttribute(n.attrs, attr), xml.Attr{Name: xml.Name{Local: attr}, Value: value})
	}
	return b
}

// Remove takes out an element or attribute, if it is there. Others keep their positions.
func (b *Builder) Remove(path string) *Builder {
	parent, n, attr := b.find(path, false)
	switch {
	case n == nil:
	case attr == "":
		parent.remove(n)
	default:
		n.attrs = withoutAttribute(n.attrs, attr)
	}
	return b
}

// Build validates what has been set. Any error is an *Invalid. The builder may be used again.
func (b *Builder) Build() (*Document, error) {
	if b.problems != nil {
		return nil, &Invalid{slices.Clone(b.problems)}
	}
	root, elements := b.root.clone(), 0
	if root.walk(func(*node) { elements++ }); elements > maxElements {
		return nil, refuse(TooLarge, 0, "", "expected at most %d elements", maxElements)
	}
	return accept(root)
}

// find follows a path. It returns a nil node if the path is wrong or leads nowhere.
func (b *Builder) find(path string, create bool) (parent, n *node, attr string) {
	n = b.root
	steps := strings.Split(path, "/")
	if last, ok := strings.CutPrefix(steps[len(steps)-1], "@"); ok && last != "" {
		steps, attr = steps[:len(steps)-1], last
	}
	if len(steps) >= maxDepth {
		b.report(TooDeep, path, "expected elements nested at most %d deep", maxDepth)
		return nil, nil, ""
	}
	typ := n.typ
	for _, step := range steps {
		name, position := parseStep(step)
		declared := typ.child(name)
		if declared == nil || position < 1 {
			b.report(UnexpectedElement, path, "expected %s, but found %q", childNames(typ), clip(step))
			return nil, nil, ""
		}
		if typ = declared.typ; n != nil {
			parent, n = n, b.childAt(n, declared, position, create)
		}
	}
	return parent, n, attr
}

// parseStep reads Name or Name[2]. A position that cannot be read is 0.
func parseStep(step string) (name string, position int) {
	name, rest, indexed := strings.Cut(step, "[")
	if !indexed {
		return name, 1
	}
	if digits, closed := strings.CutSuffix(rest, "]"); closed {
		position, _ = strconv.Atoi(digits)
	}
	return name, position
}

func (b *Builder) childAt(parent *node, declared *element, position int, create bool) *node {
	for _, c := range parent.children {
		if c.name.Local == declared.name.Local && b.position(c) == position {
			return c
		}
	}
	if !create {
		return nil
	}
	child := parent.add(declared)
	if position > 1 {
		b.positions[child] = position
	}
	siblings := parent.children
	for i := slices.Index(siblings, child); i > 0 && siblings[i-1].name == child.name && b.position(siblings[i-1]) > position; i-- {
		siblings[i-1], siblings[i] = child, siblings[i-1]
	}
	return child
}

func (b *Builder) position(n *node) int { return max(b.positions[n], 1) }

func (b *Builder) report(code Code, path, format string, args ...any) {
	if len(b.problems) < maxProblems {
		b.problems = append(b.problems, Problem{Code: code, Element: path, Message: fmt.Sprintf(format, args...)})
	}
}

func childNames(t *dataType) string {
	if t.text != nil {
		return "the end of the path"
	}
	var names []string
	for _, e := range t.children {
		names = append(names, e.name.Local)
	}
	return either(names)
}

func withoutAttribute(attrs []xml.Attr, name string) []xml.Attr {
	return slices.DeleteFunc(attrs, func(a xml.Attr) bool { return a.Name.Local == name })
}

func forbiddenInXML(r rune) bool {
	return r < ' ' && !strings.ContainsRune(xmlSpace, r) || r == 0xFFFE || r == 0xFFFF
}
