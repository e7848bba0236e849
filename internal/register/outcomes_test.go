package register_test

import (
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/extract"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

var outcomes = map[record.Kind]func(sample.Trainee, string){
	record.KindDefer: sample.Trainee.Defer, record.KindWithdraw: sample.Trainee.Withdraw, record.KindAward: sample.Trainee.Award,
}

// trainingWorld has S1 in Register, with a TRN.
func trainingWorld(t *testing.T) world {
	w := loadedWorld(t)
	w.issueTRN()
	return w
}

func (w world) issueTRN() {
	_, err := w.Sandbox.IssueTRN(w.Trainee(0).ID)
	w.Must(err)
}

func (w world) setState(state string) { w.Must(w.Sandbox.SetState(w.Trainee(0).ID, state)) }

// sendOutcome takes an outcome all the way into Register.
func (w world) sendOutcome(kind record.Kind) {
	w.t.Helper()
	outcomes[kind](*w.s1(), day("03-02"))
	w.approve(w.run(0, string(kind)+" student proposed outcome"), 1, string(kind)+" student confirmed")
}

func (w world) answer(run registertest.Outcome, verdict record.Verdict, selection record.Selection, writes int, changes ...string) {
	w.t.Helper()
	w.expect(func() registertest.Outcome { return w.Answer(run.ID, verdict, selection) }, writes, changes)
}

func kinds(of ...record.Kind) record.Selection { return record.Selection{Kinds: of} }

func TestAnOutcomeNeedsAnApprovalThatNamesIt(t *testing.T) {
	t.Parallel()
	for kind, give := range outcomes {
		for _, by := range []string{"kind", "ID"} {
			t.Run(string(kind)+" by "+by, func(t *testing.T) {
				w := trainingWorld(t)
				give(*w.s1(), day("03-02"))
				proposed := string(kind) + " student proposed outcome"
				w.run(0, proposed)
				run := w.run(0, proposed)
				others := record.Selection{Force: true}
				for _, other := range record.ProposableKinds {
					if other != kind {
						others.Kinds = append(others.Kinds, other)
					}
				}
				for _, vague := range []record.Selection{{}, {Force: true}, others} {
					w.answer(run, record.Approve, vague, 0, proposed)
				}
				naming := map[string]record.Selection{"kind": kinds(kind), "ID": {Changes: []string{run.Changes[0].ID}}}[by]
				w.answer(run, record.Approve, naming, 1, string(kind)+" student confirmed")
				w.inStep()
			})
		}
	}
}

func TestALostReplyToAnOutcomeEndsConfirmedOnce(t *testing.T) {
	t.Parallel()
	for kind, give := range outcomes {
		// The number is the writes that Register should see: one, unless the first did not take effect.
		faults := map[sandbox.Fault]int{
			sandbox.FaultLostReply: 1, sandbox.FaultErrorAfter: 1, sandbox.FaultTruncated: 1, sandbox.FaultHTML: 1,
			sandbox.FaultLateWrite: 1, sandbox.FaultErrorBefore: 2,
		}
		if kind == record.KindWithdraw {
			faults[sandbox.FaultHalfWithdrawal] = 2
		}
		for fault, writes := range faults {
			t.Run(string(kind)+"/"+string(fault), func(t *testing.T) {
				w := trainingWorld(t)
				give(*w.s1(), day("03-02"))
				run := w.Run()
				w.Sandbox.SetFaults(sandbox.Faults{LateBy: w.Settings.Timeout + w.Settings.Settle})
				w.Sandbox.FailNext(fault)
				w.approve(run, writes, string(kind)+" student confirmed")
				w.Advance(hour)
				w.inStep()
				if got := w.story(); strings.Count(got, "submitted "+string(kind)) != 1 {
					t.Errorf("want one version for it, got:\n%s", got)
				}
			})
		}
	}
}

func TestOutcomesGoLast(t *testing.T) {
	t.Parallel()
	t.Run("ready changes go first, and do not wait", func(t *testing.T) {
		w := trainingWorld(t)
		w.s1().Values["email"] = "new@example.org"
		w.s1().Withdraw(day("03-02"))
		w.approve(w.run(1, "amend student confirmed", "withdraw student proposed outcome"), 1, "amend student confirmed", "withdraw student confirmed")
		w.inStep()
	})
	t.Run("it is proposed once a delete is approved, and that approval does not cover it", func(t *testing.T) {
		w := trainingWorld(t)
		w.dropLastPlacement()
		w.s1().Withdraw(day("01-12"))
		run := w.run(0, "delete placement proposed obsolete", "withdraw student held unsent_changes")
		w.approve(run, 1, "delete placement confirmed", "withdraw student proposed outcome")
		w.approve(run, 1, "delete placement confirmed", "withdraw student confirmed")
		w.inStep()
	})
	t.Run("it is proposed once a delete is rejected, in later runs too", func(t *testing.T) {
		w := trainingWorld(t)
		w.dropLastPlacement()
		w.s1().Withdraw(day("01-12"))
		w.answer(w.Run(), record.Reject, record.Selection{}, 0, "delete placement rejected obsolete", "withdraw student proposed outcome")
		run := w.run(0, "delete placement rejected obsolete", "withdraw student proposed outcome")
		w.approve(run, 1, "delete placement rejected obsolete", "withdraw student confirmed")
	})
	t.Run("a refused change holds it", func(t *testing.T) {
		w := trainingWorld(t)
		w.s1().Values["training_partner_urn"] = "123456"
		w.s1().Award(day("06-30"))
		run := w.run(1, "amend student refused refused_by_register", "award student held unsent_changes")
		w.approve(run, 0, "amend student refused refused_by_register", "award student held unsent_changes")
	})
	t.Run("a conflict that arises after approval holds it", func(t *testing.T) {
		w := trainingWorld(t)
		w.s1().Award(day("06-30"))
		run := w.Run()
		w.Must(w.Sandbox.RemovePlacement(w.Trainee(0).ID, w.Trainee(0).Placements[0].ID))
		w.Advance(hour)
		w.approve(run, 0, "create placement held gone", "award student held unsent_changes")
	})
	t.Run("a row in error holds it", func(t *testing.T) {
		w := trainingWorld(t)
		w.s1().Degree["grade"] = "nonsense"
		w.s1().Withdraw(day("03-02"))
		w.run(0, "withdraw student held unsent_changes")
	})
	t.Run("a new trainee is created and then proposed", func(t *testing.T) {
		w := newWorld(t)
		w.s1().Placements = nil
		w.s1().Withdraw(day("03-02"))
		w.checkChanges(w.Plan().Changes, "create student ready", "create degree ready", "withdraw student held with_student")
		run := w.run(1, "create student confirmed", "create degree confirmed", "withdraw student proposed outcome")
		w.approve(run, 1, "create student confirmed", "create degree confirmed", "withdraw student confirmed")
		w.inStep()
	})
}

func TestAnApprovedOutcomeIsCheckedAgainstTheSource(t *testing.T) {
	t.Parallel()
	for name, alter := range map[string]func(w world){
		"its date is removed":  func(w world) { delete(w.s1().Values, "defer_date") },
		"its date changes":     func(w world) { w.s1().Defer(day("03-03")) },
		"its reason is broken": func(w world) { w.s1().Values["defer_reason"] = "two\nlines" },
		"the trainee is back":  func(w world) { w.s1().Values["reinstate_date"] = day("04-01") },
		"an email changes":     func(w world) { w.s1().Values["email"] = "new@example.org" },
		"a placement goes":     func(w world) { w.dropLastPlacement() },
	} {
		t.Run(name, func(t *testing.T) {
			w := trainingWorld(t)
			w.s1().Values["defer_date"] = day("03-02")
			run := w.Run()
			alter(w)
			w.approve(run, 0, "defer student stale source_changed")
		})
	}
}

func TestOutcomesThatMustWait(t *testing.T) {
	t.Parallel()
	t.Run("a deferral and an award need the TRN", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Defer(day("03-02"))
		w.run(0, "defer student held awaiting_trn")
		w.s1().Award(day("06-30"))
		w.run(0, "award student held awaiting_trn")
		w.issueTRN()
		w.run(0, "award student proposed outcome")
	})
	t.Run("an award needs its placements", func(t *testing.T) {
		w := newWorld(t)
		second := w.dropLastPlacement()
		w.Run()
		w.issueTRN()
		w.s1().Award(day("06-30"))
		w.run(0, "award student held too_few_placements")
		w.s1().Placements = append(w.s1().Placements, second)
		w.run(1, "create placement confirmed", "award student proposed outcome")
	})
	t.Run("a trainee whom staff marked as not started is refused once", func(t *testing.T) {
		w := trainingWorld(t)
		w.Must(w.Sandbox.SetNotStarted(w.Trainee(0).ID, true))
		w.s1().Withdraw(day("03-02"))
		w.approve(w.Run(), 1, "withdraw student refused refused_by_register")
	})
}

func TestAnInvalidOutcomeIsHeldAndStopsNothingElse(t *testing.T) {
	w := trainingWorld(t)
	w.s1().Values["email"] = "new@example.org"
	w.s1().Values["withdrawal_date"] = "31/02/2026"
	w.run(1, "amend student confirmed", "withdraw student held outcome_invalid")
	for _, c := range []struct {
		values record.Values
		warns  []string
	}{
		{record.Values{"trigger": "", "future_interest": "perhaps"}, []string{"required trigger", "unknown_code future_interest"}},
		{record.Values{"reasons": "record_added_in_error"}, []string{"unknown_code reasons"}},
		{record.Values{"reasons": "trainee_chose_to_withdraw_another_reason"}, []string{"required another_reason"}},
		{record.Values{"withdrawal_date": day("08-01")}, []string{"date_before_start withdrawal_date"}},
		{record.Values{"qts_standards_met_date": "2099-01-01"}, []string{"two_outcomes withdrawal_date", "date_in_future qts_standards_met_date"}},
	} {
		w.s1().Withdraw(day("03-02"))
		for field, value := range c.values {
			w.s1().Values.Set(field, value)
		}
		w.warns(c.warns...)
		w.checkChanges(w.Plan().Changes, "withdraw student held outcome_invalid")
	}

	// Companions mean nothing without their date.
	delete(w.s1().Values, "withdrawal_date")
	delete(w.s1().Values, "qts_standards_met_date")
	w.warns("outcome_without_date")
	delete(w.s1().Values, "reasons")
	w.inStep()

	w.s1().Values["withdrawal_date"], w.s1().Values["trigger"] = day("03-02"), "Trainee"
	w.s1().Values["reasons"] = "Trainee workload issues, DID_NOT_MAKE_PROGRESS; trainee_workload_issues"
	w.approve(w.Run(), 1, "withdraw student confirmed")
	if got := strings.Join(w.Trainee(0).WithdrawalReasons, " "); got != "did_not_make_progress trainee_workload_issues" {
		t.Errorf("Register has the reasons %q", got)
	}
}

func TestOutcomesThatRegisterAlreadyHas(t *testing.T) {
	t.Parallel()
	t.Run("only the date need be right", func(t *testing.T) {
		w := trainingWorld(t)
		w.setState(sandbox.StateWithdrawn)
		w.s1().Values["withdrawal_date"] = w.Trainee(0).Outcome["withdrawal_date"]
		w.run(0, "withdraw student confirmed already_in_register")
		w.run(0)
		w.warns()
	})
	t.Run("staff get there between the read and the write", func(t *testing.T) {
		w := trainingWorld(t)
		w.s1().Defer(day("03-02"))
		w.s1().Values["email"] = "new@example.org" // its reply is a fresh read
		run := w.Run()
		w.setState(sandbox.StateDeferred)
		if run = w.Answer(run.ID, record.Approve, everything); run.Changes[1].Code != "outcome_differs" || w.Trainee(0).Outcome["defer_date"] == day("03-02") {
			t.Errorf("got %+v, want it held and Register's deferral kept", run.Changes[1])
		}
	})
	t.Run("a deferral that staff have ended is not sent again", func(t *testing.T) {
		w := trainingWorld(t)
		w.sendOutcome(record.KindDefer)
		w.setState(sandbox.StateReinstated)
		w.run(0)
		w.sendOutcome(record.KindAward)
	})
	t.Run("a deferred trainee can be withdrawn", func(t *testing.T) {
		w := trainingWorld(t)
		w.sendOutcome(record.KindDefer)
		w.sendOutcome(record.KindWithdraw)
		w.inStep()
	})
}

func TestWebsiteTasksLastUntilRegisterShowsThemDone(t *testing.T) {
	t.Parallel()
	reinstate := func(w world) { w.setState(sandbox.StateReinstated) }
	for name, c := range map[string]struct {
		sent  record.Kind
		alter func(record.Values)
		code  string
		do    func(w world)
	}{
		"a deferral's date is emptied": {record.KindDefer, func(v record.Values) { delete(v, "defer_date") }, "reinstate", reinstate},
		"a return date is given":       {record.KindDefer, func(v record.Values) { v["reinstate_date"] = day("05-01") }, "reinstate", reinstate},
		"a deferred trainee qualifies": {record.KindDefer, func(v record.Values) { v["qts_standards_met_date"] = day("06-30") }, "reinstate", reinstate},
		"an award is taken back":       {record.KindAward, func(v record.Values) { delete(v, "qts_standards_met_date") }, "undo_outcome", reinstate},
		"a withdrawal's date changes":  {record.KindWithdraw, func(v record.Values) { v["withdrawal_date"] = day("03-03") }, "outcome_differs", reinstate},
		"a locked trainee changes": {record.KindAward, func(v record.Values) { v["email"] = "new@example.org" }, "locked",
			func(w world) { w.edit(record.Values{"email": "new@example.org"}) }},
	} {
		t.Run(name, func(t *testing.T) {
			w := trainingWorld(t)
			w.sendOutcome(c.sent)
			c.alter(w.s1().Values)
			before := w.writes()
			w.Run()
			checkColumns(t, w.Report(registertest.Period, "website").Section("tasks"), []string{"sid", "code"}, "S1 "+c.code)
			c.do(w)
			if website := w.Report(registertest.Period, "website"); !website.Ready {
				t.Errorf("still to do: %q", website.Sections[0].Rows)
			}
			w.Run()
			for _, change := range w.Plan().Changes {
				if change.State != record.StateProposed {
					t.Errorf("still planned: %+v", change)
				}
			}
			if w.writes() != before {
				t.Errorf("%d writes, want none", w.writes()-before)
			}
		})
	}
	t.Run("or a person says to leave one", func(t *testing.T) {
		w := trainingWorld(t)
		w.sendOutcome(record.KindAward)
		w.s1().Award(day("06-30"))
		w.run(0, "award student held outcome_differs")
		w.resolve(record.Theirs)
		w.run(0)
	})
}

func TestOutcomesAreMapped(t *testing.T) {
	w := trainingWorld(t)
	w.Settings.Source.Mappings.Trainees = extract.Mapping{
		Columns:  []extract.Setting{{Key: "withdrawal_date", Value: "reinstate_date"}},
		Ignore:   []string{"reinstate_date"},
		Defaults: []extract.Setting{{Key: "trigger", Value: "trainee"}, {Key: "future_interest", Value: "unknown"}},
		Codes:    []extract.Codes{{Setting: extract.Setting{Key: "reasons"}, Entries: []extract.Setting{{Key: "WORK", Value: "trainee_workload_issues"}}}},
	}
	w.Restart()
	w.run(0)
	w.s1().Values["reinstate_date"], w.s1().Values["reasons"] = day("03-02"), "ILL"
	w.run(0, "withdraw student held outcome_invalid")
	w.s1().Values["reasons"] = "work"
	w.approve(w.Run(), 1, "withdraw student confirmed")
	if held := w.Trainee(0); held.Outcome["withdrawal_date"] != day("03-02") || held.WithdrawalReasons[0] != "trainee_workload_issues" {
		t.Errorf("Register has %v for %v", held.Outcome, held.WithdrawalReasons)
	}
}
