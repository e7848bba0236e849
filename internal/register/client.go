package register

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/submit"
)

const (
	readRetries  = 5
	retryWaitMin = 20 * time.Millisecond
	retryWaitMax = 2 * time.Second
	// maxReply is far above the largest page that is asked for.
	maxReply = 256 << 20
)

func newTransport() *http.Transport {
	transport := http.DefaultTransport.(*http.Transport).Clone() // documented by net/http
	transport.MaxIdleConnsPerHost = 64
	// A write on a connection that the far end has just closed has an unknown outcome, and takes
	// minutes to settle, so drop idle ones well before a server would.
	transport.IdleConnTimeout = 4 * time.Second
	return transport
}

// A client makes requests to Register's API. Reads are retried. A write goes straight to the
// transport, so nothing can repeat it or follow a redirect.
type client struct {
	base, token   string
	timeout       time.Duration
	transport     http.RoundTripper
	budget        engine.Budget
	reader        *retryablehttp.Client
	reads, writes atomic.Int64
}

func newClient(base, token string, timeout time.Duration, transport http.RoundTripper, budget engine.Budget) *client {
	c := &client{base: base, token: token, timeout: timeout, transport: transport, budget: budget}
	c.reader = &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     readAttempt{c},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax: readRetries, RetryWaitMin: retryWaitMin, RetryWaitMax: retryWaitMax,
		CheckRetry: retryablehttp.DefaultRetryPolicy,
		// The budget waits out a Retry-After, for every request and not just this one.
		Backoff: func(least, most time.Duration, attempt int, _ *http.Response) time.Duration {
			return retryablehttp.DefaultBackoff(least, most, attempt, nil)
		},
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return c
}

// Requests counts the attempts that reached for Register.
func (c *client) Requests() (reads, writes int) { return int(c.reads.Load()), int(c.writes.Load()) }

// get returns Register's reply to a read. An error is an *engine.Stop, unless ctx has ended.
func (c *client) get(ctx context.Context, path string, query url.Values) (*reply, error) {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, c.base+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.reader.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	defer response.Body.Close()
	r, err := readReply(response)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return r, c.stopFor(r)
}

// A readAttempt is one try at a read. It takes in the whole reply, so that one which is cut short
// or is a gateway's page counts as a failure, and is tried again.
type readAttempt struct{ *client }

var errNotJSON = errors.New("its reply is not JSON")

func (a readAttempt) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := a.budget.Take(request.Context()); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), a.timeout)
	defer cancel()
	a.reads.Add(1)
	r, err := a.exchange(request.Clone(ctx))
	if err != nil {
		return nil, err
	}
	if r.status == http.StatusOK && !r.isJSON() {
		return nil, errNotJSON
	}
	return &http.Response{StatusCode: r.status, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(r.body))}, nil
}

// write makes one attempt at a write. If it fails, connected says whether Register may have seen it.
func (c *client) write(ctx context.Context, method, path string, body []byte) (r *reply, connected bool, err error) {
	var gotConn atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { gotConn.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, http.NoBody)
	if err != nil {
		return nil, false, err
	}
	if len(body) > 0 {
		// With no GetBody, net/http cannot replay the request.
		request.Body, request.ContentLength = io.NopCloser(&untilDeadline{ctx, bytes.NewReader(body)}), int64(len(body))
		request.Header.Set("Content-Type", "application/json")
	}
	if submit.Expired(ctx) {
		return nil, false, context.DeadlineExceeded
	}
	r, err = c.exchange(request)
	if gotConn.Load() {
		c.writes.Add(1)
	}
	return r, gotConn.Load(), err
}

// untilDeadline withholds a body once its claim has run out. It is the last check before the wire.
type untilDeadline struct {
	ctx  context.Context // it lives for one request
	body io.Reader
}

func (u *untilDeadline) Read(p []byte) (int, error) {
	if submit.Expired(u.ctx) {
		return 0, context.DeadlineExceeded
	}
	return u.body.Read(p)
}

// exchange sends no Enhanced-Errors header: with it, v2026.1 answers a duplicate with 500, not 409.
func (c *client) exchange(request *http.Request) (*reply, error) {
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "lodge")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusTooManyRequests {
		c.budget.Block(request.Context(), submit.RetryAfter(response.Header.Get("Retry-After")))
	}
	return readReply(response)
}

func readReply(response *http.Response) (*reply, error) {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	return &reply{status: response.StatusCode, body: body}, err
}

func (c *client) unreachable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if wrapped := (*url.Error)(nil); errors.As(cause, &wrapped) {
		cause = wrapped.Err
	}
	return c.outage(cause.Error())
}

func (c *client) outage(cause string) error {
	return &engine.Stop{Kind: engine.Outage, Code: engine.CodeOutage,
		Message: fmt.Sprintf("Register at %s is not answering (%s); check register.url and the network, or try again later", c.base, cause)}
}
