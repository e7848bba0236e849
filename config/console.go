package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
)

// Site says where web pages are served, and who may sign in to them.
type Site struct {
	// Section is the part of the settings that these came from, for messages.
	Section string
	// Listen is a host and port. Port 0 is any free one.
	Listen string
	// URL is where browsers find the site, with no path. Empty means plain HTTP to Listen.
	URL string
	TLS struct{ CertFile, KeyFile string }
	// BehindProxy declares that a proxy takes care of TLS.
	BehindProxy bool
	OIDC        OIDC
}

// OIDC is sign-in by OpenID Connect. It is in use if Issuer is set.
type OIDC struct {
	Issuer, ClientID, ClientSecretFile string
	// Scopes are asked for as well as openid, profile and email.
	Scopes []string
	// RolesClaim is the claim of the ID token that holds the values in Viewers and Approvers.
	RolesClaim         string
	Viewers, Approvers []string
}

// settings lists a site's keys under section. Relative paths start at dir.
func (s *Site) settings(section, listen, dir string) []setting {
	s.Section = section
	return []setting{
		{section + ".listen", listen, listenAddress(&s.Listen)},
		{section + ".url", "", siteURL(&s.URL)},
		{section + ".tls.cert_file", "", path(&s.TLS.CertFile, dir)},
		{section + ".tls.key_file", "", path(&s.TLS.KeyFile, dir)},
		{section + ".behind_proxy", "false", trueOrFalse(&s.BehindProxy)},
		{section + ".oidc.issuer", "", issuerURL(&s.OIDC.Issuer)},
		{section + ".oidc.client_id", "", name(&s.OIDC.ClientID)},
		{section + ".oidc.client_secret_file", "", path(&s.OIDC.ClientSecretFile, dir)},
		{section + ".oidc.scopes", "", commaList(&s.OIDC.Scopes)},
		{section + ".oidc.roles_claim", "groups", name(&s.OIDC.RolesClaim)},
		{section + ".oidc.viewers", "", commaList(&s.OIDC.Viewers)},
		{section + ".oidc.approvers", "", commaList(&s.OIDC.Approvers)},
	}
}

// Address is the start of a link to the site.
func (s Site) Address() string { return cmp.Or(s.URL, "http://"+s.Listen) }

// Local reports whether only this machine can reach the site. A proxy may bring anyone to it.
func (s Site) Local() bool {
	host, _, _ := net.SplitHostPort(s.Listen)
	u, err := url.Parse(s.Address())
	return err == nil && isLoopback(host) && isLoopback(u.Hostname()) && !s.BehindProxy
}

// AnswersTo reports whether a Host header is the site's own, and not a foreign name that has been
// pointed at its address. On loopback any port will do, as an SSH tunnel may change it.
func (s Site) AnswersTo(host string) bool {
	if s.Local() {
		return isLoopback((&url.URL{Host: host}).Hostname())
	}
	return strings.EqualFold("https://"+strings.TrimSuffix(host, ":443"), s.URL)
}

// Validate checks that the settings are safe together.
func (s Site) Validate() error {
	key, secure, tls := s.Section, strings.HasPrefix(s.URL, "https:"), s.TLS.CertFile != ""
	switch {
	case tls != (s.TLS.KeyFile != ""):
		return fmt.Errorf("%s.tls needs both cert_file and key_file", key)
	case (tls || !s.Local()) && !secure:
		return fmt.Errorf("%s.url is not set to an https address: set it to the one that browsers use, such as https://lodge.example.ac.uk", key)
	case secure && !tls && !s.BehindProxy:
		return fmt.Errorf("%[1]s.url is https: set %[1]s.tls.cert_file and key_file, or %[1]s.behind_proxy if a proxy takes care of TLS", key)
	case s.OIDC.Issuer == "" && (s.OIDC.ClientID != "" || len(s.OIDC.Viewers)+len(s.OIDC.Approvers) > 0):
		return fmt.Errorf("%s.oidc.issuer is not set: set it to your OpenID provider's address, or remove the rest of %[1]s.oidc", key)
	case s.OIDC.Issuer != "" && s.OIDC.ClientID == "":
		return fmt.Errorf("%s.oidc.client_id is not set: set it to the ID that your OpenID provider gave Lodge", key)
	case s.OIDC.Issuer != "" && len(s.OIDC.Viewers)+len(s.OIDC.Approvers) == 0:
		return fmt.Errorf("%s.oidc.approvers is not set, so nobody could sign in: set it, or viewers, to values of the claim %q", key, s.OIDC.RolesClaim)
	}
	return nil
}

// ClientSecret returns the OpenID client's secret, which is empty for a public client.
func (s Site) ClientSecret() (string, error) {
	secret := os.Getenv(envName(s.Section + ".oidc.client_secret"))
	if secret == "" && s.OIDC.ClientSecretFile != "" {
		data, err := os.ReadFile(s.OIDC.ClientSecretFile)
		if err != nil {
			return "", fmt.Errorf("read %s.oidc.client_secret_file: %w", s.Section, err)
		}
		secret = strings.TrimPrefix(string(data), "\ufeff")
	}
	return strings.TrimSpace(secret), nil
}

func listenAddress(into *string) func(string) error {
	return func(value string) error {
		host, port, err := net.SplitHostPort(value)
		if err != nil || strings.ContainsAny(host, "/@ ") || port != "0" && !isPort(port) {
			return errors.New("must be an address and port such as 127.0.0.1:8650")
		}
		*into = value
		return nil
	}
}

func webURL(value string) (*url.URL, error) {
	u, err := url.Parse(value)
	if err != nil || u.Hostname() == "" || u.User != nil || strings.ContainsAny(value, "?#") ||
		u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())) {
		return nil, errors.New("must be an https URL, or an http one on this machine, with no user name, ? or # part")
	}
	return u, nil
}

func siteURL(into *string) func(string) error {
	return func(value string) error {
		u, err := webURL(value)
		if err != nil {
			return err
		}
		if strings.Trim(u.Path, "/") != "" {
			return errors.New("must have no path: give the site a host name or a port of its own")
		}
		host := strings.ToLower(u.Host)
		if u.Scheme == "https" {
			// Browsers leave it out of the Host header.
			host = strings.TrimSuffix(host, ":443")
		}
		*into = u.Scheme + "://" + host
		return nil
	}
}

// issuerURL keeps the value as typed, since it must match the provider's to the last slash.
func issuerURL(into *string) func(string) error {
	return func(value string) error {
		*into = value
		_, err := webURL(value)
		return err
	}
}

func trueOrFalse(into *bool) func(string) error {
	return func(value string) error {
		if *into = strings.EqualFold(value, "true"); !*into && !strings.EqualFold(value, "false") {
			return fmt.Errorf("must be true or false, not %q", value)
		}
		return nil
	}
}

func commaList(into *[]string) func(string) error {
	return func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				*into = append(*into, item)
			}
		}
		return nil
	}
}
