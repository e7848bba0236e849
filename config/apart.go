package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ownVariables start the names of the variables that say whose records are read, as whom they are
// sent, and who hears of them.
var ownVariables = []string{
	TokenVariable, "LODGE_REGISTER_SOURCE_", "LODGE_REGISTER_WRITE_BACK_",
	PasswordVariable, "LODGE_ISPP_USERNAME", "LODGE_ISPP_SOURCE_",
	"LODGE_NOTIFY_WEBHOOK", "LODGE_NOTIFY_SMTP_TO",
}

// CheckApart refuses settings, for one process, under which an institution could be given another's
// records or credentials.
func CheckApart(all []*Config) error {
	for i, c := range all {
		for _, other := range all[:i] {
			if err := c.checkApartFrom(other); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Config) checkApartFrom(other *Config) error {
	files := other.Register.File.Path + " and " + c.Register.File.Path
	if c.Institution == other.Institution {
		if slices.ContainsFunc(c.Returns(), func(name string) bool { return slices.Contains(other.Returns(), name) }) {
			return fmt.Errorf("%s are both for %s: give each institution once, and do not set %s", files, c.Institution, envName("institution"))
		}
		return nil
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value != "" && slices.ContainsFunc(ownVariables, func(own string) bool { return strings.HasPrefix(name, own) }) {
			return fmt.Errorf("%s would apply to both %s and %s: unset it, and put it in the settings of the one that it is for", name, other.Institution, c.Institution)
		}
	}
	if !c.hasRegister() || !other.hasRegister() || c.Register.URL != other.Register.URL {
		return nil
	}
	// Two files in one folder come to these by default.
	if sameFile(c.Register.TokenFile, other.Register.TokenFile) {
		return fmt.Errorf("%s both take their token from %s, so Register would take them for one provider: give each its own register.token_file", files, c.Register.TokenFile)
	}
	if c.Register.Source.hasTraineesOf(&other.Register.Source) {
		return fmt.Errorf("%s read the same trainees, so each would be sent under two providers: give each its own register.source.trainees", files)
	}
	return nil
}

func (s *Source) hasTraineesOf(other *Source) bool {
	if s.Trainees.Query != "" {
		return s.Trainees.Query == other.Trainees.Query && s.URL == other.URL
	}
	// A sheet that is not named may be any. A name with {period} in it is no file's, so folders are compared too.
	a, b := s.Trainees, other.Trainees
	sameName := filepath.Base(a.File) == filepath.Base(b.File) && sameFile(filepath.Dir(a.File), filepath.Dir(b.File))
	return (sameName || sameFile(a.File, b.File)) && (a.Sheet == "" || b.Sheet == "" || strings.EqualFold(a.Sheet, b.Sheet))
}

// sameFile sees through links. Neither file need exist yet.
func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return a == b || errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
