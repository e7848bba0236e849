package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/taskqueue/v1"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/sdk/worker"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/workflows"
)

var saveHistories = flag.Bool("save-histories", false, "write the history of each waiting state to workflows/testdata")

func TestEachWaitingStateReplays(t *testing.T) {
	t.Parallel()
	s := newSite(t, 6, sandbox.Options{})
	s.env["LODGE_REGISTER_RATE_LIMIT"], s.env["LODGE_REGISTER_SETTLE"] = "100000", "1h"
	o := s.operate()
	s.lodge(0, "run")
	changeEmails := func(prefix string) {
		for i := range s.source {
			s.source[i].Values["email"] = fmt.Sprintf("%s.%d@example.org", prefix, i)
		}
		s.save()
	}

	changeEmails("first")
	waiting := s.runToProposals(0, 1, 2)
	o.signal(waiting.Run, "approve", `"malformed"`)
	for _, change := range waiting.Changes {
		if change.Kind == "delete" {
			s.lodge(3, "approve", waiting.Run, change.ID)
			break
		}
	}
	o.replay(waiting.Run, "awaiting_approval", "awaiting_approval")

	s.sandbox.SetToken(renewedToken)
	s.lodge(1, "approve", waiting.Run)
	o.signal(waiting.Run, "retry")
	o.replay(waiting.Run, "paused", "paused")
	s.write("register.token", renewedToken)

	changeEmails("second")
	s.sandbox.FailNext(sandbox.FaultErrorBefore)
	_, run := s.launchRun()
	o.replay(run, "submit", "unknown_in_submit")

	_, run = s.launchRun("--sid", s.source[0].SID)
	o.replay(run, "queued", "queued")

	_, run = s.launchRun()
	o.replay(run, "settle", "unknown_in_settle")
}

// replay takes a run's history while it waits at a stage, checks that it replays, and may save it.
func (o *operator) replay(run, stage, name string) {
	s := o.site
	s.t.Helper()
	var h *history.History
	testenv.Eventually(s.t, "a history that ends in the wait", func() bool {
		events := o.awaitRest(run, stage).events
		h = o.history(run)
		return int64(len(h.GetEvents())) == events
	})
	s.must(protorange.Range(h.ProtoReflect(), forgetMachine))

	replayer := worker.NewWorkflowReplayer()
	replayer.RegisterWorkflow(workflows.Run)
	s.must(replayer.ReplayWorkflowHistory(quietTemporalLogger, h))

	// One event a line, and spaced the same each time, which protojson alone is not.
	var lines [][]byte
	for _, event := range h.GetEvents() {
		text, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(event)
		s.must(err)
		var line bytes.Buffer
		s.must(json.Compact(&line, text))
		lines = append(lines, line.Bytes())
	}
	text := fmt.Appendf(nil, "{\"events\": [\n%s\n]}\n", bytes.Join(lines, []byte(",\n")))
	host, err := os.Hostname()
	s.must(err)
	if trace := regexp.MustCompile(`\d@|"` + regexp.QuoteMeta(host) + `[:"]`).Find(text); trace != nil {
		s.t.Fatalf("the history of %s still names a machine or a process: %s", name, trace)
	}
	if *saveHistories {
		s.must(os.WriteFile(filepath.Join(testenv.ModuleRoot(s.t), "workflows", "testdata", name+".json"), text, 0o644))
	}
}

// forgetMachine removes what names a host, a process or a build.
func forgetMachine(values protopath.Values) error {
	message, ok := values.Index(-1).Value.Interface().(protoreflect.Message)
	if !ok {
		return nil
	}
	if queue, ok := message.Interface().(*taskqueue.TaskQueue); ok && queue.GetKind() == enums.TASK_QUEUE_KIND_STICKY {
		queue.Name = "sticky"
	}
	for _, name := range []protoreflect.Name{"identity", "worker_version", "binary_checksum"} {
		if field := message.Descriptor().Fields().ByName(name); field != nil {
			message.Clear(field)
		}
	}
	return nil
}
