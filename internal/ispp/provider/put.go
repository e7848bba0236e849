package provider

import (
	"fmt"
	"path"
	"strings"

	"github.com/lodge/lodge/internal/ispp"
)

// The ways in which a field's value is placed in a document.

// together is for a field that is placed along with others, or not at all.
func together(*draft, string, string) {}

// with adds an attribute that the field's own element requires.
func with(attribute, value string) func(*draft, string, string) {
	return func(d *draft, at, text string) {
		d.put(at, text)
		d.put(at+attribute, value)
	}
}

// within adds an attribute that the element around it requires.
func within(attribute, value string) func(*draft, string, string) {
	return func(d *draft, at, text string) {
		d.put(at, text)
		d.put(path.Dir(at)+"/"+attribute, value)
	}
}

func putDate(d *draft, at, date string) { d.put(at, date+"T00:00:00") }

func putContactName(d *draft, at, name string) {
	if d.put(at, name); d.kind == ispp.FSD {
		d.put(path.Dir(at)+"/ContactDetails", "")
	}
}

func putTelephone(d *draft, at, telephone string) {
	number, extension, _ := strings.Cut(telephone, extensionMark)
	if d.put(at, number); extension != "" {
		d.put(path.Dir(at)+"/TelExtensionNumber", extension)
	}
	if d.kind == ispp.FSD {
		d.put(path.Dir(at)+"/@Type", "telephone")
	}
}

// putPickups takes a list of schools, or a plain yes or no.
func putPickups(d *draft, at, schools string) {
	offered, err := tidyYesOrNo(schools)
	switch {
	case strings.EqualFold(schools, "none"), strings.EqualFold(schools, "n/a"):
		offered = no
	case err != nil:
		offered = yes
		d.put(at, schools)
	}
	d.put(path.Dir(at)+"/@HasProvision", offered)
}

func putList(d *draft, at, list string) {
	for i, item := range items(list) {
		d.put(fmt.Sprintf("%s[%d]", at, i+1), item)
	}
}

func putTerms(listName string) func(*draft, string, string) {
	return func(d *draft, at, list string) {
		for i, term := range items(list) {
			id, name, _ := strings.Cut(term, ": ")
			d.putTerm(fmt.Sprintf("%s[%d]", at, i+1), listName, id, name)
		}
	}
}

func (d *draft) putTerm(at, listName, id, name string) {
	d.put(at, name)
	d.put(at+"/@Id", id)
	d.put(at+"/@ItemName", name)
	d.put(at+"/@ListName", listName)
}
