package console

import (
	"net/http"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/app"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

const offersPerPage = 50

var pastTense = map[record.Verdict]string{record.Approve: "Approved", record.Reject: "Rejected"}

// A trayView is one form of the review page.
type trayView struct {
	Tray          ledger.Tray
	Title, Advice string
	// Tone sets it apart.
	Tone   string
	Offers []offerView
	Pager  *pager
}

type offerView struct {
	changeView
	Ticket  string
	Person  person
	Period  record.Period
	Expires time.Time
	// Label tells it from the others, for people who cannot see its row.
	Label string
}

var trays = []trayView{
	{Tray: ledger.TrayRoutine, Title: "Proposed changes"},
	{Tray: ledger.TrayFlagged, Title: "Flagged", Tone: "warn",
		Advice: "These look like the result of an incomplete export. Check the source first. You will be asked to confirm an approval."},
	{Tray: ledger.TrayIrreversible, Title: "Cannot be undone", Tone: "bad",
		Advice: "Lodge cannot reverse these once they are sent. You will be asked to confirm an approval."},
	{Tray: ledger.TrayRejected, Title: "Rejected",
		Advice: "These are not proposed again unless their data changes. You can still approve them."},
}

type reviewPage struct {
	Trays   []trayView
	Waiting int
	// Planning is set if a run has yet to say what it proposes.
	Planning bool
	// SeveralPeriods is set if each proposal must say which it is for.
	SeveralPeriods bool
}

func (c *console) review(r *http.Request) (page, error) {
	ctx := r.Context()
	unfinished, err := c.ledger.Runs(ctx, 0)
	if err != nil {
		return page{}, err
	}
	data := reviewPage{Planning: slices.ContainsFunc(unfinished, func(run ledger.Run) bool { return !run.Planned })}
	counts, err := c.ledger.Trays(ctx)
	if err != nil {
		return page{}, err
	}
	totals := map[ledger.Tray]int{}
	for _, count := range counts {
		totals[count.Tray] += count.Count
		data.SeveralPeriods = data.SeveralPeriods || count.Period != counts[0].Period
	}
	for _, tray := range trays {
		total := totals[tray.Tray]
		if total == 0 {
			continue
		}
		if tray.Tray != ledger.TrayRejected {
			data.Waiting += total
		}
		tray.Pager = newPager(r, string(tray.Tray), offersPerPage, tray.Title)
		offers, err := c.ledger.Offers(ctx, tray.Tray, tray.Pager.within(total))
		if err != nil {
			return page{}, err
		}
		if tray.Offers, err = c.describeOffers(r, offers); err != nil {
			return page{}, err
		}
		data.Trays = append(data.Trays, tray)
	}
	return page{template: "review", title: "Review", section: "/review", data: data}, nil
}

func (c *console) describeOffers(r *http.Request, offers []ledger.Offer) ([]offerView, error) {
	d, err := c.describerOf(r.Context(), 0, sidsOf(offers, func(o ledger.Offer) string { return o.SID }))
	if err != nil {
		return nil, err
	}
	views := make([]offerView, len(offers))
	for i := range offers {
		offer := &offers[i]
		d.period = offer.Period
		view := offerView{changeView: d.change(offer.Change.Change), Ticket: app.Ticket(offer), Person: d.person(offer.SID), Period: offer.Period, Expires: offer.Expires}
		if view.Label = view.Person.Name + ": " + view.Action; view.Title != "" {
			view.Label += " " + view.Title
		}
		views[i] = view
	}
	return views, nil
}

// ticketsOf reads a review form. A row's own button covers that row alone, whatever is ticked.
func ticketsOf(r *http.Request) (record.Verdict, []string) {
	for verdict := range pastTense {
		if ticket := r.PostFormValue(string(verdict)); ticket != "" {
			return verdict, []string{ticket}
		}
	}
	return record.Verdict(r.PostFormValue("verdict")), slices.Compact(slices.Sorted(slices.Values(r.PostForm["ticket"])))
}

type confirmPage struct {
	Offers []offerView
	// Irreversible is set if any is. Unticked is set if the box was needed, and left empty.
	Irreversible, Unticked bool
}

func (c *console) answer(r *http.Request) (outcome, error) {
	verdict, tickets := ticketsOf(r)
	if pastTense[verdict] == "" || len(tickets) == 0 {
		return outcome{}, engine.RequestErrorf("select at least one change first")
	}
	offers, err := c.app.Offers(r.Context(), tickets)
	if err != nil {
		return outcome{}, err
	}
	irreversible := slices.ContainsFunc(offers, func(o ledger.Offer) bool { return o.Kind.Irreversible() })
	flagged := slices.ContainsFunc(offers, func(o ledger.Offer) bool { return len(o.Flags) > 0 })
	if verdict == record.Approve && (irreversible || flagged) && r.PostFormValue("confirmed") != "yes" {
		data := confirmPage{Irreversible: irreversible, Unticked: r.PostForm.Has("asked")}
		data.Offers, err = c.describeOffers(r, offers)
		return outcome{page: &page{template: "confirm", title: "Confirm your approval", section: "/review", data: data}}, err
	}

	decided, err := c.app.AnswerOffers(r.Context(), offers, verdict, by(r))
	if err != nil {
		return outcome{}, err
	}
	reached := decided.Covered + decided.Pending
	notice := pastTense[verdict] + " " + plural(reached, "change", "changes") + "."
	if decided.Pending > 0 {
		notice += " The run is busy, so this page may be a moment in showing it."
	}
	switch missed := len(tickets) - reached; {
	case reached == 0:
		return outcome{}, engine.RequestErrorf("nothing was decided: what you chose has changed, or been answered, since the page was shown")
	case missed > 0:
		notice += " " + plural(missed, "other was", "others were") + " left, having changed or been answered since the page was shown."
	}
	return outcome{path: "/review", notice: notice}, nil
}
