package index

import (
	"slices"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/vocabulary"
)

// Key is something that a record has exact values of. Their case is ignored.
type Key uint8

// Subject includes the ancestors of each SubjectSent.
const (
	Subject Key = iota
	SubjectSent
	Flag
	Vacancies
	AccessChannel
	Language
	ReferralCriteria
	Source
	Kind
	// The keys from here on cannot be facets.
	AgeMin
	AgeMax
	// Town is each line of the address that could name one, as a gazetteer.Key.
	Town
	// Unplaced is the postcode, sector, outcode and towns of a record that has no position.
	Unplaced
	keyCount
)

// values holds every value that a key has had.
type values struct {
	numbers map[string]uint32
	all     []*value
}

type value struct {
	text, name string
	docs       roaring.Bitmap
}

// valueRef is a key in the top byte, and the number of one of its values below.
type valueRef uint32

func (r valueRef) key() Key       { return Key(r >> 24) }
func (r valueRef) number() uint32 { return uint32(r) & (1<<24 - 1) }

func (x *Index) value(ref valueRef) *value { return x.values[ref.key()].all[ref.number()] }

// having returns a bitmap that the caller must not change.
func (x *Index) having(key Key, text string) *roaring.Bitmap {
	if number, known := x.values[key].numbers[strings.ToLower(text)]; known {
		return &x.values[key].all[number].docs
	}
	return nothing
}

// Count is the number of records that have a value.
func (x *Index) Count(key Key, text string) int { return int(x.having(key, text).GetCardinality()) }

func (x *Index) addValue(n uint32, key Key, text, name string) {
	if text == "" {
		return
	}
	values, folded := &x.values[key], strings.ToLower(text)
	number, known := values.numbers[folded]
	if !known {
		number = uint32(len(values.all))
		values.numbers[folded], values.all = number, append(values.all, &value{text: text, name: name})
	}
	if values.all[number].docs.CheckedAdd(n) {
		x.docs[n].values = append(x.docs[n].values, valueRef(key)<<24|valueRef(number))
	}
}

func (x *Index) addValues(n uint32, e Entry) {
	s := e.Summary
	x.docs[n].values = make([]valueRef, 0, 24)
	add := func(key Key, text string) { x.addValue(n, key, text, "") }
	addTerms := func(key Key, terms []ispp.Term) {
		for _, term := range terms {
			x.addValue(n, key, term.ID, term.Name)
		}
	}
	addTerms(SubjectSent, s.Subjects)
	addTerms(AccessChannel, s.AccessChannels)
	addTerms(Language, s.Languages)
	addTerms(ReferralCriteria, s.ReferralCriteria)
	x.addLineages(n)
	for _, flag := range s.Flags {
		add(Flag, string(flag))
	}
	add(Vacancies, strconv.FormatBool(s.Vacancies))
	add(Source, e.Source)
	add(Kind, ResourceType(s.Kind))
	if s.AgeMin != nil {
		add(AgeMin, strconv.Itoa(*s.AgeMin))
	}
	if s.AgeMax != nil {
		add(AgeMax, strconv.Itoa(*s.AgeMax))
	}
	for i, line := range s.Address.Lines {
		if i > 0 && !strings.ContainsAny(line, "0123456789") {
			town := gazetteer.Key(line)
			if add(Town, town); !e.Position.Known() {
				add(Unplaced, town)
			}
		}
	}
	if !e.Position.Known() {
		for _, code := range gazetteer.Codes(s.Address) {
			add(Unplaced, code)
		}
	}
	x.fillFacetRow(n)
}

// ResourceType is the value of Kind, which is the original index's word for each.
func ResourceType(kind ispp.Kind) string {
	if kind == ispp.ECD {
		return "ServiceProvider"
	}
	return "Service"
}

func (x *Index) addLineages(n uint32) {
	for _, ref := range x.docs[n].values {
		if ref.key() == SubjectSent {
			sent := x.value(ref)
			for _, id := range x.vocabulary.Lineage(sent.text) {
				x.addValue(n, Subject, id, sent.name)
			}
		}
	}
}

// SetVocabulary files every record under its subjects' ancestors in a new vocabulary.
func (x *Index) SetVocabulary(v *vocabulary.Vocabulary) {
	x.vocabulary, x.values[Subject] = v, values{numbers: map[string]uint32{}}
	for n := range roaring.Values(x.live) {
		x.docs[n].values = slices.DeleteFunc(x.docs[n].values, func(ref valueRef) bool { return ref.key() == Subject })
		x.addLineages(n)
		x.fillFacetRow(n)
	}
}
