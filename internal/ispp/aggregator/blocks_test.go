package aggregator

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBlocksAgreeWithPlainLists(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	b, lists := newBlocks(), map[int64][]int32{}
	const keys, records = 5, 20
	for range 5000 {
		key, record := random.Int64N(keys), random.Int32N(records)
		if i := slices.Index(lists[key], record); i >= 0 {
			b.remove(key, record)
			lists[key] = slices.Delete(lists[key], i, i+1)
		} else {
			b.add(key, record)
			lists[key] = append(lists[key], record)
		}
		want := slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists[key], lists[0]))))
		if got := b.sharing([]int64{key, 0}); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	if len(b.links) > 1+keys*records {
		t.Errorf("%d links: they are not being used again", len(b.links))
	}
}
