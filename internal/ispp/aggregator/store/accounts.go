package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/database"
)

// Role is what an account is for.
type Role string

// A source uploads records, and a key reads them.
const (
	RoleSource Role = "source"
	RoleKey    Role = "key"
)

// Account is a source or a reader's key.
type Account struct {
	Role Role
	// Name is a source's code, or whom a key was issued to.
	Name string
	// SecretHash is nil once the account is revoked.
	SecretHash []byte
	Profile    Profile
	Created    time.Time
}

// Profile is what an administrator has said of a source.
type Profile struct {
	// Title is the name that the public sees.
	Title string `json:"title,omitempty"`
	// These three credit the source in search results.
	FeedbackURL   string `json:"feedback_url,omitempty"`
	FeedbackEmail string `json:"feedback_email,omitempty"`
	IconURL       string `json:"icon_url,omitempty"`
	// Nationwide puts the source's records in every search by place.
	Nationwide bool `json:"nationwide,omitempty"`
	// ActsFor lists the other sources that it may upload as.
	ActsFor []string `json:"acts_for,omitempty"`
}

// The errors of AddAccount and ChangeAccount.
var (
	ErrAccountExists = errors.New("the account exists")
	ErrNoAccount     = errors.New("there is no such account")
)

const accountColumns = `role, name, secret_hash, profile, created_at`

func (a *Account) fields() []any {
	return []any{&a.Role, &a.Name, &a.SecretHash, &a.Profile, &a.Created}
}

// Accounts returns every account, by name.
func (s *Store) Accounts(ctx context.Context) ([]Account, error) {
	accounts, err := database.Collect(ctx, s.pool, (*Account).fields, `SELECT `+accountColumns+` FROM ispp.accounts ORDER BY lower(name)`)
	return accounts, wrap("read accounts", err)
}

// AddAccount stores a new account. Names that differ only in case are the same.
func (s *Store) AddAccount(ctx context.Context, a Account) error {
	return wrap("add the account", s.revise(ctx, "accounts", func(tx pgx.Tx) error {
		added, err := tx.Exec(ctx, `INSERT INTO ispp.accounts (role, name, secret_hash, profile) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
			a.Role, a.Name, a.SecretHash, a.Profile)
		if err == nil && added.RowsAffected() == 0 {
			return ErrAccountExists
		}
		return err
	}))
}

// ChangeAccount lets change alter an account's secret and profile.
func (s *Store) ChangeAccount(ctx context.Context, role Role, name string, change func(*Account) error) error {
	return s.revise(ctx, "accounts", func(tx pgx.Tx) error {
		var a Account
		err := tx.QueryRow(ctx, `SELECT `+accountColumns+` FROM ispp.accounts WHERE role = $1 AND lower(name) = lower($2) FOR UPDATE`,
			role, name).Scan(a.fields()...)
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrNoAccount
		} else if err != nil {
			return wrap("read the account", err)
		}
		if err := change(&a); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE ispp.accounts SET secret_hash = $3, profile = $4 WHERE role = $1 AND name = $2`,
			role, a.Name, a.SecretHash, a.Profile)
		return wrap("change the account", err)
	})
}
