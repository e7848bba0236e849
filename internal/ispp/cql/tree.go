// Package cql parses the Contextual Query Language, versions 1.1 and 1.2, as SRU
// uses it. It knows no indexes: what a query means is for the caller to decide.
//
// It also accepts two habits of ISPP's web templates: an index applied to a
// bracketed group, and a geostr value with no closing quote.
package cql

import "strings"

// Query is a parsed query. Prefix assignments have been applied, and leave no nodes.
type Query struct {
	Root Node
	Sort []SortKey
}

// Node is a *Clause or a *Boolean. Its String is CQL that parses to an equal tree.
type Node interface {
	String() string
	isNode()
}

// Operator joins two nodes.
type Operator string

const (
	And  Operator = "and"
	Or   Operator = "or"
	Not  Operator = "not" // binary: Left and not Right
	Prox Operator = "prox"
)

// Boolean joins two nodes. All operators have equal precedence, and group from the left.
type Boolean struct {
	Op          Operator
	Modifiers   []Modifier
	Left, Right Node
}

// Clause is one test. A bare term has the index ServerChoice and the relation "=".
type Clause struct {
	Index    Index
	Relation Relation
	Term     Term
}

// Index names what is searched or sorted on, in lower case.
type Index struct {
	Prefix string // cql, dc or rec if it was assigned one of those context sets; may be empty
	Name   string
	URI    string // set only when the query assigned it some other context set
}

// ServerChoice is the index of a bare term.
var ServerChoice = Index{Prefix: "cql", Name: "serverchoice"}

// Relation is a symbol (=, ==, <>, <, >, <=, >=) or a name in lower case without
// "cql.", such as adj. CQL 1.1's scr and exact are given as = and ==.
type Relation struct {
	Name      string
	Modifiers []Modifier
}

// Modifier qualifies a relation, an operator or a sort key.
type Modifier struct {
	Name              string // in lower case, without "cql." or "sort."
	Comparison, Value string // both empty for a bare name
}

// SortKey is one key of a sortBy.
type SortKey struct {
	Index     Index
	Modifiers []Modifier
}

func (*Clause) isNode()  {}
func (*Boolean) isNode() {}

func (i Index) String() string {
	if i.Prefix == "" {
		return i.Name
	}
	return i.Prefix + "." + i.Name
}

func (c *Clause) String() string {
	relation := c.Relation.Name
	if !isComparison(relation) {
		relation = quoteName(relation)
	}
	clause := quoteName(c.Index.String()) + " " + relation + modifierText(c.Relation.Modifiers) + ` "` + string(c.Term) + `"`
	switch {
	case c.Index.URI == "":
		return clause
	case c.Index.Prefix == "":
		return `(> "` + c.Index.URI + `" ` + clause + ")"
	}
	return "(> " + quoteName(c.Index.Prefix) + ` = "` + c.Index.URI + `" ` + clause + ")"
}

func (b *Boolean) String() string {
	right := b.Right.String()
	if _, nested := b.Right.(*Boolean); nested {
		right = "(" + right + ")"
	}
	return b.Left.String() + " " + string(b.Op) + modifierText(b.Modifiers) + " " + right
}

func (q *Query) String() string {
	text := q.Root.String()
	for i, key := range q.Sort {
		if i == 0 {
			text += " sortBy"
		}
		text += " " + quoteName(key.Index.String()) + modifierText(key.Modifiers)
	}
	return text
}

func modifierText(modifiers []Modifier) string {
	var b strings.Builder
	for _, m := range modifiers {
		b.WriteString("/" + quoteName(m.Name))
		if m.Comparison != "" {
			b.WriteString(m.Comparison + `"` + m.Value + `"`)
		}
	}
	return b.String()
}

func quoteName(name string) string {
	if name == "" || strings.ContainsFunc(name, endsWord) || isKeyword(name) {
		return `"` + name + `"`
	}
	return name
}
