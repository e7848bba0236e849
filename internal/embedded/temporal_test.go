package embedded

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/lodge/lodge/internal/testenv"
)

func TestTemporal(t *testing.T) {
	t.Parallel()
	dataDir := testenv.Dir(t)
	first := join(t, Options{DataDir: dataDir})
	if state := stateOf(t, dataDir); state.TemporalPort != 0 || first.TemporalAddress != "" {
		t.Fatalf("Temporal started for a command that did not need it: %+v", state)
	}
	conn, err := pgx.Connect(t.Context(), first.DatabaseURL)
	must(t, err)
	defer conn.Close(t.Context())
	stack := join(t, Options{DataDir: dataDir, Temporal: true})
	if err := conn.Ping(t.Context()); err != nil {
		t.Fatalf("starting Temporal disturbed the first command: %v", err)
	}

	t.Run("a second namespace is usable at once", func(t *testing.T) {
		runJob(t, join(t, Options{DataDir: dataDir, Temporal: true, Namespace: "Other"}))
	})
	t.Run("a new worker takes up a run with no task timing out", func(t *testing.T) {
		temporal, finish := startWorker(t, stack)
		run := startJob(t, temporal, job{Activities: 1, Wait: true})
		awaitHistory(t, temporal, run, 4)
		finish()
		temporal, _ = startWorker(t, stack)
		must(t, temporal.SignalWorkflow(t.Context(), run.GetID(), "", "approve", nil))
		wantFinished(t, temporal.GetWorkflow(t.Context(), run.GetID(), ""), 1)
		for events := temporal.GetWorkflowHistory(t.Context(), run.GetID(), "", false, 0); events.HasNext(); {
			event, err := events.Next()
			must(t, err)
			if event.GetEventType() == enumspb.EVENT_TYPE_WORKFLOW_TASK_TIMED_OUT {
				t.Errorf("the run stalled: %v", event)
			}
		}
	})
	t.Run("runs are searchable and kept", func(t *testing.T) { testSearch(t, stack) })
	t.Run("schedules start runs", func(t *testing.T) { testSchedule(t, stack) })
	t.Run("the UI steers runs", func(t *testing.T) { testUI(t, stack) })
	t.Run("every socket is on loopback", func(t *testing.T) { testSockets(t, stateOf(t, dataDir)) })
	t.Run("the logs hold no data and no password", func(t *testing.T) { testLogs(t, stack) })
}

func awaitHistory(t *testing.T, temporal client.Client, run client.WorkflowRun, events int64) {
	t.Helper()
	testenv.Eventually(t, fmt.Sprintf("the run to have %d events", events), func() bool {
		description, err := temporal.DescribeWorkflowExecution(t.Context(), run.GetID(), "")
		return err == nil && description.GetWorkflowExecutionInfo().GetHistoryLength() >= events
	})
}

func testSearch(t *testing.T, stack *Stack) {
	temporal, _ := startWorker(t, stack)
	run := startJob(t, temporal, job{})
	for _, name := range SearchAttributes() {
		testenv.Eventually(t, "the run to be found by "+name, func() bool {
			found, err := temporal.CountWorkflow(t.Context(), &workflowservice.CountWorkflowExecutionsRequest{Query: fmt.Sprintf("%s = %q", name, run.GetID())})
			must(t, err)
			return found.GetCount() == 1
		})
	}
	namespace, err := temporal.WorkflowService().DescribeNamespace(t.Context(), &workflowservice.DescribeNamespaceRequest{Namespace: "default"})
	must(t, err)
	if got := namespace.GetConfig().GetWorkflowExecutionRetentionTtl().AsDuration(); got < 30*24*time.Hour {
		t.Errorf("retention is %s", got)
	}
}

func testSchedule(t *testing.T, stack *Stack) {
	temporal, _ := startWorker(t, stack)
	schedule, err := temporal.ScheduleClient().Create(t.Context(), client.ScheduleOptions{
		ID:                 "nightly",
		Action:             &client.ScheduleWorkflowAction{Workflow: jobWorkflow, Args: []any{job{Activities: 1}}, TaskQueue: taskQueue},
		TriggerImmediately: true,
	})
	must(t, err)
	var actions []client.ScheduleActionResult
	testenv.Eventually(t, "the schedule to start a run", func() bool {
		if description, err := schedule.Describe(t.Context()); err == nil {
			actions = description.Info.RecentActions
		}
		return len(actions) > 0
	})
	wantFinished(t, temporal.GetWorkflow(t.Context(), actions[0].StartWorkflowResult.WorkflowID, ""), 1)
}

func testUI(t *testing.T, stack *Stack) {
	jar, err := cookiejar.New(nil)
	must(t, err)
	call := func(method, path, body string) []byte {
		t.Helper()
		request, err := http.NewRequestWithContext(t.Context(), method, stack.UIURL+path, strings.NewReader(body))
		must(t, err)
		for _, cookie := range jar.Cookies(request.URL) {
			request.Header.Set("X-CSRF-Token", cookie.Value)
		}
		response, err := (&http.Client{Jar: jar}).Do(request)
		must(t, err)
		defer response.Body.Close()
		reply, err := io.ReadAll(response.Body)
		if err != nil || response.StatusCode != http.StatusOK {
			t.Fatalf("%s %s: %s, %v: %s", method, path, response.Status, err, reply)
		}
		return reply
	}
	if page := call(http.MethodGet, "/", ""); !strings.Contains(string(page), "<html") {
		t.Errorf("the front page is %q", page)
	}
	var settings struct{ DisableNewsFetch, NotifyOnNewVersion bool }
	must(t, json.Unmarshal(call(http.MethodGet, "/api/v1/settings", ""), &settings))
	if !settings.DisableNewsFetch || settings.NotifyOnNewVersion {
		t.Errorf("the UI would contact outside hosts: %+v", settings)
	}

	temporal, _ := startWorker(t, stack)
	run := startJob(t, temporal, job{Activities: 1, Wait: true})
	path := "/api/v1/namespaces/default/workflows/" + run.GetID()
	awaitHistory(t, temporal, run, 4)
	call(http.MethodPost, path+"/terminate", "{}")
	if err := run.Get(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "terminated") {
		t.Fatalf("got %v, want the run terminated", err)
	}
	call(http.MethodPost, path+"/reset", `{"workflowTaskFinishEventId": "4", "requestId": "1", "reason": "test"}`)
	call(http.MethodPost, path+"/signal/approve", "{}")
	wantFinished(t, temporal.GetWorkflow(t.Context(), run.GetID(), ""), 1)
}

func testSockets(t *testing.T, state State) {
	if runtime.GOOS != "linux" {
		t.Skip("reads Linux's /proc")
	}
	ours := map[string]bool{}
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", state.HostPID))
	must(t, err)
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); err == nil {
			ours[target] = true
		}
	}
	const loopbackHex, listening = "0100007F:", "0A"
	listeners := map[string]bool{}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6"} {
		text, _ := os.ReadFile("/proc/net/" + table) // absent without IPv6
		for line := range strings.Lines(string(text)) {
			fields := strings.Fields(line)
			local, remote, status, inode := fields[1], fields[2], fields[3], fields[9]
			if !ours["socket:["+inode+"]"] {
				continue
			}
			if status == listening {
				listeners[local] = true
			}
			if !strings.HasPrefix(local, loopbackHex) || status != listening && !strings.HasPrefix(remote, loopbackHex) {
				t.Errorf("%s socket from %s to %s", table, local, remote)
			}
		}
	}
	if len(listeners) != 6 {
		t.Errorf("got listeners %v, want four services, the UI and the pulse", listeners)
	}
}

func testLogs(t *testing.T, stack *Stack) {
	wantValue(t, stack.DatabaseURL, "show listen_addresses", "127.0.0.1")
	execute(t, stack.DatabaseURL, "create table names (name text primary key); insert into names values ('Okonkwo')")
	for _, mistake := range []string{"insert into names values ('Okonkwo')", "select 'Okonkwo'::date"} {
		if _, err := query(t.Context(), stack.DatabaseURL, mistake); err == nil || !strings.Contains(err.Error(), "SQLSTATE") {
			t.Fatalf("%s: got %v, want it refused", mistake, err)
		}
	}
	execute(t, stack.DatabaseURL, "do $$ begin raise log 'marker' using detail = 'Okonkwo'; end $$")
	testenv.Eventually(t, "PostgreSQL's log to catch up", func() bool {
		text, _ := stack.dir.ReadFile(postgresLog)
		return strings.Contains(string(text), "marker")
	})
	address, err := url.Parse(stack.DatabaseURL)
	must(t, err)
	password, _ := address.User.Password()
	for _, name := range []string{hostLog, postgresLog, temporalLog, crashLog} {
		if text, _ := stack.dir.ReadFile(name); strings.Contains(string(text), "Okonkwo") || strings.Contains(string(text), password) {
			t.Errorf("%s gives something away:\n%s", name, text)
		}
	}
}
