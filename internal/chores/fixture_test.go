package chores_test

import (
	"encoding/json"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"

	"github.com/lodge/lodge/internal/chores"
	"github.com/lodge/lodge/internal/notify"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const webhookSecret = "/hooks/hunter2"

// An office is a university with a webhook receiver and an SMTP server, both on loopback.
type office struct {
	*registertest.World
	notify notify.Settings
	// down makes both refuse what they are sent.
	down atomic.Bool

	mutex  sync.Mutex
	posted []notify.Message
	mailed []email
}

type email struct {
	to            []string
	subject, body string
}

func newOffice(t *testing.T, n int) *office {
	t.Helper()
	t.Parallel()
	o := &office{World: registertest.New(t, n)}
	receiver := httptest.NewServer(o)
	t.Cleanup(receiver.Close)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	o.Must(err)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailSession{office: o}, nil }))
	go func() { _ = server.Serve(listener) }() // until it is closed
	t.Cleanup(func() { _, _ = server.Close(), listener.Close() })

	o.notify = notify.Settings{
		Webhook: &url.URL{Scheme: "http", Host: receiver.Listener.Addr().String(), Path: webhookSecret},
		SMTP:    &url.URL{Scheme: "smtp", Host: listener.Addr().String()},
		From:    &mail.Address{Address: "lodge@example.org"},
		To:      []*mail.Address{{Address: "returns@example.org"}, {Address: "it@example.org"}},
	}
	return o
}

func (o *office) chores() *chores.Chores {
	return &chores.Chores{Engine: o.Engine, Notify: o.notify, ConsoleURL: "https://lodge.example.org", KeepExtracts: 30 * 24 * time.Hour}
}

func (o *office) exec(sql string, args ...any) {
	o.T.Helper()
	_, err := o.Pool.Exec(o.T.Context(), sql, args...)
	o.Must(err)
}

func (o *office) count(sql string, args ...any) (n int) {
	o.T.Helper()
	o.Must(o.Pool.QueryRow(o.T.Context(), sql, args...).Scan(&n))
	return n
}

// heard returns what has been posted since it was last called, and checks that the same was mailed.
func (o *office) heard() []notify.Message {
	o.T.Helper()
	o.mutex.Lock()
	defer o.mutex.Unlock()
	posted, mailed := o.posted, o.mailed
	o.posted, o.mailed = nil, nil
	if len(posted) != len(mailed) {
		o.T.Fatalf("posted %+v, but mailed %+v", posted, mailed)
	}
	return posted
}

func (o *office) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message notify.Message
	if o.down.Load() || r.URL.Path != webhookSecret || json.NewDecoder(r.Body).Decode(&message) != nil {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.posted = append(o.posted, message)
}

type mailSession struct {
	*office
	to []string
}

func (s *mailSession) Reset()      { s.to = nil }
func (*mailSession) Logout() error { return nil }

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if s.down.Load() {
		return &smtp.SMTPError{Code: 451, Message: "try later"}
	}
	return nil
}

func (s *mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.to = append(s.to, to)
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(quotedprintable.NewReader(message.Body))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.mailed = append(s.mailed, email{s.to, message.Header.Get("Subject"), string(body)})
	return err
}
