package config

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
)

// ClientTLS names the PEM files for reaching a server by TLS.
type ClientTLS struct {
	// CAFile holds the authorities to trust. Empty means the machine's.
	CAFile string
	// CertFile and KeyFile identify Lodge to a server that asks.
	CertFile, KeyFile string
}

func (c *ClientTLS) settings(section, dir string) []setting {
	return []setting{
		{section + ".tls.ca_file", "", path(&c.CAFile, dir)},
		{section + ".tls.cert_file", "", path(&c.CertFile, dir)},
		{section + ".tls.key_file", "", path(&c.KeyFile, dir)},
	}
}

// load reads the files. The certificate is read again for each connection, so renewing it needs no restart.
func (c ClientTLS) load(section string) (*tls.Config, error) {
	loaded := &tls.Config{}
	if c.CAFile != "" {
		pem, err := os.ReadFile(c.CAFile)
		if err != nil {
			return nil, fmt.Errorf("read %s.tls.ca_file: %w", section, err)
		}
		if loaded.RootCAs = x509.NewCertPool(); !loaded.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s.tls.ca_file holds no certificate: give it a PEM file, which has the line -----BEGIN CERTIFICATE-----", section)
		}
	}
	if (c.CertFile == "") != (c.KeyFile == "") {
		return nil, fmt.Errorf("%s.tls needs both cert_file and key_file, or neither", section)
	}
	if c.CertFile == "" {
		return loaded, nil
	}
	loaded.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(c.CertFile, c.KeyFile)
		if err != nil {
			return nil, fmt.Errorf("read %s.tls.cert_file and key_file, which must be PEM with no passphrase: %w", section, err)
		}
		return &certificate, nil
	}
	_, err := loaded.GetClientCertificate(nil)
	return loaded, err
}
