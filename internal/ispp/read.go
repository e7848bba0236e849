package ispp

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	nsXML = "http://www.w3.org/XML/1998/namespace"
	nsXSI = "http://www.w3.org/2001/XMLSchema-instance"
)

// treeReader builds nodes from raw tokens. It resolves prefixes itself, because
// encoding/xml lets an undeclared one through and cannot resolve an xsi:type.
type treeReader struct {
	root     *node
	open     []openElement
	bindings []binding
	elements int
	declared bool
}

type openElement struct {
	*node
	tag      xml.Name // as written, with its prefix
	content  []byte
	bindings int // how many were in force outside it
}

type binding struct{ prefix, namespace string }

func readTree(input io.Reader, charset charsetReader) (*node, error) {
	decoder := xml.NewDecoder(input)
	decoder.CharsetReader = charset
	r := treeReader{bindings: []binding{{"", ""}, {"xml", nsXML}}}
	for {
		line, _ := decoder.InputPos()
		token, err := decoder.RawToken()
		switch t := token.(type) {
		case xml.StartElement:
			err = r.start(t, line)
		case xml.EndElement:
			err = r.end(t, line)
		case xml.CharData:
			err = r.text(t, line)
		case xml.Directive:
			err = refuse(DoctypeForbidden, line, "", "a DOCTYPE or entity declaration is not accepted; remove it")
		case xml.ProcInst:
			if t.Target == "xml" {
				err = r.declaration(line)
			}
		case nil:
			return r.finish(err, line)
		}
		if err != nil {
			return nil, err
		}
	}
}

// declaration refuses all but the first, as each would change the encoding.
func (r *treeReader) declaration(line int) error {
	if r.declared || r.root != nil {
		return r.malformed(line, "an XML declaration may come only at the start; send one record at a time")
	}
	r.declared = true
	return nil
}

func (r *treeReader) start(t xml.StartElement, line int) error {
	r.elements++
	switch {
	case r.root != nil && len(r.open) == 0:
		return r.malformed(line, "found a second root element; send one record at a time")
	case len(r.open) == maxDepth:
		return refuse(TooDeep, line, t.Name.Local, "expected elements nested at most %d deep", maxDepth)
	case r.elements > maxElements:
		return refuse(TooLarge, line, t.Name.Local, "expected at most %d elements", maxElements)
	case len(t.Attr) > maxAttributes:
		return refuse(TooLarge, line, t.Name.Local, "expected at most %d attributes", maxAttributes)
	}
	n := &node{line: line}
	if r.root == nil {
		r.root = n
	} else {
		parent := r.open[len(r.open)-1]
		parent.children = append(parent.children, n)
	}
	r.open = append(r.open, openElement{node: n, tag: t.Name, bindings: len(r.bindings)})
	for i, a := range t.Attr {
		if slices.ContainsFunc(t.Attr[:i], func(b xml.Attr) bool { return b.Name == a.Name }) {
			return r.malformed(line, "the attribute "+clip(a.Name.Local)+" is given twice")
		}
		if prefix, ok := declaredPrefix(a.Name); ok {
			r.bindings = append(r.bindings, binding{prefix, a.Value})
		}
	}
	var err error
	if n.name, err = r.resolve(t.Name, line); err != nil {
		return err
	}
	for _, a := range t.Attr {
		if err := r.attribute(n, a); err != nil {
			return err
		}
	}
	return nil
}

func declaredPrefix(attr xml.Name) (string, bool) {
	if attr.Space == "xmlns" {
		return attr.Local, true
	}
	return "", attr == xml.Name{Local: "xmlns"}
}

func (r *treeReader) attribute(n *node, a xml.Attr) (err error) {
	if _, ok := declaredPrefix(a.Name); ok {
		return nil
	}
	if a.Name.Space != "" {
		if a.Name, err = r.resolve(a.Name, n.line); err != nil {
			return err
		}
	}
	switch a.Name {
	case xml.Name{Space: nsXSI, Local: "schemaLocation"}, xml.Name{Space: nsXSI, Local: "noNamespaceSchemaLocation"}:
	case xml.Name{Space: nsXSI, Local: "type"}:
		prefix, local, prefixed := strings.Cut(collapse(a.Value), ":")
		if !prefixed {
			prefix, local = "", prefix
		}
		n.xsiType, err = r.resolve(xml.Name{Space: prefix, Local: local}, n.line)
	default:
		n.attrs = append(n.attrs, a)
	}
	return err
}

func (r *treeReader) resolve(name xml.Name, line int) (xml.Name, error) {
	for _, b := range slices.Backward(r.bindings) {
		if b.prefix == name.Space {
			return xml.Name{Space: b.namespace, Local: name.Local}, nil
		}
	}
	return name, r.malformed(line, "the prefix "+clip(name.Space)+" is not declared; add an xmlns attribute for it")
}

func (r *treeReader) end(t xml.EndElement, line int) error {
	if len(r.open) == 0 {
		return r.malformed(line, "the end tag "+clip(t.Name.Local)+" closes nothing")
	}
	e := r.open[len(r.open)-1]
	if e.tag != t.Name {
		return r.malformed(line, "expected this element's end tag, but found that of "+clip(t.Name.Local))
	}
	e.text = string(e.content)
	r.open, r.bindings = r.open[:len(r.open)-1], r.bindings[:e.bindings]
	return nil
}

func (r *treeReader) text(t xml.CharData, line int) error {
	blank := len(bytes.TrimLeft(t, xmlSpace)) == 0
	if len(r.open) == 0 {
		if !blank {
			return r.malformed(line, "expected XML, but found text outside any element")
		}
		return nil
	}
	if e := &r.open[len(r.open)-1]; !blank || len(e.children) == 0 {
		e.content = append(e.content, t...)
	}
	return nil
}

// finish explains why the tokens stopped.
func (r *treeReader) finish(err error, line int) (*node, error) {
	if invalid, ok := errors.AsType[*Invalid](err); ok {
		return nil, invalid
	}
	syntax, isSyntax := errors.AsType[*xml.SyntaxError](err)
	switch {
	case isSyntax && syntax.Msg == "invalid UTF-8":
		return nil, refuse(BadEncoding, syntax.Line, r.inside(), "the text is not UTF-8; %s", encodingAdvice)
	case isSyntax && strings.HasPrefix(syntax.Msg, "invalid character entity"):
		return nil, r.malformed(syntax.Line, clip(syntax.Msg)+"; write & as &amp; and other characters as themselves")
	case isSyntax:
		return nil, r.malformed(syntax.Line, clip(syntax.Msg))
	case !errors.Is(err, io.EOF):
		return nil, r.malformed(line, clip(err.Error()))
	case r.root == nil:
		return nil, r.malformed(line, "expected XML, but the document is empty")
	case len(r.open) > 0:
		return nil, r.malformed(line, "expected this element's end tag, but the document stops short")
	}
	return r.root, nil
}

func (r *treeReader) malformed(line int, message string) error {
	return refuse(NotXML, line, r.inside(), "%s", strings.ToValidUTF8(message, "?"))
}

func (r *treeReader) inside() string {
	if len(r.open) == 0 {
		return ""
	}
	return r.open[len(r.open)-1].tag.Local
}
