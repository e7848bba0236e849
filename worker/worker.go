// Package worker registers the run's workflow and activities, and runs them.
package worker

import (
	"fmt"
	"time"

	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/worker"

	"github.com/lodge/lodge/activities"
	"github.com/lodge/lodge/starter"
	"github.com/lodge/lodge/workflows"
)

// recordGrace is the time allowed, beyond a write's own timeout, to store its outcome.
const recordGrace = 10 * time.Second

// On two cores a long first load can starve a workflow task for the default second.
const deadlockTimeout = 5 * time.Second

// Start begins working on the runs of the client's institution and return, resuming any that were
// interrupted. stop finishes the writes in flight, and leaves the runs for the next worker.
// fail is called if the worker stops by itself.
func Start(client *starter.Client, steps *activities.Activities, fail func(error)) (stop func(), err error) {
	w := worker.New(client.Temporal, client.TaskQueue(), worker.Options{
		Interceptors:      []interceptor.WorkerInterceptor{&workflows.Interceptor{}},
		WorkerStopTimeout: steps.Engine.Return.Settings().Timeout + recordGrace,
		OnFatalError:      fail,
		// Temporal tells an activity that it is cancelled only in answer to a heartbeat.
		MaxHeartbeatThrottleInterval: time.Second,
		// Workers come and go with commands, so do not wait long for the one that has a run cached.
		StickyScheduleToStartTimeout: time.Second,
		DeadlockDetectionTimeout:     deadlockTimeout,
	})
	w.RegisterWorkflow(workflows.Run)
	w.RegisterActivity(steps)
	return start(w)
}

// StartScheduled begins starting the runs of the client's schedules, and of any night they missed.
func StartScheduled(client *starter.Client, scheduled *activities.Scheduled, fail func(error)) (stop func(), err error) {
	w := worker.New(client.Temporal, client.ScheduleQueue(), worker.Options{
		WorkerStopTimeout: recordGrace, StickyScheduleToStartTimeout: time.Second, DeadlockDetectionTimeout: deadlockTimeout, OnFatalError: fail,
	})
	w.RegisterWorkflow(workflows.ScheduledStart)
	w.RegisterActivity(scheduled)
	return start(w)
}

func start(w worker.Worker) (stop func(), err error) {
	if err := w.Start(); err != nil {
		return nil, fmt.Errorf("start worker: %w", err)
	}
	return w.Stop, nil
}
