package workflows

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"

	"github.com/lodge/lodge/internal/record"
)

var quiet = log.NewStructuredLogger(slog.New(slog.DiscardHandler))

// A failure here means that a run which is waiting when Lodge is upgraded would be stuck.
// testdata/README.md says what to do about it.
func TestSavedHistoriesReplay(t *testing.T) {
	for name, stage := range map[string]record.Stage{
		"awaiting_approval": record.Stage(record.RunAwaitingApproval),
		"paused":            record.Stage(record.RunPaused),
		"queued":            record.StageQueued,
		"unknown_in_settle": record.StageSettle,
		"unknown_in_submit": record.StageSubmit,
	} {
		t.Run(name, func(t *testing.T) {
			file, err := os.Open(filepath.Join("testdata", name+".json"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			history, err := client.HistoryFromJSON(file, client.HistoryJSONOptions{})
			if err != nil {
				t.Fatal(err)
			}

			var shown Status
			for _, event := range history.GetEvents() {
				memo := event.GetWorkflowPropertiesModifiedEventAttributes().GetUpsertedMemo().GetFields()[QueryStatus]
				if err := converter.GetDefaultDataConverter().FromPayload(memo, &shown); err != nil {
					t.Fatal(err)
				}
			}
			if shown.Stage != stage {
				t.Errorf("the history ends at stage %q, want %q", shown.Stage, stage)
			}

			replayer, err := worker.NewWorkflowReplayerWithOptions(worker.WorkflowReplayerOptions{
				Interceptors: []interceptor.WorkerInterceptor{&Interceptor{}},
			})
			if err != nil {
				t.Fatal(err)
			}
			replayer.RegisterWorkflow(Run)
			if err := replayer.ReplayWorkflowHistory(quiet, history); err != nil {
				t.Error(err)
			}
		})
	}
}
