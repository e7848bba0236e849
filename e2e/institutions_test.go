package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/internal/web/webtest"
)

// An institution is a site that shares its workers, so all its own settings are in its file.
type institution struct {
	*site
	valve *valve
	// mark is in every one of its trainees' surnames and emails. Their SIDs are the same as a neighbour's.
	mark string
}

func newInstitution(t *testing.T, mark string, trainees int) institution {
	t.Helper()
	s, v := newValvedSite(t, trainees)
	for _, trainee := range s.source {
		trainee.Values["last_name"] += "-" + mark
		trainee.Values["email"] = mark + "." + trainee.Values["email"]
	}
	s.save()
	s.write("lodge.yaml", fmt.Sprintf(`institution: %s
console: {listen: "127.0.0.1:0"}
schedule: {at: %q}
register:
  url: %s
  rate_limit: 100000
  token_expires: 2099-01-01
  source:
    trainees:   {file: trainees.csv}
    degrees:    {file: degrees.csv}
    placements: {file: placements.csv}
`, mark[:5], farOff(0), s.env["LODGE_REGISTER_URL"]))
	delete(s.env, "LODGE_REGISTER_URL")
	delete(s.env, "LODGE_REGISTER_RATE_LIMIT")
	return institution{s, v, mark}
}

func (i institution) name() string { return i.mark[:5] }

// startNight leaves a run to the workers that are up, where `lodge run` would bring its own.
func (i institution) startNight() (run string) {
	i.t.Helper()
	before := len(i.scheduledRuns(0))
	i.start("schedule", "trigger").wait(0)
	return i.scheduledRuns(before + 1)[before]
}

// startWorker starts one worker for them all, from the first's folder.
func startWorker(all ...institution) *process {
	args := []string{"worker", "--monitor", "127.0.0.1:0", "--log-format", "json"}
	for _, i := range all {
		args = append(args, "--config", filepath.Join(i.dir, "lodge.yaml"))
	}
	return all[0].start(args...)
}

func TestThreeWorkersServeTwoInstitutionsAndOneIsKilled(t *testing.T) {
	t.Parallel()
	north, south := newInstitution(t, "northgate", 6), newInstitution(t, "southwold", 7)
	both := []institution{north, south}
	o := north.useOutsideServers()
	north.env["LODGE_REGISTER_TIMEOUT"], north.env["LODGE_REGISTER_SETTLE"] = "10s", "2s"
	south.env = north.env

	// They start together, on an empty database.
	workers := []*process{startWorker(both...), startWorker(both...), startWorker(both...)}
	for _, worker := range workers {
		worker.awaitReady()
	}

	// The one to kill has a write that Register has taken, and has not yet heard so.
	north.valve.holdWrites()
	south.valve.holdWrites()
	runs := []string{north.startNight(), south.startNight()}
	north.valve.awaitHeld(writesAtOnce)
	victim := -1
	testenv.Eventually(t, "a worker to have a write in flight", func() bool {
		for _, activity := range o.describe(runs[0]).GetPendingActivities() {
			if activity.GetActivityType().GetName() == "Submit" && victim < 0 {
				victim = slices.IndexFunc(workers, func(p *process) bool {
					return strings.HasPrefix(activity.GetLastWorkerIdentity(), fmt.Sprint(p.cmd.Process.Pid, "@"))
				})
			}
		}
		return victim >= 0
	})
	workers[victim].signal(syscall.SIGKILL)
	<-workers[victim].exited
	north.valve.open()
	south.valve.open()
	survivors := slices.Delete(slices.Clone(workers), victim, victim+1)

	for n, i := range both {
		o.awaitClosed(runs[n], "completed")
		i.wantWritesEver(len(i.source))
		i.obsoleteLastPlacements(0, 1)
		runs[n] = i.startNight()
		o.awaitRest(runs[n], "awaiting_approval")
		i.wantDeletesEver(0)
	}

	// An approval is for one institution's run, and every worker reports the same.
	o.signal(runs[0], "approve")
	o.awaitClosed(runs[0], "completed")
	north.wantDeletesEver(2)
	south.wantDeletesEver(0)
	for _, worker := range survivors {
		served := worker.scrape()
		served.want(t, `lodge_changes{institution="north",outcome="confirmed",period="`+period.String()+`",return="register"}`, 2)
		served.want(t, `lodge_proposals_waiting{institution="north",return="register"}`, 0)
		served.want(t, `lodge_proposals_waiting{institution="south",return="register"}`, 2)
		served.want(t, `lodge_unknown_outcomes{institution="north",return="register"}`, 0)
	}
	o.signal(runs[1], "approve")
	o.awaitClosed(runs[1], "completed")
	for _, i := range both {
		i.wantWritesEver(len(i.source) + 2)
		i.checkInStep()
	}
}

func TestAWorkerToldToStopFinishesEveryInstitutionsWritesAndStartsNoMore(t *testing.T) {
	t.Parallel()
	north, south := newInstitution(t, "northgate", writesAtOnce+2), newInstitution(t, "southwold", writesAtOnce+2)
	north.useOutsideServers()
	south.env = north.env
	worker := startWorker(north, south).awaitReady()
	runs := map[string]institution{}
	for _, i := range []institution{north, south} {
		i.valve.holdWrites()
		runs[i.startNight()] = i
		i.valve.awaitHeld(writesAtOnce)
	}

	worker.signal(syscall.SIGTERM)
	worker.awaitProbe("/readyz", http.StatusServiceUnavailable, "stopping")
	worker.awaitProbe("/healthz", http.StatusOK, "ok")
	testenv.Eventually(t, "both institutions' writes to be the last", func() bool {
		return strings.Count(worker.stderr.String(), "finishing what is in flight") == len(runs)*writesAtOnce
	})
	north.valve.open()
	south.valve.open()
	worker.wait(0)

	for run, i := range runs {
		i.wantWritesEver(writesAtOnce)
		if r := i.status(run); r.State != record.RunRunning || r.Count(record.StateSending) != 0 || r.Count(record.StateConfirmed) == 0 {
			t.Errorf("%s's run is %s with changes %+v, want it running, with every write recorded", i.name(), r.State, r.Changes)
		}
	}
	startWorker(north, south)
	for run, i := range runs {
		i.awaitState(run, record.RunCompleted)
		i.wantWritesEver(len(i.source))
		i.checkInStep()
	}
}

func TestNoInstitutionSeesOrSteersAnothersRecords(t *testing.T) {
	t.Parallel()
	north, south := newInstitution(t, "northgate", 2), newInstitution(t, "southwold", 3)
	// They share a ledger and a Temporal, and the first two SIDs.
	south.env["LODGE_DATA_DIR"] = filepath.Join(north.dir, ".lodge")
	northConsole, _ := webtest.SignIn(t, north.serve("serve").consoleLink)
	southConsole, _ := webtest.SignIn(t, south.serve("serve").consoleLink)
	north.lodge(0, "run")
	north.wantPage(northConsole.Get("/temporal/"), http.StatusOK, "")
	south.lodge(0, "run")
	shared, southOnly := south.source[0].SID, south.source[2].SID
	south.start("override", shared, "middle_names", "Kept", "--reason", "told by "+south.mark).wait(0)
	theirs, ours := south.runToProposals(0, 2), north.runToProposals(0)

	// Each look shows an institution its own, which proves that it would show the other's if it had them.
	look := func(i, other institution, otherRun, what, shown string) {
		t.Helper()
		if !strings.Contains(shown, i.mark) || strings.Contains(shown, other.mark) || strings.Contains(shown, otherRun) {
			t.Errorf("%s should show %s only its own:\n%.3000s", what, i.name(), shown)
		}
	}
	for _, side := range []struct {
		own, other    institution
		run, otherRun string
		console       *webtest.Client
	}{{north, south, ours.Run, theirs.Run, northConsole}, {south, north, theirs.Run, ours.Run, southConsole}} {
		for _, args := range [][]string{{"plan", "--all", "--json"}, {"status", side.run}, {"history", shared}, {"export", "-"}, {"export", "-", "--trns"}, {"report", "trns"}} {
			p := side.own.start(args...)
			<-p.exited
			look(side.own, side.other, side.otherRun, fmt.Sprint("lodge ", args), p.stdout.String()+p.stderr.String())
		}
		for _, path := range []string{"/runs/" + side.run, "/review", "/find", "/find?q=" + shared, "/record?sid=" + shared} {
			look(side.own, side.other, side.otherRun, path, side.console.Get(path).Body)
		}
	}
	for _, path := range []string{"/", "/runs", "/plan", "/problems", "/problems/export?format=csv", "/reports", "/find?q=wold"} {
		if reply := northConsole.Get(path); reply.Status != http.StatusOK || strings.Contains(reply.Body, south.mark) || strings.Contains(reply.Body, theirs.Run) {
			t.Errorf("%s gives %d:\n%.3000s", path, reply.Status, reply.Body)
		}
	}
	if runs, overrides := north.listedRuns(), north.start("override").wait(0).stdout.String(); len(runs) != 2 || strings.Contains(overrides, south.mark) {
		t.Errorf("north has the runs %+v, and the overrides %s", runs, overrides)
	}

	// Knowing the other's IDs is no help.
	proposal := theirs.Changes[slices.IndexFunc(theirs.Changes, func(c report.Change) bool { return c.State == record.StateProposed })].ID
	for _, args := range [][]string{
		{"status", theirs.Run}, {"approve", theirs.Run}, {"reject", theirs.Run}, {"cancel", theirs.Run}, {"retry", theirs.Run},
		{"approve", ours.Run, proposal}, {"history", southOnly}, {"forget", southOnly},
	} {
		if p := north.start(args...).wait(2); strings.Contains(p.stdout.String()+p.stderr.String(), south.mark) {
			t.Errorf("lodge %v says %s%s", args, &p.stdout, &p.stderr)
		}
	}
	north.wantPage(northConsole.Get("/runs/"+theirs.Run), http.StatusNotFound, "")
	north.wantPage(northConsole.Get("/record?sid="+southOnly), http.StatusNotFound, "")
	north.wantPage(northConsole.Post("/runs/"+theirs.Run+"/cancel", nil), http.StatusNotFound, "")
	north.wantPage(northConsole.Get("/temporal/api/v1/namespaces/default/workflows"), http.StatusForbidden, "another institution")
	northConsole.Post("/review", url.Values{"approve": {ticketPattern.FindStringSubmatch(southConsole.Get("/review").Body)[1]}})
	north.start("cancel", ours.Run).wait(0)
	north.start("forget", shared).wait(0)

	if r := south.status(theirs.Run); r.State != record.RunAwaitingApproval || r.Count(record.StateProposed) != 2 || len(r.Answers) != 0 {
		t.Errorf("south's run is %s, with changes %+v and answers %+v", r.State, r.Changes, r.Answers)
	}
	look(south, north, ours.Run, "lodge history", south.start("history", shared).wait(0).stdout.String())
	north.wantDeletesEver(0)
	south.wantDeletesEver(0)
}

func TestAWorkerRefusesToGiveOneInstitutionAnothersToken(t *testing.T) {
	t.Parallel()
	north, south := newInstitution(t, "northgate", 1), newInstitution(t, "southwold", 1)
	north.env["LODGE_REGISTER_TOKEN"] = token
	p := startWorker(north, south).wait(2)
	if entries := p.logged(); len(entries) != 1 || entries[0].Level != "ERROR" || !strings.Contains(entries[0].Msg, "LODGE_REGISTER_TOKEN would apply to both north and south") {
		t.Errorf("the worker logs %+v", entries)
	}
}
