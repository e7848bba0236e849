package aggregator

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lodge/lodge/internal/ispp"
	"github.com/lodge/lodge/internal/ispp/aggregator/gazetteer"
	"github.com/lodge/lodge/internal/ispp/aggregator/index"
	"github.com/lodge/lodge/internal/ispp/aggregator/store"
	"github.com/lodge/lodge/internal/ispp/match"
)

const (
	catchUpPage = 1000
	// syncPatience bounds each question to the database, so that a dead connection holds nobody up for long.
	syncPatience = 30 * time.Second
)

// mirror is the database as of some stamp, without the documents.
type mirror struct {
	store     *store.Store
	reference atomic.Pointer[reference]

	// mu guards the contents.
	mu sync.RWMutex
	contents

	// syncing is held by whoever is reading the database. It guards synced.
	syncing chan struct{}
	// begun counts the syncs that have begun, and synced is the number of the last to succeed.
	begun  atomic.Int64
	synced int64
}

// contents are the records. A *store.Record is never changed, only replaced.
type contents struct {
	stamp   store.Stamp
	entries []entry
	numbers map[string]int32
	// blocks holds the records that a new one could duplicate, by their match keys.
	blocks blocks
	// index is nil unless the aggregator is serving.
	index *index.Index
}

type entry struct {
	record  *store.Record
	profile *match.Profile
	keys    []int64
}

// change is a new version of a record, with what is derived from its summary.
type change struct {
	store.Stored
	summary *ispp.Summary
	profile *match.Profile
	keys    []int64
}

func describe(record store.Record, summary *ispp.Summary) *change {
	c := &change{Stored: store.Stored{Record: record}, summary: summary, profile: match.Prepare(match.Record{Summary: *summary})}
	c.keys = c.profile.Keys()
	c.moveTo(record.Position)
	return c
}

func (c *change) moveTo(position gazetteer.Position) {
	if c.Position, c.profile.Position = position, nil; position.Known() {
		c.profile.Position = &match.Position{Lat: position.Lat, Lon: position.Lon}
	}
}

func newChange(record *store.Record) (*change, error) {
	summary, err := record.Summary.Decode()
	if err != nil {
		return nil, err
	}
	return describe(*record, &summary), nil
}

func newMirror(s *store.Store, searchable bool) *mirror {
	m := &mirror{store: s, contents: contents{numbers: map[string]int32{}, blocks: newBlocks()}, syncing: make(chan struct{}, 1)}
	m.reference.Store(&reference{})
	if searchable {
		m.index = index.New(nil)
	}
	return m
}

// sync returns once the mirror holds everything that was committed before it was called.
// Callers that arrive together share one look at the database.
func (m *mirror) sync(ctx context.Context) error {
	arrived := m.begun.Load()
	return m.alone(ctx, func() error {
		if m.synced > arrived {
			return nil
		}
		number := m.begun.Add(1)
		head, err := patiently(ctx, m.store.Head)
		if err == nil {
			err = m.load(ctx, head)
		}
		if err == nil {
			m.synced = number
		}
		return err
	})
}

// reach is sync for a caller that knows the head.
func (m *mirror) reach(ctx context.Context, head store.Head) error {
	if m.reference.Load().covers(head) && m.latest() >= head.Records {
		return nil
	}
	return m.alone(ctx, func() error { return m.load(ctx, head) })
}

func (m *mirror) alone(ctx context.Context, read func() error) error {
	select {
	case m.syncing <- struct{}{}:
		defer func() { <-m.syncing }()
		return read()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func patiently[T any](ctx context.Context, ask func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, syncPatience)
	defer cancel()
	return ask(ctx)
}

// load starts afresh in a new era. A mirror that kept what the database has lost would tell a
// source that its record is unchanged, and never store it again.
func (m *mirror) load(ctx context.Context, head store.Head) error {
	if m.reference.Load().head.Era == head.Era {
		return m.catchUp(ctx, head)
	}
	fresh := newMirror(m.store, m.index != nil)
	fresh.reference.Store(&reference{head: store.Head{Era: head.Era}})
	if err := fresh.catchUp(ctx, head); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.contents = fresh.contents
	m.reference.Store(fresh.reference.Load())
	return nil
}

func (m *mirror) catchUp(ctx context.Context, head store.Head) error {
	if old := m.reference.Load(); !old.covers(head) {
		fresh, err := patiently(ctx, func(ctx context.Context) (*reference, error) { return old.reload(ctx, m.store, head) })
		if err != nil {
			return err
		}
		m.mu.Lock()
		if m.reference.Store(fresh); m.index != nil && fresh.vocabulary != old.vocabulary {
			m.index.SetVocabulary(fresh.vocabulary)
		}
		m.mu.Unlock()
	}
	// Passing the head is not enough: a record from before it may have changed again, and be on a later page.
	for more := m.latest() < head.Records; more; {
		records, err := patiently(ctx, func(ctx context.Context) ([]store.Record, error) {
			return m.store.Changes(ctx, m.latest(), catchUpPage)
		})
		if err != nil {
			return err
		}
		changes := make([]*change, len(records))
		for i := range records {
			if changes[i], err = newChange(&records[i]); err != nil {
				return err
			}
		}
		m.apply(changes)
		more = len(records) == catchUpPage
	}
	return nil
}

func (m *mirror) latest() store.Stamp {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.stamp
}

// apply takes changes in the order of their stamps, with none missing since the mirror's. It passes over any it has.
func (m *mirror) apply(changes []*change) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range changes {
		if c.Changed <= m.stamp {
			continue
		}
		n, known := m.numbers[c.ID]
		if !known {
			n, m.entries = int32(len(m.entries)), append(m.entries, entry{})
			m.numbers[c.ID] = n
		}
		e := &m.entries[n]
		m.stamp, e.record, e.profile = c.Changed, new(c.Record), c.profile
		if c.State == store.Indexed || c.State == store.Duplicate {
			m.rekey(n, c.keys)
		} else {
			m.rekey(n, nil)
		}
		switch {
		case m.index == nil:
		case c.State == store.Indexed:
			m.index.Put(index.Entry{ID: c.ID, Source: c.Source, Order: int64(c.Received), Position: c.Position, Summary: c.summary})
		default:
			m.index.Delete(c.ID)
		}
	}
}

func (m *mirror) rekey(n int32, keys []int64) {
	if slices.Equal(m.entries[n].keys, keys) {
		return
	}
	for _, key := range m.entries[n].keys {
		m.blocks.remove(key, n)
	}
	for _, key := range keys {
		m.blocks.add(key, n)
	}
	m.entries[n].keys = keys
}

// sharing returns the records that a new one with these keys could duplicate.
func (m *mirror) sharing(keys []int64) []entry {
	m.mu.RLock()
	defer m.mu.RUnlock()
	numbers := m.blocks.sharing(keys)
	found := make([]entry, len(numbers))
	for i, n := range numbers {
		found[i] = m.entries[n]
	}
	return found
}

// record returns nil if there is none.
func (m *mirror) record(id string) *store.Record {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.find(id)
}

// find is record, for a caller that holds the lock.
func (m *mirror) find(id string) *store.Record {
	if n, known := m.numbers[id]; known {
		return m.entries[n].record
	}
	return nil
}

// where returns the records that pass a test, in the order that they were received.
func (m *mirror) where(test func(*store.Record) bool) []*store.Record {
	m.mu.RLock()
	var found []*store.Record
	for _, e := range m.entries {
		if test(e.record) {
			found = append(found, e.record)
		}
	}
	m.mu.RUnlock()
	slices.SortFunc(found, byReceipt)
	return found
}

func byReceipt(a, b *store.Record) int { return cmp.Compare(a.Received, b.Received) }
