package webtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"github.com/lodge/lodge/config"
)

// The groups that Provider.Settings gives roles to.
const (
	Viewers   = "registry"
	Approvers = "returns-officers"
)

// Provider is an OpenID provider on loopback, which signs in whoever is next in its queue.
type Provider struct {
	*mockoidc.MockOIDC
	// Settings are those of a site that uses it.
	Settings config.OIDC
}

// NewProvider starts a provider, until the test ends.
func NewProvider(t testing.TB) *Provider {
	t.Helper()
	server, err := mockoidc.Run()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Server.Close() })
	secretFile := filepath.Join(t.TempDir(), "client.secret")
	if err := os.WriteFile(secretFile, []byte(server.ClientSecret+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return &Provider{server, config.OIDC{
		Issuer: server.Issuer(), ClientID: server.ClientID, ClientSecretFile: secretFile,
		Scopes: []string{"groups"}, RolesClaim: "groups", Viewers: []string{Viewers}, Approvers: []string{Approvers},
	}}
}

// Next queues the next person to sign in.
func (p *Provider) Next(email string, groups ...string) {
	subject, _, _ := strings.Cut(email, "@")
	p.QueueUser(&mockoidc.MockUser{Subject: subject, Email: email, EmailVerified: true, Groups: groups})
}
