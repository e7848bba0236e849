package match

import (
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// Keys returns sorted, distinct hashes. Two records that are duplicates under any
// Rules share at least one, so a store need compare only by these.
//
// Each joins two facts, because a street number, an outcode or a chain's telephone
// is common alone. Every rule in evidence.duplicate needs a key here.
func (p *Profile) Keys() []int64 {
	var keys []int64
	add := func(parts ...string) {
		h := fnv.New64a()
		h.Write([]byte(string(p.kind) + "|" + strings.Join(parts, "|")))
		keys = append(keys, int64(h.Sum64()))
	}
	if p.urn != "" {
		add("urn", p.urn)
	}
	contacts := p.contacts()
	for _, contact := range contacts {
		add("contact", contact, p.name.signature)
	}
	var sites []string
	if p.place.outcode != "" {
		sites = append(sites, p.place.outcode)
	}
	for _, d := range p.place.doors {
		for _, street := range d.stems() {
			add("street", street, p.name.signature)
			for _, number := range d.numbers {
				sites = append(sites, strconv.Itoa(number)+" "+street)
			}
			for _, contact := range contacts {
				add("street", street, contact)
			}
		}
		if d.numbers[0] >= rareNumber {
			for _, contact := range contacts {
				add("number", strconv.Itoa(d.numbers[0]), contact)
			}
		}
	}
	for _, word := range slices.Concat(p.name.stems(), p.owner.stems()) {
		for _, site := range sites {
			add("site", site, word)
		}
	}
	for _, contact := range contacts {
		for _, premises := range []string{p.place.postcode, p.place.uprn} {
			if premises != "" {
				add("premises", premises, contact)
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (p *Profile) contacts() []string {
	var contacts []string
	for _, phone := range p.phones {
		contacts = append(contacts, phone[len(phone)-localDigits:])
	}
	if p.email != "" {
		contacts = append(contacts, p.email)
	}
	return contacts
}
