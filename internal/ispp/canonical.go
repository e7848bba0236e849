package ispp

import (
	"bytes"
	"fmt"
	"strings"
)

var (
	prefixes = map[string]string{string(nsAddress): "apd:", string(nsBS7666): "bs7666:"}

	// xml.EscapeText would also escape quotes and line breaks, which makes prose hard to read.
	textEscapes      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	attributeEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")
)

// canonical writes a validated tree with fixed prefixes, sorted attributes and
// nothing between elements. Checksums are taken of it, so a change here makes
// every stored record look changed.
func canonical(root *node) []byte {
	var b bytes.Buffer
	b.Grow(4096)
	writeElement(&b, root, ` xmlns="`+root.name.Space+`" xmlns:apd="`+string(nsAddress)+`" xmlns:bs7666="`+string(nsBS7666)+`"`)
	// With no spare capacity, a caller's append cannot write into the document.
	return b.Bytes()[:b.Len():b.Len()]
}

func writeElement(b *bytes.Buffer, n *node, declarations string) {
	write := func(parts ...string) {
		for _, part := range parts {
			b.WriteString(part)
		}
	}
	prefix := prefixes[n.name.Space]
	write("<", prefix, n.name.Local, declarations)
	if n.xsiType.Local != "" {
		fmt.Fprintf(b, ` xmlns:xsi="%s" xmlns:t="%s" xsi:type="t:%s"`, nsXSI, n.xsiType.Space, n.xsiType.Local)
	}
	for _, a := range n.attrs {
		write(" ", a.Name.Local, `="`, attributeEscapes.Replace(a.Value), `"`)
	}
	write(">", textEscapes.Replace(n.text))
	for _, child := range n.children {
		writeElement(b, child, "")
	}
	write("</", prefix, n.name.Local, ">")
}
