package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/workflows"
)

// takePatience is how long to wait for a run to take an answer. One that is sending takes it later.
const takePatience = 20 * time.Second

// Ticket names a proposal as a person was shown it. A proposal's ID changes with its content, but
// a later run may flag it under the same ID.
func Ticket(offer *ledger.Offer) string {
	return offer.ID + "-" + record.Fingerprint(offer.Content, string(offer.Tray), fmt.Sprint(offer.Flags))[:8]
}

// Offers returns the proposals that are still just as their tickets showed them.
func (a *App) Offers(ctx context.Context, tickets []string) ([]ledger.Offer, error) {
	ids := make([]string, len(tickets))
	for i, ticket := range tickets {
		ids[i], _, _ = strings.Cut(ticket, "-")
	}
	offers, err := a.Engine.Ledger.OffersNamed(ctx, ids)
	return slices.DeleteFunc(offers, func(o ledger.Offer) bool { return !slices.Contains(tickets, Ticket(&o)) }), err
}

// Decided is what came of answering some proposals.
type Decided struct {
	// Covered counts those that the answer reached, and Pending those whose run has yet to take it.
	Covered, Pending int
}

// AnswerOffers approves or rejects exactly these proposals, each through its own run.
func (a *App) AnswerOffers(ctx context.Context, offers []ledger.Offer, verdict record.Verdict, by string) (decided Decided, err error) {
	byRun := map[string][]string{}
	for _, offer := range offers {
		byRun[offer.Run] = append(byRun[offer.Run], offer.ID)
	}
	for run, ids := range byRun {
		answered, err := a.Answer(ctx, run, verdict, record.Selection{Changes: ids}, by)
		if err != nil {
			return decided, err
		}
		if answered.ID == "" {
			continue
		}
		answer, err := a.awaitTaken(ctx, answered)
		if err != nil {
			return decided, err
		}
		if decided.Covered += len(answer.Covered); !answer.Taken {
			decided.Pending += len(answer.Selection.Changes)
		}
	}
	return decided, nil
}

func (a *App) awaitTaken(ctx context.Context, answered Answered) (ledger.Answer, error) {
	for deadline := time.Now().Add(takePatience); ; time.Sleep(pollInterval) {
		answers, err := a.Engine.Ledger.Answers(ctx, answered.Run)
		if err != nil {
			return ledger.Answer{}, err
		}
		answer := answers[slices.IndexFunc(answers, func(recorded ledger.Answer) bool { return recorded.ID == answered.ID })]
		if answer.Taken || time.Now().After(deadline) {
			return answer, nil
		}
	}
}

// AnswerSignal does what an approve or reject signal with that payload would, under a person's name.
func (a *App) AnswerSignal(ctx context.Context, run string, verdict record.Verdict, payload []byte, by string) error {
	selection, ok := workflows.SelectionOf(payload)
	if !ok {
		return engine.RequestErrorf(`the payload must be empty, or like {"changes": ["ID"], "kinds": ["delete"], "force": false}`)
	}
	answered, err := a.Answer(ctx, run, verdict, selection, by)
	if err == nil && answered.ID == "" {
		return engine.RequestErrorf("nothing that this covers is waiting; a flagged proposal must be named or forced")
	}
	return err
}
