package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	pidFileName  = "postmaster.pid"
	pollInterval = 5 * time.Millisecond
	// orphanInterval is how long a predecessor has to leave unasked.
	orphanInterval = 500 * time.Millisecond
	claimTimeout   = time.Minute
)

// claim opens dir and locks it, calling evict at intervals while it is taken.
//
// Every PostgreSQL process inherits the descriptor, and the lock with it. So
// holding the lock proves that no process of an earlier server is alive, which
// a process ID in a file cannot.
func claim(ctx context.Context, dir string, evict func()) (*os.File, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, claimTimeout, errors.New("an earlier PostgreSQL process is still using it"))
	defer cancel()
	evictions := time.NewTicker(orphanInterval)
	defer evictions.Stop()
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			select {
			case <-time.After(pollInterval):
				continue
			case <-evictions.C:
				evict()
				continue
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		return nil, errors.Join(fmt.Errorf("lock %s: %w", dir, err), file.Close())
	}
}

// pidFile is what a postmaster records about itself.
type pidFile struct {
	text      string
	pid, port int
	ready     bool
}

func readPIDFile(dir string) (pidFile, bool) {
	text, err := os.ReadFile(filepath.Join(dir, pidFileName))
	lines := strings.Split(string(text), "\n")
	if err != nil || len(lines) < 8 {
		return pidFile{}, false
	}
	pid, pidErr := strconv.Atoi(lines[0])
	port, portErr := strconv.Atoi(lines[3])
	file := pidFile{text: string(text), pid: pid, port: port, ready: strings.TrimSpace(lines[7]) == "ready"}
	return file, pidErr == nil && portErr == nil && pid > 1
}

// stopOrphan asks a server that has lost both its parent and its tether to shut
// down. It signals only a process ID that the live server vouches for, over a
// connection made with the cluster's password.
func stopOrphan(ctx context.Context, dir, password string) {
	recorded, ok := readPIDFile(dir)
	if !ok || !recorded.ready {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	conn, err := pgx.Connect(ctx, URL(recorded.port, password, MaintenanceDatabase))
	if err != nil {
		return
	}
	var live string
	err = conn.QueryRow(ctx, "select pg_read_file($1)", pidFileName).Scan(&live)
	_ = conn.Close(ctx)
	if err == nil && live == recorded.text {
		_ = syscall.Kill(recorded.pid, syscall.SIGINT) // claim reports one that stays
	}
}
