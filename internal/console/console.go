// Package console is the pages in which a returns officer does the whole job. A page reads only
// the ledger, and an action calls what the matching command calls. Every word that belongs to one
// return comes from its record.Wording.
package console

import (
	"context"
	"embed"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/web"
)

//go:embed pages
var files embed.FS

// maxForm is far more than any of the forms can hold.
const maxForm = 64 << 10

type console struct {
	app     *app.App
	ledger  *ledger.Ledger
	wording *record.Wording
	site    *web.Site
	pages   *web.Pages
	logger  *slog.Logger
	jobs    jobs
	paces   paces
	// others lead to the pages of the other returns.
	others []web.NavItem
}

// Serve answers requests until ctx ends, with a set of pages for each return. The apps must already be working on runs.
func Serve(ctx context.Context, site *web.Site, logger *slog.Logger, apps ...*app.App) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	all := http.NewServeMux()
	for _, a := range apps {
		c := &console{app: a, ledger: a.Engine.Ledger, wording: a.Engine.Wording(), site: site, logger: logger, jobs: jobs{ctx: ctx}}
		defer c.jobs.wait()
		for _, other := range apps {
			if other != a {
				c.others = append(c.others, web.NavItem{Text: "Switch to " + other.Engine.Wording().Title, Path: web.Top + other.ConsolePath() + "/"})
			}
		}
		routes, err := c.routes()
		if err != nil {
			return err
		}
		all.Handle(a.ConsolePath()+"/", web.Under(a.ConsolePath(), routes))
	}
	// Jobs are told to stop before they are waited for.
	defer stop()
	return site.Serve(ctx, all)
}

func (c *console) routes() (http.Handler, error) {
	c.pages = c.site.Pages(files, c.funcs())
	mux := http.NewServeMux()
	for pattern, page := range map[string]func(*http.Request) (page, error){
		"/":          func(*http.Request) (page, error) { return page{}, errNotFound },
		"/{$}":       c.overview,
		"/runs":      c.runs,
		"/runs/{id}": c.run,
		"/plan":      c.plan,
		"/review":    c.review,
		"/problems":  c.problems,
		"/cause":     c.cause,
		"/find":      c.find,
		"/record":    c.subject,
		"/override":  c.overrideForm,
		"/reports":   c.reports,

		"/reports/{name}": c.report,
	} {
		mux.Handle("GET "+pattern, c.show(web.Viewer, page))
	}
	mux.Handle("GET /problems/export", c.admit(web.Viewer, c.exportProblems))
	mux.Handle("GET /reports/{name}/export", c.admit(web.Viewer, c.exportReport))

	for pattern, action := range map[string]func(*http.Request) (outcome, error){
		"/plan":             c.startPreview,
		"/runs":             c.startRun,
		"/runs/{id}/cancel": c.cancelRun,
		"/runs/{id}/retry":  c.retryRun,
		"/review":           c.answer,
		"/resolve":          c.resolve,
		"/match":            c.settleMatch,
		"/link":             c.link,
		"/unlink":           c.unlink,
		"/look":             c.lookAgain,
		"/override":         c.override,
		"/override/remove":  c.removeOverride,
		"/reports":          c.refreshReports,
	} {
		mux.Handle("POST "+pattern, c.act(action))
	}
	return mux, c.proxyTemporal(mux)
}

var errNotFound = errors.New("no such page")

// A page is a template, and what to fill it with.
type page struct {
	template, title string
	// section is the path of the part of the navigation that it belongs to.
	section string
	status  int
	data    any
}

// admit lets in people with the role, and reads their form.
func (c *console) admit(role web.Role, handle func(http.ResponseWriter, *http.Request) error) http.Handler {
	return c.site.Require(role, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		if r.ParseForm() != nil || !isText(r) {
			c.site.Message(w, r, http.StatusBadRequest, "That request cannot be read", "It is too long, or holds something that is not text. Nothing was changed.")
			return
		}
		switch err := handle(w, r); {
		case err == nil || r.Context().Err() != nil:
		case errors.Is(err, errNotFound) || errors.Is(err, ledger.ErrNoRun):
			c.site.Message(w, r, http.StatusNotFound, "Page not found", "If you followed a link, what it led to may have been removed.")
		default:
			c.logger.Error("page not shown", "page", r.Pattern, "error", err)
			c.site.Message(w, r, http.StatusInternalServerError, "Lodge could not show this page", "Try again in a moment. If it keeps failing, Lodge’s log has the cause.")
		}
	}))
}

// isText reports whether PostgreSQL would take all that a request holds.
func isText(r *http.Request) bool {
	all := r.URL.Path
	for _, values := range r.Form {
		all += " " + strings.Join(values, " ")
	}
	return utf8.ValidString(all) && !strings.ContainsRune(all, 0)
}

func (c *console) show(role web.Role, build func(*http.Request) (page, error)) http.Handler {
	return c.admit(role, func(w http.ResponseWriter, r *http.Request) error {
		p, err := build(r)
		if err != nil {
			return err
		}
		return c.render(w, r, p)
	})
}

func (c *console) render(w http.ResponseWriter, r *http.Request, p page) error {
	proposing, err := c.ledger.Proposing(r.Context())
	if err != nil {
		return err
	}
	review := web.NavItem{Text: "Review", Path: "/review"}
	for _, n := range proposing {
		review.Count += n
	}
	nav := []web.NavItem{
		{Text: "Overview", Path: "/"}, {Text: "Runs", Path: "/runs"}, review, {Text: "Problems", Path: "/problems"},
		{Text: record.Capitalise(c.wording.Subjects), Path: "/find"},
	}
	if len(c.app.Topics()) > 0 {
		nav = append(nav, web.NavItem{Text: c.reportsTitle(), Path: "/reports"})
	}
	for i := range nav {
		nav[i].Current = nav[i].Path == p.section
	}
	c.pages.Render(w, r, p.template, web.Page{Status: p.status, Title: p.title, Nav: append(nav, c.others...), Data: p.data})
	return nil
}

// An outcome is where an action leads, and what to say there. If the action needs more from the
// person, it has a page instead.
type outcome struct {
	path, notice string
	page         *page
}

// act carries out an approver's action. One that fails leads back to the form's page, with the cause.
func (c *console) act(action func(*http.Request) (outcome, error)) http.Handler {
	return c.admit(web.Approver, func(w http.ResponseWriter, r *http.Request) error {
		// Closing the window must not leave a decision half made.
		done, err := action(r.WithContext(context.WithoutCancel(r.Context())))
		switch {
		case errors.Is(err, errNotFound) || errors.Is(err, ledger.ErrNoRun):
			return err
		case err != nil:
			done.path = ""
			c.site.Notify(r, web.Notice{Text: sentence(err.Error()), Failed: true})
		case done.page != nil:
			return c.render(w, r, *done.page)
		default:
			c.site.Notify(r, web.Notice{Text: done.notice})
		}
		if done.path == "" {
			done.path = web.Referrer(r)
		}
		web.Redirect(w, r, done.path)
		return nil
	})
}

func by(r *http.Request) string { return web.UserOf(r).Name }
