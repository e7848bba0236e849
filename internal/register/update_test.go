package register_test

import (
	"testing"
	"time"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/registertest"
	"github.com/lodge/lodge/internal/register/sample"
	"github.com/lodge/lodge/internal/register/sandbox"
)

const (
	hour    = time.Hour
	amended = "amend student confirmed"
)

func TestAmend(t *testing.T) {
	t.Parallel()
	partners := sandbox.BuiltinPartners()
	// Each is one write with no approval, even where it empties a field: the rest of its group changed.
	for name, steps := range map[string][]record.Values{
		"a field":                     {{"email": "new@example.org"}},
		"a field that was null":       {{"ni_number": "QQ123456C"}},
		"nationality":                 {{"nationality": "FR"}},
		"disabilities":                {{"disability2": "55", "disability3": "56"}, {"disability1": "56", "disability2": "", "disability3": ""}},
		"course subjects":             {{"course_subject_1": "100403", "course_subject_2": ""}},
		"partner, by URN then UKPRN":  {{"training_partner_urn": partners[1].URN}, {"training_partner_urn": "", "training_partner_ukprn": partners[2].UKPRN}, {"email": "new@example.org"}},
		"route, with its dependents":  {{"training_route": "15", "iqts_country": "FR"}, {"training_route": "12", "iqts_country": ""}},
		"an initiative, then a field": {{"training_initiative": "026"}, {"email": "new@example.org"}},
		"the course's start":          {{"itt_start_date": day("09-08")}},
	} {
		t.Run(name, func(t *testing.T) {
			w := loadedWorld(t)
			for _, changes := range steps {
				for field, value := range changes {
					w.s1().Values.Set(field, value)
				}
				w.run(1, amended)
				w.inStep()
			}
		})
	}
	t.Run("a degree, from UK to non-UK and back", func(t *testing.T) {
		w := loadedWorld(t)
		uk := w.s1().Degree
		w.s1().Degree = record.Values{"subject": "100425", "graduation_year": "2019", "grade": "02", "non_uk_degree": "083", "country": "FR"}
		w.run(1, "amend degree confirmed")
		w.inStep()
		w.s1().Degree = uk
		w.run(1, "amend degree confirmed")
		w.inStep()
	})
	t.Run("a known school's postcode is sent once, though Register discards it", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Placements[0]["postcode"] = "AB1 2CD"
		w.run(1, "amend placement confirmed")
		w.inStep()
	})
	t.Run("the degree goes before a move to a postgraduate route", func(t *testing.T) {
		w := newWorld(t)
		degree := w.s1().Degree
		w.s1().Degree, w.s1().Values["training_route"] = nil, "11"
		w.run(1, created[0], created[2], created[3])
		w.s1().Values["training_route"] = "12"
		w.run(0, "amend student held degree_required")
		w.s1().Degree = degree
		w.run(2, "create degree confirmed", amended)
		w.inStep()
	})
	t.Run("the children of a student in Error still go", func(t *testing.T) {
		w := loadedWorld(t)
		s := w.s1()
		s.Values["email"], s.Degree["grade"], s.Placements = "not an email", "01", append(s.Placements, atSchool(2, day("05-04")))
		w.run(2, "amend degree confirmed", "create placement confirmed")
		s.Values["email"] = postgraduate(1).Values["email"]
		w.inStep()
	})
	t.Run("a nationality erased by a refused update is put back", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Values["employing_school_urn"] = "123456"
		w.run(1, "amend student refused refused_by_register")
		w.holds(record.Values{"nationality": "GB"})
		w.s1().Values["nationality"] = "FR"
		w.run(1, "amend student refused refused_by_register")
		w.holds(record.Values{"nationality": ""})
		*w.s1() = postgraduate(1)
		w.run(1, amended)
		w.inStep()
	})
	t.Run("a trainee who moved cycle on the website is found by ID", func(t *testing.T) {
		w := loadedWorld(t)
		lastYear := (registertest.Period - 1).Start().Format(time.DateOnly)
		w.edit(record.Values{"trainee_start_date": lastYear})
		w.s1().Values["email"] = "new@example.org"
		w.run(1, amended)
		w.holds(record.Values{"trainee_start_date": lastYear})
		w.warns("drift trainee_start_date")
	})
}

func TestClear(t *testing.T) {
	t.Parallel()
	for field, value := range map[string]string{
		"middle_names": "Jo", "previous_last_name": "Was", "ni_number": "QQ123456C", "application_id": "123", "ethnicity": "160",
		"disability1": "51", "course_subject_2": "100403", "itt_qualification_aim": "020", "training_initiative": "026",
		"additional_training_initiative": "026", "employing_school_urn": schools[3].URN, "training_partner_urn": sandbox.BuiltinPartners()[0].URN,
		"pg_apprenticeship_start_date": day("09-01"), "trainee_start_date": day("09-08"),
	} {
		t.Run(field+" waits for approval, and until then updates carry it", func(t *testing.T) {
			w := newWorld(t)
			w.s1().Values[field] = value
			w.run(1, created...)
			delete(w.s1().Values, field)
			w.s1().Values["email"] = "new@example.org"
			run := w.run(1, amended, "clear student proposed emptied")
			w.holds(record.Values{field: value})
			w.approve(run, 1, amended, "clear student confirmed")
			if field == "ethnicity" {
				w.holds(record.Values{field: "997"})
			} else {
				w.holds(record.Values{field: ""})
			}
			w.run(0)
			w.warns()
		})
	}
	t.Run("a rejected clear stays rejected until its data changes", func(t *testing.T) {
		w := loadedWorld(t)
		delete(w.s1().Values, "middle_names")
		w.reject(w.run(0, "clear student proposed emptied"))
		w.s1().Values["email"] = "new@example.org"
		if run := w.run(1, amended, "clear student rejected emptied"); run.State != record.RunCompleted {
			t.Errorf("the run is %s", run.State)
		}
		w.s1().Values["middle_names"] = "Sam"
		w.run(1, amended)
		delete(w.s1().Values, "middle_names")
		w.run(0, "clear student proposed emptied")
	})
	t.Run("an approved clear is dropped if the source has the value again", func(t *testing.T) {
		w := loadedWorld(t)
		delete(w.s1().Values, "middle_names")
		run := w.run(0, "clear student proposed emptied")
		w.s1().Values["middle_names"] = "Jo"
		w.approve(run, 0, "clear student stale source_changed")
		w.inStep()
	})
	t.Run("an approved clear spares a value typed into Register since", func(t *testing.T) {
		w := loadedWorld(t)
		delete(w.s1().Values, "middle_names")
		run := w.run(0, "clear student proposed emptied")
		w.edit(record.Values{"middle_names": "Theirs"})
		w.Advance(hour)
		w.approve(run, 0, "clear student stale stale", "amend student held conflict")
	})
	t.Run("nationality cannot be cleared, so is only reported", func(t *testing.T) {
		w := loadedWorld(t)
		delete(w.s1().Values, "nationality")
		w.run(0)
		w.warns("cannot_clear nationality")
	})
}

func TestWebsiteEdits(t *testing.T) {
	t.Parallel()
	const conflict = "amend student held conflict"
	t.Run("drift is kept by an update, and reported until resolved", func(t *testing.T) {
		w := loadedWorld(t)
		w.edit(record.Values{"last_name": "Married", "ni_number": "QQ123456C", "middle_names": ""})
		w.s1().Values["email"] = "new@example.org"
		w.run(1, amended)
		w.holds(record.Values{"last_name": "Married", "ni_number": "QQ123456C", "middle_names": "", "email": "new@example.org"})
		w.warns("drift last_name", "drift ni_number", "drift middle_names")

		w.resolve(record.Theirs, "last_name")
		w.resolve(record.Ours)
		w.approve(w.run(1, amended, "clear student proposed emptied"), 1, amended, "clear student confirmed")
		w.holds(record.Values{"last_name": "Married", "ni_number": "", "middle_names": "Jo"})
		w.warns()
	})
	t.Run("a conflict is held, and the record's other changes go", func(t *testing.T) {
		w := loadedWorld(t)
		w.edit(record.Values{"email": "theirs@example.org"})
		w.s1().Values["email"], w.s1().Values["middle_names"] = "ours@example.org", "Sam"
		w.run(1, amended, conflict)
		w.holds(record.Values{"email": "theirs@example.org", "middle_names": "Sam"})
		w.resolve(record.Ours)
		w.run(1, amended)
		w.inStep()
	})
	t.Run("Register's side is accepted until the source changes, even back to what it was", func(t *testing.T) {
		w := loadedWorld(t)
		w.edit(record.Values{"email": "theirs@example.org"})
		w.s1().Values["email"] = "ours@example.org"
		w.run(0, conflict)
		w.resolve(record.Theirs)
		w.s1().Values["middle_names"] = "Sam"
		w.run(1, amended)
		w.holds(record.Values{"email": "theirs@example.org"})
		w.warns()
		w.s1().Values["email"] = postgraduate(1).Values["email"]
		w.run(1, amended)
		w.inStep()
	})
	t.Run("different fields of one group conflict", func(t *testing.T) {
		w := loadedWorld(t)
		w.edit(record.Values{"disability2": "55"})
		w.s1().Values["disability1"] = "56"
		w.run(0, conflict)
		w.resolve(record.Ours)
		w.run(1, amended)
		w.inStep()
	})
	t.Run("the same edit on both sides costs no request", func(t *testing.T) {
		w := loadedWorld(t)
		w.edit(record.Values{"email": "same@example.org", "middle_names": ""})
		w.s1().Values["email"] = "same@example.org"
		delete(w.s1().Values, "middle_names")
		w.run(0, "amend student confirmed already_in_register")
		w.inStep()
	})
	t.Run("an edit made between plan and send is noticed, as the read must be under a minute old", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Values["email"], w.s1().Values["middle_names"] = "ours@example.org", "Sam"
		id := w.Start(record.Request{})
		_, err := w.Engine.Plan(t.Context(), id)
		w.Must(err)
		w.edit(record.Values{"email": "theirs@example.org", "last_name": "Married"})
		w.Advance(61 * time.Second)
		w.checkChanges(w.Drive(id).Changes, amended, conflict)
		w.holds(record.Values{"email": "theirs@example.org", "last_name": "Married", "middle_names": "Sam"})
	})
	for _, state := range []string{sandbox.StateWithdrawn, sandbox.StateRecommended, sandbox.StateAwarded} {
		t.Run("a trainee who is "+state+" is held at no request", func(t *testing.T) {
			w := loadedWorld(t)
			w.Must(w.Sandbox.SetState(w.Trainee(0).ID, state))
			w.s1().Values["email"], w.s1().Placements[1] = "new@example.org", atSchool(4, day("02-02"))
			w.run(0, "amend student held locked", "create placement held locked", "delete placement held locked")
			w.resolve(record.Theirs)
			w.run(0)
			w.s1().Values["email"] = "newer@example.org"
			w.run(0, "amend student held locked")
		})
	}
	t.Run("a trainee locked between read and write is held", func(t *testing.T) {
		w := loadedWorld(t)
		w.s1().Values["email"] = "new@example.org"
		id := w.Start(record.Request{})
		_, err := w.Engine.Plan(t.Context(), id)
		w.Must(err)
		w.Must(w.Sandbox.SetState(w.Trainee(0).ID, sandbox.StateWithdrawn))
		w.checkChanges(w.Drive(id).Changes, "amend student held locked")
	})
	t.Run("a trainee deleted on the website is created again only on request", func(t *testing.T) {
		w := loadedWorld(t)
		w.Must(w.Sandbox.DeleteTrainee(w.Trainee(0).ID))
		w.run(0, "create student held gone")
		w.resolve(record.Theirs)
		w.run(0)
		w.s1().Values["email"] = "new@example.org"
		w.run(0, "create student held gone")
		w.resolve(record.Ours)
		w.run(1, created...)
		w.holds(record.Values{"email": "new@example.org"})
	})
	t.Run("children removed on the website are created again only on request", func(t *testing.T) {
		w := loadedWorld(t)
		held := w.Trainee(0)
		w.Must(w.Sandbox.RemovePlacement(held.ID, held.Placements[0].ID))
		w.Must(w.Sandbox.RemoveDegree(held.ID, held.Degrees[0].ID))
		w.run(0, "create placement held gone", "create degree held gone")
		w.resolve(record.Ours)
		w.run(2, "create placement confirmed", "create degree confirmed")
		w.inStep()
	})
}

func TestAnUpdateDoesNotPutBackAPartnerThatStaffRemoved(t *testing.T) {
	w := newWorld(t)
	partner := sandbox.BuiltinPartners()[0]
	w.s1().Values["training_partner_urn"], w.s1().Values["training_partner_ukprn"] = partner.URN, partner.UKPRN
	w.run(1, created...)
	removed := record.Values{"training_partner_urn": "", "training_partner_ukprn": ""}
	w.edit(removed)
	w.s1().Values["email"] = "first@example.org"
	w.run(1, amended)
	w.holds(removed)
	w.resolve(record.Theirs)
	w.s1().Values["email"] = "second@example.org"
	w.run(1, amended)
	w.holds(removed)
}

func TestARejectionOutlastsAnExportThatMissesTheStudent(t *testing.T) {
	w := loadedWorld(t)
	delete(w.s1().Values, "middle_names")
	w.reject(w.run(0, "clear student proposed emptied"))
	whole := w.Source
	w.Source = []sample.Trainee{postgraduate(2)}
	w.Run()
	w.Source = append(whole, w.Source...)
	w.run(0, "clear student rejected emptied")
}
