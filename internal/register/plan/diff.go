package plan

import (
	"slices"

	"github.com/lodge/lodge/internal/record"
)

// A finding is what comparing one group three ways calls for.
type finding int

const (
	inStep    finding = iota
	toSend            // only the source changed
	agreed            // the source changed, and Register is already so
	emptied           // the source emptied a field, and changed nothing else in its group
	drifted           // only Register changed
	conflict          // both changed, to different values
	contested         // the two already differed on adoption
	findings
)

// A threeWay is one linked record as the source wants it, as last submitted, and as Register holds it.
type threeWay struct {
	want    *record.Record
	version record.Version
	held    *record.Remote
}

// sort files each of the record's groups under its finding, leaving out those in step.
func (t threeWay) sort() (sorted [findings][]group) {
	for _, g := range groupsOf[t.want.Entity] {
		if f := t.examine(g); f != inStep {
			sorted[f] = append(sorted[f], g)
		}
	}
	return sorted
}

func (t threeWay) examine(g group) finding {
	var changed, nulled, edited, undecided bool
	for _, field := range g.fields {
		ours, submitted := t.want.Values[field], t.version.Reported[field]
		changed = changed || ours != "" && ours != submitted
		nulled = nulled || ours == "" && submitted != ""
		edited = edited || t.held.Values[field] != t.version.Echo[field] && !schoolOwns(t.held, field)
		undecided = undecided || slices.Contains(t.version.Undecided, field)
	}
	if accepted, ok := t.version.Accepted[g.name]; ok && accepted == g.fingerprint(t.want.Values) {
		changed, nulled, undecided = false, false, false
	} else if ok {
		// Register holds neither what was submitted nor what is wanted, so any value is news.
		changed = slices.ContainsFunc(g.fields, func(field string) bool { return t.want.Values[field] != "" })
	}

	switch {
	case !changed && !nulled && !edited:
		return inStep
	case (changed || nulled) && t.agrees(g):
		return agreed
	case g.name == nationality && edited && t.held.Values[nationality] == "" && t.want.Values[nationality] != "":
		// The website cannot leave it empty. A refused update erases it (v2026.1), so put it back.
		return toSend
	case changed && undecided:
		return contested
	case edited && (changed || nulled):
		return conflict
	case edited:
		return drifted
	case changed:
		return toSend
	}
	return emptied
}

// agrees reports whether Register is visibly as the source wants the group. A changed value that
// Register would discard is still sent once, as only Register can say that it does.
func (t threeWay) agrees(g group) bool {
	for _, field := range g.fields {
		ours, submitted := t.want.Values[field], t.version.Reported[field]
		switch {
		case ours == "" && submitted == "":
		case ours != "" && ours != submitted:
			if !shows(t.held, t.want.Values, field) {
				return false
			}
		case !holds(t.held, t.want.Values, field):
			return false
		}
	}
	return true
}

// differences lists the groups' fields in which the source and Register part ways.
func (t threeWay) differences(groups []group) []record.FieldChange {
	var changes []record.FieldChange
	for _, g := range groups {
		for _, field := range g.fields {
			ours, theirs := t.want.Values[field], t.held.Values[field]
			edited := theirs != t.version.Echo[field]
			if ours != theirs && (ours != t.version.Reported[field] || edited) {
				changes = append(changes, record.FieldChange{Field: field, From: theirs, To: ours})
			}
		}
	}
	return changes
}

// rebase returns the version with the groups settled: their echo is what Register holds now, and
// their submitted values are the given ones.
func rebase(version record.Version, groups []group, reported record.Values, held *record.Remote) record.Version {
	next := version.Next()
	for _, g := range groups {
		delete(next.Accepted, g.name)
		for _, field := range g.fields {
			next.Reported.Set(field, reported[field])
			next.Echo.Set(field, held.Values[field])
			next.Undecided = slices.DeleteFunc(next.Undecided, func(f string) bool { return f == field })
		}
	}
	return next
}

func fieldNames(changes []record.FieldChange) []string {
	names := make([]string, len(changes))
	for i, change := range changes {
		names[i] = change.Field
	}
	return names
}
