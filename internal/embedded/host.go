package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/embedded/temporal"
)

const (
	hostInterval = 25 * time.Millisecond
	// idleLimit is long enough for a script's next command to find the stack running.
	idleLimit = 10 * time.Second
)

// The reasons for a host to stop that are no failure of its own.
var (
	errIdle           = errors.New("no command is using it")
	errAsked          = errors.New("asked to")
	errPostgresExited = errors.New("PostgreSQL exited")
)

// host runs the servers.
type host struct {
	dir         directory
	log         *slog.Logger
	temporalLog *logFile
	password    string
	ports       ports

	postgres *postgres.Server
	temporal *temporal.Server

	state     State
	published *os.File
	// users is usersLock, once the host has taken it to shut commands out.
	users *os.File
}

// Host is the body of the process that Join starts, and returns when the stack
// has stopped. The process must then exit, which is what stops Temporal: it has
// nothing to save, and its own shutdown only waits for traffic to drain.
func Host(ctx context.Context, dataDir string) error {
	dir, err := openDirectory(dataDir)
	if err != nil {
		return err
	}
	if !dir.wasHandedLock() {
		return errors.New("the stack's host is started by the commands that need it, not by hand")
	}
	// hostLockFD is never closed, so the lock lasts as long as Temporal's ports do.
	syscall.CloseOnExec(hostLockFD)
	syscall.CloseOnExec(reportFD)
	ctx, release := signal.NotifyContext(ctx, syscall.SIGTERM, syscall.SIGINT)
	defer release()

	h := &host{
		dir:         dir,
		log:         slog.New(slog.NewTextHandler(&logFile{dir: dir, name: hostLog}, nil)).With("pid", os.Getpid()),
		temporalLog: &logFile{dir: dir, name: temporalLog},
		ports:       dir.readPorts(),
	}
	h.log.Info("starting")
	if err := h.run(ctx); err != nil {
		h.log.Error("failed", "error", err)
		_, _ = syscall.Write(reportFD, []byte(err.Error())) // its starter may be long gone
		return err
	}
	return nil
}

// wasHandedLock reports whether hostLockFD is the file that hostLock now names.
func (d directory) wasHandedLock() bool {
	var held, named syscall.Stat_t
	return syscall.Fstat(hostLockFD, &held) == nil && syscall.Stat(d.path(hostLock), &named) == nil &&
		held.Dev == named.Dev && held.Ino == named.Ino
}

func (h *host) run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		stop(h.watch(ctx))
	}()

	err := h.serve(ctx, stop)
	if ctx.Err() != nil {
		err = nil // whatever was under way was cut short on purpose
	}
	stop(err)
	<-watched
	h.shutDown(context.Cause(ctx))
	return err
}

// watch returns when there is a reason to stop.
func (h *host) watch(ctx context.Context) error {
	for lastUsed := time.Now(); ; {
		switch users, err := h.dir.lock(usersLock, syscall.LOCK_EX); {
		case err != nil:
			lastUsed = time.Now()
		case time.Since(lastUsed) >= idleLimit:
			h.users = users
			return errIdle
		default:
			_ = users.Close()
		}
		if !h.dir.wasHandedLock() || !h.dir.has(usersLock) {
			return errDeleted
		}
		if h.dir.has(stopFile) {
			return errAsked
		}
		if err := pause(ctx, 2*hostInterval); err != nil {
			return err
		}
	}
}

// serve starts PostgreSQL, and then whatever commands ask for, until ctx ends.
func (h *host) serve(ctx context.Context, stop context.CancelCauseFunc) error {
	if err := h.startPostgres(ctx); err != nil {
		return err
	}
	go func() {
		<-h.postgres.Done()
		stop(errPostgresExited)
	}()
	if err := postgres.EnsureDatabase(ctx, h.ports.Postgres, h.password, lodgeDatabase); err != nil {
		return err
	}
	pulsePort, err := startPulse()
	if err != nil {
		return err
	}
	h.state = State{HostPID: os.Getpid(), PostgresPID: h.postgres.PID(), PostgresPort: h.ports.Postgres, PulsePort: pulsePort}
	if err := h.publish(); err != nil {
		return err
	}
	for {
		namespace, wanted := h.dir.nextWanted(h.state.Namespaces)
		if wanted {
			if err := h.serveNamespace(ctx, namespace); err != nil {
				return err
			}
		} else if err := pause(ctx, hostInterval); err != nil {
			return err
		}
	}
}

func (h *host) startPostgres(ctx context.Context) (err error) {
	if h.password, err = h.dir.ensurePassword(); err != nil {
		return err
	}
	config := postgres.Config{
		Dir:      h.dir.path(clusterDir),
		Port:     h.ports.Postgres,
		Password: h.password,
		Log:      &logFile{dir: h.dir, name: postgresLog},
	}
	// A busy port is tried even so: what holds it may be the cluster's last
	// server, which Start sees off.
	if config.Port != 0 {
		if h.postgres, err = postgres.Start(ctx, config); err == nil || ctx.Err() != nil || loopback.IsFree(config.Port) {
			return err
		}
	}
	if config.Port, err = h.ports.firstFree(); err != nil {
		return err
	}
	h.postgres, err = postgres.Start(ctx, config)
	h.ports.Postgres = config.Port
	return err
}

func (d directory) ensurePassword() (string, error) {
	password, err := d.ReadFile(passwordFile)
	if !errors.Is(err, fs.ErrNotExist) {
		return string(password), err
	}
	if d.has(clusterDir) {
		return "", fmt.Errorf("%s is missing, and the cluster beside it cannot be opened without it: restore it from a backup", d.path(passwordFile))
	}
	generated := rand.Text()
	return generated, d.replace(passwordFile, []byte(generated))
}

func (h *host) serveNamespace(ctx context.Context, namespace string) error {
	if h.temporal == nil {
		if err := h.startTemporal(ctx, namespace); err != nil {
			return err
		}
	}
	if err := h.temporal.EnsureNamespace(ctx, namespace, SearchAttributes()); err != nil {
		return err
	}
	h.state.TemporalPort, h.state.UIPort = h.ports.Temporal, h.ports.UI
	h.state.Namespaces = append(h.state.Namespaces, namespace)
	return h.publish()
}

func (h *host) startTemporal(ctx context.Context, namespace string) (err error) {
	if h.ports.Temporal, err = h.ports.firstFree(h.ports.Temporal); err != nil {
		return err
	}
	h.temporal, err = temporal.Start(ctx, temporal.Config{
		Port:             h.ports.Temporal,
		PostgresPort:     h.ports.Postgres,
		PostgresPassword: h.password,
		Log:              h.temporalLog,
	})
	if err != nil {
		return err
	}
	if h.ports.UI, err = h.ports.firstFree(h.ports.UI, uiPortPreferred); err != nil {
		return err
	}
	return h.temporal.StartUI(ctx, h.ports.UI, namespace)
}

// publish records the ports before any command can come to rely on them.
func (h *host) publish() error {
	if err := h.dir.writePorts(h.ports); err != nil {
		return err
	}
	file, err := h.dir.publishState(h.state)
	if err != nil {
		return err
	}
	h.withdraw()
	h.published = file
	h.log.Info("ready", "postgres", h.state.PostgresPort, "temporal", h.state.TemporalPort, "ui", h.state.UIPort)
	return nil
}

func (h *host) withdraw() {
	if h.published != nil {
		_ = h.published.Close()
	}
}

func (h *host) shutDown(reason error) {
	h.withdraw()
	_ = h.temporalLog.Close() // it is about to complain at length of losing its database
	if errors.Is(reason, errDeleted) {
		if h.postgres != nil {
			h.postgres.Abort()
		}
		return
	}
	h.log.Info("stopping", "reason", reason)
	if h.postgres != nil {
		h.postgres.Stop()
	}
	if !h.dir.isHeld(usersLock) || h.users != nil {
		// Nobody has the UI's address, so the next host may try for the preferred one.
		h.ports.UI = 0
		_ = h.dir.writePorts(h.ports)
	}
	if errors.Is(reason, errAsked) {
		_ = h.dir.Remove(stopFile)
	}
}
