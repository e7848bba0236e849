package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lodge/lodge/internal/record"
)

// File is a configuration file as it was when it was read. The zero value is none.
type File struct{ Path, Digest string }

func fileAt(path string) File {
	content, _ := os.ReadFile(path) //nolint:gosec // The user's own file. Loading it reports any error.
	return File{path, record.Fingerprint(string(content))}
}

// Changed reports whether the file has been edited since.
func (f File) Changed() bool { return f.Path != "" && fileAt(f.Path) != f }

// PlanDigest stands for the settings that decide what a plan holds. It rests on no password.
func (r Register) PlanDigest() (string, error) {
	r.Source.URL = withoutPassword(r.Source.URL)
	source, err := json.Marshal(r.Source)
	return record.Fingerprint(r.URL, string(source), fmt.Sprint(r.MassDelete)), err
}

// PlanDigest is as Register's.
func (i ISPP) PlanDigest() (string, error) {
	i.Source.URL = withoutPassword(i.Source.URL)
	source, err := json.Marshal(i.Source)
	return record.Fingerprint(i.URL, i.Username, i.Publisher, fmt.Sprint(i.Authoritative), string(source)), err
}

func withoutPassword(address string) string {
	if database, err := pgconn.ParseConfig(address); err == nil && address != "" {
		return fmt.Sprintln(database.Host, database.Port, database.Database, database.User)
	}
	return address
}

// HostOf is the host and port of a URL that has been validated.
func HostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return address
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme]))
}
