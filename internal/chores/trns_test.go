package chores_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/source"
)

func (o *office) issueTRNs(from, to int) {
	o.T.Helper()
	for i := from; i < to; i++ {
		_, err := o.Sandbox.IssueTRN(o.Trainee(i).ID)
		o.Must(err)
	}
}

func TestTRNsAreCollectedInFewRequests(t *testing.T) {
	o := newOffice(t, 30)
	o.Settings.TRNPoll = time.Hour
	o.Restart()
	o.Run()
	issued := 0
	for _, step := range []struct{ arrive, reads int }{{0, 1}, {2, 3}, {20, 2}, {7, 2}, {1, 1}, {0, 0}} {
		o.issueTRNs(issued, issued+step.arrive)
		issued += step.arrive
		o.exec(`UPDATE lodge.scopes SET collect_at = now() - interval '1 second'`)
		before, writesBefore, _ := o.Sandbox.Counts()
		for range 2 { // the second is too soon
			o.Must(o.chores().Collect(t.Context()))
		}
		reads, writes, _ := o.Sandbox.Counts()
		known := o.count(`SELECT count(*) FROM lodge.subjects WHERE facts ->> 'trn' <> '' AND facts ->> 'state' = 'trn_received'`)
		if known != issued || reads-before != step.reads || writes != writesBefore {
			t.Errorf("with %d new: %d TRNs known after %d reads and %d writes, want %d after %d and none",
				step.arrive, known, reads-before, writes-writesBefore, issued, step.reads)
		}
	}
	o.CheckInStep()
}

func TestTRNsAreWrittenBackOnceAndNeverAsNull(t *testing.T) {
	o := newOffice(t, 4)
	for i, sid := range []string{"O'Neill; --", "2", "3", "4"} {
		o.Source[i].SID, o.Source[i].Values["provider_trainee_id"] = sid, sid
	}
	o.exec(`CREATE TABLE students (id text, trn integer, register_id text, writes integer DEFAULT 0);
		INSERT INTO students (id, trn) VALUES ('O''Neill; --', NULL), ('3', NULL), ('4', 1234567)`)
	statement, err := source.ParseStatement(
		`UPDATE students SET trn = @trn, register_id = @trainee_id, writes = writes + 1 WHERE id = @sid`, []string{"trn", "trainee_id"})
	o.Must(err)
	o.Settings.WriteBack = source.WriteBack{URL: o.Pool.Config().ConnString(), Statement: statement}
	o.Restart()
	o.Run()
	o.issueTRNs(0, 3)
	o.Run()

	if _, err := o.chores().RehearseWriteBack(t.Context()); err == nil || o.count(`SELECT sum(writes) FROM students`) != 0 {
		t.Errorf("a rehearsal gave %v, want the failure and nothing written", err)
	}
	for range 2 {
		if err := fmt.Sprint(o.chores().Collect(t.Context())); !strings.Contains(err, "1 record not written back (for 2, it changed no row)") {
			t.Errorf("the error is %s", err)
		}
	}
	o.checkAlerts("writing back")
	o.exec(`INSERT INTO students (id) VALUES ('2')`)
	o.Must(o.chores().Collect(t.Context()))
	o.checkAlerts()
	o.checkNews("a missing row", "write_back_failed write_back_failed")

	for i := range 3 {
		held := o.Trainee(i)
		if o.count(`SELECT count(*) FROM students WHERE id = $1 AND trn = $2::text::integer AND register_id = $3 AND writes = 1`, o.Source[i].SID, held.TRN, held.ID) != 1 {
			t.Errorf("%s was not written back exactly once", o.Source[i].SID)
		}
	}
	if o.count(`SELECT count(*) FROM students WHERE id = '4' AND trn = 1234567 AND writes = 0`) != 1 {
		t.Error("the row of a trainee with no TRN yet was written to")
	}
}
