package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/source"
)

// ISPP is the settings of a council's return to an ISPP aggregator.
type ISPP struct {
	// File and Institution say where these settings came from, for reloading them.
	File        File
	Institution string
	// URL is the aggregator's address, with no trailing slash.
	URL string
	// SOAP is set to upload by SOAP, and not by REST.
	SOAP                   bool
	Username, PasswordFile string
	// Publisher and Authoritative stand for the fields of those names, where a record has no value.
	Publisher     string
	Authoritative bool
	// Timeout bounds one upload. Settle is how long after that one with no answer may still land.
	Timeout, Settle time.Duration
	Source          ISPPSource
}

// ISPPSource says where the council's records are. Any of its parts may be used together.
type ISPPSource struct {
	// URL is the PostgreSQL database that queries run in.
	URL string
	// Documents is a folder of XML records.
	Documents           string
	Childcare, Services Table
	// Ofsted is Ofsted's published file of providers, of which only LocalAuthority's are read.
	Ofsted         source.Spec
	LocalAuthority string
	// Enhancements adds to Ofsted's rows.
	Enhancements Table
}

// Table is one table of a source, and how it fits a return's fields.
type Table struct {
	source.Spec
	Mapping extract.Mapping
}

func (s *ISPPSource) tables() []namedSpec {
	return []namedSpec{
		{"ispp.source.childcare", &s.Childcare.Spec, &s.Childcare.Mapping, &s.URL},
		{"ispp.source.services", &s.Services.Spec, &s.Services.Mapping, &s.URL},
		{"ispp.source.enhancements", &s.Enhancements.Spec, &s.Enhancements.Mapping, &s.URL},
	}
}

func (s *ISPPSource) isZero() bool {
	return s.Documents == "" && s.Childcare.IsZero() && s.Services.IsZero() && s.Ofsted.IsZero()
}

// hasISPP reports whether the ISPP return is set up.
func (c *Config) hasISPP() bool {
	return c.ISPP.URL != "" || c.ISPP.Username != "" || !c.ISPP.Source.isZero()
}

func (i *ISPP) settings(dir string) []setting {
	return []setting{
		{"ispp.url", "", func(value string) error {
			_, err := webURL(value)
			i.URL = strings.TrimRight(value, "/")
			return err
		}},
		{"ispp.protocol", "rest", func(value string) error {
			if i.SOAP = strings.EqualFold(value, "soap"); !i.SOAP && !strings.EqualFold(value, "rest") {
				return fmt.Errorf("must be rest or soap, not %q", value)
			}
			return nil
		}},
		{"ispp.username", "", func(value string) error {
			if strings.Contains(value, ":") {
				return errors.New("must not hold a colon: the password goes in ispp.password_file or " + PasswordVariable)
			}
			return name(&i.Username)(value)
		}},
		{"ispp.password_file", "ispp.password", path(&i.PasswordFile, dir)},
		{"ispp.publisher", "", name(&i.Publisher)},
		{"ispp.authoritative", "false", trueOrFalse(&i.Authoritative)},
		{"ispp.timeout", "30s", duration(&i.Timeout, time.Millisecond)},
		{"ispp.settle", "2m", duration(&i.Settle, 0)},
		{"ispp.source.url", "", databaseURL(&i.Source.URL)},
		{"ispp.source.documents", "", path(&i.Source.Documents, dir)},
		{"ispp.source.ofsted.file", "", path(&i.Source.Ofsted.File, dir)},
		{"ispp.source.ofsted.sheet", "", name(&i.Source.Ofsted.Sheet)},
		{"ispp.source.ofsted.local_authority", "", name(&i.Source.LocalAuthority)},
	}
}

func (i *ISPP) missing() *requirement {
	switch s := &i.Source; {
	case i.URL == "":
		return &requirement{"ispp.url", "the aggregator's address, such as http://127.0.0.1:8700"}
	case i.Username == "":
		return &requirement{"ispp.username", "the code of your account at the aggregator, such as Devon_County_Council"}
	case s.Ofsted.IsZero() && (s.LocalAuthority != "" || !s.Enhancements.IsZero()):
		return &requirement{"ispp.source.ofsted.file", "Ofsted's file of childcare providers, which local_authority selects from and enhancements add to"}
	case !s.Ofsted.IsZero() && s.LocalAuthority == "":
		return &requirement{"ispp.source.ofsted.local_authority", "your council's name as Ofsted's file has it, such as Devon"}
	case s.isZero():
		return &requirement{"ispp.source.documents", "a folder of XML records, or set ispp.source.childcare, services or ofsted instead"}
	}
	return nil
}

func (i *ISPP) resolve() error {
	i.Publisher = cmp.Or(i.Publisher, strings.ReplaceAll(i.Username, "_", " "))
	tables := append(i.Source.tables(), namedSpec{key: "ispp.source.ofsted", spec: &i.Source.Ofsted})
	if at := slices.IndexFunc(tables, func(t namedSpec) bool { return t.spec.UsesPeriod() }); at >= 0 {
		return fmt.Errorf("%s uses the reporting period, and ISPP has none: remove {period}, @period_start and @period_end", tables[at].key)
	}
	return nil
}
