package register_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
)

const (
	obsolete = "delete placement proposed obsolete"
	deleted  = "delete placement confirmed"
	rekeyed  = "rekey placement confirmed rekeyed"
)

var lastYear = (registertest.Period - 1).End().Format(time.DateOnly)

func (w world) dropLastPlacement() record.Values {
	placements := w.s1().Placements
	w.s1().Placements = slices.Clone(placements[:len(placements)-1])
	return placements[len(placements)-1]
}

func TestDelete(t *testing.T) {
	t.Parallel()
	t.Run("waits for approval, and a placement that comes back is New", func(t *testing.T) {
		w := loadedWorld(t)
		oldID, placement := w.Trainee(0).Placements[1].ID, w.dropLastPlacement()
		w.approve(w.run(0, obsolete), 1, deleted)
		w.inStep()
		w.s1().Placements = append(w.s1().Placements, placement)
		if run := w.run(1, "create placement confirmed"); run.Counts["placement"][record.StatusNew] != 1 || run.Changes[0].RemoteID == oldID {
			t.Errorf("counts are %v and the ID %s, want one New with a new ID", run.Counts, run.Changes[0].RemoteID)
		}
		w.inStep()
		w.dropLastPlacement()
		w.run(0, obsolete)
	})
	t.Run("is flagged, and needs a new approval, if staff have moved the placement", func(t *testing.T) {
		w := loadedWorld(t)
		w.dropLastPlacement()
		run, held := w.run(0, obsolete), w.Trainee(0)
		w.Must(w.Sandbox.EditPlacement(held.ID, held.Placements[1].ID, record.Values{"urn": schools[5].URN}))
		w.Advance(hour)
		w.approve(run, 0, "delete placement stale stale")
		if run = w.run(0, obsolete+" !edited_in_register"); !strings.Contains(run.Changes[0].Message, schools[5].Name) {
			t.Errorf("the proposal does not name Register's school: %s", run.Changes[0].Message)
		}
		w.s1().Placements = append(w.s1().Placements, atSchool(5, day("02-02")))
		w.run(0, "rekey placement confirmed rekeyed", "amend placement confirmed already_in_register")
		w.inStep()
	})
	t.Run("once rejected, is not paired with a new placement even without compare", func(t *testing.T) {
		w := loadedWorld(t)
		w.dropLastPlacement()
		w.reject(w.run(0, obsolete))
		w.s1().Placements = append(w.s1().Placements, atSchool(1, day("05-04")))
		w.Drive(w.Start(record.Request{NoCompare: true}))
		if held := w.Trainee(0).Placements; len(held) != 3 {
			t.Errorf("Register has %d placements, want 3", len(held))
		}
	})
	t.Run("spares a placement from an earlier period", func(t *testing.T) {
		w := newWorld(t)
		w.s1().Placements[1]["start_date"] = lastYear
		w.run(1, created...)
		w.dropLastPlacement()
		w.run(0)
	})
	t.Run("with --sid, spares other students' placements", func(t *testing.T) {
		w := loadedWorld(t)
		w.Source = append(w.Source, postgraduate(2))
		w.dropLastPlacement()
		w.runOnly(record.Request{SIDs: []string{"S2"}}, 1, created...)
	})
	t.Run("is flagged if the student has left the source", func(t *testing.T) {
		w := loadedWorld(t)
		w.Source[0] = postgraduate(2)
		flagged := with(created, obsolete+" !student_absent", obsolete+" !student_absent")
		run := w.run(1, flagged...)
		w.checkChanges(w.Answer(run.ID, record.Approve, record.Selection{}).Changes, flagged...)
	})
	t.Run("is flagged if the student has a placement row in Error", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Placements[1]["start_date"] = "next Monday"
		w.run(0, obsolete+" !placement_error")
	})
	for name, c := range map[string]struct {
		students, deletes int
		flag              string
	}{
		"is flagged at ten that are over a tenth": {12, 10, " !mass_delete"},
		"is not flagged at nine":                  {12, 9, ""},
		"is not flagged at exactly a tenth":       {50, 10, ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for n := 2; n <= c.students; n++ {
				w.Source = append(w.Source, postgraduate(n))
			}
			w.Run()
			for i := range c.deletes {
				w.Source[i].Placements = w.Source[i].Placements[:1]
			}
			w.run(0, slices.Repeat([]string{obsolete + c.flag}, c.deletes)...)
		})
	}
	t.Run("costs no request if staff got there first", func(t *testing.T) {
		w := loadedWorld(t)
		w.dropLastPlacement()
		w.Must(w.Sandbox.RemovePlacement(w.Trainee(0).ID, w.Trainee(0).Placements[1].ID))
		w.run(0, deleted+" already_in_register")
		w.inStep()
	})
	t.Run("once rejected is not proposed again, but can be approved by name", func(t *testing.T) {
		w := loadedWorld(t)
		w.dropLastPlacement()
		w.reject(w.run(0, obsolete))
		run := w.run(0, "delete placement rejected obsolete")
		w.approve(run, 0, "delete placement rejected obsolete")
		w.checkChanges(w.Answer(run.ID, record.Approve, record.Selection{Changes: []string{run.Changes[0].ID}}).Changes, deleted)
		w.inStep()
	})
	for name, c := range map[string]struct {
		arrival record.Values
		writes  int
		want    string
	}{
		"is dropped if the placement is back by then":      {atSchool(1, day("02-02")), 0, "delete placement stale source_changed"},
		"is dropped if it is back with another date":       {atSchool(1, day("02-09")), 0, "delete placement stale source_changed"},
		"goes if only another school has been added since": {atSchool(5, day("02-02")), 1, deleted},
	} {
		t.Run("once approved "+name, func(t *testing.T) {
			w := loadedWorld(t)
			w.dropLastPlacement()
			run := w.run(0, obsolete)
			w.s1().Placements = append(w.s1().Placements, c.arrival)
			w.approve(run, c.writes, c.want)
		})
	}
	t.Run("an old run's approval does not undo what a newer run sent", func(t *testing.T) {
		w := loadedWorld(t)
		w.dropLastPlacement()
		run := w.run(0, obsolete)
		w.s1().Values["email"] = "new@example.org"
		w.runOnly(record.Request{SIDs: []string{"S1"}}, 1, amended, obsolete)
		w.approve(run, 1, deleted)
		w.inStep()
	})
	t.Run("is stale if another run has changed the placement", func(t *testing.T) {
		w := loadedWorld(t)
		placement := w.dropLastPlacement()
		run := w.run(0, obsolete)
		placement["postcode"] = "AB1 2CD"
		w.s1().Placements = append(w.s1().Placements, placement)
		w.runOnly(record.Request{SIDs: []string{"S1"}}, 1, "amend placement confirmed")
		w.dropLastPlacement()
		w.approve(run, 0, "delete placement stale stale")
	})
}

func TestRekey(t *testing.T) {
	t.Parallel()
	unknown := func(urn, name string) record.Values {
		values := record.Values{"start_date": day("02-02")}
		values.Set("urn", urn)
		values.Set("name", name)
		return values
	}
	for name, c := range map[string]struct {
		before, after record.Values
		amends        int
	}{
		"a corrected date":                        {atSchool(1, day("02-02")), atSchool(1, day("02-09")), 0},
		"a corrected name at a known school":      {unknown(schools[1].URN, "Old"), unknown(schools[1].URN, "New"), 0},
		"a corrected name at an unknown school":   {unknown("999001", "Old"), unknown("999001", "New"), 1},
		"a name for what had only a URN":          {unknown("999001", ""), unknown("999001", "New"), 1},
		"a name that is no longer given":          {unknown("999001", "Old"), unknown("999001", ""), 0},
		"a URN for a school that had only a name": {unknown("", schools[1].Name), unknown(schools[1].URN, schools[1].Name), 1},
	} {
		t.Run(name+" keeps its Register ID", func(t *testing.T) {
			w := newWorld(t)
			w.s1().Placements[1] = c.before
			w.run(1, created...)
			id := w.Trainee(0).Placements[1].ID
			w.s1().Placements[1] = c.after
			w.run(c.amends, with(slices.Repeat([]string{"amend placement confirmed"}, c.amends), rekeyed)...)
			if got := w.Trainee(0).Placements[1].ID; got != id {
				t.Errorf("the ID went from %s to %s", id, got)
			}
			w.inStep()
		})
	}
	t.Run("two schools with one name are not the same school", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Placements[1]["urn"] = schools[2].URN
		w.run(1, "create placement confirmed", obsolete)
	})
	t.Run("one whose delete was rejected never pairs", func(t *testing.T) {
		w := loadedWorld(t)
		w.dropLastPlacement()
		w.reject(w.run(0, obsolete))
		w.s1().Placements = append(w.s1().Placements, atSchool(1, day("05-04")))
		w.run(1, "create placement confirmed", "delete placement rejected obsolete")
	})
	for side, writes := range map[record.Side]int{record.Ours: 1, record.Theirs: 0} {
		t.Run("one from outside the period waits for a person, who takes "+string(side), func(t *testing.T) {
			w := newWorld(t)
			w.s1().Placements[1]["start_date"] = lastYear
			w.run(1, created...)
			w.s1().Placements[1]["start_date"] = day("02-02")
			w.run(0, "create placement held earlier_spell")
			w.resolve(side)
			w.run(writes, slices.Repeat([]string{"create placement confirmed"}, writes)...)
			if got := len(w.Trainee(0).Placements); got != 2+writes {
				t.Errorf("Register has %d placements, want %d", got, 2+writes)
			}
			w.run(0)
		})
	}
}

func TestAnEarlierPeriodHandlesOnlyItsOwnPlacements(t *testing.T) {
	w := loadedWorld(t)
	next := registertest.Period + 1
	thisYear := w.s1().Placements
	w.s1().Values["course_year"], w.s1().Placements = "2", []record.Values{atSchool(7, next.Start().Format(time.DateOnly))}
	w.runOnly(record.Request{Period: next}, 2, amended, "create placement confirmed")

	w.s1().Values["course_year"], w.s1().Degree["grade"] = "1", "01"
	w.s1().Placements = []record.Values{thisYear[0], atSchool(3, day("05-04")), atSchool(8, next.End().Format(time.DateOnly))}
	w.run(1, "create placement confirmed", obsolete)
	w.holds(record.Values{"course_year": "2"})
	w.warns("later_period", "later_period", "later_period", "later_period") // the run, the student, the degree and next year's placement
}

func TestAnOverrideFollowsAPlacementWhoseDateIsCorrected(t *testing.T) {
	w := newWorld(t)
	w.s1().Placements = []record.Values{{"urn": "999001", "name": "Unlisted Sample School", "postcode": "AB1 1AA", "start_date": day("10-06")}}
	w.Save()
	_, err := w.Engine.Override(t.Context(), registertest.Period, engine.Target{SID: "S1", Field: "postcode"}, "AB1 2CD", "moved", "test")
	w.Must(err)
	w.Run()
	w.s1().Placements[0]["start_date"] = day("10-07")
	w.run(0, "rekey placement confirmed rekeyed")
}
