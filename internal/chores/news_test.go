package chores_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/notify"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
)

// checkNews follows up the runs so far, as three workers at once, and compares what people hear.
func (o *office) checkNews(when string, want ...string) {
	o.T.Helper()
	var workers sync.WaitGroup
	for range 3 {
		workers.Go(func() {
			if err := o.chores().FollowUp(o.T.Context()); err != nil {
				o.T.Error(err)
			}
		})
	}
	workers.Wait()
	var got []string
	for _, m := range o.heard() {
		got = append(got, strings.TrimSpace(strings.ReplaceAll(fmt.Sprint(m.Event, " ", m.Counts, " ", m.New, " ", m.Code), "map[] ", "")))
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		o.T.Errorf("%s: heard %q, want %q", when, got, want)
	}
}

// checkAlerts compares how each alert starts.
func (o *office) checkAlerts(want ...string) {
	o.T.Helper()
	if got, err := o.chores().Alerts(o.T.Context()); err != nil || !slices.EqualFunc(got, want, strings.HasPrefix) {
		o.T.Errorf("the alerts are %q, want %q (%v)", got, want, err)
	}
}

func TestPeopleHearOfEachThingOnce(t *testing.T) {
	o := newOffice(t, 5)
	night := func(when string, want ...string) {
		t.Helper()
		o.Run()
		o.checkNews(when, want...)
	}
	night("a clean load")

	o.Source[0].Placements = o.Source[0].Placements[:1]
	email := o.Source[1].Values["email"]
	o.Source[1].Values["email"] = "nowhere"
	night("a delete and an error", "run_needs_attention map[approvals:1 errors:1] map[approvals:1 errors:1]")
	night("the same again")
	o.Drive(o.Start(record.Request{SIDs: []string{o.Source[4].SID}}))
	night("the same after a run for someone else")

	o.Source[2].Values["email"], o.Source[3].Values["employing_school_urn"] = "ours@example.org", "123456"
	o.Must(o.Sandbox.EditTrainee(o.Trainee(2).ID, record.Values{"email": "theirs@example.org"}))
	night("a conflict and a refusal", "run_needs_attention map[approvals:1 errors:1 holds:1 refusals:1] map[holds:1 refusals:1]")
	o.Source[1].Values["email"] = email
	night("the error put right")
	o.Source[1].Values["email"] = "nowhere"
	night("the error back", "run_needs_attention map[approvals:1 errors:1 holds:1 refusals:1] map[errors:1]")

	o.SetToken("expired")
	night("a pause", "run_paused unauthorized")
	night("the same pause")
	o.SetToken(registertest.Token)
	night("the pause over")
	o.Advance(15 * 24 * time.Hour)
	night("a proposal made again", "run_needs_attention map[approvals:1 errors:1 holds:1 refusals:1] map[approvals:1]")
	o.SetToken("expired")
	night("another pause", "run_paused unauthorized")
}

func TestAMessageHasCountsAndALinkAndNothingPersonal(t *testing.T) {
	o := newOffice(t, 2)
	o.Source[0].Values["email"], o.Source[1].Values["employing_school_urn"] = "nowhere", "123456"
	run := o.Run()
	o.Must(o.chores().FollowUp(t.Context()))

	link := "https://lodge.example.org/runs/" + run.ID
	mailed := o.mailed[0]
	if len(mailed.to) != 2 || mailed.subject != fmt.Sprintf("Lodge, test-university: the run for %s needs a person", run.Period) ||
		!strings.Contains(mailed.body, "- 1 record in error (1 new)") || !strings.Contains(mailed.body, link) {
		t.Errorf("mailed %+v", mailed)
	}
	posted := o.heard()[0]
	if posted.Link != link || posted.Run != run.ID || posted.ID == "" {
		t.Errorf("posted %+v", posted)
	}
	for _, trainee := range o.Source {
		for _, field := range []string{"provider_trainee_id", "first_names", "last_name", "date_of_birth", "email", "employing_school_urn"} {
			if value := trainee.Values[field]; value != "" && strings.Contains(fmt.Sprint(mailed, posted), value) {
				t.Errorf("a message has the %s %q", field, value)
			}
		}
	}
}

func TestAMessageThatCannotBeDeliveredFailsNoRunAndGoesLater(t *testing.T) {
	o := newOffice(t, 1)
	o.Source[0].Values["email"] = "nowhere"
	o.down.Store(true)
	run := o.Run()
	err := o.chores().FollowUp(t.Context())
	if text := fmt.Sprint(err); !strings.Contains(text, "status 503") || !strings.Contains(text, "451") || strings.Contains(text, webhookSecret) {
		t.Errorf("the error is %v, want both causes and no secret", err)
	}
	if state := o.Outcome(run.ID).State; state != record.RunCompleted {
		t.Errorf("the run is %s", state)
	}
	if failures, err := o.Engine.Ledger.Undelivered(t.Context(), notify.SMTP); err != nil || len(failures) != 1 {
		t.Errorf("undelivered: %q, %v", failures, err)
	}
	o.checkAlerts("1 notification could not be delivered by notify.webhook", "1 notification could not be delivered by notify.smtp")

	o.down.Store(false)
	o.exec(`UPDATE lodge.outbox SET due_at = now() + interval '1 hour'`)
	o.checkNews("before it is due")
	o.exec(`UPDATE lodge.outbox SET due_at = now()`)
	o.checkNews("once it is due", "run_needs_attention map[errors:1 holds:4] map[errors:1 holds:4]")
	o.checkNews("afterwards")
	o.checkAlerts()
}

func TestAnSMTPPasswordIsNeverSentWithoutTLS(t *testing.T) {
	o := newOffice(t, 1)
	o.notify.SMTP.User = url.UserPassword("lodge", "hunter2")
	if err := o.chores().SendTest(t.Context(), notify.SMTP); !strings.Contains(fmt.Sprint(err), "STARTTLS") || strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Errorf("the error is %v, want a refusal to go on without STARTTLS", err)
	}
}

func TestPeopleHearAsTheTokensExpiryNears(t *testing.T) {
	o := newOffice(t, 1)
	for days, warned := range map[int]bool{45: false, 29: true, 6: true, -1: true} {
		o.Settings.TokenExpires = time.Now().AddDate(0, 0, days)
		o.Restart()
		o.Run()
		o.checkNews(fmt.Sprint(days, " days before"), map[bool][]string{true: {"token_expiring"}}[warned]...)
		o.Run()
		o.checkNews("the next run")
		o.checkAlerts(map[bool][]string{true: {"the token's expiry date"}}[warned]...)
	}
}
