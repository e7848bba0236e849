package e2e

import (
	"encoding/base64"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/testenv"
	"github.com/lodge/lodge/internal/web/webtest"
)

func TestServeRefusesOtherAddressesWithoutSignIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1, sandbox.Options{})
	s.env["LODGE_CONSOLE_LISTEN"] = "0.0.0.0:0"
	if said := s.start("serve").wait(2).stderr.String(); !strings.Contains(said, "console.oidc") {
		t.Errorf("serve says %q", said)
	}
}

var (
	ticketPattern = regexp.MustCompile(`name="approve" value="([^"]+)"`)
	settlePattern = regexp.MustCompile(`action="[^"]*(/resolve[^"]+)"`)
)

func (s *site) wantPage(reply webtest.Reply, status int, text string) {
	s.t.Helper()
	if reply.Status != status || !strings.Contains(html.UnescapeString(reply.Body), text) {
		_, main, _ := strings.Cut(reply.Body, "<main")
		s.t.Fatalf("got %d at %s, want %d with %q:\n%.3000s", reply.Status, reply.Path, status, text, main)
	}
}

// signalThrough sends a signal as the Temporal UI does, through the console's proxy.
func (s *site) signalThrough(c *webtest.Client, path, body string) int {
	s.t.Helper()
	response, err := c.HTTP.Post(c.Base+"/temporal/api/v1/namespaces/default/"+path, "application/json", strings.NewReader(body))
	s.must(err)
	defer response.Body.Close()
	return response.StatusCode
}

func TestOnlyAnApproverDecidesAndOnlyWhatWasShown(t *testing.T) {
	t.Parallel()
	s, provider := newSite(t, 4, sandbox.Options{}), webtest.NewProvider(t)
	for key, value := range map[string]string{
		"ISSUER": provider.Settings.Issuer, "CLIENT_ID": provider.ClientID, "CLIENT_SECRET": provider.ClientSecret,
		"SCOPES": "groups", "VIEWERS": "others, " + webtest.Viewers, "APPROVERS": webtest.Approvers,
	} {
		s.env["LODGE_CONSOLE_OIDC_"+key] = value
	}
	server := s.serve("serve")
	s.lodge(0, "run")
	s.must(s.sandbox.EditTrainee(s.held(3).ID, record.Values{"email": "staff@example.org"}))
	s.source[3].Values["email"], s.source[2].Values["first_names"], s.source[2].Values["email"] = "registry@example.org", "=1+1", "nowhere"
	first := s.runToProposals(0, 1)

	provider.Next("ada@example.org", webtest.Approvers)
	approver, _ := webtest.SignIn(t, server.consoleLink)
	tickets := ticketPattern.FindAllStringSubmatch(approver.Get("/review").Body, -1)
	settle := html.UnescapeString(settlePattern.FindStringSubmatch(approver.Get("/problems").Body)[1])
	both := url.Values{"verdict": {"approve"}, "ticket": {tickets[0][1], tickets[1][1]}, "side": {"ours"}}

	// A viewer, who signs in by following a notification's link, sees everything and changes nothing.
	provider.Next("vic@example.org", webtest.Viewers)
	b := webtest.NewBrowser(t)
	b.Open(server.consoleLink + "runs/" + first.Run)
	b.Await("vic@example.org, viewer", "Awaiting approval")
	b.Follow("Review 2 changes")
	b.Await(s.name(0), "unless an approver approves")
	b.Audit("review-viewer")
	webtest.Evaluate[bool](b, `document.querySelector(".tray").insertAdjacentHTML("beforeend", '<button name="approve" value="`+tickets[0][1]+`">Approve</button>'), true`)
	b.Follow("Approve")
	b.Await("Only an approver can do that")
	provider.Next("vic@example.org", webtest.Viewers)
	viewer, _ := webtest.SignIn(t, server.consoleLink)
	for _, path := range []string{
		"/review", settle, "/match", "/link", "/unlink", "/look", "/override", "/override/remove", "/plan", "/reports", "/runs",
		"/runs/" + first.Run + "/cancel", "/runs/" + first.Run + "/retry", "/temporal/api/v1/namespaces/default/workflows/" + first.Run + "/signal/approve",
	} {
		s.wantPage(viewer.Post(path, both), http.StatusForbidden, "Only an approver")
	}
	s.wantPage(viewer.Get("/temporal/"), http.StatusForbidden, "Only an approver")
	s.wantPage(viewer.Get("/problems/export?format=csv"), http.StatusOK, ",'=1+1 ")
	for path, status := range map[string]int{
		"/find?q=%00": 400, "/find?q=%ff": 400, "/find?q=%25'_&page=-1": 200, "/runs?page=999": 200, "/record?sid=nobody": 404,
		"/?period=1": 404, "/reports/none": 404, "/cause?kind=none": 404, "/override?sid=x&entity=none&field=email": 404, "/review?routine=9": 200,
	} {
		s.wantPage(viewer.Get(path), status, "")
	}

	// Since the approver's page was shown, one delete has been flagged, another added, and Register edited again.
	s.source[1].Placements[0]["start_date"] = "never"
	second := s.runToProposals(3)
	s.must(s.sandbox.EditTrainee(s.held(3).ID, record.Values{"email": "later@example.org"}))
	s.wantDeletesEver(0)
	s.wantPage(approver.Post("/review", both), http.StatusOK, "1 other was left")
	testenv.Eventually(t, "the unchanged delete to be sent", func() bool { return len(s.held(0).Placements) == 1 })
	s.awaitState(second.Run, record.RunAwaitingApproval)
	s.wantPage(approver.Post(settle, both), http.StatusOK, "The values have changed since they were shown")
	s.wantPage(approver.Get("/problems"), http.StatusOK, "later@example.org")
	if s.wantDeletesEver(1); s.held(3).Values["email"] != "later@example.org" {
		t.Errorf("Register has %+v", s.held(3))
	}

	// A signal from the Temporal UI goes under the approver's name too, or not at all.
	payload := func(text string) string {
		return `{"input": {"payloads": [{"data": "` + base64.StdEncoding.EncodeToString([]byte(text)) + `"}]}}`
	}
	signal := "workflows/" + second.Run + "/signal/reject"
	for _, refused := range [][2]string{
		{signal, payload(`{"change": []}`)}, {signal, `{"input": [{"changes": ["a"]}]}`}, {"workflows/" + second.Run + "/signal-with-start/approve", "{}"}, {"batch-operations/1", "{}"},
	} {
		if status := s.signalThrough(approver, refused[0], refused[1]); status != http.StatusBadRequest {
			t.Errorf("%v gives %d", refused, status)
		}
	}
	if status := s.signalThrough(approver, signal, payload(`{"force": true}`)); status != http.StatusOK {
		t.Fatalf("the signal gives %d", status)
	}
	answers := s.awaitState(second.Run, record.RunCompleted).Answers
	if len(answers) != 2 || answers[0].By != "ada@example.org" || answers[1].By != "ada@example.org" {
		t.Errorf("the answers are %+v", answers)
	}
	s.wantDeletesEver(1)
}
