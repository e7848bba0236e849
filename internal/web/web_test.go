package web_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/web"
	"github.com/lodge/lodge/internal/web/webtest"
)

func local() config.Site { return config.Site{Section: "console", Listen: "127.0.0.1:0"} }

// A fixture is a site with a page for viewers at any path, and an action for approvers.
type fixture struct {
	*web.Site
	acted atomic.Int32
}

func serve(t *testing.T, settings config.Site) *fixture {
	t.Helper()
	site, err := web.Listen(t.Context(), settings, web.Options{Name: "Test"})
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{Site: site}
	mux := http.NewServeMux()
	mux.Handle("GET /", site.Require(web.Viewer, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		site.Message(w, r, http.StatusOK, "Page "+r.URL.Path, r.FormValue("say"))
	})))
	mux.Handle("POST /act", site.Require(web.Approver, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.acted.Add(1)
		site.Notify(r, web.Notice{Text: "Done by " + web.UserOf(r).Name})
		web.Redirect(w, r, "/after")
	})))
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- site.Serve(ctx, mux) }()
	t.Cleanup(func() {
		if stop(); <-ended != nil {
			t.Error("the site did not stop cleanly")
		}
	})
	return f
}

func want(t *testing.T, reply webtest.Reply, status int, text string) {
	t.Helper()
	if reply.Status != status || !strings.Contains(reply.Body, text) {
		t.Errorf("got %d at %s, want %d with %q:\n%s", reply.Status, reply.Path, status, text, reply.Body)
	}
}

func TestOnlyTheLinkSignsIn(t *testing.T) {
	t.Parallel()
	f := serve(t, local())
	for _, link := range []string{f.URL(), f.URL() + "/sign-in", f.URL() + "/sign-in?secret=", f.Link() + "X", f.URL() + "/~aaaaaaaaaaaaaaaa/"} {
		stranger, reply := webtest.SignIn(t, link)
		want(t, reply, http.StatusUnauthorized, "Sign in with your link")
		want(t, stranger.Post("/act", nil), http.StatusUnauthorized, "Sign in with your link")
	}

	owner, reply := webtest.SignIn(t, f.Link())
	if want(t, reply, http.StatusOK, "Page /"); reply.Path != "/" {
		t.Errorf("the secret is left in the address bar: %s", reply.Path)
	}
	want(t, owner.Post("/act", nil), http.StatusOK, "Done by "+web.AccountName())
	if strings.Contains(owner.Get("/").Body, "Done by") {
		t.Error("a notice is shown twice")
	}

	base, _ := url.Parse(owner.Base + "/")
	owner.Header.Set("Cookie", owner.HTTP.Jar.Cookies(base)[0].String())
	want(t, owner.Post("/sign-out", nil), http.StatusOK, "You have signed out")
	if want(t, owner.Post("/act", nil), http.StatusUnauthorized, "Sign in"); f.acted.Load() != 1 {
		t.Errorf("%d actions, want 1", f.acted.Load())
	}
}

func TestOtherSitesAndNamesAreTurnedAway(t *testing.T) {
	t.Parallel()
	f := serve(t, local())
	owner, reply := webtest.SignIn(t, f.Link())
	if policy := reply.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
	for _, c := range []struct {
		header, value string
		status        int
	}{
		{"Sec-Fetch-Site", "cross-site", http.StatusForbidden},
		{"Sec-Fetch-Site", "same-site", http.StatusForbidden},
		{"Origin", "http://127.0.0.1:1", http.StatusForbidden},
		{"Origin", "null", http.StatusForbidden},
		{"Host", "rebound.example", http.StatusMisdirectedRequest},
		{"Host", "127.0.0.1.rebound.example", http.StatusMisdirectedRequest},
	} {
		owner.Header = http.Header{c.header: {c.value}}
		if reply := owner.Post("/act", nil); reply.Status != c.status || f.acted.Load() != 0 {
			t.Errorf("%s: %s gives %d, want %d and no action", c.header, c.value, reply.Status, c.status)
		}
	}
	owner.Header = http.Header{}
	want(t, owner.Get("/?say="+url.QueryEscape(`<a href="/x">`)), http.StatusOK, `&lt;a href=&#34;/x&#34;&gt;`)
}

func TestUnsafeSettingsAreRefused(t *testing.T) {
	t.Parallel()
	const public = "https://lodge.example"
	oidc := config.OIDC{Issuer: "https://provider.example", ClientID: "lodge", Approvers: []string{"officers"}}
	for _, c := range []struct {
		settings config.Site
		want     string
	}{
		{config.Site{Listen: "0.0.0.0:0"}, "need OpenID Connect"},
		{config.Site{Listen: ":0"}, "need OpenID Connect"},
		{config.Site{Listen: "127.0.0.1:0", URL: public}, "need OpenID Connect"},
		{config.Site{Listen: "127.0.0.1:0", BehindProxy: true}, "need OpenID Connect"},
		{config.Site{Listen: ":0", OIDC: oidc}, "console.url is not set"},
		{config.Site{Listen: ":0", URL: public, OIDC: oidc}, "console.behind_proxy"},
		{config.Site{Listen: "127.0.0.1:0", OIDC: config.OIDC{Issuer: oidc.Issuer, ClientID: "lodge"}}, "nobody could sign in"},
		{config.Site{Listen: "127.0.0.1:0", OIDC: config.OIDC{Approvers: oidc.Approvers}}, "console.oidc.issuer is not set"},
	} {
		c.settings.Section = "console"
		if _, err := web.Listen(t.Context(), c.settings, web.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v, want %q", c.settings, err, c.want)
		}
	}
}

func TestInABrowserAnotherPortGetsNothing(t *testing.T) {
	t.Parallel()
	f := serve(t, local())
	var leaked atomic.Value
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cookie := r.Header.Get("Cookie"); cookie != "" {
			leaked.Store(cookie)
		}
		fmt.Fprintf(w, `<!doctype html><form method="post" action="%s/act"><button>Act</button></form>`, r.FormValue("site"))
	}))
	defer neighbour.Close()

	b := webtest.NewBrowser(t)
	b.Open(f.URL() + "/runs/1")
	b.Await("Sign in with your link")
	b.Audit("sign-in")
	b.Open(f.Link())
	b.Await("Page /")
	root := webtest.Evaluate[string](b, "location.href.slice(0, -1)")

	b.Open(neighbour.URL + "/?site=" + f.URL())
	if cookie := leaked.Load(); cookie != nil {
		t.Errorf("another port was sent %s", cookie)
	}
	// Even a neighbour that knew the root could not act.
	b.Open(neighbour.URL + "/?site=" + root)
	b.Follow("Act")
	if b.Await("That request came from another site"); f.acted.Load() != 0 {
		t.Error("another port's form was acted on")
	}

	// A link in an email has no root.
	b.Open(f.URL() + "/runs/1?say=hello")
	b.Await("Page /runs/1", "hello")
	b.Audit("message")
	b.Follow("Sign out")
	b.Open(f.URL() + "/runs/1")
	b.Await("Sign in with your link")
}
