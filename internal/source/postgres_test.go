package source

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// database returns a new database after running set-up in it, and a connection to it.
func database(t *testing.T, setup string) (string, *pgx.Conn) {
	t.Helper()
	url := testenv.Database(t)
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	execute(t, conn, setup)
	return url, conn
}

func execute(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

func TestColumnTypesGiveTheTextAFileWould(t *testing.T) {
	t.Parallel()
	url, _ := database(t, `do $$ begin
		execute format('alter database %I set datestyle = ''SQL, MDY''', current_database());
		execute format('alter database %I set timezone = ''America/New_York''', current_database());
	end $$`)
	for expression, want := range map[string]string{
		"date '2026-10-01'":                    "2026-10-01",
		"timestamp '2026-10-01 09:30'":         "2026-10-01 09:30:00",
		"timestamptz '2026-09-30 23:00:00+00'": "2026-10-01 00:00:00+01",
		"26100012345678901::bigint":            "26100012345678901",
		"26100012345678901::numeric":           "26100012345678901",
		"100::numeric(8,2)":                    "100",
		"'09'::char(6)":                        "09",
		"null::text":                           "",
		"'''09'":                               "09",
		"'''t Hooft'":                          "'t Hooft",
		"'NULL'":                               "NULL",
		"@period_start":                        "2026-08-01",
		"@period_end + 1":                      "2027-08-01",
		"'a@b' /* @c */":                       "a@b",
	} {
		table, err := readSpec(t, url, Spec{Query: "select " + expression + ` as "Name", 1 as other;`})
		if err != nil {
			t.Fatalf("%s: %v", expression, err)
		}
		if got := table.Rows[0].Cells[0]; got != want || table.Origin(table.Rows[0]) != "placements query row 1" {
			t.Errorf("%s = %q at %s, want %q", expression, got, table.Origin(table.Rows[0]), want)
		}
	}
}

func TestQueryWithNoRowsStillHasColumns(t *testing.T) {
	t.Parallel()
	table, err := readSpec(t, testenv.Database(t), Spec{Query: "select 1 as sid, 2 as name where false"})
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([][]string{{"sid", "name"}}, cells(table)); diff != "" {
		t.Error(diff)
	}
}

type readResult struct {
	tables []*Table
	err    error
}

const (
	takeLock     = "select pg_advisory_lock(1)"
	releaseLock  = "select pg_advisory_unlock(1)"
	waitingQuery = "select sid from t, pg_advisory_xact_lock(1)"
)

func isWaiting(t *testing.T, conn *pgx.Conn) bool {
	t.Helper()
	var waiting bool
	err := conn.QueryRow(t.Context(), `select exists (select from pg_locks join pg_database d on d.oid = database
		where not granted and datname = current_database())`).Scan(&waiting)
	if err != nil {
		t.Fatal(err)
	}
	return waiting
}

// startRead returns once the read has reached a query that waits for conn's lock.
func startRead(ctx context.Context, t *testing.T, url string, conn *pgx.Conn, specs ...Spec) <-chan readResult {
	t.Helper()
	execute(t, conn, takeLock)
	requests := make([]Request, len(specs))
	for i, spec := range specs {
		requests[i] = Request{Name: "placements", Spec: spec, Columns: testColumns}
	}
	done := make(chan readResult, 1)
	go func() {
		tables, err := Read(ctx, url, 2026, requests...)
		done <- readResult{tables, err}
	}()
	testenv.Eventually(t, "the query to wait for the lock", func() bool { return isWaiting(t, conn) })
	return done
}

func TestQueriesShareOneSnapshot(t *testing.T) {
	t.Parallel()
	url, conn := database(t, "create table t as select 1 as sid")
	done := startRead(t.Context(), t, url, conn, Spec{Query: waitingQuery}, Spec{}, Spec{Query: "select sid from t"})
	execute(t, conn, "insert into t values (2)")
	execute(t, conn, releaseLock)
	got := <-done
	if got.err != nil {
		t.Fatal(got.err)
	}
	if got.tables[1] != nil || len(got.tables[2].Rows) != 1 {
		t.Errorf("tables = %+v, %+v; want none, then one without the later insert", got.tables[1], got.tables[2])
	}
}

func TestFileThatChangesBeforeTheLastTableIsReadFails(t *testing.T) {
	t.Parallel()
	url, conn := database(t, "create table t as select 1 as sid")
	path := writeFile(t, "p.csv", "sid\n1\n")
	done := startRead(t.Context(), t, url, conn, Spec{File: path}, Spec{Query: waitingQuery})
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	execute(t, conn, releaseLock)
	wantRefusal(t, (<-done).err, "p.csv changed while it was being read")
}

func TestCancellingStopsTheQueryInTheDatabase(t *testing.T) {
	t.Parallel()
	url, conn := database(t, "create table t as select 1 as sid")
	ctx, cancel := context.WithCancel(t.Context())
	done := startRead(ctx, t, url, conn, Spec{Query: waitingQuery})
	cancel()
	if err := (<-done).err; !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want context.Canceled", err)
	}
	testenv.Eventually(t, "the query to stop", func() bool { return !isWaiting(t, conn) })
}

func TestBadQueriesAreRefused(t *testing.T) {
	t.Parallel()
	url, _ := database(t, "create table t as select 1 as sid")
	for query, want := range map[string]string{
		"select sid from absent":                                 `run the placements query: ERROR: relation "absent" does not exist`,
		"delete from t returning sid":                            "read-only transaction",
		"select sid from t; select sid from t":                   "multiple commands",
		"select 1 / (3 - n) as sid from generate_series(1, 5) n": "division by zero",
		"select sid, sid from t":                                 "two sid columns",
		"select repeat('a', 70000) as name":                      "row 1 has a name longer",
		"select sid from t where sid = @year":                    "placements query uses @year",
		"select sid from t -- \ufffd\nwhere false":               "damaged character",
	} {
		_, err := readSpec(t, url, Spec{Query: query})
		wantRefusal(t, err, want)
	}
}

func TestConnectionErrorsHideThePassword(t *testing.T) {
	t.Parallel()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	address := listener.Addr().String()
	for url, want := range map[string]string{
		"postgres://u:hunter2@" + address + "/records":   `connect to the source database "records" at 127.0.0.1`,
		"postgres://u:hunter2%z@" + address + "/records": "URL is not valid",
	} {
		_, err := readSpec(t, url, Spec{Query: "select 1"})
		wantRefusal(t, err, want)
		if err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("error shows the password: %v", err)
		}
	}
}
