package e2e

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

func TestARunLinksEverythingAgainAfterTheDataDirIsLost(t *testing.T) {
	t.Parallel()
	s := siteLastWeek(t)
	s.liveAWeek()

	s.start("stack", "stop").wait(0)
	s.must(os.RemoveAll(filepath.Join(s.dir, ".lodge")))
	s.checkRecovers()
}

func TestARunLinksEverythingAgainAfterABackupIsRestored(t *testing.T) {
	t.Parallel()
	s := siteLastWeek(t)
	restore := s.backUp()
	s.liveAWeek()
	restore()
	s.checkRecovers()
}

func TestARunInterruptedInABackupCreatesNoDuplicate(t *testing.T) {
	t.Parallel()
	s := newSite(t, 30, sandbox.Options{Faults: sandbox.Faults{TokenExpiresAfter: 4}})
	paused := s.lodge(1, "run").Run
	restore := s.backUp()
	s.sandbox.SetToken(token)
	s.lodge(0, "retry", paused)
	// Register's own check for duplicates misses a trainee whose name has changed.
	s.source[28].Values["last_name"] = "Married"
	addSecondSpell(&s.source[29])
	s.save()
	s.lodge(0, "run")

	restore()
	s.lodge(0, "run")
	s.checkInStep()

	// Taken up and not superseded, the run has a plan that is older than what Register holds.
	restore()
	<-s.start("retry", paused).exited
	s.must(sample.Check(s.source, s.sandbox.Trainees()))
	s.lodge(0, "run")
	s.checkInStep()
}

// backUp copies data_dir with the stack stopped, and returns a function that puts the copy back.
func (s *site) backUp() (restore func()) {
	s.t.Helper()
	replace := func(to, from string) {
		s.start("stack", "stop").wait(0)
		s.must(os.RemoveAll(to))
		// Under root the cluster belongs to another account, which the copy must keep.
		if output, err := exec.Command("cp", "-Rp", from, to).CombinedOutput(); err != nil {
			s.t.Fatalf("copy %s: %v\n%s", from, err, output)
		}
	}
	dataDir, backup := filepath.Join(s.dir, ".lodge"), filepath.Join(s.dir, "backup")
	replace(backup, dataDir)
	return func() { replace(dataDir, backup) }
}

func unlistedPlacement(name string) record.Values {
	return record.Values{"name": name, "postcode": "AB1 2CD", "start_date": fmt.Sprintf("%d-04-06", period+1)}
}

// siteLastWeek has loaded 40 trainees, and has a run waiting for approval of a delete.
func siteLastWeek(t *testing.T) *site {
	t.Helper()
	s := newSite(t, 40, sandbox.Options{})
	for i := range 10 {
		s.source[i].Placements = append(s.source[i].Placements, unlistedPlacement("Sample Nursery"))
	}
	addSecondSpell(&s.source[10])
	addSecondSpell(&s.source[11])
	s.save()
	s.lodge(0, "run")

	s.source[12].Placements = s.source[12].Placements[:1]
	s.save()
	s.lodge(3, "run")
	return s
}

// liveAWeek makes every kind of change, over two runs.
func (s *site) liveAWeek() {
	s.t.Helper()
	postpone := func(v record.Values, field string) {
		day, err := time.Parse(time.DateOnly, v[field])
		s.must(err)
		v[field] = day.AddDate(0, 0, 1).Format(time.DateOnly)
	}
	remove := func(trainee, placement int) record.Values {
		removed := s.source[trainee].Placements[placement]
		s.source[trainee].Placements = slices.Delete(s.source[trainee].Placements, placement, placement+1)
		return removed
	}
	send := func() {
		s.save()
		s.lodge(0, "approve", s.lodge(3, "run").Run)
		s.checkInStep()
	}

	s.source = append(s.source, sample.Generate(1, 50, period, sandbox.BuiltinSchools())[40:]...)
	addSecondSpell(&s.source[13])
	s.source[14].Placements = append(s.source[14].Placements, unlistedPlacement("Sample Nursery"))
	s.source[15].Values["email"] = "new." + s.source[15].Values["email"]
	s.source[16].Values["last_name"] = "Married"
	postpone(s.source[17].Values, "date_of_birth")
	postpone(s.source[18].Values, "itt_start_date")
	postpone(s.source[18].Values, "trainee_start_date")
	graduate := s.source[19+slices.IndexFunc(s.source[19:], func(t sample.Trainee) bool { return t.Degree["grade"] == "02" })]
	graduate.Degree["grade"] = "01"
	s.source[0].Placements[2]["postcode"] = "EF3 4GH"
	postpone(s.source[1].Placements[0], "start_date")
	postpone(s.source[2].Placements[2], "start_date")
	s.source[3].Placements[2]["name"] = "Another Nursery"
	remove(4, 2)
	remove(10, 0)
	remove(11, 2)
	returning, redated := remove(5, 1), remove(6, 1)
	send()

	// Two schools come back with new IDs, one under the key it had.
	s.source[5].Placements = append(s.source[5].Placements, returning)
	postpone(redated, "start_date")
	s.source[6].Placements = append(s.source[6].Placements, redated)
	s.source[15].Values["email"] = "newer." + s.source[15].Values["email"]
	s.source[40].Values["email"] = "new." + s.source[40].Values["email"]
	postpone(s.source[41].Placements[1], "start_date")
	addSecondSpell(&s.source[42])
	remove(43, 0)
	send()
}

// checkRecovers requires one run to link all that Register holds, at no write, and the links to work.
func (s *site) checkRecovers() {
	s.t.Helper()
	before := s.writes()
	p := s.start("run", "--json")
	<-p.exited
	for _, change := range p.report().Changes {
		if change.State != record.StateConfirmed {
			s.t.Errorf("%s %s %s is %s: %s", change.SID, change.Entity, change.Kind, change.State, change.Message)
		}
	}
	p.wait(0)
	if got := s.writes() - before; got != 0 {
		s.t.Errorf("%d writes, though Register already had everything", got)
	}
	s.checkInStep()

	owners := map[string]string{}
	for _, trainee := range s.sandbox.Trainees() {
		sid := trainee.Values["provider_trainee_id"]
		owners[trainee.ID] = sid
		for _, child := range slices.Concat(trainee.Degrees, trainee.Placements) {
			owners[child.ID] = sid
		}
	}
	for _, linked := range s.lodge(0, "plan", "--all").Records {
		if owners[linked.RemoteID] != linked.SID {
			s.t.Errorf("%s %s is linked to %q, which is not theirs, or is linked twice", linked.SID, linked.Entity, linked.RemoteID)
		}
		delete(owners, linked.RemoteID)
	}
	if len(owners) > 0 {
		s.t.Errorf("these students have records left unlinked: %v", slices.Sorted(maps.Values(owners)))
	}

	s.source = append(s.source, sample.Generate(1, 51, period, sandbox.BuiltinSchools())[50])
	s.source[44].Values["email"] = "new." + s.source[44].Values["email"]
	s.source[13].Placements = s.source[13].Placements[:2]
	s.save()
	s.lodge(0, "approve", s.lodge(3, "run").Run)
	if got := s.writes() - before; got != 3 {
		s.t.Errorf("%d writes for a new trainee, an amendment and a delete, want 3", got)
	}
	s.checkInStep()
}
