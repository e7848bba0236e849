// Package histories plays random histories of edits, decisions, faults and restarts against the
// engine, a real ledger and the sandbox, and holds every write up to an independent model.
//
// To play one history alone and see its events:
//
//	LODGE_SEED=42 go test ./internal/register/histories -run TestRandomHistories -v
//
// A seed fixes the events and the faults, but not the order of requests that are sent together.
package histories

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/testenv"
)

const (
	quickHistories = 200
	soakHistories  = 10_000
	progressEvery  = 500
	// maxFailures stops a broken build from printing every history.
	maxFailures = 5
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // the heap is tiny, so the default collects constantly
	testenv.Main(m)
}

// everyKind is what the quick set must reach, or it would pass without having tried.
var everyKind = []string{
	"student enrolled", "student left", "student back", "field changed", "field emptied", "group changed", "route changed",
	"degree changed", "placement added", "placement removed", "placement restored", "placement re-dated", "placement renamed",
	"placement repeated", "postcode changed", "student in error", "degree in error", "placement in error", "row repaired",
	"school known", "school known by URN alone", "school unknown", "school placeholder", "school without a URN",

	"website: field edited", "website: field emptied", "website: field made to agree", "website: group edited",
	"website: placement added", "website: placement edited", "website: placement removed",
	"website: degree added", "website: degree edited", "website: degree removed",
	"website: trainee made with IDs", "website: trainee made without IDs", "website: stranger made", "website: twin made",
	"website: trainee deleted", "website: trainee locked", "website: trainee unlocked",

	"approve deletes", "approve delete", "approve clear", "approve amend", "approve create", "reject deletes", "reject delete",
	"link", "link as new", "resolve ours", "resolve theirs", "a fortnight's silence", "delete made", "approved update made",

	"fault lost_reply", "fault error_before", "fault error_after", "fault late_write", "fault truncated", "fault html",
	"fault draft", "fault token_expired", "fault blocked", "fault throttle", "fault on a read",

	"restart", "run abandoned", "run revived", "run superseded", "run cancelled", "run halted", "run queued", "retry",
	"stopped run stepped", "run for one SID", "run without compare", "step repeated", "worker killed", "two attempts at once",
	"attempt overtaken before its claim", "attempt overtaken after its claim", "ledger lost",

	"left held conflict", "left held gone", "left held locked", "left held possible_match", "left drift",
}

func TestRandomHistoriesKeepEveryPromise(t *testing.T) {
	if text := os.Getenv("LODGE_SEED"); text != "" {
		seed, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			t.Fatalf("read LODGE_SEED: %v", err)
		}
		h := newRig(t).play(t.Context(), seed)
		if len(h.failures) > 0 {
			t.Fatal(h.story())
		}
		t.Log(h.story())
		return
	}
	tally := playAll(t, 1, quickHistories)
	if t.Failed() {
		return
	}
	for _, kind := range everyKind {
		if tally[kind] == 0 {
			t.Errorf("no history reached %q", kind)
		}
	}
}

func TestHistoriesSoak(t *testing.T) {
	if os.Getenv("LODGE_SOAK") != "1" {
		t.Skip("set LODGE_SOAK=1, or run `make soak`")
	}
	playAll(t, quickHistories+1, soakHistories)
}

// playAll plays the histories of count seeds from first, and returns how often each event happened.
func playAll(t *testing.T, first, count uint64) map[string]int {
	began := time.Now()
	var taken, failed atomic.Uint64
	var mu sync.Mutex
	tally := map[string]int{}
	var players sync.WaitGroup
	// More players than cores, as each spends much of its time waiting for its database.
	for range min(2*runtime.GOMAXPROCS(0), 8) {
		r := newRig(t)
		players.Go(func() {
			for n := taken.Add(1); n <= count && failed.Load() < maxFailures; n = taken.Add(1) {
				h := r.play(t.Context(), first+n-1)
				if len(h.failures) > 0 {
					failed.Add(1)
					t.Error(h.story())
				}
				mu.Lock()
				tally["history"]++
				for kind, times := range h.tally {
					tally[kind] += times
				}
				if tally["history"]%progressEvery == 0 {
					t.Logf("%d histories and %d writes after %s", tally["history"], tally["write"], time.Since(began).Round(time.Second))
				}
				mu.Unlock()
			}
		})
	}
	players.Wait()

	var totals strings.Builder
	for _, kind := range slices.Sorted(maps.Keys(tally)) {
		fmt.Fprintf(&totals, "\n%8d %s", tally[kind], kind)
	}
	t.Logf("%d histories in %s:%s", tally["history"], time.Since(began).Round(time.Second), &totals)
	return tally
}

func (h *history) story() string {
	return fmt.Sprintf("LODGE_SEED=%d: %s\n%s", h.seed, strings.Join(h.failures, "\n"), strings.Join(h.log, "\n"))
}
