package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/lodge/lodge/internal/source"
)

const (
	exampleRegisterURL = "http://127.0.0.1:8600/api/v2026.1"
	exampleDatabaseURL = "postgres://user:password@host:5432/database"
	maxNameLength      = 100
)

// setting is one key. Its value is text, whether it comes from the file or the environment.
type setting struct {
	key      string
	fallback string
	// parse stores a value that is not empty. Its error reads on from the key.
	parse func(value string) error
}

// settings lists every key, each bound to its place in c. Relative paths start at dir.
func (c *Config) settings(dir string) []setting {
	r := &c.Register
	settings := []setting{
		{"institution", "", name(&c.Institution)},
		{"data_dir", ".lodge", path(&c.DataDir, dir)},
		{"register.url", "", registerURL(&r.URL)},
		{"register.token_file", "register.token", path(&r.TokenFile, dir)},
		{"register.rate_limit", "100", rateLimit(&r.RateLimit)},
		{"register.timeout", "30s", duration(&r.Timeout, time.Millisecond)},
		{"register.settle", "2m", duration(&r.Settle, 0)},
		{"register.mass_delete.count", "10", wholeNumber(&r.MassDelete.Count, 1, "placements, 1 or more")},
		{"register.mass_delete.percent", "10", percentage(&r.MassDelete.Percent)},
		{"register.source.url", "", databaseURL(&r.Source.URL)},
	}
	settings = append(settings, c.Database.settings(dir)...)
	settings = append(settings, c.Temporal.settings(dir)...)
	settings = append(settings, c.Console.settings("console", "127.0.0.1:8650", dir)...)
	settings = append(settings, c.unattendedSettings()...)
	settings = append(settings, c.Aggregator.settings(dir)...)
	settings = append(settings, c.ISPP.settings(dir)...)
	for _, table := range c.tables() {
		settings = append(settings,
			setting{table.key + ".file", "", sourceFile(&table.spec.File, dir)},
			setting{table.key + ".sheet", "", name(&table.spec.Sheet)},
			setting{table.key + ".query", "", query(&table.spec.Query)})
	}
	return settings
}

func (s setting) apply(value string) error {
	value = cmp.Or(strings.TrimSpace(value), s.fallback)
	if value == "" {
		return nil
	}
	err := s.parse(value)
	switch {
	case err == nil:
		return nil
	case inEnvironment(s.key):
		return fmt.Errorf("%s (set by %s) %w", s.key, envName(s.key), err)
	}
	return fmt.Errorf("%s %w", s.key, err)
}

func name(into *string) func(string) error {
	return func(value string) error {
		if len(value) > maxNameLength || strings.ContainsFunc(value, unicode.IsControl) {
			return fmt.Errorf("must be a name of at most %d characters, on one line", maxNameLength)
		}
		*into = value
		return nil
	}
}

func path(into *string, dir string) func(string) error {
	return func(value string) error {
		if strings.HasPrefix(value, "~/") {
			return errors.New("starts with ~, which only a shell understands: give the full path, or one relative to the configuration file")
		}
		if !filepath.IsAbs(value) {
			value = filepath.Join(dir, value)
		}
		*into = filepath.Clean(value)
		return nil
	}
}

var placeholder = regexp.MustCompile(`\{\w*\}`)

func sourceFile(into *string, dir string) func(string) error {
	return func(value string) error {
		for _, found := range placeholder.FindAllString(value, -1) {
			if found != "{period}" {
				return fmt.Errorf("holds %s, but the only placeholder is {period}", found)
			}
		}
		return path(into, dir)(value)
	}
}

func query(into *string) func(string) error {
	return func(value string) error {
		*into = value
		return source.CheckQuery(value)
	}
}

func wholeNumber(into *int, least int, meaning string) func(string) error {
	return func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < least {
			return fmt.Errorf("must be a whole number of %s, not %q", meaning, value)
		}
		*into = n
		return nil
	}
}

func rateLimit(into *int) func(string) error {
	return func(value string) error {
		err := wholeNumber(into, 0, "requests a minute, or 0 for no limit")(value)
		if err == nil && *into == 1 {
			return errors.New("must be 2 or more, since an update follows a read in the same minute, or 0 for no limit")
		}
		return err
	}
}

func percentage(into *float64) func(string) error {
	return func(value string) error {
		n, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64)
		if inRange := n >= 0 && n <= 100; err != nil || !inRange {
			return fmt.Errorf("must be a number from 0 to 100, not %q", value)
		}
		*into = n
		return nil
	}
}

func duration(into *time.Duration, least time.Duration) func(string) error {
	return func(value string) error {
		d, err := time.ParseDuration(value)
		// ParseDuration lets a bare 0 through, which could be taken to mean "no limit".
		if err != nil || d < least || !unicode.IsLetter(rune(value[len(value)-1])) {
			return fmt.Errorf("must be a duration of %s or more with its unit, such as 30s or 2m, not %q", least, value)
		}
		*into = d
		return nil
	}
}

func address(into *string) func(string) error {
	return func(value string) error {
		host, port, err := net.SplitHostPort(value)
		if err != nil || host == "" || strings.ContainsAny(host, "/@ ") || !isPort(port) {
			return errors.New("must be a host and port such as localhost:7233, or empty for the embedded server")
		}
		*into = value
		return nil
	}
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// A URL may hold a password, so its errors quote neither value nor cause.
func registerURL(into *string) func(string) error {
	return func(value string) error {
		u, err := url.Parse(value)
		switch {
		case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http") || (u.Port() != "" && !isPort(u.Port())):
			return errors.New("must be an https URL that ends in the API version, or an http one on this machine such as " + exampleRegisterURL)
		case u.User != nil:
			return errors.New("must not hold a user name or password: the token goes in register.token_file or " + TokenVariable)
		case strings.ContainsAny(value, "?#"):
			return errors.New("must end in the API version, with no ? or # part")
		case u.Scheme == "http" && !isLoopback(u.Hostname()):
			return errors.New("must use https, since plain http is allowed only to this machine (localhost, 127.0.0.1 or ::1)")
		}
		u.Host = strings.ToLower(u.Host)
		*into = strings.TrimRight(u.String(), "/")
		return nil
	}
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
