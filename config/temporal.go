package config

import (
	"crypto/tls"
	"errors"
	"net"
)

// Temporal is the server that runs the workflows.
type Temporal struct {
	// Address is empty for the embedded one.
	Address, Namespace string
	APIKeyFile         string
	TLS                struct {
		// Enabled is nil to leave it to the address and the other settings.
		Enabled *bool
		// ServerName is the name in the server's certificate, if that is not the one in Address.
		ServerName string
		ClientTLS
	}
}

func (t *Temporal) settings(dir string) []setting {
	return append([]setting{
		{"temporal.address", "", address(&t.Address)},
		{"temporal.namespace", "default", name(&t.Namespace)},
		{"temporal.api_key_file", "", path(&t.APIKeyFile, dir)},
		{"temporal.tls.server_name", "", name(&t.TLS.ServerName)},
		{"temporal.tls.enabled", "", func(value string) error {
			t.TLS.Enabled = new(bool)
			return trueOrFalse(t.TLS.Enabled)(value)
		}},
	}, t.TLS.settings("temporal", dir)...)
}

// TemporalAccess is what it takes to be let in.
type TemporalAccess struct {
	// TLS is nil for a plain connection.
	TLS *tls.Config
	// APIKey is nil if there is none. It reads the key afresh, so a new one needs no restart.
	APIKey func() (string, error)
}

// Access reads the certificates and the key. TLS is on unless the server is on this machine and
// nothing else calls for it, or it has been turned off.
func (t Temporal) Access() (access TemporalAccess, err error) {
	key := secret{
		name: "Temporal API key", key: "temporal.api_key_file", file: t.APIKeyFile, variable: envName("temporal.api_key"), prefix: "Bearer ",
		forbidden: notInHeader,
	}
	host, _, _ := net.SplitHostPort(t.Address)
	configured := t.TLS.ClientTLS != ClientTLS{} || t.TLS.ServerName != ""
	secure := configured || key.given() || t.Address != "" && !isLoopback(host)
	if t.TLS.Enabled != nil {
		secure = *t.TLS.Enabled
	}
	switch {
	case t.Address == "" && (secure || configured || key.given()):
		return access, errors.New("temporal.tls and an API key are for an outside Temporal: set temporal.address, or remove them")
	case !secure && configured:
		return access, errors.New("temporal.tls.enabled is false, but temporal.tls has other settings: remove it, or them")
	case !secure && key.given() && !isLoopback(host):
		return access, errors.New("temporal.tls.enabled is false, so the API key would cross the network unencrypted: remove that setting")
	}
	if key.given() {
		if _, err := key.read(); err != nil {
			return access, err
		}
		access.APIKey = key.read
	}
	if secure {
		if access.TLS, err = t.TLS.load("temporal"); err != nil {
			return access, err
		}
		access.TLS.ServerName = t.TLS.ServerName
	}
	return access, nil
}
