package e2e

import (
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/internal/web"
	"github.com/lodge/lodge/internal/web/webtest"
)

// The trainees of the browser test, by what happens to them.
const (
	whoHasMarkup = iota
	whoHasAnError
	whoConflicts
	whoDrifts
	whoLosesAPlacement
	whoKeepsAPlacement
	whoLeaves
	whoIsRefused
	whoIsAmended
	whoWithdraws
	whoMayMatch
)

const markup = `<img src=x onerror="document.title='run'">"'&`

// An officer does the whole job in a browser, by keyboard. Each page is audited on the way.
type officer struct {
	*webtest.Browser
	*valve
}

func (s *site) name(i int) string {
	return s.source[i].Values["first_names"] + " " + s.source[i].Values["last_name"]
}

// held returns Register's one copy of a trainee.
func (s *site) held(i int) (trainee sandbox.Trainee) {
	s.t.Helper()
	copies := 0
	for _, t := range s.sandbox.Trainees() {
		if t.Values["hesa_id"] == s.source[i].Values["hesa_id"] {
			trainee, copies = t, copies+1
		}
	}
	if copies != 1 {
		s.t.Fatalf("Register has %d copies of %s", copies, s.source[i].SID)
	}
	return trainee
}

// enterByHand puts a trainee in Register who is like the i'th, but not enough to be adopted.
func (s *site) enterByHand(i int) string {
	s.t.Helper()
	values := maps.Clone(s.source[i].Values)
	values["date_of_birth"] = "1980-01-01"
	id, err := s.sandbox.CreateTrainee(sandbox.NewTrainee{Values: values})
	s.must(err)
	return id
}

func TestAnOfficerDoesTheWholeJobInABrowser(t *testing.T) {
	t.Parallel()
	s, v := newValvedSite(t, whoMayMatch+1)
	newcomer := s.source[whoMayMatch]
	// A second-year, whose course has begun whatever the date is.
	s.source = append(s.source[:whoWithdraws], sample.Generate(2, 1, period-1, sandbox.BuiltinSchools())...)
	s.source[whoHasMarkup].Values["first_names"] = markup
	s.save()
	o := officer{webtest.NewBrowser(t), v}
	o.Open(s.serve("serve").consoleLink)

	o.seesEmptyPages()
	o.previewsAndRuns()
	s.checkInStep()
	o.findsATraineeWithMarkup()

	s.source = append(s.source, newcomer)
	o.meetsTrouble()
	o.overrides()
	o.settles()
	o.reviews()
	o.signsOff()
	o.runsAgain()
}

func (o officer) seesEmptyPages() {
	for _, page := range [][3]string{
		{"Runs", "no runs to show", "runs"}, {"Review", "Nothing is waiting", "review"}, {"Problems", "has not looked", "problems"},
		{"Trainees", "after the first preview", "find"}, {"Sign-off", "Sign off by", "reports"}, {"Census", "has not been made", "report"},
		{"Overview", "has not looked", "overview"},
	} {
		o.Follow(page[0])
		o.Await(page[1])
		o.Audit("empty-" + page[2])
	}
	o.Visit("/plan")
	o.Audit("empty-plan")
	o.Visit("/runs/none")
	o.Await("Page not found")
}

func (o officer) previewsAndRuns() {
	s := o.site
	o.Visit("/")
	o.holdEverything()
	o.Follow("Preview the plan")
	o.Await("Reading the source and Register")
	o.Audit("plan-reading")
	o.open()
	o.Await("0 to approve", "Create trainee", s.name(whoHasMarkup))
	o.Audit("plan-first")
	s.wantWritesEver(0)

	// Replies are kept back, so that the run can be seen in progress.
	writes := 0
	o.hold(func(r *http.Request) bool {
		if r.Method != http.MethodGet {
			writes++
		}
		return writes > 5
	})
	o.Follow("Start the run")
	o.Await("Sending to Register", "of 10 trainees done")
	o.Audit("run-running")
	s.sandbox.SetToken(renewedToken)
	o.open()
	o.Await("Paused", "Nothing is lost")
	o.Audit("run-paused")
	s.write("register.token", renewedToken)
	o.Follow("Retry the run")
	o.Await("Completed", "Trainee 10 0 0 0 0")
	o.Audit("run-completed")

	run := s.listedRuns()[0].Run
	o.Follow("Open in the Temporal UI")
	o.Await(run, "lodge/test-university/register", "Event History")
	o.CheckQuiet("the Temporal UI")
	o.Visit("/")
	o.Await("10 trainees in step", "Nothing needs a person now")
}

func (o officer) findsATraineeWithMarkup() {
	s := o.site
	for _, text := range []string{strings.ToUpper(s.source[whoHasMarkup].Values["last_name"]) + " onerror", s.source[whoHasMarkup].SID} {
		o.Visit("/find")
		o.Type("Name, SID or TRN", text)
		o.Follow("Search")
		o.Await("1 trainee found", markup)
	}
	o.Follow(markup)
	o.Await("In step", "First names "+strings.Repeat(markup+" ", 4))
	if webtest.Evaluate[bool](o.Browser, `document.images.length > 0 || document.title === "run"`) {
		s.t.Error("a name was taken for markup")
	}
	o.Audit("subject-markup")
}

func (o officer) meetsTrouble() {
	s := o.site
	s.enterByHand(whoMayMatch)
	s.must(s.sandbox.EditTrainee(s.held(whoConflicts).ID, record.Values{"email": "staff@example.org"}))
	s.must(s.sandbox.EditTrainee(s.held(whoDrifts).ID, record.Values{"study_mode": "31"}))
	s.source[whoConflicts].Values["email"] = "registry@example.org"
	s.source[whoHasAnError].Values["email"] = "nowhere"
	s.source[whoIsRefused].Values["employing_school_urn"] = "123456"
	s.source[whoIsAmended].Values["nationality"], s.source[whoIsAmended].Values["email"] = "FR", "moved@example.org"
	s.source[whoWithdraws].Withdraw((period - 1).End().AddDate(0, -4, 0).Format(time.DateOnly))
	s.obsoleteLastPlacements(whoLosesAPlacement, whoKeepsAPlacement)
	s.must(sample.WriteCSV(s.dir, append(s.source[:whoLeaves:whoLeaves], s.source[whoLeaves+1:]...)))

	o.Visit("/")
	o.Follow("Preview the plan")
	o.Await("5 to approve")
	o.Follow("To send")
	o.Await("to French FR")
	o.Audit("plan")
	o.Follow("Start the run")
	o.Await("Awaiting approval", "Refused (1)")
	o.Audit("run-awaiting")
	o.Follow("Overview")
	o.Await("3 trainees in step", "6 trainees waiting", "2 trainees in error",
		"5 changes need approval", "1 error to correct", "1 refusal from Register", "2 differences with Register", "1 possible match")
	o.Audit("overview")
	o.Follow("2 trainees in error")
	o.Await(s.name(whoHasAnError), s.name(whoIsRefused))
	o.Follow("All")
	o.Audit("find")
	o.Follow("Runs")
	o.Audit("runs")
}

func (o officer) overrides() {
	s := o.site
	o.Follow("Problems")
	o.Audit("problems")
	o.Follow("Invalid email")
	o.Await(s.name(whoHasAnError), "trainees.csv line 3")
	o.Audit("cause")
	o.Follow("Override the value")
	o.Type("Value to report", "still wrong")
	o.Type("Reason", "Confirmed by phone")
	o.Follow("Save the override")
	o.Await("The override was not set")
	o.Audit("override-refused")
	o.Type("Value to report", "right@example.org")
	o.Follow("Save the override")
	o.Await("Email is overridden", "Reported as right@example.org in place of nowhere", "Confirmed by phone” "+web.AccountName(), "In Lodge Waiting")
	o.Audit("subject-overridden")

	o.Visit("/record?sid=" + s.source[whoConflicts].SID)
	o.Audit("subject-conflict")
	o.Follow("Override Sex")
	o.Audit("override-coded")
}

func (o officer) settles() {
	s := o.site
	o.Follow("Problems")
	o.Await("registry@example.org staff@example.org")
	o.Follow("Send the source’s for " + s.name(whoConflicts))
	o.Await("Settled", "To settle (2)")
	testenv.Eventually(s.t, "the source's email to be sent", func() bool { return s.held(whoConflicts).Values["email"] == "registry@example.org" })
	o.Follow("Keep Register’s for " + s.name(whoDrifts))
	o.Await("To settle (1)")
	o.Follow("Same trainee: link them")
	o.Await(s.name(whoMayMatch) + " is linked")
}

func (o officer) reviews() {
	s := o.site
	awaitPlacements := func(i, want int) {
		s.t.Helper()
		testenv.Eventually(s.t, "placements to be removed", func() bool { return len(s.held(i).Placements) == want })
	}
	o.Follow("Review")
	o.Await("Proposed changes (2)", "Flagged (2)", "Cannot be undone (1)", s.held(whoLosesAPlacement).Placements[1].Values["name"], "has left the source")
	o.Audit("review")
	s.wantDeletesEver(0)
	o.Follow("Reject " + s.name(whoKeepsAPlacement))
	o.Await("Rejected 1 change", "Rejected (1)")
	o.Follow("Approve " + s.name(whoLosesAPlacement))
	o.Await("Approved 1 change")
	awaitPlacements(whoLosesAPlacement, 1)

	o.Press("Select all 2 shown under Flagged")
	o.Follow("Approve selected under Flagged")
	o.Follow("Approve 2 changes")
	o.Await("Tick the box")
	o.Audit("confirm")
	s.wantDeletesEver(1)
	o.Press("I have checked these 2 changes")
	o.Follow("Approve 2 changes")
	awaitPlacements(whoLeaves, 0)

	o.Follow("Approve " + s.name(whoWithdraws))
	o.Await("cannot undo this")
	o.Press("I have checked this change")
	o.Follow("Approve 1 change")
	testenv.Eventually(s.t, "the withdrawal to be sent", func() bool { return s.held(whoWithdraws).State == "withdrawn" })
	o.Await("Nothing is waiting for approval")
	o.Audit("review-rejected")
}

func (o officer) signsOff() {
	o.Follow("Sign-off")
	o.Follow("Census")
	o.Follow("Make the report")
	o.Await("Bring it up to date", "Download for Excel")
	o.Audit("report")
	if paper := o.Printed(); !strings.Contains(paper, "Not ready to sign off") || !strings.Contains(paper, "Headcounts") ||
		strings.Contains(paper, "Sign out") || strings.Contains(paper, "Download") {
		o.site.t.Errorf("on paper, want the report without the controls:\n%s", paper)
	}
}

// runsAgain sends the override and the link, cancels what is left, and checks the sandbox.
func (o officer) runsAgain() {
	s := o.site
	trn, err := s.sandbox.IssueTRN(s.held(whoIsAmended).ID)
	s.must(err)
	o.Follow("Runs")
	o.Follow("Start a run")
	o.Await("Awaiting approval", "from 1980-01-01")
	o.Follow("Cancel the run")
	o.Await("Cancelled by "+web.AccountName(), "Not sent (1)")

	for _, c := range []struct {
		who         int
		field, want string
	}{
		{whoHasAnError, "email", "right@example.org"}, {whoConflicts, "email", "registry@example.org"}, {whoDrifts, "study_mode", "31"},
		{whoIsAmended, "nationality", "FR"}, {whoMayMatch, "date_of_birth", "1980-01-01"},
	} {
		if got := s.held(c.who).Values[c.field]; got != c.want {
			s.t.Errorf("Register has %s %q for %s, want %q", c.field, got, s.source[c.who].SID, c.want)
		}
	}
	if s.wantDeletesEver(3); len(s.held(whoKeepsAPlacement).Placements) != 2 || len(s.held(whoMayMatch).Placements) != 2 {
		s.t.Error("a rejected delete was sent, or the linked trainee's placements were not")
	}

	o.Visit("/find?q=" + trn)
	o.Follow(s.name(whoIsAmended))
	o.Await("TRN " + trn)
	o.Visit("/record?sid=" + s.source[whoLosesAPlacement].SID)
	o.Await("Done: delete placement", "approved by "+web.AccountName())
	o.Audit("subject")
	o.Visit("/record?sid=" + s.source[whoWithdraws].SID)
	o.Await("State Withdrawn", "Withdrawal date", "Trigger trainee trainee trainee trainee")
	o.Audit("subject-withdrawn")
}
