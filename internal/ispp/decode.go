package ispp

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const encodingAdvice = "save the record as UTF-8 or UTF-16, or name its encoding in the XML declaration"

// charsetReader decodes the rest of a document, given the encoding that it declares.
type charsetReader func(label string, input io.Reader) (io.Reader, error)

func alreadyDecoded(_ string, input io.Reader) (io.Reader, error) { return input, nil }

func declaredEncoding(label string, input io.Reader) (io.Reader, error) {
	enc, err := htmlindex.Get(label)
	if err != nil {
		return nil, refuse(BadEncoding, 1, "", "the encoding %q is not known; %s", clip(label), encodingAdvice)
	}
	// A declaration that could be read a byte at a time is not in UTF-16. .NET
	// writes that label on any XML that passes through a string.
	if name, _ := htmlindex.Name(enc); strings.HasPrefix(name, "utf-") {
		return input, nil
	}
	return enc.NewDecoder().Reader(input), nil
}

// unmarked decodes a document that has no byte order mark. As in appendix F of XML 1.0, its first
// character shows UTF-16LE and UTF-16BE, which take none.
func unmarked(data []byte) transform.Transformer {
	switch string(data[:min(len(data), 2)]) {
	case "<\x00":
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case "\x00<":
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return transform.Nop
}

func readBytes(data []byte, limit int) (*node, error) {
	if len(data) > limit {
		return nil, tooLarge(limit)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked(data)), data)
	if err != nil || bytes.IndexByte(text[:min(len(text), 2)], 0) >= 0 {
		return nil, refuse(BadEncoding, 1, "", "the text cannot be decoded; %s", encodingAdvice)
	}
	if !bytes.Equal(text, data) { // the first bytes outrank the declaration
		return readTree(bytes.NewReader(text), alreadyDecoded)
	}
	return readTree(bytes.NewReader(text), declaredEncoding)
}
