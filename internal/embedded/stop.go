package embedded

import (
	"context"
	"errors"
	"io/fs"
	"syscall"
)

// Stop stops the stack in dataDir and waits until it has, or returns
// ErrNotRunning. inUse reports that some command still holds it, and so will
// start it again.
func Stop(ctx context.Context, dataDir string) (inUse bool, err error) {
	dir, err := openDirectory(dataDir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, ErrNotRunning
	}
	if err != nil {
		return false, err
	}
	defer dir.Close()
	if !dir.isHeld(hostLock) {
		return false, ErrNotRunning
	}
	// A file, unlike a signal, cannot reach the wrong process.
	if err := dir.touch(stopFile); err != nil {
		return false, err
	}
	for {
		lock, err := dir.lock(hostLock, syscall.LOCK_EX)
		if err == nil {
			_ = dir.Remove(stopFile) // still there only if the host was killed first
			return dir.isHeld(usersLock), lock.Close()
		}
		if !errors.Is(err, errLocked) {
			return false, err
		}
		// The host withdraws its state before it removes the request, so
		// a state seen afterwards is its successor's.
		if !dir.has(stopFile) {
			if _, err := dir.readState(); err == nil {
				return true, nil
			}
		}
		if err := pause(ctx, joinInterval); err != nil {
			return false, err
		}
	}
}
