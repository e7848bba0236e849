package backup_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/backup"
	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
)

var keep = flag.Bool("keep", false, "make the sample ledger for this version of the schema, in place of any that there is")

// Every clock is set to the samples' day, so that their proposals never expire.
const (
	samplePeriod record.Period = 2026
	sampleDay                  = "2026-11-03"
	// The SIDs, by what happened to each.
	overridden, rejected, approved, waiting = "GEN26000001", "GEN26000002", "GEN26000003", "GEN26000004"
)

var sampleSIDs = []string{overridden, rejected, approved, waiting}

func TestEverySampleLedgerOpensWhole(t *testing.T) {
	t.Parallel()
	latest := int64(1)
	for ledger.Schema.Knows(latest + 1) {
		latest++
	}
	current := fmt.Sprintf("testdata/ledger-%d", latest)
	if *keep {
		keepSample(t, current)
	}
	if _, err := os.Stat(current); err != nil {
		t.Errorf("%v; run `make ledger-sample`", err)
	}
	dirs, err := filepath.Glob("testdata/ledger-*")
	must(t, err)
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) { openSample(t, dir) })
	}
}

// playSample lives a sample's story from its source files. One trainee goes at a time, so that the
// sandbox gives the same IDs whenever it is played.
func playSample(t *testing.T, dir string) *registertest.World {
	w := registertest.NewOn(t, 0, sampleDay)
	useSource := func(name string) {
		source := &w.Settings.Source
		source.Trainees.File = filepath.Join(dir, "first/trainees.csv")
		source.Degrees.File = filepath.Join(dir, "first/degrees.csv")
		source.Placements.File = filepath.Join(dir, name, "placements.csv")
		w.Restart()
	}
	useSource("first")
	for _, sid := range sampleSIDs {
		w.Drive(w.Start(record.Request{Period: samplePeriod, SIDs: []string{sid}}))
	}
	_, err := w.Engine.Override(t.Context(), samplePeriod, engine.Target{SID: overridden, Field: "email"}, "overridden@example.org", "A generated sample", "test")
	must(t, err)
	useSource("later")
	run := w.Drive(w.Start(record.Request{Period: samplePeriod}))
	for _, change := range run.Changes {
		if verdict, ok := map[string]record.Verdict{rejected: record.Reject, approved: record.Approve}[change.SID]; ok {
			w.Answer(run.ID, verdict, record.Selection{Changes: []string{change.ID}})
		}
	}
	return w
}

func keepSample(t *testing.T, dir string) {
	trainees := sample.Generate(1, len(sampleSIDs), samplePeriod, sandbox.BuiltinSchools())
	must(t, sample.WriteCSV(filepath.Join(dir, "first"), trainees))
	for i := 1; i < len(trainees); i++ {
		trainees[i].Placements = trainees[i].Placements[:1]
	}
	must(t, sample.WriteCSV(filepath.Join(dir, "later"), trainees))
	for _, same := range []string{"trainees.csv", "degrees.csv"} {
		must(t, os.Remove(filepath.Join(dir, "later", same)))
	}
	w := playSample(t, dir)
	must(t, os.WriteFile(filepath.Join(dir, "backup.zip"), ledgerOf(t, w).backUp(ledger.Schema), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "histories.json"), histories(t, w), 0o600))
}

// histories is what `lodge history --json` prints of each trainee.
func histories(t *testing.T, w *registertest.World) []byte {
	var all []*report.History
	for _, sid := range sampleSIDs {
		history, err := w.Engine.History(t.Context(), sid, time.Time{})
		must(t, err)
		all = append(all, history)
	}
	text, err := json.Marshal(all)
	must(t, err)
	return append(text, '\n')
}

func openSample(t *testing.T, dir string) {
	file, err := os.ReadFile(filepath.Join(dir, "backup.zip"))
	must(t, err)
	b, err := backup.Open(bytes.NewReader(file), int64(len(file)))
	must(t, err)
	w := playSample(t, dir)
	t.Log("A table that differs means that a migration has been edited. Add a new one, or before its release run `make ledger-sample`.")
	if restored := restoreLedger(t, w, file); len(restored.Skipped)+len(restored.Stopped) > 0 {
		t.Errorf("the restore says %+v", restored)
	}
	w.TravelTo(sampleDay)
	for _, table := range b.Parts[0].Tables {
		if table.Name == "submitted" || table.Name == "decisions" || table.Name == "runs" {
			ledgerOf(t, w).want(`SELECT count(*)::text FROM lodge.`+table.Name+` HAVING count(*) > 0`, fmt.Sprint(table.Rows))
		}
	}

	kept, err := os.ReadFile(filepath.Join(dir, "histories.json"))
	must(t, err)
	var then, now any
	must(t, json.Unmarshal(kept, &then))
	must(t, json.Unmarshal(histories(t, w), &now))
	checkStillHas(t, "histories", then, now)

	checkPlanned := func(want string) {
		t.Helper()
		preview, err := w.Engine.Preview(t.Context(), record.Request{Period: samplePeriod}, false)
		must(t, err)
		var got string
		for _, c := range preview.Changes {
			got += fmt.Sprintln(c.SID, c.Kind, c.State)
		}
		if got != want {
			t.Errorf("the plan is\n%swant\n%s", got, want)
		}
	}
	checkPlanned(rejected + " delete rejected\n" + waiting + " delete proposed\n")
	runs, err := w.Engine.Ledger.Runs(t.Context(), 0)
	must(t, err)
	if len(runs) != 1 || runs[0].State != record.RunAwaitingApproval {
		t.Fatalf("the unfinished runs are %+v, want one that waits", runs)
	}
	before := writes(w)
	if run := w.Answer(runs[0].ID, record.Approve, record.Selection{}); run.State != record.RunCompleted {
		t.Errorf("the approved run is %s", run.State)
	}
	w.Drive(w.Start(record.Request{Period: samplePeriod}))
	wantWrites(t, w, before+1)
	checkPlanned(rejected + " delete rejected\n")
}

// checkStillHas compares two JSON values. As with any of Lodge's JSON, keys may have been added.
func checkStillHas(t *testing.T, path string, then, now any) {
	t.Helper()
	switch then := then.(type) {
	case map[string]any:
		object, _ := now.(map[string]any)
		for key, value := range then {
			checkStillHas(t, path+"."+key, value, object[key])
		}
	case []any:
		list, _ := now.([]any)
		if len(list) != len(then) {
			t.Fatalf("%s has %d items, and had %d", path, len(list), len(then))
		}
		for i := range then {
			checkStillHas(t, fmt.Sprintf("%s[%d]", path, i), then[i], list[i])
		}
	default:
		if then != now {
			t.Errorf("%s is %v, and was %v", path, now, then)
		}
	}
}
