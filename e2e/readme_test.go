package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
)

// followReadme types each line of the README's shell blocks: Lodge's in a folder with an export,
// and the others in the clone.
func followReadme(t *testing.T, clone string) {
	s := &site{t: t, dir: testenv.Dir(t), env: map[string]string{}}
	s.source = sample.Generate(1, 5, period, sandbox.BuiltinSchools())
	s.save()
	scratch := testenv.Dir(t)
	s.env["PATH"] = filepath.Join(clone, "bin") + ":" + os.Getenv("PATH")
	s.env["GOBIN"], s.env["CGO_ENABLED"], s.env["TMPDIR"] = filepath.Join(clone, "bin"), "0", scratch

	readme := (&site{t: t, dir: clone}).read("README.md")
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readme, -1) {
		for line := range strings.Lines(block[1]) {
			command, _, _ := strings.Cut(line, " #")
			command, dir := strings.TrimSpace(command), clone
			if strings.HasPrefix(command, "lodge ") {
				dir = s.dir
			}
			t.Log(command)
			switch {
			case command == "make test":
				s.typeIn(dir, "make -n test").wait(0) // it would run this test
			case strings.HasSuffix(command, " demo"):
				s.watchDemo(s.typeIn(dir, command))
			case strings.HasPrefix(command, "lodge sandbox ") && strings.HasSuffix(command, "&"):
				s.useSandboxOf(strings.TrimSuffix(command, "&"))
			default:
				s.typeIn(dir, command).wait(0)
			}
		}
	}
	if r := s.lodge(0, "plan", "--all"); len(r.Changes) > 0 || len(r.Records) < len(s.source) {
		t.Errorf("the README leaves %d records, with changes %+v; want the export sent", len(r.Records), r.Changes)
	}
	s.start("stack", "stop").wait(0)
}

// useSandboxOf starts the sandbox on a free port, since its usual one may be taken. So it checks
// apart that the usual one is what the settings name.
func (s *site) useSandboxOf(command string) {
	usual := regexp.MustCompile(`--listen .*\(default "(.*)"\)`).FindStringSubmatch(s.start("sandbox", "--help").wait(0).stdout.String())
	if usual == nil || !strings.Contains(s.read("lodge.yaml"), "url: http://"+usual[1]+sandbox.BasePath) {
		s.t.Errorf("the settings do not name the sandbox's address, %q", usual)
	}
	p := s.typeIn(s.dir, command+" --listen 127.0.0.1:0")
	testenv.Eventually(s.t, "the sandbox to listen", func() bool { return strings.HasSuffix(p.stdout.String(), "\n") })
	s.env["LODGE_REGISTER_URL"] = strings.TrimSpace(p.stdout.String())
}

// watchDemo presses Ctrl-C when the demo says to.
func (s *site) watchDemo(p *process) {
	for !strings.Contains(p.stdout.String(), "Ctrl-C ends the demo") {
		select {
		case <-p.exited:
			s.t.Fatalf("the demo ended early:\n%s%s", &p.stdout, &p.stderr)
		case <-time.After(20 * time.Millisecond):
		}
	}
	s.must(syscall.Kill(-p.cmd.Process.Pid, syscall.SIGINT))
	<-p.exited
}

// typeIn starts a command as a shell would, in a process group of its own.
func (s *site) typeIn(dir, command string) *process {
	s.t.Helper()
	return s.launch(func(cmd *exec.Cmd) {
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Setpgid: true}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	}, "/bin/sh", "-c", command)
}
