package aggregator

import (
	"slices"

	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/match"
)

// check decides whether a record is a duplicate. One that is already Indexed stays so, and is only
// marked for the administrator. Only public summaries are compared, so that the verdict says nothing
// of a withheld address to someone who uploads guesses at it.
func (e *edit) check(c *change) {
	var best match.Verdict
	var primary *store.Record
	e.eachNeighbour(c, func(other *store.Record, profile *match.Profile) {
		verdict := e.rules.CompareProfiles(c.profile, profile)
		if !verdict.Duplicate || verdict.Score < best.Score || areDistinct(&c.Record, other) {
			return
		}
		its := e.primaryOf(other)
		if its == nil || its.ID == c.ID || areDistinct(&c.Record, its) {
			return
		}
		if listed := c.State == store.Indexed && its.Match.ID == c.ID; listed {
			return
		}
		if primary == nil || verdict.Score > best.Score || its.Received < primary.Received {
			best, primary = verdict, its
		}
	})
	if primary == nil {
		c.State, c.Match = store.Indexed, store.Match{}
		return
	}
	c.Match = store.Match{ID: primary.ID, Checksum: primary.Checksum, Reason: best.String(), Reviewed: c.Match.Reviewed && c.Match.ID == primary.ID}
	if c.State != store.Indexed {
		c.State = store.Duplicate
	}
}

// eachNeighbour visits the other records that share a key with one.
func (e *edit) eachNeighbour(c *change, visit func(*store.Record, *match.Profile)) {
	for _, other := range e.mirror.sharing(c.keys) {
		if id := other.record.ID; id != c.ID && e.pending[id] == nil {
			visit(other.record, other.profile)
		}
	}
	for _, n := range e.blocks.sharing(c.keys) {
		if other := e.changes[n]; other.ID != c.ID && e.pending[other.ID] == other {
			visit(&other.Record, other.profile)
		}
	}
}

// primaryOf returns the Indexed record that stands for one: itself, or the one it duplicates. It is nil
// for a removed record, and for a duplicate whose primary has since changed or gone.
func (e *edit) primaryOf(r *store.Record) *store.Record {
	switch r.State {
	case store.Indexed:
		return r
	case store.Duplicate:
		if primary := e.record(r.Match.ID); primary.State == store.Indexed && primary.Checksum == r.Match.Checksum {
			return primary
		}
	}
	return nil
}

func areDistinct(a, b *store.Record) bool {
	return slices.Contains(a.DistinctFrom, b.ID) || slices.Contains(b.DistinctFrom, a.ID)
}
