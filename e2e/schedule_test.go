package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.temporal.io/sdk/client"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/notify"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
)

// farOff is a time of day that will not come during a test.
func farOff(minute int) string { return fmt.Sprintf("%02d:%02d", farHour, minute) }

var farHour = max(time.Now().In(record.London).Add(12*time.Hour).Hour(), 2)

// schedules runs a `lodge schedule` command, and describes the schedules that it lists.
func (s *site) schedules(args ...string) (described []string, warned bool) {
	s.t.Helper()
	var listed struct{ Schedules []app.Schedule }
	p := s.start(append([]string{"schedule", "--json"}, args...)...).wait(0)
	s.must(json.Unmarshal([]byte(p.stdout.String()), &listed))
	for _, schedule := range listed.Schedules {
		next := schedule.Next.In(record.London)
		if !schedule.Paused && (next.Format("15:04") != string(schedule.At) || next.Before(schedule.Opens)) {
			s.t.Errorf("%+v next fires at %s", schedule, next)
		}
		described = append(described, fmt.Sprint(schedule.Period, " ", schedule.At,
			map[bool]string{true: " paused"}[schedule.Paused], map[bool]string{false: " by hand"}[schedule.FromSettings]))
	}
	return described, strings.Contains(p.stderr.String(), "no worker is running")
}

func (s *site) checkSchedules(args string, want ...string) {
	s.t.Helper()
	if got, _ := s.schedules(strings.Fields(args)...); !slices.Equal(got, want) {
		s.t.Errorf("lodge schedule %s lists %q, want %q", args, got, want)
	}
}

// scheduledRuns waits until the schedule has started at least n runs, and returns them, the oldest first.
func (s *site) scheduledRuns(n int) (runs []string) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprint(n, " scheduled runs"), func() bool {
		var listed struct{ Runs []report.Summary }
		p := s.start("status", "--json")
		<-p.exited
		s.must(json.Unmarshal([]byte(p.stdout.String()), &listed))
		runs = nil
		for _, run := range slices.Backward(listed.Runs) {
			if run.StartedBy == app.BySchedule {
				runs = append(runs, run.Run)
			}
		}
		return len(runs) >= n
	})
	return runs
}

func (o *operator) schedule() client.ScheduleHandle {
	return o.client.ScheduleClient().GetHandle(o.site.t.Context(), "lodge-test-university-register-"+period.String())
}

// awaitFirings waits until the schedule has dealt with n firings, and none is still going.
func (o *operator) awaitFirings(n int) {
	t := o.site.t
	t.Helper()
	testenv.Eventually(t, fmt.Sprint(n, " firings"), func() bool {
		described, err := o.schedule().Describe(t.Context())
		return err == nil && described.Info.NumActions+described.Info.NumActionsSkippedOverlap >= n && len(described.Info.RunningWorkflows) == 0
	})
}

func (s server) stop() {
	s.t.Helper()
	s.signal(syscall.SIGTERM)
	s.wait(0)
}

func TestTheScheduleSettingRunsTheNightsAndTellsPeople(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{TRNAfter: sandbox.Never})
	heard := make(chan notify.Message, 10)
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var message notify.Message
		if err := json.NewDecoder(r.Body).Decode(&message); err != nil {
			t.Error(err)
		}
		heard <- message
	}))
	t.Cleanup(receiver.Close)
	checkHeard := func(event notify.Event, run string) {
		t.Helper()
		testenv.Eventually(t, "a notification", func() bool { return len(heard) > 0 })
		if got := <-heard; got.Event != event || got.Run != run {
			t.Errorf("heard %+v, want %s of %s", got, event, run)
		}
	}
	records := testenv.Database(t)
	db, err := pgx.Connect(t.Context(), records)
	s.must(err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), `CREATE TABLE trns (sid text PRIMARY KEY, trn text, id text)`)
	s.must(err)
	at := farOff(30)
	s.env = map[string]string{
		"LODGE_SCHEDULE_AT": at, "LODGE_NOTIFY_WEBHOOK": receiver.URL, "LODGE_REGISTER_TRN_POLL": "1s", "LODGE_REGISTER_WRITE_BACK_URL": records,
		"LODGE_REGISTER_WRITE_BACK_STATEMENT": "INSERT INTO trns VALUES (@sid, @trn, @trainee_id) ON CONFLICT DO NOTHING",
	}

	s.serve("serve").stop()
	o := s.operate()
	s.checkSchedules("", fmt.Sprint(period, " ", at), fmt.Sprint(period+1, " ", at))
	testenv.Eventually(t, "Temporal to list one schedule for this period and one for the next", func() bool {
		listed := 0
		schedules, err := o.client.ScheduleClient().List(t.Context(), client.ScheduleListOptions{})
		for ; err == nil && schedules.HasNext(); listed++ {
			_, err = schedules.Next()
		}
		return listed == 2
	})
	nights := 0
	night := func(state record.RunState) string {
		t.Helper()
		o.awaitFirings(nights)
		// Temporal tells firings apart by the second.
		last := time.Now().Truncate(time.Second)
		testenv.Eventually(t, "the next second", func() bool { return time.Since(last) > time.Second })
		if _, warned := s.schedules("trigger"); warned {
			t.Error("there is a warning of no worker")
		}
		nights++
		return s.awaitState(s.scheduledRuns(nights)[nights-1], state).Run
	}
	night(record.RunCompleted)
	s.checkInStep()

	trainee := s.sandbox.Trainees()[0]
	trn, err := s.sandbox.IssueTRN(trainee.ID)
	s.must(err)
	var written [3]string
	testenv.Eventually(t, "the TRN to be written back", func() bool {
		return db.QueryRow(t.Context(), `SELECT * FROM trns`).Scan(&written[0], &written[1], &written[2]) == nil
	})
	if want := [3]string{trainee.Values["provider_trainee_id"], trn, trainee.ID}; written != want {
		t.Errorf("wrote back %q, want %q", written, want)
	}

	s.source[0].Placements = s.source[0].Placements[:1]
	s.save()
	monday := night(record.RunAwaitingApproval)
	checkHeard(notify.EventAttention, monday)
	s.source[1].Values["email"] = "changed@example.org"
	s.save()
	tuesday := night(record.RunAwaitingApproval)

	s.must(os.Chtimes(filepath.Join(s.dir, "placements.csv"), time.Time{}, time.Now().Add(-73*time.Hour)))
	wednesday := night(record.RunFailed)
	checkHeard(notify.EventFailed, wednesday) // and so nothing of Tuesday, which had no news
	if r := s.status(wednesday); r.Code != engine.CodeSourceStale || !strings.Contains(r.Message, "placements.csv") {
		t.Errorf("the run failed with %s: %s", r.Code, r.Message)
	}
	if r := s.lodge(0, "approve", monday); r.Run != tuesday {
		t.Errorf("the approval went to %s, want %s", r.Run, tuesday)
	}
	s.checkInStep()
	if len(heard) > 0 {
		t.Errorf("also heard %+v", <-heard)
	}
}

func TestMissedNightsRunOnceWhenAWorkerReturns(t *testing.T) {
	t.Parallel()
	s := newSite(t, 2, sandbox.Options{})
	// Another institution's worker keeps Temporal up.
	s.env["LODGE_INSTITUTION"] = "other-university"
	o := s.operatorOf(s.serve("worker"))
	delete(s.env, "LODGE_INSTITUTION")
	if _, warned := s.schedules("create", "--at", farOff(0)); !warned {
		t.Error("schedule gives no warning that no worker is running")
	}
	if text := s.start("check").wait(0).stdout.String(); !strings.Contains(text, "no worker is running") {
		t.Errorf("check gives no warning that no worker is running:\n%s", text)
	}

	// Four nights pass in as many seconds, with Temporal down for all that the machine is quick enough for.
	var last time.Time
	s.must(o.schedule().Update(t.Context(), client.ScheduleUpdateOptions{DoUpdate: func(in client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
		first := time.Now().Add(8 * time.Second).Truncate(time.Second)
		last = first.Add(3 * time.Second)
		in.Description.Schedule.Spec = &client.ScheduleSpec{Intervals: []client.ScheduleIntervalSpec{{Every: time.Second}}, StartAt: first, EndAt: last}
		return &client.ScheduleUpdate{Schedule: &in.Description.Schedule}, nil
	}}))
	testenv.Eventually(t, "Temporal to take the new times", func() bool {
		described, err := o.schedule().Describe(t.Context())
		return err == nil && described.Schedule.Spec.EndAt.Equal(last)
	})
	o.server.stop()
	s.start("stack", "stop").wait(0)
	testenv.Eventually(t, "the nights to pass", func() bool { return time.Now().After(last) })

	s.lodge(0, "run")
	if runs := s.scheduledRuns(0); len(runs) > 0 {
		t.Errorf("`lodge run` took up a missed night, as %v", runs)
	}
	s.source[0].Values["email"] = "changed@example.org"
	s.save()
	s.operatorOf(s.serve("worker")).awaitFirings(1)
	runs := s.scheduledRuns(1)
	s.awaitState(runs[0], record.RunCompleted)
	if runs = s.scheduledRuns(1); len(runs) != 1 {
		t.Errorf("the missed nights had the runs %v, want one", runs)
	}
	s.checkInStep()
}

func TestSchedulesFollowTheSettingsAndKeepWhatPeopleDid(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1, sandbox.Options{})
	this, next, early, late := period.String(), (period + 1).String(), farOff(10), farOff(50)
	s.start("schedule", "pause").wait(2)
	s.start("schedule", "create", "--at", "01:30").wait(2)
	s.start("schedule", "create", "--period", "2015").wait(2)

	s.env["LODGE_SCHEDULE_AT"] = early
	s.checkSchedules("create", this+" "+early, next+" "+early)
	s.start("schedule", "delete").wait(2)
	s.checkSchedules("trigger", this+" "+early, next+" "+early)
	s.checkSchedules("pause", this+" "+early+" paused", next+" "+early)
	s.checkSchedules("create --period "+next+" --at "+late, this+" "+early+" paused", next+" "+late+" by hand")

	s.env["LODGE_SCHEDULE_AT"] = farOff(20)
	o := s.operate()
	s.checkSchedules("list", this+" "+farOff(20)+" paused", next+" "+late+" by hand")
	o.awaitFirings(1)
	if runs := s.scheduledRuns(0); len(runs) > 0 {
		t.Errorf("a night that was waiting when its schedule was paused was run, as %v", runs)
	}
	s.checkSchedules("resume", this+" "+farOff(20), next+" "+late+" by hand")
	o.server.stop()

	delete(s.env, "LODGE_SCHEDULE_AT")
	s.serve("serve")
	s.checkSchedules("", next+" "+late+" by hand")
	s.checkSchedules("delete --period " + next)
	s.checkSchedules("delete --period " + next)

	// Last year's is made once Lodge has run that period, if its sign-off is still to come.
	last := (period - 1).String()
	s.lodge(0, "run", "--period", last)
	want := []string{this + " " + early, next + " " + early}
	if month := time.Now().In(record.London).Month(); month >= time.August || month <= time.February {
		want = slices.Insert(want, 0, last+" "+early)
	}
	s.env["LODGE_SCHEDULE_AT"] = early
	s.checkSchedules("create", want...)
}
