// Package aggregatortest drives an aggregator over HTTP, for tests and benchmarks.
package aggregatortest

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator"
)

// Client is a reader with a key. It fails its test if a reply cannot be read.
type Client struct {
	T        testing.TB
	URL, Key string
}

var httpClient = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}

// Response is a whole HTTP response.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// Send makes a request, with the credentials if they are set.
func Send(method, address string, as aggregator.Credentials, contentType string, body io.Reader) (Response, error) {
	request, err := http.NewRequest(method, address, body)
	if err != nil {
		return Response{}, err
	}
	request.Header.Set("Content-Type", contentType)
	if as.User != "" {
		request.SetBasicAuth(as.User, as.Password)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return Response{}, err
	}
	defer response.Body.Close()
	var content strings.Builder
	_, err = io.Copy(&content, response.Body)
	return Response{response.StatusCode, response.Header, content.String()}, err
}

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Address returns a path's URL, with the key and with parameters given as names and values in turn.
func (c Client) Address(path string, parameters ...string) string {
	values := url.Values{"apikey": {c.Key}}
	for i := 0; i < len(parameters); i += 2 {
		values.Add(parameters[i], parameters[i+1])
	}
	return c.URL + path + "?" + values.Encode()
}

// Get fetches a path's Address.
func (c Client) Get(path string, parameters ...string) Response {
	c.T.Helper()
	return must[Response](c.T)(Send(http.MethodGet, c.Address(path, parameters...), aggregator.Credentials{}, "", nil))
}

// Reply is an uploadResponse.
type Reply struct {
	Response `xml:"-"`
	Outcome  string `xml:"status"`
	Info     string `xml:"addinfo"`
	Location string `xml:"location"`
}

// Code is the start of the addinfo.
func (r Reply) Code() string {
	code, _, _ := strings.Cut(r.Info, ":")
	return code
}

// Path is that of the record's retrieval URL.
func (r Reply) Path() string { return r.Location[max(strings.Index(r.Location, "/dpp/"), 0):] }

// ID is the aggregator's identifier for the record.
func (r Reply) ID() string {
	id, _, _ := strings.Cut(strings.TrimPrefix(r.Path(), "/dpp/resource/"), "/")
	return id
}

// FormType is the content type of a Form.
const FormType = "multipart/form-data; boundary=" + boundary

const boundary = "1d1b0c6e5f0a4c0e9d3b"

// Form returns the body of an upload by REST. Fields are names and values in turn.
func Form(document []byte, fields ...string) []byte {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// The boundary is valid, and a buffer takes every write.
	_ = form.SetBoundary(boundary)
	part, _ := form.CreateFormFile("upload", "record.xml")
	_, _ = part.Write(document)
	for i := 0; i < len(fields); i += 2 {
		_ = form.WriteField(fields[i], fields[i+1])
	}
	_ = form.Close()
	return body.Bytes()
}

// UploadPath is where a Form is sent.
const UploadPath = "/dpp/provider/upload"

// TryUpload uploads by REST. It may be called from any goroutine.
func (c Client) TryUpload(as aggregator.Credentials, document []byte, fields ...string) (reply Reply, err error) {
	if reply.Response, err = Send(http.MethodPost, c.URL+UploadPath, as, FormType, bytes.NewReader(Form(document, fields...))); err == nil {
		err = xml.Unmarshal([]byte(reply.Body), &reply)
	}
	return reply, err
}

// Upload uploads by REST, and fails the test unless the reply has the code.
func (c Client) Upload(as aggregator.Credentials, document *ispp.Document, code aggregator.Code, fields ...string) Reply {
	c.T.Helper()
	reply := must[Reply](c.T)(c.TryUpload(as, document.XML(), fields...))
	if reply.Code() != string(code) {
		c.T.Fatalf("upload %s: want %s, got %d %s %s", document.Identifier(), code, reply.Status, reply.Outcome, reply.Info)
	}
	return reply
}

// SOAP uploads by SOAP. more is XML to follow the doc element.
func (c Client) SOAP(as aggregator.Credentials, document, more string) Reply {
	c.T.Helper()
	var escaped bytes.Buffer
	_ = xml.EscapeText(&escaped, []byte(document)) // a buffer takes every write
	body := fmt.Sprintf(`<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Body>`+
		`<t:uploadRequest xmlns:t="http://dcsf.gov.uk/ISPP/Webservice/encodedTypes"><doc>%s</doc>%s</t:uploadRequest></s:Body></s:Envelope>`, &escaped, more)
	response := must[Response](c.T)(Send(http.MethodPost, c.URL+"/isppsoap/deposit", as, "text/xml", strings.NewReader(body)))
	envelope := Decode[struct {
		Reply Reply `xml:"Body>uploadResponse"`
	}](c.T, response)
	envelope.Reply.Response = response
	return envelope.Reply
}

// Decode reads a response's XML.
func Decode[T any](t testing.TB, response Response) (decoded T) {
	t.Helper()
	if err := xml.Unmarshal([]byte(response.Body), &decoded); err != nil {
		t.Fatalf("%v in the reply %d %.2000s", err, response.Status, response.Body)
	}
	return decoded
}

// HangUp closes idle connections, which a server that is stopping would otherwise wait for.
func HangUp() { httpClient.CloseIdleConnections() }
