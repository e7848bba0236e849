package sandbox_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/register/sandbox"
)

const (
	award      = "/update-qts-or-eyts-status"
	needsTRN   = "state must be selected as trn_received"
	cannotWait = "state is invalid must be one of [submitted_for_trn, trn_received]"
)

var (
	deferral      = object{"defer_date": "2026-10-01"}
	standardsMet  = object{"qts_standards_met_date": "2026-10-14"}
	twoPlacements = object{"placements_attributes": []object{{"urn": knownURN}, {"urn": knownURN}}}
)

func withdrawal(changes ...object) object {
	return with(object{
		"withdrawal_date": "2026-09-01", "trigger": "provider", "future_interest": "unknown", "reasons": []string{"record_added_in_error"},
	}, changes...)
}

func TestTRNArrivesInTheBackground(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.TRNAfter = time.Minute })
	waiting, _ := r.create()
	deferred, _ := r.create(object{"last_name": "Deferred"})
	r.post(deferred+"/defer", deferral).is(200)
	withdrawn, _ := r.create(object{"last_name": "Withdrawn"})
	r.post(withdrawn+"/withdraw", withdrawal()).is(200)
	r.wait(59 * time.Second)
	r.get(waiting).has("", object{"trn": nil})

	r.wait(time.Hour)
	for path, state := range map[string]string{waiting: "trn_received", deferred: "deferred", withdrawn: "withdrawn"} {
		trn := r.get(path).has("", object{"state": state, "updated_at": "2026-10-14T09:31:12.345Z"}).text("trn")
		if !regexp.MustCompile(`^\d{7}$`).MatchString(trn) {
			t.Errorf("trn = %q, want seven digits", trn)
		}
	}
}

func TestTRNIsNeverInTheCreate(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.TRNAfter = 0 })
	r.post("/trainees", postgraduate()).has("data", object{"trn": nil, "state": "submitted_for_trn"})
	same(t, r.Trainees()[0].State, sandbox.StateTRNReceived)
}

func TestEarlyDeferralIsUndone(t *testing.T) {
	t.Parallel()
	r := start(t, func(o *sandbox.Options) { o.TRNRequestAfter = 5 * time.Second })
	path, _ := r.create()
	r.post(path+"/defer", deferral).is(200).has("data", object{"state": "deferred"})
	r.wait(5 * time.Second)
	r.get(path).has("", object{"state": "submitted_for_trn", "defer_date": "2026-10-01"})
}

func TestDefer(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, _ := r.create()
	r.post(path+"/defer", object{"defer_reason": strings.Repeat("a", 501)}).
		unprocessable("defer_date can't be blank", "defer_reason is too long (maximum is 500 characters)")
	r.post(path+"/defer", object{"defer_date": "1999-01-01T10:00:00Z", "defer_reason": "Illness"}).is(200).
		has("data", object{"state": "deferred", "defer_date": "1999-01-01", "defer_reason": "Illness"})
	r.post(path+"/defer", object{"defer_date": "soon"}).unprocessable("defer_date is invalid")
	r.post(path+"/defer", deferral).unprocessable(cannotWait)
	r.put(path, object{"sex": "11"}).is(200)
	r.post(path+"/withdraw", withdrawal()).is(200)
	r.post(path+"/defer", deferral).unprocessable(cannotWait)
}

func TestWithdraw(t *testing.T) {
	t.Parallel()
	r := start(t)
	path, id := r.create()
	r.post(path+"/withdraw", withdrawal(object{"withdraw_date": "2026-09-01"})).crashed()
	must(t, r.SetNotStarted(id, true))
	r.post(path+"/withdraw", withdrawal()).locked()
	must(t, r.SetNotStarted(id, false))

	reasons := []string{"safeguarding_concerns", "trainee_chose_to_withdraw_another_reason"}
	r.post(path+"/withdraw", object{
		"withdrawal_date": "2030-01-01", "trigger": "trainee", "future_interest": "no", "reasons": reasons,
		"another_reason": "Moved", "safeguarding_concern_reasons": "Noted",
	}).is(200).has("data", object{
		"state": "withdrawn", "withdrawal_date": "2030-01-01", "withdrawal_trigger": "trainee", "withdrawal_future_interest": "no",
		"withdrawal_reasons": reasons, "withdrawal_another_reason": "Moved", "withdrawal_safeguarding_concern_reasons": "Noted",
	})
	r.post(path+"/withdraw", withdrawal()).locked()

	future, _ := r.create(object{"last_name": "Future", "itt_start_date": "2026-10-15"})
	r.post(future+"/withdraw", withdrawal(object{"trigger": "bad"})).locked()
}

func TestRefusedWithdrawals(t *testing.T) {
	t.Parallel()
	const (
		noReasons   = "reasons Choose one or more reasons why the trainee withdrew from the course"
		wrongReason = "reasons entered not valid for selected trigger eg unacceptable_behaviour for a trainee trigger"
	)
	each(t, map[string]validationCase{
		"no date":                    refuses(object{"withdrawal_date": omit}, "withdrawal_date Choose a withdrawal date"),
		"unreadable date":            refuses(object{"withdrawal_date": "1/9/26"}, "withdrawal_date Choose a valid withdrawal date"),
		"before the course":          refuses(object{"withdrawal_date": "2026-08-31"}, "withdrawal_date must be after itt_start_date"),
		"bad interest":               refuses(object{"future_interest": "maybe"}, "future_interest is not included in the list"),
		"no reasons":                 refuses(object{"reasons": []string{}}, noReasons),
		"reasons not an array":       refuses(object{"reasons": "record_added_in_error"}, noReasons),
		"the other trigger's reason": refuses(object{"trigger": "trainee"}, wrongReason),
		"a bad trigger is a trainee": refuses(object{"trigger": "x"}, "trigger is not included in the list", wrongReason),
		"details missing": refuses(object{"reasons": []string{"had_to_withdraw_trainee_another_reason", "safeguarding_concerns"}},
			"another_reason Enter another reason", "safeguarding_concern_reasons Enter the concerns"),
	}, func(_ *testing.T, r *register, c validationCase) {
		path, _ := r.create()
		r.post(path+"/withdraw", withdrawal(c.change)).unprocessable(c.errors...)
	})
}

func TestAward(t *testing.T) {
	t.Parallel()
	for _, route := range []string{award, "/recommend-for-qts"} {
		r := start(t, func(o *sandbox.Options) { o.TRNAfter, o.AwardAfter = 0, time.Minute })
		path, _ := r.create(twoPlacements)
		r.post(path+route, standardsMet).is(202).has("data", object{
			"state": "recommended_for_award", "outcome_date": "2026-10-14", "recommended_for_award_at": "2026-10-14T09:30:12Z", "awarded_at": nil,
		})
		r.post(path+route, standardsMet).unprocessable(needsTRN)
		r.wait(time.Minute)
		r.get(path).has("", object{"state": "awarded", "awarded_at": "2026-10-14T00:00:00.000Z"})
	}
}

func TestRefusedAwards(t *testing.T) {
	t.Parallel()
	r := start(t)
	ready, _ := r.create(twoPlacements)
	for date, want := range map[string]string{
		"":           "can't be blank. Enter a date the trainee met the QTS or EYTS requirements.",
		"soon":       "is invalid",
		"2026-10-15": "must not be in the future",
		"2026-08-31": "must be after itt_start_date",
	} {
		r.post(ready+award, object{"qts_standards_met_date": date}).unprocessable("qts_standards_met_date "+want, needsTRN)
	}

	bare, _ := r.create(object{"last_name": "Bare"})
	r.delete(bare + "/degrees/" + r.get(bare).text("degrees.0.degree_id")).is(200)
	r.post(bare+award, standardsMet).unprocessable(needsTRN, "degree_id must be completed before qts_standards_met_date",
		"placements must be at least 2 for the provider_led_postgrad training route")

	iqts, _ := r.create(object{"training_route": "15", "iqts_country": "FR", "fund_code": "2"})
	r.post(iqts+award, standardsMet).unprocessable(needsTRN, "placements must be at least 1 for the iqts training route")
	assessed, _ := r.create(object{"training_route": "16", "fund_code": "2"})
	r.post(assessed+award, standardsMet).unprocessable(needsTRN)
}
