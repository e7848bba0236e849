// Package demo sets the stage for `lodge demo`: a university's files, a sandbox, and the edits
// that make the story.
package demo

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/lodge/lodge/config"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

const (
	// realLimit is Register's rate limit, which the demo keeps to unless it would then take minutes.
	realLimit       = 100
	mostAtRealLimit = 60
	seed            = 1
)

// Stage is a scratch directory of settings and generated files, with a sandbox to send them to.
type Stage struct {
	Settings *config.Config
	// ConfigFile lets another terminal join in.
	ConfigFile string
	Period     record.Period

	dir      string
	trainees []sample.Trainee
	sandbox  *sandbox.Server
	server   *http.Server
}

// Set makes the stage for n trainees, at least one, in the current period.
func Set(n int) (*Stage, error) {
	dir, err := os.MkdirTemp("", "lodge-demo-")
	if err != nil {
		return nil, err
	}
	s := &Stage{dir: dir, ConfigFile: filepath.Join(dir, config.DefaultFile), Period: record.PeriodOf(time.Now())}
	s.trainees = sample.Generate(seed, n, s.Period, sandbox.BuiltinSchools())
	if err := s.build(); err != nil {
		return nil, errors.Join(fmt.Errorf("set up the demo: %w", err), s.Strike())
	}
	return s, nil
}

func (s *Stage) build() error {
	token, limit := rand.Text(), realLimit
	if len(s.trainees) > mostAtRealLimit {
		limit = 0
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.sandbox = sandbox.New(sandbox.Options{Token: token, RateLimit: limit, TRNAfter: time.Minute})
	s.server = &http.Server{Handler: s.sandbox, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }() // it ends only when Strike closes it

	settings := fmt.Sprintf(`institution: demo-university
console: {listen: "127.0.0.1:0"}
register:
  url: http://%s%s
  rate_limit: %d
  source:
    trainees:   {file: trainees.csv}
    degrees:    {file: degrees.csv}
    placements: {file: placements.csv}
`, listener.Addr(), sandbox.BasePath, limit)
	err = errors.Join(
		os.WriteFile(s.ConfigFile, []byte(settings), 0o600),
		os.WriteFile(filepath.Join(s.dir, "register.token"), []byte(token), 0o600),
		sample.WriteCSV(s.dir, s.trainees),
	)
	if err != nil {
		return err
	}
	s.Settings, err = config.Load(s.ConfigFile)
	return err
}

// Amend changes an email, and a degree's grade if anyone has a UK degree.
func (s *Stage) Amend() error {
	first := s.trainees[0].Values
	first["email"] = "new." + first["email"]
	for _, t := range s.trainees[len(s.trainees)/2:] {
		if t.Degree["uk_degree"] != "" {
			t.Degree["grade"] = map[bool]string{false: "01", true: "02"}[t.Degree["grade"] == "01"]
			break
		}
	}
	return sample.WriteCSV(s.dir, s.trainees)
}

// DropPlacement takes one placement out of the source.
func (s *Stage) DropPlacement() error {
	last := &s.trainees[len(s.trainees)-1]
	last.Placements = last.Placements[:len(last.Placements)-1]
	return sample.WriteCSV(s.dir, s.trainees)
}

// MakeTrouble gives the console something to show: a conflict, and an error if there is a second trainee.
func (s *Stage) MakeTrouble() error {
	first := s.trainees[0]
	for _, held := range s.sandbox.Trainees() {
		if held.Values["provider_trainee_id"] == first.SID {
			if err := s.sandbox.EditTrainee(held.ID, map[string]string{"email": "staff.edit@example.org"}); err != nil {
				return err
			}
		}
	}
	first.Values["email"] = "registry.edit@example.org"
	if len(s.trainees) > 1 {
		s.trainees[1].Values["email"] = "no-address"
	}
	return sample.WriteCSV(s.dir, s.trainees)
}

// Check compares the sandbox with the source.
func (s *Stage) Check() error { return sample.Check(s.trainees, s.sandbox.Trainees()) }

// Strike stops the sandbox and removes the directory.
func (s *Stage) Strike() error {
	if s.server != nil {
		_ = s.server.Close() // it holds nothing worth keeping
	}
	return os.RemoveAll(s.dir)
}
