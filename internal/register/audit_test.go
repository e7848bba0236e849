package register_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
)

func (w world) history(sid, asOf string) *report.History {
	w.t.Helper()
	date, _ := time.Parse(time.DateOnly, asOf) // zero for ""
	history, err := w.Engine.History(w.t.Context(), sid, date)
	w.Must(err)
	return history
}

// story gives S1's history, a line for each event.
func (w world) story() string {
	var lines []string
	for _, e := range w.history("S1", "").Events {
		line := fmt.Sprintf("%s %s %s %s by %s", e.At.UTC().Format("01-02"), e.Type, e.Kind, e.Entity, e.By)
		if e.ApprovedBy != "" {
			line += " approved by " + e.ApprovedBy
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "\n")
}

func (w world) override(sid, field, value string) {
	w.t.Helper()
	_, err := w.Engine.Override(w.t.Context(), registertest.Period, engine.Target{SID: sid, Field: field}, value, "asked by the trainee", "olive")
	w.Must(err)
}

func TestHistory(t *testing.T) {
	t.Parallel()
	w := world{registertest.NewOn(t, 0, day("09-10")), t}
	w.Source = []sample.Trainee{postgraduate(1)}
	w.s1().Values["ethnicity"] = "998"
	first := w.Run()
	w.issueTRN()

	w.TravelTo(day("10-01"))
	w.s1().Values["training_partner_urn"] = "123456"
	w.Run()
	delete(w.s1().Values, "training_partner_urn")

	w.TravelTo(day("11-01"))
	w.override("S1", "email", "new@example.org")
	w.dropLastPlacement()
	w.s1().Withdraw(day("10-31"))
	run := w.Run()
	w.TravelTo(day("11-02"))
	w.Answer(run.ID, record.Approve, record.Selection{})
	w.TravelTo(day("11-03"))
	answer := &ledger.Answer{Run: run.ID, Verdict: record.Approve, Selection: kinds(record.KindWithdraw), By: "ann"}
	w.Must(w.Engine.Ledger.RecordAnswer(t.Context(), answer))
	_, err := w.Engine.Decide(t.Context(), run.ID, engine.Signal{ID: answer.ID, Verdict: record.Approve, Recorded: true})
	w.Must(err)
	w.Drive(run.ID)

	w.TravelTo(day("12-01"))
	w.s1().Values["last_name"] = "Married"
	w.resolve(record.Theirs)

	want := `09-10 submitted create student by test
09-10 submitted create degree by test
09-10 submitted create placement by test
09-10 submitted create placement by test
10-01 refused amend student by test
11-01 override student by olive
11-01 submitted amend student by test
11-02 approve delete placement by test
11-02 submitted delete placement by test approved by test
11-03 approve withdraw student by ann
11-03 submitted withdraw student by test approved by ann
12-01 resolve student by test
12-01 submitted student by test`
	if diff := cmp.Diff(want, w.story()); diff != "" {
		t.Fatalf("history (-want +got):\n%s", diff)
	}
	history := w.history("S1", "")
	created, refused, withdrawn := history.Events[0], history.Events[4], history.Events[10]
	if created.Run != first.ID || created.Submitted["ethnicity"] != "998" || created.Reply["ethnicity"] != "997" || created.RemoteID != w.Trainee(0).ID {
		t.Errorf("the create lacks its run, or what was sent and what came back: %+v", created)
	}
	if !strings.Contains(refused.Message, "does not match any known training partners") || withdrawn.Reply["state"] != "withdrawn" || history.Facts["trn"] != w.Trainee(0).TRN {
		t.Errorf("Register's replies are missing: %+v, %+v, %v", refused, withdrawn, history.Facts)
	}

	for date, want := range map[string]string{
		day("09-09"): "0 records", day("10-31"): "4 records person1@example.org", day("11-01"): "4 records new@example.org",
		day("11-02"): "3 records new@example.org", day("11-03"): "3 records new@example.org " + day("10-31"),
	} {
		records := w.history("S1", date).Records
		got := fmt.Sprint(len(records), " records")
		for _, r := range records {
			for _, v := range r.Values {
				if v.Field == "email" || v.Field == "withdrawal_date" {
					got += " " + v.Value
				}
			}
		}
		if got != want {
			t.Errorf("as of %s: got %q, want %q", date, got, want)
		}
	}
}

// dump is every row of every table, as text, by table.
func (w world) dump() map[string]string {
	w.t.Helper()
	rows, err := w.Pool.Query(w.t.Context(), `SELECT tablename FROM pg_tables WHERE schemaname = 'lodge'`)
	w.Must(err)
	tables, err := pgx.CollectRows(rows, pgx.RowTo[string])
	w.Must(err)
	dump := map[string]string{}
	for _, table := range tables {
		var text string
		w.Must(w.Pool.QueryRow(w.t.Context(), `SELECT coalesce(string_agg(t::text, ' '), '') FROM lodge.`+table+` t`).Scan(&text))
		dump[table] = text
	}
	return dump
}

// tablesWith names the tables that hold any of the texts.
func (w world) tablesWith(texts ...string) (found []string) {
	for table, content := range w.dump() {
		for _, text := range texts {
			if strings.Contains(content, text) {
				found = append(found, table+": "+text)
			}
		}
	}
	return found
}

func (w world) forget(sid string) error {
	_, err := w.Engine.Ledger.Forget(w.t.Context(), sid, "dpo")
	return err
}

func TestForgetLeavesNothingButWhatStopsASecondCreate(t *testing.T) {
	w := newWorld(t)
	const sid = "ZQ/77+1"
	erased := postgraduate(7)
	erased.SID = sid
	erased.Values["provider_trainee_id"], erased.Values["first_names"], erased.Values["last_name"] = sid, "Xanthe", "Quillfeather"
	erased.Placements[1] = record.Values{"name": "Only Xanthe's School", "start_date": day("02-02")}
	id := w.byHand(erased, record.Values{"email": "by.hand@example.org"})
	trn, err := w.Sandbox.IssueTRN(id)
	w.Must(err)

	// Register's copy is named in a notice, and then linked by mistake to somebody else.
	w.Run()
	w.Must(w.link("S1", id))
	w.Run()
	_, err = w.Engine.Unlink(t.Context(), "S1", "test")
	w.Must(err)
	w.Must(w.link("S1", ""))
	// They are adopted, overridden, run alone and proposed for, and are the lookalike of two others.
	w.Source = append(w.Source, erased)
	w.Run()
	w.override(sid, "ni_number", "QQ123456C")
	w.Drive(w.Start(record.Request{SIDs: []string{sid}}))
	for _, n := range []int{2, 3} {
		twin := postgraduate(n)
		twin.Values["hesa_id"] = erased.Values["hesa_id"]
		w.Source = append(w.Source, twin)
	}
	w.Run()
	w.Must(w.link("S3", ""))
	w.Source[1].Placements = erased.Placements[:1]
	w.Source[1].Withdraw(day("03-02"))
	waiting := w.Run()
	w.Report(registertest.Period, "census")

	personal := []string{sid, "Xanthe", "Quillfeather", "by.hand@", erased.Values["email"], erased.Values["date_of_birth"], "QQ123456C", `"` + trn + `"`}
	before := strings.Join(w.tablesWith(personal...), "\n")
	for _, table := range []string{"runs", "subjects", "submitted", "extracted", "tasks", "changes", "proposals", "decisions", "cohorts", "snapshots", "standings", "findings"} {
		if !strings.Contains(before, table+":") {
			t.Errorf("the test puts nothing of theirs in %s", table)
		}
	}
	others := len(w.history("S1", "").Events)
	w.Must(w.forget(sid))
	if found := w.tablesWith(personal...); len(found) > 0 {
		t.Errorf("after erasure: %q", found)
	}
	if events := w.history(sid, "").Events; len(events) != 1 || events[0].Type != "forget" || events[0].By != "dpo" || len(w.history("S1", "").Events) != others {
		t.Errorf("want only their history replaced, by who erased it; got %+v", events)
	}

	// They are still in the source, and in a run that was waiting.
	writes := w.writes()
	w.Answer(waiting.ID, record.Approve, record.Selection{Kinds: []record.Kind{record.KindDelete, record.KindWithdraw}, Force: true})
	w.Run()
	w.Report(registertest.Period, "census")
	if found := w.tablesWith(personal...); len(found) > 0 || w.writes() != writes {
		t.Errorf("after another run: %q, and %d writes", found, w.writes()-writes)
	}
	w.Source = w.Source[:2]
	w.warns("forgotten")

	// Under another SID they are neither created nor taken up again unasked.
	w.Source[1].SID = "S9"
	w.Source[1].Values["provider_trainee_id"] = "S9"
	delete(w.Source[1].Values, "withdrawal_date")
	if run := w.Run(); !slices.ContainsFunc(run.Changes, func(c record.Change) bool { return c.SID == "S9" && c.Code == "possible_match" }) || w.writes() != writes {
		t.Errorf("got %+v after %d writes, want a possible match", run.Changes, w.writes()-writes)
	}

	w.Source[1].SID, w.Source[1].Values["provider_trainee_id"] = sid, sid
	trainees := len(w.Sandbox.Trainees())
	_, err = w.Engine.Ledger.Remember(t.Context(), sid, "dpo")
	w.Must(err)
	w.Run()
	if got := w.history(sid, "").RemoteID; got != id || len(w.Sandbox.Trainees()) != trainees {
		t.Errorf("after undoing it they are linked to %q, want %q and no new trainee", got, id)
	}
}

func TestForgetRefusesWhileItIsUnsafe(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	refuses := func(sid string, want error) {
		t.Helper()
		if err := w.forget(sid); !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	refuses("S1", ledger.ErrUnknownSubject)

	run := w.Start(record.Request{})
	_, err := w.Engine.Plan(ctx, run)
	w.Must(err)
	refuses("S1", ledger.ErrRunning)

	next, err := w.Engine.Next(ctx, run)
	w.Must(err)
	w.Sandbox.FailNext(sandbox.FaultLostReply)
	_, err = w.Engine.Submit(ctx, run, next.Batches[0])
	w.Must(err)
	_, err = w.Engine.Cancel(ctx, run)
	w.Must(err)
	refuses("S1", ledger.ErrWriteInFlight)

	// A plan made before the erasure cannot be stored after it.
	w.Run()
	w.s1().Values["email"] = "new@example.org"
	old := w.Plan()
	w.Must(w.forget("S1"))
	w.Must(w.forget("S1"))
	late := w.Outcome(w.Start(record.Request{}))
	if err := w.Engine.Ledger.SavePlan(ctx, late.Run, old.Plan); err == nil {
		t.Error("stored a plan that holds an erased student")
	}
	if w.Drive(late.ID); w.writes() != 1 {
		t.Errorf("%d writes, want only the first create", w.writes())
	}
}

func TestForgetTakesOnlyASID(t *testing.T) {
	w := trainingWorld(t)
	w.byHand(postgraduate(8), nil) // who has a row with no SID in the reports
	w.Run()
	w.Source = append(w.Source, postgraduate(2)) // who is known only from a report
	w.Report(registertest.Period, "census")
	held := w.Trainee(0)
	for _, other := range []string{"", held.TRN, held.ID, "Sample Person1", held.Values["training_route"]} {
		if err := w.forget(other); !errors.Is(err, ledger.ErrUnknownSubject) {
			t.Errorf("forgetting %q gives %v, as if somebody had been erased", other, err)
		}
	}
	w.Must(w.forget("S2"))
	if found := w.tablesWith("Person2"); len(found) > 0 {
		t.Errorf("after erasure: %q", found)
	}
}
