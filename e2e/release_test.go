package e2e

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/lodge/lodge/internal/testenv"
)

// nobody is who a test that runs as root becomes.
const nobody = 65534

// TestARelease shares one clone between its parts, since each build of it takes a while.
func TestARelease(t *testing.T) {
	t.Parallel()
	clone := freshClone(t)
	gobin := filepath.Join(clone, "bin")
	runIn(t, clone, "env", "GOBIN="+gobin, "go", "install", "./cmd/lodge")

	t.Run("the demos pass after go install", func(t *testing.T) {
		t.Parallel()
		newcomer := newNewcomer(t)
		runIn(t, newcomer.home, "cp", filepath.Join(gobin, "lodge"), ".")
		newcomer.playsTheDemos(filepath.Join(newcomer.home, "lodge"))
	})
	t.Run("the demos pass from an archive", func(t *testing.T) {
		t.Parallel()
		// Only this machine's, and without -trimpath, so that nothing is compiled again.
		runIn(t, clone, "make", "dist", "VERSION=v0.0.0-test", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST_FLAGS=")
		name := fmt.Sprintf("lodge_v0.0.0-test_%s_%s", runtime.GOOS, runtime.GOARCH)
		dist := &site{t: t, dir: filepath.Join(clone, "dist")}
		if got, want := dist.read("SHA256SUMS"), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(dist.read(name+".tar.gz"))), name); got != want {
			t.Errorf("SHA256SUMS has %q, want %q", got, want)
		}
		newcomer := newNewcomer(t)
		runIn(t, newcomer.home, "tar", "-xzf", filepath.Join(dist.dir, name+".tar.gz"))
		unpacked := &site{t: t, dir: filepath.Join(newcomer.home, name)}
		program := filepath.Join(unpacked.dir, "lodge")
		unpacked.checkIsARelease()
		newcomer.sees("lodge v0.0.0-test (", program, "version")
		newcomer.sees("backup\t", program, "__complete", "bac")
		newcomer.playsTheDemos(program)
	})
	t.Run("the README's commands work", func(t *testing.T) {
		t.Parallel()
		followReadme(t, clone)
	})
}

func (s *site) checkIsARelease() {
	for name, want := range map[string]string{
		"LICENSE": "The Lodge authors", "README.md": "# Lodge", "CHANGELOG.md": "# Changelog", "docs/backup.md": "lodge restore",
		"completions/lodge.bash": "complete ", "completions/_lodge": "#compdef lodge", "completions/lodge.fish": "complete -c lodge",
	} {
		if !strings.Contains(s.read(name), want) {
			s.t.Errorf("%s does not have %q", name, want)
		}
	}
	info, err := buildinfo.ReadFile(filepath.Join(s.dir, "lodge"))
	s.must(err)
	notices := s.read("THIRD-PARTY-NOTICES")
	wanted := []string{"==== " + info.GoVersion + ": LICENSE", "Mozilla Public License", ": NOTICE"}
	for _, module := range info.Deps {
		wanted = append(wanted, "==== "+module.Path+"@"+module.Version+": ")
	}
	for _, want := range wanted {
		if !strings.Contains(notices, want) {
			s.t.Errorf("the notices do not have %q", want)
		}
	}
}

// freshClone clones the checkout as it would be if everything were committed, to where there is no ../shared.
func freshClone(t *testing.T) string {
	t.Helper()
	git, dir := testenv.Program(t, "git"), testenv.Dir(t)
	testenv.Program(t, "make")
	runIn(t, dir, git, "init", "--bare", "origin")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--no-gpg-sign", "--no-verify", "--message", "Everything"}} {
		runIn(t, testenv.ModuleRoot(t), git, append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.org",
			"--git-dir", filepath.Join(dir, "origin"), "--work-tree", "."}, args...)...)
	}
	runIn(t, dir, git, "clone", "origin", "lodge")
	return filepath.Join(dir, "lodge")
}

// runIn runs a program that must succeed, with the build cache of whoever runs the tests.
func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

// A newcomer is an ordinary user with an empty home, and nothing in their environment.
type newcomer struct {
	t          *testing.T
	home       string
	credential *syscall.Credential
}

func newNewcomer(t *testing.T) *newcomer {
	t.Helper()
	// Not testenv.Dir, whose parent is closed to other users.
	home, err := os.MkdirTemp("", "lodge-newcomer-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	n := &newcomer{t: t, home: home}
	if os.Geteuid() == 0 {
		n.credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(home, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	return n
}

// sees runs a program that must succeed and print some text.
func (n *newcomer) sees(want, program string, args ...string) {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.SysProcAttr = n.home, &syscall.SysProcAttr{Credential: n.credential}
	cmd.Env = []string{"HOME=" + n.home, "TMPDIR=" + n.home, "PATH=" + os.Getenv("PATH"), "LODGE_POSTGRES_BIN=" + postgresForNewcomers()}
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
		n.t.Fatalf("%s should succeed and say %q: %v\n%s", cmd, want, err, output)
	}
}

// postgresForNewcomers is empty unless PostgreSQL is where only the tests' own user would look.
func postgresForNewcomers() string {
	own := filepath.Join(os.Getenv("HOME"), ".local/share/lodge/postgresql/bin")
	if _, err := os.Stat(own); err != nil || os.Getenv("LODGE_POSTGRES_BIN") != "" {
		return os.Getenv("LODGE_POSTGRES_BIN")
	}
	return own
}

func (n *newcomer) playsTheDemos(program string) {
	n.t.Helper()
	n.sees("holds exactly what the source does", program, "demo", "--exit")
	n.sees("A parent searches", program, "ispp", "demo", "--exit")
}
