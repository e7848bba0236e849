package record

import (
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Digest stands for a record's key and values. A subject's is the sum of its records', which
// lets a preview pass over one that has not changed without loading its submitted data.
// It has 48 bits, so that sums do not overflow. No run relies on one.
type Digest int64

// DigestOf leaves out the fields named.
func DigestOf(ref Ref, values Values, except ...string) Digest {
	mix := func(name, value string) uint64 {
		high, low := bits.Mul64(xxhash.Sum64String(name)|1, xxhash.Sum64String(value))
		return high ^ low
	}
	var sum uint64
	for field, value := range values {
		if !slices.Contains(except, field) {
			sum += mix(field, value)
		}
	}
	high, low := bits.Mul64(sum, mix(string(ref.Entity), string(ref.Key))|1)
	return Digest((high ^ low) >> 16) //nolint:gosec // 48 bits fit.
}

// Digest is nil if the version holds a difference that its values do not show.
func (v *Version) Digest() *Digest {
	if len(v.Undecided)+len(v.Accepted) > 0 {
		return nil
	}
	return new(DigestOf(v.Ref, v.Reported))
}
