package testenv_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func TestDatabasesAreSeparateAndUnderstandUnicode(t *testing.T) {
	for _, name := range []string{"first", "second", "third"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn, err := pgx.Connect(t.Context(), testenv.Database(t))
			if err != nil {
				t.Fatal(err)
			}
			if _, err := conn.Exec(t.Context(), "create table names as select lower('SIÂN') as name"); err != nil {
				t.Fatal(err)
			}
			var got string
			if err := conn.QueryRow(t.Context(), "select name from names").Scan(&got); err != nil || got != "siân" {
				t.Errorf("got %q, %v; want siân", got, err)
			}
		})
	}
}

func TestAPanicLeavesNothingBehind(t *testing.T) {
	const marker = "LODGE_TEST_PANIC"
	if os.Getenv(marker) != "" {
		panic("with " + testenv.Database(t) + " in " + filepath.Dir(testenv.Dir(t)) + " open")
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), marker+"=1")
	out, _ := child.CombinedOutput()
	_, rest, _ := strings.Cut(string(out), "panic: with ")
	url, rest, _ := strings.Cut(rest, " in ")
	root, _, ok := strings.Cut(rest, " open")
	if !ok {
		t.Fatalf("the child did not panic as planned:\n%s", out)
	}
	testenv.Eventually(t, "the scratch directory to go", func() bool {
		_, err := os.Stat(root)
		return errors.Is(err, fs.ErrNotExist)
	})
	testenv.Eventually(t, "the cluster to stop", func() bool {
		_, err := pgx.Connect(t.Context(), url)
		return errors.Is(err, syscall.ECONNREFUSED)
	})
}
