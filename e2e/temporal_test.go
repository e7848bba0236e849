package e2e

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"os/exec"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/log"

	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/workflows"
)

var quietTemporalLogger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// An operator sees and steers a site's runs from Temporal's side: by its SDK, CLI and UI.
type operator struct {
	site   *site
	server server
	client client.Client
}

// operate starts `lodge serve`, and connects to its Temporal.
func (s *site) operate() *operator {
	s.t.Helper()
	return s.operatorOf(s.serve("serve"))
}

func (s *site) operatorOf(server server) *operator {
	s.t.Helper()
	c, err := client.NewLazyClient(client.Options{HostPort: server.temporalAddress, Logger: quietTemporalLogger})
	s.must(err)
	s.t.Cleanup(c.Close)
	return &operator{s, server, c}
}

// cli runs a `temporal workflow` command, whatever the machine's own Temporal settings.
func (o *operator) cli(args ...string) string {
	t := o.site.t
	t.Helper()
	args = append([]string{"workflow"}, args...)
	args = append(args, "--address", o.server.temporalAddress, "--namespace", "default", "--disable-config-file", "--disable-config-env")
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "temporal"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("temporal %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// signal sends a signal with the CLI, with one payload for each input.
func (o *operator) signal(run, name string, inputs ...string) {
	o.site.t.Helper()
	args := []string{"signal", "--workflow-id", run, "--name", name}
	for _, input := range inputs {
		args = append(args, "--input", input)
	}
	o.cli(args...)
}

// resetToStart reapplies every signal, as Temporal does unless told otherwise.
func (o *operator) resetToStart(run string) {
	o.site.t.Helper()
	o.cli("reset", "--workflow-id", run, "--type", "FirstWorkflowTask", "--reason", "test")
}

// signalFromUI makes the requests that the UI's "Send a Signal" form makes with its input left
// empty, which it sends as null payloads (as of ui-server v2.55.0).
func (o *operator) signalFromUI(run, name string) {
	s := o.site
	s.t.Helper()
	jar, err := cookiejar.New(nil)
	s.must(err)
	browser := &http.Client{Jar: jar}
	page, err := browser.Get(o.server.uiURL + "/namespaces/default/workflows/" + run)
	s.must(err)
	s.must(page.Body.Close())

	body := fmt.Sprintf(`{"signalName":%q,"input":{"payloads":null},"workflowExecution":{"workflowId":%q,"runId":%q}}`,
		name, run, o.describe(run).GetWorkflowExecutionInfo().GetExecution().GetRunId())
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost,
		o.server.uiURL+"/api/v1/namespaces/default/workflows/"+run+"/signal/"+name, strings.NewReader(body))
	s.must(err)
	for _, cookie := range jar.Cookies(request.URL) {
		if cookie.Name == "_csrf" {
			request.Header.Set("X-CSRF-TOKEN", cookie.Value)
		}
	}
	response, err := browser.Do(request)
	s.must(err)
	s.must(response.Body.Close())
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("the UI answered the signal with %s", response.Status)
	}
}

func (o *operator) describe(run string) *workflowservice.DescribeWorkflowExecutionResponse {
	o.site.t.Helper()
	described, err := o.client.DescribeWorkflowExecution(o.site.t.Context(), run, "")
	o.site.must(err)
	return described
}

// A sighting is what Temporal shows of a run.
type sighting struct {
	workflows.Status
	execution enums.WorkflowExecutionStatus
	events    int64
}

// awaitRest waits until a run shows the stage, and has dealt with all that it has been sent.
func (o *operator) awaitRest(run, stage string) (seen sighting) {
	t := o.site.t
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("run %s was last seen as %+v", run, seen)
		}
	}()
	testenv.Eventually(t, fmt.Sprintf("run %s to rest at %s", run, stage), func() bool {
		described, err := o.client.DescribeWorkflowExecution(t.Context(), run, "")
		info := described.GetWorkflowExecutionInfo()
		seen = sighting{execution: info.GetStatus(), events: info.GetHistoryLength()}
		return err == nil && described.GetPendingWorkflowTask() == nil && len(described.GetPendingActivities()) == 0 &&
			converter.GetDefaultDataConverter().FromPayload(info.GetMemo().GetFields()[workflows.QueryStatus], &seen.Status) == nil &&
			string(seen.Stage) == stage
	})
	return seen
}

// awaitClosed waits until a run shows the stage, and checks that its workflow has ended.
func (o *operator) awaitClosed(run, stage string) {
	o.site.t.Helper()
	if seen := o.awaitRest(run, stage); seen.execution == enums.WORKFLOW_EXECUTION_STATUS_RUNNING {
		o.site.t.Fatalf("run %s is %s, but its workflow is open", run, stage)
	}
}

// history returns the events of a run's latest execution.
func (o *operator) history(run string) *history.History {
	o.site.t.Helper()
	var all history.History
	events := o.client.GetWorkflowHistory(o.site.t.Context(), run, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		event, err := events.Next()
		o.site.must(err)
		all.Events = append(all.Events, event)
	}
	return &all
}
