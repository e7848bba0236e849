package temporal

import (
	"time"

	"go.temporal.io/server/common/dynamicconfig"
)

// settings suits the server to one machine, a few busy workflows, and workers
// that come and go with each command.
func settings() dynamicconfig.StaticClient {
	const unthrottled = 100_000
	return dynamicconfig.StaticClient{
		// Left on, the server reports to Temporal's makers at every start.
		dynamicconfig.EnableServerVersionCheck.Key(): false,

		// With several partitions, a lone worker's polls and its tasks wait in different ones.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,

		// A stopping worker's polls are answered, not abandoned, so no task
		// is handed to it on its way out and left to time out.
		dynamicconfig.EnableCancelWorkerPollsOnShutdown.Key(): true,

		// A shard reads its queues 20 times a second by default, which adds up to 50 ms to every step.
		dynamicconfig.TransferProcessorMaxPollRPS.Key(): 1000,
		dynamicconfig.TimerProcessorMaxPollRPS.Key():    100,
		// The default allows for clocks that differ, and holds short timers for a second.
		dynamicconfig.TimerProcessorMaxTimeShift.Key(): 100 * time.Millisecond,
		dynamicconfig.ShardIOConcurrency.Key():         4,

		// Finished tasks are forgotten before an idle host exits, so the next does not go through them again.
		dynamicconfig.TransferProcessorUpdateAckInterval.Key():   3 * time.Second,
		dynamicconfig.TimerProcessorUpdateAckInterval.Key():      3 * time.Second,
		dynamicconfig.VisibilityProcessorUpdateAckInterval.Key(): 3 * time.Second,

		// These limits protect tenants from each other, and there is only one.
		dynamicconfig.FrontendRPS.Key():                                  unthrottled,
		dynamicconfig.FrontendMaxNamespaceRPSPerInstance.Key():           unthrottled,
		dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): unthrottled,
		dynamicconfig.FrontendPersistenceMaxQPS.Key():                    unthrottled,
		dynamicconfig.HistoryRPS.Key():                                   unthrottled,
		dynamicconfig.HistoryPersistenceMaxQPS.Key():                     unthrottled,
		dynamicconfig.MatchingRPS.Key():                                  unthrottled,
		dynamicconfig.MatchingPersistenceMaxQPS.Key():                    unthrottled,
	}
}
