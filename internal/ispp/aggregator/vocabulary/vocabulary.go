// Package vocabulary holds ISPP's controlled lists, and the tree of subjects.
package vocabulary

import (
	"slices"
	"strings"
)

// List is a controlled list, by its number in the terminology calls.
type List int

// The lists that can be searched. Those from 1 to LastList exist.
const (
	Channels         List = 5
	ReferralCriteria List = 8
	Languages        List = 10
	Subjects         List = 11
	LastList              = Subjects
)

// Term is an item of a list.
type Term struct {
	// InternalID is unique across all lists.
	InternalID int
	List       List
	ID, Name   string
	Top        bool
	// Active is false for a term that is no longer offered, though records may still have it.
	Active bool
	// Broader holds the IDs of its parents.
	Broader []string
	// Preferred, in a synonym, is the ID of the term to use.
	Preferred string
}

type key struct {
	list List
	id   string
}

func keyOf(list List, id string) key { return key{list, strings.ToLower(id)} }

// Vocabulary is every list. It does not change once made.
type Vocabulary struct {
	terms      map[key]*Term
	byInternal map[int]*Term
	top        map[List][]*Term
	children   map[key][]*Term
	lineages   map[key][]string
}

// New arranges terms. Lists of them keep the order given.
func New(terms []Term) *Vocabulary {
	v := &Vocabulary{
		terms: map[key]*Term{}, byInternal: map[int]*Term{}, top: map[List][]*Term{},
		children: map[key][]*Term{}, lineages: map[key][]string{},
	}
	for i := range terms {
		t := &terms[i]
		v.terms[keyOf(t.List, t.ID)], v.byInternal[t.InternalID] = t, t
		if !t.Active || t.Preferred != "" {
			continue
		}
		if t.Top {
			v.top[t.List] = append(v.top[t.List], t)
		}
		for _, parent := range t.Broader {
			v.children[keyOf(t.List, parent)] = append(v.children[keyOf(t.List, parent)], t)
		}
	}
	for k, t := range v.terms {
		v.lineages[k] = v.climb(t, nil)
	}
	return v
}

// climb adds a term and all above it to those seen, which also ends any loop.
func (v *Vocabulary) climb(t *Term, seen []string) []string {
	if t == nil || slices.Contains(seen, t.ID) {
		return seen
	}
	seen = append(seen, t.ID)
	for _, above := range append([]string{t.Preferred}, t.Broader...) {
		seen = v.climb(v.Term(t.List, above), seen)
	}
	return seen
}

// Term returns a list's term, or nil.
func (v *Vocabulary) Term(list List, id string) *Term { return v.terms[keyOf(list, id)] }

// ByInternalID returns a term of any list, or nil.
func (v *Vocabulary) ByInternalID(id int) *Term { return v.byInternal[id] }

// Top returns a list's active headings.
func (v *Vocabulary) Top(list List) []*Term { return v.top[list] }

// Children returns the active terms directly under one, without synonyms.
func (v *Vocabulary) Children(t *Term) []*Term { return v.children[keyOf(t.List, t.ID)] }

// Lineage returns the IDs that a record with this subject is found under: its own, its preferred
// term's and all their ancestors'. The caller must not change them.
func (v *Vocabulary) Lineage(subject string) []string {
	if lineage, known := v.lineages[keyOf(Subjects, subject)]; known {
		return lineage
	}
	return []string{subject}
}

// Preferred returns the ID to search for: that of the term to use, if this one is a synonym.
func (v *Vocabulary) Preferred(subject string) string {
	if t := v.Term(Subjects, subject); t != nil && t.Preferred != "" {
		return t.Preferred
	}
	return subject
}
