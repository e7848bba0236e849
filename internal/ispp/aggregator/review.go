package aggregator

import (
	"context"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
)

// Pair is a record, and the one that it was found to duplicate.
type Pair struct{ Record, Other Listing }

// Page selects part of a list.
type Page struct{ Offset, Limit int }

func pageOf[T any](all []T, page Page) []T {
	all = all[min(page.Offset, len(all)):]
	return all[:min(page.Limit, len(all))]
}

// isOpen reports whether a record's match needs an administrator. The mirror must be locked.
func (m *mirror) isOpen(r *store.Record) bool {
	// While the mirror is catching up, a record can arrive before its primary.
	if r.Match.ID == "" || m.find(r.Match.ID) == nil {
		return false
	}
	if m.find(r.Match.ID).State != store.Indexed {
		// Neither can be found now, and the duplicate's source may never upload it again.
		return r.State == store.Duplicate
	}
	return !r.Match.Reviewed
}

// Duplicates returns a page of the pairs that await a decision, or of those confirmed, oldest first, and how many there are.
func (v *View) Duplicates(confirmed bool, page Page) ([]Pair, int, error) {
	all := v.mirror.where(func(r *store.Record) bool {
		if confirmed {
			return r.State == store.Duplicate && r.Match.Reviewed && v.mirror.find(r.Match.ID) != nil && !v.mirror.isOpen(r)
		}
		return v.mirror.isOpen(r)
	})
	var pairs []Pair
	for _, r := range pageOf(all, page) {
		both, err := v.listings(r, v.mirror.record(r.Match.ID))
		if err != nil {
			return nil, 0, err
		}
		pairs = append(pairs, Pair{both[0], both[1]})
	}
	return pairs, len(all), nil
}

// Withdrawn returns a page of the records that are removed or held, and how many there are.
func (v *View) Withdrawn(page Page) ([]Listing, int, error) {
	all := v.mirror.where(func(r *store.Record) bool { return r.State == store.Removed || r.State == store.Held })
	listings, err := v.listings(pageOf(all, page)...)
	return listings, len(all), err
}

// Tally counts records.
type Tally struct {
	Indexed, Duplicates, Withdrawn int
	// Unplaced are indexed but have no position. Open pairs await a decision.
	Unplaced, Open int
}

// Tallies counts all the records, and each source's.
func (v *View) Tallies() (all Tally, bySource map[string]*Tally) {
	bySource = map[string]*Tally{}
	for _, source := range v.Sources() {
		bySource[source.Name] = &Tally{}
	}
	v.mirror.mu.RLock()
	defer v.mirror.mu.RUnlock()
	for _, e := range v.mirror.entries {
		open := v.mirror.isOpen(e.record)
		all.add(e.record, open)
		if tally := bySource[e.record.Source]; tally != nil {
			tally.add(e.record, open)
		}
	}
	return all, bySource
}

func (t *Tally) add(r *store.Record, open bool) {
	switch r.State {
	case store.Indexed:
		if t.Indexed++; !r.Position.Known() {
			t.Unplaced++
		}
	case store.Duplicate:
		t.Duplicates++
	default:
		t.Withdrawn++
	}
	if open {
		t.Open++
	}
}

// Dossier is all that is held of a record. Only an administrator may see it.
type Dossier struct {
	Listing
	// Whole is the record as it was sent, with any withheld address.
	Whole     *ispp.Document
	Decisions []store.Decision
}

// Inspect returns a record in any state.
func (v *View) Inspect(ctx context.Context, id string) (*Dossier, error) {
	stored, err := v.fetch(ctx, id)
	if err != nil {
		return nil, err
	} else if stored == nil {
		return nil, errNoRecord(id)
	}
	listing, err := v.listing(&stored.Record)
	if err != nil {
		return nil, err
	}
	document, err := parse(stored.Document)
	if err != nil {
		return nil, err
	}
	decisions, err := v.store.Decisions(ctx, id)
	return &Dossier{listing, document, decisions}, err
}

// Find returns the records that text names: by ID, by URL, or as any source's DC.Identifier.
func (v *View) Find(text string) ([]Listing, error) {
	ids := []string{idIn(text)}
	for _, source := range v.Sources() {
		ids = append(ids, v.store.RecordID(source.Name, text))
	}
	var found []*store.Record
	for _, id := range ids {
		if r := v.mirror.record(id); r != nil {
			found = append(found, r)
		}
	}
	return v.listings(found...)
}
