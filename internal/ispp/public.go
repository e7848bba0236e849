package ispp

import (
	"encoding/xml"
	"regexp"
	"slices"
)

// Withheld reports whether the provider has refused to have their address shown.
// Only an ECD can say so.
func (d *Document) Withheld() bool {
	return d.kind == ECD && !isTrue(d.root.child("ProviderDetails", "ConsentVisibleAddress").value())
}

// Public returns the record as anyone may see it, which is d itself unless the
// address is withheld. Then each address gives way to its outcode, and whatever
// else would locate it is taken out. The result is a valid record, but its
// identifier differs from d's if that spelt out the address.
func (d *Document) Public() *Document { return d.public() }

func (d *Document) withhold() *Document {
	if !d.Withheld() {
		return d
	}
	root := d.root.clone()
	details := root.child("ProviderDetails")
	r := newRedactor(root.child("DC.Title").value(), details.child("ProviderName").value())
	for _, contact := range slices.Concat(details.all("SettingDetails"), details.all("ContactDetails")) {
		if address := contact.child("PostalAddress"); address != nil {
			r.learn(address)
			contact.remove(address)
			if outcode := readAddress(address).Outcode; outcode != "" && contact.child("PostcodeOutcode") == nil {
				contact.add(contact.typ.child("PostcodeOutcode")).text = outcode
			}
		}
		r.outcodes = append(r.outcodes, values(contact.all("PostcodeOutcode"))...)
	}
	// Markup can hide an address in too many ways, such as an embedded map, and
	// it only restates the plain description.
	if description := root.child("Description"); description != nil {
		description.children = description.children[:1]
	}
	r.element(root)
	return newDocument(d.kind, root)
}

// allOrNothing lists the optional elements that are of no use with a piece cut out.
var allOrNothing = []string{"WebsiteAddress", "EmailAddress", "CISID"}

// serialNumber is an identifier such as HC000123, which only looks like a grid reference.
var serialNumber = regexp.MustCompile(`^[A-Z]{2}\d+$`)

// element redacts n and everything in it, and reports whether anything changed.
func (r *redactor) element(n *node) (changed bool) {
	redact := func(name, text string, rule *textRule) string {
		redacted := r.redact(text, name == "OfstedURN" || name == "RegistrationId" || name == "LinkedRegistration" ||
			name == "DC.Identifier" && serialNumber.MatchString(text))
		if redacted == text {
			return text
		}
		changed = true
		if !rule.valid(redacted) || name == "DC.Identifier" && len(redacted) > MaxIdentifierBytes {
			return withheldMark
		}
		return redacted
	}
	n.attrs = slices.DeleteFunc(n.attrs, func(a xml.Attr) bool {
		return n.typ.attribute(a.Name.Local).text == xsAnyURI.text && r.redact(a.Value, false) != a.Value
	})
	for i, a := range n.attrs {
		if rule := n.typ.attribute(a.Name.Local).text; rule.valid(withheldMark) {
			n.attrs[i].Value = redact(a.Name.Local, a.Value, rule)
		}
	}
	// Dates, codes and telephone numbers cannot hold the mark, nor an address.
	if rule := n.typ.text; rule != nil && (rule.valid(withheldMark) || n.name.Local == "CISID") {
		n.text = redact(n.name.Local, n.text, rule)
	}
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		// A claimed type could keep free text from the test above by refusing the mark.
		if declared := n.typ.child(child.name.Local).typ; child.typ != declared && len(child.attrs) == 0 {
			child.typ, child.xsiType = declared, xml.Name{}
		}
		childChanged := r.element(child)
		changed = changed || childChanged
		return childChanged && slices.Contains(allOrNothing, child.name.Local)
	})
	return changed
}
