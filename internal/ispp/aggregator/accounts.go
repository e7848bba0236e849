package aggregator

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/mail"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// NationalSource supplied the original service's nationwide records.
const NationalSource = "NFSDPortal"

const maxNameLength = 100

// A code is a user name, a CQL term and part of an OAI-PMH set's name.
var codePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)

// newSecret returns 128 random bits, as text. Nobody can guess those, so a quick hash protects
// them as well as a slow one would, and an upload does not pay for the slow one.
func newSecret() (secret string, hash []byte) {
	secret = rand.Text()
	return secret, hashOf(secret)
}

func hashOf(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// Accounts lists the sources or the keys.
func (a *Aggregator) Accounts(ctx context.Context, role store.Role) ([]store.Account, error) {
	all, err := a.store.Accounts(ctx)
	return slices.DeleteFunc(all, func(account store.Account) bool { return account.Role != role }), err
}

// AddAccount returns the new account's secret, which is not kept.
func (a *Aggregator) AddAccount(ctx context.Context, role store.Role, name string, profile store.Profile) (string, error) {
	switch {
	case role == store.RoleSource && (!codePattern.MatchString(name) || len(name) > maxNameLength):
		return "", refuse(BadRequest, "%q cannot be a source's code: use up to %d letters, digits, underscores, hyphens and full stops, as in Devon_County_Council", name, maxNameLength)
	case strings.TrimSpace(name) == "" || !isName(name):
		return "", refuse(BadRequest, "a key's name must be 1 to %d characters, on one line", maxNameLength)
	}
	if err := a.checkProfile(ctx, profile); err != nil {
		return "", err
	}
	secret, hash := newSecret()
	err := a.store.AddAccount(ctx, store.Account{Role: role, Name: name, SecretHash: hash, Profile: profile})
	if errors.Is(err, store.ErrAccountExists) {
		return "", refuse(BadRequest, "the %s %s already exists: `lodge ispp %[1]s rotate` gives it a new secret", role, name)
	}
	return secret, err
}

// Rotate gives an account a new secret, even a revoked one. The old stops working at once.
func (a *Aggregator) Rotate(ctx context.Context, role store.Role, name string) (string, error) {
	secret, hash := newSecret()
	return secret, a.changeAccount(ctx, role, name, func(account *store.Account) error {
		account.SecretHash = hash
		return nil
	})
}

// Revoke takes away an account's secret, and reports whether it had one. A source's records stay.
func (a *Aggregator) Revoke(ctx context.Context, role store.Role, name string) (revoked bool, err error) {
	err = a.changeAccount(ctx, role, name, func(account *store.Account) error {
		revoked, account.SecretHash = account.SecretHash != nil, nil
		return nil
	})
	return revoked, err
}

// SetProfile lets change alter a source's profile.
func (a *Aggregator) SetProfile(ctx context.Context, code string, change func(*store.Profile)) error {
	return a.changeAccount(ctx, store.RoleSource, code, func(account *store.Account) error {
		change(&account.Profile)
		return a.checkProfile(ctx, account.Profile)
	})
}

func (a *Aggregator) changeAccount(ctx context.Context, role store.Role, name string, change func(*store.Account) error) error {
	err := a.store.ChangeAccount(ctx, role, name, change)
	if errors.Is(err, store.ErrNoAccount) {
		return refuse(NotFound, "there is no %s called %s: `lodge ispp %[1]s list` shows those there are", role, name)
	}
	return err
}

func isName(text string) bool {
	return len(text) <= maxNameLength && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func (a *Aggregator) checkProfile(ctx context.Context, p store.Profile) error {
	if !isName(p.Title) {
		return refuse(BadRequest, "a source's title must be at most %d characters, on one line", maxNameLength)
	}
	for _, link := range []string{p.FeedbackURL, p.IconURL} {
		if u, err := url.Parse(link); link != "" && (err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http") {
			return refuse(BadRequest, "%q is not a web address: start it with https://", link)
		}
	}
	if parsed, err := mail.ParseAddress(p.FeedbackEmail); p.FeedbackEmail != "" && (err != nil || parsed.Address != p.FeedbackEmail) {
		return refuse(BadRequest, "%q is not an email address", p.FeedbackEmail)
	}
	sources, err := a.Accounts(ctx, store.RoleSource)
	if err != nil {
		return err
	}
	for _, code := range p.ActsFor {
		if newAccounts(sources).source(code) == nil {
			return refuse(NotFound, "there is no source called %s to act for: add it first", code)
		}
	}
	return nil
}

// Credentials are a source's code and password.
type Credentials struct{ User, Password string }

// authenticate returns the account, or nil.
func (a *accounts) authenticate(c Credentials) *store.Account {
	account := a.source(c.User)
	if account == nil || subtle.ConstantTimeCompare(account.SecretHash, hashOf(c.Password)) != 1 {
		return nil
	}
	return account
}

var errUnauthorised = refuse(Unauthorised, "The user name or password is wrong or missing. Send the source's code and password by HTTP Basic authentication.")

// authorise returns the source that the credentials are to act as: owner, or else their own.
func (a *accounts) authorise(c Credentials, owner string) (*store.Account, error) {
	account := a.authenticate(c)
	switch other := a.source(owner); {
	case account == nil:
		return nil, errUnauthorised
	case owner == "" || other == account:
		return account, nil
	case other != nil && slices.ContainsFunc(account.Profile.ActsFor, func(code string) bool { return a.source(code) == other }):
		return other, nil
	}
	return nil, refuse(ForbiddenOwner, "%s may not upload as %.100q. Leave the owner out, or ask the administrator to let this account act for it.", account.Name, owner)
}

// authorise asks the database only when the mirror would refuse, as it may not have the account yet.
func (a *Aggregator) authorise(ctx context.Context, c Credentials, owner string) (*store.Account, error) {
	if known := a.mirror.reference.Load().accounts; known != nil {
		if source, err := known.authorise(c, owner); err == nil {
			return source, nil
		}
	}
	if err := a.mirror.sync(ctx); err != nil {
		return nil, err
	}
	return a.mirror.reference.Load().accounts.authorise(c, owner)
}

// Authenticate turns away an uploader before its document is read. Upload checks again, and has the last word.
func (a *Aggregator) Authenticate(ctx context.Context, c Credentials) error {
	_, err := a.authorise(ctx, c, "")
	return err
}
