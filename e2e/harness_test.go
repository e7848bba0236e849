// Package e2e tests the lodge binary as its users run it: real processes, the embedded PostgreSQL
// and Temporal, and the sandbox over HTTP.
package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
)

const (
	token = "sandbox_0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
	// commandTimeout turns a command that hangs into a failure.
	commandTimeout = 10 * time.Minute
)

var period = record.PeriodOf(time.Now())

// binary is the program under test, built once.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "lodge-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "lodge")
	build := exec.Command("go", "build", "-o", binary, "../cmd/lodge")
	build.Env, build.Stdout, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr, os.Stderr
	if err := build.Run(); err != nil {
		panic(err)
	}
	testenv.Main(m)
}

// A site is one university's directory, with its own embedded stack and its own Register.
type site struct {
	t       testing.TB
	dir     string
	sandbox *sandbox.Server
	// source is what save writes and checkInStep expects.
	source []sample.Trainee
	// env holds settings, as LODGE_ variables, for the commands started from now on.
	env map[string]string
}

// newSite returns a site with n generated trainees in its files, and an empty Register.
func newSite(t testing.TB, n int, options sandbox.Options) *site {
	t.Helper()
	options.Token = token
	s := &site{t: t, dir: testenv.Dir(t), sandbox: sandbox.New(options), env: map[string]string{}}
	server := httptest.NewServer(s.sandbox)
	t.Cleanup(server.Close)
	s.write("lodge.yaml", fmt.Sprintf(`institution: test-university
console: {listen: "127.0.0.1:0"}
register:
  url: %s
  rate_limit: %d
  source:
    trainees:   {file: trainees.csv}
    degrees:    {file: degrees.csv}
    placements: {file: placements.csv}
`, server.URL+sandbox.BasePath, options.RateLimit))
	s.write("register.token", token+"\n")
	s.source = sample.Generate(1, n, period, sandbox.BuiltinSchools())
	s.save()
	return s
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) write(name, content string) {
	s.t.Helper()
	s.must(os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

func (s *site) save() {
	s.t.Helper()
	s.must(sample.WriteCSV(s.dir, s.source))
}

// A process is a lodge command that has been started.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr syncBuffer
	exited         chan struct{}
}

type syncBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *syncBuffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(p)
}

func (b *syncBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}

// start begins a command in the site's directory. It is killed when the test ends.
func (s *site) start(args ...string) *process {
	s.t.Helper()
	return s.launch(func(*exec.Cmd) {}, binary, args...)
}

// launch is start for any program, which adjust can change before it begins.
func (s *site) launch(adjust func(*exec.Cmd), program string, args ...string) *process {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), commandTimeout)
	p := &process{t: s.t, cmd: exec.CommandContext(ctx, program, args...), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = s.dir, &p.stdout, &p.stderr
	p.cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "LODGE_") && !strings.HasPrefix(v, "LODGE_POSTGRES_BIN=")
	})
	for _, name := range slices.Sorted(maps.Keys(s.env)) {
		p.cmd.Env = append(p.cmd.Env, name+"="+s.env[name])
	}
	adjust(p.cmd)
	if err := p.cmd.Start(); err != nil {
		cancel()
		s.t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // wait reports the exit status
		close(p.exited)
	}()
	s.t.Cleanup(func() {
		cancel()
		<-p.exited
	})
	return p
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("signal %v: %v\n%s", p.cmd.Args[1:], err, &p.stderr)
	}
}

// wait waits for the command to end, with the given exit status.
func (p *process) wait(status int) *process {
	p.t.Helper()
	<-p.exited
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("lodge %v: exit status %d, want %d\n%.4000s\n%.4000s", p.cmd.Args[1:], got, status, &p.stdout, &p.stderr)
	}
	return p
}

// report decodes the output of a command that has ended, which must be one JSON object.
func (p *process) report() *report.Report {
	p.t.Helper()
	var r report.Report
	if err := json.Unmarshal([]byte(p.stdout.String()), &r); err != nil {
		p.t.Fatalf("lodge %v: %v\n%.4000s\n%.4000s", p.cmd.Args[1:], err, &p.stdout, &p.stderr)
	}
	return &r
}

// lodge runs a command with --json, to the given exit status.
func (s *site) lodge(status int, args ...string) *report.Report {
	s.t.Helper()
	return s.start(append(args, "--json")...).wait(status).report()
}

// status returns a run as it stands, whatever that means for the exit status.
func (s *site) status(run string) *report.Report {
	s.t.Helper()
	p := s.start("status", run, "--json")
	<-p.exited
	return p.report()
}

// awaitState waits for a run to reach a state.
func (s *site) awaitState(run string, state record.RunState) (r *report.Report) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprintf("run %s to be %s", run, state), func() bool {
		r = s.status(run)
		return r.State == state
	})
	return r
}

// printed waits for a line of standard output that has the label, and returns the rest of it.
func (p *process) printed(label string) (rest string) {
	p.t.Helper()
	testenv.Eventually(p.t, "the line "+label, func() (found bool) {
		select {
		case <-p.exited:
			p.t.Fatalf("lodge %v has ended: %s", p.cmd.Args[1:], &p.stderr)
		default:
		}
		_, rest, _ = strings.Cut(p.stdout.String(), label)
		rest, _, found = strings.Cut(rest, "\n")
		return found
	})
	return rest
}

// A server is `lodge serve` or `lodge worker`, with the addresses it printed.
type server struct {
	*process
	temporalAddress, uiURL, consoleLink string
}

// serve starts `lodge serve` or `lodge worker`, and waits until it is working.
func (s *site) serve(args ...string) server {
	s.t.Helper()
	p := s.start(args...)
	started := server{process: p, temporalAddress: p.printed("Temporal address: "), uiURL: p.printed("Temporal UI: ")}
	if args[0] == "serve" {
		started.consoleLink = p.printed("Console: ")
	}
	return started
}

func (s *site) writes() int {
	_, writes, _ := s.sandbox.Counts()
	return writes
}

// checkInStep ends every test: the sandbox equals the source, and a new plan finds nothing left.
func (s *site) checkInStep() {
	s.t.Helper()
	s.must(sample.Check(s.source, s.sandbox.Trainees()))
	s.checkNothingLeft()
}

func (s *site) checkNothingLeft(args ...string) {
	s.t.Helper()
	r := s.lodge(0, append([]string{"plan"}, args...)...)
	for _, change := range r.Changes {
		s.t.Errorf("still planned: %+v", change)
	}
	for _, left := range r.Records {
		if left.Status != record.StatusUnchanged {
			s.t.Errorf("%s %s is still %s", left.Entity, left.SID, left.Status)
		}
	}
}
