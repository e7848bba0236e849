package embedded

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Everything the stack keeps is in this directory of data_dir.
const stackDirName = "stack"

// The files by which commands and the host speak to each other. The kernel
// releases a lock however its holder dies, so none of them can go stale.
const (
	// usersLock is shared by every command that has joined.
	usersLock = "users.lock"
	// hostLock is exclusive to the host, from before it starts until it has exited.
	hostLock = "host.lock"
	// wantsDir has a file for each namespace, locked by the commands that need it.
	wantsDir = "wants"
	// stateFile is true for as long as the host holds a lock on it.
	stateFile = "state.json"
	// stopFile asks the host to stop; the host removes it when it has.
	stopFile = "stop"
)

const (
	clusterDir   = "postgres"
	passwordFile = "password"
	portsFile    = "ports.json"
	hostLog      = "host.log"
	postgresLog  = "postgres.log"
	temporalLog  = "temporal.log"
	crashLog     = "crash.log"
)

// directory is the stack's directory, held open so that a process which
// outlives its deletion cannot disturb a new one of the same name.
type directory struct {
	*os.Root
}

// makeDirectory opens the stack's directory, first making whatever it lacks.
func makeDirectory(dataDir string) (directory, error) {
	if dataDir == "" {
		return directory{}, errors.New("data_dir is empty")
	}
	if err := os.MkdirAll(filepath.Join(dataDir, stackDirName), 0o700); err != nil {
		return directory{}, fmt.Errorf("make data_dir: %w", err)
	}
	dir, err := openDirectory(dataDir)
	if err != nil {
		return directory{}, err
	}
	err = errors.Join(dir.Chmod(".", 0o700), dir.MkdirAll(wantsDir, 0o700), dir.touch(usersLock), dir.touch(hostLock))
	if err != nil {
		return directory{}, errors.Join(fmt.Errorf("prepare %s: %w", dir.Name(), err), dir.Close())
	}
	return dir, nil
}

func openDirectory(dataDir string) (directory, error) {
	path, err := filepath.Abs(filepath.Join(dataDir, stackDirName))
	if err != nil {
		return directory{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return directory{}, fmt.Errorf("open data_dir: %w", err)
	}
	// Root could open it, but would leave files there that its owner could not.
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Geteuid() {
		return directory{}, fmt.Errorf("%s belongs to user %d: run Lodge as that user, or choose another data_dir", path, stat.Uid)
	}
	root, err := os.OpenRoot(path)
	if err != nil {
		return directory{}, fmt.Errorf("open data_dir: %w", err)
	}
	return directory{root}, nil
}

func (d directory) path(name string) string { return filepath.Join(d.Name(), name) }

func (d directory) has(name string) bool {
	_, err := d.Stat(name)
	return !errors.Is(err, fs.ErrNotExist)
}

// stillNames reports whether the path of name leads to the open file, as it
// does not once data_dir has been deleted or moved.
func (d directory) stillNames(name string, file *os.File) bool {
	named, err := os.Stat(d.path(name))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	held, err := file.Stat()
	return err != nil || os.SameFile(named, held)
}

func (d directory) touch(name string) error {
	file, err := d.OpenFile(name, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// replace writes a file so that a crash leaves the old content or the new.
func (d directory) replace(name string, content []byte) error {
	draft, err := d.OpenFile(name+".new", os.O_CREATE|os.O_TRUNC|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return d.Rename(name+".new", name)
}

// errLocked means that another holder's lock stands in the way.
var errLocked = errors.New("locked")

// lock takes syscall.LOCK_SH or LOCK_EX on a file that exists, without
// waiting. Closing the file releases it.
func (d directory) lock(name string, how int) (*os.File, error) {
	file, err := d.Open(name)
	if err != nil {
		return nil, err
	}
	if err := flock(file, how); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// isHeld reports whether anyone has a lock on a file.
func (d directory) isHeld(name string) bool {
	file, err := d.lock(name, syscall.LOCK_EX)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, errLocked)
}

func flock(file *os.File, how int) error {
	err := syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB)
	switch {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return errLocked
	case err != nil:
		return fmt.Errorf("lock %s: %w", file.Name(), err)
	}
	return nil
}
