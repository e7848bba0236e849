package config

import (
	"encoding/json"
	"fmt"
	"os"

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
	if database, err := pgconn.ParseConfig(r.Source.URL); err == nil && r.Source.URL != "" {
		r.Source.URL = fmt.Sprintln(database.Host, database.Port, database.Database, database.User)
	}
	source, err := json.Marshal(r.Source)
	return record.Fingerprint(r.URL, string(source), fmt.Sprint(r.MassDelete)), err
}
