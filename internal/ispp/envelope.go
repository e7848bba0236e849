package ispp

import "encoding/xml"

const (
	nsSOAP    = "http://schemas.xmlsoap.org/soap/envelope/"
	nsDeposit = "http://dcsf.gov.uk/ISPP/Webservice/encodedTypes"
)

// UploadRequest is the body of a SOAP upload.
type UploadRequest struct {
	Doc           string // the record, for ParseText
	Authoritative bool
	Owner         string // empty when the sender names none
}

// ParseUploadRequest reads a SOAP 1.1 envelope, under the same guards as a
// record. It does not look inside the record. Any error is an *Invalid.
func ParseUploadRequest(envelope []byte) (UploadRequest, error) {
	root, err := readBytes(envelope, MaxEnvelopeBytes)
	if err != nil {
		return UploadRequest{}, err
	}
	fail := func(n *node, format string, args ...any) (UploadRequest, error) {
		return UploadRequest{}, refuse(InvalidEnvelope, n.line, n.name.Local, format, args...)
	}
	if want := (xml.Name{Space: nsSOAP, Local: "Envelope"}); root.name != want {
		return fail(root, "expected a SOAP 1.1 %s, but found %s", qualified(want), qualified(root.name))
	}
	if header := root.child("Header"); header != nil {
		for _, entry := range header.children {
			for _, a := range entry.attrs {
				if a.Name == (xml.Name{Space: nsSOAP, Local: "mustUnderstand"}) && isTrue(a.Value) {
					return fail(entry, "this header is marked mustUnderstand, but the service uses no headers")
				}
			}
		}
	}
	body, want := root.child("Body"), xml.Name{Space: nsDeposit, Local: "uploadRequest"}
	if body == nil || len(body.children) != 1 || body.children[0].name != want {
		return fail(root, "expected a Body that holds one %s", qualified(want))
	}
	request := body.children[0]
	for _, part := range request.children {
		switch name := part.name.Local; {
		case name != "doc" && name != "authoritative" && name != "owner", part != request.child(name):
			return fail(part, "expected only doc, authoritative and owner, once each")
		case len(part.children) > 0:
			return fail(part, "expected text, but found an element; escape the record, or put it in a CDATA section")
		}
	}
	doc, flag := request.child("doc"), request.child("authoritative")
	if doc == nil {
		return fail(request, "expected doc, holding the record as text")
	}
	if flag.value() != "" && !xsBoolean.text.valid(flag.value()) {
		return fail(flag, "expected %s", xsBoolean.text.expected)
	}
	return UploadRequest{Doc: doc.text, Authoritative: isTrue(flag.value()), Owner: request.child("owner").value()}, nil
}
