package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/workflows"
)

func TestCancellingFinishesWhatIsInFlightAndSendsNoMore(t *testing.T) {
	t.Parallel()
	const n = 4 * writesAtOnce
	s, v := newValvedSite(t, n)

	// With no other worker, the interrupted command must itself record what it had in flight.
	p, interrupted := v.stallRun()
	p.signal(syscall.SIGINT)
	s.awaitState(interrupted, record.RunCancelled)
	v.open()
	if r := p.wait(1).report(); r.Count(record.StateSending) > 0 || r.Count(record.StateDropped) == 0 {
		t.Errorf("after Ctrl-C the changes are %+v, want some dropped and none in flight", r.Changes)
	}
	s.wantWritesEver(writesAtOnce)
	o := s.operate()
	o.awaitClosed(interrupted, "cancelled")

	p, run := v.stallRun()
	s.lodge(0, "cancel", run)
	v.open()
	p.wait(1)
	o.awaitClosed(run, "cancelled")
	s.lodge(0, "cancel", run)
	s.lodge(1, "retry", run)
	s.wantWritesEver(2 * writesAtOnce)

	p, run = v.stallRun()
	o.cli("cancel", "--workflow-id", run)
	testenv.Eventually(t, "the workflow to act on it", func() bool {
		return o.describe(run).GetPendingWorkflowTask() == nil
	})
	v.open()
	if r := p.wait(1).report(); r.State != record.RunCancelled {
		t.Errorf("cancelled in Temporal, the run is %s", r.State)
	}
	o.awaitClosed(run, "cancelled")
	s.wantWritesEver(3 * writesAtOnce)

	s.lodge(0, "run")
	s.wantWritesEver(n)

	waiting := s.runToProposals(0).Run
	o.cli("cancel", "--workflow-id", waiting)
	o.awaitClosed(waiting, "cancelled")
	s.lodge(1, "approve", waiting)
	s.wantDeletesEver(0)
	s.lodge(0, "approve", s.runToProposals().Run)
	s.checkInStep()
}

func TestARunOutlivesItsWorkersAndLookingDoesNotResumeIt(t *testing.T) {
	t.Parallel()
	const n = 5 * writesAtOnce
	s, v := newValvedSite(t, n)
	// Another institution's worker keeps Temporal up throughout, and takes none of this one's work.
	s.env["LODGE_INSTITUTION"] = "other-university"
	o := s.operate()
	delete(s.env, "LODGE_INSTITUTION")

	p, run := v.stallRun()
	p.signal(syscall.SIGKILL)
	<-p.exited
	v.open()

	// Once Temporal has given the dead worker up, any other would be handed its work at once.
	testenv.Eventually(t, "the work to be on offer", func() bool { return o.activitiesOnOffer(run) == writesAtOnce })
	for _, args := range [][]string{{"plan"}, {"plan", "--offline"}, {"status"}, {"status", run}} {
		s.start(args...).wait(0)
	}
	if r, left := s.status(run), o.activitiesOnOffer(run); r.State != record.RunRunning || left != writesAtOnce {
		t.Fatalf("the run is %s with %d activities on offer, want it running with %d", r.State, left, writesAtOnce)
	}
	s.wantWritesEver(writesAtOnce)

	v.holdWrites()
	worker := s.serve("worker")
	v.awaitHeld(writesAtOnce)
	inFlight := s.status(run).Count(record.StateSending)
	worker.signal(syscall.SIGTERM)
	testenv.Eventually(t, "the worker to stop asking for work", func() bool { return !o.isPolling(worker.process) })
	v.open()
	worker.wait(0)
	if r := s.status(run); r.State != record.RunRunning || r.Count(record.StateSending) > inFlight-writesAtOnce {
		t.Fatalf("after SIGTERM the run is %s with %d changes in flight, want it running with the worker's recorded", r.State, r.Count(record.StateSending))
	}

	v.holdWrites()
	worker = s.serve("worker")
	v.awaitHeld(writesAtOnce)
	worker.signal(syscall.SIGKILL)
	<-worker.exited
	v.open()

	s.serve("worker")
	o.awaitClosed(run, "completed")
	s.wantWritesEver(n)
	s.checkInStep()
}

// activitiesOnOffer counts a run's activities that are due their second attempt.
func (o *operator) activitiesOnOffer(run string) (n int) {
	o.site.t.Helper()
	for _, pending := range o.describe(run).GetPendingActivities() {
		if pending.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED && pending.GetAttempt() == 2 && pending.GetNextAttemptScheduleTime() == nil {
			n++
		}
	}
	return n
}

// isPolling reports whether Temporal counts a process among the site's workers.
func (o *operator) isPolling(p *process) bool {
	o.site.t.Helper()
	queue, err := o.client.DescribeTaskQueue(o.site.t.Context(), "lodge/test-university/register", enums.TASK_QUEUE_TYPE_ACTIVITY)
	o.site.must(err)
	for _, poller := range queue.GetPollers() {
		if strings.HasPrefix(poller.GetIdentity(), strconv.Itoa(p.cmd.Process.Pid)+"@") {
			return true
		}
	}
	return false
}

func TestATerminatedRunIsTakenUpByRetryOrANewRun(t *testing.T) {
	t.Parallel()
	const n = 3 * writesAtOnce
	s, v := newValvedSite(t, n)
	o := s.operate()

	p, run := v.stallRun()
	o.cli("terminate", "--workflow-id", run)
	v.open()
	if r := p.wait(1).report(); !strings.Contains(r.Message, "lodge retry "+run) {
		t.Errorf("`lodge run` said %q, want the way to carry on", r.Message)
	}
	s.wantWritesEver(writesAtOnce)

	v.holdWrites()
	p = s.start("retry", run)
	v.awaitHeld(writesAtOnce)
	o.cli("terminate", "--workflow-id", run)
	v.open()
	p.wait(1)
	s.lodge(0, "run")
	s.wantWritesEver(n)
	if r := s.status(run); r.State != record.RunSuperseded {
		t.Errorf("the terminated run is %s, want superseded", r.State)
	}

	waiting := s.runToProposals(0).Run
	o.cli("terminate", "--workflow-id", waiting)
	s.wantRunToBe(s.lodge(3, "retry", waiting), record.RunAwaitingApproval, changeTally{record.StateProposed: 1})
	o.cli("terminate", "--workflow-id", waiting)
	s.wantDeletesEver(0)
	s.lodge(0, "approve", waiting)
	s.checkInStep()
}

func TestContinuingAsNewLosesNoSignal(t *testing.T) {
	t.Parallel()
	const n, deletes = 450, 50
	s, v := newValvedSite(t, n)
	s.env["LODGE_REGISTER_RATE_LIMIT"] = "0"
	s.lodge(0, "run")
	s.env["LODGE_REGISTER_RATE_LIMIT"] = "100000"
	for i := range s.source {
		s.source[i].Values["email"] = fmt.Sprintf("changed.%d@example.org", i)
		if i < deletes {
			s.source[i].Placements = s.source[i].Placements[:1]
		}
	}
	s.save()
	o := s.operate()
	p, run := v.stallRun()
	changes := s.status(run).Changes
	firstExecution := o.describe(run).GetWorkflowExecutionInfo().GetExecution().GetRunId()
	v.open()

	// One approval goes every few writes, so that they keep coming for as long as the run sends.
	approved := 0
	for _, change := range changes {
		if change.State == record.StateProposed {
			testenv.Eventually(t, "more writes", func() bool { return s.writes() >= n+approved*n/deletes })
			payload := workflows.Payload{Selection: record.Selection{Changes: []string{change.ID}}}
			s.must(o.client.SignalWorkflow(t.Context(), run, "", "approve", payload))
			approved++
		}
	}
	<-p.exited
	o.awaitClosed(run, "completed")

	if started := o.history(run).GetEvents()[0].GetWorkflowExecutionStartedEventAttributes(); started.GetContinuedExecutionRunId() == "" ||
		started.GetFirstExecutionRunId() != firstExecution {
		t.Error("the run did not continue as new, so this test needs more trainees")
	}
	r := s.status(run)
	s.wantRunToBe(r, record.RunCompleted, changeTally{record.StateConfirmed: n + deletes})
	if len(r.Answers) != deletes {
		t.Errorf("the run took %d answers, want %d", len(r.Answers), deletes)
	}
	s.wantWritesEver(2*n + deletes)
	s.checkInStep()
}

func TestALongOutagePausesTheRunWithItsCause(t *testing.T) {
	t.Parallel()
	const n = 2 * writesAtOnce
	s, v := newValvedSite(t, n)
	// The writes that get a 503 are in doubt for this long, which is less than the outage.
	s.env["LODGE_REGISTER_TIMEOUT"], s.env["LODGE_REGISTER_SETTLE"] = "30s", "1s"
	p, run := v.stallRun()
	v.setDown(true)
	v.open()

	r := p.wait(1).report()
	if r.State != record.RunPaused || r.Code != "outage" || !strings.Contains(r.Message, strconv.Itoa(http.StatusServiceUnavailable)) {
		t.Errorf("the run is %s for %q: %s", r.State, r.Code, r.Message)
	}
	if blamed := r.Count(record.StateRefused, record.StateHeld, record.StateDropped); blamed > 0 {
		t.Errorf("the outage was blamed on %d records", blamed)
	}

	v.setDown(false)
	s.lodge(0, "retry", run)
	s.wantWritesEver(n)
	s.checkInStep()
}

func TestAWrongURLOrVersionIsAnsweredSoonInOneSentence(t *testing.T) {
	t.Parallel()
	s, _ := newValvedSite(t, 2)
	right := s.env["LODGE_REGISTER_URL"]
	hangsUp := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer hangsUp.Close()
	for url, want := range map[string]string{
		strings.Replace(right, sandbox.APIVersion, "v2019.1", 1): "is not a Register API that is being served",
		hangsUp.URL + sandbox.BasePath:                           "is not answering",
	} {
		s.env["LODGE_REGISTER_URL"] = url
		said := s.start("plan").wait(1).stderr.String()
		if strings.Count(said, "\n") != 1 || !strings.Contains(said, want) || !strings.Contains(said, "register.url") {
			t.Errorf("`lodge plan` said %q, want one line with %q and the setting", said, want)
		}

		lines := strings.Split(strings.TrimSpace(s.start("run").wait(1).stdout.String()), "\n")
		explains := func(line string) bool { return strings.Contains(line, want) && strings.Contains(line, "register.url") }
		if len(lines) > 3 || !slices.ContainsFunc(lines, explains) {
			t.Errorf("`lodge run` said %q, want its state, %q and the next step", lines, want)
		}
		// It takes about five seconds. The bound only tells that from the wait that an outage gets.
		if took := time.Since(*s.listedRuns()[0].StartedAt); took > 40*time.Second {
			t.Errorf("`lodge run` took %s to say so", took)
		}
	}

	s.env["LODGE_REGISTER_URL"] = right
	s.lodge(0, "run")
	s.checkInStep()
}
