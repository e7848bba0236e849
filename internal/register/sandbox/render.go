package sandbox

import (
	"maps"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

const timestampLayout = "2006-01-02T15:04:05.000Z"

// storedFields are the input fields held in details.fields.
var storedFields = slices.DeleteFunc(slices.Clone(rules.TraineeFields), isDisabilitySlot)

var outcomeFields = []string{
	"defer_date", "defer_reason", "reinstate_date", "outcome_date", "withdrawal_date", "withdrawal_trigger",
	"withdrawal_future_interest", "withdrawal_another_reason", "withdrawal_safeguarding_concern_reasons",
}

var ethnicBackgrounds = map[string]string{
	"100": "Bangladeshi", "101": "Chinese", "103": "Indian", "104": "Pakistani", "119": "Another Asian background",
	"120": "African", "121": "Caribbean", "139": "Another Black background",
	"140": "Asian and White", "141": "Black African and White", "142": "Black Caribbean and White", "159": "Another Mixed background",
	"160": "British, English, Northern Irish, Scottish, or Welsh", "163": "Traveller or Gypsy", "166": "Irish",
	"168": "Roma", "179": "Another White background",
	"180": "Arab", "899": "Another ethnic background", rules.EthnicityNotKnown: "Not provided",
}

func ethnicGroup(code string) string {
	switch {
	case code == "":
		return ""
	case code < "120":
		return "asian_ethnic_group"
	case code < "140":
		return "black_ethnic_group"
	case code < "160":
		return "mixed_ethnic_group"
	case code < "180":
		return "white_ethnic_group"
	case code < rules.EthnicityNotKnown:
		return "other_ethnic_group"
	}
	return "not_provided_ethnic_group"
}

func writeTrainee(w *jsonWriter, t *trainee) {
	w.object(func() {
		w.key("trainee_id").text(t.id)
		w.key("trn").textOrNull(t.trn)
		w.key("ukprn").text(ProviderUKPRN)
		w.key("state").text(t.state)
		w.key("record_source").text(t.source)
		for _, field := range storedFields {
			if !t.bare || !isAPIOnly(field) {
				w.field(t.fields, field)
			}
		}
		writeCourse(w, t)
		writeDiversity(w, t)
		writeOutcomes(w, t)
		writeTimestamps(w, t.row)
		writeArray(w.key("placements"), t.placements, writePlacement)
		writeArray(w.key("degrees"), t.degrees, writeDegree)
	})
}

func writeTimestamps(w *jsonWriter, r row) {
	w.key("created_at").timestamp(r.created, timestampLayout)
	w.key("updated_at").timestamp(r.updated, timestampLayout)
}

func writeCourse(w *jsonWriter, t *trainee) {
	if youngest, oldest, known := rules.AgeRange(t.fields["course_age_range"]); known {
		w.key("course_min_age").int(youngest)
		w.key("course_max_age").int(oldest)
	} else {
		w.key("course_min_age").null()
		w.key("course_max_age").null()
	}
	route, level, qualification := t.fields["training_route"], "undergrad", "QTS"
	if rules.NeedsDegree(route) {
		level = "postgrad"
	}
	if rules.IsEarlyYears(route) {
		qualification = "EYTS"
	}
	w.key("course_education_phase").text(t.phase)
	w.key("course_level").text(level)
	w.key("course_qualification").text(qualification)
	w.key("course_title").null()
	w.key("course_itt_start_date").textOrNull(t.fields["itt_start_date"])
}

func writeDiversity(w *jsonWriter, t *trainee) {
	slots := t.shownSlots()
	for _, slot := range slices.Sorted(maps.Keys(slots)) {
		switch value := slots[slot]; {
		case value.null:
			w.key(slot).null()
		case value.number:
			w.key(slot).raw(value.text)
		default:
			w.key(slot).text(value.text)
		}
	}
	diversity := "diversity_not_disclosed"
	if t.diversityDisclosed {
		diversity = "diversity_disclosed"
	}
	w.key("ethnic_background").textOrNull(ethnicBackgrounds[t.fields["ethnicity"]])
	w.key("ethnic_group").textOrNull(ethnicGroup(t.fields["ethnicity"]))
	w.key("additional_ethnic_background").null()
	w.key("disability_disclosure").text(string(t.disability))
	w.key("diversity_disclosure").text(diversity)
}

// shownSlots gives "prefer not to say" for a trainee with no slots stored.
func (d details) shownSlots() params {
	if len(d.slots) == 0 {
		return params{"disability1": {text: "98"}}
	}
	return d.slots
}

func writeOutcomes(w *jsonWriter, t *trainee) {
	for _, field := range outcomeFields {
		w.field(t.outcome, field)
	}
	if w.key("withdrawal_reasons"); t.withdrawalReasons == nil {
		w.null()
	} else {
		writeTexts(w, t.withdrawalReasons)
	}
	w.key("submitted_for_trn_at").timestamp(t.submitted, timestampLayout)
	w.key("recommended_for_award_at").timestamp(t.recommended, time.RFC3339)
	w.key("awarded_at").timestamp(t.awarded, timestampLayout)
}
