package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lodge/lodge/internal/ispp/aggregator/aggregatortest"
)

// traffic is how a server bore some requests.
type traffic struct {
	perSecond float64
	p95       time.Duration
	// hits sums the totals that its replies gave.
	hits int64
}

func (t traffic) String() string {
	return fmt.Sprintf("%s a second, p95 %s", count(int(t.perSecond)), seconds(t.p95))
}

// drive makes n requests from several clients. Each reply must match want, whose group, if it has one, is a total.
func (b *bench) drive(n, clients int, want *regexp.Regexp, request func(i int) (aggregatortest.Response, error)) traffic {
	took := make([]time.Duration, n)
	var next, hits atomic.Int64
	group, ctx := errgroup.WithContext(b.ctx)
	began := time.Now()
	for range clients {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				sent := time.Now()
				reply, err := request(i)
				took[i] = time.Since(sent)
				if err != nil {
					return err
				}
				found := want.FindStringSubmatch(reply.Body)
				if found == nil {
					return fmt.Errorf("unexpected reply %d: %.500s", reply.Status, reply.Body)
				}
				total, _ := strconv.Atoi(found[len(found)-1])
				hits.Add(int64(total))
			}
			return ctx.Err()
		})
	}
	must(group.Wait())
	elapsed := time.Since(began)
	return traffic{float64(n) / elapsed.Seconds(), percentile95(took), hits.Load()}
}

func percentile95(took []time.Duration) time.Duration {
	slices.Sort(took)
	return took[len(took)*95/100]
}

// bodies holds requests made beforehand, in one block that the garbage collector need not look into.
type bodies struct {
	block []byte
	ends  []int
}

func (b *bodies) add(body []byte) {
	b.block = append(b.block, body...)
	b.ends = append(b.ends, len(b.block))
}

func (b *bodies) at(i int) []byte {
	if i == 0 {
		return b.block[:b.ends[0]]
	}
	return b.block[b.ends[i-1]:b.ends[i]]
}
