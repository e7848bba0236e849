package postgres

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

// clusterMajor returns the major version that made dir, or 0 if it is yet to be made.
func clusterMajor(dir string) (int, error) {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(dir, "PG_VERSION"))
	if err != nil {
		return 0, fmt.Errorf("read the cluster's version: %w", err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return 0, fmt.Errorf("read the cluster's version in %s: %w", dir, err)
	}
	return major, nil
}

// initialise makes the cluster beside its place and renames it in, so that a
// cluster that exists is whole, and an interrupted attempt is simply discarded.
func initialise(ctx context.Context, config Config, programs installation, as account) error {
	draft := config.Dir + ".new"
	if err := discard(ctx, draft); err != nil {
		return err
	}
	if err := os.Mkdir(draft, 0o700); err != nil {
		return err
	}
	if err := initdb(ctx, draft, config.Password, programs, as); err != nil {
		return err
	}
	if !config.Disposable {
		if err := syncTree(draft); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, config.Dir); err != nil {
		return err
	}
	return syncPath(filepath.Dir(config.Dir))
}

// discard removes an earlier attempt, once its initdb has gone.
func discard(ctx context.Context, draft string) error {
	dir, err := claim(ctx, draft, func() {})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(draft), dir.Close())
}

func initdb(ctx context.Context, draft, password string, programs installation, as account) error {
	dir, err := claim(ctx, draft, func() {})
	if err != nil {
		return err
	}
	defer dir.Close()
	path, err := as.pathTo(dir)
	if err != nil {
		return err
	}
	if err := as.give(dir); err != nil {
		return err
	}
	secret, err := passwordPipe(password, as)
	if err != nil {
		return err
	}
	defer secret.Close()
	tether, err := newTether()
	if err != nil {
		return err
	}
	defer tether.cut()

	// The C collation sorts the same after any upgrade of the system's libraries.
	cmd := as.command(ctx, programs.program("initdb"),
		"--pgdata", path, "--username", User, "--pwfile", "/dev/fd/4", "--auth", "scram-sha-256",
		"--encoding", "UTF8", "--locale", "C", "--lc-ctype", unicodeLocale(), "--no-sync")
	cmd.ExtraFiles = []*os.File{dir, secret}
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	tether.tie(cmd)
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("initdb: %w: %s", err, strings.Join(strings.Fields(complaint.String()), " "))
	}
	return nil
}

// passwordPipe hands over the password without a file or an argument.
func passwordPipe(password string, as account) (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	_, err = writer.WriteString(password + "\n")
	if err = errors.Join(err, writer.Close(), as.give(reader)); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	return reader, nil
}

// unicodeLocale makes lower() and ILIKE work on accented names.
func unicodeLocale() string {
	if runtime.GOOS == "darwin" {
		return "en_US.UTF-8"
	}
	return "C.UTF-8"
}

// syncTree flushes a new cluster's thousand files many at a time, which lets
// the file system share journal commits. initdb would flush them one by one.
func syncTree(root string) error {
	var group errgroup.Group
	group.SetLimit(32)
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err == nil {
			group.Go(func() error { return syncPath(path) })
		}
		return err
	})
	return errors.Join(err, group.Wait())
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
