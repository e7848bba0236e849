package plan

import (
	"slices"

	"github.com/lodge/lodge/internal/record"
	"github.com/lodge/lodge/internal/register/fields"
)

// Confirm checks Register's copy of a record against the create or update that was sent, since a
// success does not prove that a value was stored. It returns the versions to submit, and the
// fields of an update that did not take.
func Confirm(write *record.Write, held *record.Remote) (versions []record.Version, lost []string) {
	if write.Kind == record.KindCreate {
		return confirmCreate(write.Creates, held), nil
	}

	next := write.Prior.Next()
	if next.Echo[FactState] != "" {
		next.Echo[FactState] = held.Facts[FactState] // put there by an outcome, which staff may have undone
	}
	expected := expectedEcho(write.Entity, write.Sent)
	for _, g := range groupsOf[write.Entity] {
		for _, field := range g.fields {
			now := held.Values[field]
			switch {
			case !slices.Contains(write.Fields, field):
				// An edit made in Register keeps its old echo, so it is reported until resolved.
				if write.Before[field] == write.Prior.Echo[field] && now == expected[field] || schoolOwns(held, field) {
					next.Echo.Set(field, now)
				}
			case holds(held, write.Sent, field):
				next = rebase(next, []group{{g.name, []string{field}}}, write.Sent, held)
			default:
				lost = append(lost, field)
			}
		}
	}
	return []record.Version{next}, lost
}

// confirmCreate treats what a create made exactly as it would a record found in Register. So a
// postcode that nesting lost is sent next, and an edit made before a late read-back is not overwritten.
func confirmCreate(creates []record.Record, held *record.Remote) []record.Version {
	versions := []record.Version{adoptValues(&creates[0], held)}
	ours, theirs := pointers(creates[1:]), pointers(held.Children)
	pairs := pairChildren(ours, theirs, true)
	for i, want := range ours {
		if j, ok := pairs[i]; ok {
			versions = append(versions, adoptValues(want, theirs[j]))
		}
	}
	return versions
}

// Landed looks in a read of the trainee for a degree, placement or update whose reply was lost,
// and returns the record that shows it. An update that changes nothing visible could still be on
// its way, and overwrite a later one, so it counts only once the read is final.
func Landed(write *record.Write, trainee *record.Remote, final bool) *record.Remote {
	if write.Kind == record.KindCreate {
		for _, child := range pointers(trainee.Children) {
			if child.Entity == write.Entity && !slices.Contains(write.Known, child.ID) && sameChild(&write.Creates[0], child) {
				return child
			}
		}
		return nil
	}
	held := trainee.Find(write.RemoteID)
	if held == nil || !holdsAll(held, write.Sent, write.Fields...) {
		return nil
	}
	visible := slices.ContainsFunc(write.Fields, func(field string) bool {
		return held.Values[field] != write.Before[field] && !schoolOwns(held, field)
	})
	if !visible && !final {
		return nil
	}
	return held
}

// Created looks among trainees that no student is linked to for the one that a create made. If
// there is none, it returns any that are like it, since staff may have edited it meanwhile.
func Created(write *record.Write, unlinked []*record.Remote) (created *record.Remote, lookalikes []record.Lookalike) {
	want := identityOf(write.Creates[0].Values, "")
	for _, trainee := range unlinked {
		if slices.Contains(write.Known, trainee.ID) {
			continue
		}
		theirs := remoteIdentity(trainee)
		if theirs.providerID == want.providerID && theirs.hesaID == want.hesaID {
			return trainee, nil
		}
		if shares := want.shares(theirs); shares != "" {
			lookalikes = append(lookalikes, record.Lookalike{RemoteID: trainee.ID, Shares: shares})
		}
	}
	return nil, lookalikes
}

// Duplicate applies the adoption rules to the matches in a 409, which is evidence and not identity.
// It returns the one to adopt, or nil.
func Duplicate(write *record.Write, matches []*record.Remote) *record.Remote {
	if write.Kind != record.KindCreate {
		return nil
	}
	want := identityOf(write.Creates[0].Values, write.Creates[0].Values[FactTRN])
	matches = slices.DeleteFunc(slices.Clone(matches), func(held *record.Remote) bool {
		return slices.Contains(write.Known, held.ID) || held.Entity == fields.Student && !want.adopts(remoteIdentity(held))
	})
	if len(matches) != 1 {
		return nil
	}
	return matches[0]
}

func pointers[T any](items []T) []*T {
	result := make([]*T, len(items))
	for i := range items {
		result[i] = &items[i]
	}
	return result
}
