package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
)

var (
	//go:embed pages
	ownPages embed.FS
	//go:embed layout.html
	layout string
	//go:embed assets
	assets embed.FS
)

// Page is what the layout is given. A page's own template, "content", is given it too.
type Page struct {
	// Status is 200 if it is zero.
	Status int
	Title  string
	Nav    []NavItem
	Data   any

	// Render sets the rest.
	Name, Owner, Home, Assets string
	User                      User
	Notice                    Notice
}

// Top starts a link from the top of the site, even on a page that is Under a prefix.
const Top = "/.."

// NavItem is a link in the site's navigation.
type NavItem struct {
	Text, Path string
	Current    bool
	// Count is shown beside the text, unless it is zero.
	Count int
}

// Pages is a set of templates, each in the shared layout.
type Pages struct {
	site      *Site
	templates map[string]*template.Template
}

// Pages parses each pages/NAME.html of files, which must define "content", together with every
// pages/parts/*.html. It panics on a mistake, as the files are embedded.
func (s *Site) Pages(files fs.FS, funcs template.FuncMap) *Pages {
	base := template.Must(template.New("layout").Funcs(funcs).Parse(layout))
	// Glob fails only for a malformed pattern.
	parts, _ := fs.Glob(files, "pages/parts/*.html")
	names, _ := fs.Glob(files, "pages/*.html")
	p := &Pages{site: s, templates: map[string]*template.Template{}}
	for _, name := range names {
		p.templates[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(base.Clone()).ParseFS(files, append(parts, name)...))
	}
	return p
}

// Render writes a whole page, or none of it.
func (p *Pages) Render(w http.ResponseWriter, r *http.Request, name string, page Page) {
	s, v := p.site, visitorOf(r)
	page.Name, page.Owner, page.Home, page.Assets, page.User = s.options.Name, s.options.Owner, s.options.Home, assetsVersion(), v.user
	// A page that a script has fetched is not one that the user sees.
	if r.Header.Get("Sec-Fetch-Dest") != "empty" {
		s.sessions.with(v.session, func(found *session) { page.Notice, found.notice = found.notice, Notice{} })
	}
	var body bytes.Buffer
	if err := p.templates[name].Execute(&body, page); err != nil {
		s.options.Logger.Error("page not rendered", "page", name, "error", err)
		http.Error(w, "Lodge could not show this page. Its log has the cause.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(cmp.Or(page.Status, http.StatusOK))
	// Text has had its quotation marks escaped, so this finds only the templates' own links.
	// The first three lead out of any section.
	root := Root(r)
	rooted := strings.NewReplacer(` href="/assets/`, ` href="`+v.root+`/assets/`, ` action="/sign-out`, ` action="`+v.root+`/sign-out`, ` href="`+Top+`/`, ` href="`+v.root+`/`,
		` href="/`, ` href="`+root+`/`, ` action="/`, ` action="`+root+`/`, ` formaction="/`, ` formaction="`+root+`/`)
	_, _ = rooted.WriteString(w, body.String()) // a failure means that the browser has gone
}

// Message writes a page that says one thing, such as why a request was refused.
func (s *Site) Message(w http.ResponseWriter, r *http.Request, status int, title, text string) {
	s.messages.Render(w, r, "message", Page{Status: status, Title: title, Data: text})
}

// assetsVersion changes with the assets, so that browsers may keep them.
var assetsVersion = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(assets, "assets/*")
	for _, name := range names {
		content, _ := assets.ReadFile(name) // embedded files can always be read
		sum.Write(content)
	}
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

func serveAsset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(w, r, assets, "assets/"+r.PathValue("name"))
}
