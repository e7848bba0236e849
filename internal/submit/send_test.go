package submit

import (
	"context"
	"testing"
	"time"

	"github.com/lodge/lodge/internal/ledger"
	"github.com/lodge/lodge/internal/record"
)

type acceptsAll struct{ Register }

func (acceptsAll) Send(context.Context, *record.Write) Outcome { return Outcome{Result: Confirmed} }

func TestAClaimedWriteStartsOnlyWhileAllItRestsOnIsFresh(t *testing.T) {
	now := time.Now()
	past, future := now.Add(-2*MaxReadAge), now.Add(time.Hour)
	for name, c := range map[string]struct {
		launchBy, permitLapses, readAt time.Time
		want                           Result
	}{
		"all fresh":                   {future, future, now, Confirmed},
		"no rate limit":               {future, time.Time{}, now, Confirmed},
		"frozen since its claim":      {past, future, now, NotSent},
		"permit of an earlier minute": {future, past, now, NotSent},
		"read over a minute old":      {future, future, past, NotSent},
	} {
		t.Run(name, func(t *testing.T) {
			sender := &Sender{Budget: &ledger.Budget{}, Register: acceptsAll{}, Timeout: time.Minute}
			claimed := &task{Task: &ledger.Task{ReadAt: c.readAt}, step: &ledger.Step{}, permitLapses: c.permitLapses}
			claimed.Terms.Adopt = "remote"
			if got := sender.sendAll(t.Context(), []*task{claimed}, c.launchBy)[0].Result; got != c.want {
				t.Errorf("result %d, want %d", got, c.want)
			}
		})
	}
}
