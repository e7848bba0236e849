package aggregator

import (
	"context"
	"regexp"
	"slices"

	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// Action is something that an administrator can do to a record.
type Action string

// None of them deletes anything.
const (
	// Remove takes a record out of the index until its source changes it, and Hold until it is restored.
	Remove Action = "remove"
	Hold   Action = "hold"
	// Restore puts it back, through the duplicate check.
	Restore Action = "restore"
	// Promote makes a duplicate the primary, and its primary a duplicate.
	Promote Action = "promote"
	// Confirm agrees that a record duplicates the other of its pair.
	Confirm Action = "confirm"
	// Distinguish declares a pair to be two different things, for good.
	Distinguish Action = "distinct"
)

// Decision is an action on one record.
type Decision struct {
	Action Action
	// ID may be any of the record's URLs.
	ID string
	// Other, if set, is the record that the administrator saw it paired with. The decision is refused if that has changed.
	Other string
	By    string
}

// Outcome is a record after a decision.
type Outcome struct {
	Record *store.Record
	// Changed is false if it was already as asked.
	Changed bool
	// Sentence tells the administrator where it now stands.
	Sentence string
}

func (o Outcome) describe(action Action) string {
	r := o.Record
	standing := map[store.State]string{
		store.Indexed:   "is published",
		store.Duplicate: "is a duplicate of " + r.Match.ID + ", and is not published",
		store.Removed:   "is removed, until its source uploads a change",
		store.Held:      "is removed, and held until it is restored",
	}[r.State]
	switch {
	case !o.Changed:
		return "Nothing to do: record " + r.ID + " " + standing + "."
	case action == Promote:
		return "Record " + r.ID + " is now the primary, and " + standing + "."
	case action == Distinguish:
		return "The two records will be kept apart. Record " + r.ID + " " + standing + "."
	}
	return "Record " + r.ID + " " + standing + "."
}

var linkedID = regexp.MustCompile(`(?:/dpp/resource/|/records/|^oai:ispp:)([a-z0-9]+)`)

// idIn takes an ID out of a link, which is what a helpdesk is sent. Other text is returned as it is.
func idIn(text string) string {
	if parts := linkedID.FindStringSubmatch(text); parts != nil {
		return parts[1]
	}
	return text
}

func errNoRecord(id string) error {
	return refuse(NotFound, "there is no record %.40q: a record's ID is in its retrieval URL, after /dpp/resource/", id)
}

// Decide carries out an administrator's decision, and records who made it.
func (a *Aggregator) Decide(ctx context.Context, d Decision) (Outcome, error) {
	// A command starts with an empty mirror, which must not be filled while uploads wait.
	if err := a.mirror.sync(ctx); err != nil {
		return Outcome{}, err
	}
	d.ID = idIn(d.ID)
	var outcome Outcome
	err := a.write(ctx, nil, func(e *edit) error {
		c, err := e.revise(d.ID)
		if err != nil {
			return err
		}
		other := c.Match.ID
		changes, err := e.decide(d, c)
		if err != nil {
			return err
		}
		if outcome.Changed = len(changes) > 0; outcome.Changed {
			e.put(changes...)
			e.Log(store.Decision{RecordID: d.ID, Action: string(d.Action), OtherID: other, By: d.By})
		}
		outcome.Record = e.record(d.ID)
		outcome.Sentence = outcome.describe(d.Action)
		return nil
	})
	if err == nil && outcome.Changed {
		a.logger.Info("decision", "action", d.Action, "id", d.ID)
	}
	return outcome, err
}

// decide returns the records that change, which is none if there is nothing to do.
func (e *edit) decide(d Decision, c *change) ([]*change, error) {
	withdrawn := c.State == store.Removed || c.State == store.Held
	switch d.Action {
	case Remove, Hold:
		if c.State == store.Held || d.Action == Remove && withdrawn {
			return nil, nil
		}
		if c.State, c.Match = store.Removed, (store.Match{}); d.Action == Hold {
			c.State = store.Held
		}
		return []*change{c}, nil
	case Restore:
		if !withdrawn {
			return nil, nil
		}
		e.check(c)
		return []*change{c}, nil
	case Promote, Confirm, Distinguish:
		if withdrawn {
			return nil, refuse(BadRequest, "record %s has been removed: restore it first", c.ID)
		}
		return e.settle(d, c)
	}
	return nil, refuse(BadRequest, "%.40q is not something that can be done to a record", d.Action)
}

func (e *edit) settle(d Decision, c *change) ([]*change, error) {
	switch {
	case d.Other != "" && d.Other != c.Match.ID:
		return nil, refuse(BadRequest, "these two records are no longer paired, so nothing was changed")
	case c.Match.ID == "":
		return nil, e.unpaired(d.Action, c.ID)
	}
	other, err := e.revise(c.Match.ID)
	if err != nil {
		return nil, err
	}
	switch d.Action {
	case Distinguish:
		c.DistinctFrom = append(slices.Clone(c.DistinctFrom), other.ID)
		e.check(c)
		return []*change{c}, nil
	case Promote:
		return e.prefer(c, other, c.Match.Reason)
	}
	if other.State != store.Indexed {
		return nil, refuse(BadRequest, "record %s is no longer published, so nothing can duplicate it: promote this one, or remove it", other.ID)
	}
	if c.Match.Reviewed && e.primaryOf(&c.Record) != nil {
		return nil, nil
	}
	return e.prefer(other, c, c.Match.Reason)
}

// unpaired is the error for settling a record that matches no other, or nil if it is as asked already.
func (e *edit) unpaired(action Action, id string) error {
	followers := e.mirror.where(func(r *store.Record) bool { return r.Match.ID == id })
	switch {
	case action != Promote && len(followers) > 0:
		return refuse(BadRequest, "record %s is a primary: name the record that matches it, such as %s", id, followers[0].ID)
	case action == Confirm:
		return refuse(BadRequest, "record %s has not been matched with any other", id)
	}
	return nil
}

// prefer makes one of a pair the primary of the other, and of all that duplicated the other.
func (e *edit) prefer(winner, loser *change, reason string) (changes []*change, err error) {
	if winner.State != store.Indexed || winner.Match.ID == loser.ID {
		winner.State, winner.Match = store.Indexed, store.Match{}
		changes = append(changes, winner)
	}
	if loser.State == store.Indexed || loser.Match.ID == winner.ID {
		loser.State, loser.Match = store.Duplicate, store.Match{ID: winner.ID, Checksum: winner.Checksum, Reason: reason, Reviewed: true}
		changes = append(changes, loser)
	} else {
		// With its old primary gone, the winner may match a third record, which the administrator should hear of.
		e.check(winner)
	}
	for _, follower := range e.mirror.where(func(r *store.Record) bool { return r.Match.ID == loser.ID && r.ID != winner.ID }) {
		c, err := e.revise(follower.ID)
		if err != nil {
			return nil, err
		}
		// Any that is left behind is listed for the administrator, and checked afresh at its next upload.
		alike := c.Match.Checksum == loser.Checksum || e.rules.CompareProfiles(c.profile, winner.profile).Duplicate
		if c.State == store.Duplicate && c.Match.ID == loser.ID && alike && !areDistinct(&c.Record, &winner.Record) {
			c.Match.ID, c.Match.Checksum = winner.ID, winner.Checksum
			changes = append(changes, c)
		}
	}
	return changes, nil
}
