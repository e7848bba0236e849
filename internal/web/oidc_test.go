package web_test

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/lodge/lodge/internal/web"
	"github.com/lodge/lodge/internal/web/webtest"
)

// A spoiltUser is an approver whose ID token is wrong in one way.
type spoiltUser struct {
	*mockoidc.MockUser
	spoil func(*mockoidc.IDTokenClaims)
}

func (u spoiltUser) Claims(scopes []string, claims *mockoidc.IDTokenClaims) (jwt.Claims, error) {
	u.spoil(claims)
	return u.MockUser.Claims(scopes, claims)
}

func TestOpenIDConnectGivesRoles(t *testing.T) {
	t.Parallel()
	provider, settings := webtest.NewProvider(t), local()
	settings.OIDC = provider.Settings
	f := serve(t, settings)

	provider.Next("vic@example.org", "staff", webtest.Viewers)
	viewer, reply := webtest.SignIn(t, f.URL()+"/runs/1?say=hello")
	want(t, reply, http.StatusOK, "<p>hello</p>")
	want(t, viewer.Post("/act", nil), http.StatusForbidden, "Only an approver")

	provider.Next("sam@example.org", "staff")
	stranger, reply := webtest.SignIn(t, f.Link())
	want(t, reply, http.StatusForbidden, "You do not have access")
	want(t, stranger.Post("/act", nil), http.StatusUnauthorized, "Your session has ended")
	want(t, stranger.Get("/sign-in/callback?code=1&state="), http.StatusBadRequest, "has expired")

	for name, spoil := range map[string]func(*mockoidc.IDTokenClaims){
		"nonce":    func(c *mockoidc.IDTokenClaims) { c.Nonce = "another" },
		"audience": func(c *mockoidc.IDTokenClaims) { c.Audience = jwt.ClaimStrings{"another"} },
		"issuer":   func(c *mockoidc.IDTokenClaims) { c.Issuer = "https://another.example" },
		"expiry":   func(c *mockoidc.IDTokenClaims) { c.ExpiresAt = jwt.NewNumericDate(time.Now().Add(-time.Hour)) },
	} {
		provider.QueueUser(spoiltUser{&mockoidc.MockUser{Subject: name, Groups: []string{webtest.Approvers}}, spoil})
		_, reply := webtest.SignIn(t, f.Link())
		want(t, reply, http.StatusForbidden, "Sign-in did not work")
	}

	provider.Next("ada@example.org", webtest.Viewers, webtest.Approvers)
	approver, _ := webtest.SignIn(t, f.Link())
	if want(t, approver.Post("/act", nil), http.StatusOK, "Done by ada@example.org"); f.acted.Load() != 1 {
		t.Errorf("%d actions, want 1", f.acted.Load())
	}
}

func TestAnEmailGivesARoleOnlyIfVerified(t *testing.T) {
	t.Parallel()
	provider, settings := webtest.NewProvider(t), local()
	settings.OIDC = provider.Settings
	settings.OIDC.RolesClaim, settings.OIDC.Approvers = "email", []string{"ada@example.org"}
	f := serve(t, settings)
	for verified, status := range map[bool]int{true: http.StatusOK, false: http.StatusForbidden} {
		provider.QueueUser(&mockoidc.MockUser{Subject: "ada", Email: "ada@example.org", EmailVerified: verified})
		_, reply := webtest.SignIn(t, f.Link())
		want(t, reply, status, "ada@example.org")
	}
}

func TestAPublicSiteUsesTLSAndAnswersOnlyToItsName(t *testing.T) {
	t.Parallel()
	// It lends its certificate, which is for example.com.
	lender := httptest.NewTLSServer(nil)
	defer lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	file := filepath.Join(t.TempDir(), "site.pem")
	if err != nil || os.WriteFile(file, append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...), 0o600) != nil {
		t.Fatal("the certificate was not saved", err)
	}
	provider, settings := webtest.NewProvider(t), local()
	settings.URL, settings.OIDC, settings.TLS.CertFile, settings.TLS.KeyFile = "https://example.com", provider.Settings, file, file
	f := serve(t, settings)

	client, _ := webtest.SignIn(t, provider.DiscoveryEndpoint())
	client.Base = settings.URL
	client.HTTP.Transport = &http.Transport{
		TLSClientConfig: lender.Client().Transport.(*http.Transport).TLSClientConfig,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if address == "example.com:443" {
				address = f.Addr()
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
	var cookies []string
	client.HTTP.CheckRedirect = func(r *http.Request, _ []*http.Request) error {
		cookies = append(cookies, r.Response.Header.Values("Set-Cookie")...)
		return nil
	}
	provider.Next("ada@example.org", webtest.Approvers)
	want(t, client.Get("/runs/1"), http.StatusOK, "Page /runs/1")
	want(t, client.Post("/act", nil), http.StatusOK, "Done by ada@example.org")
	for _, cookie := range cookies {
		if !strings.HasPrefix(cookie, "__Host-") || !strings.Contains(cookie, "HttpOnly; Secure; SameSite=Lax") {
			t.Errorf("a cookie is %s", cookie)
		}
	}
	client.Header.Set("Host", "localhost")
	want(t, client.Get("/"), http.StatusMisdirectedRequest, "does not answer")
}

func TestOnlyLocalPathsAreFollowed(t *testing.T) {
	for path, want := range map[string]bool{
		"/": true, "/runs/1?a=b": true, "": false, "//other.example": false, `/\other.example`: false, "/\t/other.example": false, "https://other.example/": false,
	} {
		if got := web.IsLocalPath(path); got != want {
			t.Errorf("IsLocalPath(%q) = %t", path, got)
		}
	}
}
