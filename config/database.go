package config

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Database is the PostgreSQL that holds the ledger, or the aggregator's records.
type Database struct {
	// URL is empty for the embedded one. Once loaded, it holds the password and names the TLS files.
	URL          string
	PasswordFile string
	TLS          ClientTLS
}

func (d *Database) settings(dir string) []setting {
	return append([]setting{
		// It is checked by resolve, once it is whole.
		{"database.url", "", func(value string) error { d.URL = value; return nil }},
		{"database.password_file", "", path(&d.PasswordFile, dir)},
	}, d.TLS.settings("database", dir)...)
}

// resolve puts the other settings into the URL, which is all that a driver takes.
func (d *Database) resolve() error {
	if d.URL == "" {
		if d.PasswordFile != "" || d.TLS != (ClientTLS{}) {
			return errors.New("database.password_file and database.tls are for an outside PostgreSQL: set database.url, or remove them")
		}
		return nil
	}
	parameters, err := d.parameters()
	if err != nil {
		return err
	}
	if len(parameters) > 0 {
		u, err := url.Parse(d.URL)
		if err != nil || !strings.HasPrefix(u.Scheme, "postgres") {
			return fmt.Errorf("database.url %w", errDatabaseURL)
		}
		query := u.Query()
		if d.TLS != (ClientTLS{}) && query.Has("sslmode") && query.Get("sslmode") != "verify-full" {
			return errors.New("database.tls means sslmode=verify-full, but database.url has another sslmode: remove one of them")
		}
		for name, value := range parameters {
			query.Set(name, value)
		}
		// PostgreSQL's own programs do not read + as a space.
		u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
		d.URL = u.String()
	}
	return setting{"database.url", "", databaseURL(&d.URL)}.apply(d.URL)
}

func (d *Database) parameters() (parameters map[string]string, err error) {
	parameters = map[string]string{}
	password := secret{
		name: "database password", key: "database.password_file", file: d.PasswordFile, variable: envName("database.password"),
		forbidden: func(r rune) bool { return r < ' ' },
	}
	if password.given() {
		if parameters["password"], err = password.read(); err != nil {
			return nil, err
		}
	}
	// The driver reads the files too, but its errors can quote the URL.
	if _, err := d.TLS.load("database"); err != nil {
		return nil, err
	}
	for name, file := range map[string]string{"sslrootcert": d.TLS.CAFile, "sslcert": d.TLS.CertFile, "sslkey": d.TLS.KeyFile} {
		if file != "" {
			parameters[name], parameters["sslmode"] = file, "verify-full"
		}
	}
	return parameters, nil
}

// A URL may hold a password, so this quotes neither value nor cause.
var errDatabaseURL = errors.New("must be a PostgreSQL URL such as " + exampleDatabaseURL +
	", with any punctuation in the password percent-encoded and any certificate files it names in place")

func databaseURL(into *string) func(string) error {
	return func(value string) error {
		parsed, err := pgconn.ParseConfig(value)
		if err != nil {
			return errDatabaseURL
		}
		if leavesTLSToChance(parsed) {
			return errors.New("names another machine, and could fall back to sending personal data unencrypted: " +
				"add ?sslmode=verify-full to it, or ?sslmode=disable on a network that you trust")
		}
		*into = value
		return nil
	}
}

// leavesTLSToChance reports whether another machine would be tried both with TLS and without, as it is by default.
func leavesTLSToChance(c *pgconn.Config) bool {
	var secure, plain bool
	for _, attempt := range append(c.Fallbacks, &pgconn.FallbackConfig{Host: c.Host, TLSConfig: c.TLSConfig}) {
		if isSocket := strings.HasPrefix(attempt.Host, "/"); !isSocket && !isLoopback(attempt.Host) {
			secure, plain = secure || attempt.TLSConfig != nil, plain || attempt.TLSConfig == nil
		}
	}
	return secure && plain
}
