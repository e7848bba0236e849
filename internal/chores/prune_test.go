package chores_test

import (
	"testing"

	"github.com/lodge/lodge/internal/record"
)

func TestOldExtractsArePrunedButSubmittedDataAndDecisionsAreNot(t *testing.T) {
	o := newOffice(t, 4)
	o.Source[3].Values["email"] = "nowhere"
	first := o.Run()
	o.Source[0].Placements = o.Source[0].Placements[:1]
	o.Answer(o.Run().ID, record.Approve, record.Selection{})
	last := o.Run()
	const lasting = `SELECT (SELECT count(*) FROM lodge.submitted) + (SELECT count(*) FROM lodge.decisions)
		+ (SELECT count(*) FROM lodge.changes WHERE state = 'confirmed') + (SELECT count(*) FROM lodge.runs)`
	const extracts = `SELECT count(DISTINCT run_id) FROM (SELECT run_id FROM lodge.extracted UNION SELECT run_id FROM lodge.tasks
		UNION SELECT run_id FROM lodge.changes WHERE state = 'held') AS kept`
	before := o.count(lasting)

	for _, step := range []struct{ daysLater, runsKept int }{{29, 3}, {2, 1}} {
		o.exec(`UPDATE lodge.runs SET finished_at = finished_at - $1 * interval '1 day', followed_up = 0`, step.daysLater)
		o.Must(o.chores().FollowUp(t.Context()))
		if kept := o.count(extracts); kept != step.runsKept || o.count(lasting) != before {
			t.Errorf("%d runs have their extracts, want %d; %d lasting rows, want %d", kept, step.runsKept, o.count(lasting), before)
		}
	}
	if !o.Outcome(first.ID).Pruned || o.Outcome(last.ID).Pruned {
		t.Error("want the first run pruned, and not the period's last")
	}
	o.Source[3].Values["email"] = "somewhere@example.org"
	o.Run()
	o.CheckInStep()
}

func TestAnUnchangedNightStoresOneShortRow(t *testing.T) {
	o := newOffice(t, 300)
	o.Run()
	o.Source[150].Values["email"] = "changed@example.org"
	o.Run()
	const rows = `SELECT (SELECT count(*) FROM lodge.submitted) + (SELECT count(*) FROM lodge.extracted)
		+ (SELECT count(*) FROM lodge.tasks) + (SELECT count(*) FROM lodge.changes)`
	before, quiet := o.count(rows), o.Run()
	if size := o.count(`SELECT octet_length(r::text) FROM lodge.runs r WHERE id = $1`, quiet.ID); size > 1000 || o.count(rows) != before {
		t.Errorf("it stored %d bytes and %d other rows", size, o.count(rows)-before)
	}
	if subjects, _, err := o.Engine.Ledger.StoredPlan(t.Context(), quiet.Run, true); err != nil || len(subjects) != 300 {
		t.Errorf("its extract has %d students, want 300: %v", len(subjects), err)
	}
}
