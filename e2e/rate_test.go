package e2e

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
)

func TestTwoWorkersUseTheWholeRateLimitAndNoMore(t *testing.T) {
	const limit, trainees = 100, 300
	s := newSite(t, trainees, sandbox.Options{RateLimit: limit})
	run := s.parkRun()
	s.serve("worker")
	run.connect(s.serve("worker"))
	run.signal("retry", nil)
	// The run takes three minutes and little work, so it is under way before the test queues for a turn.
	t.Parallel()
	for sent := s.writes(); sent < trainees; sent = s.writes() {
		testenv.Eventually(t, "another trainee to be sent", func() bool { return s.writes() > sent })
	}
	// If the queue was long, the two workers have reached commandTimeout.
	run.connect(s.serve("worker"))
	run.awaitCompletion()

	if _, writes, throttled := s.sandbox.Counts(); throttled != 0 || writes != trainees {
		t.Errorf("%d writes and %d requests answered 429, want %d and 0", writes, throttled, trainees)
	}
	requests, spent := s.sandbox.Requests(), map[time.Time]int{}
	for _, request := range requests {
		spent[request.Time.Truncate(time.Minute)]++
	}
	// The run had only part of the minutes in which it began and finished sending.
	writes := slices.DeleteFunc(requests, func(r sandbox.Request) bool { return !isWriteRequest(r) })
	began, finished := writes[0].Time.Truncate(time.Minute), writes[len(writes)-1].Time.Truncate(time.Minute)
	full := 0
	for minute := began.Add(time.Minute); minute.Before(finished); minute = minute.Add(time.Minute) {
		if full++; spent[minute] < limit*97/100 {
			t.Errorf("the minute from %s had %d requests, want at least 97%% of %d", minute.Format(time.TimeOnly), spent[minute], limit)
		}
	}
	if full == 0 {
		t.Error("the run spanned no full minute")
	}
	for _, minute := range slices.SortedFunc(maps.Keys(spent), time.Time.Compare) {
		t.Logf("%s: %d requests", minute.Format(time.TimeOnly), spent[minute])
	}
	byWorker := map[string]int{}
	for _, attempt := range run.submits() {
		byWorker[attempt.GetIdentity()]++
	}
	t.Logf("trainees sent by each worker: %v", slices.Collect(maps.Values(byWorker)))
	if len(byWorker) < 2 {
		t.Errorf("%d workers sent trainees, want the limit shared by 2", len(byWorker))
	}
	// A further plan could have to wait for the next minute.
	s.must(sample.Check(s.source, s.sandbox.Trainees()))
}

func TestCheckingAThousandUnchangedTraineesTakesAtMostTenRequests(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1000, sandbox.Options{})
	s.lodge(0, "run")
	s.must(sample.Check(s.source, s.sandbox.Trainees()))

	got := s.costOfRun()
	t.Logf("an unchanged check of 1,000: %+v", got)
	if got.Read > 10 || got.Write != 0 {
		t.Errorf("got %+v, want at most 10 reads and no write", got)
	}
}

func TestARunCostsOneWriteForEachChangedTrainee(t *testing.T) {
	t.Parallel()
	s := newSite(t, 200, sandbox.Options{})
	check := func(what string, want report.Requests) {
		t.Helper()
		got := s.costOfRun()
		t.Logf("%s: %+v", what, got)
		if got != want {
			t.Errorf("%s: got %+v, want %+v", what, got, want)
		}
	}
	// Two reads are the code lists and one page of trainees. New trainees are looked for in three more cycles.
	check("a first load of 200", report.Requests{Read: 5, Write: 200})
	check("an unchanged check", report.Requests{Read: 2})
	for _, trainee := range s.source[:10] {
		trainee.Values["email"] = "new." + trainee.Values["email"]
	}
	s.save()
	check("ten amendments", report.Requests{Read: 2, Write: 10})
	s.checkInStep()
}

// costOfRun returns the requests that one run makes, as Register counts them.
func (s *site) costOfRun() report.Requests {
	s.t.Helper()
	readsBefore, writesBefore, _ := s.sandbox.Counts()
	reported := s.lodge(0, "run").Requests
	reads, writes, _ := s.sandbox.Counts()
	cost := report.Requests{Read: reads - readsBefore, Write: writes - writesBefore}
	if reported != cost {
		s.t.Errorf("the run reports %+v, but Register counted %+v", reported, cost)
	}
	return cost
}
