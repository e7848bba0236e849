package aggregator

import "slices"

// maxBlock is how many records of one key are compared. A key that more share, such as a council's
// switchboard, tells them apart no better for being read to the end.
const maxBlock = 64

// blocks lists records' numbers by their match keys, newest first. There are millions of keys, so
// the lists are linked by number, which leaves the garbage collector nothing to follow.
type blocks struct {
	first map[int64]int32
	// links[0] is unused, so that zero can end a list. free starts the list of those to use again.
	links []link
	free  int32
}

type link struct{ record, next int32 }

func newBlocks() blocks { return blocks{first: map[int64]int32{}, links: make([]link, 1)} }

func (b *blocks) add(key int64, record int32) {
	at := b.free
	if at == 0 {
		at, b.links = int32(len(b.links)), append(b.links, link{})
	}
	b.free = b.links[at].next
	b.links[at], b.first[key] = link{record, b.first[key]}, at
}

func (b *blocks) remove(key int64, record int32) {
	first := b.first[key]
	for to := &first; *to != 0; to = &b.links[*to].next {
		if at := *to; b.links[at].record == record {
			*to, b.links[at].next, b.free = b.links[at].next, b.free, at
			break
		}
	}
	if b.first[key] = first; first == 0 {
		delete(b.first, key)
	}
}

// sharing returns the records that have any of the keys, in order and once each.
func (b *blocks) sharing(keys []int64) []int32 {
	var records []int32
	for _, key := range keys {
		for at, n := b.first[key], 0; at != 0 && n < maxBlock; at, n = b.links[at].next, n+1 {
			records = append(records, b.links[at].record)
		}
	}
	slices.Sort(records)
	return slices.Compact(records)
}
