package chores

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/notify"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/report"
)

// tellOf queues a message about a run that has stopped, if there is anything new to say.
func (c *Chores) tellOf(ctx context.Context, run *ledger.Run) error {
	if len(c.Notify.Channels()) == 0 || run.Successor != "" || run.State == record.RunCancelled {
		return nil
	}
	about := notify.Message{Event: notify.EventAttention, Period: run.Period.String(), Run: run.ID, Code: run.Code}
	theRun := "the run for " + about.Period
	if run.Period == record.NoPeriod {
		theRun = "the " + c.Engine.Ledger.Return + " run"
	}
	// Only a whole run shows that something has been put right.
	whole := len(run.SIDs) == 0
	stops := ledger.News{Topic: "stops " + about.Period, Whole: whole}
	if run.State == record.RunPaused || run.State == record.RunFailed {
		headline := "has failed"
		if about.Event = notify.EventFailed; run.State == record.RunPaused {
			about.Event, headline = notify.EventPaused, "is paused"
		}
		stops.Items = []string{string(run.Code)}
		stops.Compose = func(func(string) bool) *notify.Message {
			return c.message(about, fmt.Sprintf("%s %s (%s)", theRun, headline, run.Code), "Nothing more is sent until the cause is put right.")
		}
		return c.tell(ctx, stops)
	}
	if err := c.tell(ctx, stops); err != nil {
		return err
	}

	needs, err := c.needsOf(ctx, run)
	if err != nil {
		return err
	}
	news := ledger.News{Topic: "needs " + about.Period, Whole: whole && !run.NoCompare}
	for _, n := range needs {
		news.Items = append(news.Items, n.items...)
	}
	news.Compose = func(isNew func(string) bool) *notify.Message {
		about.Counts, about.New = notify.Counts{}, notify.Counts{}
		for _, n := range needs {
			if about.Counts[n.kind]++; slices.ContainsFunc(n.items, isNew) {
				about.New[n.kind]++
			}
		}
		return c.message(about, theRun+" needs a person", describe(about.Counts, about.New))
	}
	return c.tell(ctx, news)
}

// A need is one change or record that needs a person. Its items stay the same from night to night
// while its reasons do.
type need struct {
	kind  notify.Need
	items []string
}

func (c *Chores) needsOf(ctx context.Context, run *ledger.Run) (needs []need, err error) {
	item := func(kind notify.Need, ref record.Ref, field string, code record.Code) string {
		return record.Fingerprint(string(kind), string(ref.Entity), ref.SID, string(ref.Key), field, string(code))
	}
	changes, err := c.Engine.Ledger.Changes(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		switch change.State {
		case record.StateProposed:
			// One that expired and is proposed again has a new ID, which makes it a reminder.
			needs = append(needs, need{notify.Approvals, []string{change.ID}})
		case record.StateHeld:
			needs = append(needs, need{notify.Holds, []string{item(notify.Holds, change.Ref, string(change.Kind), change.Code)}})
		case record.StateRefused:
			// A create that the register stored but would not publish goes again as an amend, which is no news.
			refusal := need{notify.Refusals, []string{item(notify.Refusals, change.Ref, "", change.Code)}}
			for _, problem := range change.Problems {
				refusal.items = append(refusal.items, item(notify.Refusals, change.Ref, problem.Field, problem.Code))
			}
			needs = append(needs, refusal)
		default:
		}
	}
	subjects, _, err := c.Engine.Ledger.StoredPlan(ctx, run, false)
	for _, subject := range subjects {
		for _, r := range subject.Records {
			errs := need{kind: notify.Errors}
			for _, problem := range r.Problems {
				if problem.Severity == record.SeverityError {
					errs.items = append(errs.items, item(notify.Errors, r.Ref, problem.Field, problem.Code))
				}
			}
			if errs.items != nil {
				needs = append(needs, errs)
			}
		}
	}
	return needs, err
}

func describe(all, fresh notify.Counts) string {
	var lines []string
	for _, line := range []struct {
		kind         notify.Need
		thing, state string
	}{
		{notify.Approvals, "change", "waiting for approval"}, {notify.Errors, "record", "in error"},
		{notify.Refusals, "change", "refused"}, {notify.Holds, "change", "held"},
	} {
		if n := all[line.kind]; n > 0 {
			lines = append(lines, fmt.Sprintf("- %s %s (%d new)", report.Plural(n, line.thing), line.state, fresh[line.kind]))
		}
	}
	return strings.Join(lines, "\n")
}

const expiryAdvice = "Runs pause once it has expired. Put a new one in its place, and change token_expires in the settings."

// expiryWarnings are how many days before a token's expiry date people are told of it.
var expiryWarnings = []int{0, 1, 7, 30}

// ExpiryWarning says that the token is about to expire, or is empty if it is not.
func (c *Chores) ExpiryWarning() (warning string, days int) {
	expires := c.Engine.Return.Settings().TokenExpires
	i := slices.IndexFunc(expiryWarnings, func(days int) bool { return !time.Now().Before(expires.AddDate(0, 0, -days)) })
	if expires.IsZero() || i < 0 {
		return "", 0
	}
	return "the token's expiry date is " + expires.Format("2 January 2006"), expiryWarnings[i]
}

func (c *Chores) warnOfExpiry(ctx context.Context) error {
	warning, days := c.ExpiryWarning()
	if warning == "" {
		return nil
	}
	return c.tell(ctx, ledger.News{Topic: "token", Whole: true, Items: []string{fmt.Sprint(warning, days)}, Compose: func(func(string) bool) *notify.Message {
		return c.message(notify.Message{Event: notify.EventTokenExpiring}, warning, expiryAdvice)
	}})
}
