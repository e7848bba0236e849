// Package embedded provides PostgreSQL, Temporal and its UI to a command that
// has been given no outside ones.
//
// They run under a host: a detached copy of this executable, shared by every
// command that uses the same data_dir. A command holds a shared lock while it
// needs them, and the host stops soon after the last is released. There is one
// way to recover from any failure: the host exits, taking PostgreSQL with it,
// and a command that still needs it starts another.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
)

// The keyword search attributes that every embedded namespace has from its creation.
const (
	SearchAttributeInstitution = "LodgeInstitution"
	SearchAttributeReturn      = "LodgeReturn"
	SearchAttributePeriod      = "LodgePeriod"
	SearchAttributeStage       = "LodgeStage"
)

// SearchAttributes lists them.
func SearchAttributes() []string {
	return []string{SearchAttributeInstitution, SearchAttributeReturn, SearchAttributePeriod, SearchAttributeStage}
}

const (
	lodgeDatabase = "lodge"
	joinInterval  = 5 * time.Millisecond
	// joinTimeout allows for crash recovery on a slow disk.
	joinTimeout = 3 * time.Minute
	// joinAttempts is how many hosts may fail before Join gives their reason.
	// One can fail by chance, say by losing a port to another program.
	joinAttempts = 3
)

// Options says what a command needs.
type Options struct {
	DataDir string
	// Temporal asks for Temporal and its UI as well as PostgreSQL.
	Temporal bool
	// Namespace is created if need be. Empty means "default".
	Namespace string
	// Logger hears of restarts. Nil discards them.
	Logger *slog.Logger
}

// Stack is a command's hold on the servers. Until Close, they are kept
// running, and restarted at the same addresses if they die.
type Stack struct {
	// DatabaseURL leads to Lodge's own database. It contains the password.
	DatabaseURL string
	// TemporalAddress and UIURL are empty unless Options.Temporal was set.
	TemporalAddress string
	UIURL           string

	options Options
	dir     directory
	locks   []*os.File // usersLock first
	host    *child     // nil unless this process started the present one

	stopKeeping func()
	closeOnce   sync.Once
}

// Join starts what is needed under DataDir, or joins it, and returns when it is
// ready for use. ctx bounds only the joining.
func Join(ctx context.Context, options Options) (*Stack, error) {
	options.Namespace = cmp.Or(options.Namespace, "default")
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	if options.Temporal && len(options.Namespace) > namespaceLimit {
		return nil, fmt.Errorf("temporal.namespace is longer than %d bytes", namespaceLimit)
	}
	dir, err := makeDirectory(options.DataDir)
	if err != nil {
		return nil, err
	}
	stack := &Stack{options: options, dir: dir, stopKeeping: func() {}}
	state, err := stack.join(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the embedded stack: %w", err), stack.Close())
	}
	keeping, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var keeper sync.WaitGroup
	keeper.Go(func() { stack.keep(keeping, state) })
	stack.stopKeeping = func() { cancel(); keeper.Wait() }
	return stack, nil
}

// Close gives up the hold. The servers linger briefly for the next command.
func (s *Stack) Close() error {
	var err error
	s.closeOnce.Do(func() {
		s.stopKeeping()
		for _, lock := range s.locks {
			err = errors.Join(err, lock.Close())
		}
		err = errors.Join(err, s.dir.Close())
	})
	return err
}

func (s *Stack) join(ctx context.Context) (State, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, joinTimeout,
		fmt.Errorf("not ready after %s: see the logs in %s", joinTimeout, s.dir.Name()))
	defer cancel()

	// An idle host takes usersLock for itself before it stops. So once this
	// command shares it, any host it can see is going to stay.
	if err := s.share(ctx, usersLock); err != nil {
		return State{}, err
	}
	if s.options.Temporal {
		want := wantFile(s.options.Namespace)
		if err := s.dir.touch(want); err != nil {
			return State{}, err
		}
		if err := s.share(ctx, want); err != nil {
			return State{}, err
		}
	}
	for failures := 0; ; {
		state, ready, err := s.tend()
		if err != nil {
			if failures++; failures == joinAttempts {
				return State{}, err
			}
		}
		var unanswered error
		if ready {
			if unanswered = s.connect(ctx, state); unanswered == nil {
				return state, nil
			}
		}
		if err := pause(ctx, joinInterval); err != nil {
			return State{}, errors.Join(err, unanswered)
		}
	}
}

func (s *Stack) share(ctx context.Context, name string) error {
	for {
		lock, err := s.dir.lock(name, syscall.LOCK_SH)
		if err == nil {
			s.locks = append(s.locks, lock)
			return nil
		}
		if !errors.Is(err, errLocked) {
			return err
		}
		if err := pause(ctx, time.Millisecond); err != nil {
			return err
		}
	}
}

var errDeleted = errors.New("data_dir has been deleted or moved")

// tend reports whether a host is serving all that this command needs, and
// starts one if there is none. It does not wait.
func (s *Stack) tend() (state State, ready bool, err error) {
	if !s.dir.stillNames(usersLock, s.locks[0]) {
		return State{}, false, errDeleted
	}
	if s.host != nil {
		select {
		case err := <-s.host.exited:
			if s.host = nil; err != nil {
				return State{}, false, err
			}
		default:
		}
	}
	state, err = s.dir.readState()
	if !errors.Is(err, ErrNotRunning) {
		return state, err == nil && (!s.options.Temporal || slices.Contains(state.Namespaces, s.options.Namespace)), err
	}
	if s.host == nil {
		if s.host, err = spawnHost(s.dir); err != nil && !errors.Is(err, errLocked) {
			return State{}, false, fmt.Errorf("start its host: %w", err)
		}
	}
	return State{}, false, nil
}

// connect takes the addresses from state, once the host and PostgreSQL have both answered.
func (s *Stack) connect(ctx context.Context, state State) error {
	if err := checkPulse(ctx, state); err != nil {
		return err
	}
	password, err := s.dir.ReadFile(passwordFile)
	if err != nil {
		return err
	}
	s.DatabaseURL = postgres.URL(state.PostgresPort, string(password), lodgeDatabase)
	if s.options.Temporal {
		s.TemporalAddress = loopback.Address(state.TemporalPort)
		s.UIURL = "http://" + loopback.Address(state.UIPort)
	}
	conn, err := pgx.Connect(ctx, s.DatabaseURL)
	if err != nil {
		return err
	}
	return conn.Close(ctx)
}

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
