package postgres

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// tether stops the programs tied to it when this process ends, even by kill -9.
//
// It is a shell that waits for a pipe from this process to close, and then
// interrupts its own process group. Unlike a parent-death signal it works on
// macOS, and it names no process ID that might have been reused. The separate
// group also keeps a terminal's Ctrl-C from the server.
type tether struct {
	shell *exec.Cmd
	pipe  io.Closer
}

func newTether() (*tether, error) {
	shell := exec.Command("/bin/sh", "-c", "read -r _; kill -s INT 0")
	shell.Dir = "/"
	shell.Env = []string{}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL's watchdog: %w", err)
	}
	return &tether{shell: shell, pipe: pipe}, nil
}

// tie puts a command that has not yet started in the tether's care.
func (t *tether) tie(cmd *exec.Cmd) {
	cmd.SysProcAttr.Setpgid = true
	cmd.SysProcAttr.Pgid = t.shell.Process.Pid
}

// cut interrupts whatever is still tied, and ends the shell.
func (t *tether) cut() {
	_ = t.pipe.Close()
	_ = t.shell.Wait() // it dies of its own signal
}
