package index

import (
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2"
)

// A Query selects records.
type Query interface {
	// match returns those within a set that the query selects. Neither set may be changed afterwards.
	match(x *Index, within *roaring.Bitmap) *roaring.Bitmap
}

// And selects what all its parts do. With none, that is everything.
type And []Query

func (q And) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	// A part that reads each record goes last, when the others have left fewest.
	for _, slow := range []bool{false, true} {
		for _, part := range q {
			if isSlow(part) == slow {
				within = part.match(x, within)
			}
		}
	}
	return within
}

func isSlow(q Query) bool {
	switch q := q.(type) {
	case Phrase:
		return true
	case And:
		return slices.ContainsFunc(q, isSlow)
	case Or:
		return slices.ContainsFunc(q, isSlow)
	case Not:
		return isSlow(q.Query)
	}
	return false
}

// Or selects what any of its parts does. With none, that is nothing.
type Or []Query

func (q Or) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	found := nothing
	for _, part := range q {
		if docs := part.match(x, within); found.IsEmpty() {
			found = docs
		} else if !docs.IsEmpty() {
			found = roaring.Or(found, docs)
		}
	}
	return found
}

// Not selects what its query does not.
type Not struct{ Query }

func (q Not) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	return roaring.AndNot(within, q.Query.match(x, within))
}

// Word selects records with any form of a word, given as words.Split gives it.
type Word struct {
	Field Field
	Text  string
}

func (q Word) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	return roaring.And(within, x.text.docs(x.text.find(q.Text), q.Field))
}

// Prefix selects records with a word that starts with at least MinPrefix bytes.
type Prefix Word

func (q Prefix) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	return roaring.And(within, x.text.starting(q.Text, q.Field))
}

// Phrase selects records with one or more words side by side, in any of their forms.
type Phrase struct {
	Field Field
	Words []string
}

func (q Phrase) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	stems := make([]stemID, len(q.Words))
	for i, word := range q.Words {
		stems[i] = x.text.find(word)
		within = roaring.And(within, x.text.docs(stems[i], q.Field))
	}
	if len(stems) == 1 {
		return within
	}
	return filter(within, func(n uint32) bool { return hasPhrase(x.docs[n].field(q.Field), stems) })
}

// Has selects records with a value.
type Has struct {
	Key   Key
	Value string
}

func (q Has) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	return roaring.And(within, x.having(q.Key, q.Value))
}

// Between selects records with a whole number from Min to Max.
type Between struct {
	Key      Key
	Min, Max int
}

func (q Between) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	var all []*roaring.Bitmap
	for _, v := range x.values[q.Key].all {
		if n, err := strconv.Atoi(v.text); err == nil && q.Min <= n && n <= q.Max {
			all = append(all, &v.docs)
		}
	}
	return roaring.And(within, roaring.FastOr(all...))
}

// ID selects one record.
type ID string

func (q ID) match(x *Index, within *roaring.Bitmap) *roaring.Bitmap {
	if n, known := x.numbers[string(q)]; known && within.Contains(n) {
		return roaring.BitmapOf(n)
	}
	return nothing
}
