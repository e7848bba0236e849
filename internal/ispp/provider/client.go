package provider

import (
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/lodge/lodge/internal/submit"
)

// The submission interface's two addresses.
const (
	restPath = "/dpp/provider/upload"
	soapPath = "/isppsoap/deposit"
)

// maxReply is far above any uploadResponse.
const maxReply = 1 << 20

// newClient follows no redirect, which would turn an upload into a GET or take the password elsewhere.
func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone() // documented by net/http
	transport.MaxIdleConnsPerHost = 64
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// A reply is an uploadResponse. Its Status is empty if the body was anything else.
type reply struct {
	http     int
	Status   string `xml:"status"`
	Info     string `xml:"addinfo"`
	Location string `xml:"location"`
}

// The statuses of a reply.
const (
	statusOK        = "OK"
	statusDuplicate = "DUPLICATE"
	statusInvalid   = "VALIDATION_ERROR"
	statusFailed    = "SYSTEM_ERROR"
)

// code is the word that Info starts with.
func (r *reply) code() string {
	code, _, _ := strings.Cut(r.Info, ":")
	return code
}

// post makes one upload, and counts it if it got as far as a connection.
func (s *session) post(ctx context.Context, u upload, count *atomic.Int64) (r *reply, connected bool, err error) {
	path, encode := restPath, encodeForm
	if s.settings.SOAP {
		path, encode = soapPath, encodeEnvelope
	}
	var body bytes.Buffer
	contentType, err := encode(&body, u)
	if err != nil {
		return nil, false, err
	}
	var gotConn atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { gotConn.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.settings.URL+path, &body)
	if err != nil {
		return nil, false, err
	}
	request.SetBasicAuth(s.settings.Username, s.password)
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "lodge")
	if s.settings.SOAP {
		request.Header.Set("SOAPAction", `""`)
	}
	if submit.Expired(ctx) {
		return nil, false, context.DeadlineExceeded
	}

	response, err := s.client.Do(request)
	if connected = gotConn.Load(); connected {
		count.Add(1)
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return nil, connected, wrapped.Err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusTooManyRequests {
		s.budget.Block(ctx, submit.RetryAfter(response.Header.Get("Retry-After")))
	}
	r = readReply(io.LimitReader(response.Body, maxReply))
	r.http = response.StatusCode
	return r, true, nil
}

func encodeForm(w io.Writer, u upload) (contentType string, err error) {
	form := multipart.NewWriter(w)
	part, err := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("upload", "record.xml")}, "Content-Type": {"text/xml"},
	})
	if err == nil {
		_, err = io.WriteString(part, u.Document)
	}
	return form.FormDataContentType(), errors.Join(err, form.WriteField("authoritative", strconv.FormatBool(u.Authoritative)), form.Close())
}

func encodeEnvelope(w io.Writer, u upload) (contentType string, err error) {
	// The wrappers have prefixes, as their children must be in no namespace.
	return "text/xml; charset=utf-8", xml.NewEncoder(w).Encode(struct {
		XMLName       xml.Name `xml:"soap:Envelope"`
		SOAP          string   `xml:"xmlns:soap,attr"`
		Types         string   `xml:"xmlns:ispp,attr"`
		Document      string   `xml:"soap:Body>ispp:uploadRequest>doc"`
		Authoritative bool     `xml:"soap:Body>ispp:uploadRequest>authoritative"`
	}{SOAP: "http://schemas.xmlsoap.org/soap/envelope/", Types: "http://dcsf.gov.uk/ISPP/Webservice/encodedTypes", Document: u.Document, Authoritative: u.Authoritative})
}

// readReply finds the uploadResponse, in an envelope or not.
func readReply(body io.Reader) *reply {
	for decoder := xml.NewDecoder(body); ; {
		token, err := decoder.Token()
		if err != nil {
			return &reply{}
		}
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "uploadResponse" {
			var r reply
			if decoder.DecodeElement(&r, &start) != nil {
				return &reply{}
			}
			return &reply{Status: strings.TrimSpace(r.Status), Info: strings.Join(strings.Fields(r.Info), " "), Location: strings.TrimSpace(r.Location)}
		}
	}
}
