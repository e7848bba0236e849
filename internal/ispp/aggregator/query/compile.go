// Package query gives CQL its meaning here: it turns a parsed query into one for the index.
package query

import (
	"fmt"
	"slices"

	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
	"github.com/lodge/lodge/internal/ispp/cql"
)

// Limits on the work that one query can ask for, beyond the parser's on its size.
const (
	MaxWords = 64
	// MaxScans counts phrases, prefixes and places, each of which may read every record.
	MaxScans = 12
)

// Compiler compiles one query.
type Compiler struct {
	// Miles is the radius of every place.
	Miles      float64
	Vocabulary *vocabulary.Vocabulary
	// Nationwide lists the sources whose records every place includes.
	Nationwide []string
	// SourceNamed returns the code of a source that may have been given by its title.
	SourceNamed func(name string) string
	// Locate returns the zero Place for a name that it does not know.
	Locate func(name string) (Place, error)

	place        Place
	negated      bool
	words, scans int
}

// Compile also returns the first place that the query looks for. Its errors are a *cql.Diagnostic, or Locate's.
func (c *Compiler) Compile(node cql.Node) (index.Query, Place, error) {
	q, err := c.node(node)
	if q == nil {
		q = index.Or{}
	}
	return q, c.place, err
}

// node returns nil for a part that says nothing, such as the "&" of "mums" and "&" and "tots".
func (c *Compiler) node(node cql.Node) (index.Query, error) {
	if clause, ok := node.(*cql.Clause); ok {
		return c.clause(clause)
	}
	b := node.(*cql.Boolean)
	switch {
	case b.Op == cql.Prox:
		return nil, cql.Diagnose(cql.UnsupportedProximity, "prox", "Proximity is not supported. For a phrase, use adj.")
	case len(b.Modifiers) > 0:
		return nil, cql.Diagnose(cql.UnsupportedBooleanModifier, b.Modifiers[0].Name, "Boolean operators take no modifiers.")
	}
	left, err := c.node(b.Left)
	if err != nil {
		return nil, err
	}
	outer := c.negated
	c.negated = outer != (b.Op == cql.Not)
	right, err := c.node(b.Right)
	c.negated = outer

	switch {
	case err != nil:
		return nil, err
	case right == nil || left == nil && b.Op == cql.Not:
		return left, nil
	case left == nil:
		return right, nil
	case b.Op == cql.Or:
		return index.Or{left, right}, nil
	case b.Op == cql.Not:
		right = index.Not{Query: right}
	}
	// One flat list lets the index choose the order.
	if all, ok := left.(index.And); ok {
		return append(all, right), nil
	}
	return index.And{left, right}, nil
}

// harmless are the relation modifiers that ask for what is done anyway.
var harmless = []string{"stem", "relevant", "word", "ignorecase", "ignoreaccents", "masked"}

func (c *Compiler) clause(clause *cql.Clause) (index.Query, error) {
	if clause.Index.URI != "" {
		return nil, cql.Diagnose(cql.UnsupportedContextSet, clause.Index.URI, "That context set is not supported. The explain operation lists those that are.")
	}
	found := Find(clause.Index.String())
	if found == nil {
		return nil, cql.Diagnose(cql.UnsupportedIndex, clause.Index.String(), "There is no index called %s. The explain operation lists those there are.", clause.Index)
	}
	if !slices.Contains(found.Relations, clause.Relation.Name) {
		return nil, cql.Diagnose(cql.UnsupportedRelation, clause.Relation.Name, "The index %s takes the relations %v.", found.Name, found.Relations)
	}
	for _, modifier := range clause.Relation.Modifiers {
		if !slices.Contains(harmless, modifier.Name) {
			return nil, cql.Diagnose(cql.UnsupportedRelationModifier, modifier.Name, "The relation modifier %s is not supported.", modifier.Name)
		}
	}
	if len(clause.Term.Words()) == 0 {
		return nil, cql.Diagnose(cql.EmptyTerm, found.Name, "The query has an empty term. To match every record, use *.")
	}
	q, err := found.compile(c, clause.Relation.Name, clause.Term)
	if err == nil {
		err = c.checkLimits()
	}
	return q, err
}

func (c *Compiler) checkLimits() error {
	switch {
	case c.words > MaxWords:
		return cql.Diagnose(cql.TooManyBooleans, fmt.Sprint(MaxWords), "A query may have at most %d words and values.", MaxWords)
	case c.scans > MaxScans:
		return cql.Diagnose(cql.TooManyBooleans, fmt.Sprint(MaxScans), "A query may have at most %d phrases, places and words ending in *.", MaxScans)
	}
	return nil
}
