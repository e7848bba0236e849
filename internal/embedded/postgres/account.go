package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// account is who the server runs as. The zero value is the current user.
type account struct {
	name       string
	credential *syscall.Credential
}

// chooseAccount finds an unprivileged account when the current user is root,
// whom PostgreSQL refuses. An existing cluster stays with its owner.
func chooseAccount(dir string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Stat(dir); err == nil {
		if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Uid != 0 {
			return account{
				name:       fmt.Sprintf("user %d", stat.Uid),
				credential: &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid},
			}, nil
		}
	}
	for _, name := range []string{"postgres", "_postgres", "nobody"} {
		found, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(found.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(found.Gid, 10, 32)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return account{name: name, credential: &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
		}
	}
	return account{}, errors.New("PostgreSQL will not run as root, and this machine has no postgres or nobody account: run Lodge as an ordinary user")
}

func (a account) isCurrentUser() bool { return a.credential == nil }

// qualifier completes "no server was found" for someone who can see one.
func (a account) qualifier() string {
	if a.isCurrentUser() {
		return ""
	}
	return " that " + a.name + " may run"
}

// command prepares a program to run as the account, with none of the PG*
// variables or secrets of the caller's environment.
func (a account) command(ctx context.Context, path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	if libraries, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	return cmd
}

// give makes the account the owner of an open file.
func (a account) give(file *os.File) error {
	if a.isCurrentUser() {
		return nil
	}
	return file.Chown(int(a.credential.Uid), int(a.credential.Gid))
}

// pathTo returns the name by which a program running as the account reaches
// dir, which it inherits open as descriptor 3.
//
// Root's directories are usually closed to other accounts. A path through the
// descriptor skips them, and grants nothing but the one directory.
func (a account) pathTo(dir *os.File) (string, error) {
	if a.isCurrentUser() {
		return dir.Name(), nil
	}
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		return "", errors.New("PostgreSQL will not run as root, and without /proc no other account can reach the data directory: run Lodge as an ordinary user")
	}
	return "/proc/self/fd/3", nil
}
