package index

import (
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/words"
)

// Field is a part of a record's text.
type Field int

// Anywhere is every field, and also the text that has none of its own.
const (
	Title Field = iota
	// Tags are its keywords, its subjects' names and the like.
	Tags
	Description
	Eligibility
	Anywhere
	fieldCount
)

func fieldsOf(s *ispp.Summary) [fieldCount][]string {
	tags := append([]string{s.ProviderName, s.ChildcareType}, s.Keywords...)
	for _, subject := range s.Subjects {
		tags = append(tags, subject.Name)
	}
	return [fieldCount][]string{
		Title: {s.Title}, Tags: tags, Description: {s.Description}, Eligibility: {s.Eligibility},
		Anywhere: slices.Concat(s.Text, s.Address.Lines, []string{s.OtherInformation, s.Address.Postcode, s.Address.Outcode, s.OfstedURN}),
	}
}

// stemID numbers a stem. Zero is a gap, which no phrase crosses.
type stemID uint32

// MinPrefix is the fewest bytes that may come before a trailing *.
const MinPrefix = 2

// text is the index of words.
type text struct {
	// postings holds, for each stem and field, the records that have it there. An unused one is nil.
	postings [][fieldCount]*roaring.Bitmap
	stems    map[string]stemID
	// spellings saves stemming a word twice, and byStart lists its keys for prefixes.
	spellings map[string]stemID
	byStart   map[string][]string

	word    []byte
	scratch []stemID
}

func newText() text {
	return text{
		postings: make([][fieldCount]*roaring.Bitmap, 1),
		stems:    map[string]stemID{}, spellings: map[string]stemID{}, byStart: map[string][]string{},
	}
}

func (t *text) add(n uint32, d *doc, summary *ispp.Summary) {
	t.scratch = t.scratch[:0]
	for field, values := range fieldsOf(summary) {
		for _, value := range values {
			t.word = words.Each(value, t.word, func(word []byte) {
				id := t.learn(word)
				t.scratch = append(t.scratch, id)
				t.post(id, Field(field), n)
			})
			if last := len(t.scratch) - 1; last >= 0 && t.scratch[last] != 0 {
				t.scratch = append(t.scratch, 0)
			}
		}
		d.fieldEnds[field] = uint32(len(t.scratch))
	}
	d.words = slices.Clone(t.scratch)
}

func (t *text) post(id stemID, field Field, n uint32) {
	docs := &t.postings[id][field]
	if *docs == nil {
		*docs = roaring.New()
	}
	(*docs).Add(n)
	if field != Anywhere {
		t.post(id, Anywhere, n)
	}
}

func (t *text) remove(n uint32, d *doc) {
	for field := range fieldCount {
		for _, id := range d.field(field) {
			if id != 0 {
				t.postings[id][field].Remove(n)
			}
		}
	}
}

func (d *doc) field(field Field) []stemID {
	switch field {
	case Title:
		return d.words[:d.fieldEnds[Title]]
	case Anywhere:
		return d.words
	}
	return d.words[d.fieldEnds[field-1]:d.fieldEnds[field]]
}

func (t *text) learn(word []byte) stemID {
	if id, known := t.spellings[string(word)]; known {
		return id
	}
	spelling := string(word)
	stem := words.Stem(spelling)
	id, known := t.stems[stem]
	if !known {
		id = stemID(len(t.postings))
		t.postings, t.stems[stem] = append(t.postings, [fieldCount]*roaring.Bitmap{}), id
	}
	t.spellings[spelling] = id
	if len(spelling) >= MinPrefix {
		t.byStart[spelling[:MinPrefix]] = append(t.byStart[spelling[:MinPrefix]], spelling)
	}
	return id
}

// find returns a word's stem, or zero if no record has had it.
func (t *text) find(word string) stemID {
	if id, known := t.spellings[word]; known {
		return id
	}
	return t.stems[words.Stem(word)]
}

var nothing = roaring.New()

// docs returns a bitmap that the caller must not change.
func (t *text) docs(id stemID, field Field) *roaring.Bitmap {
	if docs := t.postings[id][field]; docs != nil {
		return docs
	}
	return nothing
}

// starting returns the records with a word that starts with the prefix, or with another form of such a word.
func (t *text) starting(prefix string, field Field) *roaring.Bitmap {
	var all []*roaring.Bitmap
	for _, spelling := range t.byStart[prefix[:min(len(prefix), MinPrefix)]] {
		if strings.HasPrefix(spelling, prefix) {
			all = append(all, t.docs(t.spellings[spelling], field))
		}
	}
	return roaring.FastOr(all...)
}

func hasPhrase(text, phrase []stemID) bool {
	for i := 0; i+len(phrase) <= len(text); i++ {
		if text[i] == phrase[0] && slices.Equal(text[i:i+len(phrase)], phrase) {
			return true
		}
	}
	return false
}
