package cql

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits on a query.
const (
	MaxLength   = 4096 // bytes
	MaxDepth    = 16   // of brackets
	MaxClauses  = 64
	MaxSortKeys = 8
)

// Parse reads a query. Any error is a *Diagnostic.
func Parse(query string) (*Query, error) {
	if len(query) > MaxLength {
		return nil, overLimit(TooManyCharacters, MaxLength, "bytes")
	}
	// Neither PostgreSQL nor an XML reply could carry these.
	if !utf8.ValidString(query) || strings.ContainsFunc(query, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\r\n", r) }) {
		return nil, &Diagnostic{Number: SyntaxError, Message: "a query must be UTF-8 text with no control characters"}
	}
	tokens, err := lex(query)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	top := scope{index: ServerChoice, relation: Relation{Name: "="}}
	q := &Query{}
	if q.Root, err = p.query(&top); err != nil {
		return nil, err
	}
	if p.peek().keyword() == "sortby" {
		p.next()
		if q.Sort, err = p.sortKeys(top); err != nil {
			return nil, err
		}
	}
	switch t := p.peek(); {
	case t.is(")"):
		return nil, at(BadParentheses, t.position, "this bracket closes nothing")
	case t.kind != end:
		return nil, unexpected(t, "and, or, not or the end of the query")
	}
	return q, nil
}

type parser struct {
	tokens  []token
	clauses int
}

// scope is what a bracketed group inherits.
type scope struct {
	depth    int
	index    Index // with relation, what a bare term is compared to
	relation Relation
	prefixes []assignment
}

// assignment gives a prefix a context set. An empty prefix sets the default.
type assignment struct{ prefix, uri string }

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != end {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) expectString(what string) (string, error) {
	if t := p.peek(); !t.isString() {
		return "", unexpected(t, what)
	}
	return p.next().text, nil
}

func unexpected(t token, expected string) error {
	found := "the query ends"
	if t.kind != end {
		found = fmt.Sprintf("found %.40q", t.text)
	}
	return at(SyntaxError, t.position, "expected %s, but %s", expected, found)
}

// query reads prefix assignments, which it adds to s, and then clauses joined by operators.
func (p *parser) query(s *scope) (Node, error) {
	for p.peek().is(">") {
		p.next()
		a, err := p.assignment()
		if err != nil {
			return nil, err
		}
		s.prefixes = append(slices.Clip(s.prefixes), a)
	}
	left, err := p.clause(*s)
	for err == nil && p.peek().keyword() != "" && p.peek().keyword() != "sortby" {
		b := &Boolean{Op: Operator(p.next().keyword()), Left: left}
		if b.Modifiers, err = p.modifiers(); err == nil {
			b.Right, err = p.clause(*s)
		}
		left = b
	}
	return left, err
}

func (p *parser) assignment() (assignment, error) {
	first, err := p.expectString("a prefix or a context set")
	if err != nil || !p.peek().is("=") {
		return assignment{uri: first}, err
	}
	p.next()
	uri, err := p.expectString("a context set")
	return assignment{strings.ToLower(first), uri}, err
}

func (p *parser) clause(s scope) (Node, error) {
	if p.peek().is("(") {
		return p.group(s)
	}
	term, err := p.expectString("a search term")
	if err != nil {
		return nil, err
	}
	if t := p.peek(); t.isComparison() || t.isString() && t.keyword() == "" {
		s.index, s.relation = s.resolve(term), Relation{Name: relationName(p.next().text)}
		if s.relation.Modifiers, err = p.modifiers(); err != nil {
			return nil, err
		}
		if p.peek().is("(") {
			return p.group(s)
		}
		expected := "a search term"
		if !t.isComparison() {
			expected += " (put a phrase in quotes, or join its words with and)"
		}
		if term, err = p.expectString(expected); err != nil {
			return nil, err
		}
	}
	if p.clauses++; p.clauses > MaxClauses {
		return nil, overLimit(TooManyBooleans, MaxClauses-1, "boolean operators")
	}
	return &Clause{s.index, s.relation, Term(term)}, nil
}

func (p *parser) group(s scope) (Node, error) {
	open := p.next()
	if s.depth++; s.depth > MaxDepth {
		return nil, at(BadParentheses, open.position, "brackets may be nested at most %d deep", MaxDepth)
	}
	inner, err := p.query(&s)
	switch t := p.next(); {
	case err != nil:
		return nil, err
	case t.kind == end:
		return nil, at(BadParentheses, open.position, "this bracket is never closed")
	case !t.is(")"):
		return nil, unexpected(t, "and, or, not or a closing bracket")
	}
	return inner, nil
}

func (p *parser) modifiers() ([]Modifier, error) {
	var list []Modifier
	for p.peek().is("/") {
		p.next()
		name, err := p.expectString("a modifier")
		if err != nil {
			return nil, err
		}
		m := Modifier{Name: withoutPrefix(name, "cql", "sort")}
		if p.peek().isComparison() {
			m.Comparison = p.next().text
			if m.Value, err = p.expectString("the modifier's value"); err != nil {
				return nil, err
			}
		}
		list = append(list, m)
	}
	return list, nil
}

func (p *parser) sortKeys(s scope) ([]SortKey, error) {
	var keys []SortKey
	for keys == nil || p.peek().isString() {
		name, err := p.expectString("an index to sort by")
		if err != nil {
			return nil, err
		}
		modifiers, err := p.modifiers()
		if err != nil {
			return nil, err
		}
		if keys = append(keys, SortKey{s.resolve(name), modifiers}); len(keys) > MaxSortKeys {
			return nil, overLimit(TooManySortKeys, MaxSortKeys, "sort keys")
		}
	}
	return keys, nil
}

// splitName separates a context set's prefix from a name, and lowers both.
func splitName(text string) (prefix, name string) {
	text = strings.ToLower(text)
	if prefix, name, ok := strings.Cut(text, "."); ok && prefix != "" && !strings.ContainsFunc(prefix, notInPrefix) {
		return prefix, name
	}
	return "", text
}

func notInPrefix(r rune) bool { return r == '\\' || unicode.IsSpace(r) }

func withoutPrefix(text string, implied ...string) string {
	if prefix, name := splitName(text); slices.Contains(implied, prefix) && !strings.Contains(name, ".") {
		return name
	}
	return strings.ToLower(text)
}

func relationName(text string) string {
	switch name := withoutPrefix(text, "cql"); name {
	case "scr":
		return "="
	case "exact":
		return "=="
	default:
		return name
	}
}

var contextSets = map[string]string{
	"info:srw/cql-context-set/1/cql-v1.1": "cql",
	"info:srw/cql-context-set/1/cql-v1.2": "cql",
	"info:srw/cql-context-set/1/dc-v1.1":  "dc",
	"info:srw/cql-context-set/2/rec-1.1":  "rec",
}

func (s scope) resolve(text string) Index {
	var index Index
	index.Prefix, index.Name = splitName(text)
	for _, a := range slices.Backward(s.prefixes) {
		if a.prefix != index.Prefix {
			continue
		}
		if known, ok := contextSets[a.uri]; ok {
			index.Prefix = known
		} else {
			index.URI = a.uri
		}
		break
	}
	if index == (Index{Prefix: "srw", Name: ServerChoice.Name}) { // CQL 1.1 kept this older spelling
		return ServerChoice
	}
	return index
}
