package register_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sandbox"
)

func (w world) look() {
	w.t.Helper()
	w.Save()
	w.Must(w.Engine.Look(w.t.Context(), record.Request{Period: registertest.Period}))
}

// finds checks S1's condition and findings, as the console would show them.
func (w world) finds(condition record.Condition, want ...string) []record.Finding {
	w.t.Helper()
	findings, _, err := w.Engine.Ledger.Findings(w.t.Context(), ledger.FindingQuery{Period: registertest.Period, SID: "S1"}, ledger.Window{})
	w.Must(err)
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprint(f.Kind, " ", f.Code))
	}
	found, err := w.Engine.Ledger.Condition(w.t.Context(), registertest.Period, "S1")
	if w.Must(err); found != condition || !slices.Equal(got, want) {
		w.t.Fatalf("S1 is %s with %q, want %s with %q", found, got, condition, want)
	}
	return findings
}

func TestAnUnchangedNightRewritesNoStanding(t *testing.T) {
	w := loadedWorld(t)
	w.Source = append(w.Source, postgraduate(2))
	w.Source[1].Values["email"] = "nowhere"
	w.edit(record.Values{"email": "staff@example.org"})
	w.look()
	versions := func() (all []string) {
		w.Must(w.Pool.QueryRow(t.Context(), `
			SELECT array_agg(xmin::text) FROM (SELECT xmin FROM lodge.standings WHERE sid = 'S1' UNION ALL SELECT xmin FROM lodge.findings WHERE sid = 'S1') AS rows`).Scan(&all))
		return all
	}
	before := versions()
	// Its line in the file changes too.
	slices.Reverse(w.Source)
	w.Run()
	if diff := cmp.Diff(before, versions()); diff != "" || len(before) != 2 {
		t.Errorf("rows %v were rewritten: %s", before, diff)
	}

	w.Source = w.Source[1:]
	w.resolve(record.Ours)
	w.Run()
	w.Run()
	standings, err := w.Engine.Ledger.Standings(t.Context(), "S1")
	if w.Must(err); standings[0].Seen != nil {
		t.Errorf("a trainee in step has a copy of their values: %+v", standings[0].Seen)
	}
	if gone, _ := w.Engine.Ledger.Standings(t.Context(), "S2"); len(gone) > 0 {
		t.Errorf("a trainee who was never sent, and has left, is still held: %+v", gone)
	}
}

func TestAConditionFollowsPreviewsRunsAndAnswers(t *testing.T) {
	w := newWorld(t)
	w.look()
	w.finds(record.Waiting)
	w.Run()
	w.finds(record.InStep)

	w.s1().Values["employing_school_urn"] = "123456"
	w.Run()
	w.finds(record.InError, "refusal refused_by_register")
	w.look()
	w.finds(record.InError, "refusal refused_by_register")
	delete(w.s1().Values, "employing_school_urn")
	w.look()
	w.finds(record.InStep)

	w.s1().Placements = w.s1().Placements[:1]
	waiting := w.Run()
	w.look()
	w.finds(record.Waiting)
	w.Answer(waiting.ID, record.Approve, everything)
	w.finds(record.InStep)

	w.Start(record.Request{})
	if err := w.Engine.Look(t.Context(), record.Request{Period: registertest.Period}); !errors.Is(err, ledger.ErrOvertaken) {
		t.Errorf("a preview beside a running run gives %v", err)
	}
}

func TestASettlementAppliesOnlyToTheDifferenceShown(t *testing.T) {
	w := loadedWorld(t)
	settle := func(shown record.Finding, side record.Side) error {
		w.Save()
		_, err := w.Engine.Resolve(t.Context(), registertest.Period, "S1", record.Resolution{Side: side, Seal: shown.Seal}, "test")
		return err
	}
	w.edit(record.Values{"email": "staff@example.org", "middle_names": "Edited"})
	w.s1().Values["email"] = "registry@example.org"
	w.look()
	both := []string{"difference conflict", "difference drift"}
	for _, change := range []func(){
		func() { w.edit(record.Values{"email": "later@example.org"}) }, func() { w.s1().Values["email"] = "other@example.org" },
	} {
		shown := w.finds(record.Waiting, both...)[0]
		if change(); !errors.Is(settle(shown, record.Ours), engine.ErrChanged) {
			t.Fatal("a conflict was settled on values that were not shown")
		}
	}
	w.Must(settle(w.finds(record.Waiting, both...)[0], record.Ours))
	w.finds(record.Waiting, "difference drift")
	w.run(1, amended)
	w.holds(record.Values{"email": "other@example.org", "middle_names": "Edited"})
	w.Must(settle(w.finds(record.InStep, "difference drift")[0], record.Theirs))

	// A hold is a difference with no fields of its own.
	w.Must(w.Sandbox.RemovePlacement(w.Trainee(0).ID, w.Trainee(0).Placements[0].ID))
	w.look()
	shown := w.finds(record.Waiting, "difference gone")[0]
	if w.s1().Placements[0]["postcode"] = "ZZ1 1ZZ"; !errors.Is(settle(shown, record.Ours), engine.ErrChanged) {
		t.Error("a hold was settled on values that were not shown")
	}
}

func TestALinkAppliesOnlyToTheMatchShown(t *testing.T) {
	w := newWorld(t)
	link := func(shown record.Finding, id string) error {
		return w.Engine.LinkShown(t.Context(), registertest.Period, "S1", shown.Seal, id, "test")
	}
	first := w.byHand(*w.s1(), record.Values{"date_of_birth": "1980-01-01"})
	w.look()
	shown := w.finds(record.Waiting, "match possible_match")[0]
	stranger, err := w.Sandbox.CreateTrainee(sandbox.NewTrainee{Values: postgraduate(2).Values})
	if w.Must(err); !errors.As(link(shown, stranger), new(engine.RequestError)) {
		t.Fatal("a trainee who was not shown was linked")
	}

	w.byHand(*w.s1(), record.Values{"date_of_birth": "1981-01-01"})
	if !errors.Is(link(shown, ""), engine.ErrChanged) {
		t.Fatal("a lookalike who was not shown was ruled out")
	}
	shown = w.finds(record.Waiting, "match possible_match")[0]
	if w.Must(w.Sandbox.EditTrainee(first, record.Values{"last_name": "Other"})); len(shown.Candidates) != 2 || !errors.Is(link(shown, first), engine.ErrChanged) {
		t.Fatal("a trainee who had changed was linked")
	}
	w.Must(link(w.finds(record.Waiting, "match possible_match")[0], first))
	w.finds(record.Waiting)
	if links, err := w.Engine.Ledger.Links(t.Context(), nil); err != nil || links[first] != "S1" || len(links) != 1 {
		t.Errorf("the links are %v, %v", links, err)
	}
}

func TestSearchForgivesCaseAccentsAndPunctuation(t *testing.T) {
	w := newWorld(t)
	w.s1().Values["first_names"], w.s1().Values["last_name"] = "Michał Seán", "O'Neil-Smith"
	w.Source = append(w.Source, postgraduate(2))
	w.Run()
	trn, err := w.Sandbox.IssueTRN(w.Trainee(0).ID)
	w.Must(err)
	w.look()
	w.Run()
	for text, want := range map[string]int{"michal SEAN": 1, "o’neil": 1, "smith jo": 1, " s1 ": 1, trn: 1, w.Trainee(0).ID: 1, "%": 0, "_": 0, "smith person2": 0} {
		found, total, err := w.Engine.Ledger.Find(t.Context(), ledger.Query{Text: text, Facts: w.Engine.Wording().SearchFacts, AllPeriods: true}, ledger.Window{Limit: 5})
		if w.Must(err); total != want || want == 1 && found[0].SID != "S1" {
			t.Errorf("%q finds %+v", text, found)
		}
	}
}
