package ledger

import (
	"errors"
	"slices"
	"testing"

	"github.com/lodge/lodge/internal/record"
)

func (f fixture) submit(run *Run, versions ...record.Version) {
	f.t.Helper()
	f.mustWin(run, &Step{Task: f.task(run), Versions: versions})
}

// wantVersions checks every stored version, in the order written, as "days after the first/sequence email".
func (f fixture) wantVersions(want ...string) {
	f.t.Helper()
	got, err := collect(f.t.Context(), f.pool, single[string], `
		SELECT format('%s/%s %s', effective_date - min(effective_date) OVER (), effective_seq, reported->>'email')
		FROM lodge.submitted ORDER BY id`)
	must(f.t, err)
	if !slices.Equal(got, want) {
		f.t.Errorf("versions %q, want %q", got, want)
	}
}

func TestVersionsAreAppendedInSequenceWithinADay(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	f.submit(run, version("S1", "a"))
	// A date ahead of the clock is what a clock set back looks like, and keeps midnight out of the test.
	f.exec(`UPDATE lodge.submitted SET effective_date = effective_date + 2`)
	f.submit(run, version("S1", "b"), version("S1", "c"))
	f.submit(run, version("S1", "c").End())
	f.wantVersions("0/1 a", "0/2 b", "0/3 c", "0/4 ")

	for through, want := range map[int64]string{1: "a", 2: "b", 3: "c", Now: ""} {
		if got := f.email(through); got != want {
			t.Errorf("through version %d the email is %q, want %q", through, got, want)
		}
	}
	if links, err := f.Links(t.Context(), nil); err != nil || len(links) != 0 {
		t.Errorf("links %v, error %v; want none once the root has ended", links, err)
	}
}

func TestTheSequenceStartsAgainEachDay(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	f.submit(run, version("S1", "a"), version("S1", "b"))
	f.exec(`UPDATE lodge.submitted SET effective_date = effective_date - 1`)
	f.submit(run, version("S1", "c"))

	var seq int
	must(t, f.pool.QueryRow(t.Context(), `SELECT effective_seq FROM lodge.submitted ORDER BY id DESC LIMIT 1`).Scan(&seq))
	if seq != 1 || f.email(Now) != "c" {
		t.Errorf("sequence %d, email %q; want 1 and c", seq, f.email(Now))
	}
}

func TestTheMostRecentVersionIsByDateThenSequenceNotInsertion(t *testing.T) {
	f := newFixture(t)
	f.exec(`
		INSERT INTO lodge.submitted (scope_id, sid, entity, key, effective_date, effective_seq, deleted, remote_id, reported)
		SELECT $1, 'S1', 'student', '', day::date, seq, false, 'r', json_build_object('email', email) FROM (VALUES
			('2026-09-02', 2, 'earlier that day'), ('2026-09-02', 10, 'latest'), ('2026-09-02', 9, 'just before'), ('2026-09-01', 99, 'day before')
		) AS v (day, seq, email)`, f.id)
	if got := f.email(Now); got != "latest" {
		t.Errorf("email %q, want latest", got)
	}
}

func TestInstitutionsAndReturnsAreKeptApart(t *testing.T) {
	f := newFixture(t)
	run := f.sending()
	f.submit(run, version("S1", "ours"))
	f.mustWin(run, claim(f.task(run)))

	otherInstitution, otherReturn := testScope, testScope
	otherInstitution.Institution, otherReturn.Return = "south", "ispp"
	for _, scope := range []Scope{otherInstitution, otherReturn} {
		other := openFixture(t, f.pool, scope)
		if other.email(Now) != "" || other.inFlight() != 0 {
			t.Errorf("%v sees email %q and %d writes in flight", scope, other.email(Now), other.inFlight())
		}
		if _, err := other.Run(t.Context(), run.ID); !errors.Is(err, ErrNoRun) {
			t.Errorf("%v loads another's run: %v", scope, err)
		}
		other.submit(other.sending(), version("S1", "theirs"))
	}
	if f.email(Now) != "ours" || f.inFlight() != 1 || f.reload(run.ID).State != record.RunRunning {
		t.Errorf("email %q, %d in flight, run %s; want all as they were", f.email(Now), f.inFlight(), f.reload(run.ID).State)
	}
}

func TestARemoteIDLinksToOneSID(t *testing.T) {
	f := newFixture(t)
	f.submit(f.sending(), version("S1", "a"))
	second := version("S2", "b")
	second.RemoteID = "remote-S1"
	err := f.Rule(t.Context(), Ruling{SID: "S2", Link: &record.Link{}, Versions: []record.Version{second}})
	if links, _ := f.Links(t.Context(), nil); err == nil || len(links) != 1 || links["remote-S1"] != "S1" {
		t.Errorf("error %v, links %v; want the second link refused", err, links)
	}
}
