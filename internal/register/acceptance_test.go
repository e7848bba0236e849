package register_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lodge/lodge/internal/engine"
	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
	"github.com/lodge/lodge/internal/report"
	"github.com/lodge/lodge/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	schools    = sandbox.BuiltinSchools()
	everything = record.Selection{Kinds: record.ProposableKinds, Force: true}
)

// A world has one plain postgraduate, S1, whom each test alters.
type world struct {
	*registertest.World
	t *testing.T
}

// day is a date in the period, given as month and day.
func day(monthDay string) string {
	year := int(registertest.Period)
	if monthDay < "08" {
		year++
	}
	return fmt.Sprintf("%d-%s", year, monthDay)
}

func atSchool(i int, start string) record.Values {
	return record.Values{"urn": schools[i].URN, "name": schools[i].Name, "postcode": schools[i].Postcode, "start_date": start}
}

// postgraduate is the n'th generated person. No two are alike.
func postgraduate(n int) sample.Trainee {
	sid := fmt.Sprintf("S%d", n)
	return sample.Trainee{
		SID: sid,
		Values: record.Values{
			"provider_trainee_id": sid, "hesa_id": fmt.Sprintf("25999999990%06d", n),
			"first_names": "Sample", "middle_names": "Jo", "last_name": fmt.Sprintf("Person%d", n), "email": fmt.Sprintf("person%d@example.org", n),
			"date_of_birth": fmt.Sprintf("%d-03-%02d", 1970+n/28, 1+n%28), "sex": "10", "nationality": "GB", "ethnicity": "160", "disability1": "51",
			"training_route": "12", "itt_aim": "201", "course_subject_1": "100425", "course_subject_2": "100403", "course_age_range": "13918",
			"study_mode": "01", "course_year": "1", "itt_start_date": day("09-01"), "itt_end_date": day("06-30"), "fund_code": "2", "funding_method": "6",
		},
		Degree:     record.Values{"subject": "100425", "graduation_year": "2019", "grade": "02", "uk_degree": "083", "institution": "0001"},
		Placements: []record.Values{atSchool(0, day("10-06")), atSchool(1, day("02-02"))},
	}
}

func newWorld(t *testing.T) world {
	t.Parallel()
	w := world{registertest.New(t, 0), t}
	w.Source = []sample.Trainee{postgraduate(1)}
	return w
}

// loadedWorld has S1 in Register already.
func loadedWorld(t *testing.T) world {
	w := newWorld(t)
	w.run(1, created...)
	return w
}

var created = []string{"create student confirmed", "create degree confirmed", "create placement confirmed", "create placement confirmed"}

func (w world) s1() *sample.Trainee { return &w.Source[0] }

func (w world) writes() int {
	_, writes, _ := w.Sandbox.Counts()
	return writes
}

// expect checks what a step cost in writes, and its changes as "kind entity state code !flag".
func (w world) expect(step func() registertest.Outcome, writes int, changes []string) registertest.Outcome {
	w.t.Helper()
	w.checkSifting()
	before := w.writes()
	outcome := step()
	w.checkChanges(outcome.Changes, changes...)
	if got := w.writes() - before; got != writes {
		w.t.Errorf("%d writes, want %d", got, writes)
	}
	if w.t.Failed() {
		w.t.Fatalf("run is %s %s: %+v", outcome.State, outcome.Message, outcome.Changes)
	}
	return outcome
}

// checkSifting checks that passing over unchanged students makes no difference to an offline plan.
func (w world) checkSifting() {
	w.t.Helper()
	w.Save()
	request := record.Request{Period: registertest.Period}
	whole, err := w.Engine.Preview(w.t.Context(), request, true)
	w.Must(err)
	sifted, err := w.Engine.PreviewDifferences(w.t.Context(), request)
	w.Must(err)
	shown := func(p engine.Preview) string {
		text, err := json.MarshalIndent(report.New(report.Summary{Entities: p.Counts}, w.Engine.Return, p.Plan.Plan, report.Options{}), "", " ")
		w.Must(err)
		return string(text)
	}
	if diff := cmp.Diff(shown(whole), shown(sifted)); diff != "" {
		w.t.Errorf("an offline plan (-whole +sifted):\n%s", diff)
	}
}

func TestAnOfflinePlanHoldsOnlyStudentsWhoDiffer(t *testing.T) {
	t.Parallel()
	w := world{registertest.New(t, 1100), t}
	w.Run()
	w.Source[1].Values["trn"], w.Source[2].Values["email"], w.Source[3].Values["email"] = "1234567", "new@example.org", "nowhere"
	for i := 10; i < 30; i++ { // a mass delete, but for the placements of those passed over
		w.Source[i].Placements = nil
	}
	w.checkSifting()
	if sifted, err := w.Engine.PreviewDifferences(t.Context(), record.Request{Period: registertest.Period}); err != nil || len(sifted.Subjects) != 22 {
		t.Errorf("it holds %d students, want 22: %v", len(sifted.Subjects), err)
	}
}

func (w world) checkChanges(changes []record.Change, want ...string) {
	w.t.Helper()
	var got []string
	for _, c := range changes {
		text := fmt.Sprintf("%s %s %s %s", c.Kind, c.Entity, c.State, c.Code)
		for _, flag := range c.Flags {
			text += " !" + string(flag)
		}
		got = append(got, strings.TrimSpace(text))
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		w.t.Errorf("changes (-want +got):\n%s", diff)
	}
}

func (w world) run(writes int, changes ...string) registertest.Outcome {
	w.t.Helper()
	return w.expect(w.Run, writes, changes)
}

func (w world) runOnly(request record.Request, writes int, changes ...string) registertest.Outcome {
	w.t.Helper()
	return w.expect(func() registertest.Outcome { return w.Drive(w.Start(request)) }, writes, changes)
}

func (w world) approve(run registertest.Outcome, writes int, changes ...string) {
	w.t.Helper()
	w.expect(func() registertest.Outcome { return w.Answer(run.ID, record.Approve, everything) }, writes, changes)
}

func (w world) reject(run registertest.Outcome) { w.Answer(run.ID, record.Reject, everything) }

func (w world) resolve(side record.Side, fields ...string) {
	w.t.Helper()
	w.Save()
	settled, err := w.Engine.Resolve(w.t.Context(), registertest.Period, "S1", record.Resolution{Side: side, Fields: fields}, "test")
	if w.Must(err); len(settled) == 0 {
		w.t.Fatal("resolve found nothing to settle")
	}
}

func (w world) link(sid, id string) error {
	w.Save()
	_, err := w.Engine.Link(w.t.Context(), registertest.Period, map[string]string{sid: id}, "test")
	return err
}

// byHand enters a trainee on Register's website, with some values changed or, by "", left out.
func (w world) byHand(t sample.Trainee, changes record.Values) string {
	w.t.Helper()
	entry := sandbox.NewTrainee{Values: maps.Clone(t.Values)}
	entry.Values["trainee_start_date"] = t.Values["itt_start_date"]
	for field, value := range changes {
		record.Values(entry.Values).Set(field, value)
	}
	if t.Degree != nil {
		entry.Degrees = append(entry.Degrees, t.Degree)
	}
	for _, placement := range t.Placements {
		entry.Placements = append(entry.Placements, record.Values{"urn": placement["urn"], "name": placement["name"]})
	}
	id, err := w.Sandbox.CreateTrainee(entry)
	w.Must(err)
	return id
}

func (w world) edit(changes record.Values) { w.Must(w.Sandbox.EditTrainee(w.Trainee(0).ID, changes)) }

// holds checks some of S1's values in Register.
func (w world) holds(want record.Values) {
	w.t.Helper()
	for field, value := range want {
		if got := w.Trainee(0).Values[field]; got != value {
			w.t.Errorf("Register has %s %q, want %q", field, got, value)
		}
	}
}

// warns checks the warnings of a new plan, as "code field".
func (w world) warns(want ...string) {
	w.t.Helper()
	preview := w.Plan()
	problems := slices.Clone(preview.Notices)
	for _, subject := range preview.Subjects {
		for _, r := range subject.Records {
			problems = append(problems, r.Problems...)
		}
	}
	var got []string
	for _, problem := range problems {
		got = append(got, strings.TrimSpace(string(problem.Code)+" "+problem.Field))
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		w.t.Errorf("warnings (-want +got):\n%s", diff)
	}
}

// inStep ends a test in which Register should come to equal the source, with nothing to report.
func (w world) inStep() {
	w.t.Helper()
	w.CheckInStep()
	w.warns()
}
