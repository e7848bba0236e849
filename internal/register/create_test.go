package register_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

var (
	heldChildren = []string{"create degree held with_student", "create placement held with_student", "create placement held with_student"}
	adopted      = []string{"adopt student confirmed adopted", "adopt degree confirmed adopted", "adopt placement confirmed adopted", "adopt placement confirmed adopted"}
)

func with(list []string, more ...string) []string { return slices.Concat(list, more) }

func TestCreate(t *testing.T) {
	t.Parallel()
	t.Run("a trainee, degree and placements cost one write, and a rerun none", func(t *testing.T) {
		w := loadedWorld(t)
		w.run(0)
		w.inStep()
	})
	t.Run("a varied cohort shows no drift afterwards", func(t *testing.T) {
		w := newWorld(t)
		w.Source = sample.Generate(7, 450, registertest.Period, schools)
		if run := w.Run(); run.Writes != 450 {
			t.Errorf("%d writes, want 450", run.Writes)
		}
		w.inStep()
	})
	t.Run("values that Register rewrites are not sent again", func(t *testing.T) {
		w := newWorld(t)
		s := w.s1()
		s.Values["ethnicity"], s.Values["nationality"], s.Values["employing_school_urn"] = "998", "JE", "900000"
		s.Values["training_partner_urn"], s.Degree["grade"] = sandbox.BuiltinPartners()[0].URN, "09"
		s.Placements[0]["name"], s.Placements[0]["postcode"] = "Our name for it", "AB1 2CD"
		w.run(1, created...)
		s.Values["email"] = "new@example.org"
		w.run(1, "amend student confirmed")
		w.inStep()
	})
	t.Run("a postcode or name that nesting loses follows in an update", func(t *testing.T) {
		w := newWorld(t)
		w.s1().Placements = []record.Values{
			{"name": "No URN", "postcode": "AB1 2CD", "start_date": day("10-06")},
			{"urn": "900020", "name": "Placeholder A", "start_date": day("11-03")},
			{"urn": "900020", "name": "Placeholder B", "postcode": "AB1 3EF", "start_date": day("12-01")},
			{"urn": "999001", "start_date": day("02-02")},
		}
		w.run(4, with(created, "create placement confirmed", "create placement confirmed",
			"amend placement confirmed", "amend placement confirmed", "amend placement confirmed")...)
		w.inStep()
	})
	t.Run("a new student in Error is held with their children, and others go", func(t *testing.T) {
		w := newWorld(t)
		w.Source = append(w.Source, postgraduate(2))
		w.s1().Values["sex"] = "3"
		w.run(1, slices.Concat(created, heldChildren, []string{"create student held student_error"})...)
		w.s1().Values["sex"] = "11"
		w.run(1, created...)
		w.inStep()
	})
	t.Run("a new postgraduate waits for a valid degree", func(t *testing.T) {
		w := newWorld(t)
		degree := w.s1().Degree
		w.s1().Degree = nil
		w.run(0, with(heldChildren[1:], "create student held degree_required")...)
		w.s1().Degree, degree["grade"] = degree, "77"
		w.run(0, with(heldChildren[1:], "create student held degree_error")...)
		degree["grade"] = "01"
		w.run(1, created...)
		w.inStep()
	})
	t.Run("a refusal is kept against its field, stops nobody else, and is tried again", func(t *testing.T) {
		w := newWorld(t)
		w.Source = append(w.Source, postgraduate(2))
		w.s1().Values["employing_school_urn"] = "123456"
		refused := []string{"create student refused refused_by_register",
			"create degree held with_parent", "create placement held with_parent", "create placement held with_parent"}
		run := w.run(2, with(created, refused...)...)
		if problems := run.Changes[0].Problems; len(problems) != 1 || problems[0].Field != "employing_school_urn" {
			t.Errorf("problems are %+v, want one for employing_school_urn", problems)
		}
		w.run(1, refused...)
		w.s1().Values["employing_school_urn"] = schools[5].URN
		w.run(1, created...)
		w.inStep()
	})
	t.Run("without compare a linked record is updated, never created again", func(t *testing.T) {
		w := loadedWorld(t)
		run := w.runOnly(record.Request{NoCompare: true}, 4,
			"amend student confirmed", "amend degree confirmed", "amend placement confirmed", "amend placement confirmed")
		if got := run.Counts["placement"][record.StatusNew]; got != 2 {
			t.Errorf("%d placements are New, want 2", got)
		}
		w.inStep()
	})
}

func TestAdoption(t *testing.T) {
	t.Parallel()
	for name, without := range map[string]record.Values{
		"by provider ID": {"hesa_id": ""}, "by HESA ID": {"provider_trainee_id": ""},
	} {
		t.Run(name+", sending what Register lacks", func(t *testing.T) {
			w := newWorld(t)
			w.byHand(*w.s1(), without)
			w.run(1, with(adopted, "amend student confirmed")...)
			w.inStep()
		})
	}
	t.Run("by TRN", func(t *testing.T) {
		w := newWorld(t)
		trn, err := w.Sandbox.IssueTRN(w.byHand(*w.s1(), record.Values{"hesa_id": "", "provider_trainee_id": ""}))
		w.Must(err)
		w.s1().Values["trn"] = trn
		w.run(1, with(adopted, "amend student confirmed")...)
		w.inStep()
	})
	t.Run("a differing field is proposed in every run, and updates carry Register's meanwhile", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(*w.s1(), record.Values{"email": "theirs@example.org"})
		first := w.run(0, with(adopted, "amend student proposed adopted_differs")...)
		w.s1().Values["middle_names"] = "Sam"
		second := w.run(1, "amend student confirmed", "amend student proposed adopted_differs")
		w.holds(record.Values{"email": "theirs@example.org", "middle_names": "Sam"})
		proposal := func(run registertest.Outcome) string {
			return run.Changes[slices.IndexFunc(run.Changes, func(c record.Change) bool { return c.State == record.StateProposed })].ID
		}
		if proposal(first) != proposal(second) {
			t.Error("the proposal did not keep its ID")
		}
		w.approve(second, 1, "amend student confirmed", "amend student confirmed")
		w.inStep()
	})
	t.Run("placements at one school are adopted by count", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(*w.s1(), nil)
		w.s1().Placements = append(w.s1().Placements, atSchool(0, day("04-20")))
		w.run(1, with(adopted, "create placement confirmed")...)
		w.inStep()
	})
	t.Run("a sole degree is adopted even if it differs", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(*w.s1(), nil)
		w.s1().Degree["graduation_year"] = "2020"
		run := w.run(0, with(adopted, "amend degree proposed adopted_differs")...)
		w.approve(run, 1, with(adopted, "amend degree confirmed")...)
		w.inStep()
	})
	t.Run("a degree of the other kind is not replaced unasked", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(*w.s1(), nil)
		w.s1().Degree = record.Values{"subject": "100425", "graduation_year": "2019", "grade": "02", "non_uk_degree": "083", "country": "FR"}
		run := w.run(0, with(adopted, "amend degree proposed adopted_differs")...)
		w.approve(run, 1, with(adopted, "amend degree confirmed")...)
		w.inStep()
	})
	t.Run("a value that only Register had is not overwritten when the source gains one", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(*w.s1(), record.Values{"ni_number": "QQ123456C"})
		w.run(0, adopted...)
		w.s1().Values["ni_number"] = "QQ654321C"
		w.run(0, "amend student proposed adopted_differs")
	})
	t.Run("a lost ledger is rebuilt with no write", func(t *testing.T) {
		w := loadedWorld(t)
		w.LoseLedger()
		w.run(0, adopted...)
		w.inStep()
	})
	t.Run("what was never linked is reported and left alone", func(t *testing.T) {
		w := loadedWorld(t)
		w.byHand(postgraduate(2), nil)
		_, err := w.Sandbox.AddPlacement(w.Trainee(0).ID, record.Values{"urn": schools[9].URN})
		w.Must(err)
		w.run(0)
		w.warns("unlinked", "unlinked")
	})
}

func TestPossibleMatch(t *testing.T) {
	t.Parallel()
	held := with(heldChildren, "create student held possible_match")
	for name, shared := range map[string][]string{
		"a HESA ID but not the birth date": {"hesa_id"},
		"a provider ID alone":              {"provider_trainee_id"},
		"surname and birth date":           {"last_name", "date_of_birth"},
		"surname and email":                {"last_name", "email"},
		"birth date and email":             {"date_of_birth", "email"},
	} {
		t.Run("is held for sharing "+name, func(t *testing.T) {
			w := newWorld(t)
			same := record.Values{"training_route": "03"} // so that Register's own check would not notice
			for _, field := range shared {
				same[field] = strings.ToUpper(w.s1().Values[field])
			}
			w.byHand(postgraduate(2), same)
			w.run(0, held...)
			w.Must(w.link("S1", ""))
			w.run(1, created...)
			w.run(0)
		})
	}
	t.Run("is adopted once linked by a person", func(t *testing.T) {
		w := newWorld(t)
		id := w.byHand(*w.s1(), record.Values{"provider_trainee_id": "", "hesa_id": ""})
		w.run(0, held...)
		w.Must(w.link("S1", id))
		w.run(1, "amend student confirmed")
		w.inStep()
	})
	t.Run("two that could each be adopted are held", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(*w.s1(), nil)
		w.byHand(*w.s1(), nil)
		w.run(0, held...)
	})
	t.Run("two new students who are alike are both held, until each is declared new", func(t *testing.T) {
		w := newWorld(t)
		w.Source = append(w.Source, postgraduate(2))
		twin := w.Source[1].Values
		twin["first_names"], twin["last_name"], twin["date_of_birth"] = "Twin", "Person1", w.s1().Values["date_of_birth"]
		w.run(0, with(held, held...)...)
		w.Must(w.link("S1", ""))
		w.Must(w.link("S2", ""))
		w.runOnly(record.Request{SIDs: []string{"S1"}}, 1, created...)
		w.run(1, created...)
		w.inStep()
	})
	t.Run("a changed SID is held against the linked trainee, who links to one SID only", func(t *testing.T) {
		w := loadedWorld(t)
		id := w.Trainee(0).ID
		w.s1().SID, w.s1().Values["provider_trainee_id"] = "S9", "S9"
		gone := "delete placement proposed obsolete !student_absent"
		w.run(0, with(held, gone, gone)...)
		if err := w.link("S9", id); err == nil || !strings.Contains(err.Error(), "only one SID") {
			t.Fatalf("linking a second SID gave %v", err)
		}
		_, err := w.Engine.Unlink(t.Context(), "S1", "test")
		w.Must(err)
		w.Must(w.link("S9", id))
		w.approve(w.run(0, "amend student proposed adopted_differs"), 1, "amend student confirmed")
		w.inStep()
	})
	t.Run("an unlinked student is not adopted again unasked", func(t *testing.T) {
		w := loadedWorld(t)
		_, err := w.Engine.Unlink(t.Context(), "S1", "test")
		w.Must(err)
		w.run(0, held...)
	})
	t.Run("a link to a trainee that Register lacks is refused", func(t *testing.T) {
		w := newWorld(t)
		if err := w.link("S1", "nobody"); err == nil {
			t.Error("the link was accepted")
		}
		w.run(1, created...)
	})
}

func TestFirstUse(t *testing.T) {
	t.Parallel()
	proposed := with(heldChildren, "create student proposed first_use")
	t.Run("creates are proposed once if Register holds strangers", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(postgraduate(50), nil)
		run := w.run(0, proposed...)
		w.checkChanges(w.Answer(run.ID, record.Approve, record.Selection{}).Changes, proposed...)
		w.approve(run, 1, created...)
		w.Source = append(w.Source, postgraduate(2))
		w.run(1, created...)
	})
	t.Run("approving one create does not let the others through", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(postgraduate(50), nil)
		w.Source = append(w.Source, postgraduate(2))
		run := w.run(0, with(proposed, proposed...)...)
		w.Answer(run.ID, record.Approve, record.Selection{Changes: []string{run.Changes[0].ID}})
		w.Advance(15 * 24 * hour)
		w.run(0, proposed...)
	})
}

func TestSomeoneInANearbyStartCycleIsNotCreatedAgain(t *testing.T) {
	w := loadedWorld(t)
	w.byHand(postgraduate(2), nil) // a stranger, who is no concern of next year's run
	w.LoseLedger()
	next := registertest.Period + 1
	w.s1().Values["itt_start_date"], w.s1().Values["itt_end_date"] = next.Start().AddDate(0, 1, 0).Format(time.DateOnly), next.End().Format(time.DateOnly)
	w.s1().Placements = nil
	run := w.runOnly(record.Request{Period: next}, 0, "create student held possible_match", "create degree held with_student")
	if _, notices, err := w.Engine.Ledger.StoredPlan(t.Context(), run.Run, false); err != nil || len(notices) != 1 {
		t.Errorf("the notices are %v, want one, of the lookalike: %v", notices, err)
	}
}

func TestALinkBeforeTheFirstRunBelongsToTheRegisterItWasMadeWith(t *testing.T) {
	w := newWorld(t)
	_, err := w.Pool.Exec(t.Context(), `UPDATE lodge.scopes SET host = '127.0.0.1:8600'`) // as left by a first look at a sandbox
	w.Must(err)
	w.Must(w.link("S1", w.byHand(*w.s1(), nil)))
	w.Restart()
	w.Run()
	w.inStep()
}
