package register_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
)

// checkColumns compares some columns of a section's rows, joined by spaces, in any order.
func checkColumns(t *testing.T, s *report.Section, columns []string, want ...string) {
	t.Helper()
	var got []string
	for _, row := range s.Rows {
		var cells []string
		for _, name := range columns {
			cells = append(cells, row[slices.IndexFunc(s.Columns, func(c report.Column) bool { return c.Name == name })])
		}
		got = append(got, strings.TrimSpace(strings.Join(cells, " ")))
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", s.Name, diff)
	}
}

// checkReport checks the verdict, and whom each list names. A list that is not given must be empty.
func checkReport(t *testing.T, d *report.Document, ready bool, named map[string][]string) {
	t.Helper()
	if d.Ready != ready {
		t.Errorf("%s: %s", d.Name, d.Verdict)
	}
	for _, s := range d.Sections {
		if s.Total == nil {
			checkColumns(t, s, []string{"sid"}, named[s.Name]...)
		}
	}
}

// checkHeadcounts counts three lists of trainees' values by route and subject, without Lodge's help.
func checkHeadcounts(t *testing.T, d *report.Document, source, submitted, register []record.Values) {
	t.Helper()
	counts := map[string][3]int{}
	for place, trainees := range [][]record.Values{source, submitted, register} {
		for _, v := range trainees {
			n := counts[v["training_route"]+" "+v["course_subject_1"]]
			n[place]++
			counts[v["training_route"]+" "+v["course_subject_1"]] = n
		}
	}
	var want []string
	for course, n := range counts {
		want = append(want, fmt.Sprint(course, " ", n[0], n[1], n[2]))
	}
	s := d.Section("headcounts")
	checkColumns(t, s, []string{"route", "subject", "source", "submitted", "register"}, want...)
	if got, want := strings.Join(s.Total[4:], " "), fmt.Sprint(len(source), len(submitted), len(register)); got != want {
		t.Errorf("totals are %s, want %s", got, want)
	}
}

func valuesOf(trainees []sample.Trainee) (values []record.Values) {
	for _, trainee := range trainees {
		values = append(values, maps.Clone(trainee.Values))
	}
	return values
}

func sidsOf(trainees ...sample.Trainee) (sids []string) {
	for _, trainee := range trainees {
		sids = append(sids, trainee.SID)
	}
	return sids
}

// inSandbox gives the values of the sandbox's trainees, but for those with these SIDs.
func (w world) inSandbox(except ...string) (values []record.Values) {
	for _, held := range w.Sandbox.Trainees() {
		if !held.Deleted && !slices.Contains(except, held.Values["provider_trainee_id"]) {
			values = append(values, held.Values)
		}
	}
	return values
}

func (w world) issueTRNs(except ...string) {
	for _, held := range w.Sandbox.Trainees() {
		if !slices.Contains(except, held.Values["provider_trainee_id"]) {
			_, err := w.Sandbox.IssueTRN(held.ID)
			w.Must(err)
		}
	}
}

// tally checks what a step cost in writes, and counts its changes by "kind entity state".
func (w world) tally(step func() registertest.Outcome, writes int, want map[string]int) registertest.Outcome {
	w.t.Helper()
	before := w.writes()
	run, got := step(), map[string]int{}
	for _, c := range run.Changes {
		got[fmt.Sprint(c.Kind, " ", c.Entity, " ", c.State)]++
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || w.writes()-before != writes {
		w.t.Fatalf("on %s, %d writes, want %d; changes (-want +got):\n%s", w.Now().Format("2 January"), w.writes()-before, writes, diff)
	}
	return run
}

func TestAYear(t *testing.T) {
	t.Parallel()
	const size = 200
	period := registertest.Period
	nextYear := func(monthDay string) string { return strconv.Itoa(int(period)+1) + "-" + monthDay }
	w := world{registertest.NewOn(t, size, day("09-20")), t}
	approving := func(run registertest.Outcome, of ...record.Kind) func() registertest.Outcome {
		return func() registertest.Outcome { return w.Answer(run.ID, record.Approve, kinds(of...)) }
	}

	// The cast are among those who finish this year on a route that needs two placements.
	cohort := w.Source
	var finishing, continuing []sample.Trainee
	var cast []*sample.Trainee
	for i, trainee := range cohort {
		if trainee.Values["itt_end_date"] != day("06-30") {
			continuing = append(continuing, trainee)
		} else if finishing = append(finishing, trainee); trainee.Values["training_route"] == "12" {
			cast = append(cast, &cohort[i])
		}
	}
	early, slow, moved, short, deferring, leaving, overlooked, edited := cast[0], cast[1], cast[2], cast[3], cast[4], cast[5], cast[6], cast[7]
	heldAs := func(trainee *sample.Trainee) sandbox.Trainee {
		return w.Trainee(slices.IndexFunc(w.Source, func(other sample.Trainee) bool { return other.SID == trainee.SID }))
	}

	t.Log("September: the first load, and the TRNs")
	if run := w.Run(); run.State != record.RunCompleted || w.writes() != size {
		t.Fatalf("the first load is %s after %d writes", run.State, w.writes())
	}
	w.CheckInStep()
	w.TravelTo(day("09-23"))
	w.issueTRNs(slow.SID)
	var issued []string
	for _, held := range w.Sandbox.Trainees() {
		issued = append(issued, strings.TrimSpace(held.Values["provider_trainee_id"]+" "+held.ID+" "+held.TRN))
	}
	trns := w.Report(period, "trns")
	checkColumns(t, trns.Section("trns"), []string{"sid", "register_id", "trn"}, issued...)
	checkColumns(t, trns.Section("no_trn"), []string{"sid", "days_waiting"}, slow.SID+" 3")

	t.Log("October: the census, which leaves out one who withdrew before it")
	w.TravelTo(day("10-01"))
	early.Withdraw(day("09-30"))
	w.tally(approving(w.Run(), record.KindWithdraw), 1, map[string]int{"withdraw student confirmed": 1})
	counted := slices.DeleteFunc(slices.Clone(cohort), func(trainee sample.Trainee) bool { return trainee.SID == early.SID })

	w.TravelTo(day("10-20"))
	submitted := valuesOf(counted)
	moved.Values["training_route"], moved.Values["fund_code"], moved.Values["funding_method"] = "21", "2", "6"
	w.Must(w.Sandbox.EditTrainee(heldAs(edited).ID, record.Values{"training_route": "03"}))
	stranger := w.byHand(postgraduate(900), nil)
	census := w.Report(period, "census")
	checkHeadcounts(t, census, valuesOf(counted), submitted, w.inSandbox(early.SID))
	checkReport(t, census, false, map[string][]string{"differences": {moved.SID, edited.SID, ""}, "unsent": {moved.SID}, "no_trn": {slow.SID, ""}})

	w.Must(w.Sandbox.EditTrainee(heldAs(edited).ID, record.Values{"training_route": "12"}))
	w.Must(w.Sandbox.DeleteTrainee(stranger))
	w.issueTRNs()
	w.tally(w.Run, 1, map[string]int{"amend student confirmed": 1})
	census = w.Report(period, "census")
	checkHeadcounts(t, census, valuesOf(counted), valuesOf(counted), w.inSandbox(early.SID))
	checkReport(t, census, true, nil)

	t.Log("January: placements change, one trainee defers and one withdraws")
	w.TravelTo(day("01-15"))
	moved.Placements[1] = record.Values{"name": "Another Sample School", "start_date": day("02-09")}
	secondPlacement := short.Placements[1]
	short.Placements, leaving.Placements = short.Placements[:1], leaving.Placements[:1]
	deferring.Defer(day("01-12"))
	leaving.Withdraw(day("01-09"))
	run := w.tally(w.Run, 1, map[string]int{"create placement confirmed": 1, "delete placement proposed": 3, "defer student proposed": 1, "withdraw student held": 1})
	w.tally(approving(run), 3, map[string]int{"create placement confirmed": 1, "delete placement confirmed": 3, "defer student proposed": 1, "withdraw student proposed": 1})
	w.tally(approving(run, record.KindDefer, record.KindWithdraw), 2,
		map[string]int{"create placement confirmed": 1, "delete placement confirmed": 3, "defer student confirmed": 1, "withdraw student confirmed": 1})
	checkHeadcounts(t, w.Report(period, "census"), valuesOf(counted), valuesOf(counted), w.inSandbox(early.SID))

	t.Log("July: awards, with one in five of the replies lost")
	w.TravelTo(day("07-10"))
	awards := 0
	for _, trainee := range finishing {
		if !slices.Contains(sidsOf(*early, *deferring, *leaving, *overlooked), trainee.SID) {
			trainee.Award(day("06-30"))
			awards++
		}
	}
	run = w.tally(w.Run, 0, map[string]int{"award student proposed": awards - 1, "award student held": 1})
	w.Sandbox.SetFaults(sandbox.Faults{LostReply: 0.2})
	w.tally(approving(run, record.KindAward), awards-1, map[string]int{"award student confirmed": awards - 1, "award student held": 1})
	w.Sandbox.SetFaults(sandbox.Faults{})

	t.Log("September: the next period has a new intake and those who continue")
	w.TravelTo(nextYear("09-20"))
	intake := sample.Generate(2, 20, period+1, schools)
	w.Source = slices.Clone(intake)
	for _, trainee := range continuing {
		trainee.Values = maps.Clone(trainee.Values)
		trainee.Values["course_year"] = "2"
		trainee.Placements = append(slices.Clone(trainee.Placements), record.Values{"name": "Second Year Sample School", "start_date": nextYear("10-05")})
		w.Source = append(w.Source, trainee)
	}
	thisYear := w.Source
	if run = w.Drive(w.Start(record.Request{Period: period + 1})); run.State != record.RunCompleted {
		t.Fatalf("the roll-over is %s", run.State)
	}
	w.issueTRNs()
	w.TravelTo(nextYear("10-20"))
	census = w.Report(period+1, "census")
	checkHeadcounts(t, census, valuesOf(intake), valuesOf(intake), w.inSandbox(append(sidsOf(cohort...), "S900")...))
	checkReport(t, census, true, nil)

	t.Log("February: last year's performance profiles")
	w.TravelTo(strconv.Itoa(int(period)+2) + "-02-10")
	w.Source = cohort
	w.tally(w.Run, 0, map[string]int{"award student held": 1})
	checkReport(t, w.Report(period, "performance"), false, map[string][]string{
		"differences": {short.SID}, "unsent": {short.SID}, "too_few_placements": {short.SID}, "no_outcome": {short.SID, overlooked.SID},
	})
	short.Placements = append(short.Placements, secondPlacement)
	overlooked.Award(day("07-01"))
	w.tally(approving(w.Run(), record.KindAward), 2, map[string]int{"create placement confirmed": 1, "award student confirmed": 2})

	performance := w.Report(period, "performance")
	checkReport(t, performance, true, nil)
	checkHeadcounts(t, performance, valuesOf(cohort), valuesOf(cohort), w.inSandbox(sidsOf(intake...)...))
	thrice := func(outcome string, n int) string { return fmt.Sprint(outcome, " ", n, n, n) }
	checkColumns(t, performance.Section("outcomes"), []string{"outcome", "source", "submitted", "register"},
		thrice("in training", len(continuing)), thrice("deferred", 1), thrice("withdrawn", 2), thrice("awarded", len(finishing)-3))

	// Register is as each trainee's latest source has them, and neither period has anything left to do.
	finished := slices.DeleteFunc(slices.Clone(cohort), func(trainee sample.Trainee) bool { return slices.Contains(sidsOf(continuing...), trainee.SID) })
	w.Must(sample.Check(slices.Concat(finished, thisYear), slices.DeleteFunc(w.Sandbox.Trainees(), func(held sandbox.Trainee) bool { return held.ID == stranger })))
	w.tally(w.Run, 0, nil)
	w.Source = thisYear
	w.tally(func() registertest.Outcome { return w.Drive(w.Start(record.Request{Period: period + 1})) }, 0, nil)
	if len(continuing) < 10 || awards < 100 {
		t.Errorf("only %d continued and %d were awarded, which is too few to show much", len(continuing), awards)
	}
}
