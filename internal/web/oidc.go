package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/lodge/lodge/config"
)

const (
	callbackPath = "/sign-in/callback"
	// signInLife is how long a person has to satisfy the provider.
	signInLife      = 15 * time.Minute
	providerTimeout = 15 * time.Second
)

// provider is an OpenID provider, used by the authorization code flow with PKCE.
type provider struct {
	settings config.OIDC
	client   *http.Client
	oauth    oauth2.Config
	verifier *oidc.IDTokenVerifier
}

func discover(ctx context.Context, site config.Site) (*provider, error) {
	secret, err := site.ClientSecret()
	if err != nil {
		return nil, err
	}
	p := &provider{settings: site.OIDC, client: &http.Client{Timeout: providerTimeout}}
	found, err := oidc.NewProvider(oidc.ClientContext(ctx, p.client), site.OIDC.Issuer)
	if err != nil {
		return nil, fmt.Errorf("reach the OpenID provider at %s.oidc.issuer: %w", site.Section, err)
	}
	p.verifier = found.Verifier(&oidc.Config{ClientID: site.OIDC.ClientID})
	p.oauth = oauth2.Config{
		ClientID: site.OIDC.ClientID, ClientSecret: secret, Endpoint: found.Endpoint(), RedirectURL: site.Address() + callbackPath,
		Scopes: append([]string{oidc.ScopeOpenID, "profile", "email"}, site.OIDC.Scopes...),
	}
	return p, nil
}

// startSignIn sends the browser to the provider. What is needed on its return waits in a cookie,
// so that strangers cannot fill the server's memory.
func (s *Site) startSignIn(w http.ResponseWriter, r *http.Request, next string) {
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	pending := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "next": {next}}
	s.setCookie(w, "sign-in", pending.Encode(), "/", signInLife)
	http.Redirect(w, r, s.provider.oauth.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
}

func (s *Site) finishSignIn(w http.ResponseWriter, r *http.Request) {
	var pending url.Values
	if cookie, err := r.Cookie(s.cookieName("sign-in")); err == nil {
		pending, _ = url.ParseQuery(cookie.Value) // what does not parse fails the test of its state
	}
	if state := pending.Get("state"); s.provider == nil || state == "" || state != r.FormValue("state") {
		s.Message(w, r, http.StatusBadRequest, "That sign-in has expired", "Open the page you wanted again.")
		return
	}
	s.setCookie(w, "sign-in", "", "/", -time.Second)
	user, err := s.provider.identify(r, pending)
	switch next := pending.Get("next"); {
	case err != nil:
		s.options.Logger.Warn("sign-in failed", "error", err)
		s.Message(w, r, http.StatusForbidden, "Sign-in did not work", "Try again. If it keeps failing, Lodge's log has the cause.")
	case user.Role == 0:
		s.Message(w, r, http.StatusForbidden, "You do not have access", "You signed in as "+user.Name+", who is neither a viewer nor an approver. Ask whoever runs Lodge to add you.")
	case IsLocalPath(next):
		s.admit(w, r, user, next)
	default:
		s.admit(w, r, user, s.options.Home)
	}
}

// IsLocalPath reports whether a browser that is sent to path stays on this site.
func IsLocalPath(path string) bool {
	_, err := url.ParseRequestURI(path)
	return err == nil && strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "//") && !strings.Contains(path, `\`)
}

// identify exchanges the provider's code for an ID token, and reads the user from that.
func (p *provider) identify(r *http.Request, pending url.Values) (User, error) {
	if refusal := r.FormValue("error"); refusal != "" {
		return User{}, fmt.Errorf("the provider answered %q", refusal)
	}
	ctx := oidc.ClientContext(r.Context(), p.client)
	tokens, err := p.oauth.Exchange(ctx, r.FormValue("code"), oauth2.VerifierOption(pending.Get("verifier")))
	if err != nil {
		return User{}, err
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := p.verifier.Verify(ctx, raw)
	if err != nil {
		return User{}, err
	}
	if token.Nonce != pending.Get("nonce") {
		return User{}, errors.New("the ID token belongs to another sign-in")
	}
	var held claims
	if err := token.Claims(&held); err != nil {
		return User{}, err
	}
	return User{Name: held.name(), Role: held.role(p.settings)}, nil
}

type claims map[string]json.RawMessage

// text is empty if the claim is absent, or is not a string.
func (c claims) text(name string) (value string) {
	_ = json.Unmarshal(c[name], &value)
	return value
}

// name includes the account, since two people may share a name.
func (c claims) name() string {
	account := cmp.Or(c.text("email"), c.text("preferred_username"), c.text("sub"))
	if name := c.text("name"); name != "" {
		return name + " (" + account + ")"
	}
	return account
}

func (c claims) role(settings config.OIDC) Role {
	var values []string
	if json.Unmarshal(c[settings.RolesClaim], &values) != nil {
		values = []string{c.text(settings.RolesClaim)}
	}
	holds := func(wanted string) bool { return slices.Contains(values, wanted) }
	switch {
	case settings.RolesClaim == "email" && strings.Trim(string(c["email_verified"]), `"`) != "true":
		// Some providers let people type any address.
		return 0
	case slices.ContainsFunc(settings.Approvers, holds):
		return Approver
	case slices.ContainsFunc(settings.Viewers, holds):
		return Viewer
	}
	return 0
}
