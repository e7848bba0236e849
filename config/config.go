// Package config loads Lodge's settings from lodge.yaml and the environment, and validates
// them up front. Each error is one sentence that names the setting, and never shows a secret.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/viper"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/notify"
	"github.com/lodge/lodge/internal/source"
)

// DefaultFile is read from the working directory when no other file is named.
const DefaultFile = "lodge.yaml"

// Config is a complete, valid set of settings. Its paths are absolute.
type Config struct {
	// Institution names whose records these are. Submitted data is keyed on it.
	Institution string
	// DataDir holds the embedded PostgreSQL and Temporal.
	DataDir  string
	Database Database
	Temporal Temporal
	// KeepExtractsDays is how long a finished run's extract is kept.
	KeepExtractsDays int
	Schedule         Schedule
	Notify           notify.Settings
	Register         Register
	ISPP             ISPP
	Console          Site
	Aggregator       Aggregator
}

// Register is the settings of the Register return.
type Register struct {
	// File and Institution say where these settings came from, for reloading them.
	File        File
	Institution string
	// URL is the API's base, version included, with no trailing slash.
	URL       string
	TokenFile string
	// TokenExpires is the day on which the token expires, or zero if that is not known.
	TokenExpires time.Time
	// RateLimit is in requests a minute. Zero means no limit.
	RateLimit int
	// Timeout bounds one request.
	Timeout time.Duration
	// Settle is how long after its deadline a write with no answer may still land.
	Settle time.Duration
	// MassDelete flags every delete of a run that would remove at least Count placements
	// and over Percent of the period's.
	MassDelete struct {
		Count   int
		Percent float64
	}
	// TRNPoll is how often a worker asks for the TRNs that are awaited.
	TRNPoll   time.Duration
	WriteBack source.WriteBack
	Source    Source
}

// Source says where the university's records are. Only Trainees is required.
type Source struct {
	// URL is the PostgreSQL database that queries run in.
	URL                           string
	Trainees, Degrees, Placements source.Spec
	// Mappings fit each table's own columns and codes to Register's.
	Mappings struct{ Trainees, Degrees, Placements extract.Mapping }
}

// Load reads the settings in the file at path, overridden by the environment. An empty path
// means DefaultFile, which need not exist if the environment supplies the required settings.
func Load(path string) (*Config, error) { return load(path, true) }

// LoadWithoutReturn is Load for a command that sends no return, such as the aggregator's. It requires no setting.
func LoadWithoutReturn(path string) (*Config, error) { return load(path, false) }

func load(path string, needsReturn bool) (*Config, error) {
	named := path != ""
	if !named {
		path = DefaultFile
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("find the configuration file: %w", err)
	}

	config := &Config{Register: Register{File: fileAt(path)}}
	settings := config.settings(filepath.Dir(path))
	values := viper.New()
	err = readFile(values, path, settings, config.structures(path))
	absent := errors.Is(err, fs.ErrNotExist)
	switch {
	case absent && named:
		return nil, fmt.Errorf("the configuration file %s does not exist: check the path given to --config", path)
	case err != nil && !absent:
		return nil, err
	}

	for _, s := range settings {
		values.MustBindEnv(s.key, envName(s.key))
		if err := s.apply(values.GetString(s.key)); err != nil {
			return nil, err
		}
	}
	if err := config.Database.resolve(); err != nil {
		return nil, err
	}
	if !needsReturn {
		return config, nil
	}
	if missing := config.missing(); missing != nil && absent {
		return nil, fmt.Errorf("there is no %s in %s: create one, name another file with --config, or set %s",
			DefaultFile, filepath.Dir(path), envName(missing.key))
	} else if missing != nil {
		return nil, fmt.Errorf("%s is not set in %s: set it to %s", missing.key, path, missing.meaning)
	}
	if err := cmp.Or(resolveTables(config.tables()), config.ISPP.resolve(), config.resolveUnattended()); err != nil {
		return nil, err
	}
	if _, err := config.Temporal.Access(); err != nil {
		return nil, err
	}
	config.Institution = cmp.Or(config.Institution, config.ISPP.Username)
	config.Register.Institution = config.Institution
	config.ISPP.File, config.ISPP.Institution = config.Register.File, config.Institution
	return config, nil
}

// requirement is a setting that has no default.
type requirement struct{ key, meaning string }

// Returns names the sections of the returns that are set up. A command takes the first unless told otherwise.
func (c *Config) Returns() (names []string) {
	if c.hasRegister() {
		names = append(names, "register")
	}
	if c.hasISPP() {
		names = append(names, "ispp")
	}
	return names
}

// hasRegister reports whether the Register return is set up, or is all that could be meant.
func (c *Config) hasRegister() bool {
	return c.Register.URL != "" || !c.Register.Source.Trainees.IsZero() || !c.hasISPP()
}

func (c *Config) missing() *requirement {
	if missing := c.ISPP.missing(); c.hasISPP() && missing != nil || !c.hasRegister() {
		return missing
	}
	switch {
	case c.Institution == "":
		return &requirement{"institution", "a short name that will not change, such as example-university"}
	case c.Register.URL == "":
		return &requirement{"register.url", "the address of Register's API or of a sandbox, such as " + exampleRegisterURL}
	case c.Register.Source.Trainees.IsZero():
		return &requirement{"register.source.trainees.file", "a CSV file or workbook of trainees, or set register.source.trainees.query instead"}
	}
	return nil
}

// namedSpec is a table's source, with its key.
type namedSpec struct {
	key     string
	spec    *source.Spec
	mapping *extract.Mapping
	// database is the URL that its query runs in.
	database *string
}

// tables lists the tables of every return.
func (c *Config) tables() []namedSpec {
	s := &c.Register.Source
	return append([]namedSpec{
		{"register.source.trainees", &s.Trainees, &s.Mappings.Trainees, &s.URL},
		{"register.source.degrees", &s.Degrees, &s.Mappings.Degrees, &s.URL},
		{"register.source.placements", &s.Placements, &s.Mappings.Placements, &s.URL},
	}, c.ISPP.Source.tables()...)
}

// resolveTables leaves each table with one source that can be read.
func resolveTables(tables []namedSpec) error {
	for _, table := range tables {
		// The environment overrides the file, even where one gives a query and the other a file.
		switch file, query := inEnvironment(table.key+".file"), inEnvironment(table.key+".query"); {
		case file && !query:
			table.spec.Query = ""
		case query && !file:
			table.spec.File, table.spec.Sheet = "", ""
		}
		switch {
		case table.spec.File != "" && table.spec.Query != "":
			return fmt.Errorf("%s has both a file and a query: keep one", table.key)
		case table.spec.Sheet != "" && table.spec.File == "":
			return fmt.Errorf("%s has a sheet but no file: set %s.file to the workbook, or remove the sheet", table.key, table.key)
		case table.spec.IsZero() && len(table.mapping.Columns) > 0:
			return fmt.Errorf("%s has columns but no source: give it a file or a query", table.key)
		case table.spec.Query != "" && *table.database == "":
			return fmt.Errorf("%s.query needs a database to run in: set %s.url to a URL such as %s",
				table.key, table.key[:strings.LastIndex(table.key, ".")], exampleDatabaseURL)
		}
	}
	return nil
}

func envName(key string) string {
	return "LODGE_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func inEnvironment(key string) bool { return os.Getenv(envName(key)) != "" }
