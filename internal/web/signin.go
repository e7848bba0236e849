package web

import (
	"cmp"
	"crypto/subtle"
	"net/http"
	"os"
	"os/user"
	"strconv"
)

const signInPath = "/sign-in"

// Require lets through only people who have signed in with at least the role.
func (s *Site) Require(role Role, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch held := UserOf(r).Role; {
		case held >= role:
			next.ServeHTTP(w, r)
		case held > 0:
			s.Message(w, r, http.StatusForbidden, "Only an approver can do that", "You are signed in as a viewer, so nothing was changed.")
		case s.provider != nil && r.Method == http.MethodGet:
			s.startSignIn(w, r, visitorOf(r).section+r.URL.RequestURI())
		case s.provider != nil:
			s.Message(w, r, http.StatusUnauthorized, "Your session has ended", "Nothing was changed. Go back and reload the page to sign in again.")
		default:
			s.askForLink(w, r)
		}
	})
}

func (s *Site) signIn(w http.ResponseWriter, r *http.Request) {
	switch given := r.URL.Query().Get("secret"); {
	case s.provider != nil:
		s.startSignIn(w, r, s.options.Home)
	case s.secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(s.secret)) == 1:
		s.admit(w, r, User{Name: AccountName(), Role: Approver}, s.options.Home)
	default:
		s.askForLink(w, r)
	}
}

func (s *Site) askForLink(w http.ResponseWriter, r *http.Request) {
	if s.secret == "" {
		s.Message(w, r, http.StatusForbidden, "Sign-in is not set up", "These pages need "+s.settings.Section+".oidc in Lodge's settings.")
		return
	}
	s.messages.Render(w, r, "sign-in", Page{Status: http.StatusUnauthorized, Title: "Sign in with your link"})
}

// AccountName names the person who started this process, for the record of decisions.
func AccountName() string {
	name := "uid " + strconv.Itoa(os.Getuid())
	if account, err := user.Current(); err == nil {
		name = account.Username
	}
	return cmp.Or(os.Getenv("SUDO_USER"), name)
}
