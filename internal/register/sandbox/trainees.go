package sandbox

import (
	"maps"
	"net/http"

	"github.com/lodge/lodge/internal/register/rules"
)

// traineeParams is false when the request holds nothing that Register knows.
func (c *call) traineeParams() (params, bool) {
	sent := c.data.scalars(isTraineeKey)
	return sent, len(sent) > 0 || c.data.hasArray(nestedDegrees) || c.data.hasArray(nestedPlacements)
}

// showTrainee is the one endpoint that does not wrap its answer in "data".
func showTrainee(_ *Server, _ *call, t *trainee) reply {
	return jsonReply(http.StatusOK, func(w *jsonWriter) { writeTrainee(w, t) })
}

func createTrainee(s *Server, c *call) reply {
	sent, ok := c.traineeParams()
	if !ok {
		return missingData()
	}
	if sent["hesa_id"].number {
		return crashed()
	}
	next := details{fields: rules.Values{"ethnicity": rules.EthnicityNotKnown}}.merge(sent)
	degrees := c.data.objects(nestedDegrees, isDegreeKey)
	placements := c.data.objects(nestedPlacements, isPlacementKey)

	checker := s.checker(c.now)
	violations := checkTrainee(checker, next, sent)
	violations = append(violations, checker.NestedDegrees(next.fields["training_route"], degrees)...)
	violations = append(violations, checker.NestedPlacements(placements)...)
	if len(violations) > 0 {
		return c.refuseTrainee(messagesOf(violations)...)
	}
	if matches := s.store.duplicatesOf(next.fields, c.visible); len(matches) > 0 {
		if c.enhancedErrors {
			// Register's rewriter cannot handle this answer.
			return crashed()
		}
		return conflict("This trainee is already in Register", matches, writeTrainee)
	}
	if late := checker.Disclosure(next.slots.values()); len(late) > 0 {
		return refusedLate(late[0].Message, "diversity", "disability_ids")
	}
	if sentEmptyNationality(sent) {
		return c.refuseTrainee("Nationalisations nationality must exist")
	}

	if next.fields["trainee_start_date"] == "" {
		next.fields["trainee_start_date"] = next.fields["itt_start_date"]
	}
	s.tidy(next.fields)
	t := s.store.add(next, "api", c.now)
	for _, degree := range degrees {
		s.addDegree(t, degree, c.now)
	}
	for _, placement := range placements {
		s.addPlacement(t, rules.NestedPlacement(placement), c.now)
	}
	// Saving and submitting are separate commits.
	if c.crashesAt(FaultDraft) {
		return crashed()
	}
	s.submitForTRN(t, c.now)
	return dataReply(http.StatusCreated, t, writeTrainee)
}

func updateTrainee(s *Server, c *call, t *trainee) reply {
	sent, ok := c.traineeParams()
	if !ok {
		return missingData()
	}
	t.bare = false
	next := t.merge(sent)
	if refusal, refused := s.checkUpdate(c, t, next, sent); refused {
		// Register deletes the stored nationality before it validates a new one.
		if sent.has("nationality") && !sent["nationality"].null && t.fields["nationality"] != "" {
			delete(t.fields, "nationality")
			t.updated = c.now
		}
		return refusal
	}
	s.tidy(next.fields)
	if t.differsVisibly(next) {
		t.updated = c.now
	}
	s.store.setDetails(t, next)
	return dataReply(http.StatusOK, t, writeTrainee)
}

// checkUpdate checks the whole merged trainee and its stored degrees, so a value
// that was once valid can block an unrelated edit.
func (s *Server) checkUpdate(c *call, t *trainee, next details, sent params) (refusal reply, refused bool) {
	if sent["hesa_id"].number {
		return crashed(), true
	}
	checker := s.checker(c.now)
	violations := checkTrainee(checker, next, sent)
	degrees := make([]rules.Values, len(t.degrees))
	for i, degree := range t.degrees {
		degrees[i] = degree.fields
		violations = append(violations, checker.StoredDegree(degree.fields, degree.uk)...)
	}
	violations = append(violations, checker.DegreeList(next.fields["training_route"], degrees)...)
	switch {
	case len(violations) > 0:
		return c.refuseTrainee(messagesOf(violations)...), true
	case sentEmptyNationality(sent):
		return refusedLate("must exist", "nationalisations.nationality"), true
	}
	return reply{}, false
}

// checkTrainee adds what only the wire can tell the rules: which values were
// numbers, which were empty rather than null, and which were not sent at all.
func checkTrainee(checker rules.Checker, next details, sent params) []rules.Violation {
	v := maps.Clone(next.fields)
	for slot, value := range next.slots {
		v[slot] = value.text
	}
	for key, value := range sent {
		if value.number {
			checker.Numbers = append(checker.Numbers, key)
		}
	}
	// An empty email is badly formed as well as blank, just as a space is.
	if email, ok := v["email"]; ok && email == "" {
		v["email"] = " "
	}
	// A stored veterans' bursary is an ordinary one: only a sent one replaces the initiative.
	if v["funding_method"] == rules.FundingMethodVeterans && sent["funding_method"].blank() {
		v["funding_method"] = "B"
	}
	// Stored links are not looked up again.
	for _, field := range []string{"training_partner_urn", "training_partner_ukprn", "employing_school_urn"} {
		if !sent.has(field) {
			delete(v, field)
		}
	}
	return checker.Trainee(v)
}

func sentEmptyNationality(sent params) bool {
	nationality, ok := sent["nationality"]
	return ok && !nationality.null && nationality.blank()
}
