package register_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sandbox"
)

// writeKinds sets up each kind of write, and returns the step that makes it.
var writeKinds = map[string]func(w world) func() registertest.Outcome{
	"create a trainee": func(w world) func() registertest.Outcome { return w.Run },
	"create a trainee whose repeat Register would not notice": func(w world) func() registertest.Outcome {
		w.s1().Values["itt_start_date"], w.s1().Values["trainee_start_date"] = lastYear, day("09-01")
		return w.Run
	},
	"create a second placement at one school": func(w world) func() registertest.Outcome {
		w.Run()
		w.s1().Placements = append(w.s1().Placements, atSchool(0, day("05-04")))
		return w.Run
	},
	"create a degree": func(w world) func() registertest.Outcome {
		degree := w.s1().Degree
		w.s1().Degree, w.s1().Values["training_route"] = nil, "11"
		w.Run()
		w.s1().Degree = degree
		return w.Run
	},
	"amend a trainee": func(w world) func() registertest.Outcome {
		w.Run()
		w.s1().Values["email"] = "new@example.org"
		return w.Run
	},
	"amend a degree": func(w world) func() registertest.Outcome {
		w.Run()
		w.s1().Degree["grade"] = "01"
		return w.Run
	},
	"amend a placement": func(w world) func() registertest.Outcome {
		w.s1().Placements[0] = record.Values{"name": "No URN", "start_date": day("10-06")}
		w.Run()
		w.s1().Placements[0]["postcode"] = "AB1 2CD"
		return w.Run
	},
	"clear a field": func(w world) func() registertest.Outcome {
		w.Run()
		delete(w.s1().Values, "middle_names")
		run := w.Run()
		return func() registertest.Outcome { return w.Answer(run.ID, record.Approve, everything) }
	},
	"delete a placement": func(w world) func() registertest.Outcome {
		w.Run()
		w.dropLastPlacement()
		run := w.Run()
		return func() registertest.Outcome { return w.Answer(run.ID, record.Approve, everything) }
	},
}

func TestEveryWriteSurvivesEveryFault(t *testing.T) {
	t.Parallel()
	// The number is the writes that Register should see: one, unless the first was never applied.
	faults := map[sandbox.Fault]int{
		sandbox.FaultLostReply: 1, sandbox.FaultErrorAfter: 1, sandbox.FaultTruncated: 1, sandbox.FaultHTML: 1,
		sandbox.FaultLateWrite: 1, sandbox.FaultErrorBefore: 2,
	}
	for kind, prepare := range writeKinds {
		for fault, writes := range faults {
			t.Run(kind+"/"+string(fault), func(t *testing.T) {
				w := newWorld(t)
				write := prepare(w)
				// As late as a write may be: just inside the timeout and the settle time.
				w.Sandbox.SetFaults(sandbox.Faults{LateBy: w.Settings.Timeout + w.Settings.Settle})
				w.Sandbox.FailNext(fault)
				before := w.writes()
				run := write()
				unconfirmed := slices.ContainsFunc(run.Changes, func(c record.Change) bool { return c.State != record.StateConfirmed })
				if run.State != record.RunCompleted || len(run.Changes) == 0 || unconfirmed || w.writes()-before != writes {
					t.Errorf("run is %s after %d writes, want completed after %d: %+v", run.State, w.writes()-before, writes, run.Changes)
				}
				w.Advance(hour)
				w.inStep()
			})
		}
	}
}

func TestLostReplies(t *testing.T) {
	t.Parallel()
	t.Run("one list settles many creates", func(t *testing.T) {
		w := newWorld(t)
		for n := 2; n <= 30; n++ {
			w.Source = append(w.Source, postgraduate(n))
		}
		w.Sandbox.SetFaults(sandbox.Faults{LostReply: 1})
		if run := w.Run(); run.Reads != 6 || run.Writes != 30 {
			t.Errorf("%d reads and %d writes, want 6 (codes, four cycles, read-back) and 30", run.Reads, run.Writes)
		}
		w.inStep()
	})
	// abandon leaves a run's one write in doubt, as a worker killed at that moment would.
	abandon := func(w world, fault sandbox.Fault) {
		id := w.Start(record.Request{})
		_, err := w.Engine.Plan(w.t.Context(), id)
		w.Must(err)
		next, err := w.Engine.Next(w.t.Context(), id)
		w.Must(err)
		w.Sandbox.FailNext(fault)
		_, err = w.Engine.Submit(w.t.Context(), id, next.Batches[0])
		w.Must(err)
	}
	t.Run("the next run settles a create even if the source has changed its key fields", func(t *testing.T) {
		w := newWorld(t)
		abandon(w, sandbox.FaultLateWrite)
		w.s1().Values["last_name"], w.s1().Values["date_of_birth"], w.s1().Values["hesa_id"] = "Other", "1999-01-01", "1234567890123"
		w.run(1, amended)
		w.inStep()
	})
	t.Run("an edit made before the read-back is not overwritten", func(t *testing.T) {
		w := newWorld(t)
		abandon(w, sandbox.FaultLostReply)
		w.edit(record.Values{"last_name": "Married"})
		w.run(0, "amend student proposed adopted_differs")
	})
	t.Run("a delayed update cannot overwrite a newer one", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Values["email"] = "first@example.org"
		abandon(w, sandbox.FaultLateWrite)
		w.s1().Values["email"] = "second@example.org"
		w.run(1, amended)
		w.Advance(hour)
		w.inStep()
	})
	t.Run("a write that lands too late for any client is reported by the next run", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Placements = append(w.s1().Placements, atSchool(2, day("05-04")))
		w.Sandbox.SetFaults(sandbox.Faults{LateBy: hour})
		w.Sandbox.FailNext(sandbox.FaultLateWrite)
		w.run(2, "create placement confirmed")
		w.Advance(hour)
		w.warns("unlinked")
	})
	t.Run("a write that never takes effect is given up, and tried again next run", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Values["email"] = "new@example.org"
		w.Sandbox.SetFaults(sandbox.Faults{ErrorBefore: 1})
		w.run(12, "amend student refused no_answer")
		w.Sandbox.SetFaults(sandbox.Faults{})
		w.run(1, amended)
		w.inStep()
	})
}

func TestDuplicateReplies(t *testing.T) {
	t.Parallel()
	// planned stores a plan, so that the test can change Register before it is carried out.
	planned := func(w world) func() registertest.Outcome {
		id := w.Start(record.Request{})
		_, err := w.Engine.Plan(w.t.Context(), id)
		w.Must(err)
		return func() registertest.Outcome { return w.Drive(id) }
	}
	t.Run("a draft left by a crash is adopted from the 409, and reported", func(t *testing.T) {
		w := newWorld(t)
		w.Sandbox.FailNext(sandbox.FaultDraft)
		w.run(2, "create student confirmed adopted", "create degree confirmed adopted", "create placement confirmed adopted", "create placement confirmed adopted")
		w.CheckInStep()
		w.warns("draft")
	})
	t.Run("after a 409 only the children that Register lacks are sent", func(t *testing.T) {
		w := newWorld(t)
		send := planned(w)
		theirs := postgraduate(1)
		theirs.Placements = theirs.Placements[:1]
		w.byHand(theirs, nil)
		w.expect(send, 2, []string{"create student confirmed adopted", "create degree confirmed adopted", "create placement confirmed adopted", "create placement confirmed"})
		w.inStep()
	})
	t.Run("a run that has been away looks again, and needs no 409", func(t *testing.T) {
		w := newWorld(t)
		w.Source = append(w.Source, postgraduate(2))
		send := planned(w)
		w.byHand(postgraduate(1), record.Values{"training_route": "03"})
		w.byHand(postgraduate(2), record.Values{"training_route": "03", "provider_trainee_id": ""})
		w.Advance(hour)
		w.expect(send, 0, with(heldChildren, "create student held possible_match", "amend student proposed adopted_differs",
			"create student confirmed adopted", "create degree confirmed adopted", "create placement confirmed adopted", "create placement confirmed adopted"))
	})
	t.Run("a 409 for someone with other IDs is held", func(t *testing.T) {
		w := newWorld(t)
		send := planned(w)
		w.byHand(postgraduate(1), record.Values{"provider_trainee_id": "other", "hesa_id": ""})
		w.expect(send, 1, with(heldChildren, "create student held possible_match"))
	})
	t.Run("a draft with other IDs is held, and can be linked", func(t *testing.T) {
		w := newWorld(t)
		draft := postgraduate(1).Values
		delete(draft, "provider_trainee_id")
		delete(draft, "hesa_id")
		draft["trainee_start_date"] = draft["itt_start_date"]
		id, err := w.Sandbox.CreateTrainee(sandbox.NewTrainee{Values: draft, Draft: true})
		w.Must(err)
		w.run(1, with(heldChildren, "create student held possible_match")...)
		w.s1().Values["training_route"] = "03" // which Register's own check would now let through
		w.run(0, with(heldChildren, "create student held possible_match")...)
		w.s1().Values["training_route"] = "12"
		w.Must(w.link("S1", id))
		w.run(4, with(created[1:], amended)...)
		w.CheckInStep()
	})
	t.Run("a 409 for someone ruled out is a refusal", func(t *testing.T) {
		w := newWorld(t)
		w.byHand(postgraduate(1), record.Values{"provider_trainee_id": "other", "hesa_id": ""})
		w.Must(w.link("S1", ""))
		w.run(1, "create student refused duplicate", "create degree held with_parent", "create placement held with_parent", "create placement held with_parent")
	})
	t.Run("a duplicate degree is adopted, and its institution compared", func(t *testing.T) {
		w := newWorld(t)
		writeKinds["create a degree"](w)
		send := planned(w)
		theirs := w.s1().Degree.Clone()
		theirs["institution"] = "0002"
		_, err := w.Sandbox.AddDegree(w.Trainee(0).ID, theirs)
		w.Must(err)
		run := w.expect(send, 1, []string{"create degree confirmed adopted", "amend degree proposed adopted_differs"})
		w.approve(run, 1, "create degree confirmed adopted", "amend degree confirmed")
		w.inStep()
	})
	t.Run("a delete that finds the placement gone is done", func(t *testing.T) {
		w := loadedWorld(t)
		w.dropLastPlacement()
		run := w.run(0, obsolete)
		w.Must(w.Sandbox.RemovePlacement(w.Trainee(0).ID, w.Trainee(0).Placements[1].ID))
		w.approve(run, 1, deleted)
		w.inStep()
	})
}

func TestWhatConcernsNoTraineePausesTheRun(t *testing.T) {
	t.Parallel()
	for code, faults := range map[record.Code]sandbox.Faults{
		"unauthorized": {}, "forbidden": {Blocked: 1}, "unknown_api_version": {SwitchedOff: true},
	} {
		t.Run(string(code), func(t *testing.T) {
			w := loadedWorld(t)
			w.dropLastPlacement()
			run := w.run(0, obsolete)
			if w.Sandbox.SetFaults(faults); code == "unauthorized" {
				w.SetToken("expired")
			}
			run = w.Answer(run.ID, record.Approve, everything)
			if run.State != record.RunPaused || run.Code != code {
				t.Errorf("run is %s with code %s", run.State, run.Code)
			}
			w.checkChanges(run.Changes, "delete placement ready")

			w.Sandbox.SetFaults(sandbox.Faults{})
			w.SetToken(registertest.Token)
			w.Advance(time.Minute)
			_, err := w.Engine.Resume(t.Context(), run.ID)
			w.Must(err)
			w.checkChanges(w.Drive(run.ID).Changes, deleted)
			w.inStep()
		})
	}
}

func TestAnOutageOfWritesAlonePausesTheRunAndFailsNoRecord(t *testing.T) {
	t.Parallel()
	for name, faults := range map[string]sandbox.Faults{"500": {ErrorBefore: 1}, "429": {Throttle: 1}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.Source = append(w.Source, postgraduate(2))
			w.Sandbox.SetFaults(faults)
			run := w.Start(record.Request{})
			for range map[string]int{"500": 3, "429": 1}[name] {
				outcome := w.Drive(run)
				if outcome.State != record.RunPaused || outcome.Code != "outage" ||
					slices.ContainsFunc(outcome.Changes, func(c record.Change) bool { return c.State != record.StateReady }) {
					t.Fatalf("the run is %s (%s) with %+v", outcome.State, outcome.Code, outcome.Changes)
				}
				_, err := w.Engine.Resume(t.Context(), run)
				w.Must(err)
			}
			w.Sandbox.SetFaults(sandbox.Faults{})
			w.Drive(run)
			w.inStep()
		})
	}
}
