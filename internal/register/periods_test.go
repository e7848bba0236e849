package register_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
)

// worldOn has S1 in Register with a TRN, on a day of the period.
func worldOn(t *testing.T, monthDay string) world {
	t.Parallel()
	w := world{registertest.NewOn(t, 0, day(monthDay)), t}
	w.Source = []sample.Trainee{postgraduate(1)}
	w.Run()
	w.issueTRN()
	return w
}

func TestAPeriodTakesNobodyOverUntilItBegins(t *testing.T) {
	w := worldOn(t, "01-15")
	next := registertest.Period + 1
	w.runOnly(record.Request{Period: next}, 0) // the wrong period, on the same files

	w.TravelTo(day("07-31"))
	w.s1().Values["email"] = "july@example.org"
	w.s1().Award(day("06-30"))
	w.run(1, amended, "award student proposed outcome")

	w.TravelTo(next.String() + "-08-01")
	w.s1().Values["email"] = "august@example.org"
	w.run(0)
}

func TestAScheduledRunNoticesThatLastYearsSourceHasMovedOn(t *testing.T) {
	w := newWorld(t)
	w.Source = append(w.Source, postgraduate(2), postgraduate(3), postgraduate(4))
	current := record.Request{Period: registertest.Period + 1}
	w.Run()
	w.Drive(w.Start(current))
	check := func(when string, period record.Period, want record.Code) {
		t.Helper()
		w.Save()
		err := w.Engine.PreflightUnattended(t.Context(), period, 0)
		if stop, _ := errors.AsType[*engine.Stop](err); (err == nil) != (want == "") || err != nil && (stop == nil || stop.Code != want) {
			t.Errorf("%s: got %v, want the code %q", when, err, want)
		}
	}
	w.Source = w.Source[:2]
	check("with half of them left", registertest.Period, "")
	w.Source = append(w.Source[:1], postgraduate(5), postgraduate(6), postgraduate(7))
	check("with the new intake in their place", registertest.Period, engine.CodeSourceMovedOn)
	check("for the current period, whose deletes are flagged instead", current.Period, "")
	w.Run()
	check("after a run by hand", registertest.Period, "")
}

func TestNoSignOffIsReadyBeforeTheDayThatItCountsOnIsOver(t *testing.T) {
	w := worldOn(t, "09-20")
	check := func(date, topic, verdict string) {
		t.Helper()
		w.TravelTo(date)
		if d := w.Report(registertest.Period, topic); !strings.HasPrefix(d.Verdict, verdict) || d.Ready != (verdict == "Ready") {
			t.Errorf("on %s the %s has ready %t, and says %q; want %q", date, topic, d.Ready, d.Verdict, verdict)
		}
	}
	check(day("10-08"), "census", "Too early") // the earliest that census day can be
	check(day("10-15"), "census", "Ready")
	check(day("01-15"), "performance", "Too early")
	w.TravelTo(day("07-10"))
	w.s1().Award(day("06-30"))
	w.Answer(w.Run().ID, record.Approve, everything)
	check(day("07-31"), "performance", "Too early")
	check((registertest.Period+1).String()+"-08-01", "performance", "Ready")
}

func TestASignOffSaysWhatRegisterRefused(t *testing.T) {
	w := trainingWorld(t)
	check := func(want ...string) {
		t.Helper()
		checkColumns(t, w.Report(registertest.Period, "census").Section("unsent"), []string{"sid", "code"}, want...)
	}
	newcomer := postgraduate(2)
	w.Source = append(w.Source, newcomer)
	w.s1().Values["training_partner_urn"], newcomer.Values["training_partner_urn"] = "123456", "123456"
	check("S1 ready", "S2 ready")
	w.Run()
	check("S1 refused_by_register", "S2 refused_by_register")
	w.s1().Values["training_partner_urn"] = "123457"
	check("S1 ready", "S2 refused_by_register")
}
