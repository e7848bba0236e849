package sandbox

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lodge/lodge/internal/register/rules"
)

// duplicatesOf returns, oldest first, the trainees that Register takes for the
// one in a valid request. It sees only rows up to the serial visible.
//
// The check is lopsided, as Register's is: it compares the request's untidied
// last name with the tidied one stored, and the cycle of the request's ITT start
// with the stored trainee's own start. So an exact repeat can get through.
func (s *store) duplicatesOf(request rules.Values, visible uint64) []*trainee {
	courseStart, _ := rules.ParseDate(request["itt_start_date"])
	cycle, givenName := rules.CycleOf(courseStart), firstGivenName(request["first_names"])
	born := rules.FieldEcho("date_of_birth", request["date_of_birth"])

	var matches []*trainee
	for _, t := range likeName(s.byBirth[born], strings.ToLower(request["last_name"])) {
		if t.serial <= visible && !t.deleted && t.cycle == cycle && t.fields["training_route"] == request["training_route"] &&
			(strings.EqualFold(t.fields["email"], request["email"]) || firstGivenName(t.fields["first_names"]) == givenName) {
			matches = append(matches, t)
		}
	}
	slices.SortFunc(matches, func(a, b *trainee) int { return cmp.Compare(a.serial, b.serial) })
	return matches
}

// likeName treats name as Register does: as an SQL LIKE pattern.
func likeName(byName map[string][]*trainee, name string) []*trainee {
	if !strings.ContainsAny(name, `%_\`) {
		return byName[name]
	}
	pattern := likePattern(name)
	var found []*trainee
	for held, trainees := range byName {
		if pattern.MatchString(held) {
			found = append(found, trainees...)
		}
	}
	return found
}

func likePattern(like string) *regexp.Regexp {
	var expr strings.Builder
	escaped := false
	for _, r := range like {
		switch {
		case escaped || !strings.ContainsRune(`%_\`, r):
			expr.WriteString(regexp.QuoteMeta(string(r)))
		case r == '%':
			expr.WriteString(".*")
		case r == '_':
			expr.WriteString(".")
		}
		escaped = !escaped && r == '\\'
	}
	return regexp.MustCompile("^(?s:" + expr.String() + ")$")
}

// firstGivenName keeps only a to z, so two names in other scripts are equal.
func firstGivenName(names string) string {
	letters := strings.Map(func(r rune) rune {
		if r == ' ' || 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, strings.ToLower(strings.TrimSpace(names)))
	first, _, _ := strings.Cut(letters, " ")
	return first
}
