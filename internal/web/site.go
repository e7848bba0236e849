// Package web is what Lodge's sites share: the server and its guards, sign-in, and the look of a page.
package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/lodge/lodge/config"
)

// policy allows nothing inline, and nothing from another host.
const policy = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// shutdownPatience is how long requests in progress have to finish.
const shutdownPatience = 5 * time.Second

// Options describe a site.
type Options struct {
	// Name and Owner head every page, as in "Lodge" and "example-university".
	Name, Owner string
	// Home is where signing in leads. Empty means "/".
	Home string
	// HasPublicPages lets the site start beyond loopback without OpenID Connect. Nobody can then sign in.
	HasPublicPages bool
	Logger         *slog.Logger
}

// Site is a listening socket, and the people who have signed in to it.
type Site struct {
	options  Options
	settings config.Site
	url      *url.URL
	listener net.Listener
	sessions sessions
	messages *Pages
	// At most one of secret and provider is set.
	secret   string
	provider *provider
}

// Listen checks the settings and takes the address. Every error is one for the settings to put right.
func Listen(ctx context.Context, settings config.Site, options Options) (*Site, error) {
	if !settings.Local() && settings.OIDC.Issuer == "" && !options.HasPublicPages {
		return nil, fmt.Errorf("other machines could reach these pages, so they need OpenID Connect sign-in: set %[1]s.oidc, or keep %[1]s.listen and %[1]s.url on 127.0.0.1 with no proxy", settings.Section)
	}
	if err := settings.Validate(); err != nil {
		return nil, err
	}
	options.Home, options.Logger = cmp.Or(options.Home, "/"), cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", settings.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; stop what has that address, or change %s.listen", err, settings.Section)
	}
	settings.Listen = listener.Addr().String()
	s := &Site{options: options, settings: settings, listener: listener}
	if err := s.prepare(ctx); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return s, nil
}

func (s *Site) prepare(ctx context.Context) (err error) {
	if s.url, err = url.Parse(s.settings.Address()); err != nil {
		return err
	}
	if files := s.settings.TLS; files.CertFile != "" {
		certificate, err := tls.LoadX509KeyPair(files.CertFile, files.KeyFile)
		if err != nil {
			return fmt.Errorf("read %s.tls: %w", s.settings.Section, err)
		}
		s.listener = tls.NewListener(s.listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	s.messages = s.Pages(ownPages, nil)
	if s.settings.OIDC.Issuer != "" {
		s.provider, err = discover(ctx, s.settings)
	} else if s.settings.Local() {
		s.secret = rand.Text()
	}
	return err
}

// URL is the site's address, with no trailing slash. It holds no secret.
func (s *Site) URL() string { return s.url.String() }

// Addr is the host and port that the site listens on.
func (s *Site) Addr() string { return s.settings.Listen }

// Link is the address to print at the start. On loopback it holds the secret that signs its holder in.
func (s *Site) Link() string {
	if s.secret == "" {
		return s.URL() + s.options.Home
	}
	return s.URL() + signInPath + "?secret=" + s.secret
}

// Close gives up the address of a site that is not going to be served.
func (s *Site) Close() error { return s.listener.Close() }

// Serve answers requests until ctx ends. Every route of handler is public unless Require wraps it.
func (s *Site) Serve(ctx context.Context, handler http.Handler) error {
	mux := http.NewServeMux()
	mux.Handle("/", handler)
	mux.HandleFunc("GET /assets/{name}", serveAsset)
	mux.HandleFunc("GET "+signInPath, s.signIn)
	mux.HandleFunc("GET "+callbackPath, s.finishSignIn)
	mux.HandleFunc("POST /sign-out", s.signOut)
	server := &http.Server{
		Handler:           s.guard(mux),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelDebug),
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(s.listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownPatience)
	defer cancel()
	if server.Shutdown(ctx) == nil {
		return nil
	}
	return server.Close()
}

// guard sets the headers of every answer, and turns away requests that another site has caused.
func (s *Site) guard(next http.Handler) http.Handler {
	// This goes by origin, port included. SameSite cookies alone would trust every port of a host.
	origins := http.NewCrossOriginProtection()
	origins.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.Message(w, r, http.StatusForbidden, "That request came from another site", "Nothing was changed. Use the buttons on these pages.")
	}))
	next = s.visit(origins.Handler(next))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if s.secure() {
			header.Set("Strict-Transport-Security", "max-age=31536000")
		}
		if !s.settings.AnswersTo(r.Host) {
			http.Error(w, "This site does not answer to that name. A proxy must pass on the Host header of "+s.settings.Section+".url.", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Site) secure() bool { return s.url.Scheme == "https" }
