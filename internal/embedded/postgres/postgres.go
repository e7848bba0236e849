// Package postgres runs a private PostgreSQL cluster from the machine's own
// programs, on loopback, for as long as the calling process lives.
package postgres

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/lodge/lodge/internal/embedded/loopback"
)

// MaintenanceDatabase exists in every cluster, and is where others are created from.
const MaintenanceDatabase = "postgres"

// User is the one role in every cluster.
const User = "lodge"

// Config describes a cluster.
type Config struct {
	// Dir is the cluster's absolute path. It is made on first use; its parent must exist.
	Dir  string
	Port int
	// Password is set when the cluster is made, and must be the same thereafter.
	Password string
	// Log receives the server's log, a line at a time. Nil discards it.
	Log io.Writer
	// Disposable gives up durability for speed, for tests.
	Disposable bool
}

// URL returns the connection string of a database in the cluster on port.
func URL(port int, password, database string) string {
	address := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(User, password),
		Host:     loopback.Address(port),
		Path:     database,
		RawQuery: "sslmode=disable",
	}
	return address.String()
}

// Server is a running postmaster.
type Server struct {
	process *os.Process
	done    chan struct{}
}

// Start makes the cluster if need be, takes it over from any earlier server,
// and returns once it accepts connections. ctx bounds only the start. The
// caller must see to it that nobody else is entitled to run the cluster.
func Start(ctx context.Context, config Config) (*Server, error) {
	as, err := chooseAccount(config.Dir)
	if err != nil {
		return nil, err
	}
	major, err := clusterMajor(config.Dir)
	if err != nil {
		return nil, err
	}
	programs, err := findInstallation(ctx, major, as)
	if err != nil {
		return nil, err
	}
	if major == 0 {
		if err := initialise(ctx, config, programs, as); err != nil {
			return nil, fmt.Errorf("create the PostgreSQL cluster: %w", err)
		}
	}
	server, err := launch(ctx, config, programs, as)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	return server, nil
}

func launch(ctx context.Context, config Config, programs installation, as account) (*Server, error) {
	dir, err := claim(ctx, config.Dir, func() { stopOrphan(ctx, config.Dir, config.Password) })
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	// The claim shows any such file to be stale. Left there, it would stop the
	// server whenever its process ID had passed to another process.
	if err := os.Remove(filepath.Join(config.Dir, pidFileName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	path, err := as.pathTo(dir)
	if err != nil {
		return nil, err
	}
	cmd := as.command(context.WithoutCancel(ctx), programs.program("postgres"), arguments(path, config)...)
	cmd.ExtraFiles = []*os.File{dir}
	server, lastFault, err := spawn(cmd, config.Log)
	if err != nil {
		return nil, err
	}
	for {
		if file, ok := readPIDFile(config.Dir); ok && file.ready {
			return server, nil
		}
		select {
		case <-time.After(pollInterval):
		case <-server.done:
			return nil, fmt.Errorf("%s: %s", cmd.ProcessState, <-lastFault)
		case <-ctx.Done():
			server.Abort()
			return nil, ctx.Err()
		}
	}
}

func arguments(path string, config Config) []string {
	settings := []string{
		"port=" + strconv.Itoa(config.Port),
		"listen_addresses=" + loopback.Host,
		"unix_socket_directories=", // a socket's path is limited to about 100 bytes
		"max_connections=400",
		"jit=off",
		// Errors, their detail and statements can all quote personal data, so
		// the log has none of them. The level "log" ranks above "error".
		"log_min_messages=log",
		"log_min_error_statement=panic",
		"log_error_verbosity=terse",
		"log_parameter_max_length=0",
		"log_checkpoints=off",
		"logging_collector=off",
	}
	if config.Disposable {
		settings = append(settings, "fsync=off", "synchronous_commit=off", "full_page_writes=off",
			"wal_level=minimal", "max_wal_senders=0")
	}
	args := []string{"-D", path}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	return args
}

// spawn starts the postmaster on a tether. When its log ends, lastFault yields
// the line that best explains why.
func spawn(cmd *exec.Cmd, log io.Writer) (server *Server, lastFault <-chan string, err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer writer.Close()
	fault := make(chan string, 1)
	go func() {
		defer reader.Close()
		fault <- relay(reader, log)
	}()
	tether, err := newTether()
	if err != nil {
		return nil, nil, err
	}
	tether.tie(cmd)
	cmd.Stderr = writer
	if err := cmd.Start(); err != nil {
		tether.cut()
		return nil, nil, err
	}
	server = &Server{process: cmd.Process, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // its log says more than its status
		tether.cut()
		close(server.done)
	}()
	return server, fault, nil
}

// relay copies the server's log, and returns its last fatal line, or else its last.
func relay(from io.Reader, to io.Writer) string {
	var last, fatal string
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			break
		}
		if to != nil {
			_, _ = io.WriteString(to, line) // a full disk must not block the server
		}
		last = line
		if _, message, ok := strings.Cut(line, "FATAL:"); ok {
			fatal = message
		}
	}
	if fatal != "" {
		last = fatal
	}
	return strings.TrimSpace(last)
}

// PID returns the postmaster's process ID.
func (s *Server) PID() int { return s.process.Pid }

// Done is closed when the postmaster has exited, for whatever reason.
func (s *Server) Done() <-chan struct{} { return s.done }

// Stop disconnects every client, writes a checkpoint and waits for the server to exit.
func (s *Server) Stop() { s.signalInTurn(syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL) }

// Abort is Stop without the checkpoint. The next start recovers every commit.
func (s *Server) Abort() { s.signalInTurn(syscall.SIGQUIT, syscall.SIGKILL) }

func (s *Server) signalInTurn(signals ...syscall.Signal) {
	const patience = 20 * time.Second
	for _, signal := range signals {
		_ = s.process.Signal(signal) // fails only if it has exited
		select {
		case <-s.done:
			return
		case <-time.After(patience):
		}
	}
}
