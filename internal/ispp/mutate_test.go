package ispp

import (
	"encoding/xml"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// telling values tell each broad type from the others. They are tried everywhere.
var telling = []string{"", "1", "26", "word", "%zz", "2024-02-29", "2024-02-29T08:30:00", "08:30:00", " 1 ", strings.Repeat("x", 101)}

// edges lie on either side of the schemas' rules.
var edges = slices.Concat(strings.Split(`true|false|TRUE|0|yes|no|Yes|work|home| work|plain| plain|html|xhtml|bbcode|structuredtext|rest|wiki|`+
	`DC.Description| DC.Coverage |DC.Coverage|DCTERMS.Audience|CCD|CCN|CMR|HCR|cmr|EYR|CCR|VCR|telephone|fax|mobile|minicom|freephone|`+
	`Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday|monday|en|en-GB| en |en_GB|englishes|en-|A|AB|a|draft|1.0a|eng/cym|`+
	`25|-1|-0|+5|007|1.0|1e3|1 2|-|044|9999|10000|12345|123456|1234567|9999999|10000000|99999999|100000000|2147483647|2147483648|`+
	`-2147483648|-2147483649|999999999999|1000000000000|99999999999999999999|999999999999999999999|٣|0114 496-0000|(0114) 496|+44 114|`+
	`S2|EC1A|s2|S2 |ABC1|SR|S2 4AN|EC1A 1BB|S24AN|S2  4AN|s2 4an|S2 4AC|S2 4IA|S2 4KA|S2 4MA|S2 4OA|S2 4VA|S2 4ZZ|GIR 0AA| S2 4AN|`+
	`café|£5 €6|a`+"`"+`b|a/b|a_b|a#b|~!"@$&'()*+,-.:;<=>?|[\]{}^|a`+"\tb\nc|a\u00a0b| |"+
	`2023-02-29|1900-02-29|2000-02-29|2024-04-31|2024-13-01|2024-00-10|2024-1-1|0000-01-01|-0001-01-01|12024-01-01|02024-01-01|01/02/2024|`+
	`2024-01-01Z|2024-01-01+14:00|2024-01-01+14:01|2024-01-01-05:60| 2024-01-01 |2024-01-01T24:00:00|2024-01-01T24:00:01|2024-01-01T23:59:60|`+
	`2024-01-01T08:30|2024-01-01 08:30:00|2024-01-01T08:30:00.137Z|2024-01-01T08:30:00.|2024-01-01T08:30:00+01:00|2024-01-01T08:30:00+0100|`+
	`2023-02-29T00:00:00| 2024-01-01T08:30:00 |24:00:00|8:30:00|08:30|08:60:00| 12:30:00Z|12:30:00 |12:30:00.5-03:30|`+
	`https://example.org/a b?q=é#f|www.example.org|mailto:a@example.org|http://u:p@example.org:80/|http://example.org:x/|http://[::1]/|`+
	`http://example.org/[1]|http://example.org/?a[]=1|a#b#c|a#[1]|100%|%20|:a|1a:b|a:|//|///a|http://a@b@c|http://a b|?|../a:b|C:\files`, "|"),
	[]string{"a|b"}, lengths(5, 6, 20, 21, 30, 31, 35, 36, 80, 81, 90, 91, 100))

func lengths(sizes ...int) []string {
	var texts []string
	for _, n := range sizes {
		texts = append(texts, strings.Repeat("x", n), strings.Repeat("£", n))
	}
	return texts
}

// mutant is a record with one change.
type mutant struct {
	target, change string // the target is Parent/Child or Element/@attribute
	xml            []byte
	forXmllint     []byte
}

type mutator struct {
	*rand.Rand
	exhaustive bool
	mutants    []mutant
	tried      map[string]bool // targets, and the rules that have had every edge
	valid      map[*textRule][]string
}

// mutate changes each element and attribute that the declarations allow, in many
// ways, each time in a fresh random record.
func mutate(kind Kind, seed uint64, exhaustive bool) []mutant {
	m := mutator{Rand: rand.New(rand.NewPCG(seed, 0)), exhaustive: exhaustive, tried: map[string]bool{}, valid: map[*textRule][]string{}}
	for queue := [][]*element{{roots[kind]}}; len(queue) > 0; queue = queue[1:] {
		path, parent := queue[0], ""
		e := path[len(path)-1]
		if len(path) > 1 {
			parent = path[len(path)-2].name.Local
		}
		if target := parent + "/" + e.name.Local; m.first(fmt.Sprintf("%s %p", target, e)) {
			m.element(path, target)
			for _, child := range e.typ.children {
				queue = append(queue, append(slices.Clone(path), child))
			}
		}
	}
	return m.mutants
}

func (m *mutator) first(key string) bool {
	seen := m.tried[key]
	m.tried[key] = true
	return !seen
}

func (m *mutator) element(path []*element, target string) {
	e := path[len(path)-1]
	try := func(target, change string, apply func(parent, n *node)) {
		root := m.generate(path[0], path[1:])
		parent, n := &node{}, root
		for _, step := range path[1:] {
			parent, n = n, n.child(step.name.Local)
		}
		apply(parent, n)
		m.mutants = append(m.mutants, mutant{target, change, canonical(root), canonical(avoidLibxml2Fault(root))})
	}
	try(target, "unchanged", func(_, _ *node) {})
	try(target, "emptied", func(_, n *node) { n.children, n.text = nil, "" })
	try(target, "given a strange child", func(_, n *node) { n.children = append(n.children, &node{name: xml.Name{Local: "Strange"}}) })
	try(target, "given a strange attribute", func(_, n *node) { n.attrs = append(n.attrs, xml.Attr{Name: xml.Name{Local: "Strange"}}) })
	if len(path) > 1 {
		m.structure(func(change string, apply func(parent, n *node)) { try(target, change, apply) })
	}
	for _, name := range m.claims(e.typ) {
		try(target, "claims to be "+name.Local, func(_, n *node) { n.xsiType = name })
	}
	if e.typ.text == nil {
		try(target, "given text", func(_, n *node) { n.text = "stray" })
		try(target, "given white space", func(_, n *node) { n.text = " \n" })
	} else {
		for _, value := range m.values(e.typ.text) {
			try(target, fmt.Sprintf("set to %q", value), func(_, n *node) { n.text = value })
		}
	}
	for _, a := range e.typ.attrs {
		if target := e.name.Local + "/@" + a.name; m.first(fmt.Sprintf("%s %p", target, e.typ)) {
			try(target, "removed", func(_, n *node) { n.attrs = withoutAttribute(n.attrs, a.name) })
			for _, value := range m.values(a.text) {
				try(target, fmt.Sprintf("set to %q", value), func(_, n *node) {
					n.attrs = append(withoutAttribute(n.attrs, a.name), xml.Attr{Name: xml.Name{Local: a.name}, Value: value})
				})
			}
		}
	}
}

func (m *mutator) structure(try func(change string, apply func(parent, n *node))) {
	for _, count := range []int{0, 1, 2, 3, 4, 5, 6} {
		try(fmt.Sprintf("given %d times", count), func(parent, n *node) {
			at := slices.Index(parent.children, n)
			parent.children = slices.Replace(parent.children, at, at+len(parent.all(n.name.Local)), slices.Repeat([]*node{n}, count)...)
		})
	}
	try("moved", func(parent, n *node) {
		parent.remove(n)
		parent.children = slices.Insert(parent.children, m.IntN(len(parent.children)+1), n)
	})
	// These two show the order of neighbours, and which exclude each other.
	withSiblings := func(parent, n *node) {
		for _, sibling := range parent.typ.children {
			if parent.child(sibling.name.Local) == nil && (len(parent.typ.children) > 8 || m.IntN(4) > 0) {
				*parent.add(sibling) = *m.generate(sibling, nil)
			}
		}
	}
	try("among its siblings", withSiblings)
	try("swapped with the next", func(parent, n *node) {
		withSiblings(parent, n)
		if at := slices.Index(parent.children, n); at+1 < len(parent.children) {
			parent.children[at], parent.children[at+1] = parent.children[at+1], n
		}
	})
	try("in another namespace", func(_, n *node) {
		n.name.Space = map[bool]string{true: string(nsBS7666), false: string(nsAddress)}[n.name.Space == string(nsAddress)]
	})
}

// claims returns types for an xsi:type: the element's own, and others.
func (m *mutator) claims(declared *dataType) []xml.Name {
	names := slices.SortedFunc(maps.Keys(namedTypes), func(a, b xml.Name) int { return strings.Compare(a.Space+a.Local, b.Space+b.Local) })
	all, odd := m.first(fmt.Sprintf("claims %p", declared)), names[m.IntN(len(names))]
	return slices.DeleteFunc(names, func(name xml.Name) bool {
		return name != odd && !(all && namedTypes[name].derivesFrom(declared))
	})
}

func (m *mutator) values(rule *textRule) []string {
	if m.first(fmt.Sprintf("values %p", rule)) || m.exhaustive {
		return slices.Concat(telling, edges)
	}
	return telling
}

// generate makes a small valid element that holds the given line of descendants.
func (m *mutator) generate(e *element, through []*element) *node {
	n := &node{name: e.name, typ: e.typ}
	for _, a := range e.typ.attrs {
		if a.required || m.IntN(4) == 0 {
			n.attrs = append(n.attrs, xml.Attr{Name: xml.Name{Local: a.name}, Value: m.validText(a.text)})
		}
	}
	if e.typ.text != nil {
		n.text = m.validText(e.typ.text)
	} else {
		m.fill(n, e.typ.content, through)
	}
	return n
}

func (m *mutator) fill(n *node, p particle, through []*element) {
	wanted := func(e *element) bool { return len(through) > 0 && e.name == through[0].name }
	switch p := p.(type) {
	case sequence:
		for _, part := range p {
			m.fill(n, part, through)
		}
	case choice:
		branches := slices.DeleteFunc(slices.Clone(p), func(b particle) bool { return !slices.ContainsFunc(b.elements(), wanted) })
		if len(branches) == 0 {
			branches = p
		}
		m.fill(n, branches[m.IntN(len(branches))], through)
	case *element:
		count, rest := p.min, []*element(nil)
		if wanted(p) {
			count, rest = max(count, 1), through[1:]
		} else if m.IntN(25) == 0 {
			count = max(count, 1)
		}
		for range count {
			n.children = append(n.children, m.generate(p, rest))
		}
	}
}

func (m *mutator) validText(rule *textRule) string {
	if m.valid[rule] == nil {
		m.valid[rule] = slices.DeleteFunc(slices.Concat(telling, edges), func(s string) bool { return s == "" || s != collapse(s) || !rule.valid(s) })
	}
	return m.valid[rule][m.IntN(len(m.valid[rule]))]
}

// avoidLibxml2Fault trims the dates, times and fixed-size numbers that libxml2
// 2.9 wrongly refuses when padded. XML Schema says to trim them first.
func avoidLibxml2Fault(root *node) *node {
	root = root.clone()
	root.walk(func(n *node) {
		if slices.ContainsFunc([]*dataType{xsDateTime, xsDate, xsTime, xsInt, gridMetres}, n.typ.derivesFrom) {
			n.text = collapse(n.text)
		}
	})
	return root
}
