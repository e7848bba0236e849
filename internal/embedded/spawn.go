package embedded

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/lodge/lodge/internal/embedded/postgres"
)

// HostFlag names the flag by which the host is told its data_dir. The host is
// this same executable, run as `--host-dir=DIR stack host`. The flag comes
// first so that a test binary which cannot be a host refuses it,
// and does not run its tests again.
const HostFlag = "host-dir"

// The descriptors that the host inherits.
const (
	// hostLockFD is hostLock, already held, so that of many commands only one starts a host.
	hostLockFD = 3
	// reportFD is a pipe on which the host gives the reason it failed.
	reportFD = 4
)

// child is a host that this process started.
type child struct {
	process *os.Process
	// exited yields once: the reason the host gave up, or nil if it stopped or was killed.
	exited chan error
}

// spawnHost starts a host. It returns errLocked if there is one already.
func spawnHost(dir directory) (*child, error) {
	lock, err := dir.lock(hostLock, syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	output, _, err := dir.openLog(crashLog)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	report, reporter, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reporter.Close()

	cmd := exec.Command(executable, "--"+HostFlag+"="+filepath.Dir(dir.Name()), "stack", "host")
	cmd.Dir = "/"
	cmd.Env = hostEnvironment()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.ExtraFiles = []*os.File{lock, reporter}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // out of reach of the terminal's signals
	withholdDescriptors()
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, report.Close())
	}
	host := &child{process: cmd.Process, exited: make(chan error, 1)}
	go func() {
		defer report.Close()
		reason, _ := io.ReadAll(report)
		_ = cmd.Wait()
		switch {
		case len(reason) > 0:
			host.exited <- errors.New(string(reason))
		case cmd.ProcessState.ExitCode() > 0:
			host.exited <- fmt.Errorf("its host ended with %s: see the logs in %s", cmd.ProcessState, dir.Name())
		default:
			host.exited <- nil
		}
	}()
	return host, nil
}

// hostEnvironment passes on only what the host needs. The rest may hold
// tokens, and PG*, OTEL_* and proxy settings that its libraries would obey.
func hostEnvironment() []string {
	environment := []string{}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "TZ", "LD_LIBRARY_PATH", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			environment = append(environment, name+"="+value)
		}
	}
	if dir := strings.TrimSpace(os.Getenv(postgres.BinDirVariable)); dir != "" {
		if absolute, err := filepath.Abs(dir); err == nil {
			environment = append(environment, postgres.BinDirVariable+"="+absolute)
		}
	}
	return environment
}

// withholdDescriptors keeps from the host any that this process inherited,
// such as a pipe or a cron job's lock that someone is waiting to see closed.
func withholdDescriptors() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
}
