package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

// firstLoad sets `lodge run` beside a plain workflow, on the same embedded Temporal and sandbox.
func firstLoad(b *bench) {
	for _, n := range b.sizes(2_000, 20_000) {
		u := b.newUniversity(n, 0)
		u.run("check") // makes the cluster
		ours := u.run("run")
		u.checkInStep()
		b.cleanUp()

		u = b.newUniversity(n, 0)
		theirs := u.loadPlainly(u.serve("Temporal address:", "worker"))
		u.checkInStep()
		b.cleanUp()
		b.add(row{fmt.Sprintf("First load of %s trainees", count(n)), ours.String(), "A plain Temporal workflow: " + seconds(theirs), times(float64(theirs) / float64(ours.took))})
	}
}

func (u *university) loadPlainly(address string) time.Duration {
	temporal := get(client.Dial(client.Options{HostPort: address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))}))
	defer temporal.Close()
	w := worker.New(temporal, "plain", worker.Options{MaxConcurrentActivityTaskPollers: 8, DeadlockDetectionTimeout: time.Minute})
	w.RegisterWorkflow(plainLoad)
	w.RegisterActivity(&plain{u, &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 3 * plainWidth}}})
	must(w.Start())
	defer w.Stop()
	began := time.Now()
	run := get(temporal.ExecuteWorkflow(u.ctx, client.StartWorkflowOptions{TaskQueue: "plain"}, plainLoad, 0, len(u.source)))
	must(run.Get(u.ctx, nil))
	return time.Since(began)
}

const (
	// plainWidth is how many trainees are in hand at once, and plainHistory how many share a history.
	plainWidth   = 100
	plainHistory = 400
)

// plainLoad has an activity for each trainee and placement. The degree goes with its trainee, as
// Register insists. Only numbers pass through Temporal, and nothing is kept in a ledger.
func plainLoad(ctx workflow.Context, from, to int) (err error) {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: time.Minute})
	var steps *plain
	end, next, all := min(from+plainHistory, to), from, workflow.NewWaitGroup(ctx)
	for range plainWidth {
		all.Add(1)
		workflow.Go(ctx, func(ctx workflow.Context) {
			defer all.Done()
			for next < end && err == nil {
				i := next
				next++
				var id string
				failed := workflow.ExecuteActivity(ctx, steps.Trainee, i).Get(ctx, &id)
				first, second := workflow.ExecuteActivity(ctx, steps.Placement, id, i, 0), workflow.ExecuteActivity(ctx, steps.Placement, id, i, 1)
				for _, failed := range []error{failed, first.Get(ctx, nil), second.Get(ctx, nil)} {
					if failed != nil {
						err = failed
					}
				}
			}
		})
	}
	if all.Wait(ctx); err != nil || end == to {
		return err
	}
	return workflow.NewContinueAsNewError(ctx, plainLoad, end, to)
}

type plain struct {
	university *university
	client     *http.Client
}

func (p *plain) Trainee(ctx context.Context, i int) (string, error) {
	var reply struct {
		Data struct {
			ID string `json:"trainee_id"`
		}
	}
	body, err := p.post(ctx, "/trainees", withDegree(p.university.source[i]))
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	return reply.Data.ID, err
}

func (p *plain) Placement(ctx context.Context, id string, i, j int) error {
	_, err := p.post(ctx, "/trainees/"+id+"/placements", payload(p.university.source[i].Placements[j]))
	return err
}

func (p *plain) post(ctx context.Context, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.university.api+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		return nil, fmt.Errorf("%s answered %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}
