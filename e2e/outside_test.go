package e2e

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
)

// unusedLoopbackAddress returns an address that was free a moment ago.
func unusedLoopbackAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// useOutsideServers gives the site a database of its own, and Temporal's development server,
// which knows nothing of Lodge's search attributes.
func (s *site) useOutsideServers() *operator {
	s.t.Helper()
	address := unusedLoopbackAddress(s.t)
	host, port, err := net.SplitHostPort(address)
	s.must(err)
	cmd := exec.CommandContext(s.t.Context(), testenv.Program(s.t, "temporal"), "server", "start-dev", "--headless", "--ip", host, "--port", port,
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false", "--disable-config-file", "--disable-config-env")
	var output syncBuffer
	cmd.Stdout, cmd.Stderr = &output, &output
	s.must(cmd.Start())
	s.t.Cleanup(func() {
		_ = cmd.Wait() // the test's end has killed it
		if s.t.Failed() {
			s.t.Logf("Temporal said:\n%.4000s", &output)
		}
	})

	s.env["LODGE_DATABASE_URL"], s.env["LODGE_TEMPORAL_ADDRESS"] = testenv.Database(s.t), address
	// It prints its port once it is serving.
	testenv.Eventually(s.t, "Temporal to start", func() bool { return strings.Contains(output.String(), ":"+port+"\n") })
	return s.operatorOf(server{temporalAddress: address})
}

func TestOutsideServersAreUsedInPlaceOfTheEmbeddedOnes(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{})
	o := s.useOutsideServers()
	s.lodge(0, "run")
	waiting := s.runToProposals(0, 1)

	s.env["LODGE_TEMPORAL_NAMESPACE"] = "missing"
	for _, args := range [][]string{{"run"}, {"approve", waiting.Run}, {"retry", waiting.Run}, {"worker"}} {
		p := s.start(args...).wait(2)
		if said := p.stdout.String() + p.stderr.String(); strings.Count(said, "\n") != 1 ||
			!strings.Contains(said, `no namespace "missing"`) || !strings.Contains(said, "temporal.namespace") {
			t.Errorf("lodge %v said %q, want one line that names the namespace and its setting", args, said)
		}
	}
	delete(s.env, "LODGE_TEMPORAL_NAMESPACE")
	if runs := s.listedRuns(); len(runs) != 2 {
		t.Errorf("the ledger has %d runs, want none from the missing namespace", len(runs))
	}
	s.wantRunToBe(s.status(waiting.Run), record.RunAwaitingApproval, changeTally{record.StateProposed: 2})
	s.wantDeletesEver(0)

	s.lodge(3, "approve", waiting.Run, waiting.Changes[0].ID)
	s.wantDeletesEver(1)
	s.start("worker")
	o.signal(waiting.Run, "approve")
	o.awaitClosed(waiting.Run, "completed")
	s.checkInStep()

	if _, err := os.Stat(filepath.Join(s.dir, ".lodge")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("data_dir exists, or cannot be checked: %v", err)
	}
}
