package e2e

import (
	"html"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/internal/web/webtest"
)

// A clerk uses the console over plain HTTP, for what the browser test leaves out.
type clerk struct {
	*site
	*webtest.Client
}

func (c clerk) sees(path, text string) {
	c.t.Helper()
	testenv.Eventually(c.t, path+" to show "+text, func() bool { return strings.Contains(html.UnescapeString(c.Get(path).Body), text) })
}

func (c clerk) does(path string, form url.Values, text string) {
	c.t.Helper()
	c.wantPage(c.Post(path, form), http.StatusOK, text)
}

func TestTheConsolesOtherActionsAndWarnings(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3, sandbox.Options{TRNAfter: sandbox.Never})
	s.env["LODGE_REGISTER_TOKEN_EXPIRES"] = time.Now().AddDate(0, 0, 5).Format(time.DateOnly)
	s.source[2].Placements = nil
	s.save()
	client, _ := webtest.SignIn(t, s.serve("serve").consoleLink)
	c := clerk{s, client}

	c.Post("/plan", nil)
	c.sees("/", "No run is scheduled to send the changes of 3 trainees")
	c.sees("/", "Runs pause once it has expired")
	first := s.lodge(0, "run")
	c.sees("/", "1 run. The latest made 3 updates and found 0 records in error.")

	c.readsAReport()
	c.overridesAndRelinks()
	c.findsSomeoneWhoHasLeft()

	second := s.runToProposals(0, 1)
	var tickets []string
	for _, match := range ticketPattern.FindAllStringSubmatch(c.Get("/review").Body, -1) {
		tickets = append(tickets, match[1])
	}
	c.does("/review", url.Values{"verdict": {"reject"}}, "Select at least one change")
	c.does("/review", url.Values{"verdict": {"reject"}, "ticket": tickets}, "Rejected 2 changes")
	c.sees("/runs/"+second.Run, "Completed")
	c.sees("/runs/"+first.Run, "Done (")
	s.wantDeletesEver(0)
}

func (c clerk) readsAReport() {
	c.Post("/reports", nil)
	c.sees("/reports/trns", "0 with a TRN and 3 without")
	book, err := excelize.OpenReader(strings.NewReader(c.Get("/reports/trns/export").Body))
	c.must(err)
	defer book.Close()
	if rows, err := book.GetRows("No TRN"); err != nil || len(rows) != 4 {
		c.t.Errorf("the workbook has %q (%v)", rows, err)
	}
	const outdated = "may be out of date"
	if strings.Contains(c.Get("/reports/trns").Body, outdated) {
		c.t.Error("a new report " + outdated)
	}
	c.Post("/plan", nil)
	c.sees("/reports/trns", outdated)
}

func (c clerk) overridesAndRelinks() {
	who := "?sid=" + c.source[0].SID
	field := who + "&entity=student&field=email"
	c.wantPage(c.Post("/override"+field, url.Values{"value": {"other@example.org"}}), http.StatusUnprocessableEntity, "Say why")
	c.does("/override"+field, url.Values{"value": {"other@example.org"}, "reason": {"A typo"}}, "Email is overridden")
	c.does("/override/remove"+field, nil, "Email is no longer overridden")

	id := c.held(0).ID
	c.does("/unlink"+who, url.Values{"remote": {"someone-else"}}, "changed since")
	c.does("/unlink"+who, url.Values{"remote": {id}}, "Unlinked")
	c.does("/link"+who, url.Values{"remote": {c.held(1).ID}}, "notice bad")
	c.does("/link"+who, url.Values{"remote": {" " + id + " "}}, "is linked")
	c.lodge(0, "run")
	c.checkInStep()

	c.source[0].Values["email"] = "later@example.org"
	c.save()
	c.Post("/look"+who, nil)
	c.sees("/record"+who, "later@example.org")
	c.must(os.Rename(filepath.Join(c.dir, "degrees.csv"), filepath.Join(c.dir, "moved.csv")))
	c.does("/runs", nil, "degrees.csv")
	c.save()
}

func (c clerk) findsSomeoneWhoHasLeft() {
	trn, err := c.sandbox.IssueTRN(c.held(2).ID)
	c.must(err)
	c.lodge(0, "run")
	left := c.source[2]
	c.source = c.source[:2]
	c.save()
	c.lodge(0, "run")
	for _, text := range []string{left.SID, trn} {
		c.wantPage(c.Get("/find?q="+text), http.StatusOK, "Not in the source")
	}
	c.wantPage(c.Get("/record?sid="+left.SID), http.StatusOK, left.Values["last_name"])
}

func TestARunsPageShowsTheTimeLeft(t *testing.T) {
	t.Parallel()
	s := newSite(t, 100, sandbox.Options{})
	s.env["LODGE_REGISTER_RATE_LIMIT"] = "20"
	client, _ := webtest.SignIn(t, s.serve("serve").consoleLink)
	c := clerk{s, client}
	run := c.Post("/runs", nil).Path
	c.sees(run, "of 100 trainees done, about ")
	c.sees(run, " minutes left")
	c.does(run+"/cancel", nil, "The run is cancelled")
}
