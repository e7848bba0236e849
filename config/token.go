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

// TokenVariable is the environment variable that overrides the token file.
const TokenVariable = "LODGE_REGISTER_TOKEN" //nolint:gosec // The name of a variable, not its value.

const maxTokenBytes = 4096

// Token returns Register's API token. It is read afresh on each call, so a renewed token needs
// no restart. No error shows any part of it.
func (r Register) Token() (string, error) {
	if token := os.Getenv(TokenVariable); strings.TrimSpace(token) != "" {
		return cleanToken(token, TokenVariable)
	}

	file, err := os.Open(r.TokenFile)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no Register token: save it in %s (register.token_file), or set %s", r.TokenFile, TokenVariable)
	case err != nil:
		return "", fmt.Errorf("read register.token_file: %w", err)
	}
	defer func() { _ = file.Close() }()
	// Notepad and PowerShell write a byte-order mark, and PowerShell writes UTF-16.
	token, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxTokenBytes+1))
	if err != nil {
		return "", fmt.Errorf("read register.token_file: %w", err)
	}
	return cleanToken(string(token), r.TokenFile)
}

func cleanToken(text, place string) (string, error) {
	token := strings.TrimSpace(strings.TrimPrefix(text, "\ufeff"))
	token = strings.TrimPrefix(token, "Bearer ")
	switch {
	case token == "":
		return "", fmt.Errorf("%s is empty: put the Register token in it", place)
	case len(text) > maxTokenBytes:
		return "", fmt.Errorf("%s is too long to be a Register token: it must hold the token and nothing else", place)
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", fmt.Errorf("the Register token in %s has a space, line break or other character that a request cannot carry: copy it again, alone on one line", place)
	}
	return token, nil
}
