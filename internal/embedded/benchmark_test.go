package embedded

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/lodge/lodge/internal/testenv"
)

// firstUse times a command from Join to its first finished workflow, or to its
// first query, and then stops the stack.
func firstUse(b *testing.B, options Options) {
	stack := join(b, options)
	if options.Temporal {
		runJob(b, stack)
	} else {
		wantValue(b, stack.DatabaseURL, "select 'ready'", "ready")
	}
	b.StopTimer()
	must(b, stack.Close())
	stop(b, options.DataDir)
	b.StartTimer()
}

func BenchmarkStart(b *testing.B) {
	for _, temporal := range []bool{false, true} {
		b.Run(fmt.Sprintf("new/temporal=%t", temporal), func(b *testing.B) {
			for b.Loop() {
				firstUse(b, Options{DataDir: testenv.Dir(b), Temporal: temporal})
			}
		})
		b.Run(fmt.Sprintf("stopped/temporal=%t", temporal), func(b *testing.B) {
			options := Options{DataDir: testenv.Dir(b), Temporal: temporal}
			firstUse(b, options)
			for b.Loop() {
				firstUse(b, options)
			}
		})
	}
}

func BenchmarkRunning(b *testing.B) {
	options := Options{DataDir: testenv.Dir(b), Temporal: true}
	stack := join(b, options)
	runJob(b, stack)
	b.Run("join", func(b *testing.B) {
		for b.Loop() {
			must(b, join(b, options).Close())
		}
	})
	b.Run("new worker and workflow", func(b *testing.B) {
		for b.Loop() {
			runJob(b, stack)
		}
	})
	temporal, _ := startWorker(b, stack)
	for _, width := range []int{1, 50} {
		b.Run(fmt.Sprintf("activities/width=%d", width), func(b *testing.B) {
			const activities = 300
			for b.Loop() {
				wantFinished(b, startJob(b, temporal, job{Activities: activities, Width: width}), activities)
			}
			b.ReportMetric(float64(b.N*activities)/b.Elapsed().Seconds(), "activities/s")
		})
	}
	for _, victim := range victims {
		b.Run("workflow after killing "+victim.name, func(b *testing.B) {
			for b.Loop() {
				before := stateOf(b, options.DataDir)
				victim.kill(b, before)
				awaitSuccessor(b, options.DataDir, before)
				wantFinished(b, startJob(b, temporal, job{Activities: 1}), 1)
			}
		})
	}
}

type victim struct {
	name           string
	host, postgres bool
}

var victims = []victim{{"the host", true, false}, {"PostgreSQL", false, true}, {"both", true, true}}

func (v victim) kill(t testing.TB, state State) {
	t.Helper()
	if v.host && v.postgres {
		// Frozen, it cannot leave of its own accord between the two kills.
		must(t, syscall.Kill(state.HostPID, syscall.SIGSTOP))
	}
	if v.postgres {
		must(t, syscall.Kill(state.PostgresPID, syscall.SIGKILL))
	}
	if v.host {
		must(t, syscall.Kill(state.HostPID, syscall.SIGKILL))
	}
}

func awaitSuccessor(t testing.TB, dataDir string, before State) (after State) {
	t.Helper()
	testenv.Eventually(t, "a new host to serve what the old one did", func() bool {
		var err error
		after, err = stateIn(dataDir)
		return err == nil && after.HostPID != before.HostPID && len(after.Namespaces) == len(before.Namespaces)
	})
	return after
}
