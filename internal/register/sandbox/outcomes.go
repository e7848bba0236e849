package sandbox

import (
	"net/http"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

func (t *trainee) enter(state string, now time.Time) { t.state, t.updated = state, now }

// storeOutcome copies a value of a request to the key that echoes it.
func (t *trainee) storeOutcome(key string, value param) {
	if value.null {
		delete(t.outcome, key)
	} else {
		t.outcome[key] = value.text
	}
}

// optional reads a missing key as null.
func (p params) optional(key string) param {
	if value, ok := p[key]; ok {
		return value
	}
	return param{null: true}
}

func (t *trainee) storeDate(key, text string) {
	date, _ := rules.ParseDate(text)
	t.outcome[key] = date.Format(time.DateOnly)
}

func (s *Server) submitForTRN(t *trainee, now time.Time) {
	t.enter(StateSubmitted, now)
	t.submitted = now
	request := func(at time.Time) {
		// The request submits the trainee again, and so undoes an early deferral.
		if t.state == StateDeferred && t.trn == "" {
			t.enter(StateSubmitted, at)
			t.submitted = at
		}
		s.timeline.after(at, s.opts.TRNAfter, func(at time.Time) { s.receiveTRN(t, at) })
	}
	if s.opts.TRNRequestAfter == 0 {
		request(now)
	} else {
		s.timeline.after(now, s.opts.TRNRequestAfter, request)
	}
}

// receiveTRN leaves a deferred or withdrawn trainee in that state.
func (s *Server) receiveTRN(t *trainee, now time.Time) {
	if t.trn == "" {
		t.trn, t.updated = s.store.newTRN(), now
	}
	if t.state == StateSubmitted {
		t.enter(StateTRNReceived, now)
	}
}

var isDeferralKey = oneOf("defer_date", "defer_reason")

func deferTrainee(s *Server, c *call, t *trainee) reply {
	sent := c.data.scalars(isDeferralKey)
	if violations := s.checker(c.now).Deferral(sent.values()); len(violations) > 0 {
		return unprocessable(messagesOf(violations)...)
	}
	if t.state != StateSubmitted && t.state != StateTRNReceived {
		return unprocessable("state is invalid must be one of [submitted_for_trn, trn_received]")
	}
	t.storeDate("defer_date", sent["defer_date"].text)
	t.storeOutcome("defer_reason", sent.optional("defer_reason"))
	t.enter(StateDeferred, c.now)
	return dataReply(http.StatusOK, t, writeTrainee)
}

var (
	withdrawalDetails = []string{"trigger", "future_interest", "another_reason", "safeguarding_concern_reasons"}
	isWithdrawalKey   = oneOf(append([]string{"withdrawal_date", "withdraw_date"}, withdrawalDetails...)...)
)

func withdrawTrainee(s *Server, c *call, t *trainee) reply {
	if t.locked() || t.state == StateDraft || t.notStarted || t.courseStart.After(c.now) {
		return wrongState()
	}
	sent, reasons := c.data.scalars(isWithdrawalKey), c.data.texts("reasons")
	if len(sent) == 0 && !c.data.hasArray("reasons") {
		return missingData()
	}
	// Register still lets this retired key in, and then has nowhere to put it.
	if sent.has("withdraw_date") {
		return crashed()
	}
	if violations := s.checker(c.now).Withdrawal(sent.values(), reasons, t.fields); len(violations) > 0 {
		return unprocessable(messagesOf(violations)...)
	}
	t.storeWithdrawal(sent, reasons)
	// The withdrawal and the change of state are separate commits.
	if c.crashesAt(FaultHalfWithdrawal) {
		return crashed()
	}
	t.enter(StateWithdrawn, c.now)
	return dataReply(http.StatusOK, t, writeTrainee)
}

func (t *trainee) storeWithdrawal(sent params, reasons []string) {
	t.storeDate("withdrawal_date", sent["withdrawal_date"].text)
	for _, key := range withdrawalDetails {
		t.storeOutcome("withdrawal_"+key, sent.optional(key))
	}
	t.withdrawalReasons = nil
	for _, reason := range reasons {
		if !slices.Contains(t.withdrawalReasons, reason) {
			t.withdrawalReasons = append(t.withdrawalReasons, reason)
		}
	}
}

var isAwardKey = oneOf("qts_standards_met_date")

func recommendTrainee(s *Server, c *call, t *trainee) reply {
	sent := c.data.scalars(isAwardKey).values()
	messages := messagesOf(s.checker(c.now).Award(sent, t.fields, len(t.degrees), len(t.placements)))
	if t.state != StateTRNReceived {
		messages = append(messages, "state must be selected as trn_received")
	}
	if len(messages) > 0 {
		return unprocessable(messages...)
	}
	s.recommend(t, sent["qts_standards_met_date"], c.now)
	return dataReply(http.StatusAccepted, t, writeTrainee)
}

func (s *Server) recommend(t *trainee, metOn string, now time.Time) {
	t.storeDate("outcome_date", metOn)
	t.recommended = now
	t.enter(StateRecommended, now)
	s.timeline.after(now, s.opts.AwardAfter, t.confirmAward)
}

func (t *trainee) confirmAward(now time.Time) {
	if t.state == StateRecommended {
		t.awarded, _ = rules.ParseDate(t.outcome["outcome_date"])
		t.enter(StateAwarded, now)
	}
}
