package testenv

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"
)

// sweep removes the directory $1 once standard input closes, which it does
// however the test binary ends. It tries again while servers that are still
// stopping write there.
const sweep = `read -r _
for _ in 1 2 3 4 5 6 7 8 9 10; do rm -rf -- "$1" && exit; sleep 1; done; exit 1`

// scratch is the one directory under which this test binary keeps everything.
var scratch struct {
	sync.Mutex
	root    string
	sweeper *exec.Cmd
	pipe    io.Closer
}

// Dir returns a new directory that only its owner can enter, fit to be a
// data_dir. It is removed when the test ends, which stops a stack running in it.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := scratchDir()
	if err != nil {
		t.Fatalf("make a scratch directory: %v", err)
	}
	t.Cleanup(func() {
		// A server may add files until it notices that its directory is going.
		if !poll(30*time.Second, func() bool { err = os.RemoveAll(dir); return err == nil }) {
			t.Errorf("remove the scratch directory: %v", err)
		}
	})
	return dir
}

func scratchDir() (string, error) {
	scratch.Lock()
	defer scratch.Unlock()
	if scratch.root == "" {
		root, err := os.MkdirTemp("", "lodge-test-")
		if err != nil {
			return "", err
		}
		sweeper := exec.Command("/bin/sh", "-c", sweep, "sweep", root)
		sweeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // to outlive Ctrl-C
		if scratch.pipe, err = sweeper.StdinPipe(); err != nil {
			return "", err
		}
		if err := sweeper.Start(); err != nil {
			return "", err
		}
		scratch.root, scratch.sweeper = root, sweeper
	}
	return os.MkdirTemp(scratch.root, "")
}

func removeScratch() error {
	scratch.Lock()
	defer scratch.Unlock()
	if scratch.root == "" {
		return nil
	}
	_ = scratch.pipe.Close()
	if err := scratch.sweeper.Wait(); err != nil {
		return fmt.Errorf("remove %s: %w", scratch.root, err)
	}
	return nil
}
