package sandbox

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/lodge/lodge/internal/register/rules"
)

// Register accepts other_grade and never stores it.
var isDegreeKey = oneOf(append([]string{"other_grade"}, rules.DegreeFields...)...)

// degreeKindFields are rewritten together, from the request alone, whenever an
// update sends either type of degree.
var degreeKindFields = []string{"uk_degree", "non_uk_degree", "country"}

func createDegree(s *Server, c *call, t *trainee) reply {
	sent := c.data.scalars(isDegreeKey)
	if len(sent) == 0 {
		return missingData()
	}
	request := sent.values()
	// A duplicate outranks a failed validation.
	if matches := duplicateDegrees(t, rules.DegreeEcho(request, s.opts.Codes), nil, c.visible); len(matches) > 0 {
		return duplicateDegree(matches)
	}
	if violations := s.checker(c.now).Degree(request); len(violations) > 0 {
		return unprocessable(messagesOf(violations)...)
	}
	return dataReply(http.StatusCreated, s.addDegree(t, request, c.now), writeDegree)
}

func updateDegree(s *Server, c *call, t *trainee, held *child) reply {
	sent := c.data.scalars(isDegreeKey)
	if len(sent) == 0 {
		return missingData()
	}
	request := sent.values()
	changing, uk := slices.Collect(maps.Keys(sent)), held.uk
	retyped := sent.has("uk_degree") || sent.has("non_uk_degree")
	if retyped {
		changing, uk = append(changing, degreeKindFields...), rules.IsUKDegree(request)
	}
	// next drops unknown codes; checked keeps them, for the messages.
	merged := func(codes *rules.CodeLists) rules.Values {
		fields, echo := maps.Clone(held.fields), rules.DegreeEcho(request, codes)
		for _, field := range changing {
			setOrClear(fields, field, echo[field])
		}
		return fields
	}
	next, checked := merged(s.opts.Codes), merged(nil)

	if matches := duplicateDegrees(t, next, held, c.visible); len(matches) > 0 {
		return duplicateDegree(matches)
	}
	if violations := s.checker(c.now).StoredDegree(checked, uk); len(violations) > 0 {
		return unprocessable(messagesOf(violations)...)
	}
	if retyped {
		held.original["uk_degree"] = next["uk_degree"]
	}
	setDegree(t, held, next, uk, c.now)
	return dataReply(http.StatusOK, held, writeDegree)
}

func duplicateDegrees(t *trainee, echo rules.Values, except *child, visible uint64) []*child {
	key := rules.DegreeKeyOf(echo)
	var matches []*child
	for _, held := range t.degrees {
		if held != except && held.serial <= visible && key.Matches(rules.DegreeKeyOf(held.fields)) {
			matches = append(matches, held)
		}
	}
	return matches
}

func duplicateDegree(matches []*child) reply {
	return conflict("This is a duplicate degree", matches, writeDegree)
}

func (s *Server) addDegree(t *trainee, request rules.Values, now time.Time) *child {
	fields, uk := rules.DegreeEcho(request, s.opts.Codes), rules.IsUKDegree(request)
	degree := &child{row: s.store.newRow(now), original: maps.Clone(fields)}
	if !uk {
		delete(degree.original, "uk_degree")
	} else if fields["institution"] == "" {
		// "Other UK institution" has an identifier, but no code.
		degree.original["institution"] = "other"
	}
	t.degrees = append(t.degrees, degree)
	setDegree(t, degree, fields, uk, now)
	return degree
}

func setDegree(t *trainee, degree *child, fields rules.Values, uk bool, now time.Time) {
	degree.set(fields, nil, now)
	degree.uk, t.updated = uk, now
	slices.SortStableFunc(t.degrees, func(a, b *child) int {
		return cmp.Compare(wholeNumber(a.fields["graduation_year"]), wholeNumber(b.fields["graduation_year"]))
	})
}

func writeDegree(w *jsonWriter, degree *child) {
	w.object(func() {
		w.key("degree_id").text(degree.id)
		for _, field := range rules.DegreeFields {
			w.field(degree.fields, field)
		}
		w.key("other_grade").null()
		for _, field := range []string{"subject", "grade", "institution", "uk_degree"} {
			w.key(field + "_uuid").textOrNull(codeUUID(field, degree.original[field]))
		}
		writeTimestamps(w, degree.row)
	})
}

// codeUUID makes up a stable identifier, as the API does not publish Register's own.
func codeUUID(field, code string) string {
	if code == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(field + "/" + code))
	h := hex.EncodeToString(sum[:16])
	return h[:8] + "-" + h[8:12] + "-4" + h[13:16] + "-8" + h[17:20] + "-" + h[20:]
}
