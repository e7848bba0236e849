// Package testenv gives tests the real things they need: a PostgreSQL cluster,
// scratch directories, outside programs and reference files.
package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// requireAllVariable, set to 1, turns every skip for a missing input into a failure.
const requireAllVariable = "LODGE_TEST_REQUIRE_ALL"

// Main runs a package's tests from its TestMain, then removes the cluster and
// scratch directories they used.
func Main(m *testing.M) {
	m.Run() // its result is the exit status once TestMain has returned
	stopCluster()
	if err := removeScratch(); err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		os.Exit(1)
	}
}

// Shared returns the path of a reference file kept in ../shared, beside the
// module's root. The test is skipped if it is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(filepath.Dir(ModuleRoot(t)), "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		missing(t, "the reference file ../shared/"+name)
	}
	return path
}

// Program returns the path of a program on PATH. The test is skipped if it is absent.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		missing(t, "the program "+name+" on PATH")
	}
	return path
}

// Tool returns the path of a file that .ci/run installs in bin/tools. The test is skipped if it is absent.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(ModuleRoot(t), "bin", "tools", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		missing(t, "bin/tools/"+name+", which .ci/run installs")
	}
	return path
}

func missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv(requireAllVariable) == "1" {
		t.Fatalf("needs %s, and %s=1 forbids skipping", what, requireAllVariable)
	}
	t.Skipf("needs %s", what)
}

// The package's directory, read before any test can leave it.
var startDir, errStartDir = os.Getwd()

// ModuleRoot returns the directory that holds go.mod.
func ModuleRoot(t testing.TB) string {
	t.Helper()
	if errStartDir != nil {
		t.Fatalf("find the module root: %v", errStartDir)
	}
	for dir := startDir; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("find the module root: no go.mod above %s", startDir)
		}
	}
}

// Eventually waits for cond to hold, and fails the test if it has not within a
// time that allows for a busy machine. what completes "waiting for ...".
func Eventually(t testing.TB, what string, cond func() bool) {
	t.Helper()
	const patience = 90 * time.Second
	if !poll(patience, cond) {
		t.Fatalf("gave up after %s waiting for %s", patience, what)
	}
}

func poll(patience time.Duration, cond func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !cond(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}
