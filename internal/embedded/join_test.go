package embedded

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/testenv"
)

// command is another process that has joined the stack.
type command struct {
	*exec.Cmd
	output *bufio.Reader
}

func startCommand(t *testing.T, dataDir string, adjust ...func(*exec.Cmd)) command {
	t.Helper()
	executable, err := os.Executable()
	must(t, err)
	cmd := exec.Command(executable)
	cmd.Env = append(os.Environ(), commandVariable+"="+dataDir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	_, err = cmd.StdinPipe()
	must(t, err)
	reader, writer, err := os.Pipe()
	must(t, err)
	cmd.Stdout, cmd.Stderr = writer, writer
	cmd.ExtraFiles = []*os.File{nil, nil, nil, writer} // as a shell's 6>&1 would
	for _, f := range adjust {
		f(cmd)
	}
	must(t, errors.Join(cmd.Start(), writer.Close()))
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		_ = reader.Close()
	})
	output := bufio.NewReader(reader)
	if line, _ := output.ReadString('\n'); line != "joined\n" {
		t.Fatalf("the command said %q", line)
	}
	return command{cmd, output}
}

func awaitStopped(t *testing.T, dataDir string, was State) {
	t.Helper()
	testenv.Eventually(t, "the stack to stop", func() bool {
		_, err := stateIn(dataDir)
		return errors.Is(err, ErrNotRunning) && loopback.IsFree(was.PostgresPort) && !isAlive(was.HostPID)
	})
}

// isAlive counts a zombie as dead: in a container, nothing may ever reap it.
func isAlive(pid int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return syscall.Kill(pid, 0) == nil && (err != nil || !strings.Contains(string(status), "(zombie)"))
}

func TestManyCommandsStartingAtOnceShareOneStack(t *testing.T) {
	t.Parallel()
	// Too long for a Unix socket, and, for root, closed to PostgreSQL's account.
	parent := testenv.Dir(t)
	dataDir := filepath.Join(parent, strings.Repeat("a long näme ", 15), "it's data")
	stacks := make([]*Stack, 12)
	var group errgroup.Group
	for i := range stacks {
		group.Go(func() (err error) {
			stacks[i], err = Join(t.Context(), Options{DataDir: dataDir})
			return err
		})
	}
	must(t, group.Wait())
	for _, stack := range stacks {
		defer stack.Close()
		if stack.DatabaseURL != stacks[0].DatabaseURL {
			t.Fatal("the commands were given different databases")
		}
	}
	log, err := os.ReadFile(stacks[0].dir.path(hostLog))
	must(t, err)
	if got := strings.Count(string(log), "msg=starting"); got != 1 {
		t.Errorf("%d hosts started, want 1:\n%s", got, log)
	}
	for _, dir := range []string{parent, dataDir, stacks[0].dir.Name()} {
		if info, err := os.Stat(dir); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s: got %v, %v; want it closed to others", dir, info.Mode(), err)
		}
	}
	wantValue(t, stacks[0].DatabaseURL,
		"select concat_ws(' ', current_setting('fsync'), current_setting('synchronous_commit'), current_setting('server_encoding'))", "on on UTF8")
	if _, err := query(t.Context(), postgres.URL(stateOf(t, dataDir).PostgresPort, "wrong", lodgeDatabase), "select ''"); err == nil {
		t.Error("PostgreSQL accepted a wrong password")
	}
}

func TestTheStackOutlivesItsCommandAndStopsWhenIdle(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	starter := startCommand(t, dataDir)
	before := stateOf(t, dataDir)

	must(t, syscall.Kill(-starter.Process.Pid, syscall.SIGINT)) // as Ctrl-C does
	if rest, err := io.ReadAll(starter.output); err != nil || len(rest) > 0 {
		t.Fatalf("the command's output ended with %q, %v", rest, err)
	}
	stack := join(t, Options{DataDir: dataDir})
	if got := stateOf(t, dataDir); got.HostPID != before.HostPID {
		t.Fatal("the stack did not outlive the command that started it")
	}
	must(t, stack.Close())
	awaitStopped(t, dataDir, before)
}

func TestAJoinWaitsForAHostThatIsStopping(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	must(t, join(t, Options{DataDir: dataDir}).Close())
	dir, err := openDirectory(dataDir)
	must(t, err)
	defer dir.Close()
	var users *os.File
	testenv.Eventually(t, "commands to be shut out, as by an idle host", func() bool {
		users, err = dir.lock(usersLock, syscall.LOCK_EX)
		return err == nil
	})
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := Join(ctx, Options{DataDir: dataDir}); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want Join to wait", err)
	}
	stop(t, dataDir)
	must(t, users.Close())
	wantValue(t, join(t, Options{DataDir: dataDir}).DatabaseURL, "select 'up'", "up")
}

func TestStop(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	if _, err := Stop(t.Context(), dataDir); !errors.Is(err, ErrNotRunning) {
		t.Fatalf("before any start: got %v, want ErrNotRunning", err)
	}
	stack := join(t, Options{DataDir: dataDir})
	before := stateOf(t, dataDir)
	if inUse, err := Stop(t.Context(), dataDir); err != nil || !inUse {
		t.Fatalf("while held: got %t, %v; want it reported as in use", inUse, err)
	}
	after := awaitSuccessor(t, dataDir, before)

	must(t, stack.Close())
	if inUse, err := Stop(t.Context(), dataDir); err != nil || inUse {
		t.Fatalf("once released: got %t, %v", inUse, err)
	}
	if !loopback.IsFree(after.PostgresPort) {
		t.Error("Stop returned while PostgreSQL was listening")
	}
	if _, err := Stop(t.Context(), dataDir); !errors.Is(err, ErrNotRunning) {
		t.Errorf("once stopped: got %v, want ErrNotRunning", err)
	}
}

func TestDeletingDataDirStopsTheStack(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	join(t, Options{DataDir: dataDir})
	before := stateOf(t, dataDir)
	testenv.Eventually(t, "data_dir to be deleted", func() bool { return os.RemoveAll(dataDir) == nil })
	awaitStopped(t, dataDir, before)
	if _, err := os.Stat(dataDir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("data_dir came back: %v", err)
	}
}

func TestAnOrdinaryUserCanRunTheStack(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("every other test is already running as an ordinary user")
	}
	const user = 65534 // nobody
	home, err := os.MkdirTemp("", "lodge-user-")
	must(t, err)
	t.Cleanup(func() {
		testenv.Eventually(t, "the user's home to be deleted", func() bool { return os.RemoveAll(home) == nil })
	})
	executable, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(home, "lodge"), executable, 0o755))
	must(t, os.Chown(home, user, user))
	dataDir := filepath.Join(home, "my data")
	startCommand(t, dataDir, func(cmd *exec.Cmd) {
		cmd.Path, cmd.Dir = filepath.Join(home, "lodge"), home
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: user, Gid: user}
	})
	_, err = Join(t.Context(), Options{DataDir: dataDir})
	wantError(t, err, "run Lodge as that user")
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
		t.Errorf("got %v, want one line with %q", err, want)
	}
}

func TestJoinSaysWhyItCannotStart(t *testing.T) {
	t.Run("no server programs", func(t *testing.T) {
		t.Setenv(postgres.BinDirVariable, t.TempDir())
		_, err := Join(t.Context(), Options{DataDir: testenv.Dir(t)})
		wantError(t, err, "install one with `")
	})
	for name, test := range map[string]struct {
		files map[string]string
		want  string
	}{
		"another major version": {map[string]string{"postgres/PG_VERSION": "99\n", "password": "x"}, "made by PostgreSQL 99"},
		"a lost password":       {map[string]string{"postgres/PG_VERSION": "15\n"}, "password is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			dataDir := testenv.Dir(t)
			for name, content := range test.files {
				writeFile(t, filepath.Join(dataDir, stackDirName, name), content)
			}
			_, err := Join(t.Context(), Options{DataDir: dataDir})
			wantError(t, err, test.want)
		})
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}
