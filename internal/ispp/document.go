// Package ispp reads, validates and builds ISPP's two kinds of record: childcare
// (ECD) and family services (FSD). It uses no database and no network.
package ispp

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"sync"
)

// Kind is one of the two kinds of record.
type Kind string

const (
	ECD Kind = "ECD" // Enhanced Childcare Directory: a ProviderDescription
	FSD Kind = "FSD" // Family Services Directory: a ServiceDescription
)

// Namespace returns the XML namespace of the kind's root element.
func (k Kind) Namespace() string { return roots[k].name.Space }

var roots = map[Kind]*element{ECD: providerDescription(), FSD: serviceDescription()}

// The limits on input. Real records are under 10 KB and under 10 elements deep.
const (
	MaxBytes           = 1 << 20 // of a record, as sent and in canonical form
	MaxEnvelopeBytes   = 4 << 20 // of a SOAP request, in which the record is escaped
	MaxIdentifierBytes = 1000
	maxDepth           = 32
	maxElements        = 20000
	maxAttributes      = 64 // on one element, namespace declarations included
)

// Document is a valid record. It never changes, so goroutines may share it.
type Document struct {
	kind   Kind
	root   *node
	xml    []byte
	public func() *Document
}

// Parse reads and validates a record in UTF-8, in UTF-16, or in the encoding that
// it declares. Any error is an *Invalid.
func Parse(data []byte) (*Document, error) {
	root, err := readBytes(data, MaxBytes)
	if err != nil {
		return nil, err
	}
	return accept(root)
}

// ParseText is Parse for a record that is already text, as in a SOAP request.
// Its encoding declaration describes bytes that are gone, and is ignored.
func ParseText(doc string) (*Document, error) {
	if len(doc) > MaxBytes {
		return nil, tooLarge(MaxBytes)
	}
	root, err := readTree(strings.NewReader(strings.TrimPrefix(doc, "\ufeff")), alreadyDecoded)
	if err != nil {
		return nil, err
	}
	return accept(root)
}

// accept validates a tree, which then belongs to the document.
func accept(root *node) (*Document, error) {
	for kind, declared := range roots {
		if root.name != declared.name {
			continue
		}
		if err := validate(root, declared.typ); err != nil {
			return nil, err
		}
		d := newDocument(kind, root)
		if len(d.xml) > MaxBytes {
			return nil, tooLarge(MaxBytes)
		}
		return d, nil
	}
	return nil, refuse(UnknownRoot, root.line, root.name.Local,
		"expected ProviderDescription in namespace %s or ServiceDescription in namespace %s, but found %s",
		nsECD, nsFSD, qualified(root.name))
}

func newDocument(kind Kind, root *node) *Document {
	d := &Document{kind: kind, root: root, xml: canonical(root)}
	d.public = sync.OnceValue(d.withhold)
	return d
}

// Kind says whether the record is an ECD or an FSD.
func (d *Document) Kind() Kind { return d.kind }

// Identifier returns the root's own DC.Identifier, trimmed. It is never empty.
func (d *Document) Identifier() string { return d.root.child("DC.Identifier").value() }

// XML returns the canonical form: UTF-8 with no XML declaration, declaring its
// own namespaces, so that it can be embedded as it is. Callers must not modify it.
func (d *Document) XML() []byte { return d.xml }

// Checksum returns the SHA-256 of the canonical form, in hexadecimal.
func (d *Document) Checksum() string {
	sum := sha256.Sum256(d.xml)
	return hex.EncodeToString(sum[:])
}
