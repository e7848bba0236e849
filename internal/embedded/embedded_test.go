package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.temporal.io/sdk/client"
	sdk "go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/lodge/lodge/internal/testenv"
)

// commandVariable makes the test binary act as a command: it joins the stack in
// the directory named, says so, and holds it until its input closes.
const commandVariable = "LODGE_TEST_JOIN"

func TestMain(m *testing.M) {
	hostIfAsked()
	if dataDir := os.Getenv(commandVariable); dataDir != "" {
		if _, err := Join(context.Background(), Options{DataDir: dataDir}); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		fmt.Println("joined")
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	}
	testenv.Main(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func join(t testing.TB, options Options) *Stack {
	t.Helper()
	stack, err := Join(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { must(t, stack.Close()) })
	return stack
}

func stop(t testing.TB, dataDir string) {
	t.Helper()
	if _, err := Stop(context.Background(), dataDir); err != nil && !errors.Is(err, ErrNotRunning) {
		t.Fatal(err)
	}
}

func stateOf(t testing.TB, dataDir string) State {
	t.Helper()
	state, err := stateIn(dataDir)
	must(t, err)
	return state
}

// query returns the one value that sql yields.
func query(ctx context.Context, url, sql string) (value string, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, sql).Scan(&value)
	return value, err
}

func execute(t testing.TB, url, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), sql)
	must(t, err)
}

func wantValue(t testing.TB, url, sql, want string) {
	t.Helper()
	if got, err := query(t.Context(), url, sql); err != nil || got != want {
		t.Fatalf("%s: got %q, %v; want %q", sql, got, err, want)
	}
}

const taskQueue = "test"

// job runs Activities activities, Width at a time, after a signal if Wait is set.
type job struct {
	Activities, Width int
	Wait              bool
}

func jobWorkflow(ctx workflow.Context, j job) (int, error) {
	if j.Wait {
		workflow.GetSignalChannel(ctx, "approve").Receive(ctx, nil)
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: 10 * time.Second})
	total := 0
	for total < j.Activities {
		var batch []workflow.Future
		for range max(j.Width, 1) {
			batch = append(batch, workflow.ExecuteActivity(ctx, one))
		}
		for _, future := range batch {
			var count int
			if err := future.Get(ctx, &count); err != nil {
				return 0, err
			}
			total += count
		}
	}
	return total, nil
}

func one(context.Context) (int, error) { return 1, nil }

// startWorker returns a client, and a function that stops it and its worker.
func startWorker(t testing.TB, stack *Stack) (client.Client, func()) {
	t.Helper()
	temporal, err := client.DialContext(t.Context(), client.Options{
		HostPort:          stack.TemporalAddress,
		Namespace:         stack.options.Namespace,
		Logger:            slog.New(slog.DiscardHandler),
		ConnectionOptions: client.ConnectionOptions{DialOptions: DialOptions()},
	})
	must(t, err)
	w := worker.New(temporal, taskQueue, worker.Options{WorkerStopTimeout: 10 * time.Second})
	w.RegisterWorkflow(jobWorkflow)
	w.RegisterActivity(one)
	must(t, w.Start())
	finish := sync.OnceFunc(func() { w.Stop(); temporal.Close() })
	t.Cleanup(finish)
	return temporal, finish
}

// startJob sets every search attribute to the workflow's ID.
func startJob(t testing.TB, temporal client.Client, j job) client.WorkflowRun {
	t.Helper()
	id := rand.Text()
	var attributes []sdk.SearchAttributeUpdate
	for _, name := range SearchAttributes() {
		attributes = append(attributes, sdk.NewSearchAttributeKeyKeyword(name).ValueSet(id))
	}
	run, err := temporal.ExecuteWorkflow(t.Context(), client.StartWorkflowOptions{
		ID: id, TaskQueue: taskQueue, TypedSearchAttributes: sdk.NewSearchAttributes(attributes...),
	}, jobWorkflow, j)
	must(t, err)
	return run
}

func wantFinished(t testing.TB, run client.WorkflowRun, activities int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
	defer cancel()
	var got int
	if err := run.Get(ctx, &got); err != nil || got != activities {
		t.Fatalf("workflow: got %d, %v; want %d", got, err, activities)
	}
}

func runJob(t testing.TB, stack *Stack) {
	t.Helper()
	temporal, finish := startWorker(t, stack)
	defer finish()
	wantFinished(t, startJob(t, temporal, job{Activities: 1}), 1)
}

// hostIfAsked lets the test binary be its own host. It returns only if it was not started as one.
func hostIfAsked() {
	if len(os.Args) < 2 {
		return
	}
	dataDir, ok := strings.CutPrefix(os.Args[1], "--"+HostFlag+"=")
	if !ok {
		return
	}
	if err := Host(context.Background(), dataDir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// stateIn describes the stack running in dataDir, or returns ErrNotRunning.
func stateIn(dataDir string) (State, error) {
	dir, err := openDirectory(dataDir)
	if errors.Is(err, fs.ErrNotExist) {
		return State{}, ErrNotRunning
	}
	if err != nil {
		return State{}, err
	}
	defer dir.Close()
	return dir.readState()
}
