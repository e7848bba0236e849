// Package webtest gives tests of Lodge's sites an HTTP client that keeps cookies, an OpenID
// provider on loopback, and a real browser.
package webtest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
)

var basePattern = regexp.MustCompile(`^https?://[^/]+(/~[a-z2-7]+)?`)

// Client is one person's dealings with a site, over plain HTTP requests.
type Client struct {
	t    testing.TB
	HTTP *http.Client
	// Base is the site's address, with the session's root if it has one.
	Base string
	// Header is added to every request.
	Header http.Header
}

// Reply is the answer at the end of any redirects.
type Reply struct {
	Status int
	Header http.Header
	// Path is where the redirects ended, without the session's root.
	Path, Body string
}

// SignIn follows a link to a site, and returns a client that holds whatever session that gave.
func SignIn(t testing.TB, link string) (*Client, Reply) {
	t.Helper()
	jar, err := cookiejar.New(nil)
	if err != nil {
		t.Fatal(err)
	}
	c := &Client{t: t, HTTP: &http.Client{Jar: jar}, Header: http.Header{}}
	reply, base := c.send(http.MethodGet, link, nil)
	c.Base = base
	return c, reply
}

// Get asks for a path.
func (c *Client) Get(path string) Reply {
	c.t.Helper()
	reply, _ := c.send(http.MethodGet, c.Base+path, nil)
	return reply
}

// Post sends a form.
func (c *Client) Post(path string, form url.Values) Reply {
	c.t.Helper()
	reply, _ := c.send(http.MethodPost, c.Base+path, strings.NewReader(form.Encode()))
	return reply
}

func (c *Client) send(method, address string, body io.Reader) (reply Reply, base string) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, address, body)
	if err != nil {
		c.t.Fatal(err)
	}
	request.Header, request.Host = c.Header.Clone(), c.Header.Get("Host")
	if body != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	end := response.Request.URL.String()
	base = basePattern.FindString(end)
	return Reply{response.StatusCode, response.Header, strings.TrimPrefix(end, base), string(content)}, base
}
