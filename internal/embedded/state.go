package embedded

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// ErrNotRunning means that data_dir has no live stack, or one whose PostgreSQL is not yet ready.
var ErrNotRunning = errors.New("the embedded stack is not running")

// State describes a live stack. Both process IDs are always set.
type State struct {
	HostPID      int `json:"host_pid"`
	PostgresPID  int `json:"postgres_pid"`
	PostgresPort int `json:"postgres_port"`
	// PulsePort is where the host shows that it is alive.
	PulsePort int `json:"pulse_port"`
	// TemporalPort and UIPort are 0 until a command has needed Temporal.
	TemporalPort int `json:"temporal_port"`
	UIPort       int `json:"ui_port"`
	// Namespaces are those ready for use.
	Namespaces []string `json:"namespaces"`
}

// readState never returns what a dead host left behind.
func (d directory) readState() (State, error) {
	file, err := d.Open(stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, ErrNotRunning
	}
	if err != nil {
		return State{}, err
	}
	defer file.Close()
	switch err := flock(file, syscall.LOCK_SH); {
	case err == nil && d.isReplaced(file):
		return d.readState()
	case err == nil:
		return State{}, ErrNotRunning
	case !errors.Is(err, errLocked):
		return State{}, err
	}
	var state State
	if err := json.NewDecoder(file).Decode(&state); err != nil {
		return State{}, fmt.Errorf("read %s: %w", file.Name(), err)
	}
	return state, nil
}

// isReplaced reports whether the host has published again since file was opened.
func (d directory) isReplaced(file *os.File) bool {
	opened, openedErr := file.Stat()
	current, currentErr := d.Stat(stateFile)
	return openedErr == nil && currentErr == nil && !os.SameFile(opened, current)
}

// publishState makes state the live one, until the file returned is closed.
func (d directory) publishState(state State) (*os.File, error) {
	const draft = stateFile + ".new"
	file, err := d.OpenFile(draft, os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err = errors.Join(flock(file, syscall.LOCK_EX), json.NewEncoder(file).Encode(state)); err == nil {
		err = d.Rename(draft, stateFile)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
