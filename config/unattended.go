package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"time"

	"github.com/lodge/lodge/internal/notify"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/source"
)

// Schedule says when runs start by themselves.
type Schedule struct {
	// At is when each open period is run. Empty leaves schedules to `lodge schedule`.
	At record.TimeOfDay
	// MaxSourceAge fails a scheduled run whose source has a file that is older. Zero allows any age.
	MaxSourceAge time.Duration
}

// writeBackParameters are what register.write_back.statement may use, besides @sid.
var writeBackParameters = []string{"trn", "trainee_id", "state"}

// unattendedSettings are the keys for what Lodge does while nobody is watching.
func (c *Config) unattendedSettings() []setting {
	r := &c.Register
	return []setting{
		{"keep_extracts_days", "30", wholeNumber(&c.KeepExtractsDays, 1, "days, 1 or more")},
		{"schedule.at", "", c.Schedule.At.Set},
		{"schedule.max_source_age", "72h", duration(&c.Schedule.MaxSourceAge, 0)},
		{"notify.webhook", "", webhookURL(&c.Notify.Webhook)},
		{"notify.smtp.url", "", smtpURL(&c.Notify.SMTP)},
		{"notify.smtp.from", "", func(value string) (err error) {
			if c.Notify.From, err = mail.ParseAddress(value); err != nil {
				return fmt.Errorf("must be one email address, not %q", value)
			}
			return nil
		}},
		{"notify.smtp.to", "", func(value string) (err error) {
			if c.Notify.To, err = mail.ParseAddressList(value); err != nil {
				return fmt.Errorf("must be email addresses separated by commas, not %q", value)
			}
			return nil
		}},
		{"register.token_expires", "", date(&r.TokenExpires)},
		{"register.trn_poll", "5m", duration(&r.TRNPoll, time.Second)},
		{"register.write_back.url", "", databaseURL(&r.WriteBack.URL)},
		{"register.write_back.statement", "", func(value string) (err error) {
			r.WriteBack.Statement, err = source.ParseStatement(value, writeBackParameters)
			return err
		}},
	}
}

// resolveUnattended checks the settings that make sense only together.
func (c *Config) resolveUnattended() error {
	writeBack, n := &c.Register.WriteBack, c.Notify
	if writeBack.Statement != nil {
		if writeBack.URL = cmp.Or(writeBack.URL, c.Register.Source.URL); writeBack.URL == "" {
			return errors.New("register.write_back.statement needs a database to run in: set register.write_back.url to a URL such as " + exampleDatabaseURL)
		}
	}
	if some, all := n.SMTP != nil || n.From != nil || n.To != nil, n.SMTP != nil && n.From != nil && n.To != nil; some && !all {
		return errors.New("notify.smtp needs all of url, from and to: set the others, or remove it")
	}
	return nil
}

func date(into *time.Time) func(string) error {
	return func(value string) (err error) {
		if *into, err = time.ParseInLocation(time.DateOnly, value, record.London); err != nil {
			return fmt.Errorf("must be a date such as 2027-06-30, not %q", value)
		}
		return nil
	}
}

// Both kinds of URL hold secrets, so their errors quote neither value nor cause.

func webhookURL(into **url.URL) func(string) error {
	return func(value string) (err error) {
		u, err := url.Parse(value)
		if err != nil || u.Hostname() == "" || u.Scheme != "https" && (u.Scheme != "http" || !isLoopback(u.Hostname())) {
			return errors.New("must be an https URL, or an http one on this machine")
		}
		*into = u
		return nil
	}
}

func smtpURL(into **url.URL) func(string) error {
	return func(value string) error {
		u, err := url.Parse(value)
		if err != nil || u.Hostname() == "" || notify.DefaultPorts[u.Scheme] == "" || u.Port() != "" && !isPort(u.Port()) || len(u.Path) > 1 {
			return errors.New("must be like smtp://mail.example.org or smtps://user:password@mail.example.org:465, with any punctuation in the user name or password percent-encoded")
		}
		*into = u
		return nil
	}
}
