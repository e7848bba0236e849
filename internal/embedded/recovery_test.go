package embedded

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lodge/lodge/internal/embedded/loopback"
	"github.com/lodge/lodge/internal/embedded/postgres"
	"github.com/lodge/lodge/internal/testenv"
)

func TestAHeldStackHealsOnTheSamePorts(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	stack := join(t, Options{DataDir: dataDir, Temporal: true})
	execute(t, stack.DatabaseURL, "create table kept as select 'committed' as value")
	temporal, _ := startWorker(t, stack)
	for _, victim := range victims {
		t.Run("after killing "+victim.name, func(t *testing.T) {
			waiting := startJob(t, temporal, job{Activities: 1, Wait: true})
			awaitHistory(t, temporal, waiting, 4) // its first task is done
			before := stateOf(t, dataDir)
			victim.kill(t, before)
			after := awaitSuccessor(t, dataDir, before)
			if after.PostgresPort != before.PostgresPort || after.TemporalPort != before.TemporalPort {
				t.Errorf("ports moved: got %+v, had %+v", after, before)
			}
			wantValue(t, stack.DatabaseURL, "select value from kept", "committed")
			must(t, temporal.SignalWorkflow(t.Context(), waiting.GetID(), "", "approve", nil))
			wantFinished(t, waiting, 1)
		})
	}
}

func TestAKilledHostTakesPostgresWithIt(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	must(t, join(t, Options{DataDir: dataDir}).Close())
	before := stateOf(t, dataDir)
	must(t, syscall.Kill(before.HostPID, syscall.SIGKILL))
	awaitStopped(t, dataDir, before)
}

func TestTheNextCommandTakesOverWhatWasLeft(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	options := Options{DataDir: dataDir}
	stack := join(t, options)
	execute(t, stack.DatabaseURL, "create table kept as select 'committed' as value")
	must(t, stack.Close())
	takeOver := func(t *testing.T) State {
		t.Helper()
		stack := join(t, options)
		defer stack.Close()
		wantValue(t, stack.DatabaseURL, "select value from kept", "committed")
		return stateOf(t, dataDir)
	}

	t.Run("a server that lost its host and its tether", func(t *testing.T) {
		before := takeOver(t)
		tether, err := syscall.Getpgid(before.PostgresPID)
		must(t, err)
		must(t, syscall.Kill(tether, syscall.SIGKILL))
		must(t, syscall.Kill(before.HostPID, syscall.SIGKILL))
		testenv.Eventually(t, "the host to die", func() bool { return !isAlive(before.HostPID) })
		if after := takeOver(t); after.PostgresPID == before.PostgresPID || after.PostgresPort != before.PostgresPort {
			t.Errorf("got %+v, had %+v; want a new server on the same port", after, before)
		}
	})

	t.Run("process IDs that have passed to a stranger", func(t *testing.T) {
		before := takeOver(t)
		victim{host: true, postgres: true}.kill(t, before)
		awaitStopped(t, dataDir, before)
		stranger := exec.Command("sleep", "600")
		must(t, stranger.Start())
		for _, name := range []string{stateFile, "postgres/postmaster.pid"} {
			path := filepath.Join(dataDir, stackDirName, name)
			text, err := os.ReadFile(path)
			must(t, err)
			pid := fmt.Sprint(stranger.Process.Pid)
			writeFile(t, path, strings.NewReplacer(fmt.Sprint(before.HostPID), pid, fmt.Sprint(before.PostgresPID), pid).Replace(string(text)))
		}
		stop(t, dataDir)
		takeOver(t)
		must(t, stranger.Process.Signal(syscall.SIGUSR1))
		if err := stranger.Wait(); stranger.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGUSR1 {
			t.Errorf("the stranger was signalled by someone else: %v", err)
		}
	})

	t.Run("a port that another program has taken", func(t *testing.T) {
		before := takeOver(t)
		stop(t, dataDir)
		squatter, err := net.Listen("tcp", loopback.Address(before.PostgresPort))
		must(t, err)
		defer squatter.Close()
		if after := takeOver(t); after.PostgresPort == before.PostgresPort {
			t.Error("the port did not move")
		}
	})
}

func TestAnInterruptedSetUpIsRedone(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	dir, err := makeDirectory(dataDir)
	must(t, err)
	defer dir.Close()

	host, err := spawnHost(dir)
	must(t, err)
	testenv.Eventually(t, "initdb to begin", func() bool { return dir.has("postgres.new/PG_VERSION") || dir.has(clusterDir) })
	must(t, host.process.Kill())
	join(t, Options{DataDir: dataDir})

	// What Temporal's set-up leaves if it is cut short: tables, and no version.
	port := stateOf(t, dataDir).PostgresPort
	password, err := dir.ReadFile(passwordFile)
	must(t, err)
	must(t, postgres.EnsureDatabase(t.Context(), port, string(password), "temporal"))
	execute(t, postgres.URL(port, string(password), "temporal"),
		"create table schema_version (curr_version text); create table namespaces (id int)")
	runJob(t, join(t, Options{DataDir: dataDir, Temporal: true}))
}
