package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The environment variables that override the files of secrets.
const (
	TokenVariable    = "LODGE_REGISTER_TOKEN" //nolint:gosec // The name of a variable, not its value.
	PasswordVariable = "LODGE_ISPP_PASSWORD"  //nolint:gosec // Likewise.
)

const maxSecretBytes = 4096

// Token returns Register's API token.
func (r Register) Token() (string, error) {
	return secret{
		name: "Register token", key: "register.token_file", file: r.TokenFile, variable: TokenVariable, prefix: "Bearer ",
		forbidden: notInHeader,
	}.read()
}

// Password returns the password of the council's account.
func (i ISPP) Password() (string, error) {
	return secret{
		name: "ISPP password", key: "ispp.password_file", file: i.PasswordFile, variable: PasswordVariable,
		forbidden: func(r rune) bool { return r < ' ' },
	}.read()
}

// A secret is read afresh each time, so a new one needs no restart. No error shows any part of it.
type secret struct {
	name, key, file, variable string
	// prefix is what people copy along with it.
	prefix    string
	forbidden func(rune) bool
}

func notInHeader(r rune) bool { return r <= ' ' || r > '~' }

// given reports whether a secret that is optional has been set.
func (s secret) given() bool { return s.file != "" || strings.TrimSpace(os.Getenv(s.variable)) != "" }

func (s secret) read() (string, error) {
	if text := os.Getenv(s.variable); strings.TrimSpace(text) != "" {
		return s.clean(text, s.variable)
	}

	file, err := os.Open(s.file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no %s: save it in %s (%s), or set %s", s.name, s.file, s.key, s.variable)
	case err != nil:
		return "", fmt.Errorf("read %s: %w", s.key, err)
	}
	defer func() { _ = file.Close() }()
	// Notepad and PowerShell write a byte-order mark, and PowerShell writes UTF-16.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSecretBytes+1))
	if err != nil {
		return "", fmt.Errorf("read %s: %w", s.key, err)
	}
	return s.clean(string(text), s.file)
}

func (s secret) clean(text, place string) (string, error) {
	value := strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")), s.prefix)
	switch {
	case value == "":
		return "", fmt.Errorf("%s is empty: put the %s in it", place, s.name)
	case len(text) > maxSecretBytes:
		return "", fmt.Errorf("%s is too long to be the %s: it must hold that and nothing else", place, s.name)
	case strings.ContainsFunc(value, s.forbidden):
		return "", fmt.Errorf("the %s in %s has a space, line break or other character that a request cannot carry: copy it again, alone on one line", s.name, place)
	}
	return value, nil
}
