package web

import (
	"context"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"
)

// sessionLife is a working day. It also bounds how long someone keeps a role that has been taken away.
const sessionLife = 10 * time.Hour

// Role is what a person may do. An approver may do all that a viewer may.
type Role int

// The zero Role is that of someone who has not signed in.
const (
	Viewer Role = iota + 1
	Approver
)

// User is a person who has signed in.
type User struct {
	// Name goes on their decisions.
	Name string
	Role Role
}

// CanApprove reports whether the user may change anything.
func (u User) CanApprove() bool { return u.Role >= Approver }

// Notice is the outcome of an action, shown once on the next page.
type Notice struct {
	Text   string
	Failed bool
}

type session struct {
	user    User
	expires time.Time
	notice  Notice
}

// sessions are held in memory, so a restart signs everyone out.
type sessions struct {
	mu   sync.Mutex
	byID map[string]*session
}

func (s *sessions) start(user User) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[string]*session{}
	}
	maps.DeleteFunc(s.byID, func(_ string, old *session) bool { return time.Now().After(old.expires) })
	id := rand.Text()
	s.byID[id] = &session{user: user, expires: time.Now().Add(sessionLife)}
	return id
}

// with calls use on the session, if it is live.
func (s *sessions) with(id string, use func(*session)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.byID[id]; found != nil && time.Now().Before(found.expires) {
		use(found)
	}
}

// A browser sends a cookie to every port of its host, so on loopback any account's server could
// collect it. There each session lives under a random root, /~ROOT, which is the cookie's path:
// a server that does not know the root is sent nothing. Handlers never see the root. Render and
// Redirect put it back.
var rootPattern = regexp.MustCompile(`^/~[a-z2-7]{16}/`)

type visitor struct {
	root, session string
	// section is the prefix that Under has taken off the path.
	section string
	user    User
}

type visitorKey struct{}

func visitorOf(r *http.Request) visitor {
	v, _ := r.Context().Value(visitorKey{}).(visitor)
	return v
}

// UserOf returns who made the request, or the zero User.
func UserOf(r *http.Request) User { return visitorOf(r).user }

// Root is what the browser has in front of the request's path.
func Root(r *http.Request) string { return visitorOf(r).root + visitorOf(r).section }

// Under serves a whole set of pages below a prefix, which their links and redirects are given too.
func Under(prefix string, pages http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := visitorOf(r)
		v.section = prefix
		http.StripPrefix(prefix, pages).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, v)))
	})
}

// Redirect sends the browser to a path of this site.
func Redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, Root(r)+path, http.StatusSeeOther)
}

// Referrer is the path of the page that a request came from, or "/" if the browser has not said.
func Referrer(r *http.Request) string {
	if from, err := url.Parse(r.Referer()); err == nil && from.Host == r.Host {
		if path := strings.TrimPrefix(from.RequestURI(), Root(r)); IsLocalPath(path) {
			return path
		}
	}
	return "/"
}

// Notify shows a notice on the next page that the user sees.
func (s *Site) Notify(r *http.Request, notice Notice) {
	s.sessions.with(visitorOf(r).session, func(found *session) { found.notice = notice })
}

// visit finds out who a request is from, and takes the root off its path.
func (s *Site) visit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := visitor{root: strings.TrimSuffix(rootPattern.FindString(r.URL.Path), "/")}
		for _, cookie := range r.CookiesNamed(s.cookieName("session")) {
			s.sessions.with(cookie.Value, func(found *session) { v.session, v.user = cookie.Value, found.user })
		}
		http.StripPrefix(v.root, next).ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitorKey{}, v)))
	})
}

// admit starts a session, and sends the browser on to path.
func (s *Site) admit(w http.ResponseWriter, r *http.Request, user User, path string) {
	root := ""
	if s.settings.Local() {
		root = "/~" + strings.ToLower(rand.Text()[:16])
	}
	s.setCookie(w, "session", s.sessions.start(user), root+"/", sessionLife)
	http.Redirect(w, r, root+path, http.StatusSeeOther)
}

func (s *Site) signOut(w http.ResponseWriter, r *http.Request) {
	s.sessions.with(visitorOf(r).session, func(found *session) { found.expires = time.Time{} })
	s.setCookie(w, "session", "", Root(r)+"/", -time.Second)
	r = r.WithContext(context.WithValue(r.Context(), visitorKey{}, visitor{}))
	s.Message(w, r, http.StatusOK, "You have signed out", "You can close this window.")
}

// cookieName has the prefix that stops a neighbouring host from setting the cookie.
func (s *Site) cookieName(purpose string) string {
	if s.settings.Local() {
		return "lodge-" + purpose
	}
	return "__Host-lodge-" + purpose
}

func (s *Site) setCookie(w http.ResponseWriter, purpose, value, path string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(purpose), Value: value, Path: path, MaxAge: int(life.Seconds()),
		// Strict would sign out anyone who follows a link in an email.
		HttpOnly: true, Secure: s.secure(), SameSite: http.SameSiteLaxMode,
	})
}
